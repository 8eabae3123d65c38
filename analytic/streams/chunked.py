"""Dask arrays: each pass is a task graph, run by whichever scheduler is active."""

import operator
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from analytic.arrays import Result, chunks
from analytic.inputs import real_array
from analytic.streams import stream
from analytic.streams.census import Block
from analytic.streams.stream import Merge, Part, Stream, Work

# A task's result may be megabytes whatever it covers, so small chunks share a task.
_BLOCKS_PER_TASK = 4
_MERGED_AT_ONCE = 4


def is_dask(data: Any) -> bool:
    """Answered without importing Dask."""
    return hasattr(type(data), "__dask_graph__") and hasattr(type(data), "to_delayed")


def sized_array(data: Any, name: str) -> Any:
    """A Dask array of real numbers whose chunk sizes are known, which may take a pass."""
    import dask.array as da

    if not is_dask(data):
        data = da.from_array(real_array(data, name), name=False)  # type: ignore[no-untyped-call]
    array = _plain(data).to_dask_array() if hasattr(type(data), "to_dask_array") else data
    real_array(np.zeros(1, array.dtype), name)
    if np.isnan(array.size):
        array = array.copy().compute_chunk_sizes()
    real_array(np.zeros(min(array.size, 1)), name)
    return array


def _plain(frame: Any) -> Any:
    """With floats for nullable or mixed numbers, which NumPy would hold as objects."""
    dtypes = [*frame.dtypes] if frame.ndim > 1 else [frame.dtype]
    nullable = not all(isinstance(dtype, np.dtype) for dtype in dtypes)
    numeric = all(dtype.kind in "biuf" for dtype in dtypes)
    return frame.astype(np.float64) if numeric and (nullable or len({*dtypes}) > 1) else frame


class DaskStream(Stream):
    """The rows of an array from `sized_array`, with a vector of weights or without."""

    def __init__(
        self, values: Any, weights: Any = None, values_per_task: int | None = None
    ) -> None:
        values = values.rechunk(dict.fromkeys(range(1, values.ndim), -1))
        self.rows, lengths = len(values), values.chunks[0]
        arrays = [values] if weights is None else [values, weights.rechunk((lengths,))]
        pieces = [array.to_delayed().ravel() for array in arrays]
        firsts = [0, *accumulate(lengths)]
        values_per_task = values_per_task or _BLOCKS_PER_TASK * stream.BLOCK
        rows_per_task = max(values_per_task * self.rows // values.size, 1)
        self._shares: dict[int, list[Any]] = {}
        for index in np.flatnonzero(lengths):
            chunk = [firsts[index], *(piece[index] for piece in pieces)]
            self._shares.setdefault(firsts[index] // rows_per_task, []).append(chunk)

    def _fold(self, work: Work[Result], merge: Merge[Result]) -> Result:
        """The merges form a fixed tree, so it does not matter where or how often a task runs."""
        from dask.delayed import delayed

        # As a node of its own, the work and its plan are sent once to each worker.
        shared = delayed(partial(_on_chunks, work), traverse=False)
        results = [delayed(operator.call)(shared, share) for share in self._shares.values()]
        while len(results) > 1:
            groups = chunks(len(results), _MERGED_AT_ONCE)
            results = [delayed(merge)(results[group]) for group in groups]
        result = merge([results[0].compute()])
        self._advance(self.rows)
        return result


def _on_chunks(work: Work[Result], share: list[list[Any]]) -> Result:
    def blocks() -> Iterator[Block]:
        for first, values, *weights in share:
            held = real_array(weights[0], "weights") if weights else None
            part = Part.of(real_array(values, "data"), held)
            for block, _ in part.read(slice(0, part.rows)):
                yield block._replace(first=first + block.first)

    return work(blocks())
