"""Whether training finds the exact optimum, and whether the stand-in nears it as d grows."""

from analytic.sliced.fit import METHODS
from empirical.experiments.claims import Claim, in_most_seeds
from empirical.experiments.rows import Row, Setting, grouped, measured, summary, with_range

_TOLERANCE = 0.01


def title(setting: Setting) -> str:
    return f"Linear generators of rank {setting['rank']} under the sliced distance"


def claims(setting: Setting, rows: list[Row]) -> list[Claim]:
    near = {_name(row): abs(measured(row, "excess")) <= _TOLERANCE for row in rows}
    worst = max(row["prediction"]["gap"] / row["prediction"]["gap_bound"] for row in rows)
    found = [
        in_most_seeds(f"Training ends within {_TOLERANCE:.0%} of the exact optimum's SW2", near),
        Claim(
            "The stand-in's minimum is within the gap bound of the true minimum",
            worst <= 1,
            f"the gap is at most {worst:.2f} of the bound",
        ),
    ]
    # The paper's rate needs many coordinates of like size, which the steep spectrum lacks.
    first, *later = grouped(rows, "spectrum")["flat"]
    if later:
        last = later[-1]
        before, after = (row["prediction"]["gap"] for row in (first, last))
        allowed = before * (last["d"] / first["d"]) ** (-1 / 8)
        found.append(
            Claim(
                "On a flat spectrum that gap shrinks at least as fast as d^(-1/8)",
                after <= allowed,
                f"{before:.2g} at d = {first['d']} and {after:.2g} at d = {last['d']}, "
                f"where the rate allows {allowed:.2g}",
            )
        )
    return found


def table(setting: Setting, rows: list[Row]) -> list[dict[str, str]]:
    return [
        {
            "spectrum": _name(row),
            **{
                label: f"{row['prediction']['distances'][method]:.4f}"
                for method, label in METHODS.items()
            },
            "trained": f"{summary(row, 'distance'):.4f}",
            "above exact": with_range(row, "excess", ".2%"),
        }
        for row in rows
    ]


def _name(row: Row) -> str:
    return f"{row['spectrum']}, d = {row['d']}"
