"""The W1 objective when the data is a continuous distribution."""

import numpy as np

from analytic.arrays import Floats, Indices
from analytic.laws.curve import Curve
from analytic.laws.table import Table
from analytic.one_d.w1.polygon import Point, Polygon
from analytic.one_d.w1.reading import Reading

_NODES_PER_PIECE = np.arange(3) / 3
# e counts as zero within this share of its terms, which is what the two tables may be out by.
_ACCURACY = 2e-13


class Curves:
    """e(u) = a + b·Q_h(u) − Q_X(u) on a fine grid, with a root found in each sign change."""

    def __init__(self, data: Curve, law: Table) -> None:
        self.data, self.law = data, law
        self._levels = data.shared_levels(law, _NODES_PER_PIECE)[0].ravel()[1:]
        self._h, self._x = law.quantile(self._levels), data.quantile(self._levels)
        # The one step from positive to negative levels, at the median, passes through 1.
        self._mass = np.diff(self._levels) % 1
        self._integrals = self._running(self._levels)
        self._steps = np.diff(self._integrals)
        self._steps += np.array([[1], [law.mean], [data.mean]]) * self._mass
        self._blur_h, self._blur_x = _ACCURACY * (1 + np.abs([self._h, self._x]))

    def read(self, point: Point, *, exactly: bool = False) -> Reading:
        a, b = point
        error, blur = a + b * self._h - self._x, b * self._blur_h + self._blur_x
        signs = (error > blur).view(np.int8) - (error < -blur).view(np.int8)
        both = signs[:-1] + signs[1:]
        reading = Reading(point, np.einsum("ij,j", self._steps, np.sign(both).astype(np.float64)))
        unsure = (both == 0).nonzero()[0]
        level, crossing = unsure[signs[unsure] == 0], unsure[signs[unsure] != 0]
        level = level[self._mass[level] > 0]
        if len(level):
            t = self._steps[1, level] / self._mass[level]
            reading.add_contacts(t, np.zeros(len(t)), self._mass[level])
        if len(crossing):
            self._cross(crossing, error, reading)
        return reading

    def _running(self, levels: Floats) -> Floats:
        """The centred integrals of 1, Q_h and Q_X."""
        return np.array([0 * levels, self.law.integral(levels), self.data.table.integral(levels)])

    def _cross(self, steps: Indices, error: Floats, reading: Reading) -> None:
        a, b = reading.point
        start, mass = self._levels[steps], self._mass[steps]
        first, last = error[steps], error[steps + 1]
        share, slope = first / (first - last), last - first
        # e is nearly straight over one step, so the chord's slope serves for Newton's method.
        for _ in range(4):
            t = self.law.quantile(start + share * mass)
            miss = a + b * t - self.data.quantile(start + share * mass)
            share = np.minimum(np.maximum(share - miss / slope, 0), 1)
        before = self._running(start + share * mass) - self._integrals[:, steps]
        before += np.array([[1], [self.law.mean], [self.data.mean]]) * (share * mass)
        reading.totals += (2 * before - self._steps[:, steps]) @ np.sign(first)
        density = b * mass / np.abs(slope)
        reading.add_contacts(t, density, 0 * t)
        reading.rounding += float(density @ (self._blur_h[steps] + self._blur_x[steps] / b)) / 100

    def distance_bound(self, point: float) -> float:
        return self.data.mean_distance(point)

    def kink(self, region: Polygon, near: Point, fixed_a: float | None) -> None:
        """Creases need atoms on both sides."""

    def pruned(self, region: Polygon) -> "Curves":
        return self

    def refined(self, region: Polygon, point: Point) -> None:
        """Every reading is exact already."""
