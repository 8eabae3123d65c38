"""A table of numbers, categories, booleans, dates, free text and keys, from any source."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np

from analytic.files.arrays import array_grid, choose_array
from analytic.files.formats import load_file
from analytic.files.grid import Grid, require_one_length
from analytic.files.kinds import Column, Kind, typed
from analytic.files.memory import by_column, grid_of, listed_numbers
from analytic.files.names import counted, find_columns, find_name, has_names, listed, name_key
from analytic.files.request import Options, naming_source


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
        return self.columns[find_name(self.names, name)]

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
    """Read a file as a typed table, with its gaps in place.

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
    options = Options(columns, na, sheet, delimiter, decimal, encoding, True, True)
    with naming_source(os.fsdecode(path)) as source:
        content = load_file(os.fsdecode(path), options)
        if not isinstance(content, Grid):
            array, options.columns, notes = choose_array(content, options.columns)
            content = array_grid(content if array is None else {"": by_column(array)}, options)
            content.notes += notes
            content.is_across = array is not None and array.shape == (1, array.size)
        return _table(content, types or {}, like, source)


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
    grid = grid_of(data, Options(columns, na, decimal=decimal, any_kind=True))
    grid.is_across = grid.names == [""] and hasattr(data, "__len__") and len(data) == 1
    return _table(grid, types or {}, like, "data in memory")


def _table(grid: Grid, types: Mapping[str, Kind], like: Table | None, source: str) -> Table:
    if like and grid.is_across and len(cells := grid.columns[0]) == len(like.columns):
        # A lone row is otherwise a sample written across.
        grid = Grid((("", cells[i : i + 1]) for i in range(len(cells))), grid.options)
    given: dict[int, Kind] = {}
    kind: Kind | None
    for name, kind in types.items():
        if kind not in get_args(Kind):
            raise ValueError(f"a column's type is one of {listed(get_args(Kind))}, not {kind!r}")
        # A generator may lack a column of the data.
        if like is None or has_names(map(grid.name, range(len(grid.names))), [str(name)]):
            given |= dict.fromkeys(find_columns(grid.names, [name]), kind)
    positions = _positions(grid, given, like)
    named, fields = any(grid.names[i] for i in positions), grid.fields(positions)
    if not fields or not len(fields[0].cells):
        raise ValueError("there are no rows of data")
    require_one_length(fields)
    fields = [
        part for f in fields for part in (f.position not in given and listed_numbers(f)) or [f]
    ]
    # A name that recurs is numbered as pandas does it: x, x.1, x.2.
    names, seen = [], Counter[str]()
    for field in fields:
        names.append(f"{field.name}.{seen[field.name]}" if seen[field.name] else field.name)
        seen[field.name] += 1
    keys, columns = named or grid.is_text, []  # Every column of an array is a feature.
    for name, model in zip(names, _counterparts(names, named, like), strict=True):
        field = fields.pop(0)  # Its cells are freed once it is typed.
        kind = given.get(field.position) or (model.kind if model else None)
        columns.append(typed(field, name, kind, model, keys))
        grid.notes += field.notes
    columns = _without_spacers(grid, columns, is_real=like is None)
    notes = tuple(dict.fromkeys(grid.notes))
    return Table(tuple(columns), len(columns[0].values), named, source, notes)


def _without_spacers(grid: Grid, columns: list[Column], is_real: bool) -> list[Column]:
    """Empty rows in a file of real data are spacers, if a column has no other gap."""
    empty = np.flatnonzero(np.isnan(columns[0].values))
    for column in columns:
        empty = empty[np.isnan(column.values[empty])]
    if not len(empty) or len(columns) == 1:
        return columns
    rows = f"{counted(len(empty), 'row')} of nothing but gaps"
    are_alone = any(np.isnan(column.values).sum() == len(empty) for column in columns)
    kept = np.delete(np.arange(len(columns[0].values)), empty)
    if not (is_real and grid.is_text and are_alone and len(kept)):
        grid.notes.append(f"kept {rows}, since pandas writes NaN so; delete any that are spacers")
        return columns
    grid.notes.append(f"skipped {rows}")
    cells = [None if column.cells is None else column.cells[kept] for column in columns]
    return [
        replace(c, values=c.values[kept], cells=held)
        for c, held in zip(columns, cells, strict=True)
    ]


def _positions(grid: Grid, given: Mapping[int, Kind], like: Table | None) -> list[int]:
    """The columns that are asked for, or else all but row labels that nobody wants."""
    if grid.options.columns:
        return find_columns(grid.names, grid.options.columns)
    wanted, everything = like.names if like and like.named else (), range(len(grid.names))
    labels = [i for i in everything if grid.is_row_label(i) and i not in given]
    labels = [i for i in labels if not has_names(wanted, [grid.name(i)])]
    grid.notes += [f"left out column {grid.label(i)}, which labels the rows" for i in labels]
    return [i for i in everything if i not in labels]


def _counterparts(names: list[str], named: bool, like: Table | None) -> Sequence[Column | None]:
    """The column of `like` for each name."""
    models = like.columns if like else ()
    by_name = {name_key(c.name): c for c in models} | {c.name: c for c in models}
    found = [by_name.get(name) or by_name.get(name_key(name)) for name in names]
    by_position = like and not (named and like.named and any(found))
    return models if by_position and len(models) == len(names) else found
