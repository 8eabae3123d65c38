"""Fifty digits, against known closed forms and against quadrature in other variables."""

import mpmath
import pytest
import sympy as sp

from analytic.symbolic import derive, normal, parse_random_variable
from analytic.symbolic.reals import context

mp = mpmath.MPContext()
mp.dps = 58
pi = mp.pi


def derived(h, law):
    return derive(h, parse_random_variable(law))


def assert_digits(value, expected, digits=50):
    assert abs(mp.mpf(value) - expected) <= abs(expected) / mp.mpf(10) ** (digits - 1)


def assert_optimum(result, covariance, mean_x, var_x, mean_h, var_h):
    numbers = result.evalf(50)
    assert_digits(numbers.theta2, covariance / var_h)
    assert_digits(numbers.theta1, mean_x - covariance / var_h * mean_h)
    assert_digits(numbers.cost, var_x - covariance**2 / var_h)


@pytest.mark.parametrize(
    ("h", "law", "theta1", "theta2", "cost"),
    [
        ("identity", "rademacher", 0, mp.sqrt(2 / pi), 1 - 2 / pi),
        ("identity", "uniform(0, 1)", 0.5, 0.5 / mp.sqrt(pi), mp.one / 12 - 1 / (4 * pi)),
        ("relu", "normal", -mp.sqrt(pi / 2) / (pi - 1), pi / (pi - 1), 1 - pi / (2 * pi - 2)),
        ("exp", "lognormal(log(3), 1)", 0, 3, 0),
        ("square", "gamma(0.5, scale=4)", 0, 2, 0),
    ],
)
def test_known_closed_forms(h, law, theta1, theta2, cost):
    result = derived(h, law)
    assert not sp.Tuple(result.theta1, result.theta2, result.cost).has(sp.Integral)
    numbers = result.evalf(50)
    assert_digits(numbers.theta1, theta1)
    assert_digits(numbers.theta2, theta2)
    assert_digits(numbers.cost, cost)


def test_exponential_and_relu_against_an_integral_over_the_levels():
    def product(v):
        with mp.workdps(130):
            return -mp.log(v) * mp.sqrt(2) * mp.erfinv(1 - 2 * v)

    mean_h = 1 / mp.sqrt(2 * pi)
    covariance = mp.quad(product, [0, 0.5]) - mean_h
    assert_optimum(derived("relu", "exponential"), covariance, 1, 1, mean_h, 0.5 - mean_h**2)


def test_normal_and_square_against_an_integral_over_the_data():
    def product(x):
        with mp.workdps(130):
            return x * mp.npdf(x) * 2 * mp.erfinv(mp.ncdf(x)) ** 2

    assert_optimum(derived("square", "normal"), mp.quad(product, [-17, 0, 17]), 0, 1, 1, 2)


def test_laplace_and_a_kink_away_from_zero():
    def product(z):
        return -mp.sign(z) * mp.log(2 * mp.ncdf(-abs(z))) * (z + 1) * mp.npdf(z)

    mean_h = mp.ncdf(1) + mp.npdf(1)
    var_h = 2 * mp.ncdf(1) + mp.npdf(1) - mean_h**2
    covariance = mp.quad(product, [-1, 0, 4, 18])
    assert_optimum(derived("relu(z + 1)", "laplace"), covariance, 0, 2, mean_h, var_h)


def test_silu_against_sublevel_sets_from_the_lambert_function():
    def h(z):
        return z / (1 + mp.exp(-z))

    def rank(z):
        if z >= 0:
            return mp.ncdf(z)
        other = h(z) + mp.lambertw(h(z) * mp.exp(-h(z)), 0 if z < turn else -1).real
        return abs(mp.ncdf(z) - mp.ncdf(other))

    def expectation(f):
        return mp.quad(lambda z: f(z) * mp.npdf(z), [-17, -5, turn, 0, 5, 17])

    turn = -1 - mp.lambertw(1 / mp.e)
    mean_h = expectation(h)
    var_h = expectation(lambda z: h(z) ** 2) - mean_h**2
    covariance = expectation(lambda z: h(z) * rank(z)) - mean_h / 2
    assert_optimum(derived("silu", "uniform"), covariance, 0.5, mp.one / 12, mean_h, var_h)


@pytest.mark.parametrize(
    ("law", "spread"),
    [("gamma(2)", mp.mpf(3) / 4), ("beta(2, 3)", mp.mpf(4) / 35), ("t(4)", 15 * pi / 64)],
)
def test_laws_whose_quantiles_need_a_root_finder(law, spread):
    # This h(Z) is uniform on (-1, 1), so the covariance is the spread ∫ F·(1 − F) dx.
    assert_digits(derived("erf(z/sqrt(2))", law).evalf(50).theta2, 3 * spread)


def test_a_nearly_perfect_fit_keeps_the_digits_of_its_cost():
    cost = derived("identity", "lognormal(0, 1e-30)").evalf(50).cost
    assert_digits(cost, mp.mpf(10) ** -120 / 2)


def test_a_perfect_fit_that_only_quadrature_can_see():
    numbers = derived("log(erfc(z/sqrt(2))/2)", "exponential").evalf(10)
    assert (numbers.case, numbers.theta1.is_zero, numbers.cost.is_zero) == ("II", True, True)
    assert_digits(numbers.theta2, -1, 10)


def test_plain_expressions_evaluate_as_evalf_does():
    result = derived("abs", "lognormal(0, s)")
    (s,) = result.theta2.free_symbols
    expected = mp.mpf(result.evalf(32, subs={"s": 0.5}).theta2)
    theta2 = result.theta2.subs(s, sp.Rational(1, 2))
    assert theta2.has(sp.Integral)
    assert_digits(sp.N(theta2, 30), expected, 30)
    assert_digits(float(theta2), expected, 16)
    assert_digits(result.theta2.evalf(subs={s: 0.5}), expected, 15)
    assert sp.simplify(theta2).has(sp.Integral)


@pytest.mark.parametrize("digits", [15, 80])
def test_the_normal_cdf_is_right_to_its_last_digit(digits, rng):
    ctx, finer = context(digits), context(digits + 20)
    for x in rng.uniform(-45, 9, 100):
        assert abs(finer.mpf(normal.cdf(ctx, ctx.mpf(x))) / finer.ncdf(x) - 1) < 2 * ctx.eps
