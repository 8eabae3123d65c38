"""One column's law, as a quantile function Q.

In one dimension the optimal map onto a law, for every order q, is Q after the source's distribution
function. So a column's values are stored as their levels, and restored through Q. Bounds, point
masses and the spacing of whole or rounded numbers are then kept whatever the networks do.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from analytic.arrays import Floats, Indices

# Q is exact at these levels, which are closest in the tails, and straight between them.
_LEVELS = ndtr(np.linspace(-4.5, 4.5, 256))
_WIDEST_GAPS = 64  # Q is also exact on both sides of these, so that it keeps modes apart.
# The share of values seen once estimates the chance that the next is new (Good, 1953). Below this,
# and with no more distinct values than this, the column has only the values that were seen.
_NEW_VALUES, _MOST_VALUES = 0.02, 4096
# In any other column, a value with this many rows and this share of them is a point mass.
LEAST_REPEATS, _LEAST_MASS = 5, 0.002
_MOST_DECIMALS = 9


@dataclass(frozen=True, eq=False)
class Marginal:
    levels: Floats  # rising from 0 to 1
    values: Floats  # Q at those levels; a point mass is there twice
    decimals: int | None  # with `step`, the lattice of rounded values
    step: float

    @classmethod
    def of(cls, sample: Floats, *, discrete: bool = False) -> "Marginal":
        values, counts = np.unique(sample, return_counts=True)
        n, ends = len(sample), np.cumsum(counts)
        is_mass = counts >= max(LEAST_REPEATS, _LEAST_MASS * n)
        is_mass |= discrete or is_discrete(counts)
        kept = is_mass.copy()
        kept[[0, -1]] = True
        kept[ends.searchsorted(_LEVELS * n)] = True
        for edges in np.argsort(np.diff(values))[-_WIDEST_GAPS:], np.flatnonzero(np.diff(is_mass)):
            kept[edges] = kept[edges + 1] = True
        middles, reach = ends - counts / 2, is_mass * counts / 2
        levels = np.column_stack([middles - reach, middles + reach])[kept].ravel() / n
        return cls(levels, values[kept].repeat(2), *_lattice(values))

    def quantile(self, levels: Floats) -> Floats:
        values = np.interp(levels, self.levels, self.values)
        if self.decimals is None:
            return values
        first = self.values[0]
        # Adding zero turns -0.0 into 0.0.
        return (first + np.rint((values - first) / self.step) * self.step).round(
            self.decimals
        ) + 0.0

    def level(self, values: Floats, rng: np.random.Generator) -> Floats:
        """A level at which Q has each value. Those of a point mass are spread over its share."""
        values = values.clip(self.values[0], self.values[-1])
        low = self.values.searchsorted(values, "left")
        high = self.values.searchsorted(values, "right") - 1
        within = rng.uniform(0.001, 0.999, len(values))
        spread = self.levels[low] + within * (self.levels[high] - self.levels[low])
        return np.where(low <= high, spread, np.interp(values, self.values, self.levels))


def is_discrete(counts: Indices) -> bool:
    """From how often each distinct value occurs, whether there are likely to be no others."""
    return len(counts) <= _MOST_VALUES and (counts == 1).sum() <= _NEW_VALUES * counts.sum()


def _lattice(values: Floats) -> tuple[int | None, float]:
    """The decimals that these distinct values have, and the largest step that joins them all."""
    for decimals in range(_MOST_DECIMALS + 1):
        if len(values) < 2 or np.abs(values).max() >= 2**53 / 10**decimals:
            break
        if (values.round(decimals) == values).all():
            steps = np.diff(np.rint(values * 10**decimals).astype(np.int64))
            return decimals, int(np.gcd.reduce(steps)) / 10**decimals
    return None, 0.0
