"""The determinant objective beside a thin factorisation, and `read_matrix` beside polars.

Usage: python benchmarks/objective.py [objective] [files]
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import Rows, duration, race, ratio, run_sections

from analytic.files import read_matrix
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


def files() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        for n, d in (50_000, 64), (2_000, 784), (20_000, 784):
            pl.DataFrame(np.random.default_rng(0).normal(size=(n, d)).round(6)).write_csv(path)
            ours, theirs = race(
                partial(read_matrix, path), lambda: pl.read_csv(path).to_numpy(order="c"), rounds=3
            )
            yield [f"{n:,} × {d}", duration(ours), duration(theirs), ratio(ours / theirs)]


if __name__ == "__main__":
    run_sections(
        {
            "objective": (objective, ["Θ", "J", "gradient", "singular values alone", "thin SVD"]),
            "files": (files, ["CSV file", "`read_matrix`", "polars alone", "ratio"]),
        }
    )
