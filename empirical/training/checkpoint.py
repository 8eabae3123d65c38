"""Checkpoints: one safetensors file, whose metadata says which run it is. Nothing is unpickled."""

import json
import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from analytic.storage import JsonFormat, Location, Output
from empirical.training.blueprint import Blueprint
from empirical.training.components import Components
from empirical.training.runs import Runs
from empirical.training.settings import Settings, checked_seeds
from empirical.training.snapshot import Snapshot
from empirical.training.state import State, section
from empirical.training.supplied import checked_supplied
from empirical.training.tables.encoding import Encoding
from empirical.training.tables.schema import Schema
from empirical.training.units import Units

_FORMAT = JsonFormat("wgan-theory/checkpoint", 2, "checkpoint")


class Checkpoint:
    """The file of one run. `origin` holds digests of what the settings do not describe."""

    def __init__(
        self, path: Location, blueprint: Blueprint, seeds: tuple[int, ...], origin: dict[str, str]
    ) -> None:
        self._path, units = path, blueprint.units
        arrays = {"units": np.stack([units.centre, units.scale])}
        if blueprint.components:
            arrays |= {f"components/{name}": x for name, x in vars(blueprint.components).items()}
        self._constants = {name: torch.tensor(x).contiguous() for name, x in arrays.items()}
        run = {
            "settings": asdict(blueprint.settings),
            "shape": blueprint.shape,
            "phase": blueprint.phase,
            "seeds": seeds,
            "supplied": sorted(blueprint.supplied),
            "origin": origin,
            "columns": blueprint.schema and blueprint.schema.to_dict(),
            "encoding": blueprint.encoding and blueprint.encoding.to_dict(),
        }
        self._run = json.loads(json.dumps(run))
        self._output = Output("checkpoint", (".safetensors",), self._holds_this_run)

    def resume(self) -> Snapshot | None:
        """Where this run had got to, if the file exists. Any other file there is refused."""
        if not os.path.isfile(self._path) or not os.path.getsize(self._path):
            self._output.check_target(self._path)
            return None
        self._holds_this_run(Path(self._path))
        _, _, snapshot = _load(self._path)
        return snapshot

    def write(self, snapshot: Snapshot) -> None:
        tensors = snapshot.tensors | self._constants
        stored = _FORMAT.stamped({**self._run, "step": snapshot.step})
        stored["digest"] = digest(tensors, stored)
        metadata = {k: v if k == "format" else json.dumps(v) for k, v in stored.items()}
        with self._output.writing(self._path) as file:
            file.write(save(tensors, metadata))

    def _holds_this_run(self, existing: Path) -> bool:
        """True, or an error that says what else it holds."""
        try:
            stored, _ = _read(existing, tensors=False)
            with _decoding(stored):
                theirs, ours = _traits(stored), _traits(self._run)
        except ValueError as error:
            raise ValueError(f"{error}. It was left as it is; choose another name") from None
        if differing := [name for name in ours if ours[name] != theirs.get(name)]:
            raise ValueError(
                f"{str(self._path)!r} holds another run, which differs in its "
                f"{', '.join(differing)}; choose another name, or delete that file"
            )
        return True


def load_runs(path: Location, *, generator: Any = None, critic: Any = None, h: Any = None) -> Runs:
    """The runs in a checkpoint, finished or not.

    A file holds no code. If the run had your own generator or critic, or an h that was not text,
    pass it again; the stored weights are loaded into a copy.
    """
    stored, constants, snapshot = _load(path)
    supplied = checked_supplied({"generator": generator, "critic": critic, "h": h})[0]
    needed = set(stored["supplied"])
    for name in needed - supplied.keys() - {"critic"}:
        raise ValueError(
            f"this run had your own {name}, which a checkpoint cannot hold; "
            f"in Python, call load_runs(path, {name}=...) with it"
        )
    supplied = {name: supplied[name] for name in needed & supplied.keys()}
    with _decoding(stored):
        components = {name: x.numpy() for name, x in section(constants, "components").items()}
        columns, encoding = stored.get("columns"), stored.get("encoding")
        blueprint = Blueprint(
            Settings(**stored["settings"]),
            tuple(stored["shape"]),
            Units(*constants["units"].numpy()),
            stored["phase"],
            supplied,
            Components(**components) if components else None,
            columns and Schema.from_dict(columns),
            encoding and Encoding.from_dict(encoding),
        )
        runs = snapshot.runs(blueprint, checked_seeds(stored["seeds"]))
    # A module that does not fit is refused now, and not when it is first used.
    blueprint.restore("generator", runs[0].seed, runs[0].state)
    return runs


def holds_a_table(path: Location) -> bool | None:
    """Whether the run in this file has an encoding, or None if there is no run."""
    try:
        stored, _ = _read(path, tensors=False)
    except ValueError:
        return None
    return bool(stored.get("encoding")) if stored else None


def digest(tensors: Mapping[str, Tensor], fields: Any = None) -> str:
    """A SHA-256 hash of named tensors on the CPU, and of anything that JSON can hold."""
    layout = {name: [str(tensor.dtype), tensor.shape] for name, tensor in tensors.items()}
    result = sha256(json.dumps([layout, fields], sort_keys=True).encode())
    for name in sorted(tensors):
        if (flat := tensors[name].detach().contiguous().view(-1)).numel():
            result.update(flat.view(torch.uint8).numpy().data)
    return result.hexdigest()


def _decoding(stored: dict[str, Any]) -> AbstractContextManager[None]:
    """Version 1 is version 2 without components, columns or an encoding."""
    return (replace(_FORMAT, version=1) if stored.get("version") == 1 else _FORMAT).decoding(stored)


def _load(path: Location) -> tuple[dict[str, Any], State, Snapshot]:
    """The metadata, the tensors that all seeds share, and their own."""
    stored, tensors = _read(path)
    with _decoding(stored):
        if stored.pop("digest") != digest(tensors, stored):
            raise ValueError("its contents do not match their checksum")
        shared = ["units", *(name for name in tensors if name.startswith("components/"))]
        constants = {name: tensors.pop(name) for name in shared}
        return stored, constants, Snapshot(stored["step"], tensors)


def _traits(run: dict[str, Any]) -> dict[str, Any]:
    return {**run["settings"], **run["origin"], "seeds": run["seeds"], "shape": run["shape"]}


def _read(path: Location, *, tensors: bool = True) -> tuple[dict[str, Any], State]:
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            ours = metadata.get("format") == _FORMAT.name
            stored = {k: v if k == "format" else json.loads(v) for k, v in metadata.items() if ours}
            names = file.keys() if tensors and ours else []
            return stored, {name: file.get_tensor(name).clone() for name in names}
    except (OSError, SafetensorError, ValueError, RecursionError) as error:
        raise ValueError(f"cannot read {str(path)!r} as a checkpoint: {error}") from None
