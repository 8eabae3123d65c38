"""Reading a memory map without keeping it resident."""

import mmap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from analytic.arrays import Numbers

_MOST_MAPPED = 2**24
# The system maps a page's neighbours along with it, up to a huge page away.
_NEIGHBOURS = 2**21


def mapping(array: Any) -> mmap.mmap | None:
    """The map behind an array, if dropping its pages loses nothing, as it would in mode "c"."""
    while isinstance(array, np.ndarray):
        if isinstance(array, np.memmap) and isinstance(array.base, mmap.mmap):
            return array.base if array.mode != "c" and hasattr(mmap, "MADV_DONTNEED") else None
        array = array.base
    return None


def mapped_bytes(array: Any) -> int:
    """How much of a map would become resident if the array were read whole."""
    if mapping(array) is None:
        return 0
    low, high = byte_bounds(array)
    return high - low


def visit(arrays: Sequence[Numbers], rows: slice, most: int) -> Iterator[slice]:
    """Cover the rows with slices, and unmap the arrays' pages in each once it has been used."""
    maps = [(array, held) for array in arrays if (held := mapping(array)) is not None]
    size = max(min([most, *(_MOST_MAPPED // (abs(a.strides[0]) or 1) for a, _ in maps)]), 1)
    for start in range(rows.start, rows.stop, size):
        part = slice(start, min(start + size, rows.stop))
        try:
            yield part
        finally:
            for array, held in maps:
                _release(array[part], held)


def _release(view: Numbers, held: mmap.mmap) -> None:
    address = byte_bounds(np.frombuffer(held, np.uint8))[0]
    low, high = (end - address for end in byte_bounds(view))
    start = max(low // _NEIGHBOURS - 1, 0) * _NEIGHBOURS
    held.madvise(mmap.MADV_DONTNEED, start, high + _NEIGHBOURS - start)
