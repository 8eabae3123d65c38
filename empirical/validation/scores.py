"""Figures that people expect beside a verdict: a p-value, density and coverage, and a baseline."""

import math
from typing import Any

import numpy as np

from analytic.arrays import Numbers
from analytic.distances.sliced import sliced_wasserstein
from analytic.sliced.solve import solve_sliced
from empirical.neighbours import density_coverage
from empirical.two_sample import permutation_test
from empirical.validation.references.reference import Matrices
from empirical.validation.samples import NOTABLE_DESIGN_EFFECT, Samples, Side, some_rows

_NEIGHBOURS = 5
# Density and coverage take at most the work of 10,000 rows of 64 columns.
_NEIGHBOUR_ROWS, _NEIGHBOUR_WORK = 10_000, 10_000**2 * 64
# Scores contradict a pass below these shares of what a perfect generator gets. Density is noisy in
# many dimensions, and precision and recall fall there together.
_LEAST_COVERAGE, _LEAST_DENSITY, _LEAST_BALANCE = 0.75, 0.5, 0.4
_BASELINE_RANK, _BASELINE_ROWS = 64, 20_000
_PERMUTATIONS, _TESTED_ROWS = 199, 5000


def same_law_pvalue(samples: Samples) -> float | None:
    """On one row of each group, since the test needs independent rows."""
    is_grouped = samples.design_effects[0] > NOTABLE_DESIGN_EFFECT
    x, y = (
        _points(samples, side, _TESTED_ROWS, one_of_each_group=is_grouped)
        for side in (samples.real, samples.fake)
    )
    if min(len(x), len(y)) < 2:
        return None
    return permutation_test(x, y, _PERMUTATIONS, samples.stream("same law")).pvalue


def _points(samples: Samples, side: Side, most: int, *, one_of_each_group: bool) -> Numbers:
    rows = np.arange(samples.fitted if side is samples.real else 0, len(side.rows))
    if side.groups and one_of_each_group:
        rows = rows[np.unique(side.groups.ids[side.rows[rows]], return_index=True)[1]]
    return samples.points(side.numbers[rows[:most]], side.codes[rows[:most]])


def baseline(
    matrices: Matrices, q: int, rng: np.random.Generator, progress: bool
) -> dict[str, Any]:
    """The best linear generator, sampled as often as the user's, so that the two compare."""
    real, rank = some_rows(matrices.real, _BASELINE_ROWS, rng), min(matrices.d, _BASELINE_RANK)
    fit = solve_sliced(real, rank, tolerance=0.02, n_projections=64, rng=rng, progress=progress)
    rows = fit.sample(min(len(matrices.fake), _BASELINE_ROWS), rng)
    distance = sliced_wasserstein(real, rows, q, rng=rng).distance
    return {"rank": rank, "distance": matrices.unit * distance}


def neighbour_scores(
    real: Numbers, fake: Numbers, rng: np.random.Generator, progress: bool
) -> dict[str, Any] | None:
    if min(len(real), len(fake)) <= _NEIGHBOURS:
        return None
    most = min(math.isqrt(_NEIGHBOUR_WORK // real.shape[1]), _NEIGHBOUR_ROWS)
    real, fake = some_rows(real, most, rng), some_rows(fake, most, rng)
    return density_coverage(real, fake, _NEIGHBOURS, progress=progress).to_dict()


def blurred_scores(
    samples: Samples, rng: np.random.Generator, progress: bool
) -> dict[str, Any] | None:
    """The scores as the verdict sees the rows: in robust units, and blurred by the tolerance."""
    sides = []
    for side in samples.real, samples.fake:
        is_repeated = bool(side.groups and side.groups.reason == "repeated rows")
        points = _points(samples, side, _NEIGHBOUR_ROWS, one_of_each_group=is_repeated)
        sides.append(points + rng.normal(0, samples.tolerance, points.shape))
    scores = neighbour_scores(sides[0], sides[1], rng, progress)
    return scores and scores | {"blur": samples.tolerance}


def contradict_a_pass(scores: dict[str, Any]) -> bool:
    perfect = 1 - (scores["n_real"] / (scores["n_real"] + scores["n_fake"])) ** _NEIGHBOURS
    low, high = sorted([scores["precision"], scores["recall"]])
    return (
        scores["coverage"] < _LEAST_COVERAGE * perfect
        or scores["density"] < _LEAST_DENSITY
        or low < _LEAST_BALANCE * high
    )
