"""SciPy distributions of both generations: recognised, read from text and written as text."""

from typing import Any

import numpy as np

from analytic.arrays import Floats
from analytic.formulas.laws import WrittenLaw, as_scipy_reads, parse_law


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


def standardised(distribution: Any) -> tuple[Any, float, float]:
    """A frozen distribution without its location and scale, which would only cost it digits."""
    if not hasattr(distribution, "kwds"):
        return distribution, 0.0, 1.0
    family, shapes = distribution.dist, _parameters(distribution)
    location, scale = float(shapes.pop("loc", 0)), float(shapes.pop("scale", 1))
    return family(**shapes), location, scale


def parse_distribution(text: str) -> Any:
    """A distribution from text such as "t(5)" or "0.3*norm(-3, 1) + 0.7*expon", never executed."""
    weights, laws = zip(*parse_law(text), strict=True)
    parts = [_frozen(law) for law in laws]
    return parts[0] if len(parts) == 1 else _mixture(parts, np.array(weights))


def _frozen(law: WrittenLaw) -> Any:
    from scipy import stats

    if law.family == "rademacher":
        return stats.rv_discrete(name=law.family, values=([-1, 1], [0.5, 0.5]))()
    return getattr(stats, law.family)(**law.numbers())


def _mixture(parts: list[Any], weights: Floats) -> Any:
    from scipy import stats

    components = []
    for frozen in parts:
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
    return as_scipy_reads(f"{name}({listed})")
