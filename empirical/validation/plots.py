"""The plots of a validation."""

import os
import textwrap
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from analytic.figures import DATA_COLOUR, FIT_COLOUR, OTHER_COLOUR, drawing
from empirical.validation.pictures import Pictures, Sheet, span
from empirical.validation.report import Validation

if TYPE_CHECKING:
    from collections.abc import Callable

    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

    Panel = Callable[[Axes, Validation, Pictures], None]

SIZE = 5.2, 4.0
_FAULT = "#c0262d"
_MOST_BARS, _MOST_LEVELS = 50, 16
_DAY = 86_400


def panels(report: Validation) -> "dict[str, Panel]":
    """Each picture that the report has, under a description of it."""
    if (pictures := report.pictures) is None:
        return {}
    chosen: dict[str, Panel] = {"Real and generated samples": _scatter} if pictures.scatter else {}
    if pictures.quantiles is not None:
        chosen |= {"Real and generated samples": _histogram, "Quantiles": _quantiles}
    else:
        chosen["The view at fault" if report.verdict == "fail" else "The worst view"] = _histogram
    chosen["The worst views beside chance"] = _views
    if report.modes:
        chosen["The share of each mode"] = _shares
    if report.critic:
        chosen["The critic's slope"] = _critic
    return chosen


def plot_validation(report: Validation, path: str | os.PathLike[str] | None) -> "Figure":
    chosen = panels(report)
    if report.pictures is None:
        raise ValueError("this report holds no samples to plot; validate finite samples again")
    chosen = {sheet.title: partial(_sheet, sheet) for sheet in report.pictures.sheets} | chosen
    across = 2 if len(chosen) in (2, 4) else 3
    down = -(-len(chosen) // across)
    with drawing(path, (SIZE[0] * across, SIZE[1] * down + 0.3)) as figure:
        for index, (title, panel) in enumerate(chosen.items(), 1):
            panel(figure.add_subplot(down, across, index, title=title), report, report.pictures)
        heading = ". ".join([f"Verdict: {report.verdict}", *report.diagnosis[:1]])
        figure.suptitle(textwrap.fill(heading, 52 * across, max_lines=2), parse_math=False)
    return figure


def _label(axis: "Axis", text: str, *, is_date: bool = False) -> None:
    """With few enough ticks that long numbers do not run into each other."""
    from matplotlib import dates, ticker

    axis.set_label_text(textwrap.fill(text, 48, max_lines=2), parse_math=False)
    if is_date:
        locator = dates.AutoDateLocator(minticks=2, maxticks=6)  # type: ignore[no-untyped-call]
        axis.set_major_locator(locator)
        axis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    else:
        axis.set_major_locator(ticker.MaxNLocator(5))


def _in_days(seconds: Any) -> Any:
    """Matplotlib's dates, within the years 1000 to 9000 that it can label."""
    return np.clip(np.divide(seconds, _DAY), -354_000, 2_567_000)


def _short(text: str, width: int = 22) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."


def _sheet(sheet: Sheet, axes: "Axes", report: Validation, pictures: Pictures) -> None:
    axes.imshow(sheet.pixels, interpolation="nearest")
    axes.title.set_parse_math(False)
    axes.set_axis_off()


def _histogram(axes: "Axes", report: Validation, pictures: Pictures) -> None:
    view = pictures.guilty
    if view.edges is None:
        places = np.arange(len(view.levels))
        axes.barh(places - 0.2, view.real, 0.4, color=DATA_COLOUR, label="data")
        axes.barh(places + 0.2, view.fake, 0.4, color=FIT_COLOUR, label="generated")
        axes.set_yticks(places, [*map(_short, view.levels)], parse_math=False)
        axes.invert_yaxis()
        axes.set_ylabel(_short(view.label, 48), parse_math=False)
        _label(axes.xaxis, "share of the samples")
    else:
        edges = _in_days(view.edges) if view.is_date else view.edges
        is_optimum = report.optimum and pictures.optimum is None
        wanted = "optimum" if is_optimum else "data"
        axes.stairs(view.real, edges, label=wanted, color=DATA_COLOUR, fill=True, alpha=0.45)
        if pictures.optimum is not None:
            axes.stairs(
                pictures.optimum, edges, label="optimum", color=OTHER_COLOUR, lw=1.6, ls="--"
            )
        axes.stairs(view.fake, edges, label="generated", color=FIT_COLOUR, lw=1.6)
        _label(axes.xaxis, view.label, is_date=view.is_date)
        axes.set_ylabel("share of the samples")
    axes.legend()


def _scatter(axes: "Axes", report: Validation, pictures: Pictures) -> None:
    plane, rng = pictures.scatter, np.random.default_rng(0)
    assert plane
    real, fake = plane.real.astype(np.float64), plane.fake.astype(np.float64)
    for i, (axis, limits) in enumerate([(axes.xaxis, "xlim"), (axes.yaxis, "ylim")]):
        _label(axis, plane.labels[i], is_date=plane.is_date[i])
        if levels := plane.levels[i][:_MOST_LEVELS]:
            for rows, side in (real, -1), (fake, 1):
                rows[:, i] += side * rng.uniform(0.02, 0.35, len(rows))
            names = [_short(level, 14) for level in levels]
            turn = 90 if i == 0 and sum(map(len, names)) > 36 else 0
            axis.set_ticks(range(len(levels)), names, parse_math=False, fontsize=8, rotation=turn)
            axes.set(**{limits: (-0.5, len(levels) - 0.5)})
            continue
        if plane.is_date[i]:
            real[:, i], fake[:, i] = _in_days(real[:, i]), _in_days(fake[:, i])
        axes.set(**{limits: span(*(np.sort(x[~np.isnan(x)]) for x in (real[:, i], fake[:, i])))})
    for rows, colour, label in (real, DATA_COLOUR, "data"), (fake, FIT_COLOUR, "generated"):
        axes.scatter(rows[:, 0], rows[:, 1], 7, colour, alpha=0.35, linewidths=0, label=label)
    for state, line in ("missing", "-"), ("underweight", ":"):
        chosen = [i for i, mode in enumerate(report.modes) if mode.state == state]
        if chosen and plane.modes is not None:
            x, y = plane.modes[chosen].T
            axes.scatter(x, y, 300, facecolors="none", edgecolors=_FAULT, ls=line, label=state)
    legend = axes.legend(ncols=4, loc="best", columnspacing=0.8, handletextpad=0.2, fontsize=9)
    for handle in legend.legend_handles:
        handle.set(alpha=1, sizes=[60])  # type: ignore[union-attr]


def _quantiles(axes: "Axes", report: Validation, pictures: Pictures) -> None:
    assert pictures.quantiles is not None
    is_date = pictures.guilty.is_date
    wanted, found = _in_days(pictures.quantiles) if is_date else pictures.quantiles
    axes.plot(wanted[[0, -1]], wanted[[0, -1]], color="grey", linewidth=1)
    axes.plot(wanted, found, ".", color=FIT_COLOUR, markersize=4)
    _label(axes.xaxis, "optimum" if report.optimum else "data", is_date=is_date)
    _label(axes.yaxis, "generated", is_date=is_date)


def _views(axes: "Axes", report: Validation, pictures: Pictures) -> None:
    places = np.arange(len(pictures.views))
    names, observed, chance = ([view[i] for view in pictures.views] for i in range(3))
    axes.barh(places, observed, 0.6, color=FIT_COLOUR, label="this generator")
    axes.barh(places, chance, 0.25, color="dimgrey", label="the most by chance")
    axes.axvline(report.tolerance, color="black", linestyle=":", label="tolerance")
    labels = [textwrap.fill(str(name), 26, max_lines=2, placeholder="...") for name in names]
    axes.set_yticks(places, labels, parse_math=False, fontsize=8)
    axes.set_ylim(max(len(places), 3) + 1.5, -0.6)
    _label(axes.xaxis, "standard deviations, or share of rows")
    axes.legend(loc="lower right", fontsize=8)


def _shares(axes: "Axes", report: Validation, pictures: Pictures) -> None:
    """Of very many modes, those that are worst off."""
    real, fake = np.array([[mode.real_share, mode.generated_share] for mode in report.modes]).T
    shown = np.sort(np.argsort(fake - real)[:_MOST_BARS])
    places = np.arange(len(shown))
    axes.bar(places - 0.2, real[shown], 0.4, color=DATA_COLOUR, label="data")
    axes.bar(places + 0.2, fake[shown], 0.4, color=FIT_COLOUR, label="generated")
    names = [report.modes[i].name.partition(" at (")[0][:12] for i in shown]
    crowded = sum(map(len, names)) > 36
    axes.set_xticks(
        places,
        names,
        rotation=90 if crowded else 0,
        fontsize=7 if crowded else 10,
        parse_math=False,
    )
    for index, label in zip(shown, axes.get_xticklabels(), strict=True):
        label.set_color("black" if report.modes[index].state == "covered" else _FAULT)
    axes.set(xlabel="mode", ylabel="share of the samples")
    axes.margins(y=0.2)
    axes.legend(ncols=2, loc="upper center")


def _critic(axes: "Axes", report: Validation, pictures: Pictures) -> None:
    assert report.critic
    grid = report.critic["grid"]
    axes.step(
        grid, report.critic["optimal_slope"], where="mid", color=OTHER_COLOUR, label="optimal"
    )
    axes.plot(grid, report.critic["slope"], color=FIT_COLOUR, label="critic")
    _label(axes.xaxis, pictures.guilty.label)
    axes.set_ylabel("slope")
    axes.legend()
