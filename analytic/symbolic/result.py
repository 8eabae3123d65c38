"""The result of `derive`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import sympy as sp

from analytic.latex import Phrase
from analytic.symbolic import report
from analytic.symbolic import stationarity as general
from analytic.symbolic.activation import Activation
from analytic.symbolic.algebra import simplified
from analytic.symbolic.values import checked_digits, evaluated, sign_of, with_parameters


class Moments(NamedTuple):
    mean_h: sp.Expr
    var_h: sp.Expr
    mean_x: sp.Expr
    var_x: sp.Expr
    c_plus: sp.Expr
    c_minus: sp.Expr


@dataclass(frozen=True, repr=False)
class Derivation(report.Printed):
    """The optimum for q = 2 as SymPy expressions, or as SymPy numbers after `evalf`.

    `case` and `unique` are None where they depend on the parameters; θ and the cost are then
    piecewise. Case I holds where `case_test` ≥ 0, and ties with Case II where it is 0.
    """

    theta1: sp.Expr
    theta2: sp.Expr
    cost: sp.Expr
    case: str | None
    unique: bool | None
    case_test: sp.Expr
    moments: Moments
    activation: Activation
    law: Phrase | None
    positive: tuple[sp.Expr, ...]  # what the parameters must keep positive
    exact: "Derivation | None" = None  # what these numbers were rounded from

    q = 2

    @classmethod
    def at(
        cls,
        h: Activation,
        data: Phrase | None,
        moments: Moments,
        lead: sp.Expr,
        positive: tuple[sp.Expr, ...],
    ) -> "Derivation":
        """The stationary point of the better sign of θ2. `lead` has the sign of c₊ + c₋."""
        sign = sign_of(lead)
        if sign is None:
            test = sp.Ge(lead, 0, evaluate=False)
            pairs = zip(_branch(moments, 1), _branch(moments, -1), strict=True)
            theta1, theta2, cost = (sp.Piecewise((a, test), (b, True)) for a, b in pairs)
            return cls(theta1, theta2, cost, None, None, lead, moments, h, data, positive)
        theta1, theta2, cost = _branch(moments, sign)
        case, lead = "II" if sign < 0 else "I", sp.Integer(sign)
        return cls(theta1, theta2, cost, case, sign != 0, lead, moments, h, data, positive)

    @property
    def distance(self) -> sp.Expr:
        return sp.sqrt(self.cost)

    @property
    def sign_conditions(self) -> tuple[sp.Eq, sp.Eq]:
        """The two equations that the optimum for q = 1 satisfies when θ2 ≥ 0."""
        return general.sign_conditions()

    def evalf(self, digits: int = 15, subs: Mapping[Any, Any] | None = None) -> "Derivation":
        """The same result as numbers. `subs` maps the parameters, or their names, to values."""
        checked_digits(digits)
        if self.exact:
            return self.exact.evalf(digits)
        values, data = with_parameters(sp.Tuple(*self.moments), subs, self.law, self.positive)
        moments = Moments(*(x.xreplace(values) for x in self.moments))
        exact = self.at(self.activation, data, moments, self.case_test.xreplace(values), ())
        return replace(
            exact,
            exact=exact,
            **{name: evaluated(getattr(exact, name), digits) for name in report.FIELDS},
            moments=Moments(*(evaluated(x, digits) for x in moments)),
        )

    def rows(self, steps: bool) -> Iterator[report.Row]:
        yield from self.opening(steps)
        if steps:
            yield from report.quadratic_steps()
        if steps or not self.law:
            yield from report.moments(self.moments._asdict())
        test = sp.Ge(self.case_test, 0, evaluate=False)
        yield from self.closing(["I if", test, "and otherwise II"])
        if steps or not self.law:
            yield from report.general_conditions(self.sign_conditions)

    def to_dict(self) -> dict[str, Any]:
        moments = {name: str(value) for name, value in self.moments._asdict().items()}
        return report.as_dict(self) | {"moments": moments}


def _branch(moments: Moments, sign: int) -> list[sp.Expr]:
    c = moments.c_minus if sign < 0 else moments.c_plus
    point = general.stationary_point()
    values = {getattr(general, name): value for name, value in moments._asdict().items()}
    found = (getattr(point, name).xreplace(values | {general.c: c}) for name in report.FIELDS)
    return [simplified(expression) for expression in found]
