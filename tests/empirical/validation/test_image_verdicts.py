import base64
import io
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy.ndimage import gaussian_filter

import cli
from empirical import Validation, compare, validate
from empirical.images.pyramid import statistics
from empirical.validation.validate import prepare

N, SIDE = 1600, 10


def rounded(x):
    return np.clip(np.rint(x), 0, 255).astype(np.uint8)


def painted(noise, labels):
    """A bright square in one of four corners, on a rough ground."""
    ground = gaussian_filter(noise.reshape(-1, SIDE, SIDE), (0, 0.7, 0.7), mode="wrap")
    corners = np.kron(np.eye(4).reshape(4, 2, 2), np.ones((SIDE // 2, SIDE // 2)))
    return rounded(90 + 50 * ground + 70 * corners[labels])


def drawn(seed, classes=4, n=N):
    rng = np.random.default_rng(seed)
    labels = rng.integers(classes, size=n)
    return painted(rng.normal(size=(n, SIDE**2)), labels), labels


REAL, LABELS = drawn(0)
FRESH, FRESH_LABELS = drawn(1)
NOISE = np.random.default_rng(2).normal(size=FRESH.shape)


@pytest.fixture(scope="module")
def judge():
    return prepare(REAL, rng=0, scores=False)


def test_new_images_pass_and_the_report_says_how_they_were_read(tmp_path):
    report = validate(FRESH[:, None] + 0.3 * NOISE[:, None], REAL, rng=0)
    assert report.verdict == "pass"
    assert report.images == {
        "real images": "10 x 10 grey, no channel axis, from 0 to 255",
        "generated images": "10 x 10 grey, channels first, from 0 to 255",
    }
    frechet = report.scores["intervals"]["frechet"]
    assert frechet["low"] < frechet["perfect"] < frechet["high"]
    report.save(tmp_path / "report.json")
    assert Validation.load(tmp_path / "report.json") == report


@pytest.mark.parametrize(
    ("cause", "fake"),
    [
        ("noise", rounded(FRESH + 12 * NOISE)),
        ("blur", rounded(gaussian_filter(FRESH / 1, (0, 0.6, 0.6)))),
        ("checkerboard", rounded(FRESH + 8 * (-1) ** np.indices((SIDE, SIDE)).sum(axis=0))),
        ("dead", FRESH * np.pad(np.zeros((2, 2), np.uint8), 4, constant_values=1)),
        ("modes", drawn(3, classes=3)[0]),
        ("finite", np.where(np.arange(N)[:, None, None] == 7, np.nan, FRESH)),
    ],
)
def test_a_fault_is_named_first(judge, cause, fake):
    assert judge(fake).causes[0] == cause


def test_another_range_is_the_only_cause_unless_it_is_stated(judge):
    report = judge(FRESH / 127.5 - 1)
    assert report.causes == ["range"]
    assert "from -1 to 1, and the data's from 0 to 255" in report.diagnosis[0]
    stated = validate(FRESH / 127.5 - 1, REAL, generated_range=(-1, 1), scores=False, rng=0)
    assert stated.verdict == "pass"


def test_copies_are_traced_through_shifts_flips_and_noise(judge, tmp_path):
    fake = FRESH.copy()
    fake[:30] = np.roll(REAL[100:130], (1, -1), axis=(1, 2))
    fake[30:60] = rounded(REAL[130:160, :, ::-1] + 4 * NOISE[:30])
    fake[60:90] = REAL[160:190]
    report = judge(fake)
    assert report.causes[0] == "copies"
    sources = dict(zip(report.copies["rows"], report.copies["sources"], strict=True))
    assert [sources.get(row) for row in range(90)] == [*range(100, 190)]
    assert len(sources) < 100
    report.html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    sheets = dict(re.findall(r'class=sheet alt="(.*?)" src="data:image/png;base64,(.*?)"', page))
    assert {"Real images", "Generated images", "The least realistic samples"} < {*sheets}
    pairs = np.asarray(Image.open(io.BytesIO(base64.b64decode(sheets["Suspected copies"]))))
    row = report.copies["rows"][0]
    assert (pairs[:SIDE, :SIDE, 0] == fake[row]).all()
    assert (pairs[:SIDE, SIDE + 2 : 2 * SIDE + 2, 0] == REAL[sources[row]]).all()


def test_copies_of_mirrored_data_do_not_pass():
    real, fake = np.r_[REAL[:300], REAL[:300, :, ::-1]], rounded(REAL[:300] + 2 * NOISE[:300])
    options = {"tolerance": 0.5, "scores": False, "rng": 0}
    assert "pass a holdout" in validate(fake, real, **options).diagnosis[0]
    assert validate(fake, real, holdout=FRESH[:300], **options).causes == ["copies"]


@pytest.mark.parametrize("factor", [0, 1e35])
def test_a_collapsed_or_diverged_generator_fails(factor):
    report = validate(factor * FRESH[:100], REAL[:100], scores=False, rng=0)
    assert report.verdict == "fail"
    assert "range" not in report.causes


def test_a_conditional_model_with_a_lost_class():
    def model(noise, labels):
        return painted(noise, np.minimum(labels, 2))[..., None]

    report = validate(model, REAL, labels=LABELS, latent_dim=100, n_samples=N, scores=False, rng=0)
    assert report.missing_modes == [3]
    assert [line.name for line in report.classes if not line.passed] == ["3"]
    assert "Missing: class 3" in [sheet.title for sheet in report.pictures.sheets]


def test_an_encoder_sees_what_it_was_made_to():
    """The parity of a few pixels is far below the tolerance, but for an encoder that looks."""

    def parity(batch):
        return np.rint(255 * batch[:, 0, 0, :3]) % 2

    report = validate(FRESH // 2 * 2, REAL, encoder=parity, rng=0)
    assert "features" in report.causes
    assert report.images["encoder"].endswith("parity")
    assert report.scores["frechet"] == pytest.approx(3 * (1 / 4 + 1 / 4), abs=0.1)


def test_colour_and_compression_move_their_own_statistics(rng):
    images = rounded(128 + 200 * gaussian_filter(rng.normal(size=(20, 24, 24, 3)), (0, 1, 1, 0)))

    def through_jpeg(image):
        Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=10)
        return np.asarray(Image.open(file))

    def means(images):
        found = statistics(np.moveaxis(np.float32(images) / 255, 3, 1), 0.015)
        return {statistic.name: values.mean() for statistic, values in found.items()}

    plain = means(images)
    assert abs(plain["blockiness"]) < 0.2 < 1 < means([*map(through_jpeg, images)])["blockiness"]
    tinted = means(images + np.array([30, 0, 0]))
    assert 255 * (tinted["red tint"] - plain["red tint"]) == pytest.approx(20, abs=1e-3)
    assert tinted["edges at 1 px"] == pytest.approx(plain["edges at 1 px"], abs=1e-4)


def test_compare_ranks_folders_and_arrays_without_pytorch(tmp_path):
    (tmp_path / "real").mkdir()
    for number, image in enumerate(REAL[:300]):
        Image.fromarray(image).save(tmp_path / "real" / f"{number}.png")
    sets = {"copy": REAL[:300], "noisy": FRESH + 30 * NOISE, "good": FRESH / 127.5 - 1}
    for name, images in sets.items():
        np.save(tmp_path / f"{name}.npy", images[:300])
    program = "import sys, cli; cli.wgan(standalone_mode=False); sys.exit('torch' in sys.modules)"
    words = ["compare", "--json", "--data", tmp_path / "real", *sorted(tmp_path.glob("*.npy"))]
    printed = subprocess.run([sys.executable, "-c", program, *words], capture_output=True)
    assert printed.returncode == 0, printed.stderr
    order = json.loads(printed.stdout)["order"]
    assert order == [str(tmp_path / f"{name}.npy") for name in ("good", "noisy", "copy")]


def test_series_stay_tables(rng):
    real, fake = rng.normal(size=(2, 200, 24, 3)).cumsum(axis=2)
    assert validate(fake, real, scores=False, rng=0).images is None
    assert compare([FRESH[:50]], REAL[:50], images=False).reports["1"].images is None


@pytest.mark.parametrize(
    ("fake", "options", "message"),
    [
        (FRESH[:50, :9], {}, "is 9 x 10 pixels, and the data's first is 10 x 10"),
        (FRESH[:50], {"labels": LABELS}, "one for each of the 50 images"),
        (FRESH[:50], {"images": True, "rank": 2}, "rank is for tables"),
        (FRESH[:50], {"generated_range": (1, 0)}, "black and of white"),
        (np.ones((50, 7)), {}, "not that of images"),
    ],
)
def test_refusals(fake, options, message):
    with pytest.raises(ValueError, match=message):
        validate(fake, REAL[:50], **options)


def test_the_command_names_a_damaged_file(tmp_path):
    Image.fromarray(REAL[0]).save(tmp_path / "a.png")
    (tmp_path / "b.png").write_bytes((tmp_path / "a.png").read_bytes()[:60])
    result = CliRunner().invoke(cli.wgan, ["validate", "--data", tmp_path, "--generated", tmp_path])
    assert result.exit_code == 2
    assert "cannot read the image 'b.png'" in result.stderr
