"""NumPy's .npy and .npz."""

import io
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from analytic.files.names import find_name, has_names, spelled_out
from analytic.files.table import (
    PREVIEW_ROWS,
    Arrays,
    Cells,
    Table,
    Windows,
    listed,
    quoted,
    reporting_damage,
)
from analytic.streams import stream
from analytic.streams.mapped import mapping, visit

if TYPE_CHECKING:
    from zipfile import ZipFile

MAX_COLUMNS = 100_000


def load_npy(source: str | bytes) -> Arrays:
    """The array in a file, which is mapped into memory, or in bytes already read."""
    return {"": _read_array(source)}


def load_npz(archive: "ZipFile") -> Arrays:
    with reporting_damage(".npz file"):
        members = {name: archive.read(name) for name in archive.namelist() if name.endswith(".npy")}
    arrays = [(name.removesuffix(".npy"), _read_array(members.pop(name))) for name in [*members]]
    # Beside arrays, a scalar is a setting, such as a seed.
    return {name: array for name, array in arrays if array.ndim} or dict(arrays)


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


def choose_array(arrays: Arrays, entries: Sequence[str]) -> tuple[str, list[str], list[str]] | None:
    """The one array that holds the samples, the numbers of its columns that are wanted, and notes.

    None where the samples must be put together from named columns.
    """
    wanted = spelled_out(entries, arrays)
    matrices = [
        name
        for name, array in arrays.items()
        if array.dtype.kind not in "UV" and (not name or np.squeeze(array).ndim > 1)
    ]
    if matrices == [""]:
        return "", wanted, []
    names = [name for name in wanted if not name.isdecimal() or has_names([*arrays], [name])]
    if not matrices or len(names) > 1 or any(":" in name for name in names):
        return None
    if names:
        name = [*arrays][find_name([*arrays], names[0], "array")]
        return (name, [n for n in wanted if n != names[0]], []) if name in matrices else None
    if len(matrices) > 1:
        shapes = [f"{quoted(name)} {arrays[name].shape}" for name in matrices]
        raise ValueError(
            f"several arrays could be the data: {listed(shapes)}; name one with --column"
        )
    others = [quoted(name) for name in arrays if name not in matrices]
    notes = [f"read the array {quoted(matrices[0])}, and not {listed(others)}"] if others else []
    return matrices[0], wanted, notes


def sample_rows(array: NDArray[Any]) -> tuple[NDArray[Any], tuple[int, ...]]:
    """One flattened sample in each row, and a sample's own shape."""
    if not array.size or array.ndim < 2 or array.shape == (1, array.size):
        return array.reshape(-1, 1), (1,)
    return array.reshape(len(array), -1), array.shape[1:]


def table_from_arrays(arrays: Arrays, *, flatten: bool = False) -> Table:
    """The arrays' columns. With `flatten`, each value of a sample such as an image is one."""
    columns = [c for name, array in arrays.items() for c in _columns(name, array, flatten)]

    def cells(values: NDArray[Any]) -> Cells:
        return [text.strip() for text in values.tolist()] if values.dtype.kind == "U" else values

    def read(positions: Sequence[int], rows: slice) -> Iterator[list[Cells]]:
        chosen = [columns[i][1] for i in positions]
        for part in visit(chosen, rows, stream.BLOCK):
            yield [cells(np.asarray(values[part])) for values in chosen]

    lengths = {len(values) for _, values in columns}
    is_mapped = len(lengths) == 1 and all(mapping(array) for array in arrays.values())
    return Table(
        names=[name for name, _ in columns],
        preview=[cells(values[:PREVIEW_ROWS]) for _, values in columns],
        load=lambda positions: [cells(columns[i][1]) for i in positions],
        locate=lambda index: f"row {index + 1} (index {index})",
        nan_is_missing=False,
        windows=Windows(lengths.pop(), read, mapped=True) if is_mapped else None,
    )


def _columns(name: str, array: NDArray[Any], flatten: bool) -> Iterator[tuple[str, NDArray[Any]]]:
    """Views of the columns. Those of a named matrix X are X:1, X:2, ..."""
    prefix = f"{name}:" if name else ""
    rows = sample_rows(array)[0] if flatten else array
    squeezed = rows.reshape([length for length in rows.shape if length != 1])
    if array.dtype.names:
        for field in array.dtype.names:
            yield from _columns(prefix + field, array[field], flatten)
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
