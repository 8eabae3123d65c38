"""Tanh-sinh quadrature over many panels, to one tolerance for their sum."""

import time
from collections.abc import Sequence
from functools import cache
from itertools import count
from typing import NamedTuple

from analytic.symbolic.reals import Context, Function, Real

_FIRST_LEVELS = 3
_MAX_LEVEL = 9


class Panel(NamedTuple):
    low: Real
    high: Real
    f: Function


class Unsettled(ArithmeticError):
    """The sum did not reach its tolerance at this working precision."""


def integrate(
    ctx: Context, panels: Sequence[Panel], digits: int, left_out: Real, deadline: float
) -> tuple[Real, Real]:
    """The integral, and that of |f|, to `digits` digits of the latter.

    `left_out` is the size of what no panel covers.
    """

    @cache
    def nodes(level: int) -> list[tuple[Real, Real]]:
        """Each new node's distance from an end of (0, 1), and its weight."""
        found = []
        for k in count(1, 2 if level else 1):
            t = ctx.ldexp(k, -level)
            gap = 1 / (1 + ctx.exp(ctx.pi * ctx.sinh(t)))
            if gap < ctx.eps:
                break
            found.append((gap, ctx.pi * ctx.cosh(t) * gap * (1 - gap)))
        return found if level else [(ctx.mpf(0.5), ctx.pi / 8), *found]

    def terms(panel: Panel, level: int) -> list[Real]:
        width, found = panel.high - panel.low, []
        for gap, weight in nodes(level):
            if time.monotonic() > deadline:
                raise TimeoutError
            values = panel.f(panel.low + width * gap), panel.f(panel.high - width * gap)
            # A node can round onto an end, where a removable singularity gives nan.
            found.append(width * weight * sum(filter(ctx.isfinite, values)))
        return found

    starts = [[terms(panel, level) for level in range(_FIRST_LEVELS)] for panel in panels]
    size = ctx.fsum(abs(x) for start in starts for level in start for x in level)
    size /= 2 ** (_FIRST_LEVELS - 1)
    tolerance = size / 10**digits
    if left_out > tolerance:
        raise Unsettled
    total = ctx.zero
    for panel, start in zip(panels, starts, strict=True):
        estimate, changes = ctx.zero, []
        for level in range(_MAX_LEVEL + 1):
            new = start[level] if level < _FIRST_LEVELS else terms(panel, level)
            step = ctx.ldexp(ctx.fsum(new), -level) - estimate / 2
            estimate += step
            changes.append(abs(step))
            if level >= _FIRST_LEVELS - 1 and changes[-1] <= tolerance:
                break
            if level >= 5 and changes[-1] > changes[-2] / 4 and changes[-2] > changes[-3] / 4:
                raise Unsettled  # rounding noise, or a singular end that the nodes stop short of
        else:
            raise Unsettled
        total += estimate
    return total, size
