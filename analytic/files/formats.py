"""Recognising a format by its first bytes. Slow imports wait until they are needed."""

import io
import os
import sys

from analytic.files.arrays import load_npy, load_npz
from analytic.files.idx import is_idx, load_idx
from analytic.files.table import Arrays, Options, Table, reporting_damage

MAX_UNPACKED_BYTES = 16 * 2**30

_NPY, _ZIP, _PARQUET = b"\x93NUMPY", (b"PK\x03\x04", b"PK\x05\x06"), b"PAR1"
_UNSUPPORTED = {
    (b"\x1f\x8b", b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "compressed; unpack it first",
    (b"\xd0\xcf\x11\xe0",): "an old or password-protected workbook; save it as plain xlsx or CSV",
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): (
        "a saved Python object, which is never loaded; write the numbers with numpy.save"
    ),
    (b"\x89HDF", b"ARROW1", b"MATLAB ", b"SQLite format", b"%PDF-", b"\x89PNG"): (
        "in a format that is not supported; save the numbers as CSV, .npy or Parquet"
    ),
}


def load_file(path: str, options: Options) -> Table | Arrays:
    content, source = _read(path)
    if content.startswith(_NPY):
        return load_npy(source)
    if not content or content.isspace():
        raise ValueError("the file is empty; check the step that wrote it")
    if content.startswith(_ZIP):
        return _load_zip(content, options)
    # PAR1 may also be the first name in a header.
    if content.startswith(_PARQUET) and (content.endswith(_PARQUET) or content[4] == 0x15):
        from analytic.files.parquet import load_parquet

        return load_parquet(source)
    if is_idx(content):
        return {"": load_idx(content)}
    for signatures, problem in _UNSUPPORTED.items():
        if content.startswith(signatures):
            raise ValueError(f"the file is {problem}")
    from analytic.files.text import load_text

    return load_text(content, options)


def _read(path: str) -> tuple[bytes, bytes | str]:
    """The bytes twice, or for a file that can be read in place, its first bytes and its path."""
    try:
        if path == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise ValueError("nothing is piped in; pipe the data in, or name a file")
            return (content := sys.stdin.buffer.read()), content
        if os.path.isdir(path):
            raise ValueError("this is a directory; name a file in it")
        with open(path, "rb", buffering=0) as file:
            if os.path.isfile(path):
                if (start := file.read(len(_NPY))).startswith((_NPY, _PARQUET + b"\x15")):
                    return start, path
                file.seek(0)
            return (content := file.readall()), content
    except OSError as error:
        raise ValueError(f"cannot be read ({error.strerror}); check the path") from error


def _load_zip(content: bytes, options: Options) -> Table | Arrays:
    from zipfile import ZipFile

    with reporting_damage("zip container (.npz or xlsx)"):
        archive = ZipFile(io.BytesIO(content))
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise ValueError(
            f"the file unpacks to over {MAX_UNPACKED_BYTES // 2**30} GiB; save the numbers as .npy"
        )
    if "xl/workbook.xml" in archive.namelist():
        from analytic.files.workbook import load_workbook

        return load_workbook(content, archive, options)
    if any(name.endswith(".npy") for name in archive.namelist()):
        return load_npz(archive)
    raise ValueError(
        "the file is a zip archive with no NumPy arrays or xlsx sheets; unpack it, or save the "
        "numbers as CSV"
    )
