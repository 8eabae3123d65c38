"""Text such as "normal(mu, sigma)" to a sympy.stats variable. The text is never executed."""

import ast
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import sympy as sp
from sympy import stats

from analytic.formulas.formula import OPERATORS
from analytic.formulas.symbolic import SYMPY, Bounded
from analytic.formulas.syntax import parse_expression, suggestion


class _Family(NamedTuple):
    make: Callable[..., Any]
    parameters: tuple[str, ...]
    defaults: tuple[int, ...] = ()  # of the last parameters


_FAMILIES = {
    "normal": _Family(stats.Normal, ("mu", "sigma"), (0, 1)),
    "uniform": _Family(stats.Uniform, ("left", "right"), (0, 1)),
    "exponential": _Family(stats.Exponential, ("rate",), (1,)),
    "laplace": _Family(stats.Laplace, ("mu", "scale"), (0, 1)),
    "logistic": _Family(stats.Logistic, ("mu", "scale"), (0, 1)),
    "lognormal": _Family(stats.LogNormal, ("mu", "sigma"), (0, 1)),
    "gamma": _Family(stats.Gamma, ("shape", "scale"), (1,)),
    "chisquared": _Family(stats.ChiSquared, ("df",)),
    "beta": _Family(stats.Beta, ("a", "b")),
    "studentt": _Family(stats.StudentT, ("df",)),
    "weibull": _Family(stats.Weibull, ("scale", "shape")),
    "rayleigh": _Family(stats.Rayleigh, ("sigma",), (1,)),
    "pareto": _Family(stats.Pareto, ("least", "shape")),
    "cauchy": _Family(stats.Cauchy, ("mu", "scale"), (0, 1)),
    "bernoulli": _Family(stats.Bernoulli, ("p",)),
    "binomial": _Family(stats.Binomial, ("n", "p")),
    "rademacher": _Family(stats.Rademacher, ()),
}
# Only the SciPy names whose parameters mean the same in both libraries.
_SYNONYMS = {"norm": "normal", "gaussian": "normal", "t": "studentt", "chi2": "chisquared"}
_LOCATIONS = ("mu", "left", "right")
_FUNCTIONS = ("sqrt", "exp", "log")


def parse_random_variable(text: str) -> Any:
    """The variable X with the law that the text names. Other names in it become symbols.

    Example:
        >>> parse_random_variable("lognormal(mu, 0.5)").pspace.distribution
        LogNormalDistribution(mu, 1/2)
    """
    if not isinstance(text, str):
        raise TypeError(f"give the law as text, such as 'normal(0, 1)', not {type(text).__name__}")
    tree = parse_expression(re.sub(r"\blambda\b", "lamda", text))  # SymPy's spelling of λ
    call = tree if isinstance(tree, ast.Call) else ast.Call(tree, [], [])
    if not isinstance(call.func, ast.Name):
        raise ValueError(f"{text!r} must be a law and its parameters, as in normal(mu, sigma)")
    name = call.func.id.lower().replace("_", "")
    name = _SYNONYMS.get(name, name)
    if name not in _FAMILIES:
        raise ValueError(
            f"unknown law {call.func.id!r}.{suggestion(name, _FAMILIES)} "
            f"Choose from: {', '.join(_FAMILIES)}"
        )
    arguments = _bind(name, call)
    scales = [node for parameter, node in arguments.items() if parameter not in _LOCATIONS]
    positive = {n.id for node in scales for n in ast.walk(node) if isinstance(n, ast.Name)}
    values = [_value(node, positive).expression for node in arguments.values()]
    try:
        return _FAMILIES[name].make("X", *values)
    except (ValueError, TypeError) as error:
        raise ValueError(f"{text.strip()} is not a law: {error}") from None


def _bind(name: str, call: ast.Call) -> dict[str, ast.expr]:
    _, parameters, defaults = _FAMILIES[name]
    given: dict[Any, ast.expr] = dict(zip(parameters, call.args, strict=False))
    given |= {keyword.arg: keyword.value for keyword in call.keywords}
    bound = dict(zip(parameters[::-1], map(ast.Constant, defaults[::-1]), strict=False)) | given
    if set(bound) != set(parameters) or len(given) != len(call.args) + len(call.keywords):
        raise ValueError(f"write the law as {name}({', '.join(parameters)})")
    return {parameter: bound[parameter] for parameter in parameters}


def _value(node: ast.expr, positive: set[str]) -> Bounded:
    match node:
        case ast.Constant(value=int() | float() as value) if abs(value) < 1e308:
            return SYMPY["number"](value)
        case ast.Name(id="pi" | "e" as name):
            return SYMPY[name]
        case ast.Name(id=name) if name.lower() not in ("inf", "oo", "nan"):
            sign = {"positive": True} if name in positive else {"real": True}
            return Bounded(sp.Symbol(name, **sign))
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:
            return OPERATORS[type(op)](_value(left, positive), _value(right, positive))
        case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
            return OPERATORS[type(op)](_value(operand, positive))
        case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in _FUNCTIONS:
            return SYMPY[name](_value(argument, positive))
    raise ValueError(
        f"{ast.unparse(node)!r} is not allowed in a parameter; "
        f"use finite numbers, names, + - * / ** and {', '.join(_FUNCTIONS)}"
    )
