"""How near each trained generator came, in standard deviations of the data."""

from analytic.arrays import Numbers
from empirical.experiments.claims import Claim, in_most_seeds, out_of
from empirical.experiments.rows import Row, Setting, grouped, measured, summary

# The excess that each order is allowed. That of W_2 is of second order in the error of θ.
TOLERANCE = {1: 0.02, 2: 0.002}
_THETA_TOLERANCE = 0.02


def title(setting: Setting) -> str:
    return "Trained 1-D generators against the exact optimum"


def case_name(row: Row) -> str:
    return f"{row['data']}, {row['h']}"


def claims(setting: Setting, rows: list[Row]) -> list[Claim]:
    statements = {
        1: f"Adversarial training comes within {TOLERANCE[1]} standard deviations of the least W1",
        2: f"The direct q = 2 loss reaches the closed form: W2 within {TOLERANCE[2]} standard "
        f"deviations, theta within {_THETA_TOLERANCE}",
    }
    return [
        in_most_seeds(statements[q], {case_name(row): _near(row) for row in group})
        for q, group in grouped(rows, "q").items()
    ]


def table(setting: Setting, rows: list[Row]) -> list[dict[str, str]]:
    return [
        {
            "data, h": case_name(row),
            "loss": row["objective"],
            "q": str(row["q"]),
            "least Wq": f"{row['prediction']['distance']:.4f}",
            "trained Wq": f"{summary(row, 'distance'):.4f}",
            "excess/sd": f"{summary(row, 'excess'):.5f}",
            "worst": f"{summary(row, 'excess', 'max'):.5f}",
            "near": out_of(_near(row)),
        }
        for row in rows
    ]


def _near(row: Row) -> Numbers:
    near = measured(row, "excess") <= TOLERANCE[row["q"]]
    return near & (measured(row, "theta_error") <= _THETA_TOLERANCE) if row["q"] == 2 else near
