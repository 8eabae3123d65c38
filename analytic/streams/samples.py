"""From a caller's data and weights to samples: arrays where they fit, and otherwise streams."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from analytic.arrays import Numbers, chunks
from analytic.inputs import as_vector, paired_weights, real_array
from analytic.streams import stream
from analytic.streams.chunked import DaskStream, is_dask, sized_array
from analytic.streams.mapped import mapped_bytes, visit
from analytic.streams.stream import LocalStream, Part, Stream

Resident = tuple[Numbers, Numbers | None]


def samples_of(data: Any, weights: Any, axis: int | None) -> Iterator[Resident | Stream]:
    """Each sample in the data with its weights. A matrix's samples run along `axis`.

    Shapes are checked at once, and values are left to whatever reads them.
    """
    convert = sized_array if is_dask(data) or is_dask(weights) else real_array
    values = convert(data, "data")
    held = None if weights is None else convert(weights, "weights")
    if axis is None:
        values = as_vector(values, "data", "pass axis=0 to fit each column, or pick one")
        return iter([_sample(values, held if held is None else paired_weights(held, len(values)))])
    if values.ndim > 2 or axis not in range(-values.ndim, values.ndim):
        raise ValueError(f"axis={axis!r} does not suit data of shape {values.shape}; use (n, d)")
    rows = _as_rows(values, axis)
    if held is not None and held.shape == values.shape:
        held = _as_rows(held, axis)
    elif held is not None:
        held = np.broadcast_to(paired_weights(held, rows.shape[1]), rows.shape)
    return _each_row(rows, held)


def _as_rows(matrix: Numbers, axis: int) -> Numbers:
    return np.atleast_2d(np.moveaxis(matrix, int(axis), -1))


def _sample(values: Numbers, weights: Numbers | None) -> Resident | Stream:
    if is_dask(values):
        return DaskStream(values, weights)
    if _is_heavy(values) or _is_heavy(weights):
        return LocalStream([Part.of(values, weights)])
    return values, weights


def _is_heavy(array: Numbers | None) -> bool:
    """Whether a memory map is too long to sort, or too spread out to leave resident."""
    if array is None or not (size := mapped_bytes(array)):
        return False
    return max(array.size, size // 8) > stream.STREAMED_ABOVE


def _each_row(rows: Numbers, weights: Numbers | None) -> Iterator[Resident | Stream]:
    """Short samples are fetched many at a time, since each fetch may read all the data."""
    at_once = stream.STREAMED_ABOVE // rows.shape[1]
    fetching = at_once and (is_dask(rows) or _is_heavy(rows))
    for part in chunks(len(rows), at_once if fetching else len(rows)):
        some, held = rows[part], None if weights is None else weights[part]
        if fetching:
            some, held = _fetched(some), None if held is None else _fetched(held)
        for index in range(len(some)):
            yield _sample(some[index], None if held is None else held[index])


def _fetched(matrix: Any) -> Numbers:
    if is_dask(matrix):
        return real_array(matrix.compute(), "data")
    copy = np.empty(matrix.shape, matrix.dtype)
    by_columns = abs(matrix.strides[1]) > abs(matrix.strides[0])
    source, target = (matrix.T, copy.T) if by_columns else (matrix, copy)
    for part in visit([source], slice(0, len(source)), len(source)):
        target[part] = source[part]
    return copy
