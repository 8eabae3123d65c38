"""How far into its tails a function must be followed for its moments to converge."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from analytic.arrays import Floats

Order = TypeVar("Order", int, float)

# Tail probabilities are 2^-depth.
_DEPTHS = np.r_[2:64:2, 64:1001:24]
_USUAL_DEPTH = 64
_NEGLIGIBLE = 1e-17
# Where the function cannot be evaluated any further out, this much may be left over.
_TOLERABLE = 1e-10


def tail_reach(
    function: Callable[[Floats], Floats], centre: float, scale: float, orders: Sequence[Order]
) -> tuple[Order, list[int]]:
    """The first of the orders whose moment converges, or 0, and the depth each tail needs."""
    levels = np.ldexp(np.array([[1.0], [-1.0]]), -_DEPTHS)
    size = np.abs(function(levels.ravel()).reshape(levels.shape) - centre) / scale
    known = np.logical_and.accumulate(np.isfinite(size), axis=1)
    last_known = np.maximum(known.sum(axis=1) - 1, 0)
    for order in orders:
        share = np.where(known, np.abs(levels) ** (1 / order) * size, 0)
        share = (share / max(share.max(), 1.0)) ** order
        # A tail that is unknown from early on holds too much probability to ignore.
        left_over = np.maximum(share[[0, 1], last_known], np.abs(levels[0, last_known]))
        if left_over.max() <= _TOLERABLE:
            matters = (share > _NEGLIGIBLE) | (_DEPTHS < _USUAL_DEPTH)
            needed = [np.flatnonzero(side)[-1] + 1 for side in matters]
            return order, _DEPTHS[np.minimum(needed, last_known)].tolist()
    return 0, []
