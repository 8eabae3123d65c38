"""Train GANs, many seeds at once, on a CPU or a GPU."""

try:
    import safetensors  # noqa: F401
    import torch  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"training needs {error.name}, which comes with the gan extra: "
        "in a clone of wgan-theory, run pip install '.[gan]'",
        name=error.name,
    ) from None

from empirical.training.checkpoint import load_runs
from empirical.training.runs import Run, Runs
from empirical.training.team import is_main_process
from empirical.training.trainer import train

__all__ = ["Run", "Runs", "is_main_process", "load_runs", "train"]
