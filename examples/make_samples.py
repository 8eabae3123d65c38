"""Write the two example files. Both are made up."""

from pathlib import Path

import numpy as np

# 1,000 days of rainfall, in millimetres, over half of them dry.
rng = np.random.default_rng(2023)
wet = rng.random(1000) < 0.45
np.save(Path(__file__).with_name("samples.npy"), wet * rng.gamma(1.3, 6, size=1000).round(1))

# 600 fish of two kinds, as a European spreadsheet saves them: a title, semicolons and gaps.
rng = np.random.default_rng(2024)
deep = rng.random(600) < 0.35
length = rng.lognormal(3.2, 0.2, 600)
height = length * (0.22 + 0.1 * deep) * rng.lognormal(0, 0.06, 600)
width = length * 0.13 * rng.lognormal(0, 0.12, 600)
mass = 0.5 * length * height * width * rng.lognormal(0, 0.08, 600)
age = 1 + rng.poisson(length / 6)
rows = ["kind,length_cm,height_cm,width_cm,mass_g,age_years"]
for i in range(600):
    weighed = "NA" if i % 97 == 50 else f"{mass[i]:.0f}"
    sizes = f"{length[i]:.1f},{height[i]:.1f},{width[i]:.1f}"
    rows.append(f"{'bream' if deep[i] else 'perch'},{sizes},{weighed},{age[i]}")
table = "\n".join(rows).replace(",", ";").replace(".", ",")
Path(__file__).with_name("fish.csv").write_text(f"Lake survey (made up)\n\n{table}\n")
