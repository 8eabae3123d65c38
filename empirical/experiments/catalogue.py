"""The cross-checks by name.

Each is a package of three modules. `cases.design` says what to train and measure, and needs
PyTorch. `findings` turns the measured rows into claims and a table, and `figure` draws them.
"""

from importlib import import_module
from types import ModuleType
from typing import Any, Literal

from analytic.formulas.syntax import suggestion

_PACKAGES = {
    "1d": "one_d",
    "sliced": "sliced",
    "gaussians": "gaussians",
    "images": "images",
    "slope": "slope",
}
NAMES = tuple(_PACKAGES)


def part_of(name: Any, part: Literal["cases", "findings", "figure"]) -> ModuleType:
    if name not in NAMES:
        raise ValueError(
            f"unknown cross-check {name!r}.{suggestion(str(name), NAMES)} "
            f"Choose one of: {', '.join(NAMES)}"
        )
    return import_module(f"empirical.experiments.{_PACKAGES[name]}.{part}")
