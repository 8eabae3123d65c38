"""The quantile function of a continuous SciPy distribution, out to its far tails."""

from collections.abc import Callable
from typing import Any

import numpy as np

from analytic.arrays import Floats
from analytic.laws.density import quantile_from_density
from analytic.laws.distributions import checked_support
from analytic.process import without_warnings

Inverse = Callable[[Floats], Floats]

# Beyond this tail probability SciPy's quantiles can be wild, and are checked.
_FAR_TAIL = 1e-13


def quantile_function(distribution: Any) -> Inverse:
    """The distribution's quantile at each level, and NaN where it cannot be computed."""
    low, high = checked_support(distribution)
    # Far tails are probed on purpose, and SciPy warns where it loses precision in them.
    with without_warnings():
        from_below, from_above = _inverses(distribution)

    def quantile(levels: Floats) -> Floats:
        values = np.where(np.signbit(levels), float(high), float(low))
        with without_warnings():
            values[levels > 0] = _where_possible(from_below, levels[levels > 0])
            values[levels < 0] = _where_possible(from_above, -levels[levels < 0])
        return values

    return quantile


def _inverses(distribution: Any) -> tuple[Inverse, Inverse]:
    """The quantile as a function of the probability below it, and of that above it."""
    from scipy.stats import rv_continuous

    low, high = distribution.support()
    if hasattr(distribution, "ppf"):
        inverse = distribution.ppf
        from_below = _checked(inverse, distribution.cdf, distribution, low)
        from_above = _checked(distribution.isf, distribution.sf, distribution, high)
        # Without their own _ppf, quantiles come from a root finder; without _isf, from ppf(1 - p).
        family = type(getattr(distribution, "dist", distribution))
        own_ppf = family._ppf is not rv_continuous._ppf
        own_isf = family._isf is not rv_continuous._isf
    else:
        inverse = from_below = distribution.icdf
        own_ppf, own_isf = True, _has_upper_tail(distribution)
        from_above = distribution.iccdf if own_isf else lambda tail: inverse(1 - tail)
    if own_ppf and (own_isf or _ends_before_rounding_matters(inverse)):
        return from_below, from_above
    integrated = quantile_from_density(distribution, inverse)
    if integrated is None:
        return from_below, from_above
    if not own_ppf:
        return integrated, lambda tail: integrated(-tail)
    return from_below, lambda tail: np.where(tail < 1e-4, integrated(-tail), from_above(tail))


def _has_upper_tail(distribution: Any) -> bool:
    """SciPy fails on this for the laws that `make_distribution` wraps without an `isf`."""
    try:
        distribution.iccdf(_FAR_TAIL)
    except TypeError:
        return False
    return True


def _ends_before_rounding_matters(inverse: Inverse) -> bool:
    """Whether the tail that 1 − p cannot reach adds under 1e-11 to the variance."""
    lower, upper, last = inverse(np.array([0.25, 0.75, 1 - 1e-15]))
    return bool(last - upper < 100 * (upper - lower))


def _checked(inverse: Inverse, probability: Inverse, distribution: Any, end: float) -> Inverse:
    def checked(tail: Floats) -> Floats:
        values, far = inverse(tail), np.flatnonzero(tail < _FAR_TAIL)
        if not len(far):
            return values
        inner, median = inverse(np.array([100 * _FAR_TAIL, 0.5]))
        plausible = (values[far] - inner) * np.sign(end - median) >= 0
        if np.isinf(end):
            # A tail holds about its density times its distance, divided by its power.
            distance = values[far] - median
            power = np.exp(distribution.logpdf(values[far]) + np.log(np.abs(distance) / tail[far]))
            plausible &= power > 1e-4
            # Student's t is out by a constant factor beyond 1e-110, which one step removes.
            excess = probability(values[far]) / tail[far]
            off = (tail[far] < 1e-20) & (np.abs(np.log(excess)) < 7)
            values[far[off]] = (median + distance * excess ** (excess / power))[off]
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
