"""The parts of a .pt2 archive that are plain data. Every other entry stays unread."""

import json
import re
import sys
import zipfile
import zlib
from pathlib import Path
from typing import Any

import torch

from analytic.text import printable
from empirical.models.exported.arguments import DTYPES, listed, parse
from empirical.models.exported.graph import Graph
from empirical.models.exported.module import ExportedModel, Signature
from empirical.models.exported.operators import UnsupportedError

_SCHEMA = 8
# PyTorch compresses nothing, so this leaves room for an archive that was zipped again.
_MOST_EXPANSION = 100
_LARGEST_JSON = 2**28
_DAMAGE = (
    *(ArithmeticError, AttributeError, EOFError, LookupError, RuntimeError, TypeError, ValueError),
    *(zipfile.BadZipFile, zlib.error),
)


def read_exported(path: Path) -> ExportedModel:
    name = printable(str(path))
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist())
            if unpacked > _MOST_EXPANSION * path.stat().st_size:
                raise UnsupportedError(f"it unpacks to over {_MOST_EXPANSION} times its size")
            return _Archive(archive).model()
    except UnsupportedError as error:
        raise ValueError(
            f"{name} is not opened, because {error}. If you trust it, load it yourself with "
            "torch.export.load, and pass the program in Python or save its samples"
        ) from None
    except _DAMAGE as error:
        raise ValueError(
            f"{name} is a damaged torch.export file ({repr(error)[:120]}); export it again"
        ) from error


class _Archive:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._entries = {each.filename.partition("/")[2]: each for each in archive.infolist()}
        self._storages: dict[str, torch.Tensor] = {}

    def model(self) -> ExportedModel:
        name = self._model_name()
        program = self._json(f"models/{name}.json")
        if program["schema_version"]["major"] != _SCHEMA:
            raise UnsupportedError(f"its format is not version {_SCHEMA}, that of PyTorch 2.11")
        if self._archive.read(self._entries["byteorder"]) != sys.byteorder.encode():
            raise UnsupportedError("it was written in another byte order")
        stored, specs = program["graph_module"]["graph"], program["graph_module"]["signature"]
        places = [index for index, spec in enumerate(specs["input_specs"]) if "user_input" in spec]
        if len(places) != 1:
            raise UnsupportedError(f"it takes {len(places)} inputs, not one tensor of noise")
        noise = stored["tensor_values"][stored["inputs"][places[0]]["as_tensor"]["name"]]
        signature = _signature(noise, program["range_constraints"])
        payloads = {
            key: self._tensor(folder, payload, signature.example.device)
            for folder in ("weights", "constants")
            for key, payload in self._json(f"data/{folder}/{name}_{folder}_config.json")[
                "config"
            ].items()
        }
        inputs = [_input(spec, payloads) for spec in specs["input_specs"]]
        outputs = [i for i, spec in enumerate(specs["output_specs"]) if "user_output" in spec]
        graph = Graph(stored, noise["device"]["type"])
        return ExportedModel(graph, inputs, places[0], outputs, signature)

    def _model_name(self) -> str:
        matches = (re.fullmatch(r"models/([^/]+)\.json", entry) for entry in self._entries)
        names = [match[1] for match in matches if match]
        if not names and any(entry.startswith("data/aotinductor/") for entry in self._entries):
            raise UnsupportedError("it holds machine code compiled by AOTInductor, and no graph")
        if len(names) != 1:
            raise UnsupportedError(f"it holds {len(names)} models, not one")
        if f"data/weights/{names[0]}.pt" in self._entries:
            raise UnsupportedError("its weights are pickled, as before PyTorch 2.9")
        return names[0]

    def _json(self, entry: str) -> Any:
        if self._entries[entry].file_size > _LARGEST_JSON:
            raise UnsupportedError(f"its graph is larger than {_LARGEST_JSON >> 20} MiB")
        return json.loads(self._archive.read(self._entries[entry]))

    def _tensor(self, folder: str, payload: dict[str, Any], device: torch.device) -> torch.Tensor:
        if payload["use_pickle"]:
            raise UnsupportedError("it holds a pickled object, which can run code when opened")
        meta, entry = payload["tensor_meta"], f"data/{folder}/{payload['path_name']}"
        dtype = listed(DTYPES, "dtype", meta["dtype"])
        sizes, strides = ([size["as_int"] for size in meta[key]] for key in ("sizes", "strides"))
        if 0 in sizes:
            return torch.empty(sizes, dtype=dtype, device=device)
        if entry not in self._storages:
            content = bytearray(self._archive.read(self._entries[entry]))
            self._storages[entry] = torch.frombuffer(content, dtype=torch.uint8).to(device)
        # as_strided refuses a view that leaves the storage.
        flat = self._storages[entry].view(dtype)
        return flat.as_strided(sizes, strides, meta["storage_offset"]["as_int"])


def _input(spec: dict[str, Any], payloads: dict[str, torch.Tensor]) -> Any:
    ((kind, fields),) = spec.items()
    if kind in ("parameter", "buffer", "tensor_constant"):
        return payloads[fields[f"{kind}_name"]]
    if kind == "constant_input":
        return parse(fields["value"])
    if kind != "user_input":
        raise UnsupportedError(f"it has an input of kind {kind[:40]!r}, which is not plain data")
    return None


def _signature(meta: dict[str, Any], ranges: dict[str, Any]) -> Signature:
    """A size that is a formula takes the value that it had in the export's example."""
    sizes = meta["sizes"]
    batch, *shape = (int(size.get("as_expr", {}).get("hint", size)["as_int"]) for size in sizes)
    symbol = re.match(r"Symbol\('(\w+)'", sizes[0].get("as_expr", {}).get("expr_str", ""))
    limits = ranges[symbol[1]] if symbol else {"min_val": batch, "max_val": batch}
    least, most = max(int(limits["min_val"] or 1), 1), limits["max_val"]
    if min([batch, *shape]) < 1 or (most is not None and int(most) < least):
        raise ValueError("the input has no valid size")
    on_gpu = meta["device"]["type"] == "cuda" and torch.cuda.is_available()
    dtype = listed(DTYPES, "dtype", meta["dtype"])
    example = torch.empty(0, dtype=dtype, device="cuda" if on_gpu else "cpu")
    return Signature(tuple(shape), (least, most and int(most)), example)
