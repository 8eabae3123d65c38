"""The functions that SymPy lacks, or rewrites in ways that lose a tail's digits."""

import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import sympy as sp

from analytic.symbolic import inverses, normal
from analytic.symbolic.reals import Real, context

z = sp.Symbol("z", real=True)


class Special(sp.Function):  # type: ignore[misc]
    """A real function that `numeric(context, *arguments)` evaluates."""

    numeric: Any
    is_real = True
    latex_name = ""

    def _eval_evalf(self, prec: int) -> sp.Float | None:
        if self.free_symbols:
            return None
        value = _value(self, 40 * (prec // 120 + 2))
        return sp.Float(value._mpf_, precision=prec) if value else sp.S.Zero

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        name = self.latex_name or rf"\operatorname{{{type(self).__name__}}}"
        call = rf"{name}\left({', '.join(map(printer._print, self.args))}\right)"
        return call if exp is None else f"{call}^{{{exp}}}"


@lru_cache(maxsize=4096)
def _value(call: Special, digits: int) -> Real:
    """SymPy asks for the same value whenever it sorts, compares or simplifies."""
    ctx = context(digits)
    return call.numeric(ctx, *(ctx.mpf(x.evalf(digits)) for x in call.args))


class Phi(Special):
    """The standard normal distribution function."""

    latex_name = r"\Phi"
    numeric = staticmethod(normal.cdf)

    @classmethod
    def eval(cls, x: sp.Expr) -> sp.Expr | None:
        if isinstance(x, probit):
            return x.args[0]
        if isinstance(-x, probit):
            return 1 - (-x).args[0]
        return {sp.S.Zero: sp.S.Half, sp.oo: sp.S.One, -sp.oo: sp.S.Zero}.get(x)

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return phi(self.args[0])


class probit(Special):
    """The inverse of `Phi`."""

    latex_name = r"\Phi^{-1}"
    numeric = staticmethod(inverses.probit)

    @classmethod
    def eval(cls, p: sp.Expr) -> sp.Expr | None:
        if isinstance(p, Phi):
            return p.args[0]
        if p.is_Rational and 2 * p > 1:
            return -cls(1 - p)
        return {sp.S.Half: sp.S.Zero, sp.S.Zero: -sp.oo}.get(p)

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return 1 / phi(self)


class gammaincinv(Special):
    numeric = staticmethod(inverses.gammaincinv)


class gammainccinv(Special):
    numeric = staticmethod(inverses.gammainccinv)


class betaincinv(Special):
    numeric = staticmethod(inverses.betaincinv)


class stdtrit(Special):
    numeric = staticmethod(inverses.student_quantile)

    @classmethod
    def eval(cls, nu: sp.Expr, p: sp.Expr) -> sp.Expr | None:
        return sp.S.Zero if p == sp.S.Half else None


def phi(x: sp.Expr) -> sp.Expr:
    return sp.exp(-(x**2) / 2) / sp.sqrt(2 * sp.pi)


def erfc(x: sp.Expr) -> sp.Expr:
    return 2 * Phi(-sp.sqrt(2) * x)


def with_phi(expression: sp.Expr) -> sp.Expr:
    return expression.replace(sp.erfc, erfc).replace(sp.erf, lambda x: erfc(-x) - 1)


def with_erf(expression: sp.Expr) -> sp.Expr:
    return expression.replace(Phi, lambda x: (1 + sp.erf(x / sp.sqrt(2))) / 2)


def as_latex(expression: Any, names: Mapping[sp.Symbol, str] | None = None) -> str:
    """With each Greek letter in a user's symbol as its command, which any TeX engine knows."""
    spelt = {
        symbol: sp.latex(sp.Symbol("".join(map(_spelt, symbol.name))))
        for symbol in sp.S(expression).atoms(sp.Symbol)
        if not symbol.name.isascii()
    }
    return sp.latex(expression, symbol_names={**spelt, **(names or {})})


def _spelt(letter: str) -> str:
    name = unicodedata.name(letter, "x").split()[-1].replace("LAMDA", "LAMBDA")
    return letter if letter.isascii() else name.lower() if letter.islower() else name.title()
