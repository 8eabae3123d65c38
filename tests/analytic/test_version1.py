"""Fits that release 0.1.0 saved, and the samples that it drew from each with the seed 0."""

import json
from pathlib import Path

import numpy as np
import pytest

from analytic import load_generator

FOLDER = Path(__file__).with_name("version1")
SAMPLES = json.loads((FOLDER / "samples.json").read_text())


@pytest.mark.parametrize("name", SAMPLES)
def test_it_opens_whole_and_samples_as_it_did(name):
    stored, fit = (
        json.loads((FOLDER / f"{name}.json").read_text()),
        load_generator(FOLDER / f"{name}.json"),
    )
    assert fit.to_dict() == stored
    assert fit.sample(3, 0) == pytest.approx(np.array(SAMPLES[name]), rel=1e-12)
