"""The PyTorch back end of formulas."""

import math
from collections.abc import Callable, Mapping
from functools import partial

import torch
from torch import Tensor

from analytic.formulas.formula import CONSTANTS, FUNCTIONS, Formula

_NOT_BY_NAME: dict[str, Callable[..., Tensor]] = {
    "max": torch.maximum,
    "min": torch.minimum,
    "cbrt": lambda x: x.sign() * x.abs() ** (1 / 3),
}
_FUNCTIONS = {name: _NOT_BY_NAME.get(name) or getattr(torch, name) for name in FUNCTIONS}


def evaluate(formula: Formula, x: Tensor, parameters: Mapping[str, Tensor] | None = None) -> Tensor:
    """The formula at each entry of x, against which any free parameters broadcast."""
    # Filling a constant on the device, unlike copying it there, can be part of a CUDA graph.
    number = partial(x.new_full, ())
    constants = {name: number(getattr(math, name)) for name in CONSTANTS}
    return formula(
        x, {**_FUNCTIONS, **constants, "number": number, **(parameters or {})}
    ).expand_as(x)
