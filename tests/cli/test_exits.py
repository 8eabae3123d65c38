"""Only a verdict exits 1, and no trouble with one output costs the others."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import cli

FIT = "solve1d --data data.csv"


@pytest.fixture(autouse=True)
def data(command):
    Path("data.csv").write_text("Δt\n1\n2\n4\n8\n", "utf-8")


def raising(error):
    def fail(*args, **options):
        raise error

    return fail


def process(line, **streams):
    environment = os.environ | {"PYTHONPATH": str(Path(cli.__file__).parent)}
    environment.pop("PYTHONUNBUFFERED", None)
    words = [sys.executable, "-c", "import cli; cli.wgan()", *line.split()]
    return subprocess.run(words, env=environment, **{"stderr": subprocess.PIPE, **streams})


@pytest.mark.parametrize(
    ("error", "code", "words"),
    [
        (KeyboardInterrupt(), 130, "interrupted"),
        (MemoryError(), 4, "not enough memory"),
        (RuntimeError("CUDA out of memory"), 4, "not enough memory"),
        (EOFError("a bug"), 4, "Traceback"),
        (ValueError("a cause"), 2, "a cause"),
    ],
)
@pytest.mark.parametrize("entry", ["wgan", "solve1d"])
def test_no_error_exits_1(monkeypatch, entry, error, code, words):
    monkeypatch.setattr(cli, "survey", raising(error))
    result = CliRunner().invoke(getattr(cli, entry), FIT.split()[entry == "solve1d" :])
    assert (result.exit_code, words in result.stderr) == (code, True)


def test_a_closed_pipe_is_quiet_and_the_files_are_written():
    reader, writer = os.pipe()
    os.close(reader)
    result = process(f"{FIT} --save fit.json", stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr, Path("fit.json").exists()) == (141, b"", True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("line", [FIT, "--help"])
def test_a_full_standard_output_is_named(line):
    with open("/dev/full", "w") as full:
        result = process(line, stdout=full)
    assert (result.returncode, result.stderr) == (2, b"Error: [Errno 28] No space left on device\n")


def test_a_name_that_the_console_lacks_is_escaped():
    result = CliRunner(charset="cp1252").invoke(cli.wgan, FIT.split())
    assert (result.exit_code, "\\u0394t" in result.stdout) == (0, True)


def test_outputs_are_checked_before_the_work(command, monkeypatch):
    monkeypatch.setattr(cli, "survey", raising(AssertionError("the work began")))
    Path("photo.png").write_text("precious")
    assert "is not a plot" in command(f"{FIT} --plot photo.png").stderr
    assert "file of its own" in command(f"{FIT} --plot same.png --save ./same.png").stderr
    monkeypatch.setattr("tempfile.TemporaryFile", raising(OSError(errno.EROFS, "Read-only")))
    assert "cannot write 'fit.json': Read-only" in command(f"{FIT} --save fit.json").stderr


def test_a_late_failure_to_write_leaves_the_result_printed(command, monkeypatch):
    monkeypatch.setattr(os, "fsync", raising(OSError(errno.ENOSPC, "No space left")))
    result = command(f"{FIT} --save fit.json")
    assert (result.exit_code, result.stdout) == (2, command(FIT).stdout)
