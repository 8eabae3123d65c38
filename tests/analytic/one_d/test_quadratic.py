import mpmath
import numpy as np
import ot
import pytest
from scipy import optimize, special, stats

from analytic import solve1d


def covariances_by_mpmath(data, weights, quantile):
    """c+ and c−, by integrating the generator's quantile function over each value's levels."""
    order = np.argsort(data)
    x, w = np.array(data)[order], np.array(weights)[order] / sum(weights)
    edges = np.r_[0, np.cumsum(w)[:-1], 1]
    return [
        float(
            sum(
                (value - w @ x) * mpmath.quad(function, sorted({a, min(max(a, 0.5), b), b}))
                for value, a, b in zip(x, edges[:-1], edges[1:], strict=True)
            )
        )
        for function in (quantile, lambda u: quantile(1 - u))
    ]


@pytest.mark.parametrize(
    ("h", "latent", "quantile", "variance"),
    [
        ("identity", stats.expon(), lambda u: -mpmath.log(1 - u), 1),
        ("log(z)", "uniform", mpmath.log, 1),
        ("abs", stats.laplace(), lambda u: -mpmath.log(1 - u), 1),
        ("(2*z - 1)^2", "uniform", lambda u: u**2, 4 / 45),
        ("sin(2*pi*z)", "uniform", lambda u: -mpmath.cos(mpmath.pi * u), 1 / 2),
    ],
)
def test_against_mpmath(h, latent, quantile, variance):
    data, weights = [4.0, -1.0, 0.5, 0.5, 11.0], [1, 3, 2, 2, 1]
    for sign, covariance in zip(
        (1, -1), covariances_by_mpmath(data, weights, quantile), strict=True
    ):
        fit = solve1d(data, h, weights=weights, latent=latent, sign=sign)
        assert fit.theta2 == pytest.approx(covariance / variance, abs=1e-11)


@pytest.mark.parametrize("theta1", [None, 0.0, 7.0])
@pytest.mark.parametrize("sign", [None, 1, -1])
def test_against_a_search_over_pot(rng, theta1, sign):
    data = rng.gamma(2, size=25)
    generated = np.abs(special.ndtri((np.arange(20000) + 0.5) / 20000))

    def cost(theta2):
        location = data.mean() - theta2 * generated.mean() if theta1 is None else theta1
        return ot.wasserstein_1d(data, location + theta2 * generated, p=2)

    ranges = [(0, 9), (-9, 0)] if sign is None else [sorted((0, 9 * sign))]
    best = min((optimize.minimize_scalar(cost, bounds=r) for r in ranges), key=lambda r: r.fun)
    fit = solve1d(data, "abs", theta1=theta1, sign=sign)
    assert (fit.theta2, fit.cost) == pytest.approx((best.x, best.fun), rel=1e-3, abs=1e-3)
    assert theta1 is None or fit.theta1 == theta1


def test_a_tiny_weight_counts_at_either_end():
    for sign in (1, -1):
        fit = solve1d([0, sign], weights=[1, 1e-20])
        assert fit.theta2 == pytest.approx(stats.norm.pdf(stats.norm.ppf(1e-20)), rel=0.05)


def test_a_perfect_fit_has_distance_zero():
    fit = solve1d([3, 7], "sign(z)")
    assert (fit.theta1, fit.theta2, fit.distance) == (pytest.approx(5), pytest.approx(2), 0)


def test_fixing_theta1_breaks_the_symmetry_of_sigmoid_but_not_of_tanh():
    assert solve1d([1, 2, 9], "sigmoid", theta1=0).unique
    assert not solve1d([1, 2, 9], "tanh", theta1=0).unique
    assert solve1d([1, 2, 9], "tanh", sign=-1).unique
