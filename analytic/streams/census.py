"""What one look at a stream shows: its size, its weights, and a random pilot sample."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from analytic.arrays import Floats, Numbers, chunks
from analytic.inputs import require_finite, weight_range
from analytic.laws.sorting import format_precision


class Block(NamedTuple):
    """Consecutive rows. A message calls them `name`, and counts them from the index `first`."""

    values: Numbers
    weights: Numbers | None
    first: int = 0
    name: str = "data"

    def rows(self, chosen: Numbers) -> "Block":
        return Block(self.values[chosen], None if self.weights is None else self.weights[chosen])

    def require_finite(self) -> None:
        require_finite(self.values, self.name, self.first)


class Weighing(NamedTuple):
    least: float
    most: float
    total: float | None  # only if the weights are whole numbers

    @staticmethod
    def of(weights: Numbers, first: int = 0) -> "Weighing":
        least, most = weight_range(weights, first)
        parts = (weights[part] for part in chunks(len(weights)))
        whole = most < 1e15 and all((part == np.rint(part)).all() for part in parts)
        return Weighing(least, most, float(weights.sum(dtype=np.float64)) if whole else None)

    @staticmethod
    def joined(parts: list["Weighing"]) -> "Weighing":
        least, most, totals = zip(*parts, strict=True)
        return Weighing(min(least), max(most), None if None in totals else sum(totals))


class Census(NamedTuple):
    n: int
    # The largest relative error with which the number formats store a value.
    precision: float
    weighing: Weighing | None
    # In the order of the rows. It steers the speed of what follows, and never its accuracy.
    pilot: Numbers
    pilot_weights: Floats | None

    @staticmethod
    def joined(parts: list["Census"]) -> "Census":
        parts = [part for part in parts if part.n]
        if not parts:
            return Census(0, 0.0, None, np.zeros(0), None)
        sizes, precisions, weighings, pilots, weights = zip(*parts, strict=True)
        weighing = weighings[0] and Weighing.joined([*weighings])
        pilot_weights = np.concatenate(weights) if weighing else None
        return Census(sum(sizes), max(precisions), weighing, np.concatenate(pilots), pilot_weights)


def take_census(rate: float, blocks: Iterable[Block]) -> Census:
    """Of values without weights, only the share `rate` that joins the pilot is looked at."""
    parts, rng = [], None
    for values, weights, first, _ in blocks:
        # Random picks cannot fall in step with periodic data.
        rng = rng or np.random.default_rng(first)
        picks = np.sort(rng.integers(len(values), size=int(rate * len(values) + rng.random())))
        weighing = None if weights is None else Weighing.of(weights, first)
        picked = None if weights is None else weights[picks].astype(np.float64)
        parts.append(Census(len(values), format_precision(values), weighing, values[picks], picked))
    return Census.joined(parts)
