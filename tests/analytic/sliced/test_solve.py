import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg, optimize, special, stats

from analytic import SlicedFit, compare_sliced, linear_distance, lqg_optimum, solve1d, solve_sliced
from analytic.sliced.gaussian import FINE, QUICK, GaussianPart


class Oracle:
    """The sliced cost by plain sampling of directions, from SciPy's normal law."""

    def __init__(self, data, rng, count=20_000):
        self.gaussian = rng.standard_normal((count, data.shape[1])) / np.sqrt(data.shape[1])
        self.lengths = np.linalg.norm(self.gaussian, axis=1)
        self.directions = self.gaussian / self.lengths[:, None]
        projected = np.sort(self.directions @ (data - data.mean(axis=0)).T)
        scores = -np.diff(stats.norm.pdf(stats.norm.ppf(np.linspace(0, 1, len(data) + 1))))
        self.v, self.c = projected.var(axis=1), projected @ scores

    def costs(self, theta):
        s = np.linalg.norm(self.directions @ theta, axis=1)
        return self.v + s * s - 2 * self.c * s

    def least(self, start):
        def cost(flat):
            theta = flat.reshape(start.shape)
            along = self.directions @ theta
            pull = 1 - self.c / np.linalg.norm(along, axis=1)
            gradient = 2 * self.directions.T @ (pull[:, None] * along) / len(pull)
            return self.costs(theta).mean(), gradient.ravel()

        return optimize.minimize(cost, start.ravel(), jac=True, method="L-BFGS-B").x.reshape(
            start.shape
        )


def skewed(rng, n=300, d=5):
    return 10 + rng.lognormal(size=(n, d)) @ rng.normal(size=(d, d))


def whitened(rng, n=300):
    """The principal axes say nothing here. Only the shape of the columns does."""
    data = np.c_[rng.normal(size=(n, 2)), rng.random((n, 3)) < 0.05]
    return (data - data.mean(axis=0)) @ linalg.inv(linalg.sqrtm(np.cov(data.T)))


def outlier_axis(rng, n=300):
    """The leading axis is one outlier, and the Gaussian model would fit it."""
    data = rng.normal(size=(n, 3)) * [0.05, 1, 0.3]
    data[0, 0] = 19
    return data


def wide(rng):
    return rng.exponential(size=(7, 12))


@pytest.mark.parametrize(
    ("make", "rank"),
    [
        (skewed, 2),
        (skewed, 5),
        (whitened, 1),
        (whitened, 2),
        (outlier_axis, 1),
        (wide, 3),
        (wide, 9),
    ],
)
def test_the_exact_fit_matches_a_free_search_and_reports_its_true_distance(rng, make, rank):
    data = make(rng)
    comparison = compare_sliced(data, rank, rng=rng)
    fitting, judge = Oracle(data, rng), Oracle(data, rng)
    exact = judge.costs(comparison["exact"].theta)
    for _ in range(2):
        free = judge.costs(fitting.least(rng.normal(size=(data.shape[1], rank))))
        assert exact.mean() < 1.005 * free.mean() + 3 * stats.sem(exact - free)
    for fit in comparison.fits:
        costs = judge.costs(fit.theta)
        error = np.hypot(stats.sem(costs), 2 * fit.distance * fit.stderr)
        assert abs(fit.cost - costs.mean()) < 4 * error
        assert comparison["exact"].distance <= fit.distance


def test_the_standard_error_is_calibrated(rng):
    data = skewed(rng, 100, 8)
    fits = [solve_sliced(data, 2, method="pca", n_projections=256, rng=seed) for seed in range(150)]
    distances, errors = np.array([[fit.distance, fit.stderr] for fit in fits]).T
    assert 0.8 < np.sqrt(np.mean(errors**2)) / distances.std() < 1.3


@pytest.mark.parametrize("make", [skewed, wide])
def test_the_gap_bound_is_the_distance_to_the_stand_in(rng, make):
    data = make(rng)
    fit, oracle = solve_sliced(data, 2, rng=0), Oracle(data, rng)
    sigma = np.sqrt(data.var(axis=0).mean())
    costs = oracle.lengths**2 * oracle.v + sigma**2 - 2 * sigma * oracle.lengths * oracle.c
    assert fit.sigma == pytest.approx(sigma, rel=1e-12)
    assert abs(fit.gap_bound**2 - costs.mean()) < 4 * stats.sem(costs)
    stand_in = sigma * np.sqrt(1 - np.pi / 4)
    assert abs(fit.distance - stand_in) <= fit.gap_bound


def test_the_gap_bound_falls_with_d_only_for_independent_columns(rng):
    def bound(data):
        return solve_sliced(data, 1, method="surrogate", rng=0, n_projections=512).gap_bound

    columns = rng.exponential(size=(2000, 128))
    assert bound(columns) < 0.3 * bound(columns[:, :4])
    dependent = 0.1 * columns + columns[:, :1]
    assert bound(dependent) > 0.9 * bound(dependent[:, :4])


def test_the_simple_methods_are_their_formulas(rng):
    data = skewed(rng, d=6)
    data *= 1.3 / np.sqrt(data.var(axis=0).mean())
    covariance = np.cov(data.T, ddof=0)
    pca, stand_in = (solve_sliced(data, 3, method=method) for method in ("pca", "surrogate"))
    values, vectors = linalg.eigh(covariance, subset_by_index=[3, 5])
    assert pca.theta @ pca.theta.T == pytest.approx(vectors * values @ vectors.T)
    assert stand_in.theta @ stand_in.theta.T == pytest.approx(
        1.6938220412634557**2 * vectors @ vectors.T
    )
    assert pca.mean == pytest.approx(data.mean(axis=0))


def test_one_dimension_is_solve1d(rng):
    data = rng.gamma(2, size=500)
    fit, expected = solve_sliced(data, 1), solve1d(data)
    assert fit.theta.item() == pytest.approx(expected.theta2, rel=1e-10)
    assert fit.distance == pytest.approx(expected.distance, rel=1e-8)
    assert fit.stderr < 1e-12


@pytest.mark.parametrize(("rule", "accuracy"), [(QUICK, 2e-5), (FINE, 1e-10)])
def test_the_gaussian_part(rng, rule, accuracy):
    variances, theta = np.array([3.0, 0.02]), rng.normal(size=(2, 2))
    angles = np.linspace(0, np.pi, 4000, endpoint=False)
    circle = np.c_[np.cos(angles), np.sin(angles)]
    expected = np.mean(np.sqrt(circle**2 @ variances) * np.linalg.norm(circle @ theta, axis=1))
    part = GaussianPart(variances, rule)
    value, gradient = part(theta)
    assert value == pytest.approx(expected, rel=accuracy)
    numeric = optimize.approx_fprime(theta.ravel(), lambda t: part(t.reshape(2, 2))[0], 1e-6)
    assert gradient.ravel() == pytest.approx(numeric, abs=2e-4)
    squares = np.array([4, 1, 0.3])
    flat = GaussianPart(np.ones(3), rule)(np.diag(np.sqrt(squares)))[0]
    assert flat == pytest.approx(special.elliprg(*squares), rel=accuracy)


def test_constant_columns_stay_constant(rng):
    data = np.c_[np.full(300, 0.1), skewed(rng), np.zeros(300)]
    for standardise in False, True:
        fit = solve_sliced(data, 7, standardise=standardise, rng=0)
        assert (fit.sample(5)[:, [0, -1]] == [0.1, 0]).all()


@pytest.mark.parametrize("shape", [(1, 3), (4, 3), (1, 1)])
def test_a_single_point(shape):
    for fit in compare_sliced(np.full(shape, 0.3), 1).fits:
        assert (fit.distance, fit.stderr, fit.gap_bound) == (0, 0, 0)
        assert not fit.theta.any()


def test_very_many_columns_need_no_covariance_matrix(rng):
    data = rng.normal(size=(6, 100_000))
    fit = solve_sliced(data, 2, rng=0)
    assert fit.theta.shape == (100_000, 2)
    small = (data - data.mean(axis=0)) @ linalg.orth(data.T - data.mean(axis=0)[:, None])
    expected = solve_sliced(small, 2, rng=0).cost * small.shape[1] / 100_000
    assert fit.cost == pytest.approx(expected, rel=0.03)


@settings(max_examples=8)
@given(st.sampled_from([1e-170, 1e-3, 1e120]), st.integers(-(10**6), 10**6), st.booleans())
def test_units_and_offsets(scale, offset, standardise):
    data = skewed(np.random.default_rng(0), 60, 3)
    fit = solve_sliced(data, 2, rng=0, standardise=standardise)
    moved = solve_sliced((data + offset) * scale, 2, rng=0, standardise=standardise)
    assert moved.theta / scale == pytest.approx(fit.theta, abs=1e-3)
    assert moved.distance / (1 if standardise else scale) == pytest.approx(fit.distance, rel=1e-5)


def test_standardising_keeps_the_generator_in_the_data_units(rng):
    data = skewed(rng) * [1, 1e3, 1e-3, 1, 50]
    scales = data.std(axis=0)
    fit, by_hand = (
        solve_sliced(data, 2, standardise=True, rng=0),
        solve_sliced(data / scales, 2, rng=0),
    )
    assert fit.distance == pytest.approx(by_hand.distance, rel=1e-6)
    assert np.abs(fit.theta / scales[:, None]) == pytest.approx(np.abs(by_hand.theta), abs=1e-5)


@pytest.mark.parametrize("make", [skewed, wide])
def test_the_distance_of_any_linear_generator(rng, make):
    data = make(rng)
    d = data.shape[1]
    theta, mean = rng.normal(size=(d, 2)), data.mean(axis=0) + 0.5
    distance, error = linear_distance(data, theta, mean, rng=0)
    costs = Oracle(data, rng).costs(theta) + 0.25
    assert abs(distance**2 - costs.mean()) < 4 * np.hypot(stats.sem(costs), 2 * distance * error)


def test_the_same_seed_gives_the_same_fit_alone_or_in_a_comparison(rng):
    data = skewed(rng)
    for fit in compare_sliced(data, 2, rng=5).fits:
        assert solve_sliced(data, 2, method=fit.method, rng=5) == fit


def test_samples_have_the_generator_law(rng):
    fit = solve_sliced(skewed(rng), 2, rng=0)
    draws = fit.sample(100_000, rng=1)
    size = np.linalg.norm(fit.theta)
    assert draws.mean(axis=0) == pytest.approx(fit.mean, abs=0.02 * size)
    assert np.cov(draws.T) == pytest.approx(fit.theta @ fit.theta.T, abs=0.02 * size**2)
    with pytest.raises(ValueError, match="read-only"):
        fit.theta[0] = 0


def test_saving_and_loading(rng, tmp_path):
    frame = pd.DataFrame(skewed(rng, d=2), columns=["a", "$b$"])
    comparison = compare_sliced(frame, 1, standardise=True, rng=0)
    comparison.best.save(tmp_path / "fit.json")
    loaded = SlicedFit.load(tmp_path / "fit.json")
    assert loaded == comparison.best == SlicedFit.from_dict(comparison.to_dict())
    assert loaded.columns == ("a", "$b$")
    (tmp_path / "data.csv").write_text("1,2\n")
    with pytest.raises(ValueError, match="not a saved linear generator"):
        loaded.save(tmp_path / "data.csv")
    for damage in {"theta": [[1]]}, {"mean": [0, None]}, {"method": "x"}, {"distance": "far"}:
        with pytest.raises(ValueError, match="damaged"):
            SlicedFit.from_dict(loaded.to_dict() | damage)


def test_format_version_1_opens():
    stored = """{"format": "wgan-theory/sliced", "version": 1, "method": "exact",
        "theta": [[2.0], [1.0]], "mean": [1.0, 0.0], "distance": 0.5, "stderr": 0.01,
        "gap_bound": 0.7, "sigma": 1.6, "n": 9, "columns": ["a", "b"], "scales": null,
        "cost": 0.25, "rank": 1}"""
    fit = SlicedFit.from_dict(json.loads(stored))
    assert fit([[1.0]]).tolist() == [[3, 1]]
    assert fit.to_dict() == json.loads(stored)


@pytest.mark.parametrize(("shape", "rank"), [((50, 1), 1), ((50, 4), 2), ((3, 9), 1)])
def test_the_plot_shows_each_distance(rng, tmp_path, shape, rank):
    comparison = compare_sliced(rng.random(shape), rank, rng=0)
    figure = comparison.plot(tmp_path / "fit.png")
    heights = [bar.get_height() for bar in figure.axes[0].patches]
    assert heights == [fit.distance for fit in comparison.fits]
    assert (tmp_path / "fit.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("data", "rank", "options", "message"),
    [
        (np.eye(3), 0, {}, "rank must be a whole number"),
        (np.eye(3), 1.5, {}, "rank must be a whole number"),
        (np.eye(3), 4, {}, "from 1 to the data's 3 dimensions"),
        ([[0, 1], [np.nan, 2]], 1, {}, "NaN in row 2"),
        (np.eye(3), 1, {"method": "best"}, "method must be one of"),
        (np.eye(3), 1, {"tolerance": 0}, "tolerance"),
        (np.eye(3), 1, {"names": ["a"]}, "1 names for 3 columns"),
    ],
)
def test_refusals(data, rank, options, message):
    with pytest.raises(ValueError, match=message):
        solve_sliced(data, rank, **options)


def test_the_lqg_optimum_against_a_search_over_the_bures_distance(rng):
    covariance = np.cov(skewed(rng, d=4).T)

    def cost(flat):
        theta = flat.reshape(4, 2)
        cross = np.sqrt(linalg.eigvalsh(theta.T @ covariance @ theta)).sum()
        return np.trace(covariance) + flat @ flat - 2 * cross

    optimum = lqg_optimum(covariance, 2)
    assert optimum.cost == pytest.approx(cost(optimum.theta.ravel()), rel=1e-10)
    assert optimum.cost == pytest.approx(optimize.minimize(cost, rng.normal(size=8)).fun, rel=1e-7)
    assert optimum.unique
    assert not lqg_optimum(np.eye(3), 2).unique
    assert lqg_optimum(covariance, 4).distance == 0


@pytest.mark.parametrize("matrix", [[[1, 2], [0, 1]], [[1, 2], [2, 1]], np.ones((3, 2))])
def test_what_is_no_covariance_is_refused(matrix):
    with pytest.raises(ValueError, match=r"numpy\.cov"):
        lqg_optimum(matrix, 1)


@pytest.mark.parametrize("rows", [2, 500])
def test_standardising_undoes_any_scales(rng, rows):
    data, scales = rng.gamma(2, size=(rows, 3)), np.array([1e100, 1, 1e-100])
    plain, scaled = (solve_sliced(x, 2, standardise=True, rng=0) for x in (data, data * scales))
    assert scaled.distance == pytest.approx(plain.distance, rel=1e-4)
    np.testing.assert_allclose(scaled.scales, data.std(axis=0) * scales, rtol=1e-12)


def test_directions_have_a_limit():
    with pytest.raises(ValueError, match="the limit is 10000000"):
        solve_sliced([[0, 1], [1, 0]], 1, n_projections=10**9)
