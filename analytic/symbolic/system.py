"""Equations with a known approximate solution: solved exactly by a few rules, or to any digits."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import combinations
from typing import Any

import sympy as sp
from mpmath.libmp import prec_to_dps

from analytic.symbolic.algebra import expanded, simplified
from analytic.symbolic.cases import with_piecewise
from analytic.symbolic.precise import compiled, number
from analytic.symbolic.reals import Context, Real, context
from analytic.symbolic.special import Phi, probit

# A coincidence to this many digits counts as an identity.
_IDENTITY_DIGITS = 30
_LARGEST_DENOMINATOR = 1000
_JACOBIAN_DIGITS = 16


@dataclass(frozen=True)
class System:
    zeros: tuple[sp.Expr, ...]
    unknowns: tuple[sp.Symbol, ...]
    guess: tuple[float, ...]

    def solution(self, digits: int) -> dict[sp.Symbol, sp.Float]:
        return _newton(self, 20 * (digits // 20 + 1))

    def closed_forms(self, scores: list[sp.Symbol]) -> dict[sp.Symbol, sp.Expr]:
        """Each unknown as an exact expression, or else as a `Root`. `scores` are values of Z."""
        values, known = self.solution(_IDENTITY_DIGITS), {}
        for symbol in scores:
            level = Phi(values[symbol]).evalf(_IDENTITY_DIGITS + 5)
            fraction = sp.Rational(Fraction(float(level)).limit_denominator(_LARGEST_DENOMINATOR))
            if 0 < fraction < 1 and _coincide(level, fraction):
                known[symbol] = probit(fraction)
        for first, second in combinations([one for one in scores if one not in known], 2):
            if _coincide(values[first], -values[second]):
                known[first] = -second
        while len(known) < len(self.unknowns):
            found = self._isolated(known, values) or self._linear(known)
            if not found:
                symbol = next(one for one in (*scores, *self.unknowns) if one not in known)
                found = {symbol: Root(self, symbol)}
            known = {one: value.xreplace(found) for one, value in known.items()} | found
        return {symbol: known[symbol] for symbol in self.unknowns}

    def _linear(self, known: dict[sp.Symbol, sp.Expr]) -> dict[sp.Symbol, sp.Expr]:
        """Whatever the equations that have become linear determine."""
        unknowns = [one for one in self.unknowns if one not in known]
        sides = [expanded(zero.xreplace(known)) for zero in self.zeros]
        linear = [
            side
            for side in sides
            if side.free_symbols
            and not side.has(Root, sp.Integral)
            and all(_is_linear(term) for term in sp.Add.make_args(side))
        ]
        solved = next(iter(sp.linsolve(linear, unknowns)), ()) if linear else ()
        return {one: x for one, x in zip(unknowns, solved, strict=False) if not x.free_symbols}

    def _isolated(
        self, known: dict[sp.Symbol, sp.Expr], values: dict[sp.Symbol, sp.Float]
    ) -> dict[sp.Symbol, sp.Expr] | None:
        """An unknown that is alone in its equation, and occurs there once."""
        for zero in self.zeros:
            side, other = expanded(zero.xreplace(known)), sp.S.Zero
            if len(side.free_symbols) != 1 or side.has(Root, sp.Integral):
                continue
            (symbol,) = side.free_symbols
            while side != symbol and (step := _undone(side, other, symbol, values)):
                side, other = step
            if side == symbol and _coincide(other.evalf(_IDENTITY_DIGITS + 5), values[symbol]):
                return {symbol: simplified(other)}
        return None


def _is_linear(term: sp.Expr) -> bool:
    coefficient, rest = term.as_coeff_Mul()
    return not term.free_symbols or (coefficient.is_Rational and rest.is_Symbol)


def _coincide(first: sp.Expr, second: sp.Expr) -> bool:
    gap = sp.N(first - second, 5)
    return bool(gap.is_Number and gap.is_finite and abs(gap) < sp.Float(10) ** -_IDENTITY_DIGITS)


def _undone(
    side: sp.Expr, other: sp.Expr, symbol: sp.Symbol, values: dict[sp.Symbol, sp.Float]
) -> tuple[sp.Expr, sp.Expr] | None:
    """side = other, with the outermost operation on the symbol moved across."""
    if sum(part.has(symbol) for part in side.args) != 1:
        side = sp.factor_terms(
            sp.collect(side, [a for a in side.atoms(sp.Function) if a.has(symbol)])
        )
    inner = [part for part in side.args if part.has(symbol)]
    if len(inner) != 1:
        return None
    (part,) = inner
    if side.is_Add:
        return part, other - (side - part)
    if side.is_Mul:
        return part, other / (side / part)
    if side.is_Pow and part == side.base:
        return part, sp.sign(part.xreplace(values).evalf()) * abs(other) ** (1 / side.exp)
    inverse = {sp.exp: sp.log, sp.log: sp.exp, Phi: probit, probit: Phi}.get(side.func)
    return inverse and (part, inverse(simplified(other)))


@lru_cache(maxsize=64)
def _newton(system: System, digits: int) -> dict[sp.Symbol, sp.Float]:
    """Newton's method with one rough Jacobian, so that each step gains about as many digits."""
    ctx = context(digits + 15)

    nodes = sp.Tuple(*system.zeros).atoms(sp.Integral)
    start = dict(zip(system.unknowns, map(sp.Rational, system.guess), strict=True))
    integrals = {node: _with_moving_limits(ctx, node, start) for node in nodes}

    def named(point: Any) -> dict[sp.Symbol, sp.Float]:
        return {s: sp.Float(x._mpf_, ctx.dps) for s, x in zip(system.unknowns, point, strict=True)}

    def misses(point: Any) -> Any:
        values = named(point)
        values |= {
            node: sp.Float(integral(values)._mpf_, ctx.dps) for node, integral in integrals.items()
        }
        found = [zero.xreplace(values).evalf(ctx.dps - 8, maxn=ctx.dps) for zero in system.zeros]
        if not all(miss.is_Number and miss.is_finite for miss in found):
            raise _unsettled()
        return ctx.matrix([ctx.mpf(miss) for miss in found])

    point, count = ctx.matrix(system.guess), len(system.unknowns)
    if not count:
        return {}
    jacobian, last = None, ctx.inf
    for _ in range(digits // 4 + 20):
        miss = misses(point)
        if jacobian is None:
            nudge = ctx.mpf(10) ** -_JACOBIAN_DIGITS
            columns = [
                (misses(point + nudge * ctx.eye(count)[:, j]) - miss) / nudge for j in range(count)
            ]
            jacobian = ctx.matrix([[*column] for column in columns]).T
        try:
            step = ctx.lu_solve(jacobian, miss)
        except (ZeroDivisionError, ValueError, TypeError):
            break
        point, size = point - step, ctx.norm(step, ctx.inf)
        if size < ctx.mpf(10) ** -digits:
            return named(point)
        # The Jacobian is renewed until the point is as good as its differences.
        if size > 1e-7 or size > last / 1000:
            jacobian = None
        last = size
    raise _unsettled()


def _with_moving_limits(
    ctx: Context, integral: sp.Integral, start: dict[sp.Symbol, sp.Expr]
) -> Callable[[dict[sp.Symbol, sp.Float]], Real]:
    """The integral between its first limits, worked out once, and the short stretches they move."""
    variable, *limits = integral.limits[0]
    f, first = compiled(ctx, with_piecewise(integral.function), variable), integral.xreplace(start)
    base = ctx.mpf(first.evalf(ctx.dps - 10))
    moving = [(sign, end) for sign, end in zip((-1, 1), limits, strict=True) if end in start]

    def value(values: dict[sp.Symbol, sp.Float]) -> Real:
        stretches = (
            (sign, [number(ctx, start[end]), ctx.mpf(values[end])]) for sign, end in moving
        )
        return base + sum(
            sign * ctx.quad(f, ends, method="gauss-legendre") for sign, ends in stretches
        )

    return value


def _unsettled() -> ValueError:
    return ValueError(
        "the crossing points do not settle, as where the two quantile functions only touch; "
        "use solve1d"
    )


class Root(sp.AtomicExpr):  # type: ignore[misc]
    """One unknown of a system, as a number that `evalf` works out."""

    is_number = is_real = is_commutative = True
    system: System
    symbol: sp.Symbol

    def __new__(cls, system: System, symbol: sp.Symbol) -> "Root":
        root = super().__new__(cls)
        root.system, root.symbol = system, symbol
        return root

    def __getnewargs__(self) -> tuple[System, sp.Symbol]:
        return self.system, self.symbol

    def _hashable_content(self) -> tuple[Any, ...]:
        return self.symbol, *self.system.zeros

    def _eval_evalf(self, prec: int) -> sp.Float:
        return sp.Float(self.system.solution(prec_to_dps(prec))[self.symbol], precision=prec)

    def _sympystr(self, printer: Any) -> str:
        return str(self.symbol)

    def _latex(self, printer: Any) -> str:
        return printer._print(self.symbol)
