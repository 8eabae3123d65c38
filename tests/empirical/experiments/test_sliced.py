import math

import numpy as np
import pytest
from scipy import special

from empirical import reproduce


@pytest.fixture(scope="module")
def report():
    return reproduce("sliced", quick=True, progress=False)


def test_training_finds_the_exact_optimum(report):
    assert [claim.holds for claim in report.claims] == [True] * 3
    assert [row["d"] for row in report.rows] == [2, 16, 2, 16]


def test_neither_simple_answer_always_wins(report):
    flat, steep = (row["prediction"]["distances"] for row in report.rows if row["d"] == 16)
    assert flat["surrogate"] < flat["pca"]
    assert steep["pca"] < steep["surrogate"]


def test_the_stand_ins_minimum_is_the_closed_form(report):
    # At rank 2, E χ is √(π/2). The data's σ is 1, up to sampling.
    for row in report.rows:
        expected = math.sqrt(1 - math.pi / 4)
        assert row["prediction"]["stand_in_minimum"] == pytest.approx(expected, rel=0.05)


def test_the_trained_distance_by_brute_force(tmp_path):
    from empirical.experiments.sliced.cases import skewed_data
    from empirical.training import load_runs

    options = {"dimensions": 2, "rank": 1, "steps": 20, "seeds": 1, "checkpoints": tmp_path}
    steep = reproduce("sliced", quick=True, progress=False, **options).rows[1]
    (run,) = load_runs(tmp_path / "sliced-steep-2.safetensors")
    data = skewed_data(20_000, 2, -1, np.random.default_rng([0, 2]))
    noise = special.ndtri((np.arange(20_000) + 0.5) / 20_000)[:, None]
    fake = run.parameters["mean"] + noise @ run.parameters["theta"].T
    angles = np.pi * np.arange(90) / 90
    directions = np.array([np.cos(angles), np.sin(angles)])
    gaps = np.sort(data @ directions, axis=0) - np.sort(fake @ directions, axis=0)
    assert steep["measurement"]["distance"] == [pytest.approx(np.sqrt(np.mean(gaps**2)), rel=2e-3)]


def test_the_figure_shows_both_spectra(report, tmp_path):
    titles = [axes.get_title() for axes in report.plot(tmp_path / "figure.png").axes]
    assert [title.split(":")[0] for title in titles] == ["flat"] * 3 + ["steep"] * 3
