"""The one writer and its overwrite rule, plots' fonts, and progress bars."""

import errno
import os
import stat

import numpy as np
import pytest
from matplotlib.figure import Figure

from analytic import solve1d
from analytic.figures import PLOT, drawing
from analytic.progress import progress_bar


def draw(path, title="a title"):
    with drawing(path, (1.5, 1)) as figure:
        figure.suptitle(title)


@pytest.mark.parametrize("suffix", [*PLOT.suffixes, ".PNG"])
def test_a_plot_replaces_an_earlier_plot_and_no_other_picture(tmp_path, suffix):
    ours, theirs = tmp_path / f"ours{suffix}", tmp_path / f"theirs{suffix}"
    draw(ours)
    first = ours.read_bytes()
    draw(ours, "another")
    assert ours.read_bytes() != first
    Figure(figsize=(1, 1)).savefig(theirs)
    kept = theirs.read_bytes()
    with pytest.raises(ValueError, match="exists and is not a plot"):
        draw(theirs)
    assert theirs.read_bytes() == kept


def test_a_paper_that_includes_a_plot_is_no_plot(tmp_path):
    draw(tmp_path / "plot.pdf")
    paper = tmp_path / "paper.pdf"
    paper.write_bytes(b"%PDF-1.5\n" + (tmp_path / "plot.pdf").read_bytes())
    with pytest.raises(ValueError, match="is not a plot"):
        draw(paper)


@pytest.mark.parametrize("write", [draw, solve1d(np.arange(9)).save], ids=["plot", "fit"])
def test_writing_is_atomic_and_keeps_the_mode_and_the_link(tmp_path, monkeypatch, write):
    real, link = tmp_path / "real.png", tmp_path / "link.png"
    real.touch(0o600)
    link.symlink_to(real)
    write(link)
    assert (link.is_symlink(), stat.S_IMODE(real.stat().st_mode)) == (True, 0o600)
    kept = real.read_bytes()

    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ValueError, match="No space left"):
        write(link)
    assert (real.read_bytes(), {*tmp_path.iterdir()}) == (kept, {real, link})


@pytest.mark.parametrize("name", ["plot.png", "plot.pdf", "plot.svg"])
def test_chinese_is_drawn_without_a_warning_and_no_font_is_of_type_3(tmp_path, name):
    draw(tmp_path / name, "体重 Δt")
    assert b"/Type3" not in (tmp_path / name).read_bytes()


@pytest.mark.parametrize("terminal", [True, False])
def test_a_bar_shows_only_on_a_terminal(monkeypatch, capsys, terminal):
    monkeypatch.setattr("analytic.progress._DELAY", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: terminal)
    with progress_bar(2, "working") as bar:
        bar.update()
    assert ("working" in capsys.readouterr().err) == terminal
