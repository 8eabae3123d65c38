import numpy as np
import pytest
from scipy import special, stats

from empirical import reproduce


@pytest.fixture(scope="module")
def report():
    return reproduce("1d", quick=True, progress=False)


def test_both_losses_reach_the_optimum_on_every_law(report):
    cases = {(row["objective"], row["data"]) for row in report.rows}
    assert len(cases) == 6
    assert [claim.holds for claim in report.claims] == [True, True]
    for row in report.rows:
        assert min(row["measurement"]["excess"]) > -1e-9


def test_left_skewed_data_takes_the_other_sign(report):
    for row in report.rows:
        if row["data"] != "normal":
            sign = -1 if row["data"] == "left-skewed" else 1
            assert sign * row["prediction"]["theta2"] > 0
            assert all(sign * theta2 > 0 for theta2 in row["measurement"]["theta2"])


def test_the_measured_distance_is_scipys(report):
    data = np.random.default_rng([0, 1]).lognormal(0, 0.5, 20_000)
    relu = np.maximum(special.ndtri((np.arange(200_000) + 0.5) / 200_000), 0)
    (row,) = (row for row in report.rows if (row["q"], row["data"]) == (1, "lognormal"))
    found = row["measurement"]
    for theta1, theta2, distance, excess in zip(
        found["theta1"], found["theta2"], found["distance"], found["excess"], strict=True
    ):
        expected = stats.wasserstein_distance(data, theta1 + theta2 * relu)
        assert distance == pytest.approx(expected, abs=1e-5)
        least = row["prediction"]["distance"]
        assert excess == pytest.approx((expected - least) / data.std(), abs=2e-5)


def test_training_starts_far_from_the_answer():
    untrained = reproduce("1d", quick=True, steps=1, progress=False)
    assert [claim.holds for claim in untrained.claims] == [False, False]
    assert all(min(row["measurement"]["excess"]) > 0.02 for row in untrained.rows)
    assert "FAILS" in str(untrained)


def test_the_figure_has_a_dot_for_each_run(report, tmp_path):
    adversarial, direct, _ = report.plot(tmp_path / "figure.png").axes
    for axes in adversarial, direct:
        assert sum(len(dots.get_offsets()) for dots in axes.collections) == 3 * 2
