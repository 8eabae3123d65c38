"""SymPy expressions as fast mpmath functions of one variable."""

import operator
from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any

import sympy as sp

from analytic.symbolic.reals import Context, Function, Real
from analytic.symbolic.special import Special

# Beyond this, exp counts as 0 or infinity: mpmath would carry a tower of exponents for ever.
_LARGEST_EXPONENT = 20_000


def _exp(ctx: Context, x: Real) -> Real:
    return ctx.exp(x if abs(x) < _LARGEST_EXPONENT else x * ctx.inf)


def _power(ctx: Context, base: Real, exponent: Real) -> Real:
    if abs(exponent) < 1000:
        return base**exponent
    return ctx.sign(base) ** exponent * _exp(ctx, exponent * ctx.log(abs(base)))


def _operations(ctx: Context) -> dict[type, Callable[..., Any]]:
    return {
        sp.Add: lambda *terms: reduce(operator.add, terms),
        sp.Mul: lambda *factors: reduce(operator.mul, factors),
        sp.Pow: partial(_power, ctx),
        sp.exp: partial(_exp, ctx),
        sp.sinh: lambda x: ctx.sinh(x) if abs(x) < 1 else (_exp(ctx, x) - _exp(ctx, -x)) / 2,
        sp.cosh: lambda x: (_exp(ctx, x) + _exp(ctx, -x)) / 2,
        sp.Abs: abs,
        sp.Max: max,
        sp.Min: min,
        sp.ceiling: ctx.ceil,
        sp.Ei: ctx.ei,
        sp.uppergamma: ctx.gammainc,
        sp.StrictLessThan: operator.lt,
        sp.LessThan: operator.le,
        sp.StrictGreaterThan: operator.gt,
        sp.GreaterThan: operator.ge,
    }


def number(ctx: Context, constant: sp.Expr) -> Real:
    value = constant.evalf(ctx.dps + 5)
    if value.is_infinite and value.is_extended_real:
        return ctx.inf if value > 0 else -ctx.inf
    return ctx.mpf(value) if value.is_real else ctx.nan


def compiled(
    ctx: Context,
    expression: sp.Expr,
    variable: sp.Symbol,
    known: Mapping[sp.Expr, Function] | None = None,
) -> Function:
    """The expression as a function, which is nan wherever it is not a real number."""
    operations = _operations(ctx)
    built: dict[sp.Expr, Function] = {variable: lambda x: x, **(known or {})}

    def build(node: sp.Expr) -> Function:
        if node not in built:
            built[node] = _remembering(build_anew(node))
        return built[node]

    def build_anew(node: sp.Expr) -> Function:
        if not node.has(variable):
            constant = True if node == sp.true else number(ctx, node)
            return lambda x: constant
        if isinstance(node, sp.Piecewise):
            branches = [(build(value), build(test)) for value, test in node.args]
            return lambda x: next(value(x) for value, test in branches if test(x))
        if isinstance(node, Special):
            operation: Any = partial(node.numeric, ctx)
        else:
            operation = operations.get(node.func) or getattr(ctx, node.func.__name__, None)
        if operation is None:
            raise ValueError(f"derive cannot work with {node.func.__name__}; use solve1d")
        operands = [build(operand) for operand in node.args]
        return lambda x: operation(*[operand(x) for operand in operands])

    function = build(expression)

    def real_valued(x: Real) -> Real:
        try:
            value = function(x)
        except ZeroDivisionError:
            return ctx.nan
        return ctx.nan if isinstance(value, ctx.mpc) else value

    return real_valued


def _remembering(function: Function) -> Function:
    """Keep the last value, so that a part that occurs twice is worked out once."""
    last: list[Real] = [None, None]

    def remembered(x: Real) -> Real:
        if x is not last[0]:
            last[:] = x, function(x)
        return last[1]

    return remembered
