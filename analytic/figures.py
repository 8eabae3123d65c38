"""What all plots share: their colours, and where a figure may be saved."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from analytic.storage import require_folder

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = (".png", ".pdf", ".svg", ".jpg", ".jpeg")
DATA_COLOUR, FIT_COLOUR, OTHER_COLOUR = "#4c78a8", "#d95f02", "#1b9e77"


def check_plot_path(path: str | os.PathLike[str]) -> None:
    """Only an image's name is taken, so a slip cannot overwrite data."""
    if Path(path).suffix.lower() not in FORMATS:
        raise ValueError(
            f"cannot save a plot as {str(path)!r}; end the name in {', '.join(FORMATS)}"
        )
    require_folder(path)


@contextmanager
def drawing(path: str | os.PathLike[str] | None, size: tuple[float, float]) -> Iterator["Figure"]:
    """A figure that is saved to `path` once drawn. Without a path it is pyplot's, ready to show."""
    if path is None:
        from matplotlib import pyplot

        yield pyplot.figure(figsize=size, layout="constrained")
        return
    from matplotlib.figure import Figure

    check_plot_path(path)
    figure = Figure(figsize=size, layout="constrained")
    yield figure
    try:
        figure.savefig(path, dpi=110)
    except OSError as error:
        raise ValueError(f"cannot write {str(path)!r}: {error.strerror}") from None
