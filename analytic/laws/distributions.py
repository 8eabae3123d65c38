"""SciPy distributions of both generations: recognised, read from text and written as text."""

import ast
from typing import Any

import numpy as np

from analytic.formulas.syntax import parse_expression, suggestion


def is_distribution(candidate: Any) -> bool:
    return hasattr(candidate, "support") and any(hasattr(candidate, m) for m in ("ppf", "icdf"))


def is_discrete(distribution: Any) -> bool:
    from scipy import stats

    if hasattr(distribution, "ppf"):
        return isinstance(getattr(distribution, "dist", distribution), stats.rv_discrete)
    # SciPy does not export the base class of its new discrete distributions.
    return any(base.__name__ == "DiscreteDistribution" for base in type(distribution).__mro__)


def parse_distribution(text: str) -> Any:
    """A frozen distribution from text such as "t(5)" or "gamma(2, scale=3)", never executed."""
    from scipy import stats

    usage = f"cannot read {text!r} as a distribution; write it like t(5) or gamma(2, scale=3)"
    match parse_expression(text):
        case ast.Name(id=name):
            arguments, keywords = [], {}
        case ast.Call(func=ast.Name(id=name)) as call:
            arguments = [_number(node, usage) for node in call.args]
            keywords = {str(word.arg): _number(word.value, usage) for word in call.keywords}
        case _:
            raise ValueError(usage)
    kinds = (stats.rv_continuous, stats.rv_discrete)
    families = {key: value for key, value in vars(stats).items() if isinstance(value, kinds)}
    families["normal"] = stats.norm
    if name.lower() not in families:
        raise ValueError(f"scipy.stats has no distribution {name!r}.{suggestion(name, families)}")
    family = families[name.lower()]
    try:
        return family(*arguments, **keywords)
    except TypeError:
        shapes = f"({family.shapes})" if family.shapes else "no shape parameter"
        raise ValueError(f"{name} takes {shapes}, then loc and scale; got {text!r}") from None


def _number(node: ast.expr, usage: str) -> float:
    match node:
        case ast.Constant(value=int() | float() as value) if abs(value) < 1e308:
            return float(value)
        case ast.Name(id="inf"):
            return np.inf
        case ast.UnaryOp(ast.USub(), operand):
            return -_number(operand, usage)
    raise ValueError(usage)


def distribution_text(distribution: Any) -> str | None:
    """Text that `parse_distribution` reads back as this distribution, where there is any."""
    from scipy import stats

    family = getattr(distribution, "dist", distribution)
    name = getattr(family, "name", None)
    if not isinstance(name, str) or type(getattr(stats, name, None)) is not type(family):
        return None
    arguments = [("", value) for value in getattr(distribution, "args", ())]
    arguments += [(f"{key}=", value) for key, value in getattr(distribution, "kwds", {}).items()]
    if any(getattr(value, "ndim", 0) or isinstance(value, list | tuple) for _, value in arguments):
        return None
    listed = ", ".join(f"{key}{float(value)!r}".removesuffix(".0") for key, value in arguments)
    return f"{name}({listed})"
