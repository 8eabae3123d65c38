"""Opening a model file without running anything that it holds."""

from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any

from analytic.text import printable
from empirical.models.kinds import HOW_TO_EXPORT, model_kind


def load_model(path: str | PathLike[str], seed: int | None = None) -> Any:
    """The module in a `torch.export` file, or the generator in a training checkpoint.

    `seed` picks a run from a checkpoint that holds several.
    """
    name = printable(str(path))
    if not Path(path).is_file():
        raise ValueError(f"{name} is not a file; check the path")
    kind = model_kind(path)
    if kind is None:
        raise ValueError(
            f"{name} is not an intact torch.export file or checkpoint. {HOW_TO_EXPORT}"
        )
    if not find_spec("torch"):
        raise ValueError(
            f"{name} is a model, which needs PyTorch: in a clone of wgan-theory, run "
            "pip install '.[gan]'"
        )
    if kind == "checkpoint":
        return load_run(path, seed).generator
    if seed is not None:
        raise ValueError(f"{name} holds one exported model, not runs to choose from; drop the seed")
    from empirical.models.exported.archive import read_exported

    return read_exported(Path(path))


def load_run(path: str | PathLike[str], seed: int | None = None) -> Any:
    """A checkpoint's only run, or the one with this seed."""
    from empirical.training import load_runs

    runs = load_runs(path)
    chosen = [run for run in runs if seed in (None, run.seed)]
    if len(chosen) != 1:
        seeds = ", ".join(str(run.seed) for run in runs)
        raise ValueError(f"{printable(str(path))} holds runs with seeds {seeds}; choose one seed")
    return chosen[0]
