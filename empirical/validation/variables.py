"""The columns of two tables as variables: a number or a category for each row of each side.

A column with gaps gives a second variable, whether the cell is empty. A date gives its weekday and
its hour too, which are far finer than its spread.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from analytic.arrays import Floats, Indices
from analytic.files import Column
from analytic.text import printable
from empirical.validation.scale import Scale, precision

Aspect = Literal["number", "date", "level", "gap", "weekday", "hour"]

EMPTY = "(empty)"
_DAY, _HOUR = 86_400, 3600
_CALENDAR: dict[Aspect, tuple[str, ...]] = {
    # 1 January 1970 was a Thursday.
    "weekday": ("Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday"),
    "hour": tuple(f"{hour:02}:00" for hour in range(24)),
}
_LONGEST_NAME = 60
_MOST_CODES = 50  # steps in the range of a number that may stand for a category


@dataclass(frozen=True)
class _Variable:
    column: str  # the column's name, or its number from 1
    position: int
    label: str  # what sentences call it
    aspect: Aspect

    @property
    def key(self) -> tuple[int, Aspect]:
        return self.position, self.aspect


@dataclass(frozen=True)
class Number(_Variable):
    """A numeric column or a date, with NaN at a gap."""

    scale: Scale
    real: Floats
    ordered_real: Floats  # without gaps
    fake: Floats = field(default_factory=lambda: np.empty(0))
    ordered_fake: Floats = field(default_factory=lambda: np.empty(0))
    given: Floats = field(default_factory=lambda: np.empty(0))  # `fake` before any rounding
    rounded: float = 0.0  # the share of generated values that were put on the data's lattice

    @classmethod
    def of(cls, column: Column, position: int, label: str) -> "Number":
        ordered = _ordered(column.values)
        aspect: Aspect = "date" if column.kind == "date" else "number"
        return cls(column.name, position, label, aspect, Scale.of(ordered), column.values, ordered)

    @property
    def is_date(self) -> bool:
        return self.aspect == "date"

    def beside(self, column: Column, tolerance: float) -> "Number":
        fake, ordered, scale, rounded = column.values, _ordered(column.values), self.scale, 0.0
        scale = replace(scale, rounding=max(scale.rounding, precision(ordered) * abs(scale.centre)))
        if scale.step and len(ordered) and (share := self._rounded_share(ordered, tolerance)):
            fake, ordered, rounded = self._snapped(fake), self._snapped(ordered), share
        return replace(
            self, scale=scale, fake=fake, ordered_fake=ordered, given=column.values, rounded=rounded
        )

    def _rounded_share(self, ordered: Floats, tolerance: float) -> float:
        """Fractions are forgiven unless rounding would change the mean or the spread."""
        reach = self.scale.reach
        before, after = (self.scale.standard(x) for x in (ordered, self.scale.on_lattice(ordered)))
        share = np.mean(np.abs(after - before) > 0.01 * self.scale.step / self.scale.unit)
        before, after = before.clip(-reach, reach), after.clip(-reach, reach)
        change = math.hypot(after.mean() - before.mean(), after.std() - before.std())
        return float(share) if change <= tolerance else 0.0

    def _snapped(self, values: Floats) -> Floats:
        """On the lattice, and where the data has that point, equal to it in the last digit."""
        points, real, half = self.scale.on_lattice(values), self.ordered_real, self.scale.step / 2
        nearest = real[real.searchsorted(points - half).clip(max=len(real) - 1)]
        return np.where(np.abs(nearest - points) < half, nearest, points)

    def as_category(self) -> "Category | None":
        """A column of a few values on a lattice, if the generator keeps to that lattice too."""
        scale, real = self.scale, self.ordered_real
        if not scale.step or self.rounded or real[-1] - real[0] > _MOST_CODES * scale.step:
            return None
        count = round((real[-1] - real[0]) / scale.step) + 1
        levels = [self.show(real[0] + scale.step * place) for place in range(count)]
        columns = []
        for values in self.real, self.fake:
            places = np.rint((values - real[0]) / scale.step)
            # Values beyond the range are for the check of support.
            columns.append(Column(self.column, "category", places.clip(0, count - 1), levels))
        return Category.of(columns[0], self.position, self.label, "number").beside(columns[1], 0)

    def show(self, value: float) -> str:
        """A value, to a hundredth of the unit or better, whatever the offset."""
        if self.is_date and abs(value) < 1e12:
            unit = "D" if self.scale.unit > 10 * _DAY or self.scale.step >= _DAY else "s"
            return str(np.datetime64(round(value), "s").astype(f"M8[{unit}]")).replace("T", " ")
        if not self.scale.unit:
            return f"{value:.6g}"
        finest = min(self.scale.unit / 100, self.scale.step or math.inf)
        places = -math.floor(math.log10(finest) + 1e-9)
        return f"{round(value, places) + 0.0:.12g}"

    def show_spread(self, spread: float) -> str:
        return f"{spread / _DAY:.3g} days" if self.is_date else f"{float(f'{spread:.3g}'):g}"


@dataclass(frozen=True)
class Category(_Variable):
    """Codes into `levels`: the data's by falling share, then any that only the generator has."""

    levels: tuple[str, ...]
    known: int  # how many of the levels the data has
    real: Indices
    fake: Indices = field(default_factory=lambda: np.empty(0, np.intp))

    @classmethod
    def of(cls, column: Column, position: int, label: str, aspect: Aspect) -> "Category":
        codes, levels = _coded(column, aspect)
        counts = np.bincount(codes, minlength=len(levels))
        order = np.argsort(-counts, kind="stable")
        kept = tuple(levels[code] for code in order[: np.count_nonzero(counts)])
        if aspect in _CALENDAR:
            label = f"the {aspect} of {label}"
        return cls(column.name, position, label, aspect, kept, len(kept), order.argsort()[codes])

    def beside(self, column: Column, tolerance: float) -> "Category":
        codes, levels = _coded(column, self.aspect)
        places = {level: code for code, level in enumerate(self.levels)}
        recoded = np.zeros(len(levels), np.intp)
        for code in np.flatnonzero(np.bincount(codes)).tolist():
            recoded[code] = places.setdefault(levels[code], len(places))
        return replace(self, levels=tuple(places), fake=recoded[codes])

    def counts(self) -> tuple[Indices, Indices]:
        size = len(self.levels)
        return np.bincount(self.real, minlength=size), np.bincount(self.fake, minlength=size)

    def show(self, code: int) -> str:
        level = self.levels[code]
        if level == EMPTY:
            return "empty"
        return level if self.aspect == "number" else repr(level[:_LONGEST_NAME])


Variable = Number | Category


def real_variables(columns: Sequence[Column], named: bool) -> list[Variable]:
    """The data's side of each variable. `beside` adds a generator's."""
    variables: list[Variable] = []
    for position, column in enumerate(columns):
        is_numbered = not named or column.name.isdecimal()
        label = f"column {column.name}" if is_numbered else printable(column.name)[:_LONGEST_NAME]
        aspects: list[Aspect] = ["level"]
        if column.kind in ("number", "date"):
            number = Number.of(column, position, label)
            variables.append(number)
            aspects = ["gap"] if len(number.ordered_real) < len(number.real) else []
            if number.is_date and number.scale.unit > _DAY:
                has_time = bool((number.ordered_real % _DAY).any())
                aspects += ["weekday", "hour"] if has_time else ["weekday"]
        variables += [Category.of(column, position, label, aspect) for aspect in aspects]
    return variables


def _ordered(values: Floats) -> Floats:
    ordered = np.sort(values)
    return ordered[: ordered.searchsorted(np.nan)]


def _coded(column: Column, aspect: Aspect) -> tuple[Indices, Sequence[str]]:
    values, gaps = column.values, ~np.isfinite(column.values)
    levels: Sequence[str]
    if aspect == "gap":
        return gaps.astype(np.intp), ("filled", EMPTY)
    if aspect in _CALENDAR:
        levels = _CALENDAR[aspect]
        values = np.where(gaps, 0, values) // (_DAY if aspect == "weekday" else _HOUR) % len(levels)
    else:
        levels = ("false", "true") if column.kind == "boolean" else column.levels
    return np.where(gaps, len(levels), values).astype(np.intp), (*levels, EMPTY)
