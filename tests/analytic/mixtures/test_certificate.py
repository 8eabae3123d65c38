import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from analytic.mixtures import assess_mixture, certified_probability, certify_descent, cross, ring
from analytic.mixtures.chance import clopper_pearson
from analytic.mixtures.matching import Matchings

TARGETS = [(0, 0, 0), (4, 0, 0), (0, 4, 0), (0, 0, 4)]
START = [(1, 3, 0), (1, 1, 1), (0, 1, 3), (3, 0, 1)]


def brute_force(targets, start):
    n, distances = len(targets), cdist(targets, start)
    orders = np.array([*itertools.permutations(range(n))])
    totals = distances[range(n), orders].sum(axis=1)
    best, *others = np.argsort(totals)
    extra, moved = totals[others] - totals[best], (orders[others] != orders[best]).sum(axis=1)
    return totals[best] / n, extra.min() / n, (extra / moved).min()


def test_reference_instance():
    found = certify_descent(TARGETS, START, 0.1)
    assert found.assignment.tolist() == [1, 3, 0, 2]
    expected = (1.49367287367, 0.833159520145, 1.66631904029)
    assert (found.cost, found.gap, found.cycle_mean) == pytest.approx(expected, rel=1e-11)
    verdicts = [certify_descent(TARGETS, START, radius) for radius in (0.138, 0.139, 0.278)]
    assert [v.certified for v in verdicts] == [True, False, False]
    assert [v.cycle_certified for v in verdicts] == [True, True, False]
    assert "unknown" in str(verdicts[2])


@given(st.integers(2, 6), st.integers(1, 3), st.booleans(), st.integers(0, 10**6))
def test_margins_match_brute_force(n, m, ties, seed):
    rng = np.random.default_rng(seed)
    targets, starts = rng.normal(size=(n, m)), rng.normal(size=(4, n, m))
    if ties:
        targets[:, 0], starts = np.arange(n), starts.round()
    matchings = Matchings(targets, starts)
    found = np.column_stack([matchings.costs, matchings.gaps(), matchings.cycle_means()])
    expected = [brute_force(targets, start) for start in starts]
    np.testing.assert_allclose(found, expected, atol=1e-14, rtol=0)


@given(st.integers(0, 10**6), st.sampled_from([1e-100, 1e-3, 1e100]))
def test_gap_follows_scale_and_ignores_order_and_shift(seed, scale):
    rng = np.random.default_rng(seed)
    targets, start = rng.normal(size=(2, 8, 3))
    plain, order = certify_descent(targets, start, 1e-3), rng.permutation(8)
    moved = certify_descent(scale * (targets + 50), scale * (start[order] + 50), scale * 1e-3)
    assert moved.gap / scale == pytest.approx(plain.gap, abs=1e-12)
    assert moved.certified == plain.certified
    assert (order[moved.assignment] == plain.assignment).all()
    assert plain.gap <= plain.cycle_mean <= 4 * plain.gap + 1e-14


def test_large_gap_matches_forbidding_each_pair(rng):
    targets, start = rng.normal(size=(2, 80, 3))
    found, others = certify_descent(targets, start, 1), []
    for pair in enumerate(found.assignment):
        distances = cdist(targets, start)
        distances[pair] = np.inf
        others.append(distances[linear_sum_assignment(distances)].mean())
    assert found.gap == pytest.approx(min(others) - found.cost, abs=1e-14)


def test_hundreds_of_ties_neither_compound_nor_certify(rng):
    found = certify_descent(rng.random(300), 2 + rng.random(300), 1e-100)
    assert 0 <= found.gap < 1e-13
    assert not found.cycle_certified


def test_one_mode_is_always_certified():
    found = certify_descent([[1, 2]], [[4, 6]], 100)
    assert (found.certified, found.gap, found.cost) == (True, np.inf, 5)
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["gap"] is None


@pytest.mark.parametrize(("count", "total"), [(950, 1000), (0, 100), (100, 100), (1, 3)])
def test_interval_matches_scipy(count, total):
    found, exact = clopper_pearson(count, total, 0.9), stats.binomtest(count, total)
    assert (found.low, found.high) == pytest.approx(tuple(exact.proportion_ci(0.9)), abs=1e-10)


def test_intervals_cover_a_known_probability():
    # With modes at ±1 the gap is |ν₁ − ν₂|, so it exceeds 0.6 with probability (1 − 0.3)².
    runs = [certified_probability([-1, 1], 0.1, starts=100, rng=seed).gap for seed in range(300)]
    assert np.mean([run.low <= 0.49 <= run.high for run in runs]) >= 0.93
    assert np.mean([run.estimate for run in runs]) == pytest.approx(0.49, abs=0.01)


@pytest.mark.parametrize(
    ("n", "ratio", "by_gap", "by_cycle"), [(2, 1e-2, 0.1203, 0.1203), (5, 1e-3, 0.1232, 0.0579)]
)
def test_reference_failure_rates_lie_below_every_bound(n, ratio, by_gap, by_cycle):
    targets = np.pad(ring(n, 0.5), ((0, 0), (0, 1)))
    found = certified_probability(targets, ratio * np.sin(np.pi / n), ball=1, rng=0)
    assert found.starts == 20_000
    assert 1 - found.gap.estimate == pytest.approx(by_gap, abs=0.012)
    assert 1 - found.cycle_mean.estimate == pytest.approx(by_cycle, abs=0.012)
    assert all(1 - found.gap.low < bound for _, bound in found.failure_bounds)


def test_the_sharp_bounds_hold_where_they_say_something():
    found = certified_probability([[1, 0, 0], [0.9, 0, 0], [0, 1, 0]], 5e-5, rng=0)
    bounds = dict(found.failure_bounds)
    assert 0 < 1 - found.gap.low < bounds["pairwise"] < bounds["sharp"] == pytest.approx(0.324)


def test_assessment_of_the_papers_experiment():
    report = assess_mixture(cross(), sigma=0.05)
    assert report.chance is None
    assert report.predictions == (
        "W1 descent has no guarantee, since the modes are unbounded.",
        "A collapsed start stays trapped under js, reverse-kl, hellinger, neyman.",
    )
    assert "too close" in assess_mixture(cross(), sigma=0.2).predictions[-1]
    assert "predicts nothing" in assess_mixture(cross(), sigma=0.05, f="kl").predictions[-1]


def test_assessment_of_a_start_and_of_random_starts():
    report = assess_mixture(TARGETS, radius=0.01, start=START, starts=500, rng=1)
    assert report.theorem1_failure is None
    assert report.predictions[0] == "W1 descent from the given start finds every mode."
    assert report.chance == certified_probability(TARGETS, 0.01, starts=500, rng=1)
    stored = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert (stored["separation"], stored["theorem1"]["random_starts"]["ball"]) == (4, 4)
    assert str(report).isascii()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: certify_descent([[0.0], [1], [-0.0]], [1, 2, 3], 1), "duplicate.*rows 1 and 3"),
        (lambda: certify_descent(TARGETS, START[:3], 1), r"shape \(3, 3\).*shape \(4, 3\)"),
        (lambda: certify_descent(TARGETS, START, 0), "radius must be positive"),
        (lambda: certify_descent(TARGETS, START, np.nan), "radius must be positive"),
        (lambda: certify_descent([0, 1], [0, np.nan], 1), "start has NaN in row 2"),
        (lambda: certify_descent(np.arange(5000), np.arange(5000), 1), "not a sample"),
        (lambda: certified_probability(TARGETS, 1, ball=2), "outside the ball"),
        (lambda: certified_probability(TARGETS, 1, starts=0), "1 or more"),
        (lambda: assess_mixture(TARGETS), "width once"),
        (lambda: assess_mixture(TARGETS, sigma=1, start=START), "unbounded"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
