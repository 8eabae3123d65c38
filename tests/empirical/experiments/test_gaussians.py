import math

import numpy as np
import pytest

from analytic.mixtures.layouts import cross, sample_mixture
from empirical import reproduce
from empirical.experiments.gaussians.findings import outcomes


@pytest.fixture(scope="module")
def report():
    return reproduce("gaussians", quick=True, progress=False)


def test_f_gans_are_trapped_and_the_others_escape(report):
    assert [claim.holds for claim in report.claims] == [True] * 3
    for row in report.rows[:5]:
        second_mode = np.array(row["measurement"]["mass"])[:, 1]
        escapes = row["loss"] in ("WGAN", "hybrid")
        assert (second_mode > 0.2).all() if escapes else (second_mode < 0.02).all()


def test_every_loss_starts_phase_two_on_the_first_mode(report):
    for row in report.rows[:5]:
        assert row["history"]["first_mode"]["min"][0] > 0.5
        assert row["history"]["other_modes"]["max"][0] == 0


def test_each_control_changes_one_thing(report):
    main, *controls = (row for row in report.rows if row["loss"] == "JS")
    changes = {
        row["variant"]: {k: v for k, v in row["training"].items() if v != main["training"][k]}
        for row in controls
    }
    assert changes == {
        "one critic step": {"critic_steps": 1},
        "minimax loss": {"loss": "minimax"},
        "no first phase": {},
    }
    assert controls[-1]["history"]["first_mode"] != main["history"]["first_mode"]


def test_theorem_2_for_the_papers_five_modes(tmp_path):
    options = {"modes": 5, "controls": False, "seeds": 1, "steps": 1}
    report = reproduce("gaussians", progress=False, **options)
    needed = [row["prediction"]["theorem2"]["separation"] for row in report.rows[:3]]
    assert needed == pytest.approx([0.6691988, 0.5975513, 0.7305514], rel=1e-6)
    assert [row["prediction"]["outcome"] for row in report.rows] == ["trapped"] * 3 + ["covers"] * 2
    assert not report.claims[2].holds
    assert "1 > 0.67" in report.plot(tmp_path / "figure.png").axes[0].get_title()


def test_the_masses_of_a_known_mixture():
    from empirical.experiments.gaussians.cases import mode_masses

    weights = np.array([0.5, 0.3, 0.2, 0, 0])
    samples = sample_mixture(cross(), 0.05, 200_000, 0, weights)
    expected = weights * (1 - math.exp(-4.5))
    assert mode_masses(samples, cross(), 0.15) == pytest.approx(expected, abs=0.004)


@pytest.mark.parametrize(
    ("mass", "expected"),
    [
        ([0.9, 0.01], {"trapped", "one mode"}),
        ([0.9, 0.02], {"covers"}),
        ([0.0, 0.9], {"one mode"}),
        ([0.0, 0.0], set()),
        ([None, None], set()),
    ],
)
def test_outcomes(mass, expected):
    found = outcomes({"least_mass": 0.02}, {"measurement": {"mass": [mass]}})
    assert {outcome for outcome, (seen,) in found.items() if seen} == expected
