"""What all plots share: their colours, their fonts, and how they are saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, BinaryIO

from analytic.storage import MAX_BYTES, Location, Output

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DATA_COLOUR, FIT_COLOUR, OTHER_COLOUR = "#4c78a8", "#d95f02", "#1b9e77"

# In a plot's metadata, so that it can be told from anyone else's picture.
_MARK = "Drawn by wgan-theory"
_MARKING: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": _MARK}},
    "pdf": {"metadata": {"Creator": _MARK}},
    "svg": {"metadata": {"Creator": _MARK}},
    "jpg": {"pil_kwargs": {"comment": _MARK}},
    "jpeg": {"pil_kwargs": {"comment": _MARK}},
}
_HEADER_BYTES = 1024
_MATPLOTLIB_PDF = b"%PDF-1.4\n%\xac\xdc"
# Matplotlib takes the PDF font type only from its process-wide settings.
_SETTINGS_LOCK = Lock()


def _is_marked(existing: Path) -> bool:
    """A document that merely includes a plot has another header."""
    with existing.open("rb") as file:
        head = file.read(_HEADER_BYTES)
        # A PDF has its metadata at the end.
        return _MARK.encode() in (
            file.read(MAX_BYTES) if head.startswith(_MATPLOTLIB_PDF) else head
        )


PLOT = Output("plot", tuple(f".{kind}" for kind in _MARKING), _is_marked)


@contextmanager
def drawing(path: Location | None, size: tuple[float, float]) -> Iterator["Figure"]:
    """A figure that is saved to `path` once drawn. Without a path it is pyplot's, ready to show."""
    if path is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=size, layout="constrained")
        yield figure
        _add_missing_fonts(figure)
        return
    from matplotlib.figure import Figure

    with PLOT.writing(path) as file:
        figure = Figure(figsize=size, layout="constrained")
        yield figure
        render(figure, file, Path(path).suffix.lower().removeprefix("."))


def render(figure: "Figure", file: BinaryIO, kind: str, dpi: int = 110) -> None:
    """Write a figure to an open file, as "png", "pdf", "svg" or "jpg"."""
    from matplotlib import rc_context

    _add_missing_fonts(figure)
    # Type 42 is TrueType. Journals refuse the default, Type 3.
    with _SETTINGS_LOCK, rc_context({"pdf.fonttype": 42}):
        figure.savefig(file, format=kind, dpi=dpi, **_MARKING[kind])


def _add_missing_fonts(figure: "Figure") -> None:
    """Give each text the installed fonts that its characters need, such as Chinese ones."""
    from matplotlib.font_manager import findfont, get_font
    from matplotlib.text import Text

    for text in figure.findobj(Text):
        if codes := [ord(letter) for letter in text.get_text() if not letter.isascii()]:
            own = get_font(findfont(text.get_fontproperties()))
            needed = (_family_with(code) for code in codes if not own.get_char_index(code))
            text.set_fontfamily([*text.get_fontfamily(), *dict.fromkeys(filter(None, needed))])


@cache
def _family_with(code: int) -> str | None:
    from matplotlib.font_manager import fontManager, get_font

    upright = (font for font in fontManager.ttflist if (font.style, font.weight) == ("normal", 400))
    # Matplotlib's Last Resort has, for every character, a box that shows its script.
    fonts = sorted(upright, key=lambda font: (font.name.startswith("Last Resort"), font.name))
    return next((font.name for font in fonts if get_font(font.fname).get_char_index(code)), None)
