"""The summaries must give the sorted answer, or stand aside."""

import tracemalloc

import numpy as np
import pytest
from scipy import special, stats

from analytic import solve1d
from analytic.laws.family import resolve_family
from analytic.laws.sorting import sort_sample
from analytic.laws.summary import summarise_sorted
from analytic.one_d import moments
from analytic.streams.binning import bin_stream
from analytic.streams.stream import LocalStream, Part

N = moments.BINNED_FROM + 12345
SHAPES = {
    "normal": lambda rng: rng.normal(size=N),
    "pareto": lambda rng: -rng.pareto(1.2, N),
    "clusters": lambda rng: rng.normal(size=N) + 1e4 * (rng.random(N) < 0.3),
    "tight clusters": lambda rng: rng.normal(size=N) + 3e7 * (rng.random(N) < 0.3),
    "sorted": lambda rng: np.sort(rng.gamma(2, size=N)),
    "periodic": lambda rng: np.exp(np.sin(np.arange(N) * np.pi / 32)),
    "counts": lambda rng: rng.poisson(3, N),
    "mostly zeros": lambda rng: rng.gamma(0.7, size=N) * (rng.random(N) < 0.4),
    "nearly constant": lambda rng: 1.0 * (rng.random(N) < 1e-5),
    "offset": lambda rng: 1e9 + rng.exponential(size=N),
    "float32": lambda rng: rng.lognormal(size=N).astype(np.float32),
    "one outlier": lambda rng: np.r_[rng.normal(size=N - 1), 1e7],
}


def sorted_relu_fit(data, weights=None):
    """θ2, the cost and the variance from ReLU's closed-form G, with none of the project's code."""
    order = np.argsort(data)
    x = data[order].astype(np.float64) - float(data[0])
    w = np.ones(N) if weights is None else weights[order]
    levels, w = np.r_[0, w.cumsum() / w.cumsum()[-1]], w / w.sum()
    x -= w @ x
    c = [
        sign * x @ np.diff(-stats.norm.pdf(special.ndtri(np.maximum(u, 0.5))))
        for sign, u in ((1, levels), (-1, 1 - levels))
    ]
    c, variance_h = max(c, key=abs), 0.5 - 0.5 / np.pi
    return c / variance_h, w @ x**2 - c**2 / variance_h, w @ x**2


@pytest.mark.parametrize("shape", SHAPES)
def test_the_answer_is_the_sorted_one(rng, shape):
    data = SHAPES[shape](rng)
    theta2, cost, variance = sorted_relu_fit(data)
    fit, tolerance = solve1d(data, "relu"), 1e-8 * np.sqrt(variance)
    theta1 = data.mean(dtype=np.float64) - theta2 / np.sqrt(2 * np.pi)
    assert fit.theta1 == pytest.approx(theta1, abs=tolerance + 4 * np.spacing(abs(theta1)))
    assert fit.theta2 == pytest.approx(theta2, abs=tolerance)
    assert fit.cost == pytest.approx(cost, abs=1e-8 * variance)


def test_weights_go_through_the_bins(rng, monkeypatch):
    data, weights = rng.gamma(2, size=N), rng.integers(0, 4, N)
    theta2, cost, variance = sorted_relu_fit(data, weights)
    monkeypatch.setattr("analytic.one_d.data.sort_sample", None)
    fit = solve1d(data, "relu", weights=weights)
    assert fit.theta2 == pytest.approx(theta2, abs=1e-8 * np.sqrt(variance))
    assert fit.cost == pytest.approx(cost, abs=1e-8 * variance)


@pytest.mark.parametrize("shape", ["normal", "pareto", "tight clusters", "counts", "mostly zeros"])
@pytest.mark.parametrize("h", ["exp", "sign(z - 1)"])
def test_the_bounds_hold_for_coarse_summaries(rng, shape, h):
    data, law = SHAPES[shape](rng)[:400_000], resolve_family(h, "normal").table
    sample = sort_sample(data, None)
    exact, rounding = moments.exact_moments(sample, law), 1e-12 * np.sqrt(sample.variance)
    stream = LocalStream([Part.of(data, None)])
    for summary in bin_stream(stream, law, 1e-3).summary, summarise_sorted(sample, law, 1e-3):
        rough, bound = moments.exact_moments(summary.atoms, law), summary.hidden_covariance(law)
        assert -rounding <= exact.plus - rough.plus <= bound + rounding
        assert -rounding <= rough.minus - exact.minus <= bound + rounding
        hidden = sample.variance - summary.atoms.variance
        assert hidden <= summary.hidden_variance() + 1e-12 * sample.variance


def test_a_tie_is_never_settled_by_a_summary(rng):
    half = rng.lognormal(size=N // 2)
    fit = solve1d(rng.permutation(np.r_[half, -half]), "relu")
    assert (fit.case, fit.unique) == ("I", False)


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e200])
def test_one_bad_value_is_found(rng, bad, q):
    data = rng.normal(size=N)
    data[1_234_567] = bad
    with pytest.raises(ValueError, match="index 1234567"):
        solve1d(data, q=q)


@pytest.mark.parametrize("q", [1, 2])
def test_memory_is_one_copy_and_100_megabytes(rng, q):
    data = rng.normal(size=10**7)
    tracemalloc.start()
    solve1d(data, q=q)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak <= data.nbytes + 100e6


def test_w1_of_a_large_sample_against_its_closed_form(rng):
    data = rng.normal(size=N)
    fit = solve1d(data, q=1)
    t, levels = (np.sort(data) - fit.theta1) / fit.theta2, np.arange(N + 1) / N
    turn = np.clip(special.ndtr(t), levels[:-1], levels[1:])
    ends, middle = (-stats.norm.pdf(special.ndtri(u)) for u in (levels, turn))
    cells = t * (2 * turn - levels[:-1] - levels[1:]) - (2 * middle - ends[:-1] - ends[1:])
    assert fit.distance == pytest.approx(fit.theta2 * cells.sum(), abs=1e-11)
    assert (levels[:-1] + levels[1:] - 2 * turn).sum() == pytest.approx(0, abs=1e-9)
