import dataclasses

import numpy as np
import pytest
from scipy import optimize, special, stats

from analytic import solve1d
from analytic.one_d.w1 import blocks, search


def least_w1_by_linear_programming(data, weights, atoms, masses):
    """With a step function as h, each sign of θ2 is a weighted least-deviations regression."""
    order = np.argsort(data)
    data_levels, best = np.cumsum(weights[order]) / weights.sum(), np.inf
    for values, probabilities in (atoms, masses), (-atoms[::-1], masses[::-1]):
        edges = np.unique(np.r_[0, data_levels[:-1], np.cumsum(probabilities)[:-1], 1])
        middles, count = (edges[1:] + edges[:-1]) / 2, len(edges) - 1
        y = values[np.searchsorted(np.cumsum(probabilities)[:-1], middles)]
        result = optimize.linprog(
            np.r_[0, 0, np.diff(edges), np.diff(edges)],
            A_eq=np.c_[np.ones(count), y, np.eye(count), -np.eye(count)],
            b_eq=data[order][np.searchsorted(data_levels[:-1], middles)],
            bounds=[(None, None)] + [(0, None)] * (2 * count + 1),
        )
        best = min(best, result.fun)
    return best


@pytest.mark.parametrize("seed", range(12))
def test_against_linear_programming(seed):
    rng = np.random.default_rng(seed)
    data, weights = np.round(rng.standard_t(3, 15), 1), rng.random(15)
    masses = np.diff(special.ndtr([-np.inf, -1, 0, 1, 2, np.inf]))
    fit = solve1d(data, "floor(min(max(z, -1.5), 2.5))", q=1, weights=weights)
    expected = least_w1_by_linear_programming(data, weights, np.arange(-2.0, 3), masses)
    assert fit.distance == pytest.approx(expected, abs=1e-11)
    assert fit.residuals == pytest.approx((0, 0), abs=1e-11)


@pytest.mark.parametrize(("h", "function"), [("sin(z)", np.sin), ("abs", np.abs), ("z", None)])
def test_no_search_over_scipy_does_better(rng, h, function):
    data = -rng.gamma(2, size=40)
    generated = special.ndtri((np.arange(4000) + 0.5) / 4000)
    generated = function(generated) if function else generated

    def distance(theta):
        return stats.wasserstein_distance(data, theta[0] + theta[1] * generated)

    found = min(optimize.minimize(distance, [-2, s], method="Nelder-Mead").fun for s in (1, -1))
    fit = solve1d(data, h, q=1)
    assert fit.distance == pytest.approx(found, abs=5e-4)
    assert distance([fit.theta1, fit.theta2]) == pytest.approx(fit.distance, abs=5e-4)


def test_two_points():
    # The second sign condition asks for crossings where the normal density is half its peak.
    fit = solve1d([-1, 1], q=1)
    assert (fit.theta1, fit.theta2) == pytest.approx((0, 1 / np.sqrt(2 * np.log(2))), abs=1e-11)


def test_the_atom_of_relu_lands_exactly_on_the_dry_days(rng):
    rain = rng.gamma(0.7, 5, 5000) * (rng.random(5000) < 0.43)
    fit = solve1d(rain, "relu", q=1)
    assert fit.theta1 == 0
    assert fit.residuals == pytest.approx((0, 0), abs=1e-11)
    assert fit.unique
    assert solve1d(rain, "relu", q=1, theta1=0).theta2 == pytest.approx(fit.theta2, abs=1e-9)


def test_residuals_measure_the_sign_conditions(rng, monkeypatch):
    # Stopped early, the search must report how far it really is from meeting them.
    monkeypatch.setattr(search, "RESIDUAL", 0.1)
    data = np.sort(rng.gamma(2, size=50))
    fit = solve1d(data, "softplus", q=1, sign=-1)
    levels = (np.arange(10**6) + 0.5) / 10**6
    h = np.logaddexp(0, special.ndtri(1 - levels))
    signs = np.sign(fit.theta1 + fit.theta2 * h - data.repeat(20000))
    assert max(map(abs, fit.residuals)) > 1e-3
    assert fit.residuals == pytest.approx((signs.mean(), (signs * h).mean()), abs=2e-5)


def test_a_constant_is_best_when_nearly_all_values_are_tied():
    fit = solve1d([5] * 18 + [4, 7], q=1)
    assert (fit.theta1, fit.theta2, fit.unique) == (5, 0, True)
    assert fit.distance == pytest.approx(3 / 20, abs=1e-15)


def test_a_flat_optimum_is_not_unique():
    # Each atom goes to a median of its half of the data.
    assert not solve1d([-9, -1, 1, 9], "sign(z)", q=1, sign=1).unique
    assert not solve1d([-9, -1, 4, 4], "sign(z)", q=1, sign=1).unique
    assert not solve1d([0, 0, 1, 9], "z > 0", q=1, theta1=0, sign=1).unique
    assert solve1d([-9, -5, -1, 1, 5, 9], "sign(z)", q=1, sign=1).unique


SHAPES = {
    "the right family": (lambda rng, n: rng.normal(size=n), "identity"),
    "the right family with an atom": (lambda rng, n: np.maximum(rng.normal(size=n), 0), "relu"),
    "heavy tails": (lambda rng, n: rng.standard_cauchy(n), "exp"),
    "ties": (lambda rng, n: rng.poisson(3, n), "gelu"),
    "its own quantiles": (lambda rng, n: special.ndtri((np.arange(n) + 0.5) / n), "identity"),
    "an outlier": (lambda rng, n: np.r_[rng.normal(size=n - 1), 1e12], "hardtanh"),
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_runs_of_values_give_what_single_values_give(rng, monkeypatch, shape, weighted):
    draw, h = SHAPES[shape]
    data, weights = draw(rng, 20_001), rng.random(20_001) if weighted else None
    in_runs = solve1d(data, h, q=1, weights=weights)
    monkeypatch.setattr(blocks, "_MOST_BLOCKS", 0)
    short_of_memory = solve1d(data, h, q=1, weights=weights)
    monkeypatch.setattr(blocks, "_FIRST_BLOCKS", 10**6)
    singly = solve1d(data, h, q=1, weights=weights)
    for fit in in_runs, short_of_memory:
        assert fit.distance == pytest.approx(singly.distance, rel=1e-12, abs=1e-12)
        assert fit.residuals == pytest.approx((0, 0), abs=1e-9)


def test_the_optimum_is_found_again_if_bold_cuts_lose_it(rng, monkeypatch):
    data = rng.normal(size=50_000)
    expected, read = solve1d(data, q=1), blocks.Blocks.read
    monkeypatch.setattr(
        blocks.Blocks,
        "read",
        lambda *args, **options: dataclasses.replace(read(*args, **options), likely_slack=0.0),
    )
    fit = solve1d(data, q=1)
    assert (fit.theta2, fit.distance) == pytest.approx((expected.theta2, expected.distance))
    assert fit.residuals == pytest.approx((0, 0), abs=1e-11)


@pytest.mark.parametrize("seed", range(10))
def test_a_far_outlier_does_not_blur_the_search(seed):
    rng = np.random.default_rng(seed)
    data, weights = np.r_[rng.normal(size=12), 1e12], np.r_[rng.random(12), 1e-7]
    fit = solve1d(data, "sigmoid(50*z)", q=1, weights=weights)
    assert fit.residuals == pytest.approx((0, 0), abs=1e-10)


def test_only_the_first_moment_is_needed():
    fit = solve1d([1, 2, 4, 30], q=1, latent=stats.pareto(1.5))
    assert fit.variance_explained is None
    assert fit.residuals == pytest.approx((0, 0), abs=1e-10)
