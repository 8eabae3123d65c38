"""The W1 objective and its subgradients, on runs of the sorted sample.

With e(u) = a + b·Q_h(u) − Q_X(u) and σ = sign(e), the objective is ∫σe and its gradient is
(∫σ, ∫σQ_h). A run on which e cannot change sign needs only its totals, so the work is confined
to where the two quantile functions cross.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from analytic.arrays import Floats, Indices, chunks, dot
from analytic.laws.sample import STRIDE, Sample
from analytic.laws.table import Table
from analytic.one_d.w1.kinks import nearby_kink
from analytic.one_d.w1.polygon import Point, Polygon
from analytic.one_d.w1.reading import Reading
from analytic.one_d.w1.runs import (
    H_HIGH,
    H_LOW,
    LENGTH,
    LEVEL,
    MASS,
    RANK,
    ROUNDING,
    X_HIGH,
    X_LOW,
    cross,
    guess_signs,
    run_rows,
)

_FIRST_BLOCKS = 2048
_FEW_BLOCKS = 400
# Beyond this many, readings look inside the runs that they need and keep nothing.
_MOST_BLOCKS = 2**18
_SPLIT_AT_ONCE = 1800


@dataclass(frozen=True)
class Blocks:
    """Runs of values whose lengths are powers of STRIDE, and the totals of those set aside."""

    sample: Sample
    law: Table
    rows: Floats
    settled: Floats

    @staticmethod
    def covering(sample: Sample, law: Table) -> "Blocks":
        n, length = len(sample.values), 1
        while n > length * _FIRST_BLOCKS:
            length *= STRIDE
        rows = run_rows(sample, law, np.zeros(1), np.array([length]), -(-n // length))
        return Blocks(sample, law, rows, np.zeros(3))

    def __len__(self) -> int:
        return self.rows.shape[1]

    def distance_bound(self, point: float) -> float:
        """E|X − point| is no more than this."""
        return dot(self.rows[MASS], np.abs(self.rows[[X_LOW, X_HIGH]] - point).max(axis=0))

    def kink(self, region: Polygon, near: Point, fixed_a: float | None) -> Point | None:
        return nearby_kink(self.sample, self.law, region, near, fixed_a)

    def pruned(self, region: Polygon) -> "Blocks":
        """The same objective within the region, where dropping runs would speed it up."""
        return self._without_settled(region) if len(self) > 2 * _FIRST_BLOCKS else self

    def refined(self, region: Polygon, point: Point) -> "Blocks | None":
        """The same objective within the region, sharper at the point, if memory allows."""
        blocks, coarse = self, self._coarse(point)
        if len(coarse) > _FEW_BLOCKS:
            blocks = self._without_settled(region)
            coarse = blocks._coarse(point)
        if not len(coarse) or len(blocks) + len(coarse) * (STRIDE - 1) > _MOST_BLOCKS:
            return None
        parts = [np.delete(blocks.rows, coarse, axis=1)]
        parts += [blocks._pieces(coarse[part]) for part in chunks(len(coarse), _SPLIT_AT_ONCE)]
        return Blocks(self.sample, self.law, np.hstack(parts), blocks.settled)

    def _without_settled(self, region: Polygon) -> "Blocks":
        """Set aside the runs on which e keeps one sign throughout the region."""
        signs = np.sum([self._signs(vertex) for vertex in region.vertices], axis=0, dtype=np.int8)
        signs = np.sign(signs) * (np.abs(signs) == len(region.vertices))
        rows = self.rows.compress(signs == 0, axis=1)
        return Blocks(self.sample, self.law, rows, self.settled + self._totals(signs))

    def _coarse(self, point: Point) -> Indices:
        """The runs that are about as coarse as those that most blur a reading at this point."""
        rows = self.rows
        blur = rows[X_HIGH] - rows[X_LOW] + point[1] * (rows[H_HIGH] - rows[H_LOW])
        blur *= rows[MASS] * self._mixed
        met = np.sort(blur[(self._signs(point) == 0) & (blur > 0)])
        if not len(met):
            return np.zeros(0, np.intp)
        squares = np.square(met / met[-1]).cumsum()
        typical = met[squares.searchsorted(squares[-1] / 2)]
        return ((blur >= typical / 256) & self._mixed).nonzero()[0]

    def read(self, point: Point, *, exactly: bool = False) -> Reading:
        """Evaluate at a point with b > 0. Reading exactly looks inside the runs that need it."""
        reading = Reading(point, self.settled.copy())
        self.add_to(reading, exactly)
        return reading

    def add_to(self, reading: Reading, exactly: bool) -> None:
        signs = self._signs(reading.point)
        reading.totals += self._totals(signs)
        unsure = (signs == 0).nonzero()[0]
        mixed = self._mixed[unsure]
        runs, single = unsure[mixed], unsure[~mixed]
        if exactly:
            for part in chunks(len(runs), _SPLIT_AT_ONCE):
                pieces = Blocks(self.sample, self.law, self._pieces(runs[part]), self.settled)
                pieces.add_to(reading, exactly)
        elif len(runs):
            guess_signs(self.rows[:LEVEL].take(runs, axis=1), reading)
        for part in chunks(len(single), 8192):
            cross(self.rows.take(single[part], axis=1), self.law, reading)

    @cached_property
    def _mixed(self) -> NDArray[np.bool_]:
        return self.rows[X_LOW] < self.rows[X_HIGH]

    def _pieces(self, runs: Indices) -> Floats:
        lengths = self.rows[LENGTH, runs] / STRIDE
        return run_rows(self.sample, self.law, self.rows[RANK, runs], lengths, STRIDE)

    def _signs(self, point: Point) -> NDArray[np.int8]:
        """The sign of e on each run, or 0 where it may vanish."""
        a, b = point
        blur = 2 * ROUNDING * abs(a)
        above = b * self.rows[H_LOW] - self.rows[X_HIGH] > blur - a
        below = b * self.rows[H_HIGH] - self.rows[X_LOW] < -blur - a
        return above.view(np.int8) - below.view(np.int8)

    def _totals(self, signs: NDArray[np.int8]) -> Floats:
        return np.einsum("ij,j", self.rows[:3], signs.astype(np.float64))
