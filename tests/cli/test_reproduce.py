import json

import pytest
from click.testing import CliRunner

from cli import wgan

pytest.importorskip("torch")


def reproduce(*arguments):
    return CliRunner().invoke(wgan, ["reproduce", *map(str, arguments)])


def test_reproduce_prints_only_json_and_redraws(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = reproduce("sliced", "--quick", "--dimension", 2, "--steps", 5, "--seed", 3, "--json")
    assert result.exit_code == 0
    record = tmp_path / "reproduce-sliced-quick.json"
    assert json.loads(result.stdout) == json.loads(record.read_text())
    assert json.loads(result.stdout)["seeds"] == [3, 4]
    assert "reproduce-sliced-quick.png" in result.stderr

    again = reproduce("--redraw", record)
    assert "FAILS  Training ends within 1%" in again.stdout
    assert (tmp_path / "reproduce-sliced-quick-2.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give either a NAME"),
        (["image"], "Did you mean 'images'?"),
        (["1d", "--size", 8], "no option 'size'"),
        (["images", "--data", "missing.npy"], "missing.npy"),
        (["--redraw", "missing.json"], "cannot read"),
    ],
)
def test_reproduce_refuses(arguments, message, tmp_path):
    result = reproduce(*arguments, "--out", tmp_path)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert not [*tmp_path.iterdir()]
