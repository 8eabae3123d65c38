"""The one reversible encoding between a typed table and rows of numbers.

A column is a *choice* among a few values, as a one-hot group, and for all its other values a normal
*score* of their level. The choices of a category are its common levels, and those of a number its
heavy point masses. A gap is one more choice. An encoded row has the scores, then the groups.

A column that another one determines, such as a code and its name, is looked up and not encoded.
Keys and free text are not encoded either, since to generate them would be to copy them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from analytic.arrays import Floats, Indices, Numbers
from analytic.files import Column, Table
from empirical.training.tables.calendars import Calendar
from empirical.training.tables.marginal import LEAST_REPEATS, Marginal, is_discrete
from empirical.training.tables.rules import Rules

MAX_COLUMNS, MAX_WIDTH = 1000, 4096
_MOST_LEVELS = 64  # Rarer levels keep their shares, but are tied to other columns only as one.
_HEAVY = 0.2  # the share at which a number's point mass is a choice
# One column determines another if it does so on this many rows that could have shown otherwise.
_LEAST_EVIDENCE = 20
_GLIMPSE = 200  # rows, in which most pairs of columns already disagree
# Many values that each belong to a few rows may be people, and tying other columns to them would
# hand out their records.
_MANY_VALUES, _LEAST_SHARING = 100, 20

# From the place of a score in a row, and its values, to their levels in (0, 1).
ToLevels = Callable[[int, Floats], Floats]


@dataclass(frozen=True, eq=False)
class Variable:
    """A column, or one of a date's two parts."""

    choices: Floats  # NaN is a gap. With a marginal, "any other value" follows as a last choice.
    marginal: Marginal | None
    shares: Floats  # of the rows, for each choice

    @classmethod
    def of(cls, values: Floats, *, is_category: bool) -> "Variable":
        filled = values[~np.isnan(values)]
        distinct, counts = np.unique(filled, return_counts=True)
        if is_category:
            commonest = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
            if _may_be_people(counts):
                commonest = commonest[counts[commonest] >= _LEAST_SHARING]
            chosen = np.sort(distinct[commonest])
        else:
            chosen = distinct[counts >= max(_HEAVY * len(filled), LEAST_REPEATS)]
        others = filled[~np.isin(filled, chosen)]
        discrete = is_category or is_discrete(counts)
        marginal = Marginal.of(others, discrete=discrete) if len(others) else None
        sizes = np.array(
            [*counts[np.isin(distinct, chosen)], len(values) - len(filled), len(others)]
        )
        choices = np.append(chosen, np.nan) if len(filled) < len(values) else chosen
        return cls(choices, marginal, sizes[sizes > 0] / len(values))

    @property
    def options(self) -> int:
        return len(self.shares)

    def picks(self, values: Floats) -> Indices:
        picks = np.full(len(values), len(self.choices))
        for place, choice in enumerate(self.choices):
            picks[np.isnan(values) if np.isnan(choice) else values == choice] = place
        return picks


@dataclass(frozen=True, eq=False)
class Lookup:
    parent: int  # a column's place
    keys: Floats  # the parent's values in order, with NaN last
    values: Floats


@dataclass(frozen=True, eq=False)
class Coder:
    """How one column is made: from variables, or by a lookup. A key or free text has neither."""

    variables: tuple[Variable, ...] = ()
    calendar: Calendar | None = None
    lookup: Lookup | None = None


@dataclass(frozen=True, eq=False)
class Encoding:
    coders: tuple[Coder, ...]  # one for each column
    rules: Rules = field(default_factory=Rules)

    @classmethod
    def of(cls, table: Table, zones: Sequence[str | None] = ()) -> "Encoding":
        """`zones` has each column's time zone, where they are known."""
        _check(table)
        lookups, coders = _lookups(table.columns), []
        for place, column in enumerate(table.columns):
            if place in lookups or column.kind in ("key", "text"):
                coders.append(Coder(lookup=lookups.get(place)))
                continue
            filled = column.values[~np.isnan(column.values)]
            zone = zones[place] if zones else None
            calendar = Calendar.of(filled, zone) if column.kind == "date" else None
            is_category = column.kind in ("category", "boolean")
            parts = _parts(column.values, calendar)
            coders.append(
                Coder(tuple(Variable.of(p, is_category=is_category) for p in parts), calendar)
            )
        encoding = cls(tuple(coders))
        if not encoding.width:
            raise ValueError(
                "the table has nothing to learn: each column is constant, a key or free text; "
                "if that is wrong, name the columns' kinds with types"
            )
        if encoding.width > MAX_WIDTH:
            raise ValueError(
                f"the encoded table has {encoding.width} numbers in a row, and the limit is "
                f"{MAX_WIDTH}; choose fewer columns"
            )
        return encoding

    @property
    def variables(self) -> list[Variable]:
        return [variable for coder in self.coders for variable in coder.variables]

    @property
    def scores(self) -> int:
        return sum(variable.marginal is not None for variable in self.variables)

    @property
    def groups(self) -> Indices:
        return np.array([v.options for v in self.variables if v.options > 1], np.intp)

    @property
    def shares(self) -> Floats:
        """The mean of each one-hot entry."""
        return np.array([share for v in self.variables if v.options > 1 for share in v.shares])

    @property
    def outline(self) -> list[Any]:
        """What each entry of a row stands for."""
        return [[(_plain(v.choices), v.options) for v in coder.variables] for coder in self.coders]

    @property
    def width(self) -> int:
        return self.scores + int(self.groups.sum())

    def encode(self, columns: Sequence[Floats]) -> Numbers:
        """Rows, from each column's `values`. A score that is not needed is noise."""
        n, rng = len(columns[0]), np.random.default_rng(0)
        rows = np.zeros((n, self.width), np.float32)
        parts = (
            part
            for column, coder in zip(columns, self.coders, strict=True)
            if coder.variables
            for part in _parts(column, coder.calendar)
        )
        for values, (variable, score, group) in zip(parts, self._layout(), strict=True):
            picks = variable.picks(values)
            if picks.max() >= variable.options:
                raise ValueError("these rows have a value that the table never had")
            if variable.options > 1:
                rows[np.arange(n), group.start + picks] = 1
            if variable.marginal:
                levels, is_other = rng.uniform(size=n), picks == len(variable.choices)
                levels[is_other] = variable.marginal.level(values[is_other], rng)
                rows[:, score] = ndtri(levels)
        return rows

    def decode(self, rows: Numbers, to_levels: ToLevels | None = None) -> list[Floats]:
        """Each column's `values`, as a `Table` has them.

        Without `to_levels`, the scores are taken to be standard normal, as `encode` makes them.
        """
        to_levels = to_levels or (lambda _, scores: ndtr(scores))
        parts = (_decoded(*each, rows, to_levels) for each in self._layout())
        columns = []
        for coder in self.coders:
            values = next(parts) if coder.variables else np.zeros(len(rows))
            if coder.calendar:
                filled = ~np.isnan(values)
                values[filled] = coder.calendar.joined(values[filled], next(parts)[filled])
            columns.append(values)
        for place, coder in enumerate(self.coders):
            if lookup := coder.lookup:
                columns[place] = lookup.values[lookup.keys.searchsorted(columns[lookup.parent])]
        return columns

    def used_scores(self, rows: Numbers) -> Iterator[Numbers]:
        """Each score, in the rows whose choice calls for it."""
        for variable, score, group in self._layout():
            if variable.marginal:
                used = rows[:, group.stop - 1] > 0.5 if variable.options > 1 else slice(None)
                yield rows[used, score]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self, dict_factory=lambda pairs: {name: _plain(x) for name, x in pairs})

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Encoding":
        def built(kind: Any, fields: dict[str, Any] | None) -> Any:
            arrays = {k: np.array(v, float) for k, v in (fields or {}).items() if type(v) is list}
            return fields and kind(**fields | arrays)

        def coder(variables: Any, calendar: Any, lookup: Any) -> Coder:
            each = (v | {"marginal": built(Marginal, v["marginal"])} for v in variables)
            own = tuple(built(Variable, fields) for fields in each)
            return Coder(own, built(Calendar, calendar), built(Lookup, lookup))

        return cls(tuple(coder(**fields) for fields in stored["coders"]), Rules(**stored["rules"]))

    def _layout(self) -> Iterator[tuple[Variable, int, slice]]:
        """Each variable, with the places that its score and its group have if it has them."""
        score, start = 0, self.scores
        for variable in self.variables:
            stop = start + (variable.options if variable.options > 1 else 0)
            yield variable, score, slice(start, stop)
            score, start = score + (variable.marginal is not None), stop


def _decoded(
    variable: Variable, score: int, group: slice, rows: Numbers, to_levels: ToLevels
) -> Floats:
    picks = rows[:, group].argmax(axis=1) if variable.options > 1 else np.zeros(len(rows), np.intp)
    values = np.append(variable.choices, np.nan)[picks]
    if variable.marginal:
        is_other = picks == len(variable.choices)
        levels = to_levels(score, rows[is_other, score].astype(np.float64))
        values[is_other] = variable.marginal.quantile(levels)
    return values


def _parts(values: Floats, calendar: Calendar | None) -> list[Floats]:
    if not calendar:
        return [values]
    filled, counts = ~np.isnan(values), values.copy()
    counts[filled], seen = calendar.split(values[filled])
    # The count alone says where the gaps are. There the time is any that was seen.
    times = np.resize(seen, len(values))
    times[filled] = seen
    return [counts, times]


def _may_be_people(counts: Indices) -> bool:
    return len(counts) >= _MANY_VALUES and bool(np.median(counts) < _LEAST_SHARING)


def _lookups(columns: Sequence[Column]) -> dict[int, Lookup]:
    """The columns that a discrete one determines, by place."""
    found: dict[int, Lookup] = {}
    coded = {}
    for place, column in enumerate(columns):
        keys, first, codes, counts = np.unique(column.values, True, True, True)
        if column.kind not in ("key", "text") and 1 < len(keys) <= len(codes) - _LEAST_EVIDENCE:
            coded[place] = keys, first, codes, counts
    # A finer column comes first, and so determines all that its own children would.
    ranked = sorted(coded, key=lambda i: (-len(coded[i][0]), columns[i].kind != "category"))
    for rank, parent in enumerate(ranked):
        keys, first, codes, counts = coded[parent]
        kind = columns[parent].kind
        is_closed = kind != "number" or is_discrete(counts[~np.isnan(keys)])
        if parent in found or kind == "date" or not is_closed or _may_be_people(counts):
            continue
        for child in ranked[rank + 1 :]:
            own = coded[child][2]
            implied = own[first]
            if child in found or (implied[codes[:_GLIMPSE]] != own[:_GLIMPSE]).any():
                continue
            # Repeats of the child's commonest value could agree by chance.
            repeats = np.bincount(implied, counts - 1)
            if repeats.sum() - repeats.max() >= _LEAST_EVIDENCE and (implied[codes] == own).all():
                found[child] = Lookup(parent, keys, columns[child].values[first])
    return found


def _check(table: Table) -> None:
    if table.n < 2:
        raise ValueError("data has one sample; at least two are needed")
    if len(table.columns) > MAX_COLUMNS:
        raise ValueError(
            f"the table has {len(table.columns)} columns, and the limit is {MAX_COLUMNS}; choose "
            "fewer, or train on its numbers as an array with encode=False"
        )
    for column in table.columns:
        if np.isinf(column.values).any():
            row = int(np.isinf(column.values).argmax()) + 1
            raise ValueError(
                f"column {column.name!r} is infinite in row {row}, counting from 1; correct it, or "
                "leave the cell empty"
            )


def _plain(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    return [None if np.isnan(number) else number for number in value.tolist()]
