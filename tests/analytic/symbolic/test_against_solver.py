"""Derivations, the catalogue's included, against the numerical solver."""

from pathlib import Path

import pytest
from scipy import stats

from analytic import ACTIVATIONS, solve1d
from analytic.symbolic import catalogue, derive, parse_random_variable

VALUES = {"mu": 0.3, "sigma": 0.7, "a": -1, "b": 2.5, "lamda": 4, "s": 1.5}
CATALOGUE_LAWS = {
    "normal(mu, sigma)": stats.norm(0.3, 0.7),
    "uniform(a, b)": stats.uniform(-1, 3.5),
    "exponential(lambda)": stats.expon(scale=0.25),
    "laplace(mu, s)": stats.laplace(0.3, 1.5),
    "logistic(mu, s)": stats.logistic(0.3, 1.5),
    "lognormal(mu, sigma)": stats.lognorm(0.7, scale=1.3498588075760032),
    "rademacher": [-1, 1],
}


def assert_agrees(h, law, data):
    numbers = derive(h, parse_random_variable(law)).evalf(11, subs=VALUES)
    fit = solve1d(data, h)
    assert (numbers.case, numbers.unique) == (fit.case, fit.unique)
    for field in ("theta1", "theta2", "cost"):
        assert float(getattr(numbers, field)) == pytest.approx(getattr(fit, field), 1e-9, 1e-9)


def test_the_catalogue_is_current():
    page = Path(__file__).parents[3] / "docs" / "catalogue.md"
    assert page.read_text(encoding="utf-8") == catalogue.page(), (
        "run: python -m analytic.symbolic.catalogue > docs/catalogue.md"
    )


@pytest.mark.parametrize("h", catalogue.ACTIVATIONS)
@pytest.mark.parametrize("law", catalogue.LAWS)
def test_every_catalogue_entry(law, h):
    assert_agrees(h, law, CATALOGUE_LAWS[law])


@pytest.mark.parametrize(
    "h",
    [
        *(name for name in ACTIVATIONS if name not in catalogue.ACTIVATIONS),
        "sin(z)",
        "z^3 - z",
        "-exp(z)",
        "exp(-z^2)",
        "abs(z - 1)",
        "max(abs(z), 1)",
        "min(abs(z - 1), 1)",
        "where(z > 1, z, 0)",
        "floor(z)",
        "cbrt(z - 1)",
        "log(abs(z))",
        "max(z, z^3)",
    ],
)
def test_activations_of_every_shape(h):
    assert_agrees(h, "exponential(2)", stats.expon(scale=0.5))


@pytest.mark.parametrize(
    "h", ["z^5", "2^z", "cosh(z)", "hardtanh", "sign(z - 1)", "erf(z)", "exp(z^2/8)"]
)
def test_gaussian_rules(h):
    assert_agrees(h, "normal(1, 2)", stats.norm(1, 2))
    assert_agrees(h, "uniform(0, 1)", stats.uniform())
    assert_agrees(h, "lognormal(0, 1/2)", stats.lognorm(0.5))


@pytest.mark.parametrize(
    ("h", "law", "data"),
    [
        ("relu", "gamma(2.5, scale=3)", stats.gamma(2.5, scale=3)),
        ("abs", "chi2(1)", stats.chi2(1)),
        ("tanh", "chi2(4)", stats.chi2(4)),
        ("exp", "beta(5, 0.5)", stats.beta(5, 0.5)),
        ("square", "t(5)", stats.t(5)),
        ("square", "weibull(2, 5)", stats.weibull_min(5, scale=2)),
        ("identity", "rayleigh(sigma=2)", stats.rayleigh(scale=2)),
        ("relu", "pareto(least=2, shape=3)", stats.pareto(3, scale=2)),
        ("square", "binomial(3, 0.7)", stats.binom(3, 0.7)),
        ("silu", "bernoulli(0.1)", stats.bernoulli(0.1)),
        ("gelu", "laplace(0, 1)", stats.laplace()),
    ],
)
def test_other_laws(h, law, data):
    assert_agrees(h, law, data)
