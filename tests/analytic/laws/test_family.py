import math
from functools import partial
from math import e, exp, pi, sqrt

import numpy as np
import pytest
import sympy
from scipy import special, stats

from analytic import solve1d
from analytic.laws.family import resolve_family

DATA = [0.5, 1.25, 1.25, 2, 3.75, 8.5, 21]
LEVELS = np.r_[1e-7, np.linspace(0.001, 0.999, 500)]


@pytest.mark.parametrize(
    ("h", "latent", "mean", "variance"),
    [
        ("relu", "normal", 1 / sqrt(2 * pi), 1 / 2 - 1 / (2 * pi)),
        ("exp", "normal", sqrt(e), e * (e - 1)),
        ("exp(5*z)", "normal", exp(12.5), exp(50) - exp(25)),
        ("exp(z^2/5)", "normal", sqrt(5 / 3), sqrt(5) - 5 / 3),
        ("sin(z)", "normal", 0, (1 - exp(-2)) / 2),
        ("cos(5*z)", "normal", exp(-12.5), (1 - exp(-25)) ** 2 / 2),
        ("z > 0.3", "normal", special.ndtr(-0.3), special.ndtr(-0.3) * special.ndtr(0.3)),
        ("log(abs(z))", "normal", -(np.euler_gamma + np.log(2)) / 2, pi**2 / 8),
        ("z^-0.4", "uniform", 5 / 3, 20 / 9),
        ("log(1 - z)", "uniform", -1, 1),
        ("exp(z/3)", "expon", 3 / 2, 3 / 4),
        ("atan(z)", "cauchy", 0, pi**2 / 12),
        ("z", "t(3)", 0, 3),
        ("z", "t(2.15)", 0, 2.15 / 0.15),
        ("z", "gamma(0.003)", 0.003, 0.003),
        ("z", "tukeylambda(0)", 0, pi**2 / 3),
        ("z", stats.make_distribution(stats.triang)(c=0.3), 1.3 / 3, 0.79 / 18),
        ("z", stats.make_distribution(stats.f)(dfn=3, dfd=6), 1.5, 5.25),
        (sympy.exp, "gaussian", sqrt(e), e * (e - 1)),
        ("z", stats.pareto(1.5), 3, np.inf),
        ("z", stats.Mixture([stats.Normal(mu=-3), stats.Normal(mu=3)]), 0, 10),
        ("z", stats.rv_histogram(([1, 0, 2], [0, 1, 2, 3])), 11 / 6, 35 / 36),
    ],
)
def test_moments(h, latent, mean, variance):
    law = resolve_family(h, latent).table
    assert (law.mean, law.variance) == pytest.approx((mean, variance), rel=1e-11, abs=1e-12)


@pytest.mark.parametrize(
    "latent",
    [
        # SciPy has no quantile function for these, or none that holds in the far tails.
        stats.exponnorm(1.5),
        stats.foldnorm(2),
        stats.argus(1),
        stats.norminvgauss(1.25, 0.5),
        stats.betaprime(5, 6),
        stats.fisk(3.1),
        stats.invgauss(0.145),
        stats.wald(),
        stats.pearson3(-2),
    ],
    ids=lambda latent: latent.dist.name,
)
def test_awkward_scipy_latents(latent):
    law = resolve_family("z", latent).table
    assert (law.mean, law.variance) == pytest.approx(latent.stats(), rel=1e-10, abs=1e-10)


def test_a_latent_given_by_its_density_alone():
    class Parabola(stats.rv_continuous):
        def _pdf(self, x):
            return 3 * x**2

    law = resolve_family("z", Parabola(a=0, b=1)).table
    assert law.quantile(LEVELS) == pytest.approx(np.cbrt(LEVELS), abs=1e-10)


@pytest.mark.parametrize(
    ("h", "latent", "law"),
    [
        ("square", "normal", stats.chi2(1)),
        ("abs(z - 0.3)", "normal", stats.foldnorm(0.3)),
        ("-z", "gumbel_r", stats.gumbel_l()),
        ("sin(3*pi*z)^2", "uniform", stats.arcsine()),
        ("3*z - floor(3*z)", "uniform", stats.uniform()),
    ],
)
def test_rearranged_laws(h, latent, law):
    table = resolve_family(h, latent).table
    assert law.cdf(table.quantile(LEVELS[1:])) == pytest.approx(LEVELS[1:], abs=1e-10)
    assert table.cdf(law.ppf(LEVELS[1::25]))[0] == pytest.approx(LEVELS[1::25], abs=1e-10)


def test_the_integrated_quantile_keeps_its_precision_in_both_tails():
    law, tail = resolve_family("identity", "normal").table, np.logspace(-12, -1, 30)
    for levels in tail, -tail:
        assert law.integral(levels) == pytest.approx(-stats.norm.pdf(special.ndtri(tail)), rel=1e-7)


@pytest.mark.parametrize("q", [1, 2])
def test_every_way_of_giving_h_agrees(q):
    z = sympy.Symbol("z")
    expected = solve1d(DATA, "relu", q).distance
    for h in "max(0, z)", "(z + abs(z))/2", sympy.Max(z, 0), lambda z: z * (z > 0):
        assert solve1d(DATA, h, q).distance == pytest.approx(expected, abs=1e-12)
    for latent in "norm", stats.norm, stats.norm(0, 3), stats.Normal():
        assert solve1d(DATA, "relu", q, latent=latent).distance == pytest.approx(
            expected, abs=1e-12
        )


def test_a_torch_activation_can_be_h():
    torch = pytest.importorskip("torch")
    for h, name in (torch.nn.GELU(), "gelu"), (torch.sigmoid, "sigmoid"):
        assert solve1d(DATA, h).theta2 == pytest.approx(solve1d(DATA, name).theta2, abs=1e-9)


def test_a_float32_callable_is_as_accurate_as_its_values():
    fit = solve1d(DATA, lambda z: np.sin(z.astype(np.float32)))
    assert fit.theta2 == pytest.approx(solve1d(DATA, "sin(z)").theta2, rel=1e-6)


def test_a_callable_that_changes_is_tabulated_again():
    state = {}

    def h(z):
        return np.minimum(z, state["cap"])

    for state["cap"] in 1, 1.000001, 5, 5.5, 1:
        assert solve1d(DATA, h).theta2 == solve1d(DATA, f"min(z, {state['cap']})").theta2


def test_a_small_change_of_setting_is_not_mistaken_for_the_same_callable():
    for cut in 0, 0.001, 0.002:
        for h in lambda z, cut=cut: z * (z > cut), partial(lambda z, cut: z * (z > cut), cut=cut):
            assert solve1d(DATA, h).theta2 == solve1d(DATA, f"z*(z > {cut})").theta2


@pytest.mark.parametrize(
    ("h", "support"),
    [
        ("z^3 - z", (-np.inf, np.inf)),
        ("z*sin(z)", (-np.inf, np.inf)),
        ("log(abs(z))", (-np.inf, np.inf)),
        ("z/(1 + abs(z))", (-1, 1)),
        ("square", (0, np.inf)),
    ],
)
def test_support(h, support):
    assert resolve_family(h, "normal").support == support


@pytest.mark.parametrize("latent", ["normal", "uniform"])
@pytest.mark.parametrize("name", ["exp", "sin", "sinh", "tanh"])
def test_a_callable_may_raise_at_infinity(name, latent):
    fit = solve1d(DATA, np.vectorize(getattr(math, name)), latent=latent)
    formula = solve1d(DATA, f"{name}(z)", latent=latent)
    assert fit.theta2 == pytest.approx(formula.theta2, abs=1e-12)
    assert fit.ppf([0, 1]) == pytest.approx(formula.ppf([0, 1]))


def test_a_callable_may_work_in_place():
    def h(z):
        z *= z
        return z

    assert [solve1d(DATA, h).theta2 for _ in range(2)] == [solve1d(DATA, "square").theta2] * 2


@pytest.mark.parametrize(
    ("h", "latent", "q", "message"),
    [
        ("3", "normal", 2, "is constant"),
        ("sin(z)^2 + cos(z)^2", "normal", 1, "is constant"),
        ("relu(-z)", "uniform", 2, "is constant"),
        ("1/z", "normal", 1, "no finite mean"),
        ("1/(z - 1)", "normal", 1, "no finite mean"),
        ("tan(z)", "normal", 1, "no finite mean"),
        ("exp(z^2/2)", "normal", 1, "no finite mean"),
        ("exp(exp(z))", "normal", 1, "no finite mean"),
        ("z", "cauchy", 1, "no finite mean"),
        ("exp", "t(30)", 1, "no finite mean"),
        ("exp(z^2/4)", "normal", 2, "no finite second moment"),
        ("abs(z)^-0.5", "normal", 2, "no finite second moment"),
        ("z", "t(2)", 2, "no finite second moment"),
        ("sqrt(z)", "normal", 2, "undefined"),
        ("sin(1000*z)", "normal", 2, "too irregular"),
        ("1e-200*z", "normal", 2, "outside the limits"),
        (lambda z: max(z, 0), "normal", 2, "vectorised"),
        (lambda z: z[:1], "normal", 2, "one real number for each"),
        (lambda z: z + 0j, "normal", 2, "one real number for each"),
        (sympy.sympify("a*z"), "normal", 2, "substitute numbers"),
        (lambda z: z - z.mean(), "normal", 2, "each z alone"),
        (np.vectorize(lambda z: max(0, z)), "normal", 2, "otypes"),
        (lambda z: z.relu(), "normal", 2, "AttributeError"),
        (3, "normal", 2, "h must be"),
        ("z", "nromal", 2, "Did you mean 'normal'"),
        ("z", "gamma", 2, r"gamma\(a, loc, scale\)"),
        ("z", "t(print(1))", 2, "not allowed"),
        ("z", stats.poisson(2), 2, "discrete"),
        ("z", stats.norm(0, -1), 2, "outside their allowed range"),
        ("z", stats.norm([0, 1]), 2, "array parameters"),
        ("z", 5, 2, "latent must be"),
    ],
)
def test_refusals(h, latent, q, message):
    with pytest.raises((ValueError, TypeError), match=message):
        solve1d(DATA, h, q, latent=latent)
