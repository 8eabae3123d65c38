import pytest
import sympy as sp

from analytic.symbolic import parse_random_variable

mu = sp.Symbol("mu", real=True)
sigma, lamda = sp.symbols("sigma lamda", positive=True)


@pytest.mark.parametrize(
    ("text", "family", "parameters"),
    [
        ("normal(mu, sigma)", "Normal", (mu, sigma)),
        (" Norm ", "Normal", (0, 1)),
        ("normal(sigma, sqrt(sigma))", "Normal", (sigma, sp.sqrt(sigma))),
        ("log_normal(-0.1, 1/2)", "LogNormal", (sp.Rational(-1, 10), sp.S.Half)),
        ("exponential(1/lambda)", "Exponential", (1 / lamda,)),
        ("uniform(0, 2*pi)", "Uniform", (0, 2 * sp.pi)),
        ("gamma(2^3, scale=1e-3)", "Gamma", (8, sp.Rational(1, 1000))),
    ],
)
def test_reads(text, family, parameters):
    distribution = parse_random_variable(text).pspace.distribution
    assert (type(distribution).__name__, distribution.args) == (f"{family}Distribution", parameters)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("normall(0, 1)", "Did you mean 'normal'"),
        ("normal(0, 1, 2)", r"normal\(mu, sigma\)"),
        ("normal(0, mu=1)", r"normal\(mu, sigma\)"),
        ("beta(2)", r"beta\(a, b\)"),
        ("normal(0, -1)", "not a law"),
        ("normal(0, inf)", "not allowed"),
        ("normal(0, 1/0)", "not a finite real"),
        ("normal(9**9**9, 1)", "too large"),
        ("normal(print(1), 1)", "not allowed"),
        ("normal('1', 1)", "not allowed"),
        ("stats.normal(0, 1)", "cannot read"),
        ("normal(0, 1", "brackets"),
    ],
)
def test_refuses(text, message):
    with pytest.raises(ValueError, match=message):
        parse_random_variable(text)
