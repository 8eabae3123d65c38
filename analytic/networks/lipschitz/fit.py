"""The best generator of bounded slope, as a result."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from analytic.arrays import Floats
from analytic.figures import DATA_COLOUR, FIT_COLOUR, drawing
from analytic.networks.generator import Generator, frozen_vectors
from analytic.networks.lipschitz.optimum import LipschitzCurve
from analytic.networks.plot import draw_generator
from analytic.networks.spline import Spline
from analytic.one_d.storage import finite_number
from analytic.storage import JsonFormat, Location
from analytic.text import line

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, kw_only=True)
class LipschitzFit(Generator):
    """The nearest generator whose slope is at most `lipschitz`. Call it on z for its values.

    Attributes:
        distance: The floor: no such generator of a normal latent is nearer to the data in W_q.
        knots, values: The generator is straight between these points, and flat beyond them.
    """

    FORMAT = JsonFormat("wgan-theory/lipschitz", 1, "generator of bounded slope")

    lipschitz: float
    knots: Floats = field(repr=False)
    values: Floats = field(repr=False)

    @cached_property
    def spline(self) -> Spline:
        return Spline(self.knots, self.values)

    def curve(self) -> LipschitzCurve:
        """The floor for the same data at slopes from far below its spread to far above."""
        if self.evidence is None:
            raise ValueError("a loaded generator does not hold its data; call lipschitz_curve")
        return LipschitzCurve.of(self.evidence.law, None, self.q)

    def plot(self, path: Location | None = None) -> "Figure":
        """The generator's law and its graph against the data's, and the floor against the slope.

        With a path the figure is saved there. Without one it is a pyplot figure, ready to show.
        """
        panels = 3 if self.evidence else 2
        with drawing(path, (4.7 * panels, 4.4)) as figure:
            laws, graph, *rest = figure.subplots(1, panels)
            draw_generator(laws, graph, self)
            if rest:
                self._draw_curve(*rest)
            figure.suptitle(
                f"Slope at most {self.lipschitz:.4g}:  floor W{self.q} = {self.distance:.4g}"
            )
        return figure

    def _draw_curve(self, axes: "Axes") -> None:
        curve = self.curve()
        axes.plot(curve.lipschitz, curve.distance, color=DATA_COLOUR, label="floor")
        axes.plot(self.lipschitz, self.distance, "o", color=FIT_COLOUR, label="this slope")
        axes.set(title="Floor against slope", xlabel="bound on the slope", ylabel=f"W{self.q}")
        axes.set(xscale="log", ylim=(0, None))
        axes.legend()

    def cells(self) -> dict[str, str]:
        return {"slope": f"{self.lipschitz:.6g}", f"floor W{self.q}": f"{self.distance:.6g}"}

    def __str__(self) -> str:
        return "\n".join(
            [
                line("generator", "any network of a normal latent"),
                line("slope at most", f"{self.lipschitz:.10g}"),
                line(f"floor W{self.q}", f"{self.distance:.10g} (no such generator is nearer)"),
            ]
        )

    def _encoded(self) -> dict[str, Any]:
        points = {"knots": self.knots.tolist(), "values": self.values.tolist()}
        return {"lipschitz": self.lipschitz, **points}

    @classmethod
    def _decoded(cls, stored: dict[str, Any]) -> dict[str, Any]:
        knots, values = frozen_vectors(stored["knots"], stored["values"])
        if (np.diff([knots, values]) < 0).any():
            raise ValueError("its knots and values must be in increasing order")
        return {"lipschitz": finite_number(stored["lipschitz"]), "knots": knots, "values": values}
