"""Each seed's excess distance, and its θ against the optimum's."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analytic.figures import DATA_COLOUR, FIT_COLOUR
from empirical.experiments.one_d.findings import TOLERANCE, case_name
from empirical.experiments.rows import Row, Setting, grouped, measured

_LOSSES = {1: ("adversarial, q = 1", FIT_COLOUR), 2: ("direct, q = 2", DATA_COLOUR)}
# Smaller excesses, such as 0, are drawn here.
_LEAST = 1e-8


def size(setting: Setting) -> tuple[float, float]:
    return 13, 4.8


def draw(figure: Figure, setting: Setting, rows: list[Row]) -> None:
    *strips, scales = figure.subplots(1, 3)
    strips[1].sharey(strips[0])
    strips[1].tick_params(labelleft=False)
    for axes, (q, group) in zip(strips, grouped(rows, "q").items(), strict=True):
        _draw_excess(axes, q, group)
        label, colour = _LOSSES[q]
        best = [
            np.full(len(row["diverged"]), abs(row["prediction"]["theta2"]) / row["deviation"])
            for row in group
        ]
        trained = [abs(measured(row, "theta2")) / row["deviation"] for row in group]
        scales.scatter(best, trained, s=14, color=colour, alpha=0.5, label=label)
    strips[0].set_yticks(range(len(group)), map(case_name, group), parse_math=False)
    strips[0].set_ylim(len(group) - 0.5, -0.5)
    scales.axline((1, 1), slope=1, color="black", linewidth=0.6, label="equality")
    scales.set(title="|θ₂|, in standard deviations", xlabel="exact optimum", ylabel="trained")
    scales.legend()


def _draw_excess(axes: Axes, q: int, rows: list[Row]) -> None:
    label, colour = _LOSSES[q]
    for place, row in enumerate(rows):
        excess = np.maximum(measured(row, "excess"), _LEAST)
        heights = place + np.linspace(-0.25, 0.25, len(excess) + 2)[1:-1]
        axes.scatter(excess, heights, s=12, color=colour, alpha=0.7, linewidths=0)
    axes.axvline(TOLERANCE[q], color="black", linestyle="--", linewidth=0.8)
    axes.grid(axis="y", linewidth=0.3)
    axes.set(
        title=f"{label}: a dot for each seed",
        xscale="log",
        xlabel=f"(W{'₁₂'[q - 1]} − least) / standard deviation; dashed: {TOLERANCE[q]}",
    )
