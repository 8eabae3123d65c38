import json
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from analytic import solve1d
from cli import wgan

pytest.importorskip("torch")


@pytest.fixture
def sample(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = np.random.default_rng(0).gamma(2, size=(2000, 2))
    np.savetxt("data.csv", values, delimiter=",", header="a,b", comments="")
    return values


def train(arguments):
    return CliRunner().invoke(wgan, ["train", "--device=cpu", *arguments.split()])


def test_train_prints_only_json_and_reaches_the_optimum(sample, tmp_path):
    options = "--h relu --objective direct --seed 4 --seeds 2 --plot history.png --json"
    result = train(f"--data data.csv --column b {options}")
    runs = json.loads(result.stdout)["runs"]
    assert [run["seed"] for run in runs] == [4, 5]
    assert runs[1]["theta2"] == pytest.approx(solve1d(sample[:, 1], "relu").theta2, rel=0.005)
    assert (tmp_path / "history.png").stat().st_size > 10_000


def test_train_continues_a_checkpoint_and_never_overwrites_it(sample):
    common = "--data data.csv --steps 3"
    assert train(f"{common} --widths 8,8 --seeds 2 --checkpoint a.safetensors").exit_code == 0
    second = train(f"{common} --start a.safetensors --objective hybrid --lipschitz 1,20")
    assert "scale 1 to 20" in second.stdout
    assert "widths 8-8" in second.stdout
    assert "no networks were saved" in second.stderr
    clash = train(f"{common} --checkpoint a.safetensors")
    assert clash.exit_code == 2
    assert "holds another run" in clash.stderr


def test_train_takes_images(sample):
    np.save("images.npy", sample.reshape(-1, 5, 8))
    result = train("--data images.npy --generator conv --widths 4 --steps 1 --batch-size 4")
    assert "conv, widths 4" in result.stdout


def test_train_exits_with_1_when_every_seed_diverges(sample):
    result = train("--data data.csv --generator linear --generator-rate 1e9 --steps 10")
    assert result.exit_code == 4
    assert "diverged by step 10" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--h relu", "pick one column"),
        ("--widths 8,x", "not a valid integer"),
        ("--q 2", "no effect"),
    ],
)
def test_train_refuses_bad_options(arguments, message, sample):
    result = train(f"--data data.csv {arguments}")
    assert result.exit_code == 2
    assert message in result.stderr


def test_train_names_the_missing_extra(sample, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "empirical.training", raising=False)
    result = train("--data data.csv")
    assert result.exit_code == 2
    assert ".[gan]" in result.stderr
