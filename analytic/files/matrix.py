"""Several columns of a file as one sample in each row."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analytic.arrays import CHUNK, chunks
from analytic.files.arrays import ArrayGrid, choose_array, sample_rows
from analytic.files.columns import coordinates
from analytic.files.formats import load_file
from analytic.files.grid import Field, Grid
from analytic.files.names import counted, entries_of, find_columns, find_name, listed, quoted
from analytic.files.numbers import (
    coded_cells,
    likely_codes,
    require_cells,
    require_real,
    to_numbers,
)
from analytic.files.request import Options, header_hints, naming_source
from analytic.text import line, printable


@dataclass(frozen=True, eq=False)
class FileMatrix:
    """Samples in d dimensions, and where they came from."""

    values: NDArray[Any]  # (n, d), read-only
    names: tuple[str, ...]  # a column without a name is given by its number from 1
    named: bool  # whether the file gave names
    shape: tuple[int, ...]  # of one sample before it was flattened
    source: str
    skipped: int  # rows dropped for a missing cell
    notes: tuple[str, ...]  # what else the user should know of how the file was read
    labels: NDArray[Any] | None = None  # (n,): the cells of the label column, if one was named

    def __post_init__(self) -> None:
        self.values.setflags(write=False)

    @property
    def samples(self) -> NDArray[Any]:
        """The values with each row in its original shape."""
        return self.values.reshape(-1, *self.shape)

    def to_dict(self) -> dict[str, Any]:
        """What was read, without the values."""
        return {
            "source": self.source,
            "columns": list(self.names),
            "named": self.named,
            "shape": list(self.shape),
            "rows_used": len(self.values),
            "missing_skipped": self.skipped,
            "notes": list(self.notes),
        }

    def describe(self) -> str:
        """The source, the columns and the count of rows."""
        columns = str(len(self.names))
        if self.named:
            columns += f": {listed([*map(quoted, self.names)], most=6)}"
        elif len(self.shape) > 1:
            columns += f", from samples of {' x '.join(map(str, self.shape))}"
        rows = f"{len(self.values)} used, {self.skipped} skipped for a missing cell"
        return "\n".join(
            [line("data", printable(self.source)), line("columns", columns), line("rows", rows)]
        )

    __str__ = describe


def read_matrix(
    source: str | os.PathLike[str],
    *,
    columns: Sequence[str | int] = (),
    na: Sequence[str] = (),
    sheet: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    keep_invalid: bool = False,
    label_column: str | None = None,
) -> FileMatrix:
    """Read the numbers of a file as (n, d); "-" is standard input.

    Each of `columns` is a name, a number from 1, a list such as "a,b" or a range such as "2-5".
    Without any, all columns that can be data are read. Rows with a missing cell are dropped and
    infinity is refused, unless `keep_invalid` leaves them in place as NaN and inf. The values of
    an array are not examined. `label_column` is kept apart, as it is, and may hold text.
    The other options are those of `read_table`.

    Raises ValueError or TypeError with the cause, the remedy and the row.
    """
    path = os.fsdecode(source)
    entries = entries_of(columns)
    options = Options(header_hints(entries), na, sheet, delimiter, decimal, encoding, keep_invalid)
    with naming_source(path) as name:
        content = load_file(path, options)
        if isinstance(content, Grid):
            return _from_grid(content, entries, options, name, label_column)
        if label_column or (choice := choose_array(content, entries)) is None:
            grid = ArrayGrid.of(content, flatten=True)
            return _from_grid(grid, entries, options, name, label_column)
        key, numbers, notes = choice
        return _from_array(content[key], numbers, options, name, notes)


def _from_array(
    array: NDArray[Any], entries: Sequence[str], options: Options, source: str, notes: list[str]
) -> FileMatrix:
    require_real(array, "the array")
    values, shape = sample_rows(array)
    positions: Sequence[int] = range(values.shape[1])
    if entries:
        positions = find_columns([""] * values.shape[1], entries)
        first, stop = positions[0], positions[0] + len(positions)
        is_run = positions == [*range(first, stop)]  # A slice of a mapped file needs no copy.
        values, shape = values[:, slice(first, stop) if is_run else positions], (len(positions),)
    values, skipped = _settle_missing(values, coded_cells(values, options.na), options)
    names = tuple(str(position + 1) for position in positions)
    return FileMatrix(values, names, False, shape, source, skipped, tuple(notes))


def _from_grid(
    grid: Grid, entries: Sequence[str], options: Options, source: str, label_column: str | None
) -> FileMatrix:
    label = None if label_column is None else find_name(grid.names, label_column, "column")
    positions, notes = (
        (find_columns(grid.names, entries), []) if entries else coordinates(grid, options, label)
    )
    if label in positions:
        raise ValueError("--column and --label-column name the same column; choose it for one")
    fields = grid.fields(positions if label is None else [*positions, label])
    labels = None if label is None else _labels(fields.pop())
    columns = [to_numbers(field, options) for field in fields]
    missing = np.zeros((len(columns), len(fields[0].cells)), dtype=bool)
    for field, (values, gaps, remarks), row in zip(fields, columns, missing, strict=True):
        if gaps is not None:
            row |= gaps
        if grid.nan_is_missing and not options.keep_gaps:
            require_cells(np.isfinite(values) | row, field, values, "a finite number")
        notes += [*remarks, *likely_codes(field, values[~row] if options.na else values)]
    values, skipped = _settle_missing(
        _side_by_side([c.values for c in columns]), missing.T, options
    )
    return FileMatrix(
        values=values,
        names=tuple(map(grid.name, positions)),
        named=any(grid.names[position] for position in positions),
        shape=(len(positions),),
        source=source,
        skipped=skipped,
        notes=tuple(dict.fromkeys([*grid.notes, *notes])),
        labels=labels[~missing.any(axis=0)] if labels is not None and skipped else labels,
    )


def _labels(field: Field) -> NDArray[Any]:
    if isinstance(field.cells, np.ndarray):
        return field.cells
    return np.array(field.words.texts.to_list())[field.words.codes]


def _side_by_side(columns: list[NDArray[Any]]) -> NDArray[Any]:
    """The columns side by side, copied in runs that stay in the cache."""
    rows = np.empty((len(columns[0]), len(columns)), np.result_type(*{c.dtype for c in columns}))
    for part in chunks(len(rows), max(CHUNK // len(columns), 1024)):
        rows[part] = np.array([column[part] for column in columns]).T
    return rows


def _settle_missing(
    values: NDArray[Any], missing: NDArray[np.bool_] | None, options: Options
) -> tuple[NDArray[Any], int]:
    """The values once missing cells are dropped or made NaN, and the number of rows dropped."""
    if not values.size:
        raise ValueError("there are no rows; a sample needs at least one number")
    if missing is None or not missing.any():
        return values, 0
    if options.keep_gaps:
        return np.where(missing, np.nan, values), 0
    incomplete = missing.any(axis=1)
    if incomplete.all():
        raise ValueError(
            f"each of the {counted(len(values), 'row')} has a missing cell; choose the fuller "
            "columns with --column"
        )
    return values[~incomplete], int(np.count_nonzero(incomplete))
