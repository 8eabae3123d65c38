from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from empirical.features.encoders import Encoder, open_encoder
from empirical.images import open_images

IMAGES = np.random.default_rng(0).integers(256, size=(5, 20, 30, 3), dtype=np.uint8)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("empirical.features.encoders.cache_folder", lambda: tmp_path / "cache")


def test_the_cache_follows_contents_weights_and_preprocessing(tmp_path):
    calls = []

    def encode(batch):
        calls.append(len(batch))
        return batch.mean(axis=(2, 3))

    encoder, changed = Encoder("means", "none", encode, "1"), IMAGES.copy()
    changed[4, 0, 0, 0] ^= 1
    first = encoder.features(open_images(IMAGES))
    again = encoder.features(open_images(np.moveaxis(IMAGES, 3, 1) / 127.5 - 1))
    assert (calls, first.tolist()) == ([5], again.tolist())
    encoder.features(open_images(changed))
    replace(encoder, digest="2").features(open_images(IMAGES))
    replace(encoder, preprocessing="crop").features(open_images(IMAGES))
    for file in tmp_path.rglob("*.npy"):
        file.write_bytes(file.read_bytes()[:-4])
    assert encoder.features(open_images(IMAGES)).tolist() == first.tolist()
    assert calls == [5] * 5


def test_a_module_runs_in_eval_mode_and_a_function_may_take_tensors():
    torch = pytest.importorskip("torch")
    module = torch.nn.Sequential(torch.nn.Dropout(), torch.nn.AdaptiveAvgPool2d(1))
    for source in module, lambda batch: batch.mean(dim=(2, 3)):
        features = open_encoder(source).features(open_images(IMAGES))
        np.testing.assert_allclose(features, IMAGES.mean(axis=(1, 2)) / 255, rtol=1e-5)
    assert module.training


def test_only_safetensors_of_dinov2_are_loaded_and_no_path_is_looked_up(tmp_path, monkeypatch):
    pytest.importorskip("transformers")
    monkeypatch.setattr("huggingface_hub.snapshot_download", pytest.fail)
    (tmp_path / "config.json").write_text('{"model_type": "clip"}')
    (tmp_path / "pytorch_model.bin").touch()
    with pytest.raises(ValueError, match=r"weights as \.safetensors"):
        open_encoder(tmp_path)
    (tmp_path / "model.safetensors").touch()
    with pytest.raises(ValueError, match="only DINOv2"):
        open_encoder(tmp_path)
    for path in "./models/dino", str(tmp_path / "none"), "dino":
        with pytest.raises(ValueError, match="is no folder"):
            open_encoder(path)


def test_dinov2_gives_the_class_token_of_the_reference_preprocessing(capsys):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    try:
        encoder = open_encoder("facebook/dinov2-small")
    except ValueError as error:
        if "cannot download" not in str(error):
            raise
        pytest.skip(str(error))
    found = encoder.features(open_images(IMAGES[:2]))
    assert "it/s" not in capsys.readouterr().err
    model = transformers.Dinov2Model.from_pretrained("facebook/dinov2-small").eval()
    resized = np.array([Image.fromarray(x).resize((224, 224), Image.BICUBIC) for x in IMAGES[:2]])
    pixels = (resized / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.no_grad():
        tokens = model(torch.tensor(pixels).permute(0, 3, 1, 2).float()).last_hidden_state
    np.testing.assert_allclose(
        found, tokens[:, 0], atol=1e-2 if torch.cuda.is_available() else 1e-4
    )
