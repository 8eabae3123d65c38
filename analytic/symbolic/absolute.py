"""`derive` for q = 1: the sign conditions of one h and one law, and their solution."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import sympy as sp

from analytic.latex import Phrase
from analytic.laws.curve import Curve, DataLaw
from analytic.laws.family import Family
from analytic.laws.sorting import sort_sample
from analytic.laws.table import Table
from analytic.laws.tabulate import tabulate
from analytic.one_d.problem import Constraints
from analytic.one_d.w1.solver import solve_absolute
from analytic.symbolic import report
from analytic.symbolic.activation import Activation
from analytic.symbolic.algebra import simplified
from analytic.symbolic.crossings import Conditions, float_quantiles
from analytic.symbolic.laws import Law
from analytic.symbolic.stationarity import sign_conditions, theta1, theta2
from analytic.symbolic.system import Root, System
from analytic.symbolic.values import checked_digits, evaluated, with_parameters

# Below this share of the data's spread, the numerical optimum is taken for a perfect fit.
_PERFECT = 1e-9


@dataclass(frozen=True, repr=False)
class AbsoluteDerivation(report.Printed):
    """The optimum for q = 1 as SymPy expressions, or as SymPy numbers after `evalf`.

    Attributes:
        sign_conditions: Equations in θ and the unknowns: ∫σ = 0, ∫σ·Q_h = 0, and then what holds
            at each crossing.
        crossings: The value of each unknown. A crossing is at h(z_j), or at the level u_j inside an
            atom of h(Z). Where atoms of h(Z) and the data coincide, s_j is ∫σ over them.
        closed: Whether all of those are in closed form. The others are numbers that print as their
            names, and that `evalf` works out.
    """

    theta1: sp.Expr
    theta2: sp.Expr
    cost: sp.Expr
    case: str | None
    unique: bool | None
    activation: Activation
    law: Phrase | None
    sign_conditions: tuple[sp.Eq, ...] = ()
    crossings: dict[sp.Symbol, sp.Expr] = field(default_factory=dict)
    positive: tuple[sp.Expr, ...] = ()
    remark: str | None = None
    exact: "AbsoluteDerivation | None" = None

    q = 1

    @property
    def distance(self) -> sp.Expr:
        return self.cost

    @property
    def closed(self) -> bool:
        return not any(value.has(Root) for value in (self.exact or self).crossings.values())

    def evalf(
        self, digits: int = 15, subs: Mapping[Any, Any] | None = None
    ) -> "AbsoluteDerivation":
        """The same result as numbers. `subs` maps the parameters, or their names, to values."""
        checked_digits(digits)
        if self.exact:
            return self.exact.evalf(digits)
        if self.law is None:
            raise ValueError("the result has no numerical value without data; give its law")
        formulas = sp.Tuple(self.theta1, self.theta2, self.cost)
        values, law = with_parameters(formulas, subs, self.law, self.positive)
        fields = dict(zip(report.FIELDS, formulas.xreplace(values), strict=True))
        exact = replace(self, **fields, law=law, positive=())
        return replace(
            exact,
            exact=exact,
            crossings={name: evaluated(value, digits) for name, value in self.crossings.items()},
            **{name: evaluated(value, digits) for name, value in fields.items()},
        )

    def rows(self, steps: bool) -> Iterator[report.Row]:
        yield from self.opening(steps)
        if steps or self.law is None:
            yield from report.general_conditions(sign_conditions())
        if self.remark:
            yield "note", [self.remark]
        for i, equation in enumerate(self.sign_conditions):
            yield "" if i else "sign conditions", [equation]
        for i, (name, value) in enumerate(self.crossings.items()):
            shown = evaluated(value, 15) if value.has(Root) else value
            yield "" if i else "crossings", [sp.Eq(name, shown, evaluate=False)]
        yield from self.closing()

    def to_dict(self) -> dict[str, Any]:
        crossings = {
            str(name): str(evaluated(value, 15) if value.has(Root) else value)
            for name, value in self.crossings.items()
        }
        return report.as_dict(self) | {"crossings": crossings, "closed": self.closed}


def for_any_data(h: Activation) -> AbsoluteDerivation:
    """Two crossings are the fewest possible, and where they lie does not depend on the data."""
    first, second = sp.symbols("u_1 u_2", positive=True)
    data, generated = (sp.Function(name, real=True) for name in ("Q_X", "Q_h"))
    level = sp.Symbol("u", positive=True)
    slope = (data(second) - data(first)) / (generated(second) - generated(first))
    inner = sp.Integral(generated(level), (level, first, second))
    spread = sp.Integral(data(level), (level, 0, 1)) - 2 * sp.Integral(
        data(level), (level, first, second)
    )
    conditions = sp.Eq(second - first, sp.S.Half), sp.Eq(inner, h.mean / 2, evaluate=False)
    remark = "what follows is for Case I, if the quantile functions cross just twice"
    found = data(first) - slope * generated(first), slope, sp.Abs(spread, evaluate=False)
    return AbsoluteDerivation(*found, None, None, h, None, conditions, remark=remark)


def numerical_law(name: str, law: Law) -> DataLaw:
    """The data's standard form, as the numerical solver takes it."""
    if shapes := sp.Tuple(*(formula for _, formula in law.bands)).atoms(sp.Symbol) - law.variables:
        raise ValueError(
            f"for q = 1 the crossings depend on the shape of {name}; give "
            f"{min(map(str, shapes))} a number. Its location and scale may stay symbols"
        )
    if law.is_discrete:
        levels, values = zip(*law.quantiles, strict=True)
        masses = [high - low for low, high in zip((0, *levels), levels, strict=False)]
        return sort_sample(np.array(values, dtype=np.float64), np.array(masses, dtype=np.float64))
    found = tabulate(partial(float_quantiles, law))
    return Curve(Table(found.cells, finite_variance=found.finite_order == 2), 0.0, 1.0)


def for_law(h: Activation, family: Family, name: Phrase, law: Law) -> AbsoluteDerivation | None:
    """None if the family holds the data's law, so that the quantile functions never cross."""
    if not h.pieces:
        raise ValueError(f"the kinks or jumps of h = {h.name} have no closed form; use solve1d")
    data = numerical_law(name.text, law)
    best = solve_absolute(data, family.table, Constraints())
    if best.distance < _PERFECT * data.unit * data.mean_distance(data.median):
        return None
    shared = best.case, best.unique, h, name
    if best.theta2 == 0:
        median = min((x for _, x in law.quantiles), key=lambda x: abs(float(x) - best.theta1))
        starts = 0, *(level for level, _ in law.quantiles)
        cost = sum(
            (b - a) * abs(x - median) for a, (b, x) in zip(starts, law.quantiles, strict=False)
        )
        remark = "the best generator is a constant, at the data's median"
        location = law.location + law.scale * median
        return AbsoluteDerivation(
            location, sp.S.Zero, law.scale * cost, *shared, positive=law.positive, remark=remark
        )
    sign = 1 if best.case == "I" else -1
    conditions = Conditions(law if sign > 0 else law.negated(), h)
    conditions.find(family, sign * best.theta1, sign * best.theta2)
    a, b, system = _system(conditions, sign * best.theta1, sign * best.theta2)
    known = system.closed_forms(conditions.scores)
    a, b, cost = (simplified(x.xreplace(known)) for x in (a, b, conditions.cost))
    if abs(float(cost) - best.distance) > 1e-7 * best.distance + 1e-11:
        raise ValueError("two crossings lie too close together to tell apart; use solve1d")
    location, scale = law.location, sign * law.scale
    equations = [sp.Eq(zero, 0, evaluate=False) for zero in conditions.zeros]
    equations += [sp.Eq(theta1 + theta2 * t, location + scale * x) for t, x in conditions.meetings]
    return AbsoluteDerivation(
        location + scale * a,
        scale * b,
        law.scale * cost,
        *shared,
        tuple(equations),
        known,
        law.positive,
    )


def _system(conditions: Conditions, a: float, b: float) -> tuple[sp.Expr, sp.Expr, System]:
    """θ from two of the meetings, and the equations that are left for the crossings alone."""
    values = {symbol: sp.Float(guess) for symbol, guess in conditions.guesses.items()}
    meetings = sorted(conditions.meetings, key=lambda pair: abs(float(pair[0].xreplace(values))))
    # Where fewer than two meetings pin θ down, a whole range is optimal.
    slope, (t0, x0) = (
        sp.Rational(repr(b)),
        meetings.pop(0) if meetings else (0, sp.Rational(repr(a))),
    )
    if apart := [pair for pair in meetings if pair[0] != t0]:
        meetings.remove(apart[0])
        slope = (apart[0][1] - x0) / (apart[0][0] - t0)
    zeros = *conditions.zeros, *(x0 + slope * (t - t0) - x for t, x in meetings)
    unknown = tuple(zero for zero in zeros if zero.free_symbols)
    return (
        x0 - slope * t0,
        slope,
        System(unknown, tuple(values), tuple(conditions.guesses.values())),
    )
