"""Copies of the data, which every distance rewards.

A copy shows in two ways: samples sit on real points, or under more noise they still follow them
one for one. Neither test may be fooled by data that is discrete, evenly spaced or balanced.
"""

import math

import numpy as np

from analytic.arrays import Floats, Indices
from empirical.neighbours import nearest_neighbours
from empirical.validation.checks.cells import found_cells
from empirical.validation.checks.check import Check, too_few
from empirical.validation.samples import Samples, some_rows

# A sample sits on a real point if it is within one of these shares of that point's own spacing.
_CLOSENESS = np.array([1 / 2, 1 / 3, 1 / 6, 1 / 30, 1e-3])
_FALSE_ALARMS = 1e-4
_MOST_EXAMINED = 5000
# Beyond this many dimensions, noise that hides a copy from its neighbours is not slight.
_FEW_DIMENSIONS = 4
_NEIGHBOURHOOD = 32


def check_copies(samples: Samples, tolerance: float, rng: np.random.Generator) -> Check:
    real, fake = samples.real, samples.fake
    if len(real) < 20:
        return Check(True, "too little data to tell")
    if message := _sitting_on_the_data(real, fake, tolerance, rng):
        return Check(False, message)
    follows = _follows_in_rank if samples.d == 1 else _follows_nearby
    if samples.d <= _FEW_DIMENSIONS and follows(real, fake, rng):
        return Check(False, "the samples follow the data point by point, as only copies do")
    return Check(True, "the samples lie no nearer to real points than real points do")


def _sitting_on_the_data(
    real: Floats, generated: Floats, tolerance: float, rng: np.random.Generator
) -> str:
    """Real points sit on each other too, when they are discrete. Only an excess counts."""
    fake = some_rows(generated, min(len(real) // 2, _MOST_EXAMINED), rng)
    probes = rng.choice(len(real), min(len(real), _MOST_EXAMINED), replace=False)
    distances, indices = nearest_neighbours(fake, real)
    near, hosts = distances[:, 0], indices[:, 0]
    on_real = near < _CLOSENESS[:, None] * _others(real, hosts, hosts)[0]
    # A generator with an atom hits one real point many times, which is no memory of the data.
    copied = np.array([len(np.unique(hosts[row])) for row in on_real])
    near, hosts = _others(real, probes, probes)
    usual = (near < _CLOSENESS[:, None] * _others(real, hosts, probes)[0]).mean(axis=1)
    usual = np.maximum(usual, _on_a_lattice(real, probes[:300]))
    excess = copied / len(fake) - usual
    # Real points sit on each other in pairs, which halves the evidence.
    pairs = np.ceil(usual * len(probes) / 2).astype(np.intp)
    unlikely = too_few(pairs, len(probes), copied // 2, len(fake)) <= _FALSE_ALARMS
    guilty = unlikely & (excess > tolerance / 4)
    worst = int(np.argmax(excess * guilty))
    return bool(guilty.any()) * (
        f"{on_real[worst].mean():.0%} of the samples are copies or near copies of the data, "
        f"where chance gives at most {usual[worst]:.0%}"
    )


def _others(real: Floats, rows: Indices, excluded: Indices) -> tuple[Floats, Indices]:
    """The nearest real point to each of these rows, other than itself and its excluded one."""
    distances, indices = nearest_neighbours(real[rows], real, 3)
    first = ((indices != rows[:, None]) & (indices != excluded[:, None])).argmax(axis=1)
    return distances[np.arange(len(rows)), first], indices[np.arange(len(rows)), first]


def _on_a_lattice(real: Floats, probes: Indices) -> Floats:
    """The share of space that is this close to evenly spaced points, in the data's dimension."""
    inner, outer = nearest_neighbours(real[probes], real, 17)[0][:, [4, 16]].T
    growth = np.median(outer[inner > 0] / inner[inner > 0]) if inner.any() else math.inf
    dimension = min(max(0.9 * math.log(4) / math.log(max(growth, 1.01)), 1), real.shape[1])
    ball = math.pi ** (dimension / 2) / math.gamma(dimension / 2 + 1)
    return np.minimum(1.15 * ball * _CLOSENESS**dimension, 1)


def _follows_in_rank(real: Floats, fake: Floats, rng: np.random.Generator) -> bool:
    """Whether, mode by mode, the ranks are more even than draws from the data itself would be."""
    from scipy.special import gammaincc

    cells = found_cells(some_rows(real, _MOST_EXAMINED, rng), math.inf, rng)
    real_modes, fake_modes = (cells.owners[cells.locate(rows)] for rows in (real, fake))
    surprises = []
    for mode in np.unique(real_modes):
        x, y = real[real_modes == mode, 0], fake[fake_modes == mode, 0]
        n, m = len(x), len(y)
        if min(n, m) >= 20:
            # Ties fall in random order, so discrete data behaves as continuous data does.
            shuffled = rng.permutation(n + m)
            order = shuffled[np.r_[x, y][shuffled].argsort(kind="stable")]
            cramer = m * np.mean(np.where(order < n, 1 / n, -1 / m).cumsum() ** 2)
            # The lower tail of the Cramér-von Mises law is below √(8/π)·exp(−1/(8x)).
            surprises.append(max(1 / (8 * cramer) - math.log(8 / math.pi) / 2, 0))
    return bool(surprises and gammaincc(len(surprises), sum(surprises)) <= 0.005)


def _follows_nearby(real: Floats, fake: Floats, rng: np.random.Generator) -> bool:
    """Whether small neighbourhoods hold the two samples in too steady a proportion.

    Independent samples give the binomial variance, and half of it if one is evenly spaced.
    """
    pooled, share = np.vstack([real, fake]), len(fake) / (len(real) + len(fake))
    if len(pooled) < 30 * _NEIGHBOURHOOD:
        return False
    _, indices = nearest_neighbours(some_rows(pooled, 2000, rng), pooled, _NEIGHBOURHOOD)
    variance = np.mean(((indices >= len(real)).mean(axis=1) - share) ** 2) * _NEIGHBOURHOOD
    return bool(variance < 0.8 * min(share, 1 - share) * share * (1 - share))
