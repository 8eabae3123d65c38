"""The W1 objective and its subgradients, on runs of the sorted sample.

With e(u) = a + b·Q_h(u) − Q_X(u) and σ = sign(e), the objective is ∫σe and its gradient is
(∫σ, ∫σQ_h). A run on which e cannot change sign needs only its totals, so the work is confined
to where the two quantile functions cross.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from analytic.arrays import EPS, Floats, Indices, chunks, dot
from analytic.laws.sample import STRIDE, Sample
from analytic.laws.table import Table
from analytic.one_d.polygon import Point, Polygon
from analytic.one_d.reading import Reading

_FIRST_BLOCKS = 2048
_SPLIT_AT_ONCE = 1800
# e counts as zero when it is within this of zero, relative to the numbers that it is made from.
_ROUNDING = 4 * EPS
# The rows of `Blocks.rows`. The first three are ∫1, ∫Q_h and ∫Q_X over the run.
MASS, AREA, MOMENT, X_LOW, X_HIGH, H_LOW, H_HIGH, LEVEL, INTEGRAL, RANK, LENGTH = range(11)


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
        rows = _rows(sample, law, np.zeros(1), np.array([length]), -(-n // length))
        return Blocks(sample, law, rows, np.zeros(3))

    def __len__(self) -> int:
        return self.rows.shape[1]

    def without_settled(self, region: Polygon) -> "Blocks":
        """Set aside the runs on which e keeps one sign throughout the region."""
        signs = np.sum([self._signs(vertex) for vertex in region.vertices], axis=0, dtype=np.int8)
        signs = np.sign(signs) * (np.abs(signs) == len(region.vertices))
        return self._keeping((signs == 0).nonzero()[0], self.settled + self._totals(signs))

    def coarse(self, point: Point) -> Indices:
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

    def split(self, runs: Indices) -> "Blocks":
        """Cut each of these runs into STRIDE shorter ones."""
        parts = [np.delete(self.rows, runs, axis=1)]
        parts += [self._pieces(runs[part]) for part in chunks(len(runs), _SPLIT_AT_ONCE)]
        return Blocks(self.sample, self.law, np.hstack(parts), self.settled)

    def read(self, point: Point, *, exactly: bool = False) -> Reading:
        """Evaluate at a point with b > 0. Reading exactly looks inside the runs that need it."""
        reading = Reading(point, self.settled.copy())
        self._add_to(reading, exactly)
        return reading

    def _add_to(self, reading: Reading, exactly: bool) -> None:
        signs = self._signs(reading.point)
        reading.totals += self._totals(signs)
        unsure = (signs == 0).nonzero()[0]
        mixed = self._mixed[unsure]
        runs, single = unsure[mixed], unsure[~mixed]
        if exactly:
            for part in chunks(len(runs), _SPLIT_AT_ONCE):
                pieces = Blocks(self.sample, self.law, self._pieces(runs[part]), self.settled)
                pieces._add_to(reading, exactly)
        elif len(runs):
            _guess_signs(self.rows[:LEVEL].take(runs, axis=1), reading)
        for part in chunks(len(single), 8192):
            _cross(self.rows.take(single[part], axis=1), self.law, reading)

    @cached_property
    def _mixed(self) -> NDArray[np.bool_]:
        return self.rows[X_LOW] < self.rows[X_HIGH]

    def _keeping(self, runs: Indices, settled: Floats) -> "Blocks":
        return Blocks(self.sample, self.law, self.rows.take(runs, axis=1), settled)

    def _pieces(self, runs: Indices) -> Floats:
        lengths = self.rows[LENGTH, runs] / STRIDE
        return _rows(self.sample, self.law, self.rows[RANK, runs], lengths, STRIDE)

    def _signs(self, point: Point) -> NDArray[np.int8]:
        """The sign of e on each run, or 0 where it may vanish."""
        a, b = point
        blur = 2 * _ROUNDING * abs(a)
        above = b * self.rows[H_LOW] - self.rows[X_HIGH] > blur - a
        below = b * self.rows[H_HIGH] - self.rows[X_LOW] < -blur - a
        return above.view(np.int8) - below.view(np.int8)

    def _totals(self, signs: NDArray[np.int8]) -> Floats:
        return np.einsum("ij,j", self.rows[:3], signs.astype(np.float64))


def _rows(sample: Sample, law: Table, firsts: Floats, lengths: Floats, count: int) -> Floats:
    """The rows for `count` consecutive runs from each first rank, as far as the sample goes."""
    edges = firsts[:, None] + lengths[:, None] * np.arange(count + 1)
    ranks = np.minimum(edges, len(sample.values)).astype(np.intp)
    levels = sample.levels(ranks)
    quantile = law.quantile(levels.ravel()).reshape(levels.shape)
    integral = law.integral(levels.ravel()).reshape(levels.shape)
    rows = np.empty((LENGTH + 1, len(ranks), count))
    rows[MASS] = np.diff(levels)
    rows[AREA] = np.diff(integral) + law.mean * rows[MASS]
    rows[X_LOW] = sample.values.take(ranks[:, :-1], mode="clip")
    rows[X_HIGH] = sample.values[ranks[:, 1:] - 1]
    rows[MOMENT] = rows[MASS] * rows[X_LOW]
    if (longer := lengths > 1).any():
        rows[MOMENT, longer] = np.diff(sample.integral(ranks[longer]))
    blur = 2 * _ROUNDING * (1 + np.abs(quantile))
    rows[H_LOW], rows[H_HIGH] = (quantile - blur)[:, :-1], (quantile + blur)[:, 1:]
    rows[LEVEL], rows[INTEGRAL] = levels[:, :-1], integral[:, :-1]
    rows[RANK], rows[LENGTH] = ranks[:, :-1], lengths[:, None]
    flat = rows.reshape(LENGTH + 1, -1)
    return flat if (flat[MASS] > 0).all() else flat.compress(flat[MASS] > 0, axis=1)


def _guess_signs(rows: Floats, reading: Reading) -> None:
    """Add each run with its likelier sign, and bound what the wrong guesses cost."""
    a, b = reading.point
    highest, lowest = a + b * rows[H_HIGH] - rows[X_LOW], a + b * rows[H_LOW] - rows[X_HIGH]
    reading.totals += rows[:3] @ np.sign(highest + lowest)
    reading.slack = 2 * dot(rows[MASS], np.abs(np.minimum(highest, -lowest)))
    # The errors of many guesses mostly cancel, and leave about as much as a few of them.
    stakes = rows[MASS] * (highest - lowest)
    reading.likely_slack = 2 * dot(stakes, stakes / stakes.sum())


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
