"""A derivation as text, as LaTeX and as a dictionary."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import sympy as sp

from analytic.symbolic import stationarity as general
from analytic.symbolic.special import z
from analytic.text import line, printable

if TYPE_CHECKING:
    from analytic.symbolic.result import Derivation

FIELDS = ("theta1", "theta2", "cost")
# A label, and what follows it: words, and expressions or relations.
Row = tuple[str, list[Any]]

_MEANINGS = {
    "Phi": "the standard normal CDF",
    "probit": "the standard normal quantile function",
    "Psi": "the CDF of h(Z)",
    "gammaincinv": "the gamma quantile function, of the shape and the lower tail",
    "gammainccinv": "the gamma quantile function, of the shape and the upper tail",
    "betaincinv": "the beta quantile function",
}
_LATEX_LABELS = {"theta1": r"\theta_1^*", "theta2": r"\theta_2^*", "cost": "W_2^2"}
_LATEX_ESCAPES = {ord(c): rf"\{c}" for c in "_%&#${}"} | {ord(c): rf"\{c}{{}}" for c in "^~"}


def _equal(left: Any, right: Any) -> sp.Eq:
    return sp.Eq(sp.Symbol(left) if isinstance(left, str) else left, right, evaluate=False)


def _steps() -> Iterator[Row]:
    point = general.stationary_point()
    yield "pairing", ["Case I pairs equal ranks of X and h(Z), Case II opposite ranks"]
    yield "", ["the covariance of the pair is", general.c]
    yield "objective", [point.objective]
    yield "stationarity", [_equal(point.gradient[0], 0)]
    yield "", [_equal(point.gradient[1], 0)]
    yield "solution", [_equal(general.theta1, point.theta1)]
    yield "", [_equal(general.theta2, point.theta2)]
    yield "least cost", [point.cost]
    yield "Case I saves", [point.saving]
    yield "Case I if", [sp.Ge(point.case_test, 0)]


def _rows(result: "Derivation", steps: bool) -> Iterator[Row]:
    name = printable(result.h)
    yield "generator", [f"theta1 + theta2 * h(Z), h = {name}, Z standard normal"]
    if result.data:
        yield "data", [printable(result.data)]
    else:
        yield "data", ["any X with mean", general.mean_x, "and variance", general.var_x]
    if steps:
        yield "activation", [_equal(sp.Function("h")(z), result.activation.formula)]
        yield from _steps()
    if steps or not result.data:
        yield "covariances", [general.c_plus, "is Cov(Q_X(U), Q_h(U)), with U uniform"]
        yield "", [general.c_minus, "is Cov(Q_X(U), Q_h(1 - U))"]
        known = [(getattr(general, n), value) for n, value in result.moments._asdict().items()]
        for i, (symbol, value) in enumerate(pair for pair in known if pair[0] != pair[1]):
            yield "" if i else "moments", [_equal(symbol, value)]
    for field in FIELDS:
        yield field, [getattr(result, field)]
    if result.case is None:
        yield "case", ["I if", sp.Ge(result.case_test, 0, evaluate=False), "and otherwise II"]
    else:
        yield (
            "case",
            [f"{result.case} (theta2 is {'positive' if result.case == 'I' else 'negative'})"],
        )
    if result.unique is False:
        yield "not unique", ["the opposite sign of theta2 is just as close to the data"]
    if assumed := [x > 0 for x in dict.fromkeys(result.positive) if not x.is_positive]:
        yield "assuming", [sp.And(*assumed)]
    if steps or not result.data:
        yield "for q = 1", [result.sign_conditions[0]]
        yield "", [result.sign_conditions[1]]
        yield "", ["with sign(0) anywhere in [-1, 1], and Q_h(1 - u) in Case II"]


def _with_names(rows: list[Row]) -> list[Row]:
    """The rows with each unevaluated integral named, and then defined once at the end."""
    formulas = [part for _, parts in rows for part in parts if not isinstance(part, str)]
    nodes = [node for formula in formulas for node in sp.preorder_traversal(formula)]
    integrals = dict.fromkeys(n for n in nodes if isinstance(n, sp.Integral))
    ours = [integral for integral in integrals if type(integral) is not sp.Integral]
    names = {integral: sp.Symbol(f"I_{i}") for i, integral in enumerate(ours, 1)}

    def named(part: Any) -> Any:
        if isinstance(part, sp.Rel):
            return part.func(*map(named, part.args), evaluate=False)
        return part if isinstance(part, str) else part.xreplace(names)

    notes: list[list[Any]] = [[_equal(name, integral)] for integral, name in names.items()]
    shown = " ".join(map(str, formulas))
    notes += [
        [f"{name} is {meaning}"] for name, meaning in _MEANINGS.items() if f"{name}(" in shown
    ]
    rows = [(label, [named(part) for part in parts]) for label, parts in rows]
    return rows + [("" if i else "where", note) for i, note in enumerate(notes)]


def as_text(result: "Derivation", steps: bool) -> str:
    def shown(part: Any) -> str:
        return f"{part.lhs} = {part.rhs}" if isinstance(part, sp.Eq) else str(part)

    rows = _with_names(list(_rows(result, steps)))
    return "\n".join(line(label, " ".join(map(shown, parts))) for label, parts in rows)


def as_latex(result: "Derivation", steps: bool) -> str:
    def shown(part: Any) -> str:
        if isinstance(part, str):
            return rf"\text{{{part.translate(_LATEX_ESCAPES)}}}"
        return sp.latex(part, symbol_names={general.c_plus: "c_+", general.c_minus: "c_-"})

    lines = [
        (f"{_LATEX_LABELS[label]} &= " if label in FIELDS else rf"{shown(label)} &\quad ")
        + r"\ ".join(map(shown, parts))
        for label, parts in _with_names(list(_rows(result, steps)))
    ]
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"


def as_dict(result: "Derivation") -> dict[str, Any]:
    """Expressions and numbers are strings, since JSON's numbers would lose the digits."""
    fields = {field: getattr(result, field) for field in FIELDS}
    floats = {name: float(value) for name, value in fields.items() if value.is_Float}
    return {
        "h": result.h,
        "data": result.data,
        **{name: str(value) for name, value in fields.items()},
        "case": result.case,
        "unique": result.unique,
        "moments": {name: str(value) for name, value in result.moments._asdict().items()},
        "sign_conditions": [f"{equation.lhs} = 0" for equation in result.sign_conditions],
        "latex": {name: sp.latex(value) for name, value in fields.items()},
        "floats": {name: x if math.isfinite(x) else None for name, x in floats.items()} or None,
    }
