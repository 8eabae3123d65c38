"""A quantile function from a density, for the distributions that SciPy inverts point by point.

That takes SciPy seconds to minutes, and loses the far tails. Here the density is integrated over
panels of a coordinate in which the support is the whole line and every tail is short.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from analytic.arrays import Floats
from analytic.laws.cells import LAST_CHEBYSHEV, NODES, POWERS, VANDERMONDE, cells_through
from analytic.laws.table import Table

_MOST_PANELS = 50_000
# The coordinate reaches 1e60 times the interquartile range.
_EDGES = np.sinh(np.linspace(-5.6, 5.6, 57))
# Panels whose share of the second moment is less than this are not refined.
_NEGLIGIBLE = 1e-25
_RUNNING_INTEGRAL = (VANDERMONDE * NODES[:, None] / (POWERS + 1)) @ np.linalg.inv(VANDERMONDE)


class _Coordinate:
    """x as a function of y: sinh, then the map from the line onto the support."""

    def __init__(self, distribution: Any, quartiles: Floats) -> None:
        self.low, self.high = distribution.support()
        self.median, self.range = quartiles[1], quartiles[2] - quartiles[0]
        lower = np.log(quartiles - self.low) if self.low > -np.inf else 0 * quartiles
        upper = np.log(self.high - quartiles) if self.high < np.inf else 0 * quartiles
        line = quartiles if np.isinf([self.low, self.high]).all() else lower - upper
        self.centre, self.scale = line[1], line[2] - line[0]

    def __call__(self, y: Floats) -> tuple[Floats, Floats]:
        """x and dx/dy."""
        v, slope = self.centre + self.scale * np.sinh(y), self.scale * np.cosh(y)
        if np.isinf([self.low, self.high]).all():
            return v, slope
        if self.high == np.inf:
            return self.low + np.exp(v), slope * np.exp(v)
        if self.low == -np.inf:
            return self.high - np.exp(-v), slope * np.exp(-v)
        span = self.high - self.low
        return self.low + span / (1 + np.exp(-v)), slope * span / (2 + 2 * np.cosh(v))


def quantile_from_density(
    distribution: Any, inverse: Callable[[Floats], Floats]
) -> Callable[[Floats], Floats] | None:
    """The quantile at each level, NaN where it is out of reach; None if integration fails."""
    with np.errstate(all="ignore"):
        coordinate = _Coordinate(distribution, inverse(np.array([0.25, 0.5, 0.75])))
        panels = _panels(distribution, coordinate)
    if panels is None:
        return None
    start, width, below, rough = panels
    total = below[-1].sum()
    if not abs(total - 1) < 1e-6:
        return None
    table = Table(cells_through(below / total, start, start + width), finite_variance=False)
    # On an infinite side, mass is missing where the density was cut off or left rough.
    outermost = np.flatnonzero(~rough)[[0, -1]]
    floors = np.where(np.isinf(distribution.support()), 1e3 * (below[-1] / width)[outermost], 0)
    floors[floors > 1e-10] = 0  # a density that stops while still high has reached its true end

    def quantile(levels: Floats) -> Floats:
        with np.errstate(all="ignore"):
            values, _ = coordinate(table.quantile(levels))
        return np.where(np.abs(levels) >= np.where(levels > 0, *floors), values, np.nan)

    return quantile


def _panels(distribution: Any, coordinate: _Coordinate) -> list[Any] | None:
    """Each panel's start, width, mass below each node, and whether it was left rough, in order."""
    start, width = _EDGES[:-1], np.diff(_EDGES)
    done: list[list[Any]] = []
    while len(start):
        if len(start) + sum(len(part[0]) for part in done) > _MOST_PANELS:
            return None
        x, slope = coordinate(start + NODES[:, None] * width)
        size = 1 + np.abs(x - coordinate.median) / coordinate.range
        inside = (x > coordinate.low) & (x < coordinate.high) & (size < 1e61)
        density = np.zeros(x.shape)
        density[inside] = distribution.pdf(x[inside])
        density = np.nan_to_num(density * slope * width, posinf=0).clip(0)
        highest = density.max(axis=0)
        rough = np.nanmax(density * size**2, axis=0, initial=0) < _NEGLIGIBLE
        smooth = np.abs(LAST_CHEBYSHEV @ density).max(axis=0) < 1e-12
        even = highest < 1.3 * density.min(axis=0)
        accept = rough | (smooth & even) | (width < 1e-13 * np.abs(start))
        below = np.where(even, _RUNNING_INTEGRAL @ density, NODES[:, None] * density.mean(axis=0))
        done.append([start[accept], width[accept], below[:, accept], rough[accept]])
        width = np.tile(width[~accept] / 2, 2)
        start = np.r_[start[~accept], start[~accept] + width[: len(width) // 2]]
    fields = [np.concatenate(field, axis=-1) for field in zip(*done, strict=True)]
    order = fields[0].argsort()
    return [field[..., order] for field in fields]
