"""Checks of the numbers that describe a network."""

from numbers import Real
from typing import Any

from analytic.inputs import LARGEST_VALUE


def positive_number(value: Any, name: str) -> float:
    """A Python or NumPy number, or a tensor that holds one."""
    number = value.item() if getattr(value, "ndim", None) == 0 else value
    if isinstance(number, bool) or not isinstance(number, Real):
        raise TypeError(f"{name} must be one positive number, not {value!r}")
    if not 0 < float(number) <= LARGEST_VALUE:
        raise ValueError(f"{name} must be positive and at most {LARGEST_VALUE:g}, not {number!r}")
    return float(number)
