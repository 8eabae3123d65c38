"""A `Cloud` over a Dask array. Each question is one pass, and only small totals come back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np

from analytic.arrays import THREADS, Floats, Result
from analytic.distances.cloud import Cloud, glimpsed_rows, joined_offsets, settled
from analytic.distances.histograms import bin_edges, histogram_covariances, histograms
from analytic.inputs import as_matrix
from analytic.streams.census import Block
from analytic.streams.chunked import DaskStream, is_dask, sized_array
from analytic.streams.stream import Merge

_DIRECTIONS_PER_PASS = 512
_GLIMPSE = 3000
# Bins cost the same however few rows fill them, so small chunks are joined up to this many values.
_JOINED_VALUES = 2**22


@dataclass(frozen=True)
class DaskCloud:
    values: Any  # (n, d)
    centre: Floats
    unit: float

    @classmethod
    def of(cls, data: Any, name: str) -> "DaskCloud":
        values = as_matrix(sized_array(data, name), name)
        first = np.asarray(values[0], dtype=np.float64)
        offsets = cls(values, first, 1.0)._fold(Cloud.offsets, joined_offsets)
        return cls(values, *settled(first, offsets, len(values)))

    @property
    def n(self) -> int:
        return len(self.values)

    @property
    def d(self) -> int:
        return len(self.centre)

    @property
    def batch(self) -> int:
        return _DIRECTIONS_PER_PASS // THREADS

    def blocks(self) -> Iterator[tuple[slice, Floats]]:
        """This gathers the rows, for when they take less room than their covariance would."""
        return Cloud(self.values.compute(), self.centre, self.unit).blocks()

    def mean_squares(self) -> Floats:
        return self._fold(partial(_times_n, Cloud.mean_squares), _added) / self.n

    def deviations(self) -> Floats:
        return self._fold(_column_lengths, partial(reduce, np.hypot)) / self.n**0.5

    def covariance(self, factors: Floats) -> Floats:
        each = partial(Cloud.covariance, factors=factors)
        return self._fold(partial(_times_n, each), _added) / self.n

    def glimpse(self, most: int) -> Floats:
        return self._glimpse if most == _GLIMPSE else self._some_rows(most)

    def normal_covariances(self, directions: Floats) -> Floats:
        edges = bin_edges(directions @ self._glimpse.T, self.n)
        totals = self._fold(partial(histograms, directions, edges), _added)
        return histogram_covariances(edges, totals)

    @cached_property
    def _glimpse(self) -> Floats:
        return self._some_rows(_GLIMPSE)

    def _some_rows(self, most: int) -> Floats:
        picks = partial(_picked, glimpsed_rows(self.n, most))
        return self._stream.fold(picks, np.concatenate) - self.centre

    @cached_property
    def _stream(self) -> DaskStream:
        return DaskStream(self.values, values_per_task=_JOINED_VALUES)

    def _fold(self, work: Callable[[Cloud], Result], merge: Merge[Result]) -> Result:
        return self._stream.fold(partial(_on_clouds, work, merge, self.centre, self.unit), merge)


def cloud_of(data: Any, name: str) -> Cloud | DaskCloud:
    return DaskCloud.of(data, name) if is_dask(data) else Cloud.of(data, name)


def _on_clouds(
    work: Callable[[Cloud], Result],
    merge: Merge[Result],
    centre: Floats,
    unit: float,
    blocks: Iterator[Block],
) -> Result:
    results: list[Result] = []
    for rows in _joined_rows(blocks):
        results = [merge([*results, work(Cloud(rows, centre, unit))])]
    return results[0]


def _joined_rows(blocks: Iterator[Block]) -> Iterator[Floats]:
    waiting, size = [], 0
    for block in blocks:
        block.require_finite()
        waiting.append(block.values)
        size += block.values.size
        if size >= _JOINED_VALUES // 2:
            yield np.concatenate(waiting) if len(waiting) > 1 else waiting[0]
            waiting, size = [], 0
    if waiting:
        yield np.concatenate(waiting)


def _picked(rows: Any, blocks: Iterator[Block]) -> Floats:
    parts = []
    for values, _, first, _ in blocks:
        parts.append(values[rows[(rows >= first) & (rows < first + len(values))] - first])
    return np.concatenate(parts)


def _times_n(mean: Callable[[Cloud], Floats], cloud: Cloud) -> Floats:
    return mean(cloud) * cloud.n


def _column_lengths(cloud: Cloud) -> Floats:
    return cloud.deviations() * cloud.n**0.5


def _added(totals: list[Floats]) -> Floats:
    return reduce(np.add, totals)
