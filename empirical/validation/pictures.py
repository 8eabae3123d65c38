"""The little of the samples that the plots and the page need, so that a report holds no data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from analytic.arrays import Floats, Numbers
from analytic.files import Table
from empirical.validation.checks.evidence import Evidence
from empirical.validation.findings import Finding
from empirical.validation.gap import Judged
from empirical.validation.samples import Samples
from empirical.validation.variables import Category, Number, Variable
from empirical.validation.views.view import names_of

BINS_OF_MAP = 6
_BINS, _LEVELS_SHOWN = 32, 12
_QUANTILES = (np.arange(400) + 0.5) / 400
_POINTS, _AXIS_ROWS, _WIDEST_MAP = 3000, 500, 600
_VIEWS_SHOWN, _COPIES_SHOWN = 8, 10


@dataclass(frozen=True)
class Histogram:
    """Each side's share in some bins between `edges`, or in some `levels`."""

    label: str
    real: Floats
    fake: Floats
    edges: Floats | None = None
    levels: tuple[str, ...] = ()
    is_date: bool = False
    ends: tuple[str, str] = ("", "")  # the first and the last edge, as text

    @classmethod
    def of(cls, variable: Variable) -> "Histogram":
        if isinstance(variable, Category):
            real, fake = (counts / counts.sum() for counts in variable.counts())
            # The commonest levels, and those that are furthest off for their size.
            weight = np.maximum(real, fake) + (real - fake) ** 2 / (real + fake) * 10
            shown = np.sort(np.argsort(-weight, kind="stable")[:_LEVELS_SHOWN])
            levels = tuple(variable.levels[code] for code in shown)
            return cls(variable.label, real[shown], fake[shown], levels=levels)
        scale, x, y = variable.scale, variable.ordered_real, variable.ordered_fake
        found = cls.of_values(variable.label, x, y, scale.step, scale.centre)
        assert found.edges is not None
        ends = variable.show(found.edges[0]), variable.show(found.edges[-1])
        return cls(found.label, found.real, found.fake, found.edges, (), variable.is_date, ends)

    @classmethod
    def of_values(
        cls, label: str, x: Numbers, y: Numbers, step: float = 0.0, origin: float = 0.0
    ) -> "Histogram":
        """From sorted values. On a lattice, each bin holds equally many of its points."""
        low, high = span(x, y)
        edges = np.linspace(low, high, _BINS + 1)
        if step:
            first = origin + step * (np.ceil((low - origin) / step) - 0.5)
            width = step * np.ceil((high - low) / _BINS / step)
            edges = first + width * np.arange(max(np.ceil((high - first) / width), 1) + 1)
        return cls(label, _shares(x, edges), _shares(y, edges), edges)


@dataclass(frozen=True)
class Scatter:
    """Some rows in a plane, with a point for each mode. An axis with `levels` holds their codes."""

    real: Floats
    fake: Floats
    labels: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    is_date: tuple[bool, ...]
    modes: Floats | None = None


@dataclass(frozen=True)
class Sheet:
    """Some images side by side, as bytes of shape (height, width, 3)."""

    title: str
    note: str
    pixels: Numbers


@dataclass(frozen=True)
class Pictures:
    """What there is to draw.

    Attributes:
        guilty: The view that the diagnosis starts with, or else the worst.
        optimum: For one column with a family, the optimum's shares in the bins of `guilty`.
        quantiles: For one column, the reference's and the generator's.
        views: The worst views, each with its difference and the limit of chance.
        binned: For the map of dependence, each side's rows (rows, columns) as a few bins.
        copies: The header, and then each copied row followed by its source.
    """

    guilty: Histogram
    optimum: Floats | None
    quantiles: Floats | None
    scatter: Scatter | None
    views: tuple[tuple[str, float, float], ...]
    columns: Mapping[str, Histogram]
    binned: tuple[Numbers, Numbers]
    binned_labels: tuple[str, ...]
    copies: tuple[Sequence[str], ...]
    sheets: tuple[Sheet, ...] = ()

    @classmethod
    def of(
        cls,
        evidence: Evidence,
        diagnosis: Sequence[Finding],
        fields: Mapping[str, Any],
        data: Table,
    ) -> "Pictures":
        samples, judged = evidence.samples, evidence.judged
        columns = {v.column: Histogram.of(v) for v in reversed(samples.variables)}
        shown, view = _at_fault(evidence, diagnosis)
        optimum = quantiles = None
        if len(shown) != 1 and view and view.view.values:
            x, y = map(np.sort, view.view.values)
            is_grid = view.view.kind == "score" and shown
            guilty = Histogram.of_values(
                f"a score of {view.view.name}" if is_grid else view.view.name, x, y
            )
        else:
            guilty = Histogram.of((shown or samples.variables)[0])
        if len(judged.variables) == 1 == len(judged.numbers) and guilty.edges is not None:
            sides = judged.numbers[0].ordered_real, judged.numbers[0].ordered_fake
            quantiles = np.array([side[(_QUANTILES * len(side)).astype(int)] for side in sides])
            if evidence.has_family:
                guilty = columns[samples.variables[0].column]
                optimum = _shares(sides[0], guilty.edges)
        views: dict[str, tuple[str, float, float]] = {}
        for one in evidence.gap.views[: 4 * _VIEWS_SHOWN]:
            views.setdefault(one.view.name, (one.view.name, one.observed, one.noise))
        return cls(
            guilty,
            optimum,
            quantiles,
            _scatter(samples, shown, [mode.centre for mode in fields.get("modes", ())]),
            tuple(views.values())[:_VIEWS_SHOWN],
            columns,
            *_binned(samples),
            _copied_rows(evidence, fields.get("copies"), data),
        )


def _shares(ordered: Numbers, edges: Any) -> Floats:
    return np.diff(ordered.searchsorted(edges)) / max(len(ordered), 1)


def span(real: Numbers, fake: Numbers) -> tuple[float, float]:
    """From sorted values: nearly all of the data, and the bulk of the generated samples."""
    ends = [
        float(side[index])
        for side, tail in ((real, 1000), (fake, 100))
        for index in ((len(side) // tail, -1 - len(side) // tail) if len(side) else ())
    ]
    low, high = min(ends, default=0.0), max(ends, default=0.0)
    margin = max(0.04 * (high - low), 1e-9 * abs(low)) or 1
    return low - margin, high + margin


def _at_fault(
    evidence: Evidence, diagnosis: Sequence[Finding]
) -> tuple[tuple[Variable, ...], Judged | None]:
    """The variables that the diagnosis starts with, and its view if it has one."""
    views = evidence.gap.views
    if diagnosis:
        first = diagnosis[0]
        for one in views:
            if any(first.message.startswith(finding.message) for finding in one.view.findings):
                return one.view.variables, one
        if first.cause == "dependence" and len(first.columns) == 2:
            pair = {
                v.column: v
                for v in reversed(evidence.samples.variables)
                if v.column in first.columns
            }
            same = (
                one
                for one in views
                if names_of(one.view.variables) in (first.columns, first.columns[::-1])
            )
            return tuple(pair.values()), next(same, None)
        named = [v for v in evidence.samples.variables if v.column in first.columns[:1]]
        gaps = [
            v for v in named if isinstance(v, Category) and first.cause in ("missing", "shares")
        ]
        if named:
            return (max(gaps, key=lambda v: v.label in first.message) if gaps else named[0],), None
    return (views[0].view.variables, views[0]) if views else ((), None)


def _scatter(
    samples: Samples, shown: Sequence[Variable], centres: Sequence[Sequence[float]]
) -> Scatter | None:
    """The pair at fault, or else the only two numeric columns, or else two principal axes."""
    numbers = sorted(samples.numbers, key=lambda number: number.position)
    pair = [v for v in samples.variables if v.key in [one.key for one in shown[:2]]]
    if len(pair) < 2 and len(numbers) > 2:
        return _principal_plane(samples, numbers, centres)
    pair = pair if len(pair) == 2 else [*numbers]
    if len(pair) < 2:
        return None
    real = np.array([v.real[samples.real.rows[:_POINTS]] for v in pair], np.float64).T
    fake = np.array([v.fake[samples.fake.rows[:_POINTS]] for v in pair], np.float64).T
    places = [i for v in pair for i, number in enumerate(numbers) if number is v]
    return Scatter(
        real,
        fake,
        tuple(v.label for v in pair),
        tuple(v.levels if isinstance(v, Category) else () for v in pair),
        tuple(isinstance(v, Number) and v.is_date for v in pair),
        np.array(centres)[:, places] if len(centres) and len(places) == 2 else None,
    )


def _principal_plane(
    samples: Samples, numbers: list[Number], centres: Sequence[Sequence[float]]
) -> Scatter:
    real, fake = (samples.reduced(s.numbers[:_POINTS]) for s in (samples.real, samples.fake))
    origin = real.mean(axis=0)
    few = (real[:_AXIS_ROWS] - origin).astype(np.float64)
    plane = np.linalg.eigh(few.T @ few)[1][:, :-3:-1]
    modes = None
    if len(centres):
        by_position = dict(zip((n.position for n in numbers), np.array(centres).T, strict=True))
        scaled = np.array([n.scale.compressed(by_position[n.position]) for n in samples.numbers]).T
        modes = (samples.reduced(scaled.astype(np.float32)) - origin) @ plane
    labels = "principal axis 1", "principal axis 2"
    return Scatter(
        (real - origin) @ plane, (fake - origin) @ plane, labels, ((), ()), (False, False), modes
    )


def _binned(samples: Samples) -> tuple[tuple[Numbers, Numbers], tuple[str, ...]]:
    """A number's bin is its half unit between ±1, and a level's its rank by share."""
    ordered = samples.ordered
    chosen = sorted(range(len(ordered)), key=lambda i: ordered[i].position)[:_WIDEST_MAP]
    chosen = [i for i in chosen if ordered[i].aspect in ("number", "date", "level")]
    sides = []
    for side in samples.real, samples.fake:
        numbers = (2 * side.numbers[:_POINTS] + 3).clip(0, BINS_OF_MAP - 1).astype(np.int8)
        sides.append(
            np.hstack([numbers, side.codes[:_POINTS].clip(0, BINS_OF_MAP - 1).astype(np.int8)])[
                :, chosen
            ]
        )
    return (sides[0], sides[1]), tuple(ordered[i].label for i in chosen)


def _copied_rows(
    evidence: Evidence, copies: Mapping[str, Any] | None, data: Table
) -> tuple[Sequence[str], ...]:
    if not copies or data.n != evidence.samples.real.size:
        return ()
    rows, sources = copies["rows"][:_COPIES_SHOWN], copies["sources"][:_COPIES_SHOWN]
    kept = evidence.generated.kept.searchsorted(rows).tolist()
    by_name = {column.name: column for column in data.columns}
    positions = {v.column: v.position for v in evidence.samples.variables[:_BINS]}
    fakes = (*evidence.generated.columns, evidence.generated.label)
    pairs = [(by_name[n], own) for n, i in positions.items() if n in by_name and (own := fakes[i])]
    real = zip(*(column.display(sources) for column, _ in pairs), strict=True)
    fake = zip(*(column.display(kept) for _, column in pairs), strict=True)
    lines = [("row", *(column.name for column, _ in pairs))]
    for row, source, copy, original in zip(rows, sources, fake, real, strict=True):
        lines += [(f"generated {row + 1}", *copy), (f"real {source + 1}", *original)]
    return tuple(lines)
