"""Verdicts under a known truth. The full calibration is benchmarks/verdicts.py."""

import re
from collections import Counter
from functools import partial

import numpy as np
import ot
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import empirical
from analytic import solve1d, solve_sliced, stand_in_optimum, wasserstein1d
from analytic.mixtures.layouts import cross, grid, sample_mixture

validate = partial(empirical.validate, rng=0, scores=False, progress=False)
GRID = grid(5, 2)


def skewed(rng, n, d=4):
    return rng.gamma(2, size=(n, d)).cumsum(axis=1)


@pytest.mark.parametrize("options", [{}, {"q": 1}, {"h": "identity"}, {"rank": 1}])
def test_small_samples_seldom_fail_and_do_not_pass(rng, options):
    runs = (
        validate(rng.normal(size=40), rng.normal(size=40), **options, rng=rng) for _ in range(40)
    )
    verdicts = Counter(report.verdict for report in runs)
    # At a true rate of 5%, more than six failures have a chance of 0.3%.
    assert verdicts["fail"] <= 6
    assert verdicts["pass"] == 0


def test_the_samples_asked_for_decide(rng):
    report = validate(rng.normal(size=100), rng.normal(size=100))
    assert report.verdict == "inconclusive"
    assert f"{report.samples_needed:,}" in str(report)
    assert 1000 < report.samples_needed < 20_000
    again = validate(*rng.normal(size=(2, report.samples_needed)))
    assert (again.verdict, again.samples_needed, again.diagnosis) == ("pass", None, [])


@pytest.mark.parametrize(
    "law",
    [
        skewed,
        lambda rng, n: rng.poisson(2, n),
        lambda rng, n: rng.integers(0, 2, (n, 6)),
        lambda rng, n: rng.normal(size=n).round(1),
        lambda rng, n: np.maximum(rng.normal(size=n), 0),
        lambda rng, n: np.c_[rng.normal(size=n), np.full(n, 0.1)],
        lambda rng, n: sample_mixture(cross(), 0.05, n, rng),
    ],
)
def test_a_correct_generator_passes_and_discrete_data_is_not_copying(rng, law):
    report = validate(law(rng, 4000), law(rng, 3000))
    assert (report.verdict, report.floor_kind) == ("pass", "noise")


@pytest.mark.parametrize("q", [1, 2])
def test_the_figures_against_pot(rng, q):
    real, fake = 5 * rng.normal(size=3000), 5 * rng.normal(0.5, 1, 2000)
    report = validate(fake, real, q=q)
    assert report.distance == pytest.approx(ot.wasserstein_1d(real, fake, p=q) ** (1 / q))
    assert report.gap == pytest.approx(report.distance / real.std(), rel=0.02)
    pairs = ((5 * rng.normal(size=3000), 5 * rng.normal(size=2000)) for _ in range(60))
    floor = np.mean([ot.wasserstein_1d(x, y, p=q) for x, y in pairs]) ** (1 / q)
    assert report.floor == pytest.approx(floor, rel=0.2)


@pytest.mark.parametrize("d", [1, 5])
@pytest.mark.parametrize(
    ("cause", "change", "words"),
    [
        ("location", lambda x: x - 0.2, "too low"),
        ("scale", lambda x: 1.2 * x, "the spread is 1."),
        ("shape", np.sign, "shape"),
    ],
)
def test_a_failure_names_its_cause(rng, d, cause, change, words):
    fake = rng.normal(size=(3000, d))
    fake = (
        change(fake)
        if cause != "shape" or d == 1
        else fake * rng.exponential(size=(3000, 1)) / 2**0.5
    )
    report = validate(fake, rng.normal(size=(3000, d)))
    assert report.verdict == "fail"
    assert {"location", "scale", "shape"} & {*report.causes} == {cause}
    assert words in report.checks[cause].message
    assert cause == "shape" or report.causes == [cause]


def test_a_flipped_correlation_is_not_a_missing_mode(rng):
    real = rng.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], (2, 3000))
    report = validate(real[0] * [1, -1], real[1], names=["height", "weight"])
    assert report.causes == ["dependence"]
    found, wanted = re.search(r"height and weight is (.*) instead of (.*)", str(report)).groups()
    assert (float(found), float(wanted)) == pytest.approx((-0.7, 0.7), abs=0.04)


@pytest.mark.parametrize("change", [lambda x: x + 0.06, lambda x: 0.94 * x])
def test_a_sure_difference_within_the_tolerance_passes_even_at_a_hard_edge(rng, change):
    real, fake = rng.uniform(-(3**0.5), 3**0.5, (2, 30_000))
    assert validate(change(fake), real).verdict == "pass"
    assert validate(change(fake), real, tolerance=0.02).verdict == "fail"


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e200])
def test_one_broken_sample_fails(rng, value):
    real, fake = rng.normal(size=(2, 3000, 2))
    fake[7, 1] = value
    report = validate(fake, real)
    assert (report.verdict, report.causes) == ("fail", ["finite"])
    assert "1 of 3000" in str(report)
    nothing = validate(np.full((5, 2), value), real)
    assert (nothing.verdict, nothing.distance) == ("fail", None)


def test_a_few_wild_samples_never_pass(rng):
    real, fake = rng.normal(size=(2, 3000))
    fake[0] = 100
    assert "far outside" in validate(fake, real).diagnosis[0]
    fake[:30] = 100
    assert validate(fake, real).verdict == "fail"


@pytest.mark.parametrize("options", [{}, {"h": "relu"}, {"rank": 1}])
@pytest.mark.parametrize("value", [0, 1e140])
def test_a_collapsed_generator_fails_and_is_no_copy(rng, options, value):
    real = rng.gamma(2, size=1000)
    report = validate(np.full(1000, value or real[0]), real, **options, scores=True)
    assert report.verdict == "fail"
    assert report.checks["copies"].passed


@pytest.mark.parametrize("d", [2, 30])
@pytest.mark.parametrize("known", ["modes", "labels", "neither"])
def test_one_missing_mode_of_25(rng, d, known):
    centres = GRID if d == 2 else rng.normal(size=(25, d))
    labels = rng.integers(25, size=3000)
    real = centres[labels] + 0.05 * rng.normal(size=(3000, d))
    fake = sample_mixture(np.delete(centres, 12, axis=0), 0.05, 3000, rng)
    options = {"modes": {"modes": centres}, "labels": {"labels": labels}, "neither": {}}[known]
    report = validate(fake, real, **options)
    (missing,) = report.missing_modes
    assert (report.verdict, len(report.modes), report.causes[0]) == ("fail", 25, "modes")
    assert report.modes[missing].centre == pytest.approx(centres[12], abs=0.1)
    assert known == "neither" or missing == 12


def test_a_missing_mode_among_overlapping_ones(rng):
    fake = sample_mixture(np.delete(GRID, 12, axis=0), 0.4, 3000, rng)
    report = validate(fake, sample_mixture(GRID, 0.4, 3000, rng))
    assert report.verdict == "fail"
    assert "missing" in report.checks["modes"].message


def test_an_underweight_mode(rng):
    fake = sample_mixture(cross(), 0.05, 3000, rng, weights=[1, 4, 4, 4, 4])
    report = validate(fake, sample_mixture(cross(), 0.05, 3000, rng), modes=cross())
    assert (report.verdict, report.missing_modes, report.underweight_modes) == ("fail", [], [0])


@pytest.mark.parametrize("modes", [GRID, None])
def test_mass_between_the_modes(rng, modes):
    real, fake = (sample_mixture(GRID, 0.05, 3000, rng) for _ in range(2))
    fake[:200] = rng.uniform(-4, 4, (200, 2))
    report = validate(fake, real, modes=modes)
    assert (report.verdict, report.causes) == ("fail", ["between"])


def test_text_labels_name_the_mode(rng):
    labels = rng.choice(["low", "high"], 2000)
    report = validate(
        rng.normal(size=2000),
        rng.normal(size=2000) + 9 * (labels == "high"),
        labels=pd.Series(labels),
    )
    assert [mode.name for mode in report.modes] == ["high", "low"]
    assert report.missing_modes == [0]


@pytest.mark.parametrize(("d", "noise"), [(1, 0), (1, 0.03), (2, 0.01), (2, 0.05), (20, 0.1)])
def test_a_noised_copy_fails(rng, d, noise):
    real = rng.normal(size=(3000, d))
    report = validate(rng.permutation(real) + noise * rng.normal(size=real.shape), real)
    assert (report.verdict, report.causes) == ("fail", ["copies"])


@pytest.mark.parametrize("d", [1, 10])
def test_resampled_and_partial_copies_fail(rng, d):
    real, fake = rng.normal(size=(2, 3000, d))
    assert validate(rng.choice(real, 9000).astype(np.float32), real).causes == ["copies"]
    fake[:300] = real[:300]
    assert validate(fake, real).causes == ["copies"]


@pytest.mark.parametrize("q", [1, 2])
def test_the_optimum_of_a_family_passes_however_far_it_is_from_the_data(rng, q):
    real = rng.lognormal(0, 0.5, 3000)
    best = solve1d(real, "relu", q)
    report = validate(
        lambda z: best.theta1 + best.theta2 * z.clip(0), real, h="relu", q=q, latent_dim=1
    )
    assert (report.verdict, report.floor_kind) == ("pass", "family")
    assert report.floor == pytest.approx(best.distance)
    assert report.distance == pytest.approx(best.distance, rel=0.1)
    assert [report.optimum["theta1"], report.optimum["theta2"]] == pytest.approx(
        [best.theta1, best.theta2]
    )
    assert validate(best, real, q=q).verdict == "fail"
    moved = validate(best.sample(10_000, rng) + 0.2 * real.std(), real, h="relu", q=q)
    assert (moved.causes, moved.gap) == (["location"], pytest.approx(0.2, abs=0.03))


def test_the_wrong_sign_and_the_wrong_order(rng):
    real = rng.lognormal(0, 0.9, 8000)
    assert validate(solve1d(real, "relu", sign=-1), real, h="relu").causes[0] == "sign"
    report = validate(solve1d(real, "identity", 1), real, h="identity")
    assert report.causes[0] == "order"
    assert "q = 1 optimum" in str(report)


def test_a_generator_outside_the_family_is_told_so(rng):
    assert "family" in validate(*rng.exponential(size=(2, 3000)), h="identity").causes


@pytest.mark.parametrize("sign", [1, -1])
def test_either_tied_sign_passes(rng, sign):
    optimum = solve1d(stats.norm(), "relu", sign=sign)
    assert validate(optimum, rng.normal(size=3000), h="relu").verdict == "pass"


@pytest.mark.parametrize("theta1", [-0.9, 0, 0.9])
def test_any_point_of_a_flat_optimum_passes(theta1):
    # Each of the two atoms may lie anywhere between the two values on its side.
    real = np.repeat([-3.0, -1, 1, 3], 1000)
    fake = np.repeat([-2.0, 2], 2000) + theta1
    report = validate(fake, real, h="sign(z)", q=1)
    assert (report.verdict, report.floor) == ("pass", pytest.approx(1))
    assert validate(fake * 3, real, h="sign(z)", q=1).verdict == "fail"


def test_linear_generators(rng):
    real = skewed(rng, 3000)
    best = solve_sliced(real, 1, rng=1)
    report = validate(best, real, rank=1, n_samples=3000)
    assert (report.verdict, report.floor) == ("pass", pytest.approx(best.distance, rel=0.02))
    wider = best.mean + 1.3 * (best.sample(3000, rng) - best.mean)
    report = validate(wider, real, rank=1)
    expected = 0.3 * np.linalg.norm(best.theta) / 2 / best.sigma
    assert (report.causes, report.gap) == (["scale"], pytest.approx(expected, rel=0.15))


def test_the_best_linear_generator_under_w1(rng):
    real = rng.lognormal(0, 0.8, (3000, 2))
    best, other = (solve_sliced(real, 2, q=q, rng=1) for q in (1, 2))
    report = validate(best, real, rank=2, q=1, n_samples=5000)
    assert (report.verdict, report.floor) == ("pass", pytest.approx(best.distance, rel=0.02))
    assert validate(other, real, rank=2, q=1, n_samples=5000).verdict == "fail"


def test_any_frame_passes_only_where_the_axes_are_tied(rng):
    scale = stand_in_optimum(4, 2, 1).scale * 2 / stats.chi(4).mean()
    frame = np.linalg.qr(rng.normal(size=(4, 2)))[0]
    fake, real = scale * rng.normal(size=(3000, 2)) @ frame.T, rng.normal(size=(3000, 4))
    assert validate(fake, real, rank=2).verdict == "pass"
    assert validate(fake, real * [1.2, 1.2, 0.8, 0.8], rank=2).verdict == "fail"


def test_pca_is_recognised(rng):
    real = rng.normal(size=(3000, 8)) * np.linspace(2, 1, 8)
    report = validate(solve_sliced(real, 1, method="pca"), real, rank=1, n_samples=3000)
    assert "r-PCA" in report.checks["objective"].message


@settings(max_examples=6)
@given(st.sampled_from([1e-120, 3, 1e100]), st.sampled_from([0, -1e7]))
def test_units_and_offsets_change_nothing(scale, offset):
    real, fake = np.random.default_rng(0).normal([[[0]], [[0.3]]], 1, (2, 500, 2))
    plain, moved = validate(fake, real), validate((fake + offset) * scale, (real + offset) * scale)
    assert (moved.verdict, moved.causes) == (plain.verdict, plain.causes)
    assert moved.gap == pytest.approx(plain.gap, rel=1e-5)
    assert moved.distance / scale == pytest.approx(plain.distance, rel=1e-5)


def test_standardising_changes_the_distance_and_not_the_verdict(rng):
    real, fake = rng.normal(size=(2, 3000, 2)) * [1, 1e-3]
    fake[:, 1] += 5e-4
    plain, scaled = (
        validate(fake, real, standardise=flag, names=["large", "small"]) for flag in (False, True)
    )
    assert "too high in small" in plain.checks["location"].message
    assert (scaled.gap, scaled.diagnosis) == (plain.gap, plain.diagnosis)
    assert plain.distance < 0.1
    assert scaled.distance == pytest.approx(0.5 / 2**0.5, rel=0.15)
    extreme = validate(fake * [1e100, 1e-100], real * [1e100, 1e-100], standardise=True)
    assert extreme.distance == pytest.approx(scaled.distance)


def test_data_frames_are_matched_by_name(rng):
    real, fake = (pd.DataFrame(rng.normal([0, 9], 1, (3000, 2)), columns=["a", "b"]) for _ in "rf")
    assert validate(fake[["b", "a"]], real).verdict == "pass"


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_module_is_sampled_and_left_as_found(rng, device):
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    model = torch.nn.Sequential(torch.nn.BatchNorm1d(2), torch.nn.Dropout()).to(device).train()
    real = torch.tensor(rng.normal(size=(3000, 2)), device=device)
    assert validate(model, real, latent_dim=2, scores=True).verdict == "pass"
    assert model.training
    assert model[0].num_batches_tracked == 0


@pytest.mark.parametrize("n", [2, 3, 7])
@pytest.mark.parametrize("options", [{}, {"h": "relu"}, {"h": "relu", "q": 1}, {"rank": 1}])
def test_a_handful_of_samples_is_inconclusive(rng, n, options):
    real = rng.normal(size=n)
    fake = rng.normal(real.mean(), real.std(), n)
    assert validate(fake, real, **options, scores=True).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"generator": np.ones((9, 3))}, "3 columns and the data has 2"),
        ({"data": np.ones((9, 2))}, "single point"),
        ({"data": [[0, 1], [np.inf, 2]]}, "data has infinity in row 2"),
        ({"h": "relu"}, "for 1-D data"),
        ({"critic": abs}, "for 1-D data"),
        ({"h": "relu", "rank": 1}, "two families"),
        ({"rank": 3}, "rank must be from 1"),
        ({"q": 3}, "q must be 1 or 2"),
        ({"tolerance": 0}, "tolerance"),
        ({"modes": np.eye(3)}, r"\(k, 2\)"),
        ({"modes": [[0, 1], [0, 1]]}, "same centre twice"),
        ({"labels": [0, 1]}, "one for each of the 9"),
        ({"labels": range(9)}, "pass classes"),
        ({"labels": [0] * 9, "modes": np.eye(2)}, "cannot go with"),
    ],
)
def test_refusals(rng, options, message):
    with pytest.raises(ValueError, match=message):
        validate(**{"generator": rng.random((9, 2)), "data": rng.random((9, 2)), **options})


def test_data_simulated_from_the_same_seed_is_not_copied():
    data = np.random.default_rng(0).normal(size=3000)
    assert validate(lambda z: z, data, latent_dim=1, rng=0).verdict == "pass"


def balanced(centres, rng):
    return np.repeat(centres, 3000 // len(centres), axis=0) + rng.normal(
        0, 0.05, (3000, centres.shape[1])
    )


def on_a_circle(turns):
    return np.c_[np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)]


EVEN = (np.arange(3000) + 0.5) / 3000


@pytest.mark.parametrize(
    "pair",
    [
        lambda rng: (balanced(GRID, rng), balanced(GRID, rng)),
        lambda rng: [balanced(np.arange(10.0)[:, None], rng) for _ in range(2)],
        lambda rng: on_a_circle(EVEN) + rng.normal(0, 0.05, (2, 3000, 2)),
        lambda rng: (rng.normal(size=3000), stats.norm.ppf(EVEN)),
        lambda rng: (on_a_circle(rng.random(3000)), on_a_circle(EVEN)),
        lambda rng: (rng.random((4096, 2)), stats.qmc.Sobol(2, rng=rng).random(4096)),
        lambda rng: (rng.random((3025, 2)), grid(55, 1 / 55) + 0.5),
    ],
)
def test_balanced_or_evenly_spaced_data_is_not_copying(rng, pair):
    assert validate(*pair(rng)).verdict == "pass"


def test_the_sign_is_blamed_only_when_it_is_wrong_and_the_gap_shows_it(rng):
    real = rng.exponential(size=3000)
    assert (
        "sign"
        not in validate(lambda z: 0.9 + 0.4 * z.clip(0), real, h="relu", n_samples=3000).causes
    )
    for sample in real[:100], rng.lognormal(0, 1.5, 2000):
        best, wrong = solve1d(sample, "relu"), solve1d(sample, "relu", sign=-1)
        report = validate(wrong, sample, h="relu", n_samples=10_000)
        # The unit is the standard deviation without outliers, of which the lognormal has many.
        units = sample.std(), sample.clip(max=np.quantile(sample, 0.98)).std()
        low, high = (wasserstein1d(best, wrong, 2) / unit for unit in units)
        assert 0.95 * low < report.gap < 1.05 * high
        assert report.optimum["theta2"] == pytest.approx(best.theta2)
        assert "sign" in report.diagnosis[0]


@pytest.mark.parametrize(
    ("cause", "change"), [("scale", lambda x: 1.15 * x), ("location", lambda x: x + 0.9)]
)
def test_displaced_modes_are_not_called_missing(rng, cause, change):
    real, fake = (sample_mixture(GRID, 0.05, 3000, rng) for _ in range(2))
    report = validate(change(fake), real, modes=GRID)
    assert (report.causes, report.missing_modes) == ([cause], [])


def test_images_in_two_layouts_are_refused(rng):
    with pytest.raises(ValueError, match=r"\(4, 4, 3\) and \(3, 4, 4\)"):
        validate(rng.random((9, 4, 4, 3)), rng.random((9, 3, 4, 4)))


def test_modes_that_are_too_narrow_are_not_missing(rng):
    fake, real = (sample_mixture(cross(), sigma, 10_000, rng) for sigma in (0.01, 0.05))
    assert validate(fake, real).checks["modes"].passed


def test_a_copy_under_noise_half_as_wide_as_its_modes_fails(rng):
    for real in sample_mixture(GRID, 0.05, 3000, rng), balanced(GRID, rng):
        assert validate(real + rng.normal(0, 0.028, real.shape), real).causes == ["copies"]
