"""Write samples.npy: 1,000 days of made-up rainfall, in millimetres, over half of them dry."""

from pathlib import Path

import numpy as np

rng = np.random.default_rng(2023)
wet = rng.random(1000) < 0.45
np.save(Path(__file__).with_name("samples.npy"), wet * rng.gamma(1.3, 6, size=1000).round(1))
