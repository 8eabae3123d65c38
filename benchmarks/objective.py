"""The determinant objective beside a thin factorisation.

Usage: python benchmarks/objective.py
"""

from functools import partial

import numpy as np
from timing import Rows, duration, race, run_sections

from analytic.sliced.objective import sliced_objective, sliced_objective_gradient


def objective() -> Rows:
    rng = np.random.default_rng(0)
    for d, r, decay in (30, 4, 1), (784, 32, 1), (100_000, 64, 1), (100_000, 64, 1e-3):
        turn = np.linalg.qr(rng.normal(size=(r, r)))[0]
        theta = rng.normal(size=(d, r)) * decay ** np.arange(r) @ turn
        times = race(
            partial(sliced_objective, theta, 1.0),
            partial(sliced_objective_gradient, theta, 1.0),
            partial(np.linalg.svd, theta, compute_uv=False),
            partial(np.linalg.svd, theta, full_matrices=False),
            rounds=5,
            calls=1 if d > 1000 else 50,
        )
        yield [f"{d:,} × {r}" + ", nearly rank one" * (decay < 1), *map(duration, times)]


if __name__ == "__main__":
    header = ["Θ", "J", "gradient", "singular values alone", "thin SVD"]
    run_sections({"objective": (objective, header)})
