"""For each spectrum: the distances, their excess over the optimum, and the paper's gap."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analytic.figures import DATA_COLOUR, FIT_COLOUR, OTHER_COLOUR
from analytic.sliced.fit import METHODS
from empirical.experiments.rows import Row, Setting, grouped, measured

_COLOURS = {"surrogate": "#7570b3", "pca": "#555555", "rescaled-pca": OTHER_COLOUR}


def size(setting: Setting) -> tuple[float, float]:
    return 13, 7


def draw(figure: Figure, setting: Setting, rows: list[Row]) -> None:
    groups = grouped(rows, "spectrum")
    grid = figure.subplots(len(groups), 3, squeeze=False)
    for panels, (spectrum, group) in zip(grid, groups.items(), strict=True):
        sizes = np.array([row["d"] for row in group])
        _draw_distances(panels[0], panels[1], sizes, group)
        _draw_gap(panels[2], sizes, group)
        titles = "distance to the data", "above the exact optimum", "stand-in's minimum − true one"
        for axes, title in zip(panels, titles, strict=True):
            axes.set(title=f"{spectrum}: {title}", xscale="log", xlabel="dimension d")
            axes.set_xticks(sizes, map(str, sizes))
            axes.set_xticks([], minor=True)
    grid[0, 0].legend()
    grid[0, 2].legend()


def _draw_distances(plain: Axes, relative: Axes, sizes: np.ndarray, rows: list[Row]) -> None:
    exact = np.array([row["prediction"]["distances"]["exact"] for row in rows])
    for method, label in METHODS.items():
        distances = np.array([row["prediction"]["distances"][method] for row in rows])
        colour = _COLOURS.get(method, FIT_COLOUR)
        plain.plot(sizes, distances, marker=".", color=colour, label=label)
        relative.plot(sizes, 100 * (distances / exact - 1), marker=".", color=colour)
    for axes, name, factor in (plain, "distance", 1), (relative, "excess", 100):
        values = factor * np.array([measured(row, name) for row in rows])
        places = np.repeat(sizes, values.shape[1])
        axes.plot(places, values.ravel(), "x", color=DATA_COLOUR, label="trained, each seed")
    plain.set_ylabel("SW₂")
    relative.set_yscale("symlog", linthresh=0.1)
    relative.yaxis.set_major_formatter("{x:g}%")


def _draw_gap(axes: Axes, sizes: np.ndarray, rows: list[Row]) -> None:
    gap, bound = ([row["prediction"][name] for row in rows] for name in ("gap", "gap_bound"))
    axes.plot(sizes, gap, marker=".", color=FIT_COLOUR, label="gap")
    axes.plot(sizes, bound, marker=".", color="#555555", label="bound from the data")
    rate = gap[0] * (sizes / sizes[0]) ** (-1 / 8)
    axes.plot(sizes, rate, "--", color="black", linewidth=0.8, label="the rate d^(−1/8)")
    axes.set(yscale="log", ylabel="absolute gap in SW₂")
