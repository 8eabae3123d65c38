"""Piecewise linear functions of a standard normal Z, and their laws."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analytic.arrays import Floats
from analytic.distances.quadrature import Continuous
from analytic.laws.cells import straight_cells
from analytic.laws.curve import Curve
from analytic.laws.family import Family, resolve_family
from analytic.laws.sample import Sample
from analytic.laws.table import Table

# The normal law has no mass beyond this that floating point can hold.
FARTHEST_Z = 38.0
# Finding more knots than this one by one is slow. Chords between them and these scores serve then.
_MOST_TABULATED_KNOTS = 4096
_CHORD_GRID = (-9, 9, 2**16)


def normal_density(z: Floats) -> Floats:
    return np.exp(-0.5 * z * z) / math.sqrt(2 * math.pi)


def normal_scores(levels: Floats) -> Floats:
    """Φ⁻¹ at levels that are negative where they count from the top, within ±FARTHEST_Z."""
    from scipy.special import ndtri

    scores = np.maximum(ndtri(np.abs(levels)), -FARTHEST_Z)
    return np.where(np.signbit(levels), -scores, scores)


def distinct_values(sample: Sample) -> tuple[Floats, Floats]:
    """The m values that carry mass, and the m − 1 scores z at which Q∘Φ jumps between them."""
    values, n = sample.values, len(sample.values)
    ranks = np.flatnonzero(values[1:] > values[:-1]) + 1
    if sample.steps is None:
        return values[np.r_[0, ranks]], normal_scores(np.where(2 * ranks > n, ranks - n, ranks) / n)
    scores = np.r_[-FARTHEST_Z, normal_scores(sample.steps[ranks]), FARTHEST_Z]
    held = np.flatnonzero(np.diff(scores) > 0)
    return values[np.r_[0, ranks][held]], scores[held[1:]]


@dataclass(frozen=True, eq=False)
class Spline:
    """The function through the points (`knots`, `values`), continued with `end_slopes`."""

    knots: Floats
    values: Floats
    end_slopes: tuple[float, float] = (0.0, 0.0)

    def __call__(self, z: Floats) -> Floats:
        values = np.interp(z, self.knots, self.values)
        left, right = self.end_slopes
        if left:
            values = values + left * np.minimum(z - self.knots[0], 0)
        if right:
            values = values + right * np.maximum(z - self.knots[-1], 0)
        return values

    def quantile(self, u: Floats) -> Floats:
        from scipy.special import ndtri

        if self._is_increasing:
            return self(ndtri(u))
        levels = np.where(u <= 0.5, np.abs(u), -(1 - u))
        return self.origin + self.unit * self.family.quantile(levels)

    def cdf(self, x: Floats) -> Floats:
        from scipy.special import ndtr

        if not self._is_increasing:
            return self.family.cdf(x, np.full(len(x), self.origin), np.full(len(x), self.unit))
        z, (left, right) = np.interp(x, self.values, self.knots), self.end_slopes
        below, above = x < self.values[0], x >= self.values[-1]
        z[below] += (x[below] - self.values[0]) / left if left else -np.inf
        z[above] += (x[above] - self.values[-1]) / right if right else np.inf
        return ndtr(z)

    def atoms(self) -> tuple[Floats, Floats]:
        """The values at which the function is flat, and the probability of each."""
        from scipy.special import ndtr

        left, right = self.end_slopes
        flat = np.r_[left == 0, np.diff(self.values) == 0, right == 0]
        masses = np.diff(np.r_[0, ndtr(self.knots), 1])[flat]
        values, which = np.unique(np.r_[self.values[0], self.values][flat], return_inverse=True)
        return values, np.bincount(which, masses).astype(np.float64)

    def law(self) -> Sample | Continuous:
        """The law of g(Z)."""
        from scipy.special import ndtr

        origin, unit = self.origin, self.unit
        if not unit:
            return Sample(np.array([origin]))
        if not self._is_increasing:
            # Its tails are normal at most, so the table holds all that matters of them.
            return Continuous(Curve(self.family.table, origin, unit), self.family.table.quantile)
        if len(self.knots) <= _MOST_TABULATED_KNOTS:
            table = self.family.table
        else:
            z = np.union1d(np.linspace(*_CHORD_GRID), self.knots.clip(*_CHORD_GRID[:2]))
            mass = np.where(z[1:] <= 0, np.diff(ndtr(z)), -np.diff(ndtr(-z)))
            values = (self(z) - origin) / unit
            cells = straight_cells(mass, values[:-1], values[1:])
            table = Table(cells[mass > 0], finite_variance=True)
        return Continuous(
            Curve(table, origin, unit), lambda levels: (self(normal_scores(levels)) - origin) / unit
        )

    @property
    def origin(self) -> float:
        return float(self(np.zeros(1))[0])

    @property
    def unit(self) -> float:
        """How far the function strays from its value at 0. For a constant that is 0."""
        return float(
            np.abs(
                self(np.r_[self.knots[0] - 1, self.knots, self.knots[-1] + 1].clip(-8, 8))
                - self.origin
            ).max()
        )

    @cached_property
    def family(self) -> Family:
        """The law of (g(Z) − origin)/unit, for a function g that may rise and fall."""
        left, right = (slope / self.unit for slope in self.end_slopes)
        scaled = Spline(self.knots, (self.values - self.origin) / self.unit, (left, right))
        return resolve_family(scaled.__call__, "normal")

    @cached_property
    def _is_increasing(self) -> bool:
        return min(self.end_slopes) >= 0 and bool((np.diff(self.values) >= 0).all())
