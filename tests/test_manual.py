"""The `wgan` and `solve1d` lines in the manual's `sh` blocks run, in order, beside `examples`."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

import cli

ROOT = Path(__file__).parents[1]


def commands(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    lines = (shlex.split(line, comments=True) for block in blocks for line in block.splitlines())
    return [words for words in lines if words[:1] in (["wgan"], ["solve1d"])]


PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if commands(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    for words in commands(page):
        if {"train", "reproduce"} & {*words}:
            pytest.importorskip("torch")
        result = CliRunner().invoke(getattr(cli, words[0]), words[1:], catch_exceptions=False)
        # Any verdict will do; a refusal will not.
        assert result.exit_code in ((0, 1, 3) if "validate" in words else (0,)), result.stderr
        assert result.stdout
