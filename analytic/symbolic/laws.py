"""Continuous data laws, each as a location, a scale and a standard form.

A standard form is known by its integrated quantile function G(u) = ∫₀ᵘ (Q − mean), written in the
level u and in v = 1 − u so that both tails keep their digits.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import sympy as sp

from analytic.symbolic.special import Phi, betaincinv, gammainccinv, gammaincinv, phi, probit

u, v = sp.symbols("u v", positive=True, cls=sp.Dummy)
HALF, ONE = sp.S.Half, sp.S.One


@dataclass(frozen=True)
class Law:
    mean: sp.Expr
    variance: sp.Expr
    bands: tuple[tuple[sp.Expr, sp.Expr], ...]  # a level, and G from the previous level up to it
    symmetric: bool = False
    skew: int = 0  # as for the shape of h
    location: sp.Expr = sp.S.Zero
    scale: sp.Expr = ONE
    positive: tuple[sp.Expr, ...] = ()  # what must be positive for the law to have a variance

    def placed(self, location: sp.Expr, scale: sp.Expr) -> "Law":
        """The law of location + scale·X, for a positive scale."""
        return replace(
            self,
            location=location + scale * self.location,
            scale=scale * self.scale,
            positive=(*self.positive, scale),
        )

    def negated(self) -> "Law":
        starts = [sp.S.Zero, *(level for level, _ in self.bands[:-1])]
        formulas = [g.xreplace({u: v, v: u}) for _, g in self.bands]
        bands = tuple((1 - start, g) for start, g in zip(starts, formulas, strict=True))[::-1]
        return replace(self, mean=-self.mean, bands=bands, skew=-self.skew, location=-self.location)


def _symmetric(variance: sp.Expr, lower: sp.Expr, *positive: sp.Expr) -> Law:
    bands = (HALF, lower), (ONE, lower.xreplace({u: v, v: u}))
    return Law(sp.S.Zero, variance, bands, symmetric=True, positive=positive)


def _lognormal(s: sp.Expr) -> Law:
    mean = sp.exp(s**2 / 2)
    lower, upper = mean * (Phi(probit(u) - s) - u), mean * (v - Phi(probit(v) + s))
    variance = sp.exp(2 * s**2) - sp.exp(s**2)
    return Law(mean, variance, ((HALF, lower), (ONE, upper)), skew=1, positive=(s,))


def _gamma(k: sp.Expr) -> Law:
    if k == 1:
        return _EXPONENTIAL
    if k == HALF:  # the law of Z²/2
        return Law(k, k, ((ONE, probit(v / 2) * phi(probit(v / 2))),), skew=1)
    halves = (HALF, gammaincinv(k, u)), (ONE, gammainccinv(k, v))
    bands = tuple((level, -(x**k) * sp.exp(-x) / sp.gamma(k)) for level, x in halves)
    return Law(k, k, bands, skew=1, positive=(k,))


def _beta(a: sp.Expr, b: sp.Expr) -> Law:
    if a == b == 1:
        return _UNIFORM
    x, y = betaincinv(a, b, u), betaincinv(b, a, v)
    total = sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b) * (a + b)
    bands = (HALF, -(x**a) * (1 - x) ** b / total), (ONE, -(y**b) * (1 - y) ** a / total)
    variance = a * b / ((a + b) ** 2 * (a + b + 1))
    return Law(a / (a + b), variance, bands, symmetric=a == b, positive=(a, b))


def _student(nu: sp.Expr) -> Law:
    peak = sp.sqrt(nu / sp.pi) * sp.gamma((nu + 1) / 2) / sp.gamma(nu / 2) / (nu - 1)
    lower = -peak * betaincinv(nu / 2, HALF, 2 * u) ** ((nu - 1) / 2)
    return _symmetric(nu / (nu - 2), lower, nu - 2)


def _weibull(k: sp.Expr) -> Law:
    mean = sp.gamma(1 + 1 / k)
    formula = mean * v - sp.uppergamma(1 + 1 / k, -sp.log(v), evaluate=False)
    return Law(mean, sp.gamma(1 + 2 / k) - mean**2, ((ONE, formula),), positive=(k,))


def _pareto(a: sp.Expr) -> Law:
    mean = a / (a - 1)
    bands = ((ONE, mean * (v - v ** (1 - 1 / a))),)
    return Law(mean, a / ((a - 1) ** 2 * (a - 2)), bands, skew=1, positive=(a - 2,))


_UNIFORM = Law(HALF, ONE / 12, ((ONE, -u * v / 2),), symmetric=True)
_EXPONENTIAL = Law(ONE, ONE, ((ONE, v * sp.log(v)),), skew=1)
_LOGISTIC = Law(sp.S.Zero, sp.pi**2 / 3, ((ONE, u * sp.log(u) + v * sp.log(v)),), symmetric=True)

# By the name of the sympy.stats distribution, and with its parameters.
CONTINUOUS: dict[str, Callable[..., Law]] = {
    "Normal": _symmetric(ONE, -phi(probit(u))).placed,
    "Uniform": lambda a, b: _UNIFORM.placed(a, b - a),
    "Exponential": lambda rate: _EXPONENTIAL.placed(0, 1 / rate),
    "Laplace": _symmetric(2 * ONE, u * sp.log(2 * u) - u).placed,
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
