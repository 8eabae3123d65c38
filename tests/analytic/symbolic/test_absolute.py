import json
import pickle

import mpmath
import pytest
import sympy as sp

from analytic import derive, solve1d
from analytic.laws.distributions import parse_distribution
from analytic.symbolic import parse_random_variable


def derived(h, law):
    return derive(h, parse_random_variable(law), q=1)


@pytest.mark.parametrize(
    ("h", "law"),
    [
        ("identity", "t(1.5)"),  # no variance, and a crossing at the median
        ("identity", "gamma(3)"),
        ("relu", "beta(5, 2)"),  # Case II, and a crossing inside an atom
        ("abs", "laplace(1, 2)"),
        ("abs(z - 1)", "uniform(0, 1)"),  # two ends to one sublevel set
        ("hardtanh", "binomial(4, 0.3)"),  # jumps of the data, and atoms that coincide
        ("sign(z)", "exponential(2)"),
        ("-z", "pareto(least=1, shape=4)"),
        ("identity", "bernoulli(0.2)"),  # a constant
        ("exp(z/2)", "lognormal(0, 1/2)"),  # a perfect fit
    ],
)
def test_it_agrees_with_the_solver_and_satisfies_its_own_equations(h, law):
    result, fit = derived(h, law), solve1d(parse_distribution(law), h, q=1)
    numbers = result.evalf(25)
    assert [float(numbers.theta1), float(numbers.theta2), float(result.cost)] == pytest.approx(
        [fit.theta1, fit.theta2, fit.cost], abs=1e-8
    )
    assert (result.case, result.unique) == (fit.case, fit.unique)
    values = {str(name): x for name, x in numbers.crossings.items()} | vars(numbers)
    for equation in result.sign_conditions:
        miss = equation.lhs - equation.rhs
        assert abs(miss.xreplace({s: values[s.name] for s in miss.free_symbols}).evalf(30)) < 1e-22
    assert json.loads(json.dumps(result.to_dict()))["q"] == 1
    assert result.text(steps=True).isascii()


def test_closed_forms_by_hand():
    # Three crossings: at the median, and where φ is half its peak.
    uniform = derived("identity", "uniform(a, b)")
    assert uniform.closed
    assert [x**2 for x in uniform.crossings.values()] == [2 * sp.log(2), 0, 2 * sp.log(2)]
    assert sp.simplify(uniform.theta1 - sum(uniform.theta1.free_symbols) / 2) == 0
    # Two crossings: at the quartiles.
    with mpmath.workdps(60):
        expected = mpmath.log(3) / (2 * mpmath.sqrt(2) * mpmath.erfinv(0.5)) / 4
        found = derived("identity", "exponential(rate)").evalf(50, subs={"rate": 4}).theta2
        assert abs(mpmath.mpf(found) - expected) < 1e-49


def test_many_digits_where_there_is_no_closed_form():
    result = derived("exp", "normal(0, 1)")
    assert not result.closed
    with mpmath.workdps(130):
        cdf = mpmath.ncdf
        low, high = mpmath.findroot(
            lambda a, b: (cdf(b) - cdf(a) - 0.5, cdf(b - 1) - cdf(a - 1) - 0.5), (-0.1, 1.5)
        )
        expected = (high - low) / (mpmath.exp(high) - mpmath.exp(low))
        assert abs(mpmath.mpf(result.evalf(120).theta2) - expected) < mpmath.mpf(10) ** -119
    assert float(pickle.loads(pickle.dumps(result)).theta2) == pytest.approx(float(expected))


def test_an_h_without_a_closed_integral():
    expected = solve1d(parse_distribution("uniform(0, 1)"), "tanh", q=1).theta2
    assert float(derived("tanh", "uniform(0, 1)").theta2) == pytest.approx(expected, rel=1e-10)


def test_refusals():
    with pytest.raises(ValueError, match="give s a number"):
        derived("relu", "lognormal(0, s)")
    with pytest.raises(ValueError, match="q must be 1 or 2"):
        derive("relu", q=3)
    with pytest.raises(ValueError, match="without data"):
        derive("relu", q=1).evalf()
