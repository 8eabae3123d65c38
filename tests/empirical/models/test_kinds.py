import json
import os
import zipfile

import numpy as np
import pytest

from empirical.models import draw, load_model, model_kind


def safetensors_file(path, header):
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text)
    return path


def test_safetensors_files(tmp_path):
    ours = {"__metadata__": {"format": "wgan-theory/checkpoint"}}
    assert model_kind(safetensors_file(tmp_path / "a", ours)) == "checkpoint"
    for header in ({}, {"__metadata__": {"format": "pt"}}, {"__metadata__": 3}):
        with pytest.raises(ValueError, match=r"state dict.*torch\.export\.save"):
            model_kind(safetensors_file(tmp_path / "b", header))


def test_the_oldest_export_format_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "old.pt2", "w") as archive:
        archive.writestr("serialized_exported_program.json", "{}")
    with pytest.raises(ValueError, match=r"2\.7 or older"):
        model_kind(tmp_path / "old.pt2")


def test_other_files_are_not_models(tmp_path):
    np.save(tmp_path / "a.npy", np.eye(2))
    np.savez(tmp_path / "b.npz", np.eye(2))
    contents = [b"", b"x,y\n1,2\n", b"12345678{", b"\3\0\0\0\0\0\0\0{1,", b"PK\x03\x04", b"\x80"]
    for index, content in enumerate(contents):
        (tmp_path / f"{index}.pt2").write_bytes(content)
    for path in tmp_path.iterdir():
        assert model_kind(path) is None
        with pytest.raises(ValueError, match=r"not an intact torch\.export file"):
            load_model(path)
    with pytest.raises(ValueError, match="not a file"):
        load_model(tmp_path / "missing")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_left_unread(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert model_kind(tmp_path / "pipe") is None


def test_a_checkpoint_gives_the_generator_of_one_run(tmp_path, rng):
    torch = pytest.importorskip("torch")
    from empirical import train

    path = tmp_path / "runs.safetensors"
    options = {"steps": 2, "device": "cpu", "checkpoint": path, "progress": False}
    runs = train(rng.normal(size=(99, 2)), seeds=(3, 8), **options)
    assert model_kind(path) == "checkpoint"
    samples = [draw(run.generator, 9, rng=0) for run in runs]
    assert isinstance(load_model(path, seed=8), torch.nn.Module)
    assert (draw(load_model(path, seed=8), 9, rng=0) == samples[1]).all()
    assert (samples[0] != samples[1]).all()
    for seed in (None, 4):
        with pytest.raises(ValueError, match="seeds 3, 8; choose one"):
            load_model(path, seed)
