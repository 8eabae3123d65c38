"""For each layout and loss: samples, each mode's mass, its course in time, and the controls."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from analytic.figures import DATA_COLOUR, FIT_COLOUR, OTHER_COLOUR
from empirical.experiments.charts import draw_band
from empirical.experiments.gaussians.findings import outcomes
from empirical.experiments.rows import Row, Setting, grouped, measured, summary

_OUTCOMES = {"trapped": FIT_COLOUR, "covers": OTHER_COLOUR}


def size(setting: Setting) -> tuple[float, float]:
    return 14, 0.4 + 7.2 * len(setting["centres"])


def draw(figure: Figure, setting: Setting, rows: list[Row]) -> None:
    layouts = grouped(rows, "modes")
    parts = figure.subfigures(len(layouts), squeeze=False)[:, 0]
    for part, (modes, group) in zip(parts, layouts.items(), strict=True):
        losses = grouped(group, "loss")
        grid = part.subplots(4, len(losses), sharey="row", height_ratios=(1.7, 1, 1, 0.8))
        for column, (main, *controls) in zip(grid.T, losses.values(), strict=True):
            _draw_samples(column[0], setting, setting["centres"][str(modes)], main)
            _draw_masses(column[1], setting, main)
            _draw_course(column[2], main)
            _draw_outcomes(column[3], setting, [main, *controls])
        labels = "the first seed's samples", "mass within 3σ", "mass within 3σ", "share of seeds"
        for axes, label in zip(grid[:, 0], labels, strict=True):
            axes.set_ylabel(label)
        grid[2, 0].legend(fontsize=8)
        grid[3, 0].legend(fontsize=7, ncols=2, loc="upper center", frameon=False, borderpad=0)


def _draw_samples(axes: Axes, setting: Setting, centres: list[list[float]], row: Row) -> None:
    for x, y in centres:
        axes.add_patch(Circle((x, y), setting["reach"], color=DATA_COLOUR, alpha=0.3, linewidth=0))
    samples = np.array(row["samples"], float)
    axes.scatter(samples[:, 0], samples[:, 1], s=4, color=FIT_COLOUR, linewidths=0)
    theorem = row["prediction"]["theorem2"]
    prediction = "the paper: covers every mode"
    if theorem:
        prediction = f"Theorem 2: trapped, as {theorem['spacing']:g} > {theorem['separation']:.2f}"
    axes.set_title(f"{row['loss']}, {row['modes']} modes\n{prediction}", fontsize=10)
    axes.set(xlim=(-1.4, 1.4), ylim=(-1.4, 1.4), aspect="equal", xticks=[], yticks=[])


def _draw_masses(axes: Axes, setting: Setting, row: Row) -> None:
    masses, places = measured(row, "mass"), np.arange(1, row["modes"] + 1)
    axes.bar(places, summary(row, "mass"), color=DATA_COLOUR, alpha=0.5)
    offsets = np.linspace(-0.3, 0.3, len(masses) + 2)[1:-1, None]
    axes.scatter(places + offsets, masses, s=4, color="black", linewidths=0, clip_on=False)
    within = 1 - math.exp(-((setting["reach"] / setting["sigma"]) ** 2) / 2)
    axes.axhline(within / row["modes"], color="black", linestyle="--", linewidth=0.8)
    axes.set(xticks=places, xlabel="mode (dashed: the data)", ylim=(0, 1.03))


def _draw_course(axes: Axes, row: Row) -> None:
    history = row["history"]
    for name, colour in ("first_mode", FIT_COLOUR), ("other_modes", OTHER_COLOUR):
        draw_band(axes, history["step"], history[name], color=colour, label=name.replace("_", " "))
    axes.set(xlabel="step of phase 2", ylim=(-0.03, 1.03))


def _draw_outcomes(axes: Axes, setting: Setting, rows: list[Row]) -> None:
    for shift, (outcome, colour) in zip((-0.2, 0.2), _OUTCOMES.items(), strict=True):
        shares = [outcomes(setting, row)[outcome].mean() for row in rows]
        axes.bar(np.arange(len(rows)) + shift, shares, 0.4, color=colour, label=outcome)
    names = ["\n".join(row["variant"].rsplit(" ", 1)) for row in rows]
    axes.set_xticks(range(len(rows)), names, fontsize=8)
    axes.set(ylim=(0, 1.4), yticks=[0, 1])
