"""The optimum on a grid of scores z: for a continuous law, and for a large sample at q = 2."""

from typing import NamedTuple

import numpy as np

from analytic.arrays import Floats, Numbers, dot
from analytic.laws.curve import Curve
from analytic.laws.sample import STRIDE, Sample
from analytic.networks.lipschitz.pooling import pooled_by_bisection, pooled_means
from analytic.networks.spline import Spline, normal_density, normal_scores

_LAW_CELLS = 2**15
_GAUSS_NODES = (1 + np.array([-1, 1]) / np.sqrt(3)) / 2
_FAR_TAIL = 1e-11

_FIRST_CELLS, _VALUE_CUTS, _SPLIT = 2048, 1024, 8
# In variances of the data: a jump that costs this much gets cells of its own, and a cell
# is split while it could hide this much.
_NOTABLE_JUMP, _HIDDEN_COST = 1e-13, 1e-11
_MOST_REFINEMENTS = 12
# A level this near to 1 still has a few digits.
_FARTHEST_SCORE = 7.5


def law_optimum(curve: Curve, slope: float, q: int) -> tuple[float, Spline]:
    """The least cost and its generator, from a Gauss rule on fine divisions of the table's cells.

    Those cells narrow towards every kink and jump of the law, so steep ramps are resolved too.
    """
    edges = curve.table.edges
    parts = max(_LAW_CELLS // (2 * len(edges)), 4)
    fractions = ((np.arange(parts)[:, None] + _GAUSS_NODES) / parts).ravel()
    half = (edges[:-1, None] + np.diff(edges)[:, None] * fractions).ravel()
    levels, mass = np.r_[half, -half[::-1]], np.diff(edges).repeat(2 * parts) / (2 * parts)
    z, mass = normal_scores(levels), np.r_[mass, mass[::-1]]
    values = curve.quantile(levels)
    targets = values - slope * z
    if q == 2:
        intercepts = pooled_means(targets, mass)
    else:
        tolerance = 1e-10 * min(slope, curve.mean_distance(curve.median))
        intercepts = _pooled_medians(targets, mass, np.abs(levels) > _FAR_TAIL, tolerance)
    before, after = _pooled_with_neighbours(intercepts)
    on_ramp, corners = before | after, ~(before & after)
    misses = np.where(on_ramp, intercepts - targets, 0)
    # Not values + misses, which cancel far out in a heavy tail.
    generated = np.where(on_ramp, intercepts + slope * z, values)
    return dot(mass, np.abs(misses) ** q), _increasing(z[corners], generated[corners])


def _pooled_medians(targets: Floats, mass: Floats, is_bulk: Numbers, tolerance: float) -> Floats:
    """The far tails only follow on from the bulk, since their mass would be lost in its sums."""
    first, last = np.flatnonzero(is_bulk)[[0, -1]]
    inner, weights, pooled = targets[is_bulk], mass[is_bulk], targets.copy()
    pooled[is_bulk] = pooled_by_bisection(
        lambda k, level: weights[k] * np.sign(level - inner[k]), inner, inner, tolerance
    )
    pooled[first::-1] = np.maximum.accumulate(pooled[first::-1])
    pooled[last:] = np.minimum.accumulate(pooled[last:])
    return pooled


class _Cells(NamedTuple):
    """A sample between neighbouring levels."""

    edges: Floats  # the levels' scores
    mass: Floats
    scores: Floats  # the mean of z
    means: Floats
    lowest: Floats
    highest: Floats

    @classmethod
    def between(cls, levels: Floats, sample: Sample) -> "_Cells":
        from scipy.special import ndtri

        values, n = sample.values, len(sample.values)
        edges, mass, ranks = ndtri(levels), np.diff(levels), levels * n
        starts = ranks.astype(np.intp) // STRIDE * STRIDE
        nearby = starts + np.arange(STRIDE)[:, None]
        partial_sums = (values.take(nearby, mode="clip") * (ranks - nearby).clip(0, 1)).sum(axis=0)
        means = np.diff(sample.integral(starts) + partial_sums / n) / mass
        # An edge that lies on a jump may have been rounded to either side of it.
        margin = mass * 1e-4
        lowest, highest = (
            sample.quantile(levels[:-1] + margin),
            sample.quantile(levels[1:] - margin),
        )
        scores = (edges[:-1] + edges[1:]) / 2 * (1 - np.diff(edges) ** 2 / 12)
        return cls(edges, mass, scores, means.clip(lowest, highest), lowest, highest)


def large_sample_optimum(sample: Sample, slope: float) -> tuple[float, Spline]:
    """The least cost for q = 2 and its generator, from means over cells of equally weighted values.

    On a ramp, T − L·z counts as straight within each cell. A cell is split while it is bent, or
    blurs the end of a ramp. What is left out is the cost of steps far smaller than a cell.
    """
    levels = _first_levels(sample, slope)
    for _ in range(_MOST_REFINEMENTS):
        cells = _Cells.between(levels, sample)
        targets = cells.means - slope * cells.scores
        intercepts = pooled_means(targets, cells.mass)
        before, after = _pooled_with_neighbours(intercepts)
        at_start = cells.lowest - slope * cells.edges[:-1]
        at_end = cells.highest - slope * cells.edges[1:]
        # A cell in which T outruns the slope is a ramp by itself.
        on_ramp = before | after | (at_end > at_start)
        # Where a ramp ends, T − L·z should equal its intercept.
        misses = np.where(on_ramp & ~before, at_start - intercepts, 0) ** 2
        misses_at_end = np.where(on_ramp & ~after, at_end - intercepts, 0) ** 2
        misses = np.r_[misses, 0] + np.r_[0, misses_at_end]
        bends = (2 * cells.means - cells.lowest - cells.highest) ** 2
        hidden = cells.mass * np.maximum.reduce([misses[:-1], misses[1:], bends])
        rough = hidden > _HIDDEN_COST * sample.variance
        if not rough.any():
            break
        cuts = levels[:-1][rough, None] + cells.mass[rough, None] * np.arange(1, _SPLIT) / _SPLIT
        levels = np.union1d(levels, cuts)
    within = np.where(on_ramp, at_end - at_start, 0) ** 2 / 12
    cost = dot(cells.mass, (targets - intercepts) ** 2 + within)
    # A ramp gives its two ends as knots, and any other cell its middle.
    knots = np.column_stack([cells.edges[:-1], cells.scores, cells.edges[1:]])
    kept = np.column_stack([on_ramp & ~before, ~on_ramp, on_ramp & ~after])
    values = intercepts[:, None] + slope * knots
    return cost, _increasing(knots[kept], values[kept])


def _first_levels(sample: Sample, slope: float) -> Floats:
    """Cuts by level, by value, and at both ends of the ramp over each notable jump."""
    from scipy.special import ndtr, ndtri

    values, n = sample.values, len(sample.values)
    # Cells whose width goes as φ^(−1/3) leave the least variance within them.
    graded = np.sqrt(3) * ndtri(np.arange(1, _FIRST_CELLS) / _FIRST_CELLS)
    tail = np.arange(3, _FARTHEST_SCORE, 1 / 32)
    by_value = values.searchsorted(np.linspace(values[0], values[-1], _VALUE_CUTS)[1:]) / n
    # By itself, a jump of height d at z costs φ(z)·d³/(12·L). A generator that smooths it over
    # pays as at a moderate slope, however steep it may be.
    least_cube = 12 * min(slope, np.sqrt(sample.variance)) * _NOTABLE_JUMP * sample.variance
    ranks = np.flatnonzero(np.diff(values) > np.cbrt(least_cube)) + 1
    heights, z = values[ranks] - values[ranks - 1], ndtri(ranks / n)
    notable = heights * np.cbrt(normal_density(z)) > np.cbrt(least_cube)
    z, reach = z[notable], heights[notable] / (2 * slope)
    scores = np.r_[graded, tail, -tail, z - reach, z + reach].clip(
        -_FARTHEST_SCORE, _FARTHEST_SCORE
    )
    return np.unique(np.r_[ndtr(scores), by_value[by_value > 0], ranks[notable] / n])


def _pooled_with_neighbours(intercepts: Floats) -> tuple[Numbers, Numbers]:
    """Whether each shares its ramp with the one before, and with the one after."""
    same = intercepts[1:] == intercepts[:-1]
    return np.r_[False, same], np.r_[same, False]


def _increasing(knots: Floats, values: Floats) -> Spline:
    """The points with any step back, which only rounding makes, taken out."""
    knots, firsts = np.unique(knots, return_index=True)
    return Spline(knots, np.maximum.accumulate(values[firsts]))
