"""A law given by its quantile function, in polynomial cells."""

from functools import cached_property

import numpy as np

from analytic.arrays import Floats, chunks
from analytic.laws.cells import DEGREE, POWERS, Cells, invert, polyval

# Points evaluated at a time, so that their gathered coefficients stay in the cache.
_BATCH = 4096
_SMALLEST_ATOM = 1e-12
# The integral over (0, 1) of the product of two powers.
_HILBERT = 1 / (POWERS[:, None] + POWERS + 1)


class Table:
    """The quantile function Q of a law, its inverse, and G(u) = ∫₀ᵘ (Q − mean)."""

    def __init__(self, cells: Cells, *, finite_variance: bool) -> None:
        self.cells = cells
        coefficients = cells.coefficients()
        self.mean = float((1 / (POWERS + 1)) @ coefficients @ cells.mass)
        centred = cells.rescaled(self.mean, 1).coefficients()
        weighted = centred * np.sqrt(cells.mass)
        self.variance = float(np.vdot(weighted, _HILBERT @ weighted)) if finite_variance else np.inf
        integral = np.vstack([np.zeros_like(cells.mass), centred * cells.mass])
        integral[1:] /= POWERS[:, None] + 1
        # Every cell is listed twice, for negative and for positive levels, each with sums that
        # start at its own end. One last cell holds the level 1.
        self._below = np.r_[0, cells.mass.cumsum()]
        above = cells.mass[::-1].cumsum()[::-1]
        self._knots = np.r_[-above, self._below]
        self._positions = np.arange(len(self._knots), dtype=np.float64)
        areas = integral.sum(axis=0)
        self._quantile = np.vstack([coefficients.T, coefficients.T, np.zeros(DEGREE + 1)]).copy("C")
        self._quantile[-1, 0] = cells.end[-1]
        self._integral = np.vstack([integral.T, integral.T, np.zeros(DEGREE + 2)]).copy("C")
        self._integral[:-1, 0] = np.r_[-areas[::-1].cumsum()[::-1], 0, areas[:-1].cumsum()]

    def quantile(self, levels: Floats) -> Floats:
        """Q at each level."""
        return self._evaluate(self._quantile, levels)

    def integral(self, levels: Floats) -> Floats:
        """G at each level. It is convex, never positive, and zero at both ends."""
        return self._evaluate(self._integral, levels)

    def cell_means(self, count: int) -> Floats:
        """The mean of Q over each of `count` equal stretches of the levels."""
        return self.mean + count * np.diff(self.integral(np.arange(count + 1) / count))

    def cdf(self, values: Floats) -> tuple[Floats, Floats]:
        """P(Q(U) ≤ value) for a vector of values, and the density there."""
        cells = self.cells
        cell = np.maximum(cells.start.searchsorted(values, side="right") - 1, 0)
        start, end, mass = cells.start[cell], cells.end[cell], cells.mass[cell]
        inside = (start <= values) & (values < end)
        height = np.where(inside, end - start, np.inf)
        rise = (np.where(inside, values, start) - start) / height
        fraction, slope = invert(cells.shape.take(cell, axis=1), rise)
        return self._below[cell + (values >= end)] + mass * fraction, mass / (slope * height)

    def mean_distance(self, point: float) -> float:
        """E|Q(U) − point|."""
        level, _ = self.cdf(np.array([point]))
        return float((point - self.mean) * (2 * level[0] - 1) - 2 * self.integral(level)[0])

    @cached_property
    def median(self) -> float:
        return float(self.quantile(np.array([0.5]))[0])

    @cached_property
    def atoms(self) -> list[list[float]]:
        """Each value that carries mass, heaviest first, with the levels between which it lies."""
        cells = self.cells
        values = np.unique(cells.start[cells.start == cells.end])
        lower = self._below[cells.start.searchsorted(values)]
        upper = self._below[cells.end.searchsorted(values, side="right")]
        heaviest = np.argsort(lower - upper)[: np.count_nonzero(upper - lower > _SMALLEST_ATOM)]
        return np.column_stack([values, lower, upper])[heaviest].tolist()

    @cached_property
    def edges(self) -> Floats:
        """The levels from 0 to ½ at which a cell ends, counted from either end."""
        return np.unique(np.minimum(np.abs(self._knots), 0.5))

    @cached_property
    def asymmetry(self) -> float:
        """∫|Q(u) + Q(1 − u) − 2·mean| du, which is exactly 0 for a symmetric law."""
        lower, upper = self.integral(self.edges), self.integral(-self.edges)
        if np.abs(lower - upper).max() <= 1e-12 * np.abs(lower).max():
            return 0.0
        return 2 * float(np.abs(np.diff(lower - upper)).sum())

    def rescaled(self, origin: float, unit: float) -> "Table":
        """The law of (Y − origin)/unit. A negative unit reflects it."""
        cells = self.cells if unit > 0 else self.cells.backwards()
        return Table(cells.rescaled(origin, unit), finite_variance=self.variance < np.inf)

    def _evaluate(self, coefficients: Floats, levels: Floats) -> Floats:
        if len(levels) > _BATCH:
            result = np.empty(len(levels))
            for part in chunks(len(levels), _BATCH):
                result[part] = self._evaluate(coefficients, levels[part])
            return result
        # One call finds the cell and the fraction, and is quick on levels that come in order.
        position = np.interp(levels, self._knots, self._positions)
        cell = position.astype(np.intp)
        position -= cell
        return polyval(coefficients.take(cell, axis=0, mode="clip").T, position)
