"""A table of numbers, categories, booleans, dates, free text and keys, from any source."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from analytic.files.arrays import ArrayGrid, Arrays, choose_array
from analytic.files.formats import load_file
from analytic.files.grid import Field, Grid
from analytic.files.kinds import Column, Kind, Typing
from analytic.files.memory import by_column, grid_of
from analytic.files.names import counted, entries_of, find_columns, listed, name_key
from analytic.files.request import Options, header_hints, naming_source

_LIST = r"\[\s*(?:(?:[-+.\deE]+|nan|-?inf)[,\s]*)+\]"


@dataclass(frozen=True, eq=False)
class Table:
    """Typed columns of one length.

    Attributes:
        columns: Each `Column`, in the source's order or the order asked for.
        n: The number of rows.
        named: Whether the source had names for its columns.
        source: The file, or a word for data in memory.
        notes: What was left out or interpreted.
    """

    columns: tuple[Column, ...]
    n: int
    named: bool
    source: str
    notes: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def __getitem__(self, name: str) -> Column:
        return self.columns[find_columns(self.names, [name])[0]]

    def display(self, rows: Sequence[int]) -> list[list[str]]:
        """The cells of a few rows as text: one list for each row, with "" at a gap."""
        return [[*row] for row in zip(*(c.display(rows) for c in self.columns), strict=True)]


def read_table(
    path: str | os.PathLike[str],
    *,
    columns: Sequence[str | int] = (),
    types: Mapping[str, Kind] | None = None,
    like: Table | None = None,
    na: Sequence[str] = (),
    sheet: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Table:
    """Read a file as a typed table. No row is dropped for a gap.

    Args:
        path: A file in any of the formats of docs/files.md, or "-" for standard input.
        columns: Names, numbers from 1, lists such as "a,b" or ranges such as "2-5". By default,
            all but row labels.
        types: The kind of any column, by name or number, in place of the one recognised.
        like: The real data, when this file holds a generator's samples. Columns take its kinds
            and conventions by name, or by position if the two share no name.
        na: More codes for a missing value.
        sheet: The sheet of a workbook, by name or number from 1.
        delimiter: One character, "tab", or "space" for any run of spaces and tabs.
        decimal: The decimal mark, "." or ",".
        encoding: The encoding of text, such as "cp932".

    Raises:
        ValueError, TypeError: With the cause, the remedy and the row.

    Example:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "visits.csv")
        ...     _ = path.write_text("id,day,ward,fee\\n7,2024-01-31,3,$5\\n9,2024-02-01,?,$8\\n")
        ...     table = read_table(path, types={"ward": "category"})
        >>> [column.kind for column in table.columns]
        ['key', 'date', 'category', 'number']
        >>> table.display([1])
        [['9', '2024-02-01', '', '8']]
    """
    entries = entries_of(columns)
    options = Options(header_hints(entries), na, sheet, delimiter, decimal, encoding, True, True)
    with naming_source(os.fsdecode(path)) as source:
        content = load_file(os.fsdecode(path), options)
        if not isinstance(content, Grid):
            content, entries = _array_grid(content, entries)
        return _table(content, entries, types or {}, like, options, source)


def as_table(
    data: Any,
    *,
    types: Mapping[str, Kind] | None = None,
    like: Table | None = None,
    columns: Sequence[str | int] = (),
    na: Sequence[str] = (),
    decimal: str | None = None,
) -> Table:
    """The table that `read_table` would give for the same data in a file, with the same options.

    Args:
        data: A pandas or polars frame or series, a structured array, a mapping of names to
            columns, or an array of numbers with one sample in each row.

    Example:
        >>> table = as_table({"sex": ["m", "f", None], "age": [39, 50, 38]})
        >>> table["sex"].levels, table["sex"].values.tolist()
        (('f', 'm'), [1.0, 0.0, nan])
    """
    options = Options(na=na, decimal=decimal)
    return _table(grid_of(data), entries_of(columns), types or {}, like, options, "data in memory")


def _array_grid(arrays: Arrays, entries: list[str]) -> tuple[Grid, list[str]]:
    notes: list[str] = []
    if choice := choose_array(arrays, entries):
        name, entries, notes = choice
        arrays = {"": arrays[name]}
    grid = ArrayGrid.of({name: by_column(array) for name, array in arrays.items()}, flatten=True)
    grid.notes += notes
    return grid, entries


def _table(
    grid: Grid,
    entries: Sequence[str],
    types: Mapping[str, Kind],
    like: Table | None,
    options: Options,
    source: str,
) -> Table:
    given: dict[int, Kind] = {}
    for name, kind in types.items():
        if kind not in get_args(Kind):
            raise ValueError(f"a column's type is one of {listed(get_args(Kind))}, not {kind!r}")
        # A generator may lack a column of the data.
        if like is None or name_key(str(name)) in map(name_key, grid.names) or not any(grid.names):
            given |= dict.fromkeys(find_columns(grid.names, [str(name)]), kind)
    positions = find_columns(grid.names, entries) if entries else _besides_labels(grid, given, like)
    if not positions:
        raise ValueError("there are no columns of data")
    models = dict(zip(positions, _counterparts(grid, positions, like), strict=True))
    kinds = {i: model.kind for i, model in models.items() if model} | given
    named = any(grid.names[i] for i in positions)
    find_keys = named or not isinstance(grid, ArrayGrid)
    fields = grid.fields(positions, [i for i, kind in kinds.items() if kind != "number"])
    n, columns = len(fields[0].cells), []
    if not n:
        raise ValueError("there are no rows")
    while fields:  # Each field's cells are freed once it is typed.
        field = fields.pop(0)
        model, kind = models[field.position], kinds.get(field.position)  # type: ignore[assignment]
        columns += [*_listed_numbers(field, kind)] or [
            Typing(field, options, model).column(kind, find_keys=find_keys)
        ]
    _note_empty_rows(grid, columns)
    return Table(tuple(columns), n, named, source, tuple(dict.fromkeys(grid.notes)))


def _besides_labels(grid: Grid, given: Mapping[int, Kind], like: Table | None) -> list[int]:
    wanted = {name_key(name) for name in like.names} if like and like.named else set()
    labels = [
        i
        for i in range(len(grid.names))
        if grid.is_row_label(i) and i not in given and name_key(grid.name(i)) not in wanted
    ]
    grid.notes += [f"left out column {grid.label(i)}, which labels the rows" for i in labels]
    return [i for i in range(len(grid.names)) if i not in labels]


def _counterparts(grid: Grid, positions: list[int], like: Table | None) -> list[Column | None]:
    """The column of `like` for each position."""
    if like is None:
        return [None] * len(positions)
    by_name = {name_key(c.name): c for c in like.columns} | {c.name: c for c in like.columns}
    names = [grid.names[i] if like.named else "" for i in positions]
    found = [by_name.get(name) or by_name.get(name_key(name)) for name in names]
    return found if any(found) or len(found) != len(like.columns) else [*like.columns]


def _listed_numbers(field: Field, kind: Kind | None) -> Iterator[Column]:
    """Text such as [0.5, 2.0], as a CSV holds an embedding, gives a column for each place."""
    cells = field.cells
    if isinstance(cells, np.ndarray) or kind not in (None, "number"):
        return
    first = cells[0] or cells.drop_nulls().first()
    if not re.fullmatch(_LIST, str(first).strip()):
        return
    import polars as pl

    texts = cells.cast(pl.String).str.strip_chars().replace(["", "nan", "None"], None)
    lists = texts.str.extract_all(r"[^\[\],\s]+").cast(pl.List(pl.Float64), strict=False)
    if texts.str.contains(f"^{_LIST}$").all() and lists.list.len().drop_nulls().n_unique() == 1:
        name = field.grid.name(field.position)
        for i in range(len(lists.drop_nulls()[0])):
            yield Column(f"{name}:{i + 1}", "number", lists.list.get(i).to_numpy())


def _note_empty_rows(grid: Grid, columns: list[Column]) -> None:
    empty = np.flatnonzero(np.isnan(columns[0].values))
    for column in columns[1:]:
        empty = empty[np.isnan(column.values[empty])] if len(empty) else empty
    if len(empty) and len(columns) > 1:
        grid.notes.append(
            f"kept {counted(len(empty), 'row')} of nothing but gaps, since pandas writes NaN so; "
            "delete any that are just spacers"
        )
