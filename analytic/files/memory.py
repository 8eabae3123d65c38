"""Data that is in memory already: frames, series, mappings of columns and arrays."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from analytic.arrays import Numbers, chunks
from analytic.files.arrays import array_columns, sample_rows
from analytic.files.cells import GAPS
from analytic.files.grid import Cells, Field, Grid
from analytic.files.request import Options
from analytic.inputs import real_array

_CACHED_ROWS = 256
_LIST = r"^\[[\s,]*(?:(?:[-+.0-9eE]+|nan|-?inf)(?:[,\s]+|\]$))+\]?$"


def grid_of(data: Any, options: Options) -> Grid:
    if type(data).__module__.startswith("polars"):
        from analytic.files.frames import FrameGrid

        frame = data.to_frame() if hasattr(type(data), "to_frame") else data
        return FrameGrid(frame.lazy(), options)
    if hasattr(type(data), "iloc"):
        frame = data.to_frame() if data.ndim == 1 else data
        if any(name is not None for name in frame.index.names):  # Named, it is a column in a CSV.
            levels = [name for name in frame.index.names if name not in (None, *frame.columns)]
            frame = frame.reset_index(levels)
        is_numbered = [*frame.columns] == [*range(frame.shape[1])]
        pairs = [("" if is_numbered else str(name), column) for name, column in frame.items()]
    elif isinstance(data, Mapping):
        pairs = [(str(name), column) for name, column in data.items()]
    else:
        is_table = isinstance(data, np.ndarray) and data.dtype.kind in "VUSTMmO" and data.ndim
        pairs = [("", data if is_table else real_array(data, "data"))]
    return Grid((column for name, values in pairs for column in _columns(name, values)), options)


def by_column(array: Numbers) -> Numbers:
    """The same samples with each column in one piece, copied in runs that stay in the cache."""
    if array.ndim < 2 or array.dtype.kind not in "biuf" or not array.size:
        return array
    rows = sample_rows(array)[0]
    columns = np.empty(rows.shape, rows.dtype.newbyteorder("="), order="F")
    for part in chunks(len(rows), _CACHED_ROWS):
        columns[part] = rows[part]
    return columns


def listed_numbers(field: Field) -> list[Field]:
    """Text such as [0.5, 2.0], as a CSV holds an embedding, gives a column for each place."""
    first = field.cells[0] or "" if field.dtype == "U" else "0"
    if "[" not in first and first not in GAPS:
        return []
    if (words := field.words).share(lambda text: re.match(_LIST, text)) < 1:
        return []
    lists = words.texts.filter(~words.gaps).str.extract_all(r"[^\[\],\s]+")
    items = lists.explode().cast(float, strict=False)
    if lists.list.len().n_unique() > 1 or items.has_nulls():
        return []
    rows = np.full((len(items) // len(lists), len(words.texts)), np.nan)
    rows[:, ~words.gaps] = items.to_numpy().reshape(len(lists), -1).T
    columns = [(f"{field.name}:{i}", row[words.codes]) for i, row in enumerate(rows, 1)]
    return [Field(Grid([column], field.grid.options), 0, column[1]) for column in columns]


def _columns(name: str, values: Any) -> Iterator[tuple[str, Cells]]:
    if hasattr(type(values), "iloc") and not isinstance(values.dtype, np.dtype):
        if values.dtype.kind == "M":
            values = values.dt.tz_convert(None) if values.dt.tz else values.astype("M8[us]")
        elif values.dtype.kind == "f" or (values.dtype.kind in "iu" and values.hasnans):
            values = values.to_numpy(float, na_value=np.nan)
    if isinstance(values, list | tuple):
        is_plain = all(type(value) in (int, float) for value in values)
        values = np.array(values) if is_plain else np.fromiter(values, object, len(values))
    array = np.asarray(values) if not hasattr(type(values), "detach") else real_array(values, name)
    if array.dtype.names:
        for field in array.dtype.names:
            yield from _columns(field, array[field])
    elif array.dtype.kind != "O":
        yield from array_columns(name, by_column(array), flatten=True)
    elif array.ndim > 1:
        for number, column in enumerate(array.reshape(len(array), -1).T, 1):
            yield from _columns(name and f"{name}:{number}", column)
    else:
        yield from _objects(name, array.tolist())


def _objects(name: str, cells: list[Any]) -> Iterator[tuple[str, Cells]]:
    """Lists of one length are columns of numbers. All else is read as it would be written."""
    import polars as pl

    lists = (list, tuple, np.ndarray)
    first = next((cell for cell in cells if cell is not None and not isinstance(cell, float)), None)
    if isinstance(first, lists) and len(first):
        gap = np.full(np.shape(first), np.nan)
        with suppress(ValueError, TypeError):
            rows = by_column(np.array([c if isinstance(c, lists) else gap for c in cells], float))
            yield from ((f"{name}:{i}", column) for i, column in enumerate(rows.T, 1))
            return
    texts = [c if type(c) is str else c.hex() if type(c) is bytes else str(c) for c in cells]
    yield name, pl.Series(texts, dtype=pl.String)
