"""Faults that an average over directions hides, and data that must not be mistaken for one."""

import re
from functools import partial

import numpy as np
import ot
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import empirical
from analytic import solve_lipschitz, solve_sliced
from empirical.validation.differences import separation, transport
from empirical.validation.scale import Scale

validate = partial(empirical.validate, rng=0, scores=False, progress=False)
N = 3000


def series(rng, n, d, phi):
    rows = rng.normal(size=(n, d))
    for t in range(1, d):
        rows[:, t] = phi * rows[:, t - 1] + np.sqrt(1 - phi**2) * rows[:, t]
    return rows


def test_the_measures_against_pot_and_scipy(rng):
    x, y = np.sort(rng.gamma(3, size=4000)), np.sort(rng.normal(3.5, 1, 2500))
    absolute, moments, square = transport(x, y, (4000, 2500), 2, step=0).observed
    assert absolute == pytest.approx(ot.wasserstein_1d(x, y), rel=0.01)
    assert square == pytest.approx(ot.wasserstein_1d(x, y, p=2) ** 0.5, rel=0.01)
    assert moments == pytest.approx(np.hypot(x.mean() - y.mean(), x.std() - y.std()), rel=0.01)
    lead = stats.ks_2samp(x.round(1), y.round(1), alternative="greater", method="asymp").statistic
    assert separation(x.round(1), y.round(1), (4000, 2500)).observed == pytest.approx([lead])


@pytest.mark.parametrize("law", [stats.norm(), stats.expon(), stats.bernoulli(0.1)])
def test_the_noise_against_simulation(rng, law):
    pairs = np.sort(law.rvs((200, 2, 500), random_state=rng).astype(float))
    simulated = np.quantile([ot.wasserstein_1d(x, y) for x, y in pairs], 0.95)
    limits = [transport(x, y, (500, 500), 1).limit(0.05)[0] for x, y in pairs[:20]]
    assert np.mean(limits) == pytest.approx(simulated, rel=0.2)


@pytest.mark.parametrize(
    ("values", "unit"),
    [
        (np.r_[-9999, stats.norm.ppf(np.arange(1, 2000) / 2000)], 1),
        (np.r_[[-999] * 400, stats.norm.ppf(np.arange(1, 2000) / 2000)], 1),
        (np.r_[np.zeros(1980), np.ones(20)], (0.01 * 0.99) ** 0.5),
        (np.array([0.2 - 0.1, 0.3 - 0.2] * 50), 0),
    ],
)
def test_a_unit_survives_awkward_columns(values, unit):
    assert Scale.of(np.sort(values)).unit == pytest.approx(unit, rel=0.02)


@pytest.mark.parametrize(
    ("change", "cause"),
    [(lambda x: x + 0.3, "location"), (lambda x: 0 * x, "scale"), (np.sign, "shape")],
)
def test_one_column_of_many_is_named(rng, change, cause):
    real, fake = rng.normal(size=(2, N, 60)) * np.geomspace(1e-3, 1e3, 60)
    fake[:, 7] = change(fake[:, 7] / real[:, 7].std()) * real[:, 7].std()
    report = validate(fake, real)
    assert (report.causes, report.findings[0].columns) == ([cause], ("8",))
    assert "column 8" in report.diagnosis[0]


def test_the_interval_holds_the_true_gap(rng):
    shifted = (validate(rng.normal(0.3, 1, 1500), rng.normal(size=1500)) for _ in range(40))
    assert sum(low <= 0.3 <= high for low, high in (r.interval for r in shifted)) >= 35


def test_the_p_value_of_a_wide_table_holds_its_level(rng):
    pvalues = [validate(*rng.normal(size=(2, 120, 150))).pvalue for _ in range(4)]
    assert np.median(pvalues) > 0.02


def test_one_wild_real_value_hides_nothing(rng):
    report = validate(rng.normal(5, 3, N), np.r_[-9999, rng.normal(size=N)])
    assert (report.causes[0], report.gap > 4) == ("location", True)


def test_a_wrong_autocorrelation_is_named_by_its_lag(rng):
    report = validate(series(rng, N, 24, 0), series(rng, N, 24, 0.4))
    found, wanted = re.search(r"lag 1 is (\S+) instead of (\S+)", report.diagnosis[0]).groups()
    assert (float(found), float(wanted)) == pytest.approx((0, 0.4), abs=0.03)
    assert report.causes == ["dependence"]


def test_a_rule_among_three_columns(rng):
    real, fake = rng.normal(size=(2, N, 8))
    real[:, 5] = np.abs(real[:, 5]) * np.sign(real[:, 1] * real[:, 2])
    assert validate(fake, real).findings[0].columns == ("2", "3", "6")


@pytest.mark.parametrize("change", [lambda x: 2 * x, np.sign])
def test_a_fault_hidden_by_a_rotation(rng, change):
    real, fake = rng.normal(size=(2, N, 32))
    direction = rng.choice([-1, 1], 32) / 32**0.5
    fake += np.outer(change(fake @ direction) - fake @ direction, direction)
    assert validate(fake, real).causes[0] == "direction"


@settings(max_examples=4)
@given(st.integers(0, 2**32 - 1))
def test_rescaling_shifting_or_moving_columns_changes_nothing(seed):
    rng = np.random.default_rng(seed)
    real, fake = rng.gamma(2, size=(2, 1200, 4))
    real[:, 1] += real[:, 0] * rng.random()
    real[:, 3], fake[:, 3] = real[:, 3].round(), fake[:, 3].round()
    order, scales = rng.permutation(4), 10 ** rng.uniform(-30, 30, 4)
    offsets = rng.normal(0, 1000, 4)
    plain, moved = (
        validate(fake, real),
        validate(*(((x + offsets) * scales)[:, order] for x in (fake, real))),
    )
    assert (moved.verdict, moved.causes) == (plain.verdict, plain.causes)
    assert moved.gap == pytest.approx(plain.gap, rel=1e-3)


@pytest.mark.parametrize(("share", "verdict"), [(0.003, "pass"), (0.02, "fail")])
def test_values_outside_the_range(rng, share, verdict):
    real, fake = rng.exponential(size=(2, N))
    fake[: int(share * N)] = -0.3
    report = validate(fake, np.r_[real, -9999])
    assert (report.verdict, report.causes) == (verdict, ["support"][: verdict == "fail"])


def test_a_spike_must_stay_a_point(rng):
    real, fake = rng.normal(size=(2, N)).clip(0)
    smeared = validate(fake + (fake == 0) * rng.normal(0, 0.01, N), real)
    assert (smeared.causes, "point mass" in smeared.diagnosis[0]) == (["support"], True)
    assert validate(fake + 0.01, real).verdict == "pass"


def test_fractions_among_whole_numbers_are_a_remark(rng):
    real, fake = rng.poisson([2, 30], (2, N, 2))
    report = validate(fake + rng.uniform(-0.4, 0.4, fake.shape), real)
    assert report.verdict == "pass"
    assert ["round them" in remark for remark in report.remarks] == [True, True]


def test_a_blurred_mode_is_not_missing(rng):
    centres = np.array([[0, 0], [0, 8], [8, 0], [8, 8]])
    real, fake = centres[rng.integers(4, size=(2, N))]
    widths = np.where(fake.any(axis=1), 0.05, 1.2)[:, None]
    report = validate(fake + widths * rng.normal(size=(N, 2)), real + rng.normal(0, 0.05, (N, 2)))
    assert (report.causes[0], report.missing_modes) == ("between", [])


def test_a_pass_is_never_shown_beside_scores_that_contradict_it(rng):
    turns = rng.uniform(0, 2 * np.pi, (2, N))
    real, fake = np.stack([np.cos(turns), np.sin(turns)], axis=-1)
    fake += rng.normal(0, 0.02, fake.shape)
    assert empirical.density_coverage(real, fake).precision < 0.5
    report = validate(fake, real, scores=True)
    assert (report.verdict, report.scores["precision"] > 0.9) == ("pass", True)
    assert "at the tolerance" in str(report)
    assert 0.1 < report.resolution["column"] < 0.25


@pytest.mark.parametrize(("d", "count"), [(1, 10), (8, 10), (8, 250)])
def test_exact_copies_are_counted_over_all_rows(rng, d, count):
    real, fake = rng.normal(size=(2, 5000, d))
    rows, sources = np.sort(rng.choice(5000, count, replace=False)), rng.permutation(5000)[:count]
    fake[rows] = real[sources]
    report = validate(fake, real)
    assert (report.causes, report.copies["share"]) == (["copies"], count / 5000)
    assert (report.copies["rows"], report.copies["sources"]) == (rows.tolist(), sources.tolist())
    assert f"{count / 5000:.1%}" in report.diagnosis[0]


def test_a_holdout_is_the_measure_of_chance(rng):
    def draw(n):
        return rng.poisson(8, (n, 4))

    # Training data from which repeats were removed says nothing of how often they come.
    real, fake = np.unique(draw(5000), axis=0), draw(5000)
    assert not validate(fake, real).checks["copies"]
    assert validate(fake, real, holdout=draw(700)).checks["copies"]
    fake[:1500] = real[rng.permutation(len(real))[:1500]]
    assert not validate(fake, real, holdout=draw(700)).checks["copies"]
    smooth = rng.normal(size=(500, 2))
    with pytest.raises(ValueError, match="in the data too"):
        validate(smooth, smooth, holdout=smooth[:200])


def test_repeated_real_rows_count_once_and_hide_no_copy(rng):
    records = rng.normal(size=(1000, 4))
    real = rng.permutation(records.repeat(3, axis=0))
    report = validate(rng.normal(size=(N, 4)), real)
    assert report.verdict != "fail"
    assert int(report.remarks[0].split()[-1]) == pytest.approx(1000, rel=0.01)
    assert validate(np.r_[records[:30], rng.normal(size=(N, 4))], real).causes == ["copies"]


def test_repeats_do_not_make_a_real_extreme_usual(rng):
    real = rng.normal(size=(500, 12)).repeat(3, axis=0)
    assert validate(rng.normal(size=(N, 12)), real).checks["support"].passed


def test_groups_keep_dependent_rows_together(rng):
    people = np.arange(N) // 30
    real = rng.normal(size=(100, 4))[people] + 0.2 * rng.normal(size=(N, 4))
    fake = rng.normal(0, 1.04**0.5, (N, 4))
    assert validate(fake, real).verdict == "fail"
    assert validate(fake, real, groups=people).verdict == "inconclusive"
    assert validate(fake + 2, real, groups=people).causes[0] == "location"


@pytest.mark.parametrize(
    "change", [lambda x: (x - x.mean(axis=0)) / x.std(axis=0), lambda x: (x - 1).clip(0)]
)
def test_windows_are_recognised_with_channels_first_and_once_transformed(rng, change):
    real = np.lib.stride_tricks.sliding_window_view(series(rng, 3, N + 23, 0.95).T, 24, axis=0)
    fake = series(rng, 3 * N, 24, 0.95).reshape(N, 72)
    report = validate(change(fake), change(real.reshape(N, 72)))
    assert report.verdict == "inconclusive"
    assert any("overlapping windows" in remark for remark in report.remarks)


def test_sorted_rows_are_not_windows(rng):
    real, fake = rng.normal(size=(2, N, 1)) + 0.1 * rng.normal(size=(2, N, 6))
    assert validate(fake, real[real[:, 0].argsort()]).remarks == ()


@pytest.mark.parametrize("roughness", [0, 3])
def test_a_smooth_series_is_judged_by_its_steps(rng, roughness):
    levels, steps = rng.normal(0, 30, (2, N, 1)), rng.normal(0, 0.3, (2, N, 24))
    real = levels[0] + steps[0].cumsum(axis=1)
    assert validate(levels[1] + steps[1].cumsum(axis=1), real).verdict == "pass"
    assert "steps" in validate(levels[1] + roughness * steps[1], real).diagnosis[0]


@pytest.mark.parametrize(
    ("change", "words"),
    [(lambda x: np.where(x < 0.5, -x, x), "below"), (lambda x: x * (x > 0.5) + 0.01, "lacks")],
)
def test_small_values_of_a_wide_column_still_count(rng, change, words):
    real, fake = rng.lognormal(0, 2, (2, N))
    report = validate(change(fake), real)
    assert (report.causes, words in report.diagnosis[0]) == (["support"], True)


def test_copies_written_with_fewer_digits(rng):
    real, fake = rng.normal(size=(2, N, 6))
    fake[:12] = real[:12]
    assert validate(fake.round(6), real).copies["rows"] == [*range(12)]


def test_a_generator_that_repeats_its_own_rows(rng):
    real, fake = rng.normal(size=(2, N, 6))
    assert validate(rng.choice(fake[:1000], N), real).causes[0] == "diversity"
    assert validate(fake[:, :2].round(1), real[:, :2]).verdict == "pass"


@pytest.mark.parametrize("stride", [1, 3])
def test_overlapping_windows_are_recognised_even_if_shuffled(rng, stride):
    long = series(rng, 1, N * stride + 24, 0.95)[0]
    real = rng.permutation(np.lib.stride_tricks.sliding_window_view(long, 24)[::stride])
    report = validate(series(rng, N, 24, 0.95), real)
    assert (report.verdict, "overlapping windows" in report.remarks[0]) == ("inconclusive", True)
    assert "lag 1" in validate(series(rng, N, 24, 0.5), real).diagnosis[0]


def test_a_small_sample_can_be_accepted(rng):
    real, fake = rng.normal(size=(2, 60))
    assert empirical.assert_valid(fake, real, accept_inconclusive=True).verdict == "inconclusive"
    with pytest.raises(AssertionError, match="location"):
        empirical.assert_valid(fake + 3, real, accept_inconclusive=True)


def test_the_draws_from_a_model_are_limited(rng):
    with pytest.raises(ValueError, match="the limit is"):
        validate(lambda z: z, rng.normal(size=100), latent_dim=1, n_samples=10**10)
    report = validate(lambda z: z, rng.normal(size=100), latent_dim=1, tolerance=0.001)
    assert (report.verdict, report.n_generated) == ("inconclusive", 200_000)


def test_the_best_generator_of_a_slope_passes_and_a_gentler_one_does_not(rng):
    real = rng.choice([-1, 1], N) + rng.normal(0, 0.05, N)
    best = solve_lipschitz(real, 10)
    report = validate(best, real, lipschitz=10, n_samples=10_000)
    assert (report.verdict, report.floor_kind) == ("pass", "lipschitz")
    assert report.floor == pytest.approx(best.distance)
    assert validate(solve_lipschitz(real, 1), real, lipschitz=10, n_samples=N).verdict == "fail"
    assert validate(rng.permutation(real), real, lipschitz=10).causes[0] == "copies"


def test_a_failure_says_what_the_measured_slope_forces(rng):
    real = rng.choice([-1, 1], N) + rng.normal(0, 0.05, N)

    def ramp(z):
        return (5 * z[:, :1]).clip(-1, 1) + 0.05 * z[:, 1:]

    report = validate(ramp, real, latent_dim=2, units=4)
    assert report.slope["lipschitz"] == pytest.approx(5, rel=0.01)
    assert report.slope["floor"] == pytest.approx(solve_lipschitz(real, 5).distance, rel=0.01)
    forced = re.search(
        r"slope 5 \(measured\) no generator can have under (\S+)%", report.diagnosis[0]
    )
    # The ramp spends this long between the modes, and none can be quicker.
    assert float(forced[1]) / 100 == pytest.approx(2 * stats.norm.cdf(0.82 / 5) - 1, abs=0.015)
    assert "Training has converged" in report.diagnosis[0]
    assert "could do better" in report.remarks[0]
    assert "converged" not in str(validate(lambda z: 1 + 0.05 * z, real, latent_dim=1))
    assert (
        validate(lambda z: ramp(z) + rng.normal(0, 0.01, (len(z), 1)), real, latent_dim=2).slope
        is None
    )


def test_a_family_with_a_free_parameter(rng):
    real = rng.lognormal(0, 0.5, N)
    report = validate(rng.lognormal(0, 0.5, N), real, h="exp(theta3*z)")
    assert (report.verdict, report.optimum["theta3"]) == ("pass", pytest.approx(0.5, abs=0.08))


def test_a_linear_family_on_columns_of_mixed_units(rng):
    real = rng.gamma(2, size=(N, 4)).cumsum(axis=1) * [1000, 1, 0.01, 30]
    fake = solve_sliced(real, 2, rng=5).sample(N, rng)
    assert validate(fake, real, rank=2).verdict == "pass"
    fake[:, 1] = 50
    assert validate(fake, real, rank=2).findings[0].columns == ("2",)
