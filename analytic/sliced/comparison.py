"""Several methods' linear generators for one data set, as text, JSON and a plot."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from analytic.arrays import Floats
from analytic.figures import DATA_COLOUR, FIT_COLOUR, OTHER_COLOUR, drawing
from analytic.sliced.fit import METHODS, SlicedFit
from analytic.sliced.frame import Frame
from analytic.text import table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_STYLES: dict[str, dict[str, Any]] = {
    "surrogate": {"color": "#7570b3", "linestyle": "-."},
    "pca": {"color": "#555555", "linestyle": ":"},
    "rescaled-pca": {"color": OTHER_COLOUR, "linestyle": "--"},
    "exact": {"color": FIT_COLOUR, "linestyle": "-"},
}
_MOST_POINTS = 3000


@dataclass(frozen=True, eq=False)
class Comparison:
    """Index it by method. It keeps a little of the data, on its principal axes, for the plot."""

    fits: tuple[SlicedFit, ...]
    _axes: Floats = field(repr=False)  # (d, k)
    _spreads: Floats = field(repr=False)  # (k,)
    _points: Floats = field(repr=False)  # (m, 2), or (m, 1) in one dimension
    _centre: Floats = field(repr=False)  # (d,)

    @classmethod
    def of(cls, fits: list[SlicedFit], frame: Frame) -> "Comparison":
        shown = min(frame.p, 2 * fits[0].rank + 4)
        points = frame.unit * frame.cloud.glimpse(_MOST_POINTS) @ frame.to_cloud[:2].T
        axes = frame.axes[:, :shown] / frame.scales[:, None]
        return cls(
            tuple(fits), axes, frame.unit * np.sqrt(frame.variances[:shown]), points, frame.mean
        )

    def __getitem__(self, method: str) -> SlicedFit:
        return {fit.method: fit for fit in self.fits}[method]

    @property
    def best(self) -> SlicedFit:
        return min(reversed(self.fits), key=lambda fit: fit.distance)

    def to_dict(self) -> dict[str, Any]:
        """The best fit as it is saved, with each method's distance under "methods"."""
        figures = {
            fit.method: {"distance": fit.distance, "stderr": fit.stderr} for fit in self.fits
        }
        return {**self.best.to_dict(), "methods": figures}

    def __str__(self) -> str:
        least = self.best.distance
        rows = [
            {
                "method": METHODS[fit.method],
                f"distance SW{fit.q}": f"{fit.distance:#.5g}",
                "stderr": f"{fit.stderr:#.2g}",
                "above best": f"{fit.distance / least - 1:.1%}" if least else "-",
                **fit.explained(),
            }
            for fit in self.fits
        ]
        return f"{self.best.heading()}\n\n{table(rows)}"

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """The distances, the spread along each principal axis, and the two leading axes."""
        with drawing(path, (14, 4.4)) as figure:
            left, middle, right = figure.subplots(1, 3)
            self._draw_distances(left)
            self._draw_spreads(middle)
            self._draw_plane(right)
            best = self.best
            units = "" if best.scales is None else ", standardised"
            figure.suptitle(
                f"Generators of rank {best.rank} for {best.n} × {len(best.mean)}{units}"
            )
        return figure

    def _draw_distances(self, axes: "Axes") -> None:
        bars = axes.bar(
            [METHODS[fit.method] for fit in self.fits],
            [fit.distance for fit in self.fits],
            yerr=[2 * fit.stderr for fit in self.fits],
            color=[_STYLES[fit.method]["color"] for fit in self.fits],
        )
        axes.bar_label(bars, fmt="%.4g", padding=2)
        axes.margins(y=0.1)
        axes.set(title="Sliced distance to the data", ylabel=f"SW{self.best.q} ± 2 standard errors")

    def _draw_spreads(self, axes: "Axes") -> None:
        numbers = np.arange(1, len(self._spreads) + 1)
        axes.bar(numbers, self._spreads, color=DATA_COLOUR, alpha=0.45, label="data")
        for fit in self.fits:
            spreads = np.linalg.norm(self._axes.T @ fit.theta, axis=1)
            style = {"marker": ".", "label": METHODS[fit.method], **_STYLES[fit.method]}
            axes.plot(numbers, spreads, **style)
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
        axes.set(
            title="Spread along each axis", xlabel="principal axis", ylabel="standard deviation"
        )
        axes.legend()

    def _draw_plane(self, axes: "Axes") -> None:
        plane = np.eye(2, self._points.shape[1])
        x, y = plane @ self._points.T
        axes.scatter(x, y, s=8, color=DATA_COLOUR, alpha=0.4, linewidths=0)
        angles = np.linspace(0, 2 * np.pi, 200)
        for fit in self.fits:
            turn, lengths, _ = np.linalg.svd(plane @ self._axes[:, :2].T @ fit.theta, False)
            circle = np.array([np.cos(angles), np.sin(angles)])[: len(lengths)]
            centre = plane @ self._axes[:, :2].T @ (fit.mean - self._centre)
            axes.plot(*centre[:, None] + 2 * turn * lengths @ circle, **_STYLES[fit.method])
        axes.set_aspect("equal", adjustable="datalim")
        title = "The data, and 2 standard deviations of each"
        axes.set(title=title, xlabel="principal axis 1", ylabel="principal axis 2")
