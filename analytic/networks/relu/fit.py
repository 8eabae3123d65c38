"""A fitted ReLU network, as a result."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from analytic.arrays import Floats
from analytic.figures import drawing
from analytic.networks.generator import Generator, frozen_vectors
from analytic.networks.plot import draw_generator
from analytic.networks.spline import Spline
from analytic.one_d.storage import finite_number
from analytic.storage import JsonFormat, Location
from analytic.text import line, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_UNITS = 64
_VECTORS = ("hidden_weights", "hidden_biases", "output_weights")


@dataclass(frozen=True, eq=False, kw_only=True)
class ReluFit(Generator):
    """output_bias + output_weights @ relu(hidden_weights·z + hidden_biases). Call it on z.

    Attributes:
        distance: W_q between the data and this very network. It is attained, and is not a floor.
        hidden_weights: 1 or −1 for each unit.
    """

    FORMAT = JsonFormat("wgan-theory/relu", 1, "ReLU network")

    hidden_weights: Floats = field(repr=False)
    hidden_biases: Floats = field(repr=False)
    output_weights: Floats = field(repr=False)
    output_bias: float = field(repr=False)

    @property
    def units(self) -> int:
        return len(self.hidden_weights)

    @cached_property
    def spline(self) -> Spline:
        directions, weights = self.hidden_weights, self.output_weights
        knots = np.unique(-self.hidden_biases * directions)
        active = np.maximum(np.outer(knots, directions) + self.hidden_biases, 0)
        ends = -weights[directions < 0].sum(), weights[directions > 0].sum()
        return Spline(knots, self.output_bias + active @ weights, (float(ends[0]), float(ends[1])))

    def plot(self, path: Location | None = None) -> "Figure":
        """The network's law and its graph against the data's.

        With a path the figure is saved there. Without one it is a pyplot figure, ready to show.
        """
        with drawing(path, (9.4, 4.4)) as figure:
            laws, graph = figure.subplots(1, 2)
            draw_generator(laws, graph, self)
            figure.suptitle(
                f"ReLU network of width {self.units}:  W{self.q} = {self.distance:.4g} is attained"
            )
        return figure

    def cells(self) -> dict[str, str]:
        return {"units": str(self.units), f"attained W{self.q}": f"{self.distance:.6g}"}

    def __str__(self) -> str:
        units = zip(self.hidden_weights, self.hidden_biases, self.output_weights, strict=True)
        rows = [
            {"unit": str(i), "w": f"{w:g}", "b": f"{b:.12g}", "v": f"{v:.12g}"}
            for i, (w, b, v) in enumerate(units, 1)
        ]
        return "\n".join(
            [
                line("generator", f"c + sum of v * relu(w*Z + b), width {self.units}, Z ~ normal"),
                line(f"distance W{self.q}", f"{self.distance:.10g} (attained; not a floor)"),
                line("c", f"{self.output_bias:.12g}"),
                "",
                table(rows),
            ]
        )

    def _encoded(self) -> dict[str, Any]:
        vectors = {name: getattr(self, name).tolist() for name in _VECTORS}
        return {"units": self.units, **vectors, "output_bias": self.output_bias}

    @classmethod
    def _decoded(cls, stored: dict[str, Any]) -> dict[str, Any]:
        vectors = frozen_vectors(*(stored[name] for name in _VECTORS))
        if (np.abs(vectors[0]) != 1).any() or len(vectors[0]) > MAX_UNITS:
            raise ValueError(f"it must have up to {MAX_UNITS} hidden weights, each 1 or -1")
        bias = finite_number(stored["output_bias"])
        return {**dict(zip(_VECTORS, vectors, strict=True)), "output_bias": bias}
