"""The SymPy back end of formulas.

SymPy works out whatever it is given, 9**9**9 included, so each step is bounded before it runs.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import sympy as sp

from analytic.formulas.formula import FUNCTIONS, Backend

MAX_NODES = 300
_MAX_BITS = 20_000
_MAX_MAGNITUDE = sp.Float("1e308")


def checked(expression: sp.Expr) -> sp.Expr:
    """The expression, if it is small enough to work on and any constant is a real number."""
    if any(True for _ in islice(sp.preorder_traversal(expression), MAX_NODES, None)):
        raise ValueError(f"the formula is too long to derive with; the limit is {MAX_NODES} parts")
    if isinstance(expression, sp.Expr) and expression.is_number:
        size = abs(value := expression.evalf())
        if not value.is_real:
            raise ValueError(f"the formula holds {expression}, which is not a finite real number")
        if size > _MAX_MAGNITUDE or (size and 1 / size > _MAX_MAGNITUDE):
            raise ValueError("the formula holds a number too large or small; keep within 1e±308")
    return expression


def _check_power(base: sp.Expr, exponent: sp.Expr) -> None:
    bits = sum(max(abs(r.p), r.q).bit_length() for r in base.atoms(sp.Rational))
    if any(abs(r.p) * bits > _MAX_BITS for r in exponent.atoms(sp.Rational)):
        raise ValueError(
            "a power in the formula is too large to work out exactly; "
            "use a smaller exponent, or one with fewer digits"
        )


def _power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    if base == sp.E:
        return _exp(exponent)
    _check_power(base, exponent)
    return base**exponent


def _exp(exponent: sp.Expr) -> sp.Expr:
    for logarithm in exponent.atoms(sp.log):  # SymPy turns exp(n*log(b)) into b**n
        _check_power(logarithm.args[0], exponent.xreplace({logarithm: sp.Dummy()}))
    return sp.exp(exponent)


def bounded(operation: Callable[..., sp.Expr]) -> Callable[..., "Bounded"]:
    return lambda *operands: Bounded(checked(operation(*(o.expression for o in operands))))


@dataclass(frozen=True)
class Bounded:
    """A SymPy expression whose operators check their results."""

    expression: sp.Expr

    __add__ = bounded(operator.add)
    __sub__ = bounded(operator.sub)
    __mul__ = bounded(operator.mul)
    __truediv__ = bounded(operator.truediv)
    __pow__ = bounded(_power)
    __neg__ = bounded(operator.neg)
    __pos__ = bounded(operator.pos)
    __lt__ = bounded(operator.lt)
    __le__ = bounded(operator.le)
    __gt__ = bounded(operator.gt)
    __ge__ = bounded(operator.ge)


def exact(expression: Any) -> sp.Expr:
    """The expression with each decimal as the fraction that it spells."""
    decimals = expression.atoms(sp.Float)
    return expression.xreplace({x: sp.Rational(str(checked(x))) for x in decimals})


_NOT_BY_NAME = {
    "exp": _exp,
    "expm1": lambda x: _exp(x) - 1,
    "log1p": lambda x: sp.log(1 + x),
    "cbrt": lambda x: sp.sign(x) * sp.cbrt(abs(x)),  # SymPy's own is complex below zero
    "abs": sp.Abs,
    "ceil": sp.ceiling,
    "max": sp.Max,
    "min": sp.Min,
    "where": lambda condition, a, b: sp.Piecewise((a, condition), (b, True)),
}
SYMPY: Backend = {
    **{name: bounded(_NOT_BY_NAME.get(name) or getattr(sp, name)) for name in FUNCTIONS},
    "number": lambda value: Bounded(sp.Rational(str(value + 0))),
    "pi": Bounded(sp.pi),
    "e": Bounded(sp.E),
}
