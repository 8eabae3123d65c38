"""IDX, the format of MNIST: a type code, the sizes, then big-endian values."""

import gzip
import io
import math
import zlib
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analytic.files.table import reporting_damage

MAX_IDX_BYTES = 16 * 2**30

_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def is_idx(content: bytes) -> bool:
    with suppress(OSError, EOFError, zlib.error):
        magic = _unpacked(content).read(4)
        return len(magic) == 4 and magic[:2] == b"\0\0" and magic[2] in _TYPES and magic[3] > 0
    return False


def load_idx(content: bytes) -> NDArray[Any]:
    stream = _unpacked(content)
    with reporting_damage("IDX file"):
        _, _, code, dimensions = stream.read(4)
        shape = np.frombuffer(stream.read(4 * dimensions), ">u4", dimensions).tolist()
    dtype = np.dtype(_TYPES[code])
    size = math.prod(shape) * dtype.itemsize
    if size > MAX_IDX_BYTES:
        raise ValueError(
            f"the IDX file declares over {MAX_IDX_BYTES // 2**30} GiB of values; copy it again if "
            "it is damaged, or save the numbers as .npy"
        )
    with reporting_damage("IDX file"):
        # Asking for one byte more verifies gzip's checksum, and shows a file that is too long.
        values = np.frombuffer(stream.read(size + 1), dtype).reshape(shape)
    return values.astype(dtype.newbyteorder("="), copy=False)


def _unpacked(content: bytes) -> io.BufferedIOBase:
    stream = io.BytesIO(content)
    return gzip.GzipFile(fileobj=stream) if content.startswith(b"\x1f\x8b") else stream
