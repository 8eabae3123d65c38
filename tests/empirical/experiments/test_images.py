import math

import numpy as np
import pytest
from PIL import Image

from empirical import reproduce
from empirical.experiments.images.tiles import decode_tiles, encode_tiles

BRIEF = {"quick": True, "steps": 2, "seeds": 1, "limit": 200, "progress": False}


@pytest.fixture(scope="module")
def report(idx_file):
    return reproduce("images", data=idx_file, quick=True, progress=False)


@pytest.fixture(scope="module")
def rows(report):
    return {row["loss"]: row for row in report.rows}


def test_js_is_trapped_and_wgan_and_hybrid_l_escape(report, rows):
    assert report.setting["classifier_accuracy"] == 1
    assert max(rows["JS"]["measurement"]["ratio"]) <= 0.05
    for loss in "WGAN", "hybrid L":
        assert rows[loss]["history"][0]["ratio"]["max"][-1] <= 0.05
        assert rows[loss]["measurement"]["ratio"] == pytest.approx([0.5, 0.5], abs=0.15)


def test_the_scale_bounds_the_critics_slope(rows):
    low, high = (rows[f"hybrid {letter}"]["training"]["lipschitz"][0] for letter in "LH")
    assert max(rows["hybrid L"]["measurement"]["slope"]) <= 1.01 * low
    assert low < min(rows["hybrid H"]["measurement"]["slope"]) <= high
    schedule = rows["scheduled"]["training"]["lipschitz"]
    assert (schedule[0], min(schedule)) == (high, low)


def test_the_predicted_divergence_is_that_of_one_mode_of_two(rows):
    # The paper's JS, between the weights (1/2, 1/2) and (1, 0).
    expected = 0.5 * math.log(2 / 3) + 0.5 * math.log(2) + math.log(4 / 3)
    assert rows["JS"]["prediction"]["divergence"] == pytest.approx(expected, rel=1e-6)


def test_real_images_of_one_mode_cover_half(report):
    both, first = (report.setting["real"][which] for which in ("both modes", "first mode"))
    assert both["coverage"] > 0.9
    assert 0.45 < first["coverage"] <= 0.5


def test_the_report_names_the_file_and_not_its_folder(report, idx_file, tmp_path):
    assert report.setting["sources"] == [idx_file.name]
    assert str(idx_file.parent) not in str(report.to_dict())
    assert len(report.plot(tmp_path / "figure.png").axes[0].images) == 1


def test_colour_and_grey_with_the_papers_networks(tinted):
    report = reproduce("images", data=tinted, construction="grey", network="conv", **BRIEF)
    assert report.setting["shape"] == [3, 8, 8]
    assert report.claims[0].holds
    for row in report.rows:
        assert (row["training"]["generator"], row["training"]["critic"]) == ("conv", "mixer")


def test_two_sources_that_are_alike_are_flagged(blobs, tmp_path):
    folder = tmp_path / "a $^$ name"
    folder.mkdir()
    for number, image in enumerate(blobs[:100]):
        Image.fromarray(image).save(folder / f"{number}.png")
    report = reproduce("images", data=folder, second=blobs[100:], out=tmp_path, **BRIEF)
    assert report.setting["sources"] == ["a $^$ name", "an array"]
    assert report.setting["training_images_per_mode"] == 80
    assert not report.claims[0].holds


def test_missing_fashion_mnist_names_the_package(monkeypatch, tmp_path):
    monkeypatch.setattr("empirical.experiments.images.sources.FASHION_MNIST", tmp_path / "none")
    with pytest.raises(ValueError, match="Debian's dataset-fashion-mnist"):
        reproduce("images")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"construction": "grey"}, "needs colour images"),
        ({"construction": "two-source"}, "takes a second set"),
        ({"construction": "invert", "second": "more.npy"}, "takes a second set"),
        ({"construction": "gray"}, "Did you mean 'grey'"),
        ({"network": "vit"}, "unknown network"),
        ({"limit": 50}, "would have 25 images"),
        ({"size": 3}, "size must be"),
        ({"size": 200}, "lower one"),
        ({"lipschitz": (5, 1)}, "low scale and then a higher"),
        ({"lipschitz": (0, 1)}, "must be positive"),
    ],
)
def test_refusals(blobs, options, message):
    with pytest.raises(ValueError, match=message):
        reproduce("images", data=blobs, **options)


def test_tiles_keep_their_order_and_colours():
    images = np.random.default_rng(0).uniform(-1, 1, (24, 3, 5, 5))
    tile = decode_tiles(encode_tiles(images))[5:10, 10:15]
    assert tile / 127.5 - 1 == pytest.approx(np.moveaxis(images[8], 0, 2), abs=1 / 250)
