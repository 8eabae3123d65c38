"""Real numbers at a chosen precision."""

from collections.abc import Callable
from typing import Any

import mpmath

Context = Any  # an mpmath context, which holds the working precision
Real = Any  # one of its numbers
Function = Callable[[Real], Real]


def context(digits: int) -> Context:
    """A private mpmath context: the global one's precision is shared by all threads."""
    ctx = mpmath.MPContext()
    ctx.dps = digits
    return ctx
