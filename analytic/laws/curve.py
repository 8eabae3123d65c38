"""A continuous distribution as data."""

from dataclasses import dataclass

import numpy as np

from analytic.arrays import Floats
from analytic.laws.sample import Sample
from analytic.laws.table import Table


@dataclass(frozen=True)
class Curve:
    """The law of `origin + unit·Y`, where `table` is that of Y. It answers as a `Sample` does."""

    table: Table
    origin: float
    unit: float

    @property
    def mean(self) -> float:
        return self.table.mean

    @property
    def variance(self) -> float:
        return self.table.variance

    @property
    def median(self) -> float:
        return self.table.median

    def quantile(self, levels: Floats) -> Floats:
        return self.table.quantile(levels)

    def mean_distance(self, point: float) -> float:
        return self.table.mean_distance(point)

    def levels_around(self, point: float) -> tuple[float, float]:
        level = float(self.table.cdf(np.array([point]))[0][0])
        return level, level

    def rounding(self, spread: float) -> float:
        return 1e-12 * (abs(self.median) + spread)

    def shared_levels(self, other: Table, fractions: Floats) -> tuple[Floats, Floats]:
        """Levels at these fractions of each piece on which both laws are polynomials, in order.

        Also the pieces' masses. The pieces lie symmetrically, so they suit a reflected law too.
        """
        edges = np.union1d(self.table.edges, other.edges)
        edges, mass = np.r_[edges[:-1], -edges[:0:-1]], np.r_[np.diff(edges), np.diff(edges)[::-1]]
        return edges[:, None] + mass[:, None] * fractions, mass


DataLaw = Sample | Curve
