"""Rules across columns that every real row keeps, though chance alone would often break them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from analytic.arrays import Floats, Indices, Numbers
from analytic.files import Column

# A rule needs this many rows that would break it if the columns were independent. Chance then
# makes one in 20,000 of the pairs look like a rule, and such a pair is rare in any case.
_LEAST_EXPECTED = 10
_MOST_ORDERED = 64  # columns, whose pairs are all compared


@dataclass(frozen=True, eq=False)
class Rules:
    exclusions: Sequence[Sequence[int]] = ()  # pairs of one-hot entries that are never both set
    orders: Sequence[Sequence[int]] = ()  # pairs of columns, the first never above the second

    @classmethod
    def of(cls, columns: Sequence[Column], one_hot: Numbers, groups: Indices) -> "Rules":
        together, group = one_hot.T @ one_hot, np.repeat(np.arange(len(groups)), groups)
        expected = np.outer(together.diagonal(), together.diagonal()) / len(one_hot)
        never = (together == 0) & (expected >= _LEAST_EXPECTED) & (group[:, None] < group)
        ordered = [i for i, column in enumerate(columns) if column.kind in ("number", "date")]
        shuffled = np.random.default_rng(0).permutation(len(one_hot))
        orders = [
            [i, j]
            for i, j in permutations(ordered[:_MOST_ORDERED], 2)
            if columns[i].kind == columns[j].kind
            and not (columns[i].values > columns[j].values).any()
            and (columns[i].values > columns[j].values[shuffled]).sum() >= _LEAST_EXPECTED
        ]
        return cls(np.argwhere(never).tolist(), orders)

    def broken(self, columns: Floats, one_hot: Numbers) -> NDArray[np.bool_]:
        """For each row, whether it breaks any. `columns` has each column's values."""
        never = np.zeros((one_hot.shape[1],) * 2, np.float32)
        never[tuple(np.array(self.exclusions, np.intp).reshape(-1, 2).T)] = 1
        broken = np.einsum("ij,ij->i", one_hot @ never, one_hot) > 0.5
        for low, high in self.orders:
            broken |= columns[low] > columns[high]
        return broken
