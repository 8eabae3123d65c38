"""Recognising a format by its first bytes. Slow imports wait until they are needed."""

import io
import os
import re
import sys
from gzip import GzipFile
from pathlib import Path
from zipfile import ZipFile

from analytic.files.arrays import IDX_TYPES, Arrays, load_idx, load_npy, load_npz
from analytic.files.grid import HEAD_ROWS, Grid
from analytic.files.request import Options, reporting_damage

MAX_UNPACKED_BYTES = 16 * 2**30

_START_BYTES = 256
_JSON = rb'(?:[\xef\xbb\xbf\xff\xfe\s\0[]|(?://|#|```).*\n)*+\{[\s\0]*"'  # after any comments
_JSON_LIST = rb"[\xef\xbb\xbf\xff\xfe\s\0]*\["
_SAVE_SAMPLES = "save the samples with numpy.save"
_UNSUPPORTED = {
    rb"\x1f\x8b|BZh.1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "compressed, and not just by gzip; unpack it",
    rb"\xd0\xcf\x11\xe0": "an old or password-protected workbook; save it as plain xlsx or CSV",
    rb"\x80[\x02-\x05]": f"a saved Python object, which is never loaded; {_SAVE_SAMPLES}",
    rb"\x08[\x01-\x1f][\x12\x1a\x22\x28\x32\x3a]": (
        f"an ONNX model, which is not run; export the model with torch.export, or {_SAVE_SAMPLES}"
    ),
    rb'...\0{5}\{"': f"in the safetensors format; {_SAVE_SAMPLES}",
    rb"version https://git-lfs": "a Git LFS pointer, not the data; fetch that with git lfs pull",
    rb"\x89HDF|MATLAB |SQLite format|%PDF-|\x89PNG": (
        "in a format that is not supported; save the numbers as CSV, .npy or Parquet"
    ),
}


def load_file(path: str, options: Options) -> Grid | Arrays:
    start, source = _open(path)
    if start.startswith(b"\x1f\x8b"):
        source = _gunzipped(_whole(source))
        start = source[:_START_BYTES]
    if start.startswith(b"\x93NUMPY"):
        return {"": load_npy(source)}
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _load_zip(_whole(source), options)
    if len(start) > 3 and start[:2] == b"\0\0" and start[2] in IDX_TYPES and start[3]:
        return {"": load_idx(_whole(source))}
    for signature, problem in _UNSUPPORTED.items():
        if re.match(signature, start, re.DOTALL):
            raise ValueError(f"the file is {problem}")
    # PAR1 may also be the first name in a header.
    if re.match(rb"PAR1[\x00-\x08\x15-\x1f]|ARROW1\0", start):
        from analytic.files.frames import load_columnar

        return load_columnar(source, options, is_parquet=start.startswith(b"PAR1"))
    from analytic.files.text import decode, load_text

    if re.match(_JSON, start):
        from analytic.files.frames import load_json

        return load_json(decode(_whole(source), options.encoding), options)
    if re.match(_JSON_LIST, start):
        from analytic.files.frames import load_json_lists

        if grid := load_json_lists(decode(_whole(source), options.encoding), options):
            return grid
    if grid := load_text(source, options):
        return grid
    raise ValueError(
        f"found no {'rows of data' if options.any_kind else 'numbers'} in the first {HEAD_ROWS} "
        "rows; the file should be a table with one observation in each row, in a known format"
    )


def _open(path: str) -> tuple[bytes, bytes | str]:
    """The first bytes, and the path if it can be read again, or else all of the bytes."""
    if path == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise ValueError("nothing is piped in; pipe the data in, or name a file")
        content = sys.stdin.buffer.read()
    elif os.path.isdir(path):
        raise ValueError("this is a directory; name a file in it")
    elif os.path.isfile(path):
        with open(path, "rb") as file:
            # polars would take a relative path such as s3://a or ~ for something else.
            return file.read(_START_BYTES), os.path.abspath(path)
    else:
        content = _whole(path)
    return content[:_START_BYTES], content


def _whole(source: bytes | str) -> bytes:
    return source if isinstance(source, bytes) else Path(source).read_bytes()


def _require_room(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise ValueError(
            f"the file unpacks to over {MAX_UNPACKED_BYTES // 2**30} GiB; save the numbers as .npy"
        )


def _gunzipped(content: bytes) -> bytes:
    unpacked = io.BytesIO()
    with reporting_damage("gzip file"), GzipFile(fileobj=io.BytesIO(content)) as file:
        while unpacked.tell() <= MAX_UNPACKED_BYTES and unpacked.write(file.read(2**24)):
            pass
    _require_room(unpacked.tell())
    return unpacked.getvalue()


def _load_zip(content: bytes, options: Options) -> Grid | Arrays:
    with reporting_damage("zip container (.npz or xlsx)"):
        archive = ZipFile(io.BytesIO(content))
    _require_room(sum(member.file_size for member in archive.infolist()))
    names = archive.namelist()
    if "xl/workbook.xml" in names:
        from analytic.files.workbook import load_workbook

        return load_workbook(content, archive, options)
    if any(name.endswith(".npy") for name in names):
        return load_npz(archive)
    if any(name.endswith(("/data.pkl", "/archive_format")) for name in names):
        raise ValueError(
            "the file was saved by PyTorch, and is never loaded as data; save a tensor with "
            "numpy.save(path, tensor.numpy(force=True))"
        )
    raise ValueError("the file is a zip archive with no NumPy arrays or xlsx sheets; unpack it")
