"""Three views of a fit. Each asks the two laws for a fixed number of quantiles, whatever n is."""

import os
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from analytic.arrays import Floats
from analytic.figures import DATA_COLOUR, FIT_COLOUR, OTHER_COLOUR, drawing
from analytic.one_d.inference.evidence import Evidence
from analytic.one_d.inference.grid import graded_ranks
from analytic.one_d.profile import cost_profile
from analytic.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from analytic.one_d.fit import Fit

_SMALLEST_ATOM, _MOST_ATOMS = 0.05, 40


class Fitted(Protocol):
    def ppf(self, u: Any) -> Any: ...
    def cdf(self, x: Any) -> Any: ...


def plot_fit(fit: "Fit", evidence: Evidence, path: str | os.PathLike[str] | None) -> "Figure":
    with drawing(path, (14, 4.4)) as figure:
        left, middle, right = figure.subplots(1, 3)
        draw_laws(left, fit, _atoms(fit), evidence)
        _quantiles(middle, fit, evidence)
        _costs(right, fit, evidence)
        for axes in left, middle, right:
            axes.locator_params(axis="x", nbins=6)
        title = (
            f"h = {printable(fit.h)[:60]}, Z ~ {printable(fit.latent)[:40]}:  "
            f"θ1 = {fit.theta1:.6g},  θ2 = {fit.theta2:.6g},  W{fit.q} = {fit.distance:.4g}"
        )
        title += "".join(f",  θ{name[-1]} = {x:.6g}" for name, x in fit.parameters.items())
        figure.suptitle(title, parse_math=False, usetex=False)
    return figure


def data_quantiles(evidence: Evidence, levels: Floats) -> Floats:
    return evidence.law.origin + evidence.law.unit * evidence.law.quantile(levels)


def draw_laws(
    axes: "Axes", fit: Fitted, atoms: tuple[Floats, Floats], evidence: Evidence | None
) -> None:
    """Densities on the left scale. An atom has none, so it is a stem on the right scale."""
    levels = (np.arange(20000) + 0.5) / 20000
    data = data_quantiles(evidence, levels) if evidence else fit.ppf(levels)
    first, last = fit.ppf([0.002, 0.998])
    low, high = min(data[40], first), max(data[-41], last)
    margin = max(0.04 * (high - low) or 1, 1e-12 * abs(low))
    span, stems = (low - margin, high + margin), axes.twinx()
    tallest = _draw_data(axes, stems, data, evidence.n or np.inf, span) if evidence else 0.0

    values, masses = atoms
    _stems(stems, values[masses > 1e-3], masses[masses > 1e-3], "fit: atom", FIT_COLOUR, "o")
    if masses.sum() < 0.999:
        edges = np.linspace(*span, 301)
        in_atoms, _ = np.histogram(values, np.nextafter(edges, np.inf), weights=masses)
        density = (np.diff(fit.cdf(edges)) - in_atoms) / np.diff(edges)
        axes.plot((edges[1:] + edges[:-1]) / 2, density, color=FIT_COLOUR, label="fit")
        # A pole of the density may run off the top.
        tallest = max(tallest, min(density.max(), 2 * max(tallest, np.quantile(density, 0.95))))

    title = "Data and fitted law" if evidence else "Fitted law"
    axes.set(title=title, xlabel="x", ylabel="density", xlim=span)
    stems.set(ylabel="probability of an atom", visible=stems.has_data())
    axes.set_ylim(0, 1.3 * tallest or 1)
    stems.set_ylim(0, 1.25 * stems.get_ylim()[1])
    handles = axes.get_legend_handles_labels()[0] + stems.get_legend_handles_labels()[0]
    (stems if stems.has_data() else axes).legend(handles=handles, loc="upper center", ncols=2)


def _draw_data(
    axes: "Axes", stems: "Axes", data: Floats, n: float, span: tuple[float, float]
) -> float:
    """Bars and stems from evenly spaced quantiles of n values. Returns the tallest bar's height."""
    values, counts = np.unique(data, return_counts=True)
    # Rounding ties many values a little. Only heavy ties are atoms, unless the data is discrete.
    discrete = len(values) <= np.clip(n / 3, 1, _MOST_ATOMS)
    beside = np.maximum(np.r_[0, counts[:-1]], np.r_[counts[1:], 0])
    tied = discrete | (counts > np.maximum(len(data) * max(_SMALLEST_ATOM, 3.5 / n), 3 * beside))
    _stems(stems, values[tied], counts[tied] / len(data), "data: atom", DATA_COLOUR, "s")
    if tied.all():
        return 0.0
    edges = _bar_edges(values, span, int(np.clip(3 * n ** (1 / 3), 8, 80)))
    mass, _ = np.histogram(values[~tied], edges, weights=counts[~tied] / len(data))
    heights = mass / np.diff(edges)
    axes.stairs(heights, edges, fill=True, color=DATA_COLOUR, alpha=0.45, label="data")
    return float(heights.max())


def _atoms(fit: "Fit") -> tuple[Floats, Floats]:
    values, lower, upper = np.reshape(
        fit.family.table.atoms if fit.theta2 else [0, 0, 1], (-1, 3)
    ).T
    return fit.theta1 + fit.theta2 * values, upper - lower


def _bar_edges(values: Floats, span: tuple[float, float], bars: int) -> Floats:
    """Bars a whole number of steps wide, so that rounded data does not draw a comb."""
    low, high = np.clip(span, values[0], values[-1])
    step = max(np.diff(values).min(), 1e-6 * (high - low))
    width = step * np.ceil((high - low) / bars / step)
    first = values[values.searchsorted(low)] - step / 2
    return np.unique(first + width * np.arange((high - first) // width + 2))


def _stems(
    axes: "Axes", values: Floats, masses: Floats, label: str, colour: str, marker: str
) -> None:
    if len(values):
        axes.vlines(values, 0, masses, color=colour)
        axes.plot(values, masses, marker, color=colour, label=label)


def _quantiles(axes: "Axes", fit: "Fit", evidence: Evidence) -> None:
    n = evidence.n or 10**6
    edges = graded_ranks(n) / n
    levels = (edges[:-1] + edges[1:]) / 2
    generated, data = fit.ppf(levels), data_quantiles(evidence, levels)
    axes.axline((generated[0], generated[0]), slope=1, color=FIT_COLOUR, label="perfect fit")
    axes.plot(generated, data, ".", color=DATA_COLOUR, label="quantiles")
    axes.set(title="Quantile-quantile plot", xlabel="fitted quantile", ylabel="data quantile")
    axes.legend()


def _costs(axes: "Axes", fit: "Fit", evidence: Evidence) -> None:
    law = fit.family.table
    natural = evidence.law.mean_distance(evidence.law.median) / law.mean_distance(law.median)
    reach = 2 * max(abs(fit.theta2), evidence.law.unit * natural) or 1
    for sign, label, colour in (1, "Case I", DATA_COLOUR), (-1, "Case II", OTHER_COLOUR):
        theta2 = sign * np.union1d(np.linspace(0, reach, 81), [abs(fit.theta2)])
        costs = cost_profile(evidence.law, law, fit.q, fit.constraints, theta2)
        allowed = sign in fit.constraints.signs
        axes.plot(
            theta2,
            costs,
            "-" if allowed else ":",
            color=colour,
            label=label + ", excluded" * (not allowed),
        )
    axes.plot(fit.theta2, fit.cost, "o", color=FIT_COLOUR, label="optimum", clip_on=False)
    held = "the best θ1" if fit.constraints.theta1 is None else "θ1 fixed"
    cost = "W2²" if fit.q == 2 else "W1"
    axes.set(title=f"Cost along θ2, with {held}", xlabel="θ2", ylabel=cost, ylim=(0, None))
    axes.legend()
