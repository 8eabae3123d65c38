import json

import numpy as np
import pytest
from scipy import stats

from analytic import solve_lipschitz
from empirical import reproduce
from empirical.experiments import load_report


@pytest.fixture(scope="module")
def report():
    return reproduce("slope", quick=True, steps=40, progress=False)


def test_no_run_is_below_its_floor_and_the_bound_holds(report):
    assert [claim.holds for claim in report.claims[:2]] == [True, True]
    _, bounded = report.rows
    assert np.max(bounded["measurement"]["lipschitz"]) < bounded["bound"]
    law = stats.Mixture([stats.Normal(mu=mu, sigma=0.05) for mu in (-1, 1)])
    assert bounded["prediction"]["floor"] == pytest.approx(
        solve_lipschitz(law, 2).distance, rel=0.01
    )


def test_a_run_below_its_floor_fails_the_claim_and_is_drawn(report, tmp_path):
    stored = report.to_dict()
    stored["rows"][0]["measurement"]["w2"][1][-1] = 0.01
    (tmp_path / "edited.json").write_text(json.dumps(stored))
    edited = load_report(tmp_path / "edited.json")
    assert not edited.claims[0].holds
    assert len(edited.plot(tmp_path / "figure.png").axes) == 3
