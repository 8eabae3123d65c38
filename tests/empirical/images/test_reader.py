import gzip
import struct
import tracemalloc
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from empirical import read_images
from empirical.images import holds_images, open_images
from empirical.images.pyramid import resized

NOISE = np.random.default_rng(0).normal(size=(30, 12, 16, 3))
IMAGES = (128 + 400 * gaussian_filter(NOISE, (0, 1, 1, 0))).clip(0, 255).astype(np.uint8)
FIRST = np.moveaxis(IMAGES, 3, 1)


def test_every_form_gives_the_same_images(tmp_path):
    (tmp_path / "folder").mkdir()
    with ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("dataset.json", "{}")
        archive.writestr("__MACOSX/set/._00.png", "left by macOS")
        for number, image in reversed([*enumerate(IMAGES)]):
            Image.fromarray(image).save(file := tmp_path / "folder" / f"{number:02}.png")
            archive.write(file, f"set/{file.name}")
    np.save(tmp_path / "first.npy", FIRST / 127.5 - 1)
    np.save(tmp_path / "fortran.npy", np.asfortranarray(IMAGES))
    np.savez_compressed(tmp_path / "a.npz", IMAGES, np.arange(30))
    idx = struct.pack(">2xBB4I", 8, 4, *IMAGES.shape) + IMAGES.tobytes()
    (tmp_path / "idx.gz").write_bytes(gzip.compress(idx))
    mapped = np.load(tmp_path / "first.npy", "r")
    for source in *tmp_path.iterdir(), IMAGES, FIRST / 255, IMAGES * 1.0, [*IMAGES], mapped:
        assert holds_images(source)
        np.testing.assert_allclose(read_images(source), FIRST / 255, atol=1e-6)
    assert open_images(mapped).describe() == "12 x 16 colour, channels first, from -1 to 1"


def test_flat_rows_take_their_shape_from_the_data_in_either_order():
    for array in IMAGES, FIRST:
        images = open_images(array.reshape(30, -1), like=(3, 12, 16))
        np.testing.assert_allclose(read_images(images), FIRST / 255, atol=1e-6)


def test_other_arrays_with_further_axes_are_not_images(rng):
    walks = rng.normal(size=(200, 24, 12)).cumsum(axis=1)
    for array in walks, walks[..., :3], walks / np.abs(walks).max(), NOISE, np.ones((9, 64)):
        assert not holds_images(array)


def test_a_large_file_is_read_in_little_memory(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", np.full((2000, 128, 128, 3), 51, np.uint8))
    tracemalloc.start()
    total = sum(batch.mean() * len(batch) for batch in open_images(tmp_path / "a.npz").batches())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == pytest.approx(400, rel=1e-4)
    assert peak < 2000 * 128**2 * 3 / 2


def test_resizing_averages_areas():
    expected = FIRST.repeat(5, axis=2).repeat(7, axis=3).reshape(30, 3, 5, 12, 7, 16).mean((3, 5))
    np.testing.assert_allclose(resized(FIRST / 1, 5, 7), expected, rtol=1e-6)


def test_damage_and_limits_are_named(tmp_path, monkeypatch):
    np.save(tmp_path / "cut.npy", IMAGES)
    (tmp_path / "cut.npy").write_bytes((tmp_path / "cut.npy").read_bytes()[:-9])
    with pytest.raises(ValueError, match=r"cut\.npy: the array of images is cut off"):
        read_images(tmp_path / "cut.npy")
    for name, image in ("a.png", IMAGES[0]), ("b.png", IMAGES[1, :9]):
        Image.fromarray(image).save(tmp_path / name)
    with pytest.raises(ValueError, match=r"'b\.png' is 9 x 16 pixels"):
        read_images(tmp_path)
    with ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(tmp_path / "a.png", "a.png")
    for limit, message in [
        ("pictures.MOST_PIXELS", "limit of 100 pixels"),
        ("pictures.MOST_MEMBER_BYTES", r"'a\.png' \(it unpacks to over"),
        ("reader.MOST_ARCHIVE_BYTES", "the archive unpacks to over"),
    ]:
        monkeypatch.setattr(f"empirical.images.{limit}", 100)
        with pytest.raises(ValueError, match=message):
            read_images(tmp_path / "a.zip")


def test_the_trainer_takes_a_folder(tmp_path):
    pytest.importorskip("torch")
    from empirical.training.dataset import dataset_of

    for number, image in enumerate(IMAGES):
        Image.fromarray(image).save(tmp_path / f"{number:02}.png")
    dataset = dataset_of(tmp_path, None, None, {})
    np.testing.assert_allclose(dataset.matrix.reshape(-1, *dataset.shape), FIRST, atol=1e-4)
