from math import pi, sqrt

import mpmath
import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

from analytic import Fit, solve1d
from analytic.laws.distributions import parse_distribution


def results(fit):
    return fit.theta1, fit.theta2, fit.distance


def close(*values):
    return pytest.approx(values, abs=1e-9)


def test_closed_forms():
    uniform = 0.5, 1 / (2 * sqrt(pi)), sqrt(1 / 12 - 1 / (4 * pi))
    assert results(solve1d(stats.uniform())) == close(*uniform)
    assert results(solve1d(stats.Uniform(a=0, b=1))) == close(*uniform)
    fit, theta2 = solve1d(stats.norm(), "relu"), pi / (pi - 1)
    assert results(fit) == close(-theta2 / sqrt(2 * pi), theta2, sqrt(1 - theta2 / 2))
    assert (fit.unique, fit.n) == (False, None)


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize(
    ("law", "h", "theta"),
    [
        (stats.norm(1.5, 2), "identity", (1.5, 2)),
        (stats.Normal(mu=1.5, sigma=2), "identity", (1.5, 2)),
        (stats.norm(1e9, 1e-3), "identity", (1e9, 1e-3)),
        (stats.lognorm(1, loc=-2, scale=3), "exp", (-2, 3)),
        (stats.chi2(1), "square", (0, 1)),
        (7 - 2 * abs(stats.Normal()), "abs", (7, -2)),
    ],
)
def test_a_member_of_the_family_is_recovered(law, h, theta, q):
    assert results(solve1d(law, h, q)) == close(*theta, 0)


def test_heavy_tails_against_mpmath():
    # Pareto(2.5) against the half-normal, integrated over the upper tail probability.
    def half_normal(tail):
        return mpmath.sqrt(2) * mpmath.erfinv(1 - tail)

    with mpmath.workdps(50):
        moment = mpmath.quad(
            lambda y: mpmath.exp(-0.6 * y) * half_normal(mpmath.exp(-y)), [0, 5, 70]
        )
    theta2 = (float(moment) - 5 / 3 * sqrt(2 / pi)) / (1 - 2 / pi)
    assert solve1d(stats.pareto(2.5), "abs").theta2 == pytest.approx(theta2, abs=1e-9)


@pytest.mark.parametrize(
    ("law", "h", "function"),
    [
        (stats.expon(), "identity", lambda z: z),
        (stats.gamma(2), "relu", lambda z: np.maximum(z, 0)),
        (stats.t(1.5), "z^3", lambda z: z**3),
    ],
)
def test_the_sign_conditions_by_quadrature(law, h, function):
    fit = solve1d(law, h, q=1)

    def error(z):
        x = np.where(z < 0, law.ppf(special.ndtr(z)), law.isf(special.ndtr(-z)))
        return fit.theta1 + fit.theta2 * function(z) - x

    grid = np.linspace(-15, 15, 600)
    changes = np.flatnonzero(np.diff(np.sign(error(grid))))
    points = [0, *(optimize.brentq(error, grid[i], grid[i + 1], xtol=1e-14) for i in changes)]
    edges = np.sort([-15, *points, 15])

    def expect(f):
        pieces = integrate.tanhsinh(
            lambda z: f(z) * stats.norm.pdf(z), edges[:-1], edges[1:], atol=1e-12
        )
        return pieces.integral.sum()

    signs = expect(lambda z: np.sign(error(z))), expect(lambda z: np.sign(error(z)) * function(z))
    assert (*signs, expect(lambda z: abs(error(z)))) == close(0, 0, fit.distance)


def test_an_optimum_that_matches_the_data_along_a_stretch():
    # Half of the mass is reproduced exactly, and moving θ either way spoils that.
    fit = solve1d(stats.norm(), "z + 0.1*relu(z - 1.5)", q=1)
    assert results(fit) == close(0, 1, 0.1 * (stats.norm.pdf(1.5) - 1.5 * stats.norm.sf(1.5)))


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize(
    ("law", "values"),
    [
        (stats.poisson(3, loc=5), np.arange(5, 70)),
        (stats.binom(9, 0.5), np.arange(10)),
        (stats.skellam(2, 30), np.arange(-120, 40)),
        (stats.geom(2e-5), np.arange(1, 2_000_000)),
        (stats.betabinom(10**5, 0.5, 0.5), np.arange(10**5 + 1)),
        (stats.zipf(6), np.arange(1, 500_000)),
        (stats.rv_discrete(values=([0.5, 1, 7], [0.2, 0.3, 0.5])), np.array([0.5, 1, 7])),
    ],
    ids=["poisson", "binom", "skellam", "geom", "betabinom", "zipf", "values"],
)
def test_discrete_laws_are_their_weighted_values(law, values, q):
    fit, listed = (
        solve1d(law, "softplus", q),
        solve1d(values, "softplus", q, weights=law.pmf(values)),
    )
    # Large weighted samples are summarised to 1e-8, and so is the bulk of a wide lattice.
    tolerance = law.std() * (1e-8 if len(values) > 10**6 else 1e-10)
    assert fit.distance == pytest.approx(listed.distance, abs=tolerance)
    assert (fit.case, fit.unique) == (listed.case, listed.unique)


def test_a_heavy_discrete_tail_keeps_its_variance():
    fit = solve1d(stats.zipf(3.5))
    assert (fit.theta1, fit.theta2**2 + fit.cost) == close(*stats.zipf(3.5).stats())


def test_a_mixture_against_quadrature():
    def density(x):
        return 0.3 * stats.norm.pdf(x, -3) + 0.7 * stats.norm.pdf(x, 2, 0.5)

    def score(x):
        below = 0.3 * stats.norm.cdf(x, -3) + 0.7 * stats.norm.cdf(x, 2, 0.5)
        above = 0.3 * stats.norm.sf(x, -3) + 0.7 * stats.norm.sf(x, 2, 0.5)
        return special.ndtri(below) if below < 0.5 else -special.ndtri(above)

    theta2, _ = integrate.quad(lambda x: x * score(x) * density(x), -13, 8, points=[-3, 0, 2])
    parts = [stats.Normal(mu=-3), stats.Normal(mu=2, sigma=0.5)]
    for law in (
        stats.Mixture(parts, weights=[0.3, 0.7]),
        parse_distribution(".3*norm(-3) + .7*norm(2, 1/2)"),
    ):
        assert results(solve1d(law))[:2] == close(0.5, theta2)


def test_score_against_a_distribution_and_saving():
    fit = solve1d(stats.norm(1, 2))
    assert fit.score(stats.norm(4, 6)) == pytest.approx(5, abs=1e-12)
    assert fit.score(stats.norm(4, 2), q=1) == pytest.approx(3, abs=1e-12)
    assert Fit.from_dict(fit.to_dict()) == fit


@pytest.mark.parametrize(
    ("law", "options", "message"),
    [
        (stats.cauchy(), {"q": 1}, "no finite mean"),
        (stats.t(2), {}, "no finite variance.*use q=1"),
        (stats.zipf(3), {}, "no finite variance"),
        (stats.zipf(2), {"q": 1}, "no finite mean"),
        (stats.norm(0, -1), {}, "outside their allowed range"),
        (stats.poisson([1, 2]), {}, "array parameters"),
        (stats.norm(0, np.inf), {}, "at most 1e"),
        (stats.gamma, {}, "no parameters"),
        (stats.norm(), {"weights": [1]}, "apply to samples"),
    ],
)
def test_refusals(law, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        solve1d(law, **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2*norm", "add up to 1"),
        (".5*norm + .5*poisson(2)", "must be continuous"),
        ("norm + 1", "cannot read"),
        ("norm(1/0)", "not a finite real"),
        ("norm.rvs()", "cannot read"),
        ("describe(1)", "no distribution"),
    ],
)
def test_text_that_is_not_a_distribution(text, message):
    with pytest.raises(ValueError, match=message):
        parse_distribution(text)
