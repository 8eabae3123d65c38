"""Continuous data laws, each as a location, a scale and a standard form.

A standard form is known by its integrated quantile function G(u) = ∫₀ᵘ (Q − mean), written in the
level u and in v = 1 − u so that both tails keep their digits.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from analytic.symbolic.special import (
    Phi,
    betaincinv,
    gammainccinv,
    gammaincinv,
    phi,
    probit,
    stdtrit,
)

u, v = sp.symbols("u v", positive=True, cls=sp.Dummy)
HALF, ONE = sp.S.Half, sp.S.One


@dataclass(frozen=True)
class Law:
    mean: sp.Expr
    variance: sp.Expr
    bands: tuple[tuple[sp.Expr, sp.Expr], ...]  # a level, and G from the previous level up to it
    quantiles: tuple[tuple[sp.Expr, sp.Expr], ...]  # the same for Q
    symmetric: bool = False
    skew: int = 0  # as for the shape of h
    location: sp.Expr = sp.S.Zero
    scale: sp.Expr = ONE
    positive: tuple[sp.Expr, ...] = ()  # what must be positive for this to be a law
    tail_index: sp.Expr | None = None  # moments are finite below this order

    variables = frozenset({u, v})

    @property
    def is_discrete(self) -> bool:
        return not any(formula.has(u, v) for _, formula in self.quantiles)

    def placed(self, location: sp.Expr, scale: sp.Expr) -> "Law":
        """The law of location + scale·X, for a positive scale."""
        return replace(
            self,
            location=location + scale * self.location,
            scale=scale * self.scale,
            positive=(*self.positive, scale),
        )

    def negated(self) -> "Law":
        def mirrored(bands: tuple[tuple[sp.Expr, sp.Expr], ...], sign: int) -> Any:
            starts = [sp.S.Zero, *(level for level, _ in bands[:-1])]
            formulas = [sign * g.xreplace({u: v, v: u}) for _, g in bands]
            return tuple((1 - start, g) for start, g in zip(starts, formulas, strict=True))[::-1]

        return replace(
            self,
            mean=-self.mean,
            bands=mirrored(self.bands, 1),
            quantiles=mirrored(self.quantiles, -1),
            skew=-self.skew,
            location=-self.location,
        )


def _symmetric(variance: sp.Expr, lower: sp.Expr, quantile: sp.Expr) -> Law:
    """From G and Q below the median."""
    bands = (HALF, lower), (ONE, lower.xreplace({u: v, v: u}))
    quantiles = (HALF, quantile), (ONE, -quantile.xreplace({u: v}))
    return Law(sp.S.Zero, variance, bands, quantiles, symmetric=True)


def _lognormal(s: sp.Expr) -> Law:
    mean = sp.exp(s**2 / 2)
    lower, upper = mean * (Phi(probit(u) - s) - u), mean * (v - Phi(probit(v) + s))
    variance = sp.exp(2 * s**2) - sp.exp(s**2)
    quantiles = (HALF, sp.exp(s * probit(u))), (ONE, sp.exp(-s * probit(v)))
    return Law(mean, variance, ((HALF, lower), (ONE, upper)), quantiles, skew=1, positive=(s,))


def _gamma(k: sp.Expr) -> Law:
    if k == 1:
        return _EXPONENTIAL
    if k == HALF:  # the law of Z²/2
        return Law(
            k,
            k,
            ((ONE, probit(v / 2) * phi(probit(v / 2))),),
            ((ONE, probit(v / 2) ** 2 / 2),),
            skew=1,
        )
    halves = (HALF, gammaincinv(k, u)), (ONE, gammainccinv(k, v))
    bands = tuple((level, -(x**k) * sp.exp(-x) / sp.gamma(k)) for level, x in halves)
    return Law(k, k, bands, halves, skew=1, positive=(k,))


def _beta(a: sp.Expr, b: sp.Expr) -> Law:
    if a == b == 1:
        return _UNIFORM
    x, y = betaincinv(a, b, u), betaincinv(b, a, v)
    total = sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b) * (a + b)
    bands = (HALF, -(x**a) * (1 - x) ** b / total), (ONE, -(y**b) * (1 - y) ** a / total)
    variance = a * b / ((a + b) ** 2 * (a + b + 1))
    return Law(
        a / (a + b), variance, bands, ((HALF, x), (ONE, 1 - y)), symmetric=a == b, positive=(a, b)
    )


def _student(nu: sp.Expr) -> Law:
    peak = sp.sqrt(nu / sp.pi) * sp.gamma((nu + 1) / 2) / sp.gamma(nu / 2) / (nu - 1)
    x = betaincinv(nu / 2, HALF, 2 * u)
    law = _symmetric(nu / (nu - 2), -peak * x ** ((nu - 1) / 2), stdtrit(nu, u))
    return replace(law, tail_index=nu)


def _weibull(k: sp.Expr) -> Law:
    mean = sp.gamma(1 + 1 / k)
    formula = mean * v - sp.uppergamma(1 + 1 / k, -sp.log(v), evaluate=False)
    quantiles = (HALF, (-sp.log(1 - u)) ** (1 / k)), (ONE, (-sp.log(v)) ** (1 / k))
    return Law(mean, sp.gamma(1 + 2 / k) - mean**2, ((ONE, formula),), quantiles, positive=(k,))


def _pareto(a: sp.Expr) -> Law:
    mean = a / (a - 1)
    bands = ((ONE, mean * (v - v ** (1 - 1 / a))),)
    variance, quantiles = a / ((a - 1) ** 2 * (a - 2)), ((ONE, v ** (-1 / a)),)
    return Law(mean, variance, bands, quantiles, skew=1, tail_index=a)


_UNIFORM = Law(HALF, ONE / 12, ((ONE, -u * v / 2),), ((ONE, u),), symmetric=True)
_EXPONENTIAL = Law(ONE, ONE, ((ONE, v * sp.log(v)),), ((ONE, -sp.log(v)),), skew=1)
_LOGISTIC = Law(
    sp.S.Zero,
    sp.pi**2 / 3,
    ((ONE, u * sp.log(u) + v * sp.log(v)),),
    ((ONE, sp.log(u / v)),),
    symmetric=True,
)

# By the name of the sympy.stats distribution, and with its parameters.
CONTINUOUS: dict[str, Callable[..., Law]] = {
    "Normal": _symmetric(ONE, -phi(probit(u)), probit(u)).placed,
    "Uniform": lambda a, b: _UNIFORM.placed(a, b - a),
    "Exponential": lambda rate: _EXPONENTIAL.placed(0, 1 / rate),
    "Laplace": _symmetric(2 * ONE, u * sp.log(2 * u) - u, sp.log(2 * u)).placed,
    "Logistic": _LOGISTIC.placed,
    "LogNormal": lambda mu, s: _lognormal(s).placed(0, sp.exp(mu)),
    "Gamma": lambda k, theta: _gamma(k).placed(0, theta),
    "ChiSquared": lambda k: _gamma(k / 2).placed(0, 2 * ONE),
    "Beta": _beta,
    "StudentT": _student,
    "Weibull": lambda scale, k: _weibull(k).placed(0, scale),
    "Rayleigh": lambda sigma: _weibull(2 * ONE).placed(0, sp.sqrt(2) * sigma),
    "Pareto": lambda least, a: _pareto(a).placed(0, least),
}
