"""A derivation as text, as LaTeX and as a dictionary."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import sympy as sp

from analytic.latex import Phrase, aligned, words
from analytic.symbolic import stationarity as general
from analytic.symbolic.activation import Activation
from analytic.symbolic.special import as_latex, z
from analytic.text import line, printable

FIELDS = ("theta1", "theta2", "cost")
# A label, and what follows it: words, phrases, and expressions or relations.
Row = tuple[Any, list[Any]]

_MEANINGS = {
    "Phi": "the standard normal CDF",
    "probit": "the standard normal quantile function",
    "Psi": "the CDF of the activation's output",
    "gammaincinv": "the gamma quantile function, of the shape and the lower tail",
    "gammainccinv": "the gamma quantile function, of the shape and the upper tail",
    "stdtrit": "Student's quantile function, of the degrees of freedom and the lower tail",
    "betaincinv": "the beta quantile function",
}
_LATEX_NAMES = {"Phi": r"\Phi", "probit": r"\Phi^{-1}", "Psi": r"\Psi"}
_SYMBOLS = {general.c_plus: "c_+", general.c_minus: "c_-"}
_THETA2 = Phrase("theta2", r"\theta_2")


def _equal(left: Any, right: Any) -> sp.Eq:
    return sp.Eq(sp.Symbol(left) if isinstance(left, str) else left, right, evaluate=False)


def quadratic_steps() -> Iterator[Row]:
    point = general.stationary_point()
    yield (
        "pairing",
        [
            "Case I pairs equal ranks of",
            Phrase("X and h(Z),", r"X \text{ and } h(Z),"),
            "Case II opposite ranks",
        ],
    )
    yield "", ["the covariance of the pair is", general.c]
    yield "objective", [point.objective]
    yield "stationarity", [_equal(point.gradient[0], 0)]
    yield "", [_equal(point.gradient[1], 0)]
    yield "solution", [_equal(general.theta1, point.theta1)]
    yield "", [_equal(general.theta2, point.theta2)]
    yield "least cost", [point.cost]
    yield "Case I saves", [point.saving]
    yield "Case I if", [sp.Ge(point.case_test, 0)]


def moments(values: dict[str, sp.Expr]) -> Iterator[Row]:
    same, opposite = (
        Phrase(f"is Cov(Q_X(U), Q_h({level}))", rf"= \operatorname{{Cov}}(Q_X(U), Q_h({level}))")
        for level in ("U", "1 - U")
    )
    yield (
        "covariances",
        [general.c_plus, same, Phrase("with U uniform", r"\text{with } U \text{ uniform}")],
    )
    yield "", [general.c_minus, opposite]
    known = [(getattr(general, name), value) for name, value in values.items()]
    for i, (symbol, value) in enumerate(pair for pair in known if pair[0] != pair[1]):
        yield "" if i else "moments", [_equal(symbol, value)]


def general_conditions(conditions: Sequence[sp.Eq]) -> Iterator[Row]:
    yield Phrase("for q = 1", r"\text{for } q = 1"), [conditions[0]]
    yield "", [conditions[1]]
    freedom = Phrase("sign(0) anywhere in [-1, 1],", r"\operatorname{sign}(0) \in [-1, 1],")
    yield "", ["with", freedom, "and", Phrase("Q_h(1 - u)", "Q_h(1 - u)"), "in Case II"]


class Printed(ABC):
    """What the results for both orders share."""

    q: ClassVar[int]
    theta1: sp.Expr
    theta2: sp.Expr
    cost: sp.Expr
    activation: Activation
    law: Phrase | None
    case: str | None
    unique: bool | None
    positive: tuple[sp.Expr, ...]

    @property
    def h(self) -> str:
        return self.activation.name

    @property
    def data(self) -> str | None:
        return self.law and self.law.text

    @abstractmethod
    def rows(self, steps: bool) -> Iterator[Row]: ...

    def opening(self, steps: bool) -> Iterator[Row]:
        activation = _equal(sp.Function("h")(z), self.activation.formula)
        text = f"theta1 + theta2 * h(Z), h = {printable(self.h)}, Z standard normal"
        latex = r", \quad ".join(
            [r"\theta_1 + \theta_2 h(Z)", as_latex(activation), r"Z \sim \mathcal{N}(0, 1)"]
        )
        yield "generator", [Phrase(text, latex)]
        if self.law:
            yield "data", [Phrase(printable(self.law.text), rf"X \sim {self.law.latex}")]
        else:
            known = (
                ["with mean", general.mean_x, "and variance", general.var_x] if self.q == 2 else []
            )
            yield "data", ["any", sp.Symbol("X"), *known]
        if steps:
            yield "activation", [activation]

    def closing(self, undecided: list[Any] | None = None) -> Iterator[Row]:
        """`undecided` says which case holds, if the parameters decide that."""
        for field in FIELDS:
            yield field, [getattr(self, field)]
        if self.case:
            sign, relation = ("positive", ">") if self.case == "I" else ("negative", "<")
            meaning = Phrase(f"(theta2 is {sign})", rf"(\theta_2 {relation} 0)")
            yield "case", [self.case, meaning] if self.theta2 != 0 else [self.case]
        elif undecided:
            yield "case", undecided
        if self.unique is False:
            other = ["the opposite sign of", _THETA2] if self.q == 2 else ["another generator"]
            yield "not unique", [*other, "is just as close to the data"]
        if assumed := [x > 0 for x in dict.fromkeys(self.positive) if not x.is_positive]:
            yield "assuming", [sp.And(*assumed)]

    def text(self, steps: bool = False) -> str:
        def shown(part: Any) -> str:
            if isinstance(part, Phrase):
                return part.text
            return f"{part.lhs} = {part.rhs}" if isinstance(part, sp.Eq) else str(part)

        rows = _with_names(list(self.rows(steps)))
        return "\n".join(line(shown(label), " ".join(map(shown, parts))) for label, parts in rows)

    def latex(self, steps: bool = False) -> str:
        """An `aligned` block, to put inside an equation. It needs only amsmath."""

        def shown(part: Any) -> str:
            if isinstance(part, Phrase):
                return part.latex
            return words(part) if isinstance(part, str) else as_latex(part, _SYMBOLS)

        results = {
            "theta1": r"\theta_1^*",
            "theta2": r"\theta_2^*",
            "cost": "W_2^2" if self.q == 2 else "W_1",
        }
        return aligned(
            (f"{results[label]} &= " if label in FIELDS else rf"{shown(label)} &\quad ")
            + r"\ ".join(map(shown, parts))
            for label, parts in _with_names(list(self.rows(steps)))
        )

    def __repr__(self) -> str:
        return self.text()

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"


def _with_names(rows: list[Row]) -> list[Row]:
    """The rows with each unevaluated integral named, and then defined once at the end."""
    formulas = [part for _, parts in rows for part in parts if not isinstance(part, str | Phrase)]
    nodes = [node for formula in formulas for node in sp.preorder_traversal(formula)]
    integrals = dict.fromkeys(n for n in nodes if isinstance(n, sp.Integral))
    ours = [integral for integral in integrals if type(integral) is not sp.Integral]
    names = {integral: sp.Symbol(f"I_{i}") for i, integral in enumerate(ours, 1)}

    def named(part: Any) -> Any:
        if isinstance(part, sp.Rel):
            return part.func(*map(named, part.args), evaluate=False)
        return part if isinstance(part, str | Phrase) else part.xreplace(names)

    notes: list[list[Any]] = [[_equal(name, integral)] for integral, name in names.items()]
    shown = " ".join(map(str, formulas))
    notes += [
        [Phrase(name, _LATEX_NAMES.get(name, rf"\operatorname{{{name}}}")), f"is {meaning}"]
        for name, meaning in _MEANINGS.items()
        if f"{name}(" in shown
    ]
    rows = [(label, [named(part) for part in parts]) for label, parts in rows]
    return rows + [("" if i else "where", note) for i, note in enumerate(notes)]


def as_dict(result: Any) -> dict[str, Any]:
    """Expressions and numbers are strings, since JSON's numbers would lose the digits."""
    fields = {field: getattr(result, field) for field in FIELDS}
    floats = {name: float(value) for name, value in fields.items() if value.is_Float}
    return {
        "h": result.h,
        "data": result.data,
        "q": result.q,
        **{name: str(value) for name, value in fields.items()},
        "case": result.case,
        "unique": result.unique,
        "sign_conditions": [
            f"{equation.lhs} = {equation.rhs}" for equation in result.sign_conditions
        ],
        "latex": {name: as_latex(value) for name, value in fields.items()},
        "floats": {name: x if math.isfinite(x) else None for name, x in floats.items()} or None,
    }
