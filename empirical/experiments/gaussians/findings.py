"""Count the seeds that stay on the first mode, and those that cover every mode."""

import numpy as np

from analytic.arrays import Numbers
from empirical.experiments.claims import Claim, in_most_seeds, out_of
from empirical.experiments.rows import Row, Setting, grouped, measured, spread, summary

# The prediction that a claim is about, the outcome that it counts, and its wording.
_CLAIMS = [
    ("trapped", "trapped", "Of {} modes, the f-GANs stay on the first, as Theorem 2 predicts"),
    ("trapped", "one mode", "Of {} modes, the f-GANs end on just one, whichever it is"),
    ("covers", "covers", "WGAN and the hybrid cover all {} modes"),
]


def title(setting: Setting) -> str:
    return f"Two phases on {' and on '.join(setting['centres'])} Gaussians"


def outcomes(setting: Setting, row: Row) -> dict[str, Numbers]:
    """For each seed, whether it covers only the first mode, only one mode, and all of them."""
    covered = measured(row, "mass") >= setting["least_mass"]
    single = covered.sum(axis=1) == 1
    return {"trapped": single & covered[:, 0], "one mode": single, "covers": covered.all(axis=1)}


def claims(setting: Setting, rows: list[Row]) -> list[Claim]:
    found = []
    for modes, group in grouped(grouped(rows, "variant")["main"], "modes").items():
        for prediction, outcome, statement in _CLAIMS:
            predicted = [row for row in group if row["prediction"]["outcome"] == prediction]
            successes = {row["loss"]: outcomes(setting, row)[outcome] for row in predicted}
            found.append(in_most_seeds(statement.format(modes), successes))
    return found


def table(setting: Setting, rows: list[Row]) -> list[dict[str, str]]:
    return [_line(setting, row) for row in rows]


def _line(setting: Setting, row: Row) -> dict[str, str]:
    theorem, counts = row["prediction"]["theorem2"], outcomes(setting, row)
    control = "" if row["variant"] == "main" else f", {row['variant']}"
    weakest = spread(np.min(measured(row, "mass"), axis=1))["median"]
    return {
        "modes, loss": f"{row['modes']}, {row['loss']}{control}",
        "Theorem 2": f"{theorem['separation']:.2f} < {theorem['spacing']:g}" if theorem else "-",
        **{outcome: out_of(seeds) for outcome, seeds in counts.items()},
        "weakest": f"{weakest:.1%}",
        "stray": f"{summary(row, 'stray'):.0%}",
        "SW1": f"{summary(row, 'sliced_w1'):.3f}",
    }
