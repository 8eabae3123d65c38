import numpy as np
import pytest
from scipy import optimize, special, stats

from analytic import (
    SlicedFit,
    compare_sliced,
    linear_distance,
    solve1d,
    solve_sliced,
    wasserstein1d,
)

RNG = np.random.default_rng(0)
SKEWED = RNG.lognormal(size=(150, 2)) @ [[1, 0.5], [0, 1]]
ANGLES = (np.arange(60) + 0.5) * np.pi / 60
CIRCLE = np.c_[np.cos(ANGLES), np.sin(ANGLES)]


def test_the_distance_is_the_mean_of_exact_distances_on_lines():
    theta, mean = np.array([[1.0, 0], [0.3, 0.5]]), np.array([1.0, 2.5])
    along = [
        wasserstein1d(SKEWED @ w, stats.norm(w @ mean, np.linalg.norm(w @ theta))) for w in CIRCLE
    ]
    distance, error = linear_distance(SKEWED, theta, mean, q=1, rng=0)
    assert distance == pytest.approx(np.mean(along), rel=1e-4)
    assert error < 1e-4


def test_one_dimension_is_the_exact_solver_s():
    fit, exact = solve_sliced(SKEWED[:, :1], 1, q=1, rng=0), solve1d(SKEWED[:, 0], q=1)
    assert fit.distance == pytest.approx(exact.distance, rel=1e-4)
    assert [fit.mean[0], fit.theta[0, 0]] == pytest.approx([exact.theta1, exact.theta2], rel=0.02)


@pytest.mark.parametrize("outlier", [0, 1e4])
def test_it_is_as_near_as_a_simplex_search(outlier):
    data = np.r_[SKEWED, [[-outlier, outlier]]]
    x, z = np.sort(CIRCLE @ data.T).repeat(8, axis=1), special.ndtri((np.arange(1208) + 0.5) / 1208)

    def cost(flat):
        return np.abs(
            (CIRCLE @ flat[:2])[:, None] + np.outer(np.abs(CIRCLE @ flat[2:]), z) - x
        ).mean()

    least = optimize.minimize(cost, np.ones(4), method="Nelder-Mead").fun
    fit, quadratic = (solve_sliced(data, 1, q=q, rng=0) for q in (1, 2))
    assert cost(np.r_[fit.mean, fit.theta[:, 0]]) < least + 2e-3
    assert cost(np.r_[quadratic.mean, quadratic.theta[:, 0]]) > least + 0.05


def test_more_columns_than_rows_and_a_constant_column():
    data = np.c_[RNG.exponential(size=(6, 11)), np.full(6, 3.0)]
    fit = solve_sliced(data, 2, q=1, tolerance=0.02, rng=0)
    assert (fit.mean[-1], *fit.theta[-1]) == pytest.approx((3, 0, 0), abs=1e-12)
    directions = RNG.normal(size=(4000, 12))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    z, x = (
        special.ndtri((np.arange(240) + 0.5) / 240),
        np.sort(directions @ data.T).repeat(40, axis=1),
    )
    made = (directions @ fit.mean)[:, None] + np.outer(
        np.linalg.norm(directions @ fit.theta, axis=1), z
    )
    assert fit.distance == pytest.approx(np.abs(made - x).mean(), rel=0.03)
    assert solve_sliced(np.ones((3, 2)), 1, q=1).distance == 0


def test_the_comparison_and_the_stored_form(tmp_path):
    comparison = compare_sliced(SKEWED, 1, q=1, rng=0)
    best = comparison.best
    assert (best.method, best.cost, best.variance_explained) == ("exact", best.distance, None)
    assert comparison["rescaled-pca"].distance < comparison["pca"].distance
    assert "distance SW1" in str(comparison)
    assert SlicedFit.from_dict(best.to_dict()).q == 1
    assert comparison.plot(tmp_path / "fits.svg").axes
