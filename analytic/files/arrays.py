"""Arrays: NumPy's .npy and .npz, and IDX, the format of MNIST."""

import io
from collections.abc import Iterator, Sequence
from threading import Lock
from zipfile import ZipFile

import numpy as np

from analytic.arrays import Numbers
from analytic.files.grid import Grid
from analytic.files.names import find_name, has_names, listed, quoted, spelled_out
from analytic.files.request import Options, reporting_damage
from analytic.streams.mapped import mapping

Arrays = dict[str, Numbers]  # those of a file by name, which is "" for a lone one

MAX_COLUMNS = 100_000
MAX_HEADER_BYTES = 2**20
IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
# NumPy parses a header with `ast`, which in Python 3.11 can fail when two threads are inside it.
_HEADER_LOCK = Lock()


def load_npy(source: str | bytes) -> Numbers:
    """The array in a file, which is mapped into memory, or in bytes already read."""
    file, mode = (source, "r") if isinstance(source, str) else (io.BytesIO(source), None)
    with reporting_damage("NumPy array"), _HEADER_LOCK:
        try:
            return np.load(file, mode, allow_pickle=False, max_header_size=MAX_HEADER_BYTES)  # type: ignore[arg-type]
        except ValueError as error:
            if "object" not in str(error).lower():
                raise
    # Objects stay unread. The stand-in is refused only if its column is chosen.
    return np.empty(1, dtype=object)


def load_npz(archive: ZipFile) -> Arrays:
    with reporting_damage(".npz file"):
        members = {name: archive.read(name) for name in archive.namelist() if name.endswith(".npy")}
    arrays = {name.removesuffix(".npy"): load_npy(members.pop(name)) for name in [*members]}
    if "mu" in arrays and "sigma" in arrays and arrays["sigma"].shape == arrays["mu"].shape * 2:
        raise ValueError(
            "the file holds a mean and a covariance, mu and sigma, as saved for FID, and no "
            "samples; it serves wgan score, and all else needs the features themselves"
        )
    # Beside arrays, a scalar is a setting, such as a seed.
    return {name: array for name, array in arrays.items() if array.ndim} or arrays


def load_idx(content: bytes) -> Numbers:
    """A type code, the sizes, then big-endian values."""
    with reporting_damage("IDX file"):
        shape = np.frombuffer(content, ">u4", content[3], offset=4).tolist()
        values = np.frombuffer(content, IDX_TYPES[content[2]], offset=4 + 4 * len(shape))
        return values.reshape(shape).astype(values.dtype.newbyteorder("="), copy=False)


def choose_array(
    arrays: Arrays, entries: Sequence[str | int]
) -> tuple[Numbers | None, Sequence[str | int], list[str]]:
    """The array that holds the samples, if one does; the columns that are wanted; and notes."""
    wanted = spelled_out(entries, arrays)
    plain = [name for name, array in arrays.items() if array.dtype.kind not in "SUV"]
    matrices = [name for name in plain if not name or np.squeeze(arrays[name]).ndim > 1]
    names = [name for name in wanted if not name.isdecimal() or has_names(arrays, [name])]
    if matrices == [""]:
        return arrays[""], wanted, []
    if not matrices or len(names) > 1 or any(":" in name for name in names):
        return None, entries, []
    if names:
        name = [*arrays][find_name([*arrays], names[0], "array")]
        numbers = [entry for entry in wanted if entry not in names]
        return (arrays[name], numbers, []) if name in matrices else (None, entries, [])
    if len(matrices) > 1:
        shapes = listed([f"{quoted(name)} {arrays[name].shape}" for name in matrices])
        raise ValueError(f"several arrays could be the data: {shapes}; name one with --column")
    others = [quoted(name) for name in arrays if name not in matrices]
    notes = [f"read the array {quoted(matrices[0])}, and not {listed(others)}"] if others else []
    return arrays[matrices[0]], wanted, notes


def sample_rows(array: Numbers) -> tuple[Numbers, tuple[int, ...]]:
    """One flattened sample in each row, and a sample's own shape."""
    if not array.size or array.ndim < 2 or array.shape == (1, array.size):
        return array.reshape(-1, 1), (1,)
    return array.reshape(len(array), -1), array.shape[1:]


def array_grid(arrays: Arrays, options: Options, *, flatten: bool = True) -> Grid:
    """The arrays' columns. With `flatten`, each value of a sample such as an image is one."""
    grid = Grid((c for name, a in arrays.items() for c in array_columns(name, a, flatten)), options)
    grid.nan_is_missing = False
    if len({*map(len, grid.columns)}) == 1 and all(map(mapping, arrays.values())):
        grid.rows, grid.mapped = len(grid.columns[0]), True
    return grid


def array_columns(name: str, array: Numbers, flatten: bool) -> Iterator[tuple[str, Numbers]]:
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
