"""Copies of the data, which every distance rewards.

A copy shows in two ways: samples sit on real points, or under more noise they still follow them
one for one. Neither test may be fooled by data that is discrete, evenly spaced or balanced.
"""

import math

import numpy as np

from analytic.arrays import Floats, Indices
from empirical.neighbours import nearest_neighbours
from empirical.validation.checks.check import Check, too_few
from empirical.validation.checks.evenness import follows_the_data
from empirical.validation.samples import Samples, some_rows

# A sample sits on a real point if it is within one of these shares of that point's own spacing.
_CLOSENESS = np.array([1 / 2, 1 / 3, 1 / 6, 1 / 30, 1e-3])
_FALSE_ALARMS = 1e-4
_MOST_EXAMINED = 5000
# Beyond this many dimensions, noise that hides a copy from its neighbours is not slight.
_FEW_DIMENSIONS = 4


def check_copies(samples: Samples, tolerance: float, rng: np.random.Generator) -> Check:
    real, fake = samples.real, samples.fake
    if len(real) < 20:
        return Check(True, "too little data to tell")
    if message := _sitting_on_the_data(real, fake, tolerance, rng):
        return Check(False, message)
    if samples.d <= _FEW_DIMENSIONS and follows_the_data(real, fake, rng):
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
