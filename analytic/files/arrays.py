"""NumPy's .npy and .npz."""

import io
from collections.abc import Iterable, Iterator
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from analytic.files.table import PREVIEW_ROWS, Cells, Table, quoted, reporting_damage

MAX_COLUMNS = 100_000


def load_npy(source: str | bytes) -> Table:
    """The array in a file, which is mapped into memory, or in bytes already read."""
    return _table([("", _read_array(source))])


def load_npz(archive: ZipFile) -> Table:
    with reporting_damage(".npz file"):
        members = {name: archive.read(name) for name in archive.namelist() if name.endswith(".npy")}
    arrays = [(name.removesuffix(".npy"), _read_array(members.pop(name))) for name in [*members]]
    # Beside arrays, a scalar is a setting, such as a seed.
    return _table([(name, array) for name, array in arrays if array.ndim] or arrays)


def _read_array(source: str | bytes) -> NDArray[Any]:
    with reporting_damage("NumPy array"):
        try:
            if isinstance(source, str):
                return np.load(source, mmap_mode="r", allow_pickle=False)
            return np.load(io.BytesIO(source), allow_pickle=False)
        except ValueError as error:
            if "object" not in str(error).lower():
                raise
    # Objects stay unread. The stand-in is refused only if its column is chosen.
    return np.empty(1, dtype=object)


def _table(arrays: Iterable[tuple[str, NDArray[Any]]]) -> Table:
    columns = [column for name, array in arrays for column in _columns(name, array)]

    def cells(values: NDArray[Any]) -> Cells:
        return [text.strip() for text in values.tolist()] if values.dtype.kind == "U" else values

    return Table(
        names=[name for name, _ in columns],
        preview=[cells(values[:PREVIEW_ROWS]) for _, values in columns],
        load=lambda positions: [cells(columns[i][1]) for i in positions],
        locate=lambda index: f"row {index + 1} (index {index})",
        nan_is_missing=False,
    )


def _columns(name: str, array: NDArray[Any]) -> Iterator[tuple[str, NDArray[Any]]]:
    """Views of the columns. Those of a named matrix X are X:1, X:2, ..."""
    prefix = f"{name}:" if name else ""
    squeezed = array.reshape([length for length in array.shape if length != 1])
    if array.dtype.names:
        for field in array.dtype.names:
            yield from _columns(prefix + field, array[field])
    elif squeezed.ndim <= 1 or array.size == 0:
        yield name, squeezed.reshape(-1)
    elif squeezed.ndim == 2 and squeezed.shape[1] <= MAX_COLUMNS:
        for number, column in enumerate(squeezed.T, 1):
            yield (f"{prefix}{number}" if name else ""), column
    else:
        raise ValueError(
            f"the array {quoted(name) + ' ' if name else ''}has shape {array.shape}; save a "
            f"vector, or a matrix with one row per sample and at most {MAX_COLUMNS} columns"
        )
