"""Checkpoints that 0.1.0 wrote at step 10 of 20, with its samples then and at the end."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

pytest.importorskip("torch")
from empirical.training import load_runs

FOLDER = Path(__file__).parent / "version1"
SAMPLES = json.loads((FOLDER / "samples.json").read_text())
OPTIONS = {
    "mlp": {"widths": (4,)},
    "hybrid": {"widths": (4,), "objective": "hybrid"},
    "relu": {"h": "relu", "objective": "direct", "reading": {"columns": ["a"]}},
}


@pytest.mark.parametrize("name", OPTIONS)
def test_it_loads_and_resumes_to_the_result_of_that_release(name, train, tmp_path):
    path = shutil.copy(FOLDER / f"{name}.safetensors", tmp_path)
    (stopped,) = load_runs(path)
    assert stopped.step == 10
    np.testing.assert_allclose(stopped.sample(4, rng=1), SAMPLES[f"{name} stopped"], rtol=1e-5)
    steps = []
    options = OPTIONS[name] | {"steps": 20, "callback": lambda run: steps.append(run.step)}
    train(FOLDER / "data.csv", checkpoint=path, **options)
    assert {*steps} == {20}
    resumed = load_runs(path)[0].sample(4, rng=1)
    assert resumed.columns[0] == "a"
    np.testing.assert_allclose(resumed.to_numpy(), SAMPLES[name], rtol=1e-4)


def test_it_starts_a_later_phase_on_a_frame(train):
    frame = pd.read_csv(FOLDER / "data.csv")
    (run,) = train(frame, start=FOLDER / "mlp.safetensors", steps=0)
    np.testing.assert_allclose(run.sample(4, rng=1)[["a", "b"]], SAMPLES["mlp stopped"], rtol=1e-5)
