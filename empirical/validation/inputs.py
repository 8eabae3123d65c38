"""The data and a generator's samples as typed tables, with their columns lined up."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analytic.arrays import Indices
from analytic.files import Column, Kind, Table, as_table, read_table
from analytic.files.names import entries_of, find_columns, listed, name_key, quoted
from analytic.inputs import LARGEST_VALUE, matched, real_array, refuse_values
from analytic.text import printable
from empirical.validation.findings import Finding, Rank
from empirical.validation.groups import Groups
from empirical.validation.variables import EMPTY

MOST_CLASSES = 10_000
_UNJUDGED = {"key": "a key", "text": "free text"}


@dataclass(frozen=True)
class Classes:
    """The class of each real row, as an index into the sorted names."""

    names: Sequence[str]
    of_row: Indices
    column: Column  # the same, as a category
    codes: Indices  # the same, as a model embeds them


@dataclass(frozen=True)
class Data:
    """The real table, and what each of its columns is for.

    Attributes:
        columns: Those that a generator must give. The label is not among them.
        set_aside: The others by name, each with the reason.
        source: What the caller passed.
    """

    table: Table
    columns: tuple[Column, ...]
    set_aside: Mapping[str, str]
    classes: Classes | None
    groups: Groups | None
    group_column: str | None
    remarks: tuple[str, ...]
    source: Any

    @classmethod
    def of(
        cls,
        data: Any,
        *,
        columns: Sequence[str | int],
        ignore: Sequence[str | int],
        types: Mapping[str, Kind],
        names: Sequence[str] | None,
        labels: Any,
        groups: Any,
        numbers_only: bool,
        layout: Mapping[str, Any],
    ) -> "Data":
        roles = {"the label": labels, "the groups": groups}
        roles = {role: name for role, name in roles.items() if isinstance(name, str)}
        wanted = entries_of(columns)
        if same := {*wanted} & {*roles.values()}:
            raise ValueError(f"columns and labels or groups name the same column, {same.pop()!r}")
        kinds = {**types, **dict.fromkeys(roles.values(), "category")}
        wanted += roles.values() if wanted else []
        table = open_table(data, "data", layout, columns=wanted, types=kinds, names=names)
        if table.n == 1 and not table.named and not roles:
            # One sample of anything cannot be validated against, so this is a row vector.
            table = as_table(np.concatenate([column.values for column in table.columns]))
        named = {role: _column(table, name) for role, name in roles.items()}
        aside = {c.name: _UNJUDGED[c.kind] for c in table.columns if c.kind in _UNJUDGED}
        if numbers_only:
            others = (c for c in table.columns if c.kind not in ("number", "boolean", *_UNJUDGED))
            aside |= {column.name: "not a number, as a family needs" for column in others}
        aside |= {_column(table, name).name: "left out" for name in entries_of(ignore)}
        aside |= {column.name: role for role, column in named.items()}
        judged = tuple(column for column in table.columns if column.name not in aside)
        if not judged:
            said = listed([f"{quoted(name)} is {why}" for name, why in aside.items()], most=6)
            raise ValueError(f"the data has no column to judge: {said}; give a column's type")
        remarks = [*table.notes]
        for column in judged:
            if np.any(np.abs(column.values) > LARGEST_VALUE):
                values = np.where(np.isnan(column.values), 0, column.values)
                refuse_values(values, f"column {quoted(column.name)} of the data")
        label = named.get("the label") or _beside_rows(labels, "labels", table.n)
        group = named.get("the groups") or _beside_rows(groups, "groups", table.n)
        found = cls(
            table,
            judged,
            aside,
            _classes(label, table.n, labels) if label else None,
            groups_of(group) if group else None,
            group.name if group and "the groups" in named else None,
            tuple(remarks),
            data,
        )
        return found._complete_numbers() if numbers_only else found

    def _complete_numbers(self) -> "Data":
        complete = ~np.any([np.isnan(column.values) for column in self.columns], axis=0)
        if not complete.any():
            raise ValueError("every row of the data has a gap; choose the fuller columns")
        columns = tuple(Column(c.name, "number", c.values[complete]) for c in self.columns)
        skipped = self.table.n - int(complete.sum())
        remark = f"{skipped} real rows with a gap were left out, since a family has none"
        groups = self.groups and replace(self.groups, ids=self.groups.ids[complete])
        remarks = (*self.remarks, remark) if skipped else self.remarks
        return replace(self, columns=columns, groups=groups, remarks=remarks)

    @property
    def n(self) -> int:
        return len(self.columns[0].values)


@dataclass(frozen=True)
class Generated:
    """A generator's table, without the rows that hold what no real row could.

    Attributes:
        columns: One for each of the data's, or None where the generator lacks it.
        kept: The rows of the table that they hold.
    """

    table: Table
    columns: tuple[Column | None, ...]
    label: Column | None
    groups: Groups | None
    kept: Indices
    findings: tuple[Finding, ...]

    @classmethod
    def of(
        cls,
        samples: Any,
        data: Data,
        noun: str,
        layout: Mapping[str, Any],
        *,
        columns: Sequence[str | int] = (),
        labels: Any = None,
    ) -> "Generated":
        """`noun` is what messages call the samples. `columns` picks theirs, in the data's order."""
        table, by_name, remarks = _lined_up(samples, data, noun, layout, columns)
        own = [by_name.get(column.name) for column in data.columns]
        label = _beside_rows(labels, "generated_labels", table.n, data.classes)
        if data.classes and not label and data.classes.column.name in data.set_aside:
            label = by_name.get(data.classes.column.name)
        findings = [Finding("reading", remark, "remark") for remark in (*table.notes, *remarks)]
        if lacking := [c.name for c, found in zip(data.columns, own, strict=True) if not found]:
            message = (
                f"the generator lacks the column{'s' if lacking[1:] else ''} "
                f"{listed([*map(printable, lacking)], most=6)}; if that is meant, leave "
                f"{'them' if lacking[1:] else 'it'} out of the data's"
            )
            findings.append(Finding("columns", message, rank=Rank.INVALID, columns=(*lacking,)))
        if len(lacking) == len(own):
            raise ValueError(f"{noun} have none of the data's columns to judge; choose the columns")
        broken, finding = _broken_rows(data, own, table.n)
        kept, group = np.flatnonzero(~broken), by_name.get(data.group_column or "")
        if broken.any():
            label, group, *own = (
                c and replace(c, values=c.values[kept]) for c in (label, group, *own)
            )
        groups = groups_of(group) if group and len(kept) else None
        return cls(table, tuple(own), label, groups, kept, (finding, *findings))


def open_table(
    source: Any,
    noun: str,
    layout: Mapping[str, Any],
    *,
    names: Sequence[str] | None = None,
    **options: Any,
) -> Table:
    """A file, a frame, a mapping of columns or an array. `options` are those of `as_table`."""
    if isinstance(source, str | os.PathLike):
        table = read_table(source, **options, **layout)
    else:
        is_typed = hasattr(type(source), "dtypes") or hasattr(type(source), "to_frame")
        is_typed |= isinstance(source, np.ndarray) and source.dtype.kind in "VUSTMO"
        if not (is_typed or isinstance(source, Mapping)):
            array = real_array(source, noun)
            if not array.ndim:
                raise ValueError(f"{noun} is a single number; pass a list or an array")
            source = array.view(np.uint8) if array.dtype == bool else array
        table = as_table(source, **options)
    if names is None:
        return table
    if len(names) != len(table.columns):
        raise ValueError(
            f"there are {len(names)} names for {len(table.columns)} columns; pass one for each"
        )
    renamed = (replace(c, name=str(name)) for c, name in zip(table.columns, names, strict=True))
    return replace(table, columns=tuple(renamed), named=True)


def groups_of(column: Column) -> Groups:
    """A row without a group is one of its own."""
    values = column.values
    ids = np.where(np.isnan(values), len(column.levels) + np.arange(len(values)), values)
    return Groups(ids.astype(np.intp), "the groups given")


def _column(table: Table, name: str) -> Column:
    return table.columns[find_columns(table.names, [name])[0]]


def _beside_rows(values: Any, name: str, n: int, like: Classes | None = None) -> Column | None:
    """An array with an entry for each row, as a category."""
    if values is None:
        return None
    array = np.asarray(values.cpu() if hasattr(type(values), "cpu") else values).squeeze()
    if array.shape != (n,):
        raise ValueError(f"{name} has shape {array.shape}; pass one for each of the {n} rows")
    if name == "generated_labels" and not like:
        raise ValueError("generated_labels needs the data's labels too")
    model = Table((replace(like.column, name="label"),), n, True, name, ()) if like else None
    return as_table({"label": array}, types={"label": "category"}, like=model).columns[0]


def _classes(column: Column, n: int, given: Any) -> Classes:
    levels = [*column.levels, EMPTY] if np.isnan(column.values).any() else [*column.levels]
    if len(levels) > min(MOST_CLASSES, n // 2):
        raise ValueError(f"labels has {len(levels)} classes for {n} rows; pass classes, not values")
    codes = np.where(np.isnan(column.values), len(column.levels), column.values).astype(np.intp)
    try:
        order = np.argsort([*map(float, levels)])
    except ValueError:
        order = np.arange(len(levels))
    # A pandas category has codes of its own, and whole numbers are theirs.
    of_row, own = order.argsort()[codes], getattr(getattr(given, "cat", given), "codes", None)
    if all(level.isdecimal() and len(level) < 10 for level in levels):
        own = np.array([*map(int, levels)])[codes]
    names = [printable(levels[i])[:60] for i in order]
    return Classes(names, of_row, column, of_row if own is None else np.asarray(own, np.intp))


def _lined_up(
    samples: Any, data: Data, noun: str, layout: Mapping[str, Any], chosen: Sequence[str | int]
) -> tuple[Table, dict[str, Column], list[str]]:
    """The table, its columns under the data's names, and remarks on how they were matched."""
    matched(_shaped(samples), _shaped(data.source))
    real = data.table
    table = open_table(samples, noun, layout, columns=chosen, like=real)
    if table.n == 1 == len(real.columns) and not table.named:
        table = as_table(np.concatenate([column.values for column in table.columns]), like=real)
    own = {name_key(c.name): c for c in table.columns} | {c.name: c for c in table.columns}
    pairs = {c.name: own.get(c.name) or own.get(name_key(c.name)) for c in real.columns}
    by_name = {name: column for name, column in pairs.items() if column}
    if real.named and table.named and by_name and not chosen:
        used = {column.name for column in by_name.values()}
        extra = listed([quoted(name) for name in table.names if name not in used], most=6)
        return table, by_name, [f"not judged, as the data lacks them: {extra}"] if extra else []
    numeric = tuple(c for c in data.columns if c.kind in ("number", "boolean"))
    choices = real.columns, data.columns, numeric
    targets = next((columns for columns in choices if len(columns) == len(table.columns)), None)
    if targets is None and not (real.named or table.named) and real.names[-1] != str(len(pairs)):
        # The data's columns were chosen by number, from an array as wide as this one.
        targets = real.columns if len(by_name) == len(pairs) else None
        table = replace(table, columns=tuple(by_name.values())) if targets else table
    if targets is None:
        raise ValueError(
            f"{noun} have {len(table.columns)} columns and the data has {len(data.columns)}; pass "
            "shapes (m, d) and (n, d), or choose the columns"
        )
    if any(a.kind != b.kind for a, b in zip(table.columns, targets, strict=True)):
        like = replace(real, columns=targets, named=False)
        table = open_table(samples, noun, layout, columns=chosen, like=like)
    in_order = real.named and table.named and not chosen
    remarks = ["the two tables share no column names, so columns are matched in order"]
    by_name = {c.name: found for c, found in zip(targets, table.columns, strict=True)}
    return table, by_name, remarks if in_order else []


def _shaped(source: Any) -> Any:
    """Something with the shape of the samples, if they have more axes than a table."""
    if isinstance(source, str | os.PathLike) and os.fspath(source).endswith(".npy"):
        try:
            return np.load(source, mmap_mode="r")
        except (OSError, ValueError, EOFError):
            return None  # The reader says what is wrong with it.
    return source if getattr(source, "ndim", 0) > 2 else None


def _broken_rows(data: Data, columns: list[Column | None], m: int) -> tuple[Any, Finding]:
    """Rows with infinity, or with a gap where the data has none at all."""
    has_gaps = any(np.isnan(column.values).any() for column in data.columns)
    broken, names = np.zeros(m, bool), []
    for real, column in zip(data.columns, columns, strict=True):
        if column:
            size = np.abs(column.values)
            own = size > LARGEST_VALUE if has_gaps else ~(size <= LARGEST_VALUE)
            if own.any():
                broken |= own
                names.append(real.name)
    message = (
        f"{np.count_nonzero(broken)} of {m} samples hold {'' if has_gaps else 'NaN or '}infinity"
    )
    if not names:
        return broken, Finding("finite", message, "clear")
    labels = [printable(name) if data.table.named else f"column {name}" for name in names]
    message += f", in {listed(labels, most=3)}"
    return broken, Finding("finite", message, rank=Rank.INVALID, columns=tuple(names))
