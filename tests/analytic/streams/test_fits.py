"""A stream must give the answer that sorting gives, in a few passes."""

import numpy as np
import pytest
from scipy import special

from analytic import rank_activations, solve1d

pytestmark = pytest.mark.usefixtures("small_limits")

N = 100_003
OWN = special.ndtri((np.arange(N) + 0.5) / N)
SHAPES = {
    "gamma": lambda rng: rng.gamma(2, size=N),
    "from the generator": lambda rng: 1 + 2 * np.maximum(rng.normal(size=N), 0),
    "sorted": lambda rng: np.sort(-rng.gumbel(size=N)),
    "Cauchy": lambda rng: rng.standard_cauchy(N),
    "over 20 decades": lambda rng: rng.lognormal(0, 6, N),
    "counts": lambda rng: rng.poisson(3, N),
    "mostly zeros": lambda rng: rng.gamma(0.7, size=N) * (rng.random(N) < 0.3),
    "nearly constant": lambda rng: rng.normal(size=N) * (rng.random(N) < 1e-4),
    "constant": lambda rng: np.full(N, 2.5),
    "offset": lambda rng: 1e12 + rng.exponential(size=N),
    "nanoseconds": lambda rng: 2**62 + rng.geometric(1e-5, N),
    "float16": lambda rng: rng.gamma(3, size=N).astype(np.float16),
    "tiny": lambda rng: 1e-140 * rng.gamma(2, size=N),
    "late outliers": lambda rng: np.r_[rng.normal(size=N - 2), 1e7, -1e9],
    "far clusters": lambda rng: rng.normal(size=N) + 3e7 * (rng.random(N) < 0.3),
    "shards": lambda rng: np.r_[rng.normal(size=N - 50_000), np.zeros(999), rng.pareto(2, 49_001)],
}


def spread(data):
    return np.std(data - data[0], dtype=np.float64) or 1


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_answer_is_the_sorted_one(rng, mapped, passes, assert_same, shape, weighted, q):
    data = SHAPES[shape](rng)
    weights = rng.integers(0, 4, N) * rng.lognormal(size=N) if weighted else None
    found = solve1d(mapped(data), "relu", q, weights=weights)
    assert 2 <= len(passes) <= 7
    assert_same(found, solve1d(data, "relu", q, weights=weights), spread(data))


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize(
    "options",
    [
        {"h": "identity"},
        {"h": "gelu", "sign": -1},
        {"h": "exp", "theta1": 0.3},
        {"h": "floor(2*z)"},
        {"h": "square", "latent": "uniform"},
    ],
    ids=str,
)
def test_other_families_and_constraints(rng, mapped, assert_same, options, q):
    data = rng.normal(size=N)
    assert_same(solve1d(mapped(data), q=q, **options), solve1d(data, q=q, **options), 1)


def test_a_generator_without_a_variance(rng, mapped):
    data = rng.standard_t(1.8, N)
    found, expected = (solve1d(x, q=1, latent="t(1.8)") for x in (mapped(data), data))
    assert (found.theta2, found.distance) == pytest.approx((expected.theta2, expected.distance))
    assert found.variance_explained is None


@pytest.mark.parametrize("q", [1, 2])
def test_symmetric_data_is_a_tie_and_one_more_value_breaks_it(rng, mapped, assert_same, q):
    half = rng.lognormal(size=N // 2)
    for extra, verdict in ([], ("I", False)), ([-1.0], ("II", True)):
        data = rng.permutation(np.r_[half, -half, extra])
        found, expected = solve1d(mapped(data), "relu", q), solve1d(data, "relu", q)
        assert found.unique == verdict[1]
        assert_same(found, expected, spread(data))


@pytest.mark.parametrize("weights", [None, np.full(N, 3)], ids=["plain", "weighted"])
def test_the_generators_own_quantiles_are_measured_value_by_value(rng, mapped, weights):
    data = mapped(rng.permutation(OWN))
    fit, ends = solve1d(data, q=1, weights=weights), special.ndtri(np.arange(N + 1) / N)
    # Each value is the median of its cell, where ∫|z − x| is a second difference of the density.
    exact = (2 * np.exp(-(OWN**2) / 2).sum() - 2 * np.exp(-(ends**2) / 2).sum()) / np.sqrt(
        2 * np.pi
    )
    assert (fit.theta1, fit.theta2) == pytest.approx((0, 1), abs=1e-8)
    assert fit.distance == pytest.approx(exact, abs=1e-10)
    assert fit.score(data, weights=weights) == pytest.approx(exact, abs=1e-10)


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize("sign", [1, -1])
def test_scoring(rng, mapped, q, sign):
    fit, data = solve1d(sign * rng.gamma(2, size=50), "softplus", q), sign * rng.gamma(2, size=N)
    assert fit.score(mapped(data)) == pytest.approx(fit.score(data), abs=1e-11 if q == 1 else 1e-7)


@pytest.mark.parametrize("q", [1, 2])
def test_rankings(rng, mapped, assert_same, q):
    data, names = rng.gamma(2, size=N), ["identity", "exp", "relu", "tanh"]
    for found, expected in zip(
        *(rank_activations(x, names, q) for x in (mapped(data), data)), strict=True
    ):
        assert found.h == expected.h
        assert_same(found, expected, spread(data))


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize("counts", [False, True])
def test_intervals_and_the_plot(rng, mapped, tmp_path, q, counts):
    data, weights = rng.gamma(2, size=N), rng.integers(0, 4, N)
    found, expected = (solve1d(x, "softplus", q, weights=weights) for x in (mapped(data), data))
    errors = expected.standard_errors(counts=counts)
    assert found.standard_errors(counts=counts) == pytest.approx(
        errors, rel=0.1 if q == 1 else 1e-3
    )
    if counts:
        assert found.goodness_of_fit(simulations=99, counts=True).pvalue == 0.01
        assert len(found.plot(tmp_path / "fit.png").axes) == 4


@pytest.mark.parametrize("axis", [0, 1])
def test_long_and_short_samples_of_a_matrix(rng, mapped, axis):
    data = rng.gamma(2, size=(20_000, 3) if axis == 0 else (200, 60))
    weights = rng.random(data.shape)
    found = solve1d(mapped(data), "relu", axis=axis, weights=mapped(weights))
    assert found.theta2 == pytest.approx(solve1d(data, "relu", axis=axis, weights=weights).theta2)


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize("bad", [np.nan, -np.inf, 1e200])
def test_a_bad_value_or_weight_is_located(rng, mapped, q, bad):
    data = rng.normal(size=N)
    spoilt = np.where(np.arange(N) == 87_654, bad, data)
    with pytest.raises(ValueError, match=r"data has .* row 87655 \(index 87654\)"):
        solve1d(mapped(spoilt), q=q)
    with pytest.raises(ValueError, match=r"weight in row 87655"):
        solve1d(data, q=q, weights=mapped(np.where(spoilt == data, 1, -abs(bad))))
    with pytest.raises(ValueError, match="all weights are zero"):
        solve1d(mapped(data), q=q, weights=np.zeros(N))


@pytest.mark.parametrize("mode", ["c", "r+"])
def test_changes_to_a_map_survive_the_fit(rng, mapped, mode):
    data = mapped(rng.normal(size=N), mode)
    data += 5
    copy = np.array(data)
    assert solve1d(data).theta1 == pytest.approx(copy.mean())
    assert (data == copy).all()


def test_a_progress_bar_goes_to_standard_error(rng, mapped, monkeypatch, capsys):
    monkeypatch.setattr("analytic.progress._DELAY", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    data = mapped(rng.normal(size=N))
    solve1d(data, progress=False)
    assert capsys.readouterr() == ("", "")
    solve1d(data)
    out, err = capsys.readouterr()
    assert (out, "rows read" in err) == ("", True)
