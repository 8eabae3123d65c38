"""Pictures of landscapes, and of the tracks that centres leave."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analytic.arrays import Floats
from analytic.figures import DATA_COLOUR, FIT_COLOUR, drawing
from analytic.mixtures.descent import Descent
from analytic.text import printable

_PANEL = (5.6, 5.3)
# A surface that rises this many times above its lower quartile is drawn on a log scale.
_STEEP = 100


def plot_surfaces(
    axis: Floats, panels: Sequence[tuple[Descent, Floats]], path: str | os.PathLike[str] | None
) -> Figure:
    with drawing(path, (_PANEL[0] * len(panels), _PANEL[1])) as figure:
        for axes, (descent, surface) in zip(figure.subplots(1, 2), panels, strict=True):
            heights, level, label = surface, descent.values[0], "loss"
            if surface.max() / _STEEP > np.quantile(surface, 0.25) or np.isinf(surface).any():
                heights = np.log10(1 + np.minimum(surface, 1e300))
                level, label = np.log10(1 + level), "log10(1 + loss)"
            filled = axes.contourf(axis, axis, heights.T, 24, cmap="Blues_r")
            figure.colorbar(filled, label=label, shrink=0.85)
            style: dict[str, Any] = {"linestyles": "dashed", "linewidths": 1}
            axes.contour(axis, axis, heights.T, [level], colors="black", **style)
            axes.plot([], [], "k--", linewidth=1, label="as high as the start")
            modes = descent.targets[:, 0]
            axes.plot(modes, modes[::-1], "*", color="gold", mec="black", ms=16, label="optimum")
            _draw_track(axes, descent.path[:, :1, 0], descent.path[:, 1:, 0])
            axes.set(xlabel="first centre", ylabel="second centre", aspect="equal")
            _name(axes, descent)
        _legend(figure, axes)
    return figure


def plot_tracks(descents: Sequence[Descent], path: str | os.PathLike[str] | None) -> Figure:
    with drawing(path, (_PANEL[0] * len(descents), _PANEL[1])) as figure:
        plane = descents[0].targets.shape[1] > 1
        row = figure.subplots(1, len(descents), sharex=plane, sharey=True, squeeze=False)[0]
        for axes, descent in zip(row, descents, strict=True):
            targets, track = descent.targets, descent.path
            if not plane:
                last = max(len(track) - 1, 1)
                axes.hlines(targets[:, 0], 0, last, DATA_COLOUR, "dashed", label="mode")
                steps = np.broadcast_to(
                    np.arange(len(track), dtype=float)[:, None], track.shape[:2]
                )
                _draw_track(axes, steps, track[..., 0])
                axes.set(xlabel="step", ylabel="position")
            else:
                axes.plot(*targets.T[:2], "o", color=DATA_COLOUR, ms=16, alpha=0.4, label="mode")
                _draw_track(axes, track[..., 0], track[..., 1])
                axes.set(xlabel="first coordinate", ylabel="second coordinate", aspect="equal")
                axes.locator_params(nbins=6)
            _name(axes, descent)
        _legend(figure, axes)
    return figure


def _draw_track(axes: Axes, x: Floats, y: Floats) -> None:
    """Each column is one line."""
    axes.plot(x, y, color=FIT_COLOUR, linewidth=2)[0].set_label("descent")
    axes.plot(x[0], y[0], "o", color="white", mec="black", ms=9, label="start")
    axes.plot(x[-1], y[-1], "o", color=FIT_COLOUR, mec="black", ms=5.5, label="end")


def _name(axes: Axes, descent: Descent) -> None:
    name = "W1" if descent.objective == "w1" else printable(descent.objective)[:40]
    found = f"{descent.modes_found} of {len(descent.targets)} modes found"
    axes.set_title(f"{name}: {found}", parse_math=False)


def _legend(figure: Figure, axes: Axes) -> None:
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5)
