"""Arrays: NumPy's .npy and .npz, and IDX, the format of MNIST."""

import io
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from analytic.files.grid import PREVIEW_ROWS, Cells, Grid
from analytic.files.names import find_name, has_names, listed, quoted, spelled_out
from analytic.files.request import reporting_damage
from analytic.streams import stream
from analytic.streams.mapped import mapping, visit

if TYPE_CHECKING:
    from zipfile import ZipFile

# The arrays of a file by name, which is "" for a lone one.
Arrays = dict[str, NDArray[Any]]

MAX_COLUMNS = 100_000
MAX_HEADER_BYTES = 2**20
IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def load_npy(source: str | bytes) -> NDArray[Any]:
    """The array in a file, which is mapped into memory, or in bytes already read."""
    with reporting_damage("NumPy array"):
        try:
            return np.load(
                source if isinstance(source, str) else io.BytesIO(source),
                mmap_mode="r" if isinstance(source, str) else None,
                allow_pickle=False,
                max_header_size=MAX_HEADER_BYTES,
            )
        except ValueError as error:
            if "object" not in str(error).lower():
                raise
    # Objects stay unread. The stand-in is refused only if its column is chosen.
    return np.empty(1, dtype=object)


def load_npz(archive: "ZipFile") -> Arrays:
    with reporting_damage(".npz file"):
        members = {name: archive.read(name) for name in archive.namelist() if name.endswith(".npy")}
    arrays = {name.removesuffix(".npy"): load_npy(members.pop(name)) for name in [*members]}
    if "mu" in arrays and "sigma" in arrays and arrays["sigma"].shape == arrays["mu"].shape * 2:
        raise ValueError(
            "the file holds a mean and a covariance, mu and sigma, as saved for FID, and no "
            "samples; save the features themselves, one row for each sample"
        )
    # Beside arrays, a scalar is a setting, such as a seed.
    return {name: array for name, array in arrays.items() if array.ndim} or arrays


def load_idx(content: bytes) -> NDArray[Any]:
    """A type code, the sizes, then big-endian values."""
    with reporting_damage("IDX file"):
        shape = np.frombuffer(content, ">u4", content[3], offset=4).tolist()
        values = np.frombuffer(content, IDX_TYPES[content[2]], offset=4 + 4 * len(shape))
        return values.reshape(shape).astype(values.dtype.newbyteorder("="), copy=False)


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


class ArrayGrid(Grid):
    """Columns that are in memory, or mapped into it."""

    def __init__(self, columns: Iterable[tuple[str, Cells]]) -> None:
        pairs = list(columns)
        super().__init__([name for name, _ in pairs])
        self.columns = [cells for _, cells in pairs]

    @staticmethod
    def of(arrays: Arrays, *, flatten: bool) -> "ArrayGrid":
        """The arrays' columns. With `flatten`, each value of a sample such as an image is one."""
        grid = ArrayGrid(c for name, a in arrays.items() for c in array_columns(name, a, flatten))
        grid.nan_is_missing = False
        if len({*map(len, grid.columns)}) == 1 and all(map(mapping, arrays.values())):
            grid.rows, grid.mapped = len(grid.columns[0]), True
        return grid

    def load(self, positions: Sequence[int], as_text: Collection[int] = ()) -> list[Cells]:
        return [_cells(self.columns[i]) for i in positions]

    def head(self) -> list[Cells]:
        return [_cells(cells[:PREVIEW_ROWS]) for cells in self.columns]

    def blocks(self, positions: Sequence[int], rows: slice) -> Iterator[list[Cells]]:
        chosen = [np.asarray(self.columns[i]) for i in positions]
        for part in visit(chosen, rows, stream.BLOCK):
            yield [_cells(values[part]) for values in chosen]

    def locate(self, row: int) -> str:
        return f"row {row + 1} (index {row})"


def _cells(cells: Cells) -> Cells:
    if not isinstance(cells, np.ndarray) or cells.dtype.kind not in "UST":
        return cells
    import polars as pl

    texts = np.strings.decode(cells, "utf-8", "replace") if cells.dtype.kind == "S" else cells
    return pl.Series(texts.tolist(), dtype=pl.String)


def array_columns(name: str, array: NDArray[Any], flatten: bool) -> Iterator[tuple[str, Cells]]:
    """Views of the columns. Those of a named matrix X are X:1, X:2, ..."""
    prefix = f"{name}:" if name else ""
    rows = sample_rows(array)[0] if flatten else array
    squeezed = rows.reshape([length for length in rows.shape if length != 1])
    if array.dtype.names:
        for field in array.dtype.names:
            yield from array_columns(prefix + field, array[field], flatten)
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
