"""Intervals for q = 2, in O(n) and with no resampling: θ is an L-statistic."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from analytic.arrays import CHUNK, Floats
from analytic.laws.table import Table
from analytic.one_d.inference.evidence import Observations, Spread


class _Estimate(NamedTuple):
    value: float
    error: float
    low: float
    high: float


def quadratic_spreads(
    observed: Observations, law: Table, signs: list[int], fixed_a: float | None, level: float
) -> dict[int, Spread]:
    """The spread for the first sign, and for the second unless the data rules it out."""
    sample = observed.sample
    gaps = sample.values[1:] - sample.values[:-1]
    # The rows are E X, θ2 for each sign, and the sum of those, whose sign decides the case.
    values, influences = np.zeros(len(signs) + 2), np.zeros((len(signs) + 2, len(sample.values)))
    values[0], influences[0] = sample.mean, sample.values - sample.mean
    for row, sign in enumerate(signs, 1):
        unbiased, slope = _level_terms(observed, law, sign)
        values[row] = -sign * (gaps @ unbiased)
        np.cumsum(gaps * slope, out=influences[row, 1:])
        influences[row] -= influences[row] @ observed.mass
    norm = law.variance
    if fixed_a is not None:
        values[1:-1] += law.mean * (sample.mean - fixed_a)
        influences[1:-1] += law.mean * influences[0]
        norm += law.mean**2
    values[1:-1] /= norm
    influences[1:-1] /= norm
    values[-1], influences[-1] = values[1:-1].sum(), influences[1:-1].sum(axis=0)
    mean, *slopes, lead = _estimates(values, influences, observed, level)
    covariances = (influences[1:-1] @ (influences[0] * observed.squares)).tolist()
    spreads = {}
    for sign, b, covariance in zip(signs, slopes, covariances, strict=True):
        a = (
            _location(mean, b, law.mean, covariance, observed)
            if fixed_a is None
            else (0, fixed_a, fixed_a)
        )
        spreads[sign] = Spread(*np.array([a, b[1:]]).T)
        if not lead.low <= 0 <= lead.high:
            break
    return spreads


def _level_terms(observed: Observations, law: Table, sign: int) -> tuple[Floats, Floats]:
    n = len(observed.mass)
    if observed.sample.steps is None and n <= CHUNK:
        return _on_even_levels(law, n, sign)
    levels, below = observed.sample.levels(np.arange(1, n)), observed.squares.cumsum()
    variance = below[:-1] * (1 - levels) ** 2 + (below[-1] - below[:-1]) * levels**2
    return _around(law, levels if sign > 0 else 1 - levels, variance)


@lru_cache(maxsize=32)
def _on_even_levels(law: Table, n: int, sign: int) -> tuple[Floats, Floats]:
    levels = np.arange(1, n)[::sign] / n
    return _around(law, levels, levels * (1 - levels) / n)


def _around(law: Table, levels: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """c = ∓Σ gap·G(u), where u varies from sample to sample. G less its bias, and G's slope."""
    wobble = np.minimum(np.sqrt(variance), np.minimum(levels, 1 - levels).clip(0))
    lower, middle, upper = (law.integral(levels + step) for step in (-wobble, 0, wobble))
    return 2 * middle - (lower + upper) / 2, (upper - lower) / np.maximum(2 * wobble, 1e-300)


def _estimates(
    values: Floats, influences: Floats, observed: Observations, level: float
) -> list[_Estimate]:
    """Hall's correction for skewness, on a t quantile whose degrees of freedom reflect kurtosis."""
    from scipy.special import stdtrit

    size, estimates = observed.effective_size, []
    # Each term is what one observation adds, and an atom holds `count` of them.
    weight = observed.squares / np.maximum(observed.mass, 1e-300)
    terms, count = influences * weight, observed.mass / np.maximum(weight, 1e-300)
    squares = terms * terms
    sums = np.array([squares @ count, (squares * terms) @ count, (squares * squares) @ count])
    for value, (second, third, fourth) in zip(values.tolist(), sums.T.tolist(), strict=True):
        if not fourth > 0:
            estimates.append(_Estimate(value, 0.0, value, value))
            continue
        error, skewness = math.sqrt(second * size / (size - 1)), third / second**1.5
        freedom = min(size - 1, 2 / max(fourth / second**2 - 1 / size, 1e-300))
        t = -float(stdtrit(freedom, (1 - level) / 2))
        ends = []
        for shifted in t - skewness / 6, -t - skewness / 6:
            root = math.cbrt(1 + skewness * shifted)
            ends.append(value - error * 3 * shifted / (root * root + root + 1))
        estimates.append(_Estimate(value, error, *ends))
    return estimates


def _location(
    mean: _Estimate, b: _Estimate, mean_h: float, covariance: float, observed: Observations
) -> tuple[float, float, float]:
    """The error and interval of θ1 = E X − θ2·E h, recovered from those of its two terms.

    Their influences can cancel on the values seen and not on the tail unseen, so the skewness of
    θ1's own influence would understate how lopsided its interval must be.
    """
    size = observed.effective_size
    correlation = covariance * size / (size - 1) / (mean.error * b.error or 1)

    def combined(first: float, second: float) -> float:
        first, second = abs(first), abs(second) * mean_h
        return math.sqrt(max(first**2 + second**2 - 2 * correlation * first * second, 0))

    value = mean.value - mean_h * b.value
    lowering, raising = (b.high, b.low) if mean_h > 0 else (b.low, b.high)
    return (
        combined(mean.error, b.error),
        value - combined(mean.low - mean.value, lowering - b.value),
        value + combined(mean.high - mean.value, raising - b.value),
    )
