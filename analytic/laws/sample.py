"""The law of a sample: its values in order, and the level at which each begins."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from analytic.arrays import Floats, Indices, chunks, dot

# Running integrals are stored at every multiple of this rank only, to save memory.
STRIDE = 8


@dataclass
class Sample:
    """Value i is `origin + unit·values[i]`. Both steps are exact in floating point."""

    values: Floats
    # With weights, the n + 1 levels between the values. They are negative from `upper_half` on.
    steps: Floats | None = None
    upper_half: int = 0
    origin: float = 0.0
    unit: float = 1.0
    # The largest relative error with which the input's number format stores a value.
    precision: float = 0.0
    # For atoms that stand for weighted values: the sum of those values' squared masses.
    squared_masses: Floats | None = None

    @cached_property
    def mean(self) -> float:
        return self._expect(lambda values: values)

    @cached_property
    def variance(self) -> float:
        return self._expect(lambda values: np.square(values - self.mean))

    @cached_property
    def median(self) -> float:
        return float(self.values[self.rank(0.5)])

    def rounding(self, spread: float) -> float:
        """How far the input's number format may have moved a value within `spread`, in units."""
        return self.precision * (abs(self.origin / self.unit + self.median) + 2 * spread)

    def quantile(self, levels: Floats) -> Floats:
        """The value at each level from 0 to 1."""
        return self.values.take(self._ranks(levels), mode="clip")

    def levels_around(self, point: float) -> tuple[float, float]:
        """P(X < point) and P(X ≤ point)."""
        ranks = self.values.searchsorted(point), self.values.searchsorted(point, side="right")
        below, through = self.levels(np.array(ranks)).tolist()
        return below, through

    def levels(self, ranks: Indices) -> Floats:
        """The probability below each rank, from 0 to 1."""
        if self.steps is None:
            return ranks / len(self.values)
        return self.steps[ranks] + (ranks >= self.upper_half)

    def rank(self, level: float) -> int:
        """The rank of a value whose cell contains the level, which is from 0 to 1."""
        return min(max(int(self._ranks(level)), 0), len(self.values) - 1)

    def _ranks(self, levels: Any) -> Any:
        if self.steps is None:
            return np.intp(levels * len(self.values))
        lower, upper = self.steps[: self.upper_half], self.steps[self.upper_half :]
        return lower.searchsorted(levels, "right") - 1 + upper.searchsorted(levels - 1, "right")

    def masses(self, part: slice) -> Floats:
        if self.steps is None:
            return np.full(part.stop - part.start, 1 / len(self.values))
        masses = np.diff(self.steps[part.start : part.stop + 1])
        if part.start < self.upper_half <= part.stop:
            masses[self.upper_half - 1 - part.start] += 1
        return masses

    def mean_distance(self, point: float) -> float:
        """E|X − point|."""
        return self._expect(lambda values: np.abs(values - point))

    def integral(self, ranks: Indices) -> Floats:
        """The integral of the quantile function up to ranks that are n or multiples of STRIDE."""
        return self._running_integral[-(-ranks // STRIDE)]

    @cached_property
    def _running_integral(self) -> Floats:
        n = len(self.values)
        sums = np.zeros(1 - (-n // STRIDE))
        for part in chunks(n):
            terms, weight = self.values[part], 1 / n
            if self.steps is not None:
                terms, weight = terms * self.masses(part), 1.0
            if len(terms) % STRIDE:
                terms = np.concatenate([terms, np.zeros(-len(terms) % STRIDE)])
            groups = terms.reshape(-1, STRIDE) @ np.full(STRIDE, weight)
            first = part.start // STRIDE
            sums[first + 1 : first + 1 + len(groups)] = sums[first] + groups.cumsum()
        return sums

    def _expect(self, function: Callable[[Floats], Floats]) -> float:
        n, total = len(self.values), 0.0
        for part in chunks(n):
            terms = function(self.values[part])
            total += (
                np.add.reduce(terms) / n if self.steps is None else dot(self.masses(part), terms)
            )
        return float(total)


def weight_steps(masses: Floats) -> tuple[Floats, int]:
    """Turn n weights and a spare zero into n + 1 levels, in place, summing from both ends."""
    masses /= masses.sum()
    middle, below = len(masses) - 2, 0.0
    for part in chunks(len(masses) - 1):
        totals = below + masses[part].cumsum()
        used = min(int(totals.searchsorted(0.5, side="right")) + 1, len(totals))
        masses[part][:used] = np.concatenate([[below], totals[: used - 1]])
        below = totals[used - 1]
        if below > 0.5:
            middle = part.start + used - 1
            break
    top, above = masses[:middle:-1], 0.0
    for part in chunks(len(top)):
        top[part] = above - top[part].cumsum()
        above = top[part.stop - 1]
    return masses, middle + 1
