"""For each loss: samples, and the mode ratio and divergence over time. Then the two scores."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analytic.figures import DATA_COLOUR, FIT_COLOUR
from empirical.experiments.charts import draw_band
from empirical.experiments.images.tiles import decode_tiles
from empirical.experiments.rows import Row, Setting, measured

_SERIES = {"ratio": "share of the second mode", "divergence": "the critic's estimate"}


def size(setting: Setting) -> tuple[float, float]:
    return 14, 8.6


def draw(figure: Figure, setting: Setting, rows: list[Row]) -> None:
    grid = figure.subplots(4, len(rows), height_ratios=(1.1, 1, 1, 1))
    for column, row in zip(grid.T, rows, strict=True):
        scales = " → ".join(f"{scale:g}" for scale in row["training"].get("lipschitz", ()))
        column[0].imshow(decode_tiles(row["samples"]), interpolation="nearest")
        column[0].set_title(row["loss"] + (f", scale {scales}" if scales else ""), parse_math=False)
        column[0].set(xticks=[], yticks=[])
        for axes, name in zip(column[1:3], _SERIES, strict=True):
            _draw_course(axes, setting, row, name)
        column[1].set_ylim(-0.03, 1.03)
        _draw_scores(column[3], setting, row)
        column[3].sharey(grid[3, 0])
    labels = "the first seed's samples", *_SERIES.values(), "density"
    for axes, label in zip(grid[:, 0], labels, strict=True):
        axes.set_ylabel(label)
    grid[1, 0].legend(fontsize=8, loc="upper left")
    grid[3, 0].legend(fontsize=8, loc="lower right")


def _draw_course(axes: Axes, setting: Setting, row: Row, name: str) -> None:
    first, second = row["history"]
    later = np.add(second["step"], setting["first_steps"])
    draw_band(axes, first["step"], first[name], color=DATA_COLOUR, label="phase 1")
    draw_band(axes, later, second[name], color=FIT_COLOUR, label="phase 2")
    if (predicted := row["prediction"][name]) is not None:
        axes.plot(later[[0, -1]], [predicted] * 2, "k--", linewidth=0.8, label="predicted")
    axes.set_xlabel("step")


def _draw_scores(axes: Axes, setting: Setting, row: Row) -> None:
    points = measured(row, "coverage"), measured(row, "density")
    axes.scatter(*points, s=14, color=FIT_COLOUR, alpha=0.7, linewidths=0, label="a seed")
    for marker, (which, scores) in zip("*+", setting["real"].items(), strict=True):
        place = scores["coverage"], scores["density"]
        axes.scatter(*place, marker=marker, color="black", label=f"real, {which}")
    axes.set(xlabel="coverage", xlim=(-0.03, 1.03))
