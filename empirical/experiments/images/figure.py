"""For each loss: samples, and the mode ratio and divergence over time. Then the two scores."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analytic.figures import DATA_COLOUR, FIT_COLOUR
from empirical.experiments.charts import draw_band
from empirical.experiments.images.findings import scale_text
from empirical.experiments.images.tiles import decode_tiles
from empirical.experiments.rows import Row, Setting, measured

_SERIES = {"ratio": "share of the second mode", "divergence": "the critic's estimate"}
_PREDICTIONS = {"ratio": "predicted", "divergence": "the least on one mode"}


def size(setting: Setting) -> tuple[float, float]:
    return 14, 8.6


def draw(figure: Figure, setting: Setting, rows: list[Row]) -> None:
    grid = figure.subplots(4, len(rows), height_ratios=(1.1, 1, 1, 1))
    for axes in grid[3, 1:]:
        axes.sharey(grid[3, 0])
    for column, row in zip(grid.T, rows, strict=True):
        scales = scale_text(row)
        column[0].imshow(decode_tiles(row["samples"]), interpolation="nearest")
        column[0].set_title(row["loss"] + (f", scale {scales}" if scales else ""), parse_math=False)
        column[0].set(xticks=[], yticks=[])
        for axes, name in zip(column[1:3], _SERIES, strict=True):
            _draw_course(axes, setting, row, name)
        column[1].set_ylim(-0.03, 1.03)
        _draw_scores(column[3], setting, row)
    labels = "the first seed's samples", *_SERIES.values(), "density"
    for axes, label in zip(grid[:, 0], labels, strict=True):
        axes.set_ylabel(label)
    for axes in grid[1:, 0]:
        axes.legend(fontsize=8)


def _draw_course(axes: Axes, setting: Setting, row: Row, name: str) -> None:
    first, second = row["history"]
    later = np.add(second["step"], setting["first_steps"])
    # The legend of the first row of curves serves the second too.
    one, two = ("phase 1", "phase 2") if name == "ratio" else (None, None)
    draw_band(axes, first["step"], first[name], color=DATA_COLOUR, label=one)
    draw_band(axes, later, second[name], color=FIT_COLOUR, label=two)
    if (predicted := row["prediction"][name]) is not None:
        axes.plot(later[[0, -1]], [predicted] * 2, "k--", linewidth=0.8, label=_PREDICTIONS[name])
    axes.set_xlabel("step")


def _draw_scores(axes: Axes, setting: Setting, row: Row) -> None:
    points = measured(row, "coverage"), measured(row, "density")
    axes.scatter(*points, s=14, color=FIT_COLOUR, alpha=0.7, linewidths=0, label="a seed")
    for marker, (which, scores) in zip("*+", setting["real"].items(), strict=True):
        place = scores["coverage"], scores["density"]
        axes.scatter(*place, marker=marker, color="black", label=f"real, {which}")
    axes.set(xlabel="coverage", xlim=(-0.03, 1.03))
