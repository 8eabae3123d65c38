"""Where the knots start: the best polygon through the data's quantiles, and random folds."""

from itertools import product

import numpy as np

from analytic.arrays import Floats, Numbers
from analytic.networks.relu.knots import NARROWEST, Scores, Splines, constraint, with_ends

# In wider networks a fold gains little, and a random start falls far behind the best polygon.
FOLDS_UP_TO = 8
_RANDOM_SUBSETS = 256


def polygon_starts(scores: Scores, units: int, q: int, rng: np.random.Generator) -> Splines:
    """Polygons that are flat on the left, flat on the right, or free at both ends.

    In a narrow network the last also comes with either end folded back.
    """
    z, x = scores.z, scores.x
    # For W1 a large miss in a thin tail counts for less than its square.
    mass = scores.mass if q == 2 else scores.mass * np.exp(-z * z / 6) / (1 + np.abs(x))
    moments = np.cumsum(mass * [z**0, z, x, z * z, z * x, x * x], axis=1)
    zz, zx, xx = _about(moments[:, None, :] - moments[:, :, None], z[:, None], x[:, None])
    with np.errstate(all="ignore"):
        slopes = (x - x[:, None]) / (z - z[:, None])
        chords = np.where(z > z[:, None], np.abs(xx - slopes * (2 * zx - slopes * zz)), np.inf)
    # Beyond a first or last knot, the cost of a flat line and that of the best one.
    ends = []
    for outside in moments, moments[:, -1:] - moments:
        zz, zx, xx = _about(outside, z, x)
        ends.append((xx, np.abs(xx - zx**2 / np.maximum(zz, 1e-14))))
    (flat_left, free_left), (flat_right, free_right) = ends
    (first,) = _shortest_paths(chords, flat_left, [free_right], units)
    second, free = _shortest_paths(chords, free_left, [flat_right, free_right], units)
    knots = with_ends(z[[first, second, free]])
    values = np.interp(knots, z, x)
    starts = [Splines(knots[:2], values[:2], np.array([[False] * units, [True] * units]))]
    for left, right in ((1, 1), (-1, 1), (1, -1)) if 1 < units <= FOLDS_UP_TO else ((1, 1),):
        turned = values[2].copy()
        turned[[0, -1]] += (np.array([left, right]) - 1) * (turned[[0, -1]] - turned[[1, -2]])
        directions = _directions(knots[2], turned, rng)
        copies = len(directions), 1
        starts.append(Splines(np.tile(knots[2], copies), np.tile(turned, copies), directions))
    return Splines.joined(starts)


def _about(moments: Floats, z: Floats, x: Floats) -> tuple[Floats, Floats, Floats]:
    """The sums of (Z − z)², (Z − z)(X − x) and (X − x)², from those of 1, Z, X, Z², ZX and X²."""
    total, sum_z, sum_x, zz, zx, xx = moments
    return (
        zz - z * (2 * sum_z - z * total),
        zx - z * sum_x - x * (sum_z - z * total),
        xx - x * (2 * sum_x - x * total),
    )


def _shortest_paths(
    chords: Floats, first: Floats, lasts: list[Floats], count: int
) -> list[list[int]]:
    """By dynamic programming, the `count` nodes with the least cost, for each cost of the last."""
    costs, earlier, arriving = first, [], np.ascontiguousarray(chords.T)
    for _ in range(count - 1):
        totals = arriving + costs
        earlier.append(totals.argmin(axis=1))
        costs = totals[np.arange(len(costs)), earlier[-1]]
    paths = [[int((costs + last).argmin())] for last in lasts]
    for path, before in product(paths, reversed(earlier)):
        path.insert(0, int(before[path[0]]))
    return paths


def _directions(knots: Floats, values: Floats, rng: np.random.Generator) -> Numbers:
    """The few ways for the units to face whose constraint this polygon most nearly meets."""
    from scipy.special import ndtr

    k, slopes = len(knots) - 2, np.diff(values) / np.diff(knots)
    if k <= FOLDS_UP_TO:
        subsets = np.array([*product([False, True], repeat=k)])
    else:
        subsets = np.r_[np.tri(k, dtype=bool), rng.random((_RANDOM_SUBSETS, k)) < 0.5]
    # What it costs to tilt each segment by a slope of 1.
    stiffness = np.diff(np.r_[0, ndtr(knots[1:-1]), 1]) * np.diff(knots) ** 2
    weights = constraint(subsets)
    costs = (weights @ slopes) ** 2 / (weights**2 @ (1 / np.maximum(stiffness, 1e-30)))
    return subsets[np.argsort(costs)[: 4 if k <= FOLDS_UP_TO else 1]]


def random_starts(units: int, count: int, rng: np.random.Generator) -> Splines:
    """Random splines. One that rises and falls, as |z| does, can reach laws that others cannot."""
    inner = rng.standard_normal((count, units))
    # The first two are |z| and −|z|, which a descent would approach only slowly.
    inner[:2, :2] = 0
    knots = with_ends(inner)
    values, leftward = (
        np.cumsum(rng.standard_normal(knots.shape), axis=1),
        rng.random(inner.shape) < 0.5,
    )
    values[:2], leftward[:2] = np.abs(knots[:2]) * [[1], [-1]], knots[:2, 1:-1] <= NARROWEST / 2
    return Splines(knots, values, leftward)
