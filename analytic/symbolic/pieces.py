"""An expression in z, cut at its kinks and jumps into smooth pieces."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import sympy as sp

from analytic.symbolic.precise import compiled, number
from analytic.symbolic.reals import Context, Real
from analytic.symbolic.roots import MAX_PIECES, REACH, too_many_pieces, zeros
from analytic.symbolic.special import z

_STAIRS = (sp.floor, sp.ceiling)
_SWITCHES = (sp.Abs, sp.sign, sp.Max, sp.Min, sp.Rel, *_STAIRS)


class Piece(NamedTuple):
    """A smooth formula on an interval. An end is a Float if it was found numerically."""

    low: sp.Expr
    high: sp.Expr
    formula: sp.Expr


def smooth_pieces(ctx: Context, whole: Piece) -> list[Piece]:
    pieces = list(islice(_split(ctx, whole), MAX_PIECES + 1))
    if len(pieces) > MAX_PIECES:
        raise too_many_pieces()
    return pieces


def _split(ctx: Context, piece: Piece) -> Iterator[Piece]:
    nodes = sp.postorder_traversal(piece.formula)  # innermost first, so its operands are smooth
    node = next((n for n in nodes if isinstance(n, _SWITCHES) and n.has(z)), None)
    if node is None:
        yield piece
        return
    low, high = number(ctx, piece.low), number(ctx, piece.high)
    cuts = {number(ctx, cut): cut for cut in _cuts(ctx, node, low, high)}
    inner = sorted(x for x in cuts if min(x - low, high - x) > 1e3 * ctx.eps * abs(x))
    cuts |= {low: piece.low, high: piece.high}
    for a, b in pairwise([low, *inner, high]):
        branch = _branch(ctx, node, inside(ctx, a, b))
        yield from _split(ctx, Piece(cuts[a], cuts[b], piece.formula.xreplace({node: branch})))


def inside(ctx: Context, low: Real, high: Real) -> Real:
    """A point of the interval that is near 0, and unlikely to be special."""
    start = max(low, min(high - 1, 0))
    return start + (min(high, start + 1) - start) / ctx.e


def _cuts(ctx: Context, node: sp.Expr, low: Real, high: Real) -> list[sp.Expr]:
    if isinstance(node, _STAIRS):
        switch = sp.sin(sp.pi * node.args[0])
    else:
        switch = node.args[0] - (node.args[1] if len(node.args) > 1 else 0)
    slope = switch.diff(z)
    if slope.is_number:
        return [-switch.xreplace({z: sp.S.Zero}) / slope] if slope != 0 else []
    return [sp.Float(str(x), ctx.dps) for x in zeros(ctx, switch, low, high)]


def _branch(ctx: Context, node: sp.Expr, point: Real) -> sp.Expr:
    """The smooth form that a switch takes around the point."""
    values = [compiled(ctx, operand, z)(point) for operand in node.args]
    if isinstance(node, sp.Rel):
        return node.func(int(ctx.sign(values[0] - values[1]) > 0) - int(values[0] < values[1]), 0)
    if isinstance(node, sp.Max | sp.Min):
        first_wins = (values[0] > values[1]) == isinstance(node, sp.Max)
        return node.func(node.args[0 if first_wins else 1], *node.args[2:])
    if isinstance(node, sp.Abs):
        return -node.args[0] if values[0] < 0 else node.args[0]
    value = compiled(ctx, node, z)(point)
    return sp.Integer(int(value)) if ctx.isfinite(value) else sp.S.Zero


class Run(NamedTuple):
    """A stretch within the reach on which a smooth formula is monotone."""

    low: Real
    high: Real
    formula: sp.Expr


def monotone_runs(ctx: Context, pieces: list[Piece]) -> list[Run]:
    runs = []
    for piece in pieces:
        low = max(number(ctx, piece.low), ctx.mpf(-REACH))
        high = min(number(ctx, piece.high), ctx.mpf(REACH))
        if low < high:
            turns = zeros(ctx, piece.formula.diff(z), low, high)
            runs += [Run(a, b, piece.formula) for a, b in pairwise([low, *turns, high])]
        if len(runs) > MAX_PIECES:
            raise too_many_pieces()
    return runs
