"""One text is one law, for SciPy and for SymPy."""

import math

import pytest
from scipy import stats

from analytic import Fit, solve1d
from analytic.laws.distributions import parse_distribution
from analytic.symbolic import parse_random_variable
from analytic.symbolic.variables import resolve_variable

LAWS = [
    ("normal(1, 2)", 1, 4),
    ("norm(loc=1, scale=2)", 1, 4),
    ("uniform(0, 2*pi)", math.pi, math.pi**2 / 3),
    ("uniform(left=1, right=3)", 2, 1 / 3),
    ("uniform(1, right=3)", 2, 1 / 3),
    ("uniform(loc=1, scale=3)", 2.5, 0.75),
    ("exponential(4)", 1 / 4, 1 / 16),
    ("expon(4, 2)", 6, 4),
    ("laplace(1, 2)", 1, 8),
    ("logistic(mu=1)", 1, math.pi**2 / 3),
    ("lognormal(1, sqrt(2))", math.e**2, math.e**6 - math.e**4),
    ("lognorm(sqrt(2), 1)", 1 + math.e, math.e**4 - math.e**2),
    ("gamma(2)", 2, 2),
    ("gamma(2, scale=3)", 6, 18),
    ("gamma(2, loc=3)", 5, 2),
    ("gamma(2, 1, 3)", 7, 18),
    ("chi_squared(3)", 3, 6),
    ("chi2(3, 1, 2)", 7, 24),
    ("beta(1, 3, scale=4)", 1, 0.6),
    ("studentt(4)", 0, 2),
    ("t(4, 1, 2)", 1, 8),
    ("weibull(3, 2)", 1.5 * math.sqrt(math.pi), 9 - 9 * math.pi / 4),
    ("rayleigh(sigma=2)", math.sqrt(2 * math.pi), 8 - 2 * math.pi),
    ("pareto(least=2, shape=3)", 3, 3),
    ("pareto(3)", 1.5, 0.75),
    ("bernoulli(1/4)", 1 / 4, 3 / 16),
    ("binomial(4, 0.5)", 2, 1),
    ("binom(4, 0.5, 1)", 3, 1),
    ("rademacher", 0, 1),
]


@pytest.mark.parametrize(("text", "mean", "variance"), LAWS)
def test_both_readers_give_the_textbook_moments(text, mean, variance):
    expected = pytest.approx((mean, variance))
    assert tuple(parse_distribution(text).stats()) == expected
    _, law = resolve_variable(parse_random_variable(text))
    assert (
        float(law.location + law.scale * law.mean),
        float(law.scale**2 * law.variance),
    ) == expected


@pytest.mark.parametrize("read", [parse_distribution, parse_random_variable])
@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("gamma(2,3)", r"gamma\(a=2, loc=3\) or gamma\(shape=2, scale=3\)"),
        ("uniform(1,3)", r"uniform\(loc=1, scale=3\) or uniform\(left=1, right=3\)"),
        ("uniform(0.5)", "left=0.5"),
        ("rayleigh(2)", "sigma=2"),
        ("pareto(3, 4)", "least=3"),
        ("0.5*norm + 0.5*uniform(1, 3)", "left=1"),
    ],
)
def test_numbers_with_two_meanings_need_names(read, text, remedy):
    with pytest.raises(ValueError, match=remedy):
        read(text)


def test_a_law_that_scipy_lacks_is_solved():
    assert solve1d(parse_distribution("rademacher")).theta2 == pytest.approx(math.sqrt(2 / math.pi))


def test_a_latent_keeps_its_law_in_a_saved_fit():
    fit = solve1d([1, 2, 7], "relu", latent=stats.uniform(-1, 3))
    assert fit.latent == "uniform(loc=-1, scale=3)"
    # Release 0.1.0 stored SciPy's numbers without their names.
    for stored in fit.to_dict(), fit.to_dict() | {"latent": "uniform(-1, 3)"}:
        assert Fit.from_dict(stored).ppf(0.9) == pytest.approx(fit.theta1 + fit.theta2 * 1.7)
