"""The separation at which two Gaussian modes on a line really begin to trap a collapsed start."""

from functools import lru_cache

import numpy as np
from scipy.optimize import brentq, minimize_scalar

from analytic.mixtures.barrier import theorem2_constant
from analytic.mixtures.centres import positive
from analytic.mixtures.divergence import Divergence, divergence_of
from analytic.mixtures.quadrature import FDivergence

# In σ: how far the centre that stays behind may shift.
_LEEWAY = 3.0


def trapping_threshold(f: str, *, sigma: float = 1.0) -> float:
    """The δ at which the pass between (0, 0) and the optimum (0, δ) is as high as the start.

    It is measured, not proved, and Theorem 2's separation bounds it from above.

    Example:
        >>> round(trapping_threshold("js"), 2)
        5.2
    """
    return positive(sigma, "sigma") * _threshold(divergence_of(f))


@lru_cache
def _threshold(f: Divergence) -> float:
    proved = theorem2_constant(f.name, 1, 2).separation
    return float(brentq(_climb, 1.0, proved, args=(f,), xtol=1e-9))


def _climb(separation: float, f: Divergence) -> float:
    """The pass's height over the start's, less 1.

    On any path the leading centre passes every point between the modes, and the other does best
    to lie on the floor of the valley.
    """
    divergence = FDivergence(f, np.array([[0.0], [separation]]), 1.0)

    def height(behind: float, leading: float) -> float:
        return divergence(np.array([[behind], [leading]])).value

    def depth(leading: float) -> float:
        bounds = (-_LEEWAY, min(leading, _LEEWAY))
        return -minimize_scalar(height, bounds=bounds, args=(leading,)).fun

    ridge = minimize_scalar(depth, bounds=(separation / 4, separation))
    return float(-ridge.fun / height(0, 0) - 1)
