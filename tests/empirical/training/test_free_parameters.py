import numpy as np
import pytest

from analytic import solve1d
from empirical import load_runs, train

H = "tanh(theta3*z + theta4)"
DATA = 5 + 2 * np.tanh(2 * np.random.default_rng(0).normal(size=5000) - 0.6)


def test_training_finds_the_solver_s_parameters_and_its_checkpoint_keeps_them(tmp_path):
    file = tmp_path / "run.safetensors"
    (run,) = train(DATA, h=H, objective="direct", checkpoint=file, progress=False)
    best, found = solve1d(DATA, H), run.parameters
    # Changing the signs of θ2 and θ4 together gives the same law.
    mirrored = np.sign(run.theta2) * np.array([run.theta2, found["theta4"]])
    assert [run.theta1, found["theta3"], *mirrored] == pytest.approx(
        [best.theta1, best.parameters["theta3"], best.theta2, best.parameters["theta4"]], abs=0.02
    )
    assert abs(run.history["theta3"][0] - 2) > 1
    assert "theta4" in str(run)
    z = np.random.default_rng(1).standard_normal((4, 1))
    expected = run.theta1 + run.theta2 * np.tanh(found["theta3"] * z + found["theta4"])
    assert load_runs(file)[0].sample(4, rng=1) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("h", "cause"), [("log(theta3*z)", "could start"), ("theta9*z", "four")])
def test_refusals(h, cause):
    with pytest.raises(ValueError, match=cause):
        train(DATA, h=h, steps=1)
