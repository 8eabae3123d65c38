"""Text such as "normal(mu, sigma)" to a sympy.stats variable. The text is never executed."""

from collections.abc import Callable
from typing import Any

import sympy as sp
from sympy import stats

from analytic.formulas.laws import parse_law
from analytic.formulas.symbolic import SYMPY, Bounded

# By the name of the SciPy family, and with its parameters.
_VARIABLES: dict[str, Callable[..., Any]] = {
    "norm": lambda loc, scale: stats.Normal("X", loc, scale),
    "uniform": lambda loc, scale: stats.Uniform("X", loc, loc + scale),
    "expon": lambda loc, scale: loc + stats.Exponential("X", 1 / scale),
    "laplace": lambda loc, scale: stats.Laplace("X", loc, scale),
    "logistic": lambda loc, scale: stats.Logistic("X", loc, scale),
    "cauchy": lambda loc, scale: stats.Cauchy("X", loc, scale),
    "lognorm": lambda s, loc, scale: loc + stats.LogNormal("X", sp.log(scale), s),
    "gamma": lambda a, loc, scale: loc + stats.Gamma("X", a, scale),
    "chi2": lambda df, loc, scale: loc + scale * stats.ChiSquared("X", df),
    "beta": lambda a, b, loc, scale: loc + scale * stats.Beta("X", a, b),
    "t": lambda df, loc, scale: loc + scale * stats.StudentT("X", df),
    "weibull_min": lambda c, loc, scale: loc + stats.Weibull("X", scale, c),
    "rayleigh": lambda loc, scale: loc + stats.Rayleigh("X", scale),
    "pareto": lambda b, loc, scale: loc + stats.Pareto("X", scale, b),
    "bernoulli": lambda p, loc: loc + stats.Bernoulli("X", p),
    "binom": lambda n, p, loc: loc + stats.Binomial("X", n, p),
    "rademacher": lambda: stats.Rademacher("X"),
}


def parse_random_variable(text: str) -> Any:
    """The variable X with the law that the text names. Other names in it become symbols.

    Example:
        >>> parse_random_variable("lognormal(mu, 0.5)").pspace.distribution
        LogNormalDistribution(mu, 1/2)
    """
    if not isinstance(text, str):
        raise TypeError(f"give the law as text, such as 'normal(0, 1)', not {type(text).__name__}")
    (_, law), *others = parse_law(text)
    if others or law.family not in _VARIABLES:
        raise ValueError(
            f"derive has no formula for {'a mixture' if others else law.name}, though solve1d "
            f"takes it. Choose from: {', '.join(_VARIABLES)}"
        )

    def symbol(name: str) -> Bounded:
        if name.lower() in ("inf", "oo", "nan"):
            raise ValueError(f"{name!r} is not allowed in a parameter; use finite numbers")
        sign = {"positive": True} if name in law.positive_symbols else {"real": True}
        return Bounded(sp.Symbol(name, **sign))

    parameters = {name: value.expression for name, value in law.parameters(SYMPY, symbol).items()}
    try:
        if parameters.get("scale", sp.S.One).is_positive is False:
            raise ValueError("its scale or width must be positive")
        return _VARIABLES[law.family](**parameters)
    except (ValueError, TypeError) as error:
        raise ValueError(f"{text.strip()} is not a law: {error}") from None
