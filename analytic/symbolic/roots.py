"""Zeros of smooth functions of the latent z, at the working precision."""

import math
from itertools import pairwise

import sympy as sp

from analytic.symbolic.precise import compiled
from analytic.symbolic.reals import Context, Function, Real, context
from analytic.symbolic.special import z

# Z lies beyond this with probability 1e-283. Nothing is searched for or integrated further out.
REACH = 36
MAX_PIECES = 200
# Finest where Z has most mass, and uneven so that no period can hide between the points.
GRID = [REACH * math.sinh(k / 75) / math.sinh(4) for k in range(-300, 301)]


def too_many_pieces() -> ValueError:
    return ValueError(
        f"h has more than {MAX_PIECES} kinks, jumps and turns for |z| < {REACH}, "
        "which is too many to derive with; use solve1d"
    )


def solve(ctx: Context, f: Function, a: Real, b: Real, fa: Real, fb: Real) -> Real:
    """The point between a and b where f changes sign, by secants that stay in the bracket."""
    (x0, f0), (x, fx) = sorted([(a, fa), (b, fb)], key=lambda point: -abs(point[1]))
    steps = [ctx.inf, ctx.inf]
    for _ in range(3 * ctx.prec):
        guess = x - fx * (x - x0) / (fx - f0) if fx != f0 else ctx.nan
        if not fx or abs(guess - x) <= 8 * ctx.eps * abs(x) or b - a <= 8 * ctx.eps * abs(x):
            break
        if not (a < guess < b and abs(guess - x) < steps[-2] / 2):
            guess = (a + b) / 2
        steps.append(abs(guess - x))
        x0, f0, x, fx = x, fx, guess, f(guess)
        a, b = (x, b) if (fx < 0) == (fa < 0) else (a, x)
    return x


def zeros(ctx: Context, expression: sp.Expr, low: Real, high: Real) -> list[Real]:
    """Where the expression changes sign strictly between low and high, within the reach."""
    low, high = max(low, -REACH), min(high, REACH)
    if low >= high or not expression.has(z):
        return []
    rough = context(30)
    margin = rough.mpf(high - low) / 10**12
    points = [rough.mpf(x) for x in (low + margin, *GRID, high - margin) if low < x < high]
    points.sort()
    # Two zeros closer than the grid's step have an extremum between them.
    slope = compiled(rough, expression.diff(z), z)
    extrema = [solve(rough, slope, *bracket) for bracket in _brackets(slope, points)]
    f = compiled(ctx, expression, z)
    found = _brackets(compiled(rough, expression, z), sorted(points + extrema))
    ends = [(ctx.mpf(a), ctx.mpf(b)) for a, b, _, _ in found]
    if any(a < 0 < b for a, b in ends) and f(ctx.zero) == 0:
        ends = [(ctx.zero, ctx.zero) if a < 0 < b else (a, b) for a, b in ends]
    return [solve(ctx, f, a, b, f(a), f(b)) for a, b in ends]


def _brackets(f: Function, points: list[Real]) -> list[tuple[Real, Real, Real, Real]]:
    signed = [(x, value) for x in points if (value := f(x)) < 0 or value > 0]
    found = [(a, b, fa, fb) for (a, fa), (b, fb) in pairwise(signed) if (fa < 0) != (fb < 0)]
    if len(found) > MAX_PIECES:
        raise too_many_pieces()
    return found
