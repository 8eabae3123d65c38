"""A sample in d dimensions, read in float64 blocks so that it is never copied whole."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from analytic.arrays import (
    CHUNK,
    THREADS,
    Floats,
    Indices,
    Numbers,
    chunks,
    map_on_threads,
    one_blas_thread,
)
from analytic.inputs import require_finite, sample_matrix
from analytic.laws.family import resolve_family

# Work on fewer projected values than this is over before threads have started.
_THREADED_FROM = 2**17

# The sum of the centred rows, and their largest entry in size.
Offsets = tuple[Floats, float]


@dataclass(frozen=True)
class Cloud:
    """The rows `values − centre`. A constant column is exactly zero in them."""

    values: Numbers  # (n, d)
    centre: Floats  # (d,)
    unit: float  # a power of two above every centred value, which keeps squares in range

    @classmethod
    def of(cls, data: Any, name: str) -> "Cloud":
        values = sample_matrix(data, name)
        require_finite(values, name)
        first = values[0].astype(np.float64)
        return cls(values, *settled(first, cls(values, first, 1.0).offsets(), len(values)))

    @property
    def n(self) -> int:
        return len(self.values)

    @property
    def d(self) -> int:
        return len(self.centre)

    @property
    def batch(self) -> int:
        """Directions to project on at once: enough to pay for centring, within one copy's size."""
        return max(2**18 // self.n, min(self.d, 256, max(2**24 // self.n, 1)))

    def blocks(self, rows: int = 64) -> Iterator[tuple[slice, Floats]]:
        for part in chunks(self.n, max(CHUNK // self.d, rows)):
            yield part, np.subtract(self.values[part], self.centre, dtype=np.float64)

    def offsets(self) -> Offsets:
        total, reach = np.zeros(self.d), 0.0
        for _, block in self.blocks():
            total += np.einsum("ij->j", block)
            reach = max(reach, block.max(), -block.min())
        return total, reach

    def mean_squares(self) -> Floats:
        """Each column's variance, in units."""
        total = np.zeros(self.d)
        for _, block in self.blocks():
            block /= self.unit
            total += np.einsum("ij,ij->j", block, block)
        return total / self.n

    def deviations(self) -> Floats:
        """Each column's standard deviation, however small beside the other columns'."""
        lengths = np.zeros(self.d)
        for _, block in self.blocks():
            reach = np.abs(block).max(axis=0)
            block /= np.where(reach > 0, reach, 1)
            lengths = np.hypot(lengths, reach * np.sqrt(np.einsum("ij,ij->j", block, block)))
        return lengths / math.sqrt(self.n)

    def covariance(self, factors: Floats) -> Floats:
        """The covariance of the columns once each is multiplied by its factor."""
        total = np.zeros((self.d, self.d))
        for _, block in self.blocks(rows=min(4 * self.d, 4096)):
            block *= factors
            total += block.T @ block
        return total / self.n

    def glimpse(self, most: int) -> Floats:
        """Some of the rows, from all over."""
        return self.values[glimpsed_rows(self.n, most)] - self.centre

    def normal_covariances(self, directions: Floats) -> Floats:
        """Cov(Q(U), Φ⁻¹(U)) for the quantile function Q along each direction."""
        scores = normal_scores(self.n)

        def covariances(batch: Floats) -> Floats:
            projected = self.project(batch)
            projected.sort()
            return projected @ scores

        return in_batches(covariances, directions, self)

    def project(self, directions: Floats) -> Floats:
        """One row of n values for each row of `directions`."""
        projected = np.empty((len(directions), self.n))
        for part, block in self.blocks(rows=512):
            np.matmul(directions, block.T, out=projected[:, part])
        return projected


def joined_offsets(parts: list[Offsets]) -> Offsets:
    return np.sum([total for total, _ in parts], axis=0), max(reach for _, reach in parts)


def settled(first: Floats, offsets: Offsets, n: int) -> tuple[Floats, float]:
    """The centre and the unit of n rows, from their offsets from the first."""
    total, reach = offsets
    return first + total / n, math.ldexp(2, math.frexp(reach)[1])


def glimpsed_rows(n: int, most: int) -> Indices:
    return np.sort(np.random.default_rng(0).choice(n, min(most, n), replace=False))


@lru_cache(maxsize=2)
def normal_scores(n: int) -> Floats:
    """The integral of Φ⁻¹ over the levels of each of n sorted values."""
    return resolve_family("identity", "normal").table.cell_means(n) / n


def in_batches(work: Callable[[Floats], Floats], directions: Floats, cloud: Cloud) -> Floats:
    """Apply `work` to batches of the directions, on threads, and join along the last axis."""
    count = len(directions)
    if count * cloud.n < _THREADED_FROM:
        return work(directions)
    batches = min(count, THREADS * math.ceil(count / (THREADS * cloud.batch)))
    with one_blas_thread():
        return np.concatenate(map_on_threads(work, np.array_split(directions, batches)), axis=-1)
