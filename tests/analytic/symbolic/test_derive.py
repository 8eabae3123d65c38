import dataclasses
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy as sp
from sympy import stats

from analytic.symbolic import derive, integral, parse_random_variable
from analytic.symbolic import stationarity as general

x = sp.Symbol("x")
STANDARD = stats.Normal("X", 0, 1)


def test_the_stationary_point_is_the_papers():
    point = general.stationary_point()
    assert point.theta2 == general.c / general.var_h
    assert point.theta1 == general.mean_x - point.theta2 * general.mean_h
    assert point.cost == general.var_x - general.c**2 / general.var_h
    assert point.case_test == general.c_plus + general.c_minus


def test_without_data_the_moments_of_h_are_worked_out():
    result = derive("relu")
    assert (result.case, result.unique) == (None, None)
    for plus, minus, chosen in [(2, -1, 2), (1, -2, -2), (1, -1, 1)]:
        theta2 = result.theta2.subs({general.c_plus: plus, general.c_minus: minus})
        assert sp.simplify(theta2 - chosen / (sp.S.Half - 1 / (2 * sp.pi))) == 0
    assert (derive("tanh").case, derive("tanh").unique) == ("I", False)
    variance = sp.S(1) / 3 + sp.sqrt(3) / (6 * sp.pi) - 1 / (4 * sp.pi)
    assert sp.simplify(derive("gelu").moments.var_h - variance) == 0


def test_sign_conditions():
    assert derive("relu").to_dict()["sign_conditions"] == [
        "Integral(sign(theta1 + theta2*Q_h(u) - Q_X(u)), (u, 0, 1)) = 0",
        "Integral(Q_h(u)*sign(theta1 + theta2*Q_h(u) - Q_X(u)), (u, 0, 1)) = 0",
    ]


def test_symbols_without_assumptions():
    mu, sigma = sp.symbols("mu sigma")
    result = derive("identity", stats.Normal("X", mu, sigma))
    assert (result.theta1, result.theta2, result.cost) == (mu, sigma, 0)
    assert "assuming            sigma > 0" in result.text()
    with pytest.raises(ValueError, match="out of range"):
        result.evalf(subs={mu: 0, sigma: -1})
    with pytest.raises(ValueError, match="until sigma has one"):
        result.evalf(subs={"mu": 0})


def test_a_negative_multiple_is_case_two():
    result = derive("exp", 2 - 3 * stats.LogNormal("X", 0, 1))
    assert (result.theta1, result.theta2, result.cost) == (2, -3, 0)
    assert (result.case, result.unique) == ("II", True)


@pytest.mark.parametrize(
    ("b", "case", "unique"), [(5, "I", True), (2, "I", False), (1, "II", True)]
)
def test_the_case_can_depend_on_a_shape(b, case, unique):
    result = derive("relu", parse_random_variable("beta(2, b)"))
    assert result.case is None
    assert isinstance(result.theta2, sp.Piecewise)
    numbers = result.evalf(subs={"b": b})
    assert (numbers.case, numbers.unique) == (case, unique)
    plain = result.theta2.subs(*result.theta2.free_symbols, b)
    assert float(plain) == pytest.approx(float(numbers.theta2), rel=1e-14)


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        (sp.Max(x, 0.01 * x), "leaky_relu"),
        (sp.Lambda(x, x**3), "z^3"),
        (sp.Heaviside(x), "z > 0"),
        (sp.Piecewise((x, (x > -1) & (x < 1)), (sp.sign(x), True)), "hardtanh"),
    ],
)
def test_sympy_expressions(expression, text):
    assert sp.simplify(derive(expression, STANDARD).cost - derive(text, STANDARD).cost) == 0


@pytest.mark.parametrize("law", [None, "normal(mu, 2)", "gamma(k)"])
@pytest.mark.parametrize("h", ["leaky_relu", "silu"])
def test_output(h, law):
    result = derive(h, law and parse_random_variable(law))
    assert str(result) == result.text()
    assert result.text(steps=True).isascii()
    assert "stationarity" in result.text(steps=True)
    assert "stationarity" not in result.text() + result.latex()
    latex = result.latex(steps=True)
    assert latex.count("{") == latex.count("}")
    assert r"\theta_2^* &=" in result._repr_latex_()
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["h"] == h
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.theta2 = 0


def test_output_of_numbers():
    numbers = derive("relu", STANDARD).evalf(30)
    for shown in (numbers.text(True), numbers.latex(True), numbers.to_dict()["theta2"]):
        assert "1.46694220692425985998339481323" in shown
    assert numbers.to_dict()["floats"]["theta2"] == 1.46694220692426
    assert derive("relu", STANDARD).evalf(5).evalf(30).theta2 == numbers.theta2


@pytest.mark.parametrize("h", ["abs(z - 1)", "where(z > 1, tanh(z), -z)"])
def test_cases_stay_inside_their_integrals(h):
    result = derive(h, parse_random_variable("lognormal(0, s)"))
    (s,) = result.theta2.free_symbols
    assert sp.piecewise_fold(result.theta2).free_symbols == {s}
    expected = float(result.evalf(10, subs={s: 0.5}).theta2)
    assert float(result.theta2.subs(s, sp.S.Half)) == pytest.approx(expected, rel=1e-9)
    assert "begin{cases}" in result.latex()


def test_a_shape_given_later_is_bounded_too():
    with pytest.raises(ValueError, match="shape"):
        derive("relu", parse_random_variable("gamma(k)")).evalf(subs={"k": 10**9})


@pytest.mark.parametrize(
    ("h", "error", "message"),
    [
        (abs, TypeError, "callable"),
        (3, TypeError, "must be a name"),
        ("z - z", ValueError, "constant"),
        (sp.pi, ValueError, "constant"),
        ("exp(z^2/4)", ValueError, "no finite second moment"),
        ("sqrt(z)", ValueError, "undefined"),
        ("z + 1/9**9**9", ValueError, "too large"),
        ("z + exp(1e9*log(9))", ValueError, "too large"),
        ("z*12**0.123456789", ValueError, "too large"),
        ("z + exp(exp(exp(99)))", ValueError, "too large"),
        ("z + 1/0", ValueError, "not a finite real"),
        ("gelu(" * 30 + "z" + ")" * 30, ValueError, "too long"),
        ("floor(10*z)", ValueError, "too many"),
        (x * sp.Symbol("a"), ValueError, "symbols"),
    ],
)
def test_unusable_activations(h, error, message):
    with pytest.raises(error, match=message):
        derive(h)


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        ([1, 2], TypeError, "sympy.stats variable"),
        (STANDARD**2, ValueError, r"a \+ b\*X"),
        (stats.Normal("Y", STANDARD, 1), ValueError, "not random|named law"),
        (stats.Cauchy("X", 0, 1), ValueError, "no finite second moment"),
        (stats.StudentT("X", 2), ValueError, "no finite second moment"),
        (stats.Pareto("X", 1, 1.5), ValueError, "no finite second moment"),
        (stats.Poisson("X", 3), ValueError, "solve1d takes any"),
        (stats.Gamma("X", 10**9, 1), ValueError, "shape"),
        (stats.Die("X", 10**9), ValueError, "64 values"),
        (stats.Bernoulli("X", x), ValueError, "needs numbers"),
        (stats.Bernoulli("X", 1), ValueError, "two values"),
    ],
)
def test_unusable_data(data, error, message):
    with pytest.raises(error, match=message):
        derive("relu", data)


@pytest.mark.parametrize("digits", [0, 2.5, 10**9])
def test_unusable_digits(digits):
    with pytest.raises(ValueError, match="digits"):
        derive("relu", STANDARD).evalf(digits)


def test_an_integral_that_runs_out_of_time_is_refused(monkeypatch):
    monkeypatch.setattr(integral, "_SECONDS_PER_DIGIT", -1)
    with pytest.raises(ValueError, match="too costly"):
        derive("tanh(3*z)", STANDARD).evalf()


def test_threads_at_different_precisions():
    def theta2(digits):
        return derive("identity", stats.Logistic("X", 0, 1)).evalf(digits).theta2

    with ThreadPoolExecutor(3) as pool:
        low, middle, high = pool.map(theta2, [5, 20, 30])
    assert abs(low - high) < 1e-4
    assert abs(middle - high) < 1e-19


def test_the_numerical_solver_does_not_load_sympy():
    code = "import sys, analytic; analytic.solve1d([1, 2]); assert 'sympy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)
