"""What a model file is, told from its first bytes and its listing. Nothing is unpickled."""

import json
import re
import zipfile
import zlib
from os import PathLike
from pathlib import Path
from typing import Literal

from analytic.text import printable

HOW_TO_EXPORT = (
    "Build the model in Python, load its weights, and pass the module, or export it with "
    'torch.export.save(torch.export.export(model.eval(), (torch.randn(256, latent_dim),)), "g.pt2")'
)
STATE_DICT = "a state dict: weights without the network that uses them"
_CHECKPOINT_FORMAT = "wgan-theory/checkpoint"
# torch.save's first format opens with this pickled number.
_TORCH_MAGIC = (0x1950A86A20F9469CFC6C).to_bytes(10, "little")
# safetensors' own limit on a header.
_LARGEST_HEADER = 10**8
_PICKLE_PEEK = 2**16

Kind = Literal["exported", "checkpoint"]


def model_kind(path: str | PathLike[str]) -> Kind | None:
    """The kind of a model that `load_model` opens, or None for a file that is no model.

    A model that cannot be opened safely, or a state dict, raises ValueError with the remedy.
    """
    path = Path(path)
    if not path.is_file():  # Reading a pipe would take its bytes from the next reader.
        return None
    with path.open("rb") as file:
        start = file.read(_PICKLE_PEEK)
        header_size = int.from_bytes(start[:8], "little")
        if start[8:9] == b"{" and header_size <= _LARGEST_HEADER:
            file.seek(8)
            return _safetensors_kind(path, file.read(header_size))
    if start.startswith(b"\x80") and _TORCH_MAGIC in start[:32]:
        raise _pickle_refusal(path, start)
    if not start.startswith(b"PK\x03\x04"):
        return None
    try:
        with zipfile.ZipFile(path) as archive:
            return _archive_kind(path, archive)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError):
        return None


def _archive_kind(path: Path, archive: zipfile.ZipFile) -> Kind | None:
    if all(entry.header_offset for entry in archive.infolist()):
        return None  # The file is cut short, and this is the listing of an archive inside it.
    # PyTorch puts everything in one folder, named after the file.
    names = {name.partition("/")[2] or name: name for name in archive.namelist()}
    if "archive_format" in names:
        return "exported"
    if "serialized_exported_program.json" in names:
        raise _refusal(
            path, "an export from PyTorch 2.7 or older, whose pickled weights can run code"
        )
    if "data.pkl" not in names:
        return None
    if "constants.pkl" in names:
        raise _refusal(path, "a TorchScript program, which can run code when it is opened")
    with archive.open(names["data.pkl"]) as pickled:
        raise _pickle_refusal(path, pickled.read(_PICKLE_PEEK))


def _safetensors_kind(path: Path, text: bytes) -> Kind | None:
    try:
        metadata = json.loads(text).get("__metadata__")
    except (ValueError, RecursionError):
        return None
    if isinstance(metadata, dict) and metadata.get("format") == _CHECKPOINT_FORMAT:
        return "checkpoint"
    raise _refusal(path, f"a safetensors file with {STATE_DICT}")


def _pickle_refusal(path: Path, start: bytes) -> ValueError:
    if b"_modules" in start and b"_parameters" in start:
        return _refusal(
            path, "a whole model pickled by torch.save, which can run code when it is opened"
        )
    if re.search(rb"\x80.ctorch\._utils\n_rebuild_", start[:256]):
        return ValueError(
            f"{printable(str(path))} is a tensor pickled by torch.save, and pickles are never "
            'opened. Save samples with numpy.save("samples.npy", tensor.numpy(force=True))'
        )
    return _refusal(
        path, f"a torch.save file, which is never unpickled. It looks like {STATE_DICT}"
    )


def _refusal(path: Path, what: str) -> ValueError:
    return ValueError(f"{printable(str(path))} is {what}. {HOW_TO_EXPORT}")
