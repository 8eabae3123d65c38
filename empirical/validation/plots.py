"""The pictures of a validation."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from analytic.arrays import Floats
from analytic.figures import DATA_COLOUR, FIT_COLOUR, OTHER_COLOUR, drawing
from empirical.validation.references.contrast import DISTANCE, Reference, even_directions
from empirical.validation.samples import Samples, some_rows

if TYPE_CHECKING:
    from collections.abc import Callable

    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from empirical.validation.report import Validation

    Panel = Callable[[Axes, Validation, "Pictures"], None]

SIZE = 5.2, 4.0
_LEVELS = (np.arange(400) + 0.5) / 400
_FAULT = "#c0262d"
_MOST_BARS = 50


@dataclass(frozen=True)
class Pictures:
    """The little of the samples that the plots need."""

    real: Floats  # one or two columns
    fake: Floats
    optimal: Floats | None
    labels: tuple[str, ...]
    # A point in the data's units is drawn at (point − origin) @ plane.
    origin: Floats
    plane: Floats
    quantiles: Floats  # (2, levels): the reference's and the generator's, where they differ most
    chance: Floats
    observed: float

    @classmethod
    def of(cls, samples: Samples, reference: Reference, rng: np.random.Generator) -> "Pictures":
        most = 20_000 if samples.d == 1 else 4000
        real, fake, rows = (
            some_rows(x, most, rng) for x in (samples.real, samples.fake, reference.rows)
        )
        if samples.d <= 2:
            origin, plane = np.zeros(samples.d), np.eye(samples.d)
            labels = tuple(map(samples.column, range(samples.d)))
        else:
            axes = np.linalg.svd(some_rows(real, 600, rng), full_matrices=False)[2][:2].T
            origin, plane = samples.centre, axes * samples.unit / samples.scales[:, None]
            labels = "principal axis 1", "principal axis 2"
        directions = np.ones((1, 1)) if samples.d == 1 else even_directions(samples.d, rng)
        along = np.array([np.quantile(x @ directions.T, _LEVELS, axis=0) for x in (rows, fake)])
        worst = np.square(along[0] - along[1]).sum(axis=0).argmax()
        real, fake, rows = ((samples.restored(x) - origin) @ plane for x in (real, fake, rows))
        optimal = rows if reference.optimum else None
        chance, observed = reference.sampling[:, DISTANCE], float(reference.observed[DISTANCE])
        return cls(real, fake, optimal, labels, origin, plane, along[..., worst], chance, observed)


def panels(report: "Validation") -> "dict[str, Panel]":
    """Each picture that the report has, under a description of it."""
    if report.pictures is None:
        return {}
    chosen: dict[str, Panel] = {
        "Real and generated samples": _histograms if report.d == 1 else _scatter,
        "Quantiles" + ", along the worst direction" * (report.d > 1): _quantiles,
        "The distance beside what chance gives": _chance,
    }
    if report.modes:
        chosen["The share of each mode"] = _shares
    if report.critic:
        chosen["The critic's slope"] = _critic
    return chosen


def plot_validation(report: "Validation", path: str | os.PathLike[str] | None) -> "Figure":
    chosen = panels(report)
    if report.pictures is None:
        raise ValueError("this report holds no samples to plot; validate finite samples again")
    across = 2 if len(chosen) == 4 else 3
    down = -(-len(chosen) // across)
    with drawing(path, (SIZE[0] * across, SIZE[1] * down)) as figure:
        for index, (title, panel) in enumerate(chosen.items(), 1):
            panel(figure.add_subplot(down, across, index, title=title), report, report.pictures)
        figure.suptitle(f"Verdict: {report.verdict}")
    return figure


def _span(real: Floats, fake: Floats) -> tuple[float, float]:
    """All of the data, and the bulk of the generated samples."""
    low, high = np.quantile(real, [0.001, 0.999])
    ends = np.quantile(fake, [0.01, 0.99])
    low, high = min(low, ends[0]), max(high, ends[1])
    margin = max(0.06 * (high - low), 1e-9 * abs(low)) or 1
    return low - margin, high + margin


def _histograms(axes: "Axes", report: "Validation", pictures: Pictures) -> None:
    count = int(np.clip(3 * min(report.n_real, report.n_generated) ** (1 / 3), 10, 80))
    edges = np.linspace(*_span(pictures.real, pictures.fake), count + 1)
    for rows, label, style in (
        (pictures.real, "data", {"color": DATA_COLOUR, "fill": True, "alpha": 0.45}),
        (pictures.optimal, "optimum", {"color": OTHER_COLOUR, "linewidth": 1.6, "linestyle": "--"}),
        (pictures.fake, "generated", {"color": FIT_COLOUR, "linewidth": 1.6}),
    ):
        if rows is not None:
            axes.stairs(np.histogram(rows, edges)[0] / len(rows), edges, label=label, **style)  # type: ignore[arg-type]
    axes.set_xlabel(pictures.labels[0], parse_math=False)
    axes.set_ylabel("share of the samples")
    axes.legend()


def _scatter(axes: "Axes", report: "Validation", pictures: Pictures) -> None:
    for rows, colour, label in (
        (pictures.real, DATA_COLOUR, "data"),
        (pictures.fake, FIT_COLOUR, "generated"),
    ):
        axes.scatter(
            rows[:, 0], rows[:, 1], s=7, color=colour, alpha=0.35, linewidths=0, label=label
        )
    for state, line in ("missing", "-"), ("underweight", ":"):
        if centres := [mode.centre for mode in report.modes if mode.state == state]:
            x, y = ((centres - pictures.origin) @ pictures.plane).T
            axes.scatter(
                x, y, s=300, facecolors="none", edgecolors=_FAULT, linestyle=line, label=state
            )
    across, up = map(_span, pictures.real.T, pictures.fake.T)
    axes.set(xlim=across, ylim=up)
    axes.set_xlabel(pictures.labels[0], parse_math=False)
    axes.set_ylabel(pictures.labels[1], parse_math=False)
    legend = axes.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, -0.15),
        ncols=4,
        frameon=False,
        columnspacing=0.8,
        handletextpad=0.2,
    )
    for handle in legend.legend_handles:
        handle.set(alpha=1, sizes=[60])  # type: ignore[union-attr]


def _quantiles(axes: "Axes", report: "Validation", pictures: Pictures) -> None:
    wanted, found = pictures.quantiles
    axes.plot(wanted[[0, -1]], wanted[[0, -1]], color="grey", linewidth=1)
    axes.plot(wanted, found, ".", color=FIT_COLOUR, markersize=4)
    reference = "optimum" if report.optimum else "data"
    axes.set(xlabel=f"{reference}, in standard deviations", ylabel="generated")


def _chance(axes: "Axes", report: "Validation", pictures: Pictures) -> None:
    right = 1.15 * max(pictures.observed, pictures.chance.max(), report.tolerance)
    axes.hist(pictures.chance, 60, range=(0, right), color="grey", label="a correct generator")
    axes.axvline(pictures.observed, color=FIT_COLOUR, linewidth=2, label="this generator")
    limit = float(np.hypot(report.tolerance, report.noise or 0))
    axes.axvline(limit, color="black", linestyle=":", label="tolerance, with noise")
    reference = "optimum" if report.optimum else "data"
    axes.set(xlabel=f"distance to the {reference}, in standard deviations", ylabel="replicates")
    axes.legend()


def _shares(axes: "Axes", report: "Validation", pictures: Pictures) -> None:
    """Of very many modes, those that are worst off."""
    real, fake = np.array([[mode.real_share, mode.generated_share] for mode in report.modes]).T
    shown = np.sort(np.argsort(fake - real)[:_MOST_BARS])
    places = np.arange(len(shown))
    axes.bar(places - 0.2, real[shown], 0.4, color=DATA_COLOUR, label="data")
    axes.bar(places + 0.2, fake[shown], 0.4, color=FIT_COLOUR, label="generated")
    names = [report.modes[i].name.partition(" at (")[0][:12] for i in shown]
    crowded = sum(map(len, names)) > 36
    axes.set_xticks(
        places, names, rotation=90 * crowded, fontsize=7 if crowded else 10, parse_math=False
    )
    for index, label in zip(shown, axes.get_xticklabels(), strict=True):
        label.set_color("black" if report.modes[index].state == "covered" else _FAULT)
    axes.set(xlabel="mode", ylabel="share of the samples")
    axes.margins(y=0.2)
    axes.legend(ncols=2, loc="upper center")


def _critic(axes: "Axes", report: "Validation", pictures: Pictures) -> None:
    assert report.critic
    grid = report.critic["grid"]
    axes.step(
        grid, report.critic["optimal_slope"], where="mid", color=OTHER_COLOUR, label="optimal"
    )
    axes.plot(grid, report.critic["slope"], color=FIT_COLOUR, label="critic")
    axes.set_xlabel(pictures.labels[0], parse_math=False)
    axes.set_ylabel("slope")
    axes.legend()
