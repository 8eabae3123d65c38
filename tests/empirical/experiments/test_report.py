import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from empirical import reproduce
from empirical.experiments import load_report, redraw
from empirical.experiments.claims import in_most_seeds
from empirical.experiments.rows import make_row, measured

SMALL = {"quick": True, "dimensions": 2, "steps": 5, "progress": False}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return reproduce("sliced", out=tmp_path_factory.mktemp("out") / "new", **SMALL)


def test_it_writes_versioned_json_and_a_figure(report):
    record, picture = report.files
    assert record.name == "reproduce-sliced-quick.json"
    stored = json.loads(record.read_text(), parse_constant=pytest.fail)
    assert stored == report.to_dict()
    assert (stored["format"], stored["version"]) == ("wgan-theory/reproduction", 1)
    assert {"prediction", "measurement", "spread"} <= stored["rows"][0].keys()
    with Image.open(picture) as image:
        assert np.asarray(image).std() > 10
    assert str(report).isascii()
    assert load_report(record) == report


def test_no_file_is_ever_replaced(report, tmp_path):
    mine = [tmp_path / f"reproduce-sliced-quick{end}" for end in (".png", "-2.json")]
    for file in mine:
        file.write_text("mine")
    (tmp_path / "reproduce-sliced-quick-3.json").symlink_to(tmp_path / "elsewhere")
    written = report.save(tmp_path).files
    assert [file.name for file in written] == [
        f"reproduce-sliced-quick-4.{x}" for x in ("json", "png")
    ]
    assert [file.read_text() for file in mine] == ["mine", "mine"]
    assert len([*tmp_path.iterdir()]) == 5


def test_a_report_cannot_be_changed(report):
    report.rows[0]["measurement"].clear()
    report.to_dict()["rows"].clear()
    assert report.rows[0]["measurement"]


def test_redrawing_needs_no_torch(report, tmp_path):
    code = (
        "import sys; sys.modules['torch'] = None; from empirical.experiments import redraw; "
        "redraw(*sys.argv[1:])"
    )
    subprocess.run([sys.executable, "-c", code, report.files[0], tmp_path], check=True)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [report.files[1].read_bytes()]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "format version 2"),
        ({"format": "other"}, "not a saved reproduction"),
        ({"name": "os"}, "unknown cross-check"),
        ({"rows": []}, "no rows"),
        ({"rows": [{}]}, "lacks the field"),
    ],
)
def test_a_damaged_report_is_refused(report, tmp_path, change, message):
    (file := tmp_path / "report.json").write_text(json.dumps(report.to_dict() | change))
    with pytest.raises(ValueError, match=message):
        redraw(file, tmp_path)
    assert [*tmp_path.iterdir()] == [file]


def test_the_seed_decides_the_result(report):
    assert reproduce("sliced", **SMALL).rows == report.rows
    other = reproduce("sliced", rng=7, **SMALL)
    assert other.seeds == (7, 8)
    assert other.rows[0]["prediction"] != report.rows[0]["prediction"]
    alone = reproduce("sliced", seeds=[1], **SMALL).rows[0]["measurement"]["distance"]
    assert alone == pytest.approx(report.rows[0]["measurement"]["distance"][1:], rel=1e-5)


def test_several_processes_give_the_same_rows(report):
    assert reproduce("sliced", jobs=2, **SMALL).rows == report.rows


def test_checkpoints_resume_and_belong_to_one_run(report, tmp_path, monkeypatch):
    reproduce("sliced", checkpoints=tmp_path, **SMALL)
    monkeypatch.setattr("empirical.training.engine.Engine.advance", pytest.fail)
    assert reproduce("sliced", checkpoints=tmp_path, **SMALL).rows == report.rows
    with pytest.raises(ValueError, match=r"sliced-flat-2\.safetensors"):
        reproduce("sliced", checkpoints=tmp_path, rng=1, **SMALL)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("gaussian", {}, "Did you mean 'gaussians'"),
        ("1d", {"rank": 2}, "no option 'rank'"),
        ("1d", {"h": "rellu"}, "relu"),
        ("1d", {"h": []}, "h is empty"),
        ("1d", {"seeds": 0}, "seeds must be"),
        ("1d", {"steps": 0}, "steps must be"),
        ("1d", {"jobs": 0}, "jobs must be"),
        ("1d", {"out": __file__}, "cannot write in the folder"),
        ("sliced", {"dimensions": 2, "rank": 3}, "3 or more"),
        ("sliced", {"dimensions": 10**6}, "the limit is 4096"),
        ("gaussians", {"modes": 3}, "5, 2 or both"),
    ],
)
def test_refusals(name, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        reproduce(name, **options)


@pytest.mark.parametrize(
    ("wins", "seeds", "holds"), [(18, 20, True), (17, 20, False), (9, 10, True), (3, 4, False)]
)
def test_a_claim_needs_nine_seeds_in_ten_in_every_case(wins, seeds, holds):
    cases = {"easy": np.ones(seeds, bool), "hard": np.arange(seeds) < wins}
    claim = in_most_seeds("a claim", cases)
    assert claim.holds == holds
    assert f"hard: {wins} of {seeds}" in claim.evidence


@given(st.lists(st.tuples(st.integers(-99, 99), st.booleans()), min_size=1, max_size=9))
def test_a_diverged_seed_is_in_no_spread_and_supports_no_claim(seeds):
    values, diverged = zip(*seeds, strict=True)
    row = make_row({}, {}, [{"x": value} for value in values], diverged)
    healthy = [value for value, lost in seeds if not lost]
    assert row["spread"]["x"]["min"] == min(healthy, default=None)
    assert row["spread"]["x"]["max"] == max(healthy, default=None)
    assert (measured(row, "x") < 100).sum() == len(healthy)
