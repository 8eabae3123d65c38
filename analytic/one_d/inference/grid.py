"""The problem on a fixed grid of levels, where thousands of samples can be solved at once."""

from typing import NamedTuple

import numpy as np

from analytic.arrays import Floats
from analytic.laws.table import Table


class Grid(NamedTuple):
    """Cells of (0, 1), and the mean of the quantile function of h(Z) over each."""

    edges: Floats
    mass: Floats
    h: Floats

    @classmethod
    def between(cls, edges: Floats, law: Table, sign: int) -> "Grid":
        """With a negative sign, the quantiles are those of −h(Z)."""
        mass = np.diff(edges)
        integral = law.integral(edges if sign > 0 else 1 - edges)
        return cls(edges, mass, np.diff(integral) / mass + sign * law.mean)

    @property
    def middles(self) -> Floats:
        return self.edges[:-1] + self.mass / 2

    def best_locations(self, x: Floats, b: Floats, fixed_a: float | None) -> tuple[Floats, Floats]:
        """For each row of quantiles and its b, the a with the least W1, and W1's slope in b."""
        residuals = x - b[:, None] * self.h
        if fixed_a is not None:
            return np.full(len(b), fixed_a), np.sign(fixed_a - residuals) @ (self.mass * self.h)
        order, rows = residuals.argsort(axis=1), np.arange(len(b))
        mass = self.mass[order]
        through = mass.cumsum(axis=1)
        # The median's cell is split between the two signs, so that they balance.
        signed = 2 * np.clip(0.5 - through + mass, 0, mass) - mass
        median = order[rows, (through < 0.5).sum(axis=1)]
        return residuals[rows, median], np.vecdot(signed, self.h[order])

    def distances(self, x: Floats, a: Floats, b: Floats) -> Floats:
        """W1 for each row."""
        return np.abs(a[:, None] + b[:, None] * self.h - x) @ self.mass


def graded_levels(count: int) -> Floats:
    """The edges of this many cells, finer towards both ends."""
    return np.sin(np.linspace(0, np.pi / 2, count + 1)) ** 2


def graded_ranks(n: int, most: int = 400) -> Floats:
    """Edges between n values: all of them, or else a graded choice of about `most`."""
    return np.arange(n + 1.0) if n <= most else np.unique(np.rint(n * graded_levels(most)))
