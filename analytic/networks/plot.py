"""Two views of a fitted network: its law, and its graph."""

from typing import TYPE_CHECKING

import numpy as np

from analytic.figures import DATA_COLOUR, FIT_COLOUR
from analytic.networks.generator import Generator
from analytic.one_d.plot import data_quantiles, draw_laws

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_REACH = 3.5


def draw_generator(laws: "Axes", graph: "Axes", generator: Generator) -> None:
    """The data is drawn too, unless the generator was loaded from a file."""
    from scipy.special import ndtr

    evidence, knots = generator.evidence, generator.spline.knots
    draw_laws(laws, generator, generator.spline.atoms(), evidence)
    z = np.linspace(-_REACH, _REACH, 2001)
    if evidence:
        perfect = data_quantiles(evidence, ndtr(z))
        graph.plot(z, perfect, color=DATA_COLOUR, linewidth=3, alpha=0.6, label="data's quantiles")
    z = np.union1d(z, knots[np.abs(knots) < _REACH])
    graph.plot(z, generator(z), color=FIT_COLOUR, label="generator")
    graph.set(title="The generator as a function", xlabel="z", ylabel="x")
    graph.legend()
