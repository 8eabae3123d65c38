import tracemalloc
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import ellipe, elliprg

from analytic.sliced.objective import sliced_objective, sliced_objective_gradient
from analytic.sliced.precise import precise_gradient, precise_objective
from analytic.sliced.symbolic import determinant_derivative, symbolic_gradient, symbolic_objective

NUMERIC = [sliced_objective, sliced_objective_gradient]
EXACT = [precise_objective, precise_gradient, symbolic_objective, symbolic_gradient]
SPECTRA = [
    (1, 1, [2]),
    (6, 3, [2, 1, 0.5]),
    (3, 6, [2, 1, 0.5]),
    (5, 4, [1, 1, 1, 1]),
    (5, 4, [3, 0, 0, 0]),
    (5, 4, [3, 2, 0, 0]),
    (5, 4, [1, 2e-2, 1e-9, 0]),
    (5, 4, [1, 1e-7, 1e-8, 1e-15]),
    (4, 5, [1, 3e-8, 0, 0]),
    (5, 5, [1e8, 1e4, 1, 1e-4, 1e-8]),
]


def with_singular_values(d, r, values, seed=0):
    rng = np.random.default_rng(seed)
    left, right = (np.linalg.qr(rng.normal(size=(n, len(values))))[0] for n in (d, r))
    return left * values @ right.T


def test_monte_carlo():
    rng = np.random.default_rng(0)
    theta, sigma = rng.normal(size=(7, 5)), 1.3
    lengths = np.linalg.norm(rng.normal(size=(400_000, 7)) @ theta, axis=1) / np.sqrt(7)
    costs = (lengths - sigma) ** 2
    error = sliced_objective(theta, sigma) + sigma**2 - costs.mean()
    assert abs(error) < 4 * costs.std() / np.sqrt(len(costs))


@pytest.mark.parametrize("values", [(2, 1, 0.5), (1, 1e-4, 1e-9), (3, 3, 0), (5, 0, 0)])
def test_elliptic_integrals(values):
    squares = np.square(values) / 8
    three = squares.sum() - 1.4 * np.sqrt(8 / np.pi) * elliprg(*squares)
    assert sliced_objective(with_singular_values(8, 3, values), 0.7) == pytest.approx(three, 1e-12)
    a, b = squares[:2]
    two = a + b - 1.4 * np.sqrt(2 * a / np.pi) * ellipe(1 - b / a)
    theta = with_singular_values(8, 2, values[:2])
    assert sliced_objective(theta, 0.7) == pytest.approx(two, 1e-12)


@pytest.mark.parametrize(("d", "r", "values"), SPECTRA)
@pytest.mark.parametrize(
    ("unit", "sigma"), [(1, 1.3), (1, 0), (1e-200, 1e200), (1e-160, 1), (1e140, 1e148)]
)
def test_against_mpmath(d, r, values, unit, sigma):
    theta = unit * with_singular_values(d, r, values)
    expected = float(precise_objective(theta, sigma, 14))
    assert_allclose(sliced_objective(theta, sigma), expected, rtol=1e-12)
    gradient = np.array(precise_gradient(theta, sigma, 14).tolist(), dtype=float)
    tolerance = 1e-12 * np.abs(gradient).max()
    assert_allclose(sliced_objective_gradient(theta, sigma), gradient, rtol=0, atol=tolerance)


@pytest.mark.parametrize(("d", "r", "values"), SPECTRA[:6])
def test_finite_differences(d, r, values):
    theta = with_singular_values(d, r, values)
    steps = 1e-6 * np.eye(d * r).reshape(-1, d, r)
    slopes = [sliced_objective(theta + h, 1.3) - sliced_objective(theta - h, 1.3) for h in steps]
    assert_allclose(2e-6 * sliced_objective_gradient(theta, 1.3).ravel(), slopes, atol=1e-14)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(1, 9), st.integers(1, 9), st.floats(0, 5), st.floats(1e-3, 1e3))
def test_invariants(d, r, sigma, factor):
    theta = np.random.default_rng([d, r]).normal(size=(d, r))
    value, trace = sliced_objective(theta, sigma), np.sum(theta**2) / d
    same = pytest.approx(value, abs=1e-11)
    assert sliced_objective(with_singular_values(d, d, np.ones(d)) @ theta, sigma) == same
    assert sliced_objective(np.c_[theta, np.zeros(d)], sigma) == same
    assert sliced_objective(factor * theta, factor * sigma) / factor**2 == same
    # Euler's identity, for a term of degree 2 and one of degree 1.
    assert np.sum(theta * sliced_objective_gradient(theta, sigma)) - trace == same
    assert value >= trace - 2 * sigma * np.sqrt(trace) - 1e-12  # Jensen


def test_zero():
    zero = np.zeros((3, 2))
    for objective in sliced_objective, precise_objective, symbolic_objective:
        assert objective(zero, 1) == 0
    for gradient in sliced_objective_gradient, precise_gradient, symbolic_gradient:
        assert gradient(zero, 1).tolist() == [[0, 0]] * 3


@pytest.mark.parametrize("shape", [(50_000, 4), (4, 50_000)])
def test_memory_is_that_of_theta(shape):
    theta = np.random.default_rng(0).normal(size=shape)
    tracemalloc.start()
    gradient = sliced_objective_gradient(theta, sliced_objective(theta, 0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert gradient.shape == shape
    assert peak < 2 * theta.nbytes


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4"])
def test_narrow_types_have_float64_accuracy(dtype):
    rows = [[200.0, 3.0], [100.0, 250.0], [7.0, 0.0]]
    assert sliced_objective(np.array(rows, dtype), 2) == sliced_objective(rows, 2)


@pytest.mark.parametrize("function", NUMERIC + EXACT)
@pytest.mark.parametrize(
    ("theta", "sigma", "message"),
    [
        ([[1, 2], [np.nan, 3]], 1, "NaN in row 2, column 1"),
        ([[1, np.inf]], 1, "inf in row 1, column 2"),
        ([1, 2], 1, r"shape \(d, r\)"),
        (np.ones((2, 2, 2)), 1, r"shape \(d, r\)"),
        (np.ones((2, 0)), 1, "empty|shape"),
        ([[1, 2], [3]], 1, "equal length"),
        ([[1j]], 1, "real"),
        ([["1 + 1"]], 1, "real"),
        ([[1]], -1, "sigma is a standard deviation"),
        ([[1]], np.nan, "sigma is a standard deviation"),
        ([[1]], [1, 2], "sigma is a standard deviation"),
    ],
)
def test_bad_input(function, theta, sigma, message):
    with pytest.raises((ValueError, TypeError), match=message):
        function(theta, sigma)


def test_limits():
    for function in NUMERIC:
        with pytest.raises(ValueError, match="range of float64"):
            function([[1.7e308]], 1)
    with pytest.raises(ValueError, match="at most 1000"):
        precise_objective([[1]], 1, 1001)
    with pytest.raises(ValueError, match="at most 4"):
        symbolic_objective(np.eye(5), 1)


@pytest.mark.parametrize("small", ["0.7", "1e-12", "0"])
def test_sixty_digits(small):
    def exact(a, b):
        length = mpmath.sqrt(8 / mpmath.pi) * mpmath.elliprg(4 / mpmath.mpf(3), a**2 / 3, b**2 / 3)
        return (4 + a**2 + b**2) / 3 - 2 * length / 7

    theta = [[2, 0, 0], [0, Fraction(1, 3), 0], [0, 0, small]]
    value, gradient = (f(theta, Fraction(1, 7), 60) for f in (precise_objective, precise_gradient))
    assert mpmath.mp.dps == 15
    with mpmath.workdps(80):
        a, b = 1 / mpmath.mpf(3), mpmath.mpf(small)
        assert abs(exact(a, b) - value) < 1e-59
        assert abs(mpmath.diff(lambda x: exact(x, b), a) - gradient[1, 1]) < 1e-59


a, b, c, z = sp.symbols("a b c z", positive=True)


@pytest.mark.parametrize(
    "rows",
    [
        [[a], [b], [1]],
        [[a, 1], [0, b]],
        [[a, 1, 2], [0, 3, 1]],
        [[a, 1], [2, 0], [1, 1], [0, 3]],
        [[a, 2 * a, 0], [1, 2, 0], [0, 0, 3]],
    ],
)
def test_the_derivative_is_right_and_the_printed_one_is_not(rows):
    theta = sp.Matrix(rows)
    d = theta.rows
    slope = 2 * theta * theta.T / d
    determinant = (sp.eye(d) + z * slope).det(method="domain-ge")
    cube = determinant ** sp.Rational(3, 2)
    true = sp.expand(sp.diff(1 / sp.sqrt(determinant), z) * cube)
    corrected = determinant_derivative(theta, z)
    assert sp.cancel(corrected**2 - true**2 / determinant**3) == 0
    assert corrected.subs({a: 1, b: 1, z: 1}) < 0
    printed = sp.expand(-((z * slope).adjugate(method="laplace") * slope).trace() / 2)
    assert sp.expand(printed - true) != 0
    assert (printed == 0) == (theta.rank() < d)


@pytest.mark.parametrize(
    ("rows", "has_integral"),
    [
        ([[a], [b], [1]], False),
        ([[a, 1], [0, b], [c, 1]], False),
        ([[a, 0, 0], [0, a, 0], [0, 0, a], [0, 0, 0]], False),
        ([[a, a, 0], [b, b, 0], [0, 0, 1]], False),
        ([[a, 0, 0, 1], [0, b, 0, 0], [0, 0, c, 0]], True),
    ],
)
def test_formulas_agree_with_mpmath(rows, has_integral):
    point = {a: 2, b: sp.Rational(1, 3), c: sp.Rational(1, 10**6), z: sp.Rational(13, 10)}
    theta = sp.Matrix(rows)
    formula = symbolic_objective(theta, z)
    assert formula.has(sp.Integral) == has_integral
    value = precise_objective(theta.subs(point), point[z], 25)
    assert abs(formula.subs(point).evalf(25) - sp.Float(value, 25)) < 1e-23
    row = symbolic_gradient(theta, z)[0, :].subs(point).evalf(20)
    expected = precise_gradient(theta.subs(point), point[z], 20)[0, :]
    assert (row - sp.Matrix(expected.tolist())).norm() < 1e-18
