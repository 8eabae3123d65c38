"""A function on (0, 1) as a row of monotone polynomial cells."""

from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np

from analytic.arrays import Floats

DEGREE = 8
POWERS = np.arange(DEGREE + 1)
# Chebyshev-Lobatto points include both ends, so no jump can hide beside a cell's edge.
NODES = (1 - np.cos(np.pi * POWERS / DEGREE)) / 2
NODES[DEGREE // 2] = 0.5
STRAIGHT = (POWERS == 1).astype(np.float64)
VANDERMONDE = np.vander(NODES, increasing=True)
# From values at the nodes to the last two Chebyshev coefficients, which measure the error.
LAST_CHEBYSHEV = np.linalg.inv(np.cos(np.outer(np.arccos(2 * NODES - 1), POWERS)))[-2:]

_FEW = 64
_EXPONENTS = np.arange(DEGREE + 2.0)[:, None]
_REVERSAL = np.array([[comb(j, i) * (-1.0) ** i for j in POWERS] for i in POWERS])


@dataclass(frozen=True)
class Cells:
    """Cell k has length `mass[k]` and runs from `start[k]` to `end[k]`.

    At the fraction τ of its length it is `start + (end − start)·shape(τ)`. Column k of `shape`
    holds the coefficients of a nearly straight polynomial that rises from 0 to 1.
    """

    mass: Floats
    start: Floats
    end: Floats
    shape: Floats

    def __getitem__(self, index: Any) -> "Cells":
        return Cells(self.mass[index], self.start[index], self.end[index], self.shape[:, index])

    def turned(self, which: Any) -> "Cells":
        """The same cells, with the chosen ones traversed backwards."""
        backwards = -_REVERSAL @ self.shape
        backwards[0] = 0
        return Cells(
            self.mass,
            np.where(which, self.end, self.start),
            np.where(which, self.start, self.end),
            np.where(which, backwards, self.shape),
        )

    def backwards(self) -> "Cells":
        """The function u ↦ f(1 − u)."""
        return self.turned(True)[::-1]

    def rescaled(self, origin: float, unit: float) -> "Cells":
        """The function (f − origin)/unit."""
        return Cells(
            self.mass, (self.start - origin) / unit, (self.end - origin) / unit, self.shape
        )

    def coefficients(self) -> Floats:
        """Each cell's polynomial in τ, by rising powers."""
        coefficients = self.shape * (self.end - self.start)
        coefficients[0] = self.start
        return coefficients


def concatenate(parts: list[Cells]) -> Cells:
    fields = zip(*((part.mass, part.start, part.end, part.shape) for part in parts), strict=True)
    return Cells(*(np.concatenate(field, axis=-1) for field in fields))


def straight_cells(mass: Floats, start: Floats, end: Floats) -> Cells:
    return Cells(mass, start, end, np.repeat(STRAIGHT[:, None], len(mass), axis=1))


def cells_through(below: Floats, start: Floats, end: Floats) -> Cells:
    """Cells of a quantile function, from each one's mass below the nodes of its range."""
    cells = straight_cells(np.maximum(below[-1], 0), start, end)
    with np.errstate(all="ignore"):
        fractions = below / cells.mass
        unevenness = np.abs(np.diff(fractions, axis=0) / np.diff(NODES)[:, None] - 1).max(axis=0)
    # A range only a few floats high has noise for fractions, and stays straight.
    resolved = (unevenness < 0.5) & (end - start > 1e-11 * np.abs(end))
    fractions = fractions[:, resolved].T
    matrices = np.ones((*fractions.shape, DEGREE + 1))
    matrices[..., 1:] = fractions[..., None]
    bend = np.linalg.solve(matrices.cumprod(axis=-1), (NODES - fractions)[..., None])
    cells.shape[:, resolved] += bend[..., 0].T
    return cells


def polyval(coefficients: Floats, x: Floats) -> Floats:
    """Evaluate polynomials whose rising powers run along the first axis."""
    if x.ndim == 1 and len(x) <= _FEW:
        # Here the number of NumPy calls matters, and the number of operations does not.
        return np.einsum("k...n,kn->...n", coefficients, x ** _EXPONENTS[: len(coefficients)])
    total = coefficients[-1] * x
    for row in coefficients[-2:0:-1]:
        total += row
        total *= x
    total += coefficients[0]
    return total


def invert(shape: Floats, height: Floats) -> tuple[Floats, Floats]:
    """The τ at which each shape reaches a height in [0, 1], and its slope there."""
    with_slope = np.zeros((DEGREE + 1, 2, *shape.shape[1:]))
    with_slope[:, 0] = shape
    with_slope[:-1, 1] = (shape[1:].T * POWERS[1:]).T
    fraction = height
    # Newton's method converges from here because every shape is nearly straight.
    for _ in range(8):
        value, slope = polyval(with_slope, fraction)
        step = (value - height) / slope
        fraction = fraction - step
        if np.abs(step).max(initial=0) < 1e-8:
            break
    return fraction, slope
