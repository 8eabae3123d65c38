"""A `Piecewise` that stays inside its integral.

SymPy lifts the conditions of a real one out of any expression, even past the integral that binds
their variable, whenever it simplifies the expression or uses it in a condition.
"""

from typing import Any

import sympy as sp


class Cases(sp.Function):  # type: ignore[misc]
    is_real = True
    is_commutative = True

    def _eval_evalf(self, prec: int) -> None:
        """Only the integral around it evaluates it."""

    def _sympystr(self, printer: Any) -> str:
        return printer._print(sp.Piecewise(*self.args))

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        cases = printer._print(sp.Piecewise(*self.args))
        return cases if exp is None else rf"\left({cases}\right)^{{{exp}}}"


def with_cases(expression: sp.Expr) -> sp.Expr:
    return expression.replace(sp.Piecewise, lambda *pairs: Cases(*(sp.Tuple(*p) for p in pairs)))


def with_piecewise(expression: sp.Expr) -> sp.Expr:
    return expression.replace(Cases, sp.Piecewise)
