"""Decreasing isotonic regression: the least Σ Fₖ(cₖ) over c₁ ≥ c₂ ≥ …, for convex losses Fₖ."""

from collections.abc import Callable

import numpy as np

from analytic.arrays import Floats, Indices

# Given indices k and a level c for each, the derivatives Fₖ′(c).
Derivatives = Callable[[Indices, Floats], Floats]


def pooled_means(targets: Floats, weights: Floats) -> Floats:
    """The solution for the losses weightₖ·(c − targetₖ)²."""
    from scipy.optimize import isotonic_regression

    weights = np.maximum(weights, np.finfo(np.float64).tiny)
    return isotonic_regression(targets, weights=weights, increasing=False).x


def pooled_by_bisection(
    derivatives: Derivatives, lowest: Floats, highest: Floats, tolerance: float
) -> Floats:
    """The solution for any losses, where Fₖ by itself is least between lowestₖ and highestₖ.

    The cₖ that exceed a level c are the first p, for the p that minimises F₁′(c) + … + Fₚ′(c). So
    one pass splits a segment of indices in two and halves the range of each part. All segments
    take their passes together.
    """
    solution, indices = np.empty(len(lowest)), np.arange(len(lowest))
    sizes, low, high = np.array([len(lowest)]), np.array([-np.inf]), np.array([np.inf])
    while True:
        starts = sizes.cumsum() - sizes
        low = np.clip(np.minimum.reduceat(lowest, starts), low, high)
        high = np.clip(np.maximum.reduceat(highest, starts), low, high)
        middle = (low + high) / 2
        levels = middle.repeat(sizes)
        is_open = (high - low > tolerance) & (low < middle) & (middle < high)
        if not is_open.all():
            kept = is_open.repeat(sizes)
            solution[indices[~kept]] = levels[~kept]
            if not is_open.any():
                return solution
            indices, levels, lowest, highest = (a[kept] for a in (indices, levels, lowest, highest))
            sizes, low, middle, high = (a[is_open] for a in (sizes, low, middle, high))
        above = _best_prefixes(derivatives(indices, levels), sizes)
        sizes = np.column_stack([above, sizes - above]).ravel()
        low, high = (
            np.column_stack(ends).ravel()[sizes > 0] for ends in ((middle, low), (high, middle))
        )
        sizes = sizes[sizes > 0]


def _best_prefixes(terms: Floats, sizes: Indices) -> Indices:
    """For each segment, how many of its first terms have the least sum."""
    starts, sums = sizes.cumsum() - sizes, terms.cumsum()
    least = np.minimum.reduceat(sums, starts)
    reached = np.flatnonzero(sums == least.repeat(sizes))
    before = np.r_[0, sums[starts[1:] - 1]]
    return np.where(least < before, reached[reached.searchsorted(starts)] + 1 - starts, 0)
