"""For tests/cli/test_solve1d.py, or a file beside it."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

from analytic import solve1d
from analytic.streams import stream
from cli import wgan


def run(line):
    return CliRunner().invoke(wgan, ["solve1d", *line.split()], catch_exceptions=False)


@pytest.fixture
def shards(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(stream, "STREAMED_ABOVE", 5000)
    data = np.random.default_rng(0).gamma(2, size=(3, 4000))
    for name, x in zip("abc", data, strict=True):
        pl.DataFrame({"x": np.r_[x, -9], "w": np.r_[x, 0] + 1}).write_parquet(f"{name}.parquet")
    return data.ravel()


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize("between", [" ", " --data "])
def test_several_files_are_streamed_as_one_sample(shards, between, q):
    files = between.join(f"{name}.parquet" for name in "abc")
    result = run(f"--data {files} --h relu --q {q} --weights w --na -9 --confidence --json")
    printed, expected = json.loads(result.stdout), solve1d(shards, "relu", q, weights=shards + 1)
    assert printed["theta2"] == pytest.approx(expected.theta2, abs=1e-8)
    assert printed["interval"]["low"][1] < expected.theta2 < printed["interval"]["high"][1]
    assert printed["input"]["source"] == "a.parquet and 2 more files"
    assert (printed["input"]["rows_used"], printed["input"]["missing_skipped"]) == (12000, 3)


@pytest.mark.usefixtures("shards")
@pytest.mark.parametrize("line", ["a.parquet", "--dist norm a.parquet"])
def test_a_file_needs_the_data_option(line):
    result = run(line)
    assert (result.exit_code, "either --data or --dist" in result.stderr) == (2, True)


def test_a_column_chosen_by_number_is_followed_by_name(command):
    Path("a.csv").write_text("loss,w,z\n1,1,70\n2,1,80\n")
    Path("b.csv").write_text("z,loss,w\n90,3,2\n60,4,4\n")
    fit = json.loads(command("solve1d --data a.csv b.csv --column 1 --weights 2 --json").stdout)
    assert fit["theta1"] == pytest.approx(25 / 8)
