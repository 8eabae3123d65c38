"""The quantile function of a continuous SciPy distribution, out to its far tails."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from analytic.arrays import Floats
from analytic.laws.density import quantile_from_density
from analytic.laws.distributions import checked_support

Inverse = Callable[[Floats], Floats]

# Beyond this tail probability SciPy's quantiles can be wild, and are checked.
_FAR_TAIL = 1e-13


def quantile_function(distribution: Any) -> Inverse:
    """The distribution's quantile at each level, and NaN where it cannot be computed."""
    low, high = checked_support(distribution)
    # Far tails are probed on purpose, and SciPy warns where it loses precision in them.
    with warnings.catch_warnings(action="ignore"):
        from_below, from_above = _inverses(distribution)

    def quantile(levels: Floats) -> Floats:
        values = np.where(np.signbit(levels), float(high), float(low))
        with warnings.catch_warnings(action="ignore"):
            values[levels > 0] = _where_possible(from_below, levels[levels > 0])
            values[levels < 0] = _where_possible(from_above, -levels[levels < 0])
        return values

    return quantile


def _inverses(distribution: Any) -> tuple[Inverse, Inverse]:
    """The quantile as a function of the probability below it, and of that above it."""
    from scipy.stats import rv_continuous

    if not hasattr(distribution, "ppf"):
        return distribution.icdf, distribution.iccdf
    low, high = distribution.support()
    from_below = _checked(distribution.ppf, distribution, low)
    from_above = _checked(distribution.isf, distribution, high)
    # Without their own _ppf, quantiles come from a root finder; without _isf, from ppf(1 - p).
    family = type(getattr(distribution, "dist", distribution))
    own_ppf, own_isf = family._ppf is not rv_continuous._ppf, family._isf is not rv_continuous._isf
    if own_ppf and (own_isf or np.isfinite(high)):
        return from_below, from_above
    integrated = quantile_from_density(distribution)
    if integrated is None:
        return from_below, from_above
    if not own_ppf:
        return integrated, lambda tail: integrated(-tail)
    return from_below, lambda tail: np.where(tail < 1e-4, integrated(-tail), from_above(tail))


def _checked(inverse: Inverse, distribution: Any, end: float) -> Inverse:
    def checked(tail: Floats) -> Floats:
        values, far = inverse(tail), np.flatnonzero(tail < _FAR_TAIL)
        if not len(far):
            return values
        inner, median = inverse(np.array([100 * _FAR_TAIL, 0.5]))
        plausible = (values[far] - inner) * np.sign(end - median) >= 0
        if np.isinf(end):
            # A tail holds about its density times its distance, or less.
            distance = np.abs(values[far] - median)
            plausible &= distribution.logpdf(values[far]) + np.log(distance / tail[far]) > -10
        values[far[~plausible]] = np.nan
        return values

    return checked


def _where_possible(inverse: Inverse, tail: Floats) -> Floats:
    """SciPy's root finders raise for a whole array when one far-out point defeats them."""
    try:
        return inverse(tail) if len(tail) else tail
    except (ArithmeticError, RuntimeError, ValueError):
        if len(tail) == 1:
            return np.array([np.nan])
        return np.concatenate([_where_possible(inverse, half) for half in np.array_split(tail, 2)])
