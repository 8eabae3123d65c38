"""The grammar of distributions, such as "gamma(2, scale=3)", for SciPy and SymPy alike.

A law is written with SciPy's name and parameters, or with a textbook's. Either way it is read as
SciPy's. The text is never executed.
"""

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from analytic.formulas.formula import CONSTANTS, OPERATORS, Backend
from analytic.formulas.numeric import NUMPY
from analytic.formulas.syntax import parse_expression, suggestion

# Each textbook form with its defaults, and the same law with all of SciPy's parameters in order.
_TEXTBOOK = {
    "norm(mu=0, sigma=1)": "norm(loc=mu, scale=sigma)",
    "uniform(left=0, right=1)": "uniform(loc=left, scale=right - left)",
    "exponential(rate=1)": "expon(loc=0, scale=1 / rate)",
    "laplace(mu=0, scale=1)": "laplace(loc=mu, scale=scale)",
    "logistic(mu=0, scale=1)": "logistic(loc=mu, scale=scale)",
    "cauchy(mu=0, scale=1)": "cauchy(loc=mu, scale=scale)",
    "lognormal(mu=0, sigma=1)": "lognorm(s=sigma, loc=0, scale=exp(mu))",
    "gamma(shape, scale=1)": "gamma(a=shape, loc=0, scale=scale)",
    "chisquared(df)": "chi2(df=df, loc=0, scale=1)",
    "beta(a, b)": "beta(a=a, b=b, loc=0, scale=1)",
    "studentt(df)": "t(df=df, loc=0, scale=1)",
    "weibull(scale, shape)": "weibull_min(c=shape, loc=0, scale=scale)",
    "rayleigh(sigma=1)": "rayleigh(loc=0, scale=sigma)",
    "pareto(least, shape)": "pareto(b=shape, loc=0, scale=least)",
    "bernoulli(p)": "bernoulli(p=p, loc=0)",
    "binomial(n, p)": "binom(n=n, p=p, loc=0)",
    "rademacher()": "rademacher()",  # which SciPy lacks
}
_SYNONYMS = {"normal": "norm", "gaussian": "norm"}
_PLACING = {"loc": ast.Constant(0), "scale": ast.Constant(1)}
_LOCATIONS = ("mu", "left", "right", "loc")
_FUNCTIONS = ("sqrt", "exp", "log")

Nodes = Mapping[str, ast.expr]


@dataclass(frozen=True)
class _Form:
    """One way to write a law: its parameters, and SciPy's `family` and parameters in those."""

    defaults: Mapping[str, ast.expr | None]
    family: str
    translation: Nodes


@dataclass(frozen=True)
class WrittenLaw:
    """A law as the user wrote it, with each argument under its parameter's name."""

    name: str
    given: Nodes
    form: _Form

    @property
    def family(self) -> str:
        """The law's name in `scipy.stats`."""
        return self.form.family

    @property
    def positive_symbols(self) -> set[str]:
        """The names that occur in a scale or a shape."""
        scales = [node for parameter, node in self.given.items() if parameter not in _LOCATIONS]
        return {n.id for node in scales for n in ast.walk(node) if isinstance(n, ast.Name)}

    def parameters(self, backend: Backend, symbol: Callable[[str], Any]) -> dict[str, Any]:
        """SciPy's parameters, computed by a back end of formulas. `symbol` gives a name's value."""
        nodes = {name: self.given.get(name, node) for name, node in self.form.defaults.items()}
        values = {name: _value(node, backend, symbol) for name, node in nodes.items()}
        return {
            name: _value(node, backend, values.__getitem__)
            for name, node in self.form.translation.items()
        }

    def numbers(self) -> dict[str, float]:
        """SciPy's parameters, where the text has no symbols."""
        values = _computed(lambda: self.parameters(NUMPY, _no_symbol), str(self))
        return {name: float(value) for name, value in values.items()}

    def __str__(self) -> str:
        listed = ", ".join(f"{name}={ast.unparse(node)}" for name, node in self.given.items())
        return f"{self.name}({listed})"


def parse_law(text: str) -> list[tuple[float, WrittenLaw]]:
    """One law, or the weighted parts of a mixture such as "0.3*norm(-3, 1) + 0.7*expon"."""
    tree = parse_expression(re.sub(r"\blambda\b", "lamda", text))  # SymPy's spelling of λ
    if not isinstance(tree, ast.BinOp):
        return [(1.0, _only(_readings(tree)))]
    parts = _weighted(tree)
    weights = [weight for weight, _ in parts]
    # Otherwise 2*norm would pass for a rescaled normal.
    if min(weights) <= 0 or not abs(sum(weights) - 1) < 1e-9:
        raise ValueError(
            "a mixture's weights must be positive and add up to 1; to rescale, use scale="
        )
    return parts


def with_parameter_names(text: str) -> str:
    """The text as it is read, which shows that expon(2) has loc=2."""
    parts = parse_law(text)
    return " + ".join(f"{w:g} * {law}" if len(parts) > 1 else str(law) for w, law in parts)


def as_scipy_reads(text: str) -> str:
    """Text that is known to be in SciPy's order, with names where a textbook's would differ."""

    class Namer(ast.NodeTransformer):
        def visit_Call(self, node: ast.Call) -> ast.expr:
            readings = _readings(node)
            return parse_expression(str(readings[0])) if len(readings) > 1 else node

    try:
        parse_law(text)
    except ValueError:
        return ast.unparse(Namer().visit(parse_expression(text)))
    return text


def _only(readings: list[WrittenLaw]) -> WrittenLaw:
    if len(readings) > 1:
        raise ValueError(
            "SciPy and textbooks read these numbers as different laws; name the parameters, as in "
            + " or ".join(map(str, readings))
        )
    return readings[0]


def _weighted(node: ast.expr) -> list[tuple[float, WrittenLaw]]:
    match node:
        case ast.BinOp(left, ast.Add(), right):
            return _weighted(left) + _weighted(right)
        case ast.BinOp(factor, ast.Mult(), law):
            weight = _computed(lambda: _value(factor, NUMPY, _no_symbol), ast.unparse(factor))
            return [(float(weight), _only(_readings(law)))]
    raise _unreadable(node)


def _readings(node: ast.expr) -> list[WrittenLaw]:
    """Every different law that the text could mean, SciPy's first."""
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    if not isinstance(call.func, ast.Name):
        raise _unreadable(node)
    name, readings = call.func.id, []
    forms = _forms(name)
    for form in forms:
        given: dict[Any, ast.expr] = dict(zip(form.defaults, call.args, strict=False))
        given |= {keyword.arg: keyword.value for keyword in call.keywords}
        needed = {parameter for parameter, default in form.defaults.items() if default is None}
        is_whole = len(given) == len(call.args) + len(call.keywords)
        if is_whole and needed <= given.keys() <= form.defaults.keys():
            readings.append(WrittenLaw(name, given, form))
    if not readings:
        usage = " or ".join(f"{name}({', '.join(form.defaults)})" for form in forms)
        raise ValueError(f"write the law as {usage}; got {ast.unparse(node)!r}")
    try:
        agree = len(readings) > 1 and readings[0].numbers() == readings[1].numbers()
    except _SymbolError:
        # SciPy has no symbols.
        return readings[1:]
    return readings[:1] if agree else readings


def _forms(written: str) -> list[_Form]:
    """SciPy's form, a textbook's, or both."""
    name = _SYNONYMS.get(written.lower(), written.lower())
    own, textbook = [], []
    for signature, meaning in _TEXTBOOK.items():
        if meaning.startswith(f"{name}("):
            own = [_scipy_form(name, [*_parameters(meaning)])]
        if signature.startswith(f"{name.replace('_', '')}("):
            textbook = [_Form(_parameters(signature), _name(meaning), _parameters(meaning))]
    if own or textbook:
        return own + textbook
    from scipy import stats

    kinds = (stats.rv_continuous, stats.rv_discrete)
    families = {key: value for key, value in vars(stats).items() if isinstance(value, kinds)}
    if name not in families:
        known = [*families, *_SYNONYMS, *map(_name, _TEXTBOOK)]
        raise ValueError(f"there is no distribution {written!r}.{suggestion(name, known)}")
    shapes = (families[name].shapes or "").replace(",", " ").split()
    placing = ["loc"] if isinstance(families[name], stats.rv_discrete) else ["loc", "scale"]
    return [_scipy_form(name, shapes + placing)]


def _scipy_form(family: str, names: list[str]) -> _Form:
    return _Form({n: _PLACING.get(n) for n in names}, family, {n: ast.Name(n) for n in names})


def _name(signature: str) -> str:
    return signature.partition("(")[0]


def _parameters(signature: str) -> dict[str, Any]:
    call: Any = ast.parse(signature, mode="eval").body
    return dict.fromkeys(node.id for node in call.args) | {k.arg: k.value for k in call.keywords}


def _value(node: Any, backend: Backend, symbol: Callable[[str], Any]) -> Any:
    match node:
        case ast.Constant(value=int() | float() as value) if abs(value) < 1e308:
            return backend["number"](value)
        case ast.Name(id=name):
            return backend[name] if name in CONSTANTS else symbol(name)
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:
            return OPERATORS[type(op)](*(_value(side, backend, symbol) for side in (left, right)))
        case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
            return OPERATORS[type(op)](_value(operand, backend, symbol))
        case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in _FUNCTIONS:
            return backend[name](_value(argument, backend, symbol))
    raise ValueError(
        f"{ast.unparse(node)!r} is not allowed in a parameter; "
        f"use numbers, + - * / ** and {', '.join(_FUNCTIONS)}"
    )


class _SymbolError(ValueError):
    pass


def _no_symbol(name: str) -> np.float64:
    if name != "inf":
        raise _SymbolError(f"{name!r} stands where a number should; only derive takes symbols")
    return np.float64(np.inf)


def _computed(compute: Callable[[], Any], text: str) -> Any:
    try:
        with np.errstate(all="raise", under="ignore"):
            return compute()
    except FloatingPointError:
        raise ValueError(f"{text} gives a number that is too large, or not a finite real") from None


def _unreadable(node: ast.expr) -> ValueError:
    return ValueError(
        f"cannot read {ast.unparse(node)!r} as a distribution; write it like t(5), "
        "gamma(2, scale=3) or, for a mixture, 0.3*norm(-3, 1) + 0.7*norm(2, 1)"
    )
