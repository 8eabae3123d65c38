import signal
import subprocess
import sys

import numpy as np
import pytest

torch = pytest.importorskip("torch")
from safetensors import safe_open  # noqa: E402
from safetensors.torch import load_file, save_file  # noqa: E402
from torch import nn  # noqa: E402

from empirical.training import load_runs  # noqa: E402

KILLED = """
import os, signal, sys
import numpy as np
from empirical import train

def die(run):
    if run.step == 30:
        os.kill(os.getpid(), signal.SIGKILL)

train(np.load(sys.argv[1]), h="relu", steps=70, seeds=[0, 1], device="cpu", callback=die,
      checkpoint=sys.argv[2], save_every=0)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.safetensors"


def test_a_killed_run_resumes_to_the_same_result(train, skewed, path, same):
    np.save(data := path.with_suffix(".npy"), skewed)
    assert subprocess.run([sys.executable, "-c", KILLED, data, path]).returncode == -signal.SIGKILL
    assert "20 of 70" in str(load_runs(path))
    seen, options = set(), {"h": "relu", "steps": 70, "seeds": [0, 1]}
    resumed = train(skewed, checkpoint=path, callback=lambda run: seen.add(run.step), **options)
    assert min(seen) == 30
    assert all(map(same, resumed, train(skewed, **options)))
    assert all(map(same, resumed, load_runs(path)))


def with_dropout():
    return nn.Sequential(nn.Linear(2, 8), nn.Dropout(), nn.Linear(8, 2))


@pytest.mark.parametrize(
    "options",
    [
        {"objective": "hybrid", "lipschitz": (1, 5), "widths": (8, 8)},
        {"objective": "sliced", "centres": [[0, 1], [1, 0]], "sigma": 0.1},
        {"generator": with_dropout, "latent_dim": 2, "critic_widths": (8,)},
        {"generator": "conv", "widths": (4,), "critic_widths": (4,), "batch_size": 4},
    ],
    ids=["hybrid", "mixture", "module", "conv"],
)
def test_every_kind_of_run_resumes_and_loads(options, train, two_modes, images, path, same):
    def watch(run):
        if run.step == stop:
            raise KeyboardInterrupt
        return {"first": run.sample(1, rng=0).ravel()[:2]}

    data = images if options.get("generator") == "conv" else two_modes
    options, stop = options | {"steps": 9, "record_every": 3, "callback": watch}, 6
    with pytest.raises(KeyboardInterrupt):
        train(data, checkpoint=path, save_every=0, **options)
    stop = None
    (resumed,), (whole,) = train(data, checkpoint=path, **options), train(data, **options)
    assert same(resumed, whole)
    (loaded,) = load_runs(path, generator=with_dropout)
    np.testing.assert_array_equal(loaded.sample(5, rng=1), whole.sample(5, rng=1))
    assert loaded.to_dict() == whole.to_dict()
    assert [file.name for file in path.parent.iterdir()] == [path.name]


def test_a_finished_run_is_not_trained_again_and_can_start_another(train, skewed, path, same):
    (first,) = train(skewed, h="relu", steps=5, checkpoint=path)
    assert same(first, train(skewed, h="relu", steps=5, checkpoint=path, callback=pytest.fail)[0])
    assert same(*(train(-skewed, start=start, steps=5)[0] for start in (path, first)))
    with safe_open(path, "pt") as file:
        assert file.metadata()["format"] == "wgan-theory/checkpoint"
        assert file.metadata()["version"] == "2"


def test_another_run_is_never_overwritten(train, skewed, path):
    options = {"data": skewed, "h": "relu", "steps": 5, "checkpoint": path}
    first, before = train(**options), path.read_bytes()
    changes = {"data": skewed + 1, "h": "abs", "steps": 6, "seeds": [1], "start": first}
    for name, value in changes.items():
        with pytest.raises(ValueError, match=f"another run, which differs in its {name}"):
            train(**options | {name: value})
    assert path.read_bytes() == before


def test_a_file_that_appears_during_training_is_not_overwritten(train, skewed, path):
    def intrude(run):
        if run.step:
            path.write_text("notes")

    with pytest.raises(ValueError, match="left as it is"):
        train(skewed, h="relu", steps=5, checkpoint=path, callback=intrude)
    assert path.read_text() == "notes"


def test_other_files_are_refused_and_left_alone(train, skewed, path):
    save_file({"weight": torch.ones(2)}, path, {"format": "pt"})
    before = path.read_bytes()
    for action in load_runs, lambda path: train(skewed, checkpoint=path):
        with pytest.raises(ValueError, match="not a saved checkpoint"):
            action(path)
    assert path.read_bytes() == before
    with pytest.raises(ValueError, match=r"end the name in \.safetensors"):
        train(skewed, checkpoint=path.with_suffix(".npy"))
    with pytest.raises(ValueError, match="cannot write"):
        train(skewed, checkpoint=path.parent / "missing" / path.name)
    with pytest.raises(ValueError, match="cannot read"):
        load_runs(path.parent / "missing")


def test_damage_and_later_versions_are_named(train, skewed, path):
    train(skewed, h="relu", steps=1, checkpoint=path)
    whole = path.read_bytes()
    with safe_open(path, "pt") as file:
        later = file.metadata() | {"version": "3"}
    save_file(load_file(path), other := path.with_stem("later"), later)
    for content, message in [
        (whole[:-9], "cannot read"),
        (whole[:-1] + bytes([whole[-1] ^ 1]), "checksum"),
        (other.read_bytes(), "upgrade wgan-theory"),
    ]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=message):
            load_runs(path)


def test_a_users_code_must_be_passed_again(train, two_modes, path):
    options = {"latent_dim": 2, "critic": nn.Linear(2, 1), "steps": 1, "checkpoint": path}
    train(two_modes, generator=with_dropout, **options)
    with pytest.raises(ValueError, match=r"load_runs\(path, generator="):
        load_runs(path)
    with pytest.raises(ValueError, match="do not fit"):
        load_runs(path, generator=nn.Linear(2, 2))
    with pytest.raises(ValueError, match="as critic="):
        _ = load_runs(path, generator=with_dropout)[0].critic
    with pytest.raises(ValueError, match="generator's layers or first weights"):
        train(two_modes, generator=with_dropout(), **options)
