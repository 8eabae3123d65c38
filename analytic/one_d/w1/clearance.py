"""Which groups of an outline a generator meets, and how to regroup them for the next pass."""

import numpy as np
from numpy.typing import NDArray

from analytic.arrays import CHUNK, Floats, Indices, chunks
from analytic.laws.table import Table
from analytic.one_d.w1.polygon import Point
from analytic.one_d.w1.runs import ROUNDING
from analytic.streams.outline import Outline

# The optimum moves a little with each pass. Groups with less clearance than the first figure are
# split too, and none is joined up to less than the second.
_NEAR, _SAFE = 0.03, 0.1


class Clearance:
    """How far e stays from 0 on a run of groups, over how much it may change there."""

    def __init__(self, outline: Outline, law: Table, generators: list[Point]) -> None:
        (self._low, self._high), self._counts = outline.ends(), outline.spread_counts()
        edges = np.arange(len(self._counts) + 1)
        levels = outline.atoms.levels(edges)
        self._generators = [
            (a + b * law.quantile(levels if b >= 0 else 1 - levels), abs(a) + abs(b))
            for a, b in generators
        ]
        self._each = self._between(edges[:-1], edges[1:])
        # The values in the groups that are not known to lie on one side of every generator.
        self.doubtful = float(self._counts[self._each <= 0].sum())

    def _between(self, firsts: Indices, stops: Indices) -> Floats:
        if len(firsts) > CHUNK:
            return np.concatenate([self._between(firsts[p], stops[p]) for p in chunks(len(firsts))])
        low, high, least = self._low[firsts], self._high[stops - 1], np.full(len(firsts), np.inf)
        for generated, size in self._generators:
            first, last = generated[firsts], generated[stops]
            gap = np.maximum(first - high, low - last)
            gap -= 4 * ROUNDING * (2 * size + np.maximum(last, -first))
            with np.errstate(all="ignore"):
                ratio = np.where(gap > 0, gap / np.abs(last - first + (high - low)), 0)
            least = np.minimum(least, ratio)
        return least

    def regrouping(self, new_groups: int) -> tuple[Floats, NDArray[np.bool_]]:
        """How many parts each group should have, and which groups should start one."""
        counts, parts = self._counts, np.ones(len(self._counts))
        if self.doubtful > new_groups:
            near = (self._each < _NEAR) & (counts > 0)
            parts[near] = np.maximum(counts[near] * (new_groups / counts[near].sum()), 2)
            return parts, self._starts(near)
        # From here on nothing is joined, so that no pass can undo another.
        nearest = np.flatnonzero(counts)
        nearest = nearest[self._each[nearest].argsort(kind="stable")]
        room = np.clip(8 * self.doubtful, new_groups / 8, 1.25 * new_groups)
        nearest = nearest[counts[nearest].cumsum() <= room]
        parts[nearest] = counts[nearest]
        return parts, np.ones(len(parts), bool)

    def _starts(self, opened: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Join neighbours in pairs, again and again, while they stay clear."""
        fixed = np.r_[opened, True] | np.r_[True, opened]
        starts, before = np.ones(len(fixed), bool), 2 * len(fixed)
        while (count := np.count_nonzero(starts)) < 0.95 * before:
            before = int(count)
            for parity in 0, 1:
                edges = np.flatnonzero(starts)[parity:]
                middles = edges[1:-1:2]
                safe = self._between(edges[:-2:2], edges[2::2]) > _SAFE
                starts[middles[safe & ~fixed[middles]]] = False
        return starts[:-1]
