"""Checkpoints: one safetensors file, whose metadata says which run it is. Nothing is unpickled."""

import json
import math
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from analytic.storage import JsonFormat, replacing
from empirical.training.blueprint import Blueprint, State
from empirical.training.runs import Runs
from empirical.training.settings import Settings, checked_seeds
from empirical.training.snapshot import Snapshot
from empirical.training.supplied import checked_supplied
from empirical.training.units import Units

_FORMAT = JsonFormat("wgan-theory/checkpoint", 1, "checkpoint")
Location = str | os.PathLike[str]


class Checkpoint:
    """The file of one run. `origin` holds digests of what the settings do not describe."""

    def __init__(
        self, path: Location, blueprint: Blueprint, seeds: tuple[int, ...], origin: dict[str, str]
    ) -> None:
        if Path(path).suffix != ".safetensors":
            raise ValueError(f"a checkpoint's name must end in .safetensors, unlike {str(path)!r}")
        self._path, self._units = path, blueprint.units
        run = {
            "settings": asdict(blueprint.settings),
            "shape": blueprint.shape,
            "phase": blueprint.phase,
            "seeds": seeds,
            "supplied": sorted(blueprint.supplied),
            "origin": origin,
        }
        self._run = json.loads(json.dumps(run))

    def resume(self) -> Snapshot | None:
        """Where this run had got to, if the file exists. Any other file there is refused."""
        if not self._exists():
            return None
        stored, tensors = _read(self._path)
        return Snapshot(stored["step"], {n: t for n, t in tensors.items() if n != "units"})

    def write(self, snapshot: Snapshot) -> None:
        self._exists()
        stored = _FORMAT.stamped({**self._run, "step": snapshot.step})
        metadata = {k: v if isinstance(v, str) else json.dumps(v) for k, v in stored.items()}
        units = torch.stack([torch.tensor(self._units.centre), torch.tensor(self._units.scale)])
        with replacing(self._path) as draft, draft.open("wb") as file:
            file.write(save({**snapshot.tensors, "units": units}, metadata))
            file.flush()
            os.fsync(file.fileno())

    def _exists(self) -> bool:
        if not os.path.exists(self._path):
            return False
        try:
            stored, _ = _read(self._path, tensors=False)
            with _FORMAT.decoding(stored):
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
    stored, tensors = _read(path)
    supplied = checked_supplied({"generator": generator, "critic": critic, "h": h})[0]
    with _FORMAT.decoding(stored):
        needed = set(stored["supplied"])
    for name in sorted(needed - supplied.keys() - {"critic"}):
        raise ValueError(
            f"this run had your own {name}, which a checkpoint cannot hold; "
            f"in Python, call load_runs(path, {name}=...) with it"
        )
    with _FORMAT.decoding(stored):
        centre, scale = tensors.pop("units").numpy()
        if len(centre) != math.prod(shape := tuple(stored["shape"])):
            raise ValueError("its units do not match its samples")
        supplied = {name: supplied[name] for name in needed & supplied.keys()}
        settings, units = Settings(**stored["settings"]), Units(centre, scale)
        blueprint = Blueprint(settings, shape, units, stored["phase"], supplied)
        seeds = checked_seeds(stored["seeds"])
        if any(len(rows) != len(seeds) * len(blueprint.signs) for rows in tensors.values()):
            raise ValueError("its tensors do not match its seeds")
        runs = Snapshot(stored["step"], tensors).runs(blueprint, seeds)
    blueprint.restore("generator", seeds[0], runs[0].state)
    return runs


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
