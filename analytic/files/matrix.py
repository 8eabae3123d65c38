"""Several columns of a file as one sample in each row."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analytic.files.arrays import choose_array, sample_rows, table_from_arrays
from analytic.files.cells import is_number
from analytic.files.columns import coordinates
from analytic.files.conversion import coded_cells, require_cells, require_real, to_numbers
from analytic.files.formats import load_file
from analytic.files.names import find_columns, find_name, spelled_out
from analytic.files.request import checked_options, naming_source
from analytic.files.table import Options, Table, counted, listed, quoted
from analytic.files.totals import find_totals, refuse_inner_summaries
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
    keep_invalid: bool = False,
    label_column: str | None = None,
) -> FileMatrix:
    """Read a .npy, .npz, IDX, text, Parquet or xlsx file as (n, d); "-" is standard input.

    Each of `columns` is a name, a number from 1, a list such as "a,b" or a range such as "2-5".
    Without any, all columns that can be data are read. Rows with a missing cell are dropped and
    infinity is refused, unless `keep_invalid` leaves them in place as NaN and inf. The values of
    an array are not examined. `label_column` is kept apart, as it is, and may hold text.
    The other options are those of `read_samples`.

    Raises ValueError or TypeError with the cause, the remedy and the row.
    """
    path = os.fsdecode(source)
    entries = [*map(str, [columns] if isinstance(columns, str | int) else columns)]
    # The list 2,3 must not make a header of a row that holds the decimal 2,3.
    hints = spelled_out(entries, [entry for entry in entries if not is_number(entry, ",")])
    options = checked_options(hints, na, sheet, delimiter, decimal, keep_invalid)
    with naming_source(path) as name:
        content = load_file(path, options)
        if isinstance(content, Table):
            return _from_table(content, entries, options, name, label_column)
        if label_column or (choice := choose_array(content, entries)) is None:
            return _from_table(
                table_from_arrays(content, flatten=True), entries, options, name, label_column
            )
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


def _from_table(
    table: Table, entries: Sequence[str], options: Options, source: str, label_column: str | None
) -> FileMatrix:
    label = None if label_column is None else find_name(table.names, label_column, "column")
    positions, notes = (
        (find_columns(table.names, entries), []) if entries else coordinates(table, options, label)
    )
    if label in positions:
        raise ValueError("--column and --label-column name the same column; choose it for one")
    refuse_inner_summaries(table)
    columns = [
        to_numbers(table, position, cells, options)
        for position, cells in zip(positions, table.load(positions), strict=True)
    ]
    for position, column in zip(positions, columns, strict=True):
        if len(column.values) != len(columns[0].values):
            raise ValueError(
                f"column {table.label(position)} has {counted(len(column.values), 'row')} but "
                f"{table.label(positions[0])} has {len(columns[0].values)}; choose columns of "
                "one length with --column"
            )
        if table.nan_is_missing and not options.keep_invalid:
            valid = np.isfinite(column.values) | column.missing
            require_cells(valid, table, position, column.values, "a finite number")
    values = np.stack([column.values for column in columns]).T
    absent = np.zeros(len(values), dtype=bool)
    missing = np.stack([absent if c.missing is None else c.missing for c in columns]).T
    labels = None if label is None else np.asarray(table.load([label])[0])
    if labels is not None and len(labels) != len(values):
        raise ValueError(
            f"there are {len(labels)} labels for {len(values)} rows; give one for each"
        )
    if (total := _totals_row(table, positions, values, missing, notes)) is not None:
        values, missing = np.delete(values, total, axis=0), np.delete(missing, total, axis=0)
        labels = None if labels is None else np.delete(labels, total)
    values, skipped = _settle_missing(values, missing, options)
    remarks = [note for column in columns for note in column.notes]
    return FileMatrix(
        values=np.ascontiguousarray(values),
        names=tuple(map(table.name, positions)),
        named=any(table.names[position] for position in positions),
        shape=(len(positions),),
        source=source,
        skipped=skipped,
        notes=tuple(dict.fromkeys([*table.notes, *remarks, *notes])),
        labels=labels[~missing.any(axis=1)] if labels is not None and skipped else labels,
    )


def _totals_row(
    table: Table,
    positions: Sequence[int],
    values: NDArray[Any],
    missing: NDArray[np.bool_],
    notes: list[str],
) -> int | None:
    """The row that holds the totals, if any. A total also counts rows that will be dropped."""
    ends = np.array([any(map(is_number, table.last_row[i : i + 1])) for i in positions])
    rows = np.flatnonzero(~missing[:, ends].all(axis=1))
    if len(rows) < 2:
        return None
    last = int(rows[-1])
    present = values[: last + 1]
    if missing.any():
        present = present[:, ~missing[last]]
        present[missing[: last + 1, ~missing[last]]] = 0
    is_total, remarks = find_totals(table, present, last)
    notes += remarks
    return last if is_total else None


def _settle_missing(
    values: NDArray[Any], missing: NDArray[np.bool_] | None, options: Options
) -> tuple[NDArray[Any], int]:
    """The values once missing cells are dropped or made NaN, and the number of rows dropped."""
    if not values.size:
        raise ValueError("there are no rows; a sample needs at least one number")
    if missing is None or not missing.any():
        return values, 0
    if options.keep_invalid:
        return np.where(missing, np.nan, values), 0
    incomplete = missing.any(axis=1)
    if incomplete.all():
        raise ValueError(
            f"each of the {counted(len(values), 'row')} has a missing cell; choose the fuller "
            "columns with --column"
        )
    return values[~incomplete], int(np.count_nonzero(incomplete))
