"""Arrays of images in files, read one image at a time: .npy, .npz and IDX, gzipped or not.

A memory map would do for the first, but its pages count as memory in use once they are touched.
"""

import gzip
import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from analytic.arrays import Indices, Numbers
from analytic.files.arrays import IDX_TYPES
from analytic.files.request import reporting_damage

Opener = Callable[[], AbstractContextManager[Any]]


@dataclass(frozen=True)
class Stack:
    """An array in C order that starts at `offset` in a stream."""

    opened: Opener
    offset: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    def read(self, rows: Indices) -> Iterator[Numbers]:
        """The rows should ascend, since a compressed stream goes back only by starting again."""
        size = math.prod(self.shape[1:]) * self.dtype.itemsize
        with self.opened() as file:
            for row in rows.tolist():
                with reporting_damage("array of images"):
                    file.seek(self.offset + row * size)
                    image = np.frombuffer(file.read(size), self.dtype).reshape(self.shape[1:])
                yield image


def stack_in_file(path: Path) -> Stack | Numbers | None:
    """None unless the file holds a plain array with three or more axes."""
    with path.open("rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"
    return _stack(partial(gzip.open if is_packed else open, path, "rb"))


def stack_in_archive(path: Path, names: list[str]) -> Stack | Numbers | None:
    """The one such array of an .npz, which may also hold labels."""
    stacks = [_stack(partial(_member, path, name)) for name in names if name.endswith(".npy")]
    found = [stack for stack in stacks if stack is not None]
    return found[0] if len(found) == 1 else None


@contextmanager
def _member(path: Path, name: str) -> Iterator[Any]:
    with ZipFile(path) as archive, archive.open(name) as file:
        yield file


def _stack(opened: Opener) -> Stack | Numbers | None:
    """An array in Fortran order has no image in one piece, and is read whole."""
    with reporting_damage("file"), opened() as file:
        start, is_fortran = file.read(4), False
        if start == b"\x93NUM" and file.read(4) == b"PY\x01\x00":
            shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
        elif len(start) == 4 and start[:2] == b"\0\0" and start[2] in IDX_TYPES:
            shape = tuple(np.frombuffer(file.read(4 * start[3]), ">u4").tolist())
            dtype = np.dtype(IDX_TYPES[start[2]])
        else:
            return None
        if not (len(shape) > 2 and all(shape) and dtype.kind in "biuf"):
            return None
        if is_fortran:
            return np.frombuffer(file.read(), dtype).reshape(shape, order="F")
        return Stack(opened, file.tell(), dtype, shape)
