"""Train mean + ΘZ on the sliced loss, and measure it on the directions that measure the rest."""

import math
from functools import partial
from typing import Any

import numpy as np

from analytic.arrays import Floats
from analytic.inputs import whole_number
from analytic.sliced.closed_form import stand_in_optimum
from analytic.sliced.solve import compare_sliced, linear_distance
from empirical.experiments.design import Design, Request, any_diverged, settings_of, several
from empirical.experiments.rows import Row, Setting, make_row

# The standard deviation of the k-th independent coordinate is k to this power.
_SPECTRA = {"flat": 0, "steep": -1}
_MAX_DIMENSION = 4096
# On a steep spectrum Θ has large entries, which a smaller rate is slow to reach.
_RATE = 0.05


def design(request: Request, dimensions: Any = None, rank: int | None = None) -> Design:
    rank = whole_number((2 if request.quick else 4) if rank is None else rank, "rank", 1)
    if dimensions is None:
        doubled = [rank * 2**power for power in ((0, 3) if request.quick else range(7))]
        dimensions = [d for d in doubled if d <= _MAX_DIMENSION] or [rank]
    sizes = sorted(whole_number(d, "a dimension", rank) for d in several(dimensions, "dimensions"))
    if sizes[-1] > _MAX_DIMENSION:
        raise ValueError(f"a dimension is {sizes[-1]}; the limit is {_MAX_DIMENSION}")
    seeds = request.seeds_or(10, 2)
    setting = {
        "rank": rank,
        "samples": 20_000,
        "directions": 512 if request.quick else 2048,
        "steps": request.steps_or(4000, 600),
    }
    cases = [partial(_case, request, seeds, setting, kind, d) for kind in _SPECTRA for d in sizes]
    return Design(seeds, setting, [*cases])


def skewed_data(n: int, d: int, power: float, rng: np.random.Generator) -> Floats:
    """Independent centred exponentials, scaled so that E|X|²/d is 1, and turned at random."""
    deviations = np.arange(1.0, d + 1) ** power
    deviations /= math.sqrt(np.mean(deviations**2))
    turn = np.linalg.qr(rng.standard_normal((d, d))).Q
    return (rng.exponential(size=(n, d)) - 1) * deviations @ turn


def _case(request: Request, seeds: tuple[int, ...], setting: Setting, spectrum: str, d: int) -> Row:
    rank = setting["rank"]
    data = skewed_data(setting["samples"], d, _SPECTRA[spectrum], request.rng(d))
    runs = request.train(
        f"sliced {spectrum} {d}",
        data,
        objective="sliced",
        generator="linear",
        latent_dim=rank,
        seeds=seeds,
        steps=setting["steps"],
        generator_rate=_RATE,
    )

    same: dict[str, Any] = {"n_projections": setting["directions"], "rng": request.seed}
    comparison = compare_sliced(data, rank, progress=False, **same)
    exact = comparison["exact"]
    promised = stand_in_optimum(d, rank, exact.sigma).distance
    prediction = {
        "distances": {fit.method: fit.distance for fit in comparison.fits},
        "stderr": exact.stderr,
        "stand_in_minimum": promised,
        "gap": abs(promised - exact.distance),
        "gap_bound": exact.gap_bound,
    }
    distances = [
        linear_distance(data, run.parameters["theta"], run.parameters["mean"], **same)[0]
        for run in runs
    ]
    return make_row(
        {"spectrum": spectrum, "d": d},
        prediction,
        [{"distance": each, "excess": each / exact.distance - 1} for each in distances],
        any_diverged(runs),
        training=settings_of(runs),
    )
