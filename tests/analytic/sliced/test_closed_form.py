import dataclasses
import json

import mpmath
import numpy as np
import pytest
from scipy import integrate, optimize, stats

from analytic.sliced.closed_form import stand_in_optimum
from analytic.sliced.objective import sliced_objective, sliced_objective_gradient


def test_reference_values():
    best = stand_in_optimum(6, 3, 1.3)
    assert (best.scale, best.objective) == pytest.approx((1.6938220412634557, -1.43451655373495))
    assert best.cost == pytest.approx(1.3**2 + best.objective, 1e-13)
    assert best.distance**2 == best.cost


@pytest.mark.parametrize(("d", "rank"), [(1, 1), (4, 1), (6, 3), (5, 5), (70, 66)])
def test_a_free_search_finds_the_quadratic_optimum(d, rank):
    def value_and_slope(entries):
        theta = entries.reshape(d, rank)
        return sliced_objective(theta, 1.3), sliced_objective_gradient(theta, 1.3).ravel()

    start = np.random.default_rng(0).normal(size=d * rank)
    options = {"ftol": 1e-15, "gtol": 1e-10}
    found = optimize.minimize(value_and_slope, start, jac=True, method="L-BFGS-B", options=options)
    best = stand_in_optimum(d, rank, 1.3)
    assert found.fun == pytest.approx(best.objective, 1e-10)
    assert np.linalg.svdvals(found.x.reshape(d, rank)) == pytest.approx(best.scale, 1e-4)


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_a_free_search_finds_the_absolute_optimum(rank):
    d, sigma = 5, 1.3
    points = stats.qmc.MultivariateNormalQMC(np.zeros(rank), rng=0).random(2**16)
    squares = points**2 / d

    def cost(singular_values):
        lengths = np.sqrt(squares @ singular_values**2)
        return np.sqrt(2 / np.pi) * np.abs(sigma - lengths).mean()

    found = optimize.minimize(cost, [4.0, 0.5, 1.0][:rank], method="Nelder-Mead")
    best = stand_in_optimum(d, rank, sigma, q=1)
    assert found.fun == pytest.approx(best.cost, 1e-3)
    assert np.abs(found.x) == pytest.approx(best.scale, 1e-2)


@pytest.mark.parametrize("rank", [1, 4, 1000, 10**6])
def test_the_absolute_optimum_by_quadrature(rank):
    best = stand_in_optimum(2 * rank, rank, 1.3, q=1)
    kink = 1.3 * np.sqrt(2 * rank) / best.scale
    mode = np.sqrt(rank)

    def density(x):  # of χ_r, up to a factor
        return np.exp((rank - 1) * np.log1p((x - mode) / mode) - (x - mode) * (x + mode) / 2)

    def halves(f):
        ends = max(kink - 12, 0), kink + 12
        return [abs(integrate.quad(lambda x: f(x) * density(x), kink, end)[0]) for end in ends]

    mean = sum(halves(lambda x: 1 - x / kink)) / sum(halves(lambda x: 1))
    assert best.distance == best.cost == pytest.approx(1.3 * np.sqrt(2 / np.pi) * mean, 1e-9)
    below, above = halves(lambda x: x)
    assert below == pytest.approx(above, 1e-9)  # The slope in the scale is 0.
    assert best.objective is None


@pytest.mark.parametrize("rank", [1, 2, 17, 63, 64, 400, 10**4, 10**6])
def test_every_digit_at_any_rank(rank):
    best = stand_in_optimum(10**6, rank, 2)
    with mpmath.workdps(40):
        mean = mpmath.sqrt(2) * mpmath.rf(mpmath.mpf(rank) / 2, 0.5)
        expected = [float(2000 * mean / rank), float(4 * (1 - mean**2 / rank))]
    np.testing.assert_allclose([best.scale, best.cost], expected, rtol=1e-12)


@pytest.mark.parametrize("q", [1, 2])
def test_the_result(q):
    best = stand_in_optimum(np.int64(6), np.int32(3), np.float32(0), q)
    assert json.loads(json.dumps(best.to_dict(), allow_nan=False))["scale"] == best.distance == 0
    assert f"SW_{q}" in str(best)
    with pytest.raises(dataclasses.FrozenInstanceError):
        best.scale = 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((3, 0, 1), "rank must be"),
        ((3, 4, 1), "rank must be from 1 to the dimension d = 3"),
        ((3, 1.5, 1), "rank must be"),
        ((0, 1, 1), "d must be"),
        ((3, 2, -1), "sigma"),
        ((3, 2, np.nan), "sigma"),
        ((3, 2, 1e200), "sigma"),
        ((3, 2, 1, 3), "q must be"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        stand_in_optimum(*arguments)
