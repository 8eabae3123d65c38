"""The symmetries of h and where it is monotone, read from its values at high precision."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import sympy as sp

from analytic.symbolic.pieces import Piece, inside, monotone_runs
from analytic.symbolic.precise import compiled, number
from analytic.symbolic.reals import Context, Real
from analytic.symbolic.roots import GRID
from analytic.symbolic.special import with_erf, z

DIGITS = 80
_NOISE = 1e-70


class Shape(NamedTuple):
    folded: bool  # h is even, so only z > 0 matters
    direction: int  # 1 if h rises wherever z matters, -1 if it falls, else 0
    gentle: bool  # h has no jump and no vertical tangent
    symmetric: bool  # whether h(z) + h(-z) is constant, which makes the law of h(Z) symmetric
    centre: sp.Expr | None  # half that constant, if it is known exactly
    skew: int  # 1 if Q_h(u) + Q_h(1 - u) grows towards the tails, -1 if it shrinks, else 0


def find_shape(ctx: Context, pieces: list[Piece]) -> Shape:
    runs = monotone_runs(ctx, pieces)
    branches = [(number(ctx, piece.high), compiled(ctx, piece.formula, z)) for piece in pieces]

    def h(x: Real) -> Real:
        return next(f(x) for high, f in branches if x <= high)

    probes = [ctx.mpf(x) for x in GRID[::3] if x > 0]
    probes = sorted(probes + [abs(inside(ctx, run.low, run.high)) for run in runs])
    pairs = [(h(x), h(-x)) for x in probes]
    scale = max(
        abs(value) for x, pair in zip(probes, pairs, strict=True) for value in pair if x < 4
    )

    def signs(comparisons: Iterable[tuple[Real, Real]]) -> set[int]:
        """The signs of b − a that stand out from rounding."""
        gaps = ((b - a, abs(a) + abs(b) + scale) for a, b in comparisons)
        return {int(ctx.sign(gap)) for gap, size in gaps if abs(gap) > _NOISE * size}

    folded = not signs(pairs)
    half_sum = sum(pairs[0]) / 2
    symmetric = not signs((a - half_sum, half_sum - b) for a, b in pairs)
    ends, steep = [], False
    for low, high, formula in runs:
        if high > 0 or not folded:
            f = compiled(ctx, formula, z)
            low = max(low, ctx.zero) if folded else low
            nudge = (high - low) * _NOISE
            limits = (low, low + nudge), (high, high - nudge)
            ends += [f(x) if ctx.isfinite(f(x)) else f(near) for x, near in limits]
            slope = compiled(ctx, formula.diff(z), z)
            steep |= any(ctx.isfinite(f(x)) and not ctx.isfinite(slope(x)) for x in (low, high))
    direction = sum(signs(pairwise(ends)))
    gentle = not steep and not signs(zip(ends[1:-1:2], ends[2::2], strict=True))
    if folded:  # pair each point beyond the median of |Z| with the one of the opposite rank
        opposite = [(x, ctx.erfinv(ctx.erfc(x / ctx.sqrt(2))) * ctx.sqrt(2)) for x in probes[::4]]
        pairs = [(h(x), h(y)) for x, y in opposite if x >= y]
    skew = sum(signs(pairwise(map(sum, pairs)))) if direction and not symmetric else 0
    centre = _exact_centre(ctx, pieces, half_sum) if symmetric else None
    return Shape(folded, direction, gentle, symmetric, centre, skew)


def _exact_centre(ctx: Context, pieces: list[Piece], half_sum: Real) -> sp.Expr | None:
    at_zero = [p.formula.xreplace({z: sp.S.Zero}) for p in pieces if p.low <= 0 <= p.high]
    centre = with_erf(sp.Add(*at_zero) / len(at_zero))
    return centre if abs(number(ctx, centre) - half_sum) <= _NOISE else None
