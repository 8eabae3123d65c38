"""Histories, with a panel for each series and a line for each seed."""

import math
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from analytic.figures import DATA_COLOUR, FIT_COLOUR, drawing
from analytic.formulas.parameters import PARAMETERS
from analytic.text import printable
from empirical.training.report import describe_generator, describe_objective, distance_name
from empirical.training.runs import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TITLES = {
    "divergence": "critic's estimate of the divergence",
    "slope": "critic's steepest slope on the data",
    "penalty": "gradient penalty",
    "theta1": "θ1",
    "theta2": "θ2",
    **{name: f"θ{name[-1]}" for name in PARAMETERS},
}
_ACROSS, _MOST_PANELS, _MOST_ENTRIES = 3, 24, 10


def plot_histories(runs: Sequence[Run], path: str | os.PathLike[str] | None) -> "Figure":
    titles = {"distance": f"{distance_name(runs[0])} distance to the data", **_TITLES}
    steps, recorded = runs[0].history["step"], runs[0].history.keys() - {"step"}
    names = [name for name in titles if name in recorded] + sorted(recorded - titles.keys())
    names = names[:_MOST_PANELS]
    rows, across = math.ceil(len(names) / _ACROSS), min(len(names), _ACROSS)
    with drawing(path, (max(4.2 * across, 7), 3 * rows + 0.6)) as figure:
        for place, name in enumerate(names):
            axes = figure.add_subplot(rows, across, place + 1)
            series = np.stack([run.history[name].reshape(len(steps), -1) for run in runs], 1)
            for entry in range(min(series.shape[2], _MOST_ENTRIES)):
                colour = DATA_COLOUR if series.shape[2] == 1 else f"C{entry}"
                axes.plot(steps, series[..., entry], color=colour, alpha=len(runs) ** -0.3, lw=1.2)
            for run in runs:
                if run.diverged_at is not None:
                    axes.axvline(run.diverged_at, color=FIT_COLOUR, linestyle=":")
            if name == "distance":
                axes.set_ylim(bottom=0)
            axes.set_title(titles.get(name, printable(name)[:40]), parse_math=False)
            axes.set_xlabel("generator step")
        settings, failed = runs[0].settings, sum(run.diverged for run in runs)
        seeds = f"seed {runs[0].seed}" if len(runs) == 1 else f"{len(runs)} seeds"
        seeds += f", {failed} diverged (dotted)" if failed else ""
        title = f"{describe_objective(settings)[:80]}\n{describe_generator(settings)[:60]}; {seeds}"
        figure.suptitle(title, parse_math=False)
    return figure
