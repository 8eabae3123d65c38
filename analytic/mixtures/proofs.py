"""Theorem 2's hypotheses, settled by SymPy wherever it can.

`simplify` and `solve` can run for ever, so signs come from factoring, on small formulas only.
Whatever stays open keeps the verdict of the numerical screen, and is labelled so.
"""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import sympy as sp

from analytic.formulas.symbolic import SYMPY, Bounded
from analytic.mixtures.conditions import Condition, Conditions, screen, slope_condition
from analytic.mixtures.divergence import MP, Divergence, divergence_of

_T, _U = sp.Symbol("t", positive=True), sp.Symbol("u", positive=True)
# As u runs over the positive numbers, these run over (0, 1) and (1, ∞).
_BELOW, _ABOVE = 1 / (1 + _U), 1 + _U
_BRANCHING = (sp.Abs, sp.sign, sp.Max, sp.Min, sp.Piecewise)
_SMOOTH = (sp.exp, sp.log, sp.sinh, sp.cosh, sp.tanh, sp.atan, sp.asinh, sp.erf)
_MAX_OPERATIONS, _MAX_DEGREE = 40, 12


def check_divergence(f: str) -> Conditions:
    """Which of Theorem 2's hypotheses a named divergence, or a formula in t, meets.

    Example:
        >>> check_divergence("t*log(t)").failure
        'it needs that f(t)/t has a finite limit, but f(t)/t grows without bound'
    """
    return _proved(divergence_of(f))


@lru_cache
def _proved(f: Divergence) -> Conditions:
    found = screen(f)
    expression = f.formula(Bounded(_T), SYMPY).expression
    steep = any(p.exp.is_number and abs(p.exp) > _MAX_DEGREE for p in expression.atoms(sp.Pow))
    if steep or not found.convex.holds or sp.count_ops(expression) > _MAX_OPERATIONS:
        return found
    if expression.subs(_T, 1).expand() == 0:
        found = replace(found, zero_at_one=Condition(True, symbolic=True))
    below, above = _branch(expression, _BELOW), _branch(expression, _ABOVE)
    if below is None or above is None:
        return found
    found = replace(found, **_convexity(below, above))
    limit = _limit(above / _T, sp.oo, "-")
    if limit == sp.oo or limit.is_real:
        condition = slope_condition(str(limit) if limit.is_real else None, symbolic=True)
        slope = MP.mpf(str(limit.evalf(MP.dps))) if limit.is_real else MP.inf
        found = replace(found, finite_slope=condition, precise_slope=slope)
    return found


def _convexity(below: Any, above: Any) -> dict[str, Any]:
    """The conditions that the sign of f'' settles."""
    left, right = _factored(below.diff(_T, 2)), _factored(above.diff(_T, 2))
    sign_below, sign_above = _signed(left, _BELOW), _signed(right, _ABOVE)
    joined, settled = _joins_convexly(below, above), {}
    if joined and sign_below.is_nonnegative and sign_above.is_nonnegative:
        settled["convex"] = Condition(True, symbolic=True)
    if sign_below.is_zero:
        linear = Condition(False, "it is linear on (0, 1)", True)
        settled |= {"strictly_convex": linear, "strongly_convex": linear}
    elif sign_below.is_positive:
        settled["strictly_convex"] = Condition(True, f"f'' = {left}", True)
        ends = [_limit(left, 0, "+"), _limit(left, 1, "-"), _limit(right, 1, "+")]
        if 0 in ends:
            detail = f"f'' tends to 0 at t = {min(ends.index(0), 1)}"
            settled["strongly_convex"] = Condition(False, detail, True)
        elif joined and all(end.is_extended_positive for end in ends):
            settled["strongly_convex"] = Condition(True, symbolic=True)
    return settled


def _branch(expression: Any, side: Any) -> Any:
    """The one smooth formula that f follows on a side of t = 1, or None."""

    def chosen(node: Any) -> Any:
        if isinstance(node, sp.Abs | sp.sign):
            sign = sp.sign(_signed(node.args[0], side))
            return node.func(node.args[0]) if not sign.is_number else _unsigned(node, sign)
        pieces = node.rewrite(sp.Piecewise)
        tests = {
            test: test.func(_signed(test.lhs - test.rhs, side), 0) for test in pieces.atoms(sp.Rel)
        }
        decided = all(verdict in (sp.true, sp.false) for verdict in tests.values())
        return pieces.xreplace(tests) if decided else node

    branch = expression.replace(lambda node: isinstance(node, _BRANCHING), chosen)
    if branch.has(*_BRANCHING) or not all(
        isinstance(f, _SMOOTH) for f in branch.atoms(sp.Function)
    ):
        return None
    # A root or a logarithm of something that may vanish could hide a kink or a pole.
    bases = [p.base for p in branch.atoms(sp.Pow) if not (p.exp.is_Integer and p.exp > 0)]
    bases += [logarithm.args[0] for logarithm in branch.atoms(sp.log)]
    return branch if all(_signed(base, side).is_nonzero for base in bases) else None


def _unsigned(node: Any, sign: Any) -> Any:
    return sign * node.args[0] if isinstance(node, sp.Abs) else sign


def _factored(expression: Any) -> Any:
    degree = 1
    for exponent in {power.exp for power in expression.atoms(sp.Pow)}:
        degree = max([degree, *(max(abs(r.p), r.q) for r in exponent.atoms(sp.Rational))])
    small = degree <= _MAX_DEGREE and sp.count_ops(expression) <= 4 * _MAX_OPERATIONS
    return sp.factor(expression) if small and not expression.has(sp.exp) else expression


def _signed(expression: Any, side: Any) -> Any:
    """An expression with the same sign on that side, in a form where SymPy may see it."""
    return expression if expression.is_positive else _factored(expression.subs(_T, side))


def _joins_convexly(below: Any, above: Any) -> bool:
    step = above - below
    return bool(step.subs(_T, 1).is_zero and step.diff(_T).subs(_T, 1).is_nonnegative)


def _limit(expression: Any, point: Any, side: str) -> Any:
    try:
        return sp.limit(expression, _T, point, side)
    except (NotImplementedError, sp.PoleError, RecursionError):
        return sp.nan
