"""c₊ and c₋: the covariances of the standardised data with h(Z), paired in and against order.

With G the data's integrated quantile function and Ψ the distribution function of h(Z),

    c₊ = ∫ Q_h dG = −∫ G(Ψ(t)) dt

The first form gives the closed forms. The second needs no inverse of h, and is the integral.
"""

from collections.abc import Iterator

import sympy as sp

from analytic.symbolic.activation import Activation
from analytic.symbolic.cases import with_cases
from analytic.symbolic.gaussian import closed_form
from analytic.symbolic.integral import Quadrature
from analytic.symbolic.laws import Law, u, v
from analytic.symbolic.levels import Psi, PsiAbove
from analytic.symbolic.pieces import Piece
from analytic.symbolic.special import Phi, probit, z

t = sp.Symbol("t", real=True)


def covariances(law: Law, h: Activation) -> tuple[sp.Expr, sp.Expr]:
    if any(g.has(z, t) for _, g in law.bands):
        raise ValueError("z and t are the variables of integration; rename the shape parameter")
    plus = _in_order(law, h)
    return plus, -(plus if law.symmetric or h.shape.symmetric else _in_order(law.negated(), h))


def _in_order(law: Law, h: Activation) -> sp.Expr:
    direction = h.shape.direction
    if not (direction and h.pieces):
        return _over_values(law, h)
    # Where h falls, -h rises, and it pairs in order with -X.
    cells = list(_cells(law if direction > 0 else law.negated(), h))
    found = closed_form(Piece(a, b, direction * f * g.diff(z)) for a, b, f, g in cells)
    if found is not None:
        return found
    if not h.shape.gentle:
        return _over_values(law, h)
    merged: list[Piece] = []
    for a, b, f, g in cells:
        integrand = -direction * f.diff(z) * g
        start = merged.pop().low if merged and merged[-1].formula == integrand else a
        merged.append(Piece(start, b, integrand))
    return sp.Add(*map(_integral, merged))


def _cells(law: Law, h: Activation) -> Iterator[tuple[sp.Expr, sp.Expr, sp.Expr, sp.Expr]]:
    """Intervals of z, each with smooth formulas for a monotone h and for G at the rank of z."""
    folded = h.shape.folded
    ranks = {u: 1 - 2 * Phi(-z), v: 2 * Phi(-z)} if folded else {u: Phi(z), v: Phi(-z)}
    start = sp.S.Zero if folded else -sp.oo
    for level, g in law.bands:
        end = probit((1 + level) / 2 if folded else level)
        for low, high, formula in h.pieces:
            low, high = max(low, start), min(high, end)
            if low < high:
                yield low, high, formula, g.xreplace(ranks)
        start = end


def _integral(piece: Piece) -> sp.Expr:
    constant, rest = sp.factor_terms(piece.formula).as_independent(z, as_Add=False)
    if constant.could_extract_minus_sign() and rest.is_Add:
        constant, rest = -constant, -rest
    return constant * Quadrature(rest, (z, piece.low, piece.high)) if constant != 0 else sp.S.Zero


def _over_values(law: Law, h: Activation) -> sp.Expr:
    function = sp.Lambda(z, with_cases(h.formula))
    ranks = {u: Psi(t, function), v: PsiAbove(t, function)}
    branches = [(g.xreplace(ranks), level == 1 or ranks[u] < level) for level, g in law.bands]
    return -Quadrature(with_cases(sp.Piecewise(*branches)), (t, -sp.oo, sp.oo))
