"""SciPy distributions of both generations: recognised, read from text and written as text."""

import ast
from typing import Any

import numpy as np

from analytic.formulas.syntax import parse_expression, suggestion

_ALIASES = {"normal": "norm", "gaussian": "norm"}


def is_distribution(candidate: Any) -> bool:
    # Asked of the type, because a data frame has its columns as attributes.
    kind = type(candidate)
    return hasattr(kind, "support") and (hasattr(kind, "ppf") or hasattr(kind, "icdf"))


def is_discrete(distribution: Any) -> bool:
    from scipy import stats

    if hasattr(distribution, "ppf"):
        return isinstance(getattr(distribution, "dist", distribution), stats.rv_discrete)
    # SciPy does not export the base class of its new discrete distributions.
    return any(base.__name__ == "DiscreteDistribution" for base in type(distribution).__mro__)


def checked_support(distribution: Any) -> tuple[float, float]:
    try:
        low, high = distribution.support()
    except TypeError:
        raise TypeError("the distribution has no parameters; call it, as in stats.t(5)") from None
    if np.ndim(low):
        raise ValueError("the distribution has array parameters; pass one with single numbers")
    if np.isnan(low):
        raise ValueError("the distribution's parameters are outside their allowed range")
    return float(low), float(high)


def _parameters(frozen: Any) -> dict[str, Any]:
    names = [*(frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
    return dict(zip(names, frozen.args, strict=False)) | frozen.kwds


def with_parameter_names(text: str) -> str:
    """The text as it is read, which shows that uniform(1, 3) has loc=1 and scale=3."""

    class Namer(ast.NodeTransformer):
        def visit_Call(self, node: ast.Call) -> ast.Call:
            names = _parameters(_frozen(node, ""))
            values = [*node.args, *(word.value for word in node.keywords)]
            return ast.Call(node.func, [], [*map(ast.keyword, names, values)])

    return ast.unparse(Namer().visit(parse_expression(text)))


def standardised(distribution: Any) -> tuple[Any, float, float]:
    """A frozen distribution without its location and scale, which would only cost it digits."""
    if not hasattr(distribution, "kwds"):
        return distribution, 0.0, 1.0
    family, shapes = distribution.dist, _parameters(distribution)
    location, scale = float(shapes.pop("loc", 0)), float(shapes.pop("scale", 1))
    return family(**shapes), location, scale


def parse_distribution(text: str) -> Any:
    """A distribution from text such as "t(5)" or "0.3*norm(-3, 1) + 0.7*expon", never executed."""
    tree = parse_expression(text)
    usage = (
        f"cannot read {text!r} as a distribution; write it like t(5), gamma(2, scale=3) or, for a "
        "mixture, 0.3*norm(-3, 1) + 0.7*norm(2, 1)"
    )
    return _mixture(_terms(tree, usage)) if isinstance(tree, ast.BinOp) else _frozen(tree, usage)


def _terms(node: ast.expr, usage: str) -> list[tuple[float, Any]]:
    match node:
        case ast.BinOp(left, ast.Add(), right):
            return _terms(left, usage) + _terms(right, usage)
        case ast.BinOp(weight, ast.Mult(), component):
            return [(_number(weight, usage), _frozen(component, usage))]
    raise ValueError(usage)


def _mixture(terms: list[tuple[float, Any]]) -> Any:
    from scipy import stats

    weights = np.array([weight for weight, _ in terms])
    # Otherwise 2*norm would pass for a rescaled normal.
    if weights.min() <= 0 or not abs(weights.sum() - 1) < 1e-9:
        raise ValueError(
            "a mixture's weights must be positive and add up to 1; to rescale, use scale="
        )
    components = []
    for _, frozen in terms:
        checked_support(frozen)
        if is_discrete(frozen):
            raise ValueError(f"a mixture's parts must be continuous, and {frozen.dist.name} is not")
        standard, location, scale = standardised(frozen)
        try:
            components.append(
                stats.make_distribution(frozen.dist)(**standard.kwds) * scale + location
            )
        except NotImplementedError:
            raise ValueError(f"SciPy cannot put {frozen.dist.name} in a mixture") from None
    return stats.Mixture(components, weights=weights / weights.sum())


def _frozen(node: ast.expr, usage: str) -> Any:
    from scipy import stats

    match node:
        case ast.Name(id=name):
            arguments, keywords = [], {}
        case ast.Call(func=ast.Name(id=name)) as call:
            arguments = [_number(node, usage) for node in call.args]
            keywords = {str(word.arg): _number(word.value, usage) for word in call.keywords}
        case _:
            raise ValueError(usage)
    kinds = (stats.rv_continuous, stats.rv_discrete)
    families = {key: value for key, value in vars(stats).items() if isinstance(value, kinds)}
    families |= {alias: families[name] for alias, name in _ALIASES.items()}
    if name.lower() not in families:
        raise ValueError(f"scipy.stats has no distribution {name!r}.{suggestion(name, families)}")
    family = families[name.lower()]
    try:
        return family(*arguments, **keywords)
    except TypeError:
        shapes = f"({family.shapes})" if family.shapes else "no shape parameter"
        placing = "loc" if isinstance(family, stats.rv_discrete) else "loc and scale"
        raise ValueError(
            f"{name} takes {shapes}, then {placing}; got {ast.unparse(node)!r}"
        ) from None


def _number(node: ast.expr, usage: str) -> float:
    match node:
        case ast.Constant(value=int() | float() as value) if abs(value) < 1e308:
            return float(value)
        case ast.Name(id="inf"):
            return np.inf
        case ast.BinOp(top, ast.Div(), bottom) if _number(bottom, usage):
            return _number(top, usage) / _number(bottom, usage)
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
