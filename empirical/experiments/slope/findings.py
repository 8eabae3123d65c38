"""Whether any run went below its floor, and how near the free ones came."""

import numpy as np

from empirical.experiments.claims import Claim, in_most_seeds
from empirical.experiments.rows import Row, Setting, measured, summary

_NEAR, _SHARE_TOLERANCE = 1.5, 0.01


def title(setting: Setting) -> str:
    return "Trained GANs against the floor for their slope"


def case_name(row: Row) -> str:
    return "free" if row["bound"] is None else f"bound {row['bound']:g}"


def claims(setting: Setting, rows: list[Row]) -> list[Claim]:
    free, *bounded = rows
    ratios = measured(free, "w2")[:, -1] / measured(free, "floor")[:, -1]
    misses = measured(free, "between")[:, -1] - measured(free, "optimal_between")[:, -1]
    return [
        _never_below("No run ever goes below the floor for its measured slope", rows, "floor"),
        _never_below(
            "No bounded run ever goes below the floor for its proven bound", bounded, "proven_floor"
        ),
        in_most_seeds(
            f"Free training ends within {_NEAR} times its floor", {"free": ratios <= _NEAR}
        ),
        in_most_seeds(
            f"Its share between the modes is the optimum's, to {_SHARE_TOLERANCE:.0%} of samples",
            {"free": np.abs(misses) <= _SHARE_TOLERANCE},
        ),
    ]


def _never_below(statement: str, rows: list[Row], floor: str) -> Claim:
    """A record that could not be measured counts against the claim."""
    ratios = np.concatenate([(measured(row, "w2") / measured(row, floor)).ravel() for row in rows])
    above = ratios >= 1
    least = np.fmin.reduce(ratios)
    evidence = f"{above.sum()} of {len(ratios)} records; the least W2/floor is {least:.3f}"
    return Claim(statement, bool(above.all()), evidence)


def table(setting: Setting, rows: list[Row]) -> list[dict[str, str]]:
    """Medians over the seeds: each record of free training, and the last of the others."""
    lines = []
    for row in rows:
        ratios = measured(row, "w2") / measured(row, "floor")
        least, most = np.fmin.reduce(ratios), np.fmax.reduce(ratios)
        for at in range(1, len(row["steps"])) if row["bound"] is None else [-1]:
            lines.append(
                {
                    "generator": case_name(row),
                    "steps": str(row["steps"][at]),
                    "slope": f"{summary(row, 'lipschitz')[at]:.3g}",
                    "W2": f"{summary(row, 'w2')[at]:.4f}",
                    "floor": f"{summary(row, 'floor')[at]:.4f}",
                    "W2/floor": f"{least[at]:.2f} to {most[at]:.2f}",
                    "between": f"{summary(row, 'between')[at]:.1%}",
                    "optimum's": f"{summary(row, 'optimal_between')[at]:.1%}",
                }
            )
    return lines
