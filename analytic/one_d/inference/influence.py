"""Intervals for q = 2, in O(n) and with no resampling: θ is an L-statistic."""

import numpy as np

from analytic.arrays import Floats
from analytic.laws.table import Table
from analytic.one_d.inference.evidence import Observations, Spread


def quadratic_spreads(
    observed: Observations, law: Table, signs: list[int], fixed_a: float | None, level: float
) -> dict[int, Spread]:
    """The spread for the first sign, and for the second unless the data rules it out."""
    sample, mass = observed.sample, observed.mass
    centred, gaps = sample.values - sample.mean, np.diff(sample.values)
    levels = sample.levels(np.arange(1, len(mass)))
    # How far each level moves from sample to sample, as far as 0 and 1 allow.
    below = observed.squares.cumsum()[:-1]
    wobble = np.sqrt(below * (1 - levels) ** 2 + (observed.squares.sum() - below) * levels**2)
    wobble = np.minimum(wobble, np.minimum(levels, 1 - levels))
    estimates, influences = {}, {}
    for sign in signs:
        own = levels if sign > 0 else 1 - levels
        lower, middle, upper = (law.integral(own + step) for step in (-wobble, 0, wobble))
        # c = ∓Σ gap·G(u). The slope of G gives its influence function, and the bend its bias.
        slope = (upper - lower) / np.maximum(2 * wobble, 1e-300)
        covariance = -sign * gaps @ (2 * middle - (lower + upper) / 2)
        influence = np.concatenate([[0], (gaps * slope).cumsum()])
        influence -= mass @ influence
        if fixed_a is None:
            b, b_influence = covariance / law.variance, influence / law.variance
            estimates[sign] = np.array([sample.mean - law.mean * b, b])
            influences[sign] = np.array([centred - law.mean * b_influence, b_influence])
        else:
            norm = law.variance + law.mean**2
            b = (covariance + law.mean * (sample.mean - fixed_a)) / norm
            estimates[sign] = np.array([fixed_a, b])
            influences[sign] = np.array([0 * centred, (influence + law.mean * centred) / norm])
    if len(signs) == 2:
        # The better sign is the one with the larger |θ2|.
        lead = estimates[1][1:] + estimates[-1][1:], influences[1][1:] + influences[-1][1:]
        _, low, high = _spread(*lead, observed, level)
        signs = signs if low[0] <= 0 <= high[0] else signs[:1]
    return {sign: _spread(estimates[sign], influences[sign], observed, level) for sign in signs}


def _spread(estimate: Floats, influence: Floats, observed: Observations, level: float) -> Spread:
    """Hall's correction for skewness, on a t quantile whose degrees of freedom reflect kurtosis."""
    from scipy.special import stdtrit

    size = observed.effective_size
    shares = influence**2 * observed.squares
    variance = shares.sum(axis=1)
    errors = np.sqrt(variance * size / (size - 1))
    safe = np.where(variance > 0, variance, 1)[:, None]
    # Each term is the weight of one observation times its influence, in standard errors.
    terms = influence * (observed.squares / np.maximum(observed.mass, 1e-300)) / np.sqrt(safe)
    skewness = (shares / safe * terms).sum(axis=1)
    scatter = (shares / safe * terms**2).sum(axis=1) - 1 / size
    freedom = np.minimum(size - 1, 2 / np.maximum(scatter, 1e-300))
    t = stdtrit(freedom, (1 + level) / 2) * np.array([[1], [-1]]) - skewness / 6
    root = np.cbrt(1 + skewness * t)
    low, high = estimate - errors * 3 * t / (root**2 + root + 1)
    return Spread(errors, low, high)
