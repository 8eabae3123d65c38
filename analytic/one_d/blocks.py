"""The W1 objective and its subgradients, on runs of the sorted sample.

With e(u) = a + b·Q_h(u) − Q_X(u) and σ = sign(e), the objective is ∫σe and its gradient is
(∫σ, ∫σQ_h). A run on which e cannot change sign needs only its totals, so the work is confined
to where the two quantile functions cross.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analytic.arrays import EPS, Floats, Indices, chunks, dot
from analytic.laws.sample import STRIDE, Sample
from analytic.laws.table import Table
from analytic.one_d.polygon import Point, Polygon
from analytic.one_d.reading import Reading

_FIRST_BLOCKS = 2048
# e counts as zero when it is within this of zero, relative to the numbers that it is made from.
_ROUNDING = 4 * EPS
# The rows of `Blocks.rows`. The first three are ∫1, ∫Q_h and ∫Q_X over the run.
MASS, AREA, MOMENT, X_LOW, X_HIGH, H_LOW, H_HIGH, LEVEL, INTEGRAL, RANK = range(10)


@dataclass(frozen=True)
class Blocks:
    """Runs of `length` values, or of equal values, and the totals of those already settled."""

    sample: Sample
    law: Table
    length: int
    rows: Floats
    settled: Floats

    @staticmethod
    def covering(sample: Sample, law: Table) -> "Blocks":
        n, length = len(sample.values), 1
        while n > length * _FIRST_BLOCKS:
            length *= STRIDE
        ranks = np.minimum(np.arange(0, n + length, length), n)
        return Blocks(sample, law, length, _rows(sample, law, ranks[None], length), np.zeros(3))

    def __len__(self) -> int:
        return self.rows.shape[1]

    def without_settled(self, region: Polygon) -> "Blocks":
        """Set aside the runs on which e keeps one sign throughout the region."""
        signs = np.sum([self._signs(vertex) for vertex in region.vertices], axis=0, dtype=np.int8)
        signs = np.sign(signs) * (np.abs(signs) == len(region.vertices))
        return self._keeping(signs == 0, self.settled + self.rows[:3] @ signs.astype(np.float64))

    def size_when_split(self) -> int:
        return len(self) + (STRIDE - 1) * int(np.count_nonzero(self._mixed))

    def split(self) -> "Blocks":
        """Cut every run of unequal values into STRIDE shorter ones."""
        length = self.length // STRIDE
        ranks = self.rows[RANK, self._mixed].astype(np.intp)[:, None]
        ranks = np.minimum(ranks + length * np.arange(STRIDE + 1), len(self.sample.values))
        parts = [self.rows[:, ~self._mixed]]
        parts += [_rows(self.sample, self.law, ranks[p], length) for p in chunks(len(ranks), 2048)]
        return Blocks(self.sample, self.law, length, np.hstack(parts), self.settled)

    def read(self, point: Point, *, exactly: bool = False) -> Reading:
        """Evaluate at a point with b > 0. Reading exactly looks inside the runs that need it."""
        reading = Reading(point, self.settled.copy())
        self._add_to(reading, exactly)
        return reading

    def _add_to(self, reading: Reading, exactly: bool) -> None:
        signs = self._signs(reading.point)
        reading.totals += self.rows[:3] @ signs.astype(np.float64)
        unsure = (signs == 0).nonzero()[0]
        if self.length > 1:
            mixed = self._mixed[unsure]
            unsure, runs = unsure[~mixed], unsure[mixed]
            if exactly:
                for part in chunks(len(runs), 2048):
                    self._keeping(runs[part], self.settled).split()._add_to(reading, exactly)
            elif len(runs):
                _guess_signs(self.rows[:LEVEL].take(runs, axis=1), reading)
        for part in chunks(len(unsure), 8192):
            _cross(self.rows.take(unsure[part], axis=1), self.law, reading)

    @cached_property
    def _mixed(self) -> np.ndarray:
        return self.rows[X_LOW] < self.rows[X_HIGH]

    def _keeping(self, which: np.ndarray, settled: Floats) -> "Blocks":
        return Blocks(self.sample, self.law, self.length, self.rows[:, which], settled)

    def _signs(self, point: Point) -> np.ndarray:
        """The sign of e on each run, or 0 where it may vanish."""
        a, b = point
        blur = 2 * _ROUNDING * abs(a)
        above = b * self.rows[H_LOW] - self.rows[X_HIGH] > blur - a
        below = b * self.rows[H_HIGH] - self.rows[X_LOW] < -blur - a
        return above.view(np.int8) - below.view(np.int8)


def _rows(sample: Sample, law: Table, ranks: Indices, length: int) -> Floats:
    """The rows for the runs between neighbouring ranks, along each line of `ranks`."""
    levels = sample.levels(ranks)
    quantile = law.quantile(levels.ravel()).reshape(levels.shape)
    integral = law.integral(levels.ravel()).reshape(levels.shape)
    rows = np.empty((RANK + 1, len(ranks), ranks.shape[1] - 1))
    rows[MASS] = np.diff(levels)
    rows[AREA] = np.diff(integral) + law.mean * rows[MASS]
    rows[X_LOW] = sample.values.take(ranks[:, :-1], mode="clip")
    rows[X_HIGH] = sample.values[ranks[:, 1:] - 1]
    rows[MOMENT] = np.diff(sample.integral(ranks)) if length > 1 else rows[MASS] * rows[X_LOW]
    blur = 2 * _ROUNDING * (1 + np.abs(quantile))
    rows[H_LOW], rows[H_HIGH] = (quantile - blur)[:, :-1], (quantile + blur)[:, 1:]
    rows[LEVEL], rows[INTEGRAL], rows[RANK] = levels[:, :-1], integral[:, :-1], ranks[:, :-1]
    rows = rows.reshape(RANK + 1, -1)
    return rows if (rows[MASS] > 0).all() else rows.compress(rows[MASS] > 0, axis=1)


def _guess_signs(rows: Floats, reading: Reading) -> None:
    """Add each run with its likelier sign, and bound what the wrong guesses cost."""
    a, b = reading.point
    highest, lowest = a + b * rows[H_HIGH] - rows[X_LOW], a + b * rows[H_LOW] - rows[X_HIGH]
    reading.totals += rows[:3] @ np.sign(highest + lowest)
    reading.slack += 2 * dot(rows[MASS], np.abs(np.minimum(highest, -lowest)))


def _cross(rows: Floats, law: Table, reading: Reading) -> None:
    """Add runs of one value x, on which e turns from negative to positive where Q_h = t."""
    a, b = reading.point
    mass, start, t = rows[MASS], rows[LEVEL], (rows[X_LOW] - a) / b
    blur = _ROUNDING * (abs(a) / b + 1 + np.abs(t))
    levels, density = law.cdf(np.concatenate([t - blur, t + blur]))
    first, last = np.minimum(np.maximum(levels.reshape(2, -1) - start, 0), mass)
    negative = (first + last) / 2
    area = law.integral(start + negative) - rows[INTEGRAL] + law.mean * negative
    signed = mass - 2 * negative
    reading.totals += signed.sum(), (rows[AREA] - 2 * area).sum(), dot(signed, rows[X_LOW])
    clean = np.minimum(first, mass - last) > 1e-10
    reading.add_contacts(t, density[: len(t)] * clean, last - first)
