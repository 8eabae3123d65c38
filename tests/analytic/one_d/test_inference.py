"""Rates are checked to within about three standard errors of their simulations."""

import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analytic import Fit, solve1d
from analytic.one_d import moments


def coverage(rng, law, h, q, n, repeats, level=0.95, **options):
    truth, hits = solve1d(law, h, q, **options).optima()[0][:2], np.zeros(2)
    for _ in range(repeats):
        fit = solve1d(law.rvs(n, random_state=rng), h, q, **options)
        low, high = np.array(fit.confidence_interval(level, rng=rng))
        hits += (low <= truth) & (truth <= high)
    return hits / repeats


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize("n", [2, 200])
def test_the_most_extreme_levels_give_finite_nested_intervals(rng, n, q):
    fit = solve1d(rng.normal(size=n), q=q)
    ends = np.array([fit.confidence_interval(level) for level in (1e-300, 0.95, 1 - 2**-53)])
    assert np.isfinite(ends).all()
    assert (np.diff(ends[:, 1] - ends[:, 0], axis=0) >= 0).all()


@pytest.mark.parametrize(
    ("law", "h"),
    [(stats.norm(1, 2), "identity"), (stats.beta(5, 2), "relu"), (stats.norm(), "softplus")],
    ids=["right", "wrong", "signs tied"],
)
def test_q2_coverage(rng, law, h):
    assert coverage(rng, law, h, 2, 1000, 1500) == pytest.approx([0.95] * 2, abs=0.02)


def test_q2_coverage_with_theta1_fixed(rng):
    rates = coverage(rng, stats.gamma(2), "abs", 2, 300, 1500, theta1=0)
    assert rates == pytest.approx([1, 0.95], abs=0.02)


def test_q2_coverage_holds_up_for_small_heavy_tailed_samples(rng):
    assert min(coverage(rng, stats.lognorm(1), "identity", 2, 50, 1500)) > 0.92


@pytest.mark.parametrize(("law", "h"), [(stats.norm(), "identity"), (stats.gamma(3), "relu")])
def test_q1_coverage(rng, law, h):
    # At the level ½ a few repeats are enough to show a wrong width.
    assert coverage(rng, law, h, 1, 500, 100, level=0.5) == pytest.approx([0.5] * 2, abs=0.15)


def test_normal_errors_are_the_textbook_ones(rng):
    n = moments.BINNED_FROM + 1
    for size in 50_000, n:
        errors = solve1d(rng.normal(5, 3, size)).standard_errors()
        assert errors == pytest.approx(3 / np.sqrt([size, 2 * size]), rel=0.02)


@pytest.mark.parametrize("n", [2000, 100_000])
def test_q1_errors_match_the_spread_of_repeated_fits(rng, n):
    fits = [solve1d(rng.gamma(2, size=n), q=1) for _ in range(150)]
    spread = np.std([fit.optima()[0][:2] for fit in fits], axis=0)
    errors = np.mean([fit.standard_errors() for fit in fits[:10]], axis=0)
    assert errors == pytest.approx(spread, rel=0.2)


@pytest.mark.parametrize("q", [1, 2])
def test_importance_weights(rng, q):
    def fit():
        x = rng.normal(size=1500)
        return solve1d(x, q=q, weights=np.exp(0.7 * x))

    fits = [fit() for _ in range(200)]
    spread = np.std([one.optima()[0][:2] for one in fits], axis=0)
    errors = np.mean([one.standard_errors() for one in fits[:15]], axis=0)
    assert errors == pytest.approx(spread, rel=0.2)


def test_weights_keep_their_meaning_in_a_summary(rng, monkeypatch):
    x = rng.normal(size=moments.BINNED_FROM)
    weights = np.exp(0.7 * x) * rng.random(len(x))
    binned = solve1d(x, "relu", weights=weights).standard_errors()
    monkeypatch.setattr(moments, "BINNED_FROM", 10**9)
    assert binned == pytest.approx(solve1d(x, "relu", weights=weights).standard_errors(), rel=1e-3)


def test_counts_equal_repeated_values():
    values, counts = np.array([0, 1, 2, 5, 9.0]), [40, 25, 20, 10, 5]
    counted, repeated = (
        solve1d(values, "exp", weights=counts),
        solve1d(values.repeat(counts), "exp"),
    )
    assert np.array(counted.confidence_interval(counts=True)) == pytest.approx(
        np.array(repeated.confidence_interval())
    )
    assert counted.goodness_of_fit(counts=True).pvalue == repeated.goodness_of_fit().pvalue


@given(
    st.lists(st.integers(-50, 50), min_size=2, max_size=12),
    st.sampled_from(["identity", "relu", "gelu", "sign(z)"]),
    st.sampled_from([{}, {"sign": -1}, {"theta1": 1.5}]),
)
def test_an_interval_holds_its_estimate_and_the_narrower_one(data, h, options):
    fit = solve1d(data, h, **options)
    (low, high), (inner_low, inner_high) = map(fit.confidence_interval, (0.99, 0.8))
    assert (np.diff([low, inner_low, fit.optima()[0][:2], inner_high, high], axis=0) >= -1e-9).all()


@pytest.mark.parametrize("q", [1, 2])
def test_intervals_move_with_the_data_and_work_by_column(rng, q):
    x = rng.gamma(2, size=200)
    one = np.array(solve1d(x, "relu", q).confidence_interval())
    moved = solve1d(np.c_[1e6 - 3 * x], "relu", q, axis=0).confidence_interval()
    expected = [1e6, 0] - 3 * one[::-1]
    assert np.array(moved)[..., 0] == pytest.approx(expected, abs=1e-6 if q == 2 else 0.15)
    assert solve1d([4] * 9, "relu", q).confidence_interval() == ((4, 0), (4, 0))


@pytest.mark.parametrize(
    ("h", "draw", "n", "options"),
    [
        ("identity", lambda z: 3 + 2 * z, 12, {}),
        ("relu", lambda z: 1 - np.maximum(z, 0), 600, {}),
        ("exp", lambda z: 5 * np.exp(z), 60, {"theta1": 0, "q": 1}),
    ],
)
def test_false_alarms(rng, h, draw, n, options):
    fits = (solve1d(draw(rng.normal(size=n)), h, **options) for _ in range(500))
    pvalues = np.array([fit.goodness_of_fit(simulations=39, rng=rng).pvalue for fit in fits])
    assert np.mean(pvalues <= 0.05) == pytest.approx(0.05, abs=0.03)
    assert np.mean(pvalues <= 0.5) == pytest.approx(0.5, abs=0.07)


def test_a_wrong_family_is_rejected(rng):
    assert solve1d(rng.standard_t(5, 2000)).goodness_of_fit().pvalue < 0.002
    assert solve1d(rng.exponential(size=2000), "exp").goodness_of_fit().pvalue < 0.002


def test_a_summary_of_the_right_family_is_not_rejected(rng):
    assert solve1d(rng.normal(size=3 * 10**6)).goodness_of_fit().pvalue > 0.002


def test_q1_intervals_widen_beyond_the_reach_of_the_resamples(rng):
    fit = solve1d(rng.normal(size=200), q=1)
    assert fit.confidence_interval(0.999999)[1] > fit.confidence_interval(0.999)[1]


def test_equal_weights_are_no_weights(rng):
    x = rng.normal(size=30)
    assert (
        solve1d(x, weights=[0.5] * 30).goodness_of_fit().pvalue
        == solve1d(x).goodness_of_fit().pvalue
    )


def test_refusals():
    fit = solve1d([1, 2, 9], weights=[0.5, 1.5, 1])
    for call, message in [
        (lambda: fit.confidence_interval(95), "between 0 and 1"),
        (lambda: fit.confidence_interval(counts=True), "not counts"),
        (fit.goodness_of_fit, "equally weighted"),
        (solve1d([1]).confidence_interval, "at least two"),
        (solve1d([1, 2]).goodness_of_fit, "at least three"),
        (solve1d(stats.norm()).standard_errors, "no sampling error"),
        (Fit.from_dict(fit.to_dict()).confidence_interval, "loaded fit"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert copy.deepcopy(fit).standard_errors() == fit.standard_errors()
