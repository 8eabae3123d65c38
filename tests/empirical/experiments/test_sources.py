import gzip
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

pytest.importorskip("torch")

from empirical.experiments.images.constructions import make_modes
from empirical.experiments.images.sources import training_images


def read(source, size=8, limit=1000):
    return training_images(source, size, limit, np.random.default_rng(0))


def shuffled(images):
    return images[np.random.default_rng(0).permutation(len(images))] / 127.5 - 1


def test_every_form_of_grey_images_reads_alike(blobs, idx_file, tmp_path):
    np.save(tmp_path / "a.npy", blobs)
    np.savez(tmp_path / "a.npz", images=blobs, labels=np.arange(len(blobs)))
    np.savetxt(tmp_path / "a.csv", blobs.reshape(-1, 64), "%d", ",")
    (tmp_path / "a.gz").write_bytes(gzip.compress(idx_file.read_bytes()))
    arrays = blobs, blobs / 255, blobs / 127.5 - 1, blobs[:, None], blobs[..., None].repeat(3, 3)
    for source in *arrays, idx_file, *tmp_path.iterdir():
        np.testing.assert_allclose(read(source), shuffled(blobs)[:, None], atol=1e-6)


def test_a_folder_reads_like_its_array(tinted, tmp_path):
    for folder in "cats", ".thumbnails":
        (tmp_path / folder).mkdir()
        for number, image in enumerate(tinted[:30]):
            Image.fromarray(image).save(tmp_path / folder / f"{number:02}.PNG")
    (tmp_path / "README.txt").write_text("not an image")
    (tmp_path / "cats" / "._00.PNG").write_text("left by macOS")
    expected = np.moveaxis(shuffled(tinted[:30]), 3, 1)
    np.testing.assert_allclose(read(tmp_path), expected, atol=1e-6)
    assert len(read(tmp_path, limit=7)) == 7


def test_resizing_averages_the_central_square(blobs):
    wide = np.pad(blobs, ((0, 0), (0, 0), (3, 3)), constant_values=255)
    expected = shuffled(blobs).reshape(-1, 1, 4, 2, 4, 2).mean(axis=(3, 5))
    np.testing.assert_allclose(read(wide, size=4), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "image", "expected"),
    [
        ("deep.png", Image.fromarray(np.full((9, 9), 16384, np.uint16)), -0.5),
        ("float.tiff", Image.fromarray(np.full((9, 9), 0.75, np.float32)), 0.5),
        ("clear.png", Image.new("RGBA", (9, 9), (0, 0, 0, 0)), 1),
        ("bits.png", Image.new("1", (9, 9), 1), 1),
        ("large.jpg", Image.new("L", (900, 600), 64), -0.5),
        ("print.jpg", Image.new("CMYK", (9, 9), (0, 0, 0, 255)), -1),
    ],
)
def test_kinds_of_pixel(tmp_path, name, image, expected):
    image.save(tmp_path / name)
    np.testing.assert_allclose(read(tmp_path), np.full((1, 1, 8, 8), expected), atol=0.01)


def test_a_photograph_is_turned_upright(blobs, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 3  # upside down
    Image.fromarray(blobs[0]).save(tmp_path / "a.png", exif=exif)
    np.testing.assert_allclose(read(tmp_path)[0, 0], blobs[0, ::-1, ::-1] / 127.5 - 1, atol=1e-6)


def test_refusals(blobs, tmp_path):
    with pytest.raises(ValueError, match="has no images"):
        read(tmp_path)
    (tmp_path / "torn.png").write_bytes(b"\x89PNG")
    with pytest.raises(ValueError, match=r"cannot read the image 'torn\.png'"):
        read(tmp_path)
    for array, message in [
        (np.arange(100), "not that of images"),
        (np.ones((100, 65)), "no labels"),
        (np.ones((100, 8, 8)), "the same value"),
        (np.where(blobs == 7, np.nan, blobs), "has NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            read(array)


def test_inverting_keeps_every_image_in_one_place(blobs):
    images = read(blobs)
    modes = make_modes("invert", images, None)
    assert (modes.train.shape, modes.held_out.shape) == ((2, 400, 1, 8, 8), (2, 100, 1, 8, 8))
    restored = np.concatenate(
        [modes.train[0], modes.held_out[0], -modes.train[1], -modes.held_out[1]]
    )
    assert sorted(restored.tolist()) == sorted(images.tolist())


def test_grey_is_pillows(tinted):
    modes = make_modes("grey", read(tinted), None)
    source = tinted[np.random.default_rng(0).permutation(len(tinted))[1]]
    expected = np.asarray(Image.fromarray(source).convert("L")) / 127.5 - 1
    np.testing.assert_allclose(modes.held_out[1, 0], [expected] * 3, atol=1 / 250)


def test_two_sources_are_balanced_and_share_their_channels(blobs, tinted):
    modes = make_modes("two-source", read(blobs), read(tinted[:100]))
    assert modes.train.shape == (2, 80, 3, 8, 8)


def test_linked_folders_are_read_once_and_no_photograph_is_left_out(blobs, tmp_path):
    folder, elsewhere = tmp_path / "images", tmp_path / "elsewhere"
    for place, image in zip((folder, elsewhere), blobs, strict=False):
        place.mkdir()
        Image.fromarray(image).save(place / "a.png")
    (folder / "linked").symlink_to(elsewhere)
    (elsewhere / "back").symlink_to(folder)
    np.testing.assert_allclose(read(folder)[:, 0], shuffled(blobs[:2]), atol=1e-6)
    (folder / "b.heic").write_bytes(b"a photograph")
    with pytest.raises(ValueError, match=r"cannot read the image 'b\.heic'"):
        read(folder)


@pytest.mark.parametrize("suffix", ["tif", "png"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_a_rotated_grey_image_is_upright(rng, tmp_path, suffix, orientation, turns):
    upright, exif = rng.integers(0, 256, (12, 8), dtype=np.uint8), Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(np.rot90(upright, turns)).save(tmp_path / f"a.{suffix}", exif=exif)
    np.testing.assert_allclose(read(tmp_path)[0, 0], upright[2:10] / 127.5 - 1, atol=1e-6)


@pytest.mark.parametrize(("colour_type", "channels"), [(0, 1), (2, 3)])
def test_the_transparent_colour_of_a_16_bit_png_is_white(tmp_path, colour_type, channels):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    clear, black = b"\x40\x07" * channels, b"\0\0" * channels
    parts = [
        b"IHDR" + struct.pack(">IIBBBBB", 2, 2, 16, colour_type, 0, 0, 0),
        b"tRNS" + clear,
        b"IDAT" + zlib.compress((b"\0" + clear + black) * 2),
        b"IEND",
    ]
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts)))
    assert read(tmp_path, size=2)[0, 0].tolist() == [[1, -1], [1, -1]]
