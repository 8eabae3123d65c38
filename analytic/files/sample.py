"""One column of a file as a sample, with its weights."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from analytic.files.arrays import table_from_arrays
from analytic.files.cells import is_number
from analytic.files.columns import candidates
from analytic.files.conversion import Numbers, require_cells, to_numbers
from analytic.files.formats import load_file
from analytic.files.names import find_name
from analytic.files.request import checked_options, naming_source
from analytic.files.table import Cells, Options, Table, counted, listed, quoted
from analytic.files.totals import find_totals, refuse_inner_summaries
from analytic.streams.stream import Stream
from analytic.text import line, printable


@dataclass(frozen=True, eq=False)
class FileSample:
    """A sample and where it came from. A column without a name is given by its number."""

    values: NDArray[Any] | Stream  # (n,); only `open_samples` gives a stream
    weights: NDArray[Any] | None  # (n,), as in the file: not normalised
    source: str
    column: str | None  # None if the file is one unnamed column
    weights_column: str | None
    skipped: int  # missing cells
    notes: tuple[str, ...]  # what else the user should know of how the file was read

    @staticmethod
    def of(
        table: Table, source: str, position: int, weighting: int | None, notes: Sequence[str]
    ) -> "FileSample":
        """A column before any of it is read."""
        column = table.name(position) if table.names != [""] else None
        weights_column = None if weighting is None else table.name(weighting)
        remarks = tuple(dict.fromkeys([*table.notes, *notes]))
        return FileSample(np.zeros(0), None, source, column, weights_column, 0, remarks)

    def to_dict(self) -> dict[str, Any]:
        """What was read, without the values."""
        return {
            "source": self.source,
            "column": self.column,
            "weights_column": self.weights_column,
            "rows_used": len(self.values),
            "missing_skipped": self.skipped,
            "notes": list(self.notes),
        }

    def describe(self, *, column: bool = True) -> str:
        """What was read, or without `column`, only what all columns of the file share."""
        names = {"column": column and self.column, "weights": self.weights_column}
        chosen = "".join(f", {role} {quoted(name)}" for role, name in names.items() if name)
        rows = f"{len(self.values)} used, {counted(self.skipped, 'missing cell')} skipped"
        return line("data", printable(self.source) + chosen) + f"\n{line('rows', rows)}" * column

    __str__ = describe


class Present(NamedTuple):
    """The rows of a column that hold a value."""

    values: NDArray[Any]
    weights: NDArray[Any] | None
    skipped: int
    notes: list[str]


def read_sample(source: str | os.PathLike[str], **options: Any) -> FileSample:
    """Read the one column that is the data. The options are those of `read_samples`."""
    return read_samples(source, every=False, **options)[0]


def read_samples(
    source: str | os.PathLike[str],
    *,
    every: bool = True,
    column: str | None = None,
    weights: str | None = None,
    na: Sequence[str] = (),
    sheet: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
) -> list[FileSample]:
    """Read the columns of a .npy, .npz, IDX, text, Parquet or xlsx file; "-" is standard input.

    They are `column`, or else those that can be data. Without `every`, there must be just one.
    `column`, `weights` and `sheet` are names, or numbers from 1. `na` adds codes for missing
    values. `delimiter` and `decimal` settle what the text of a file leaves open.

    Raises ValueError or TypeError with the cause, the remedy and the row.
    """
    path = os.fsdecode(source)
    options = checked_options([] if column is None else [column], na, sheet, delimiter, decimal)
    with naming_source(path) as name:
        table = load_table(path, options)
        return table_samples(table, name, options, *choose_columns(table, weights, options, every))


def load_table(path: str, options: Options) -> Table:
    content = load_file(path, options)
    return content if isinstance(content, Table) else table_from_arrays(content)


def choose_columns(
    table: Table, weights_name: str | None, options: Options, every: bool
) -> tuple[list[int], int | None, list[str]]:
    """The positions of the data and of the weights, and notes on the choice."""
    weighting = None if weights_name is None else find_name(table.names, weights_name, "column")
    if not options.columns:
        positions, notes = candidates(table, weighting, options)
    else:
        positions, notes = [find_name(table.names, options.columns[0], "column")], []
    if len(positions) > 1 and not every:
        raise ValueError(
            f"several columns could be the data: {listed([*map(table.label, positions)])}; "
            "choose one with --column, or fit each with --all-columns"
        )
    if weighting in positions:
        raise ValueError("--column and --weights name the same column; choose two columns")
    return positions, weighting, notes


def table_samples(
    table: Table,
    source: str,
    options: Options,
    positions: list[int],
    weighting: int | None,
    notes: list[str],
) -> list[FileSample]:
    refuse_inner_summaries(table)
    wanted = positions if weighting is None else [*positions, weighting]
    cells = dict(zip(wanted, table.load(wanted), strict=True))
    samples = []
    for i, present in zip(positions, present_rows(table, cells, weighting, options), strict=True):
        values, weights, skipped, remarks = present
        require_rows(len(values), skipped)
        empty = FileSample.of(table, source, i, weighting, [*notes, *remarks])
        samples.append(replace(empty, values=values, weights=weights, skipped=skipped))
    return samples


def require_rows(used: int, skipped: int) -> None:
    if not used:
        cause = f"all {skipped} cells of the column are missing" if skipped else "there are no rows"
        raise ValueError(f"{cause}; a sample needs at least one number")


def present_rows(
    table: Table, cells: dict[int, Cells], weighting: int | None, options: Options
) -> list[Present]:
    """For each column but the weights, given its cells by position."""
    columns = {i: to_numbers(table, i, column, options) for i, column in cells.items()}
    return [_present(table, columns, i, weighting) for i in columns if i != weighting]


def _present(
    table: Table, columns: dict[int, Numbers], position: int, weighting: int | None
) -> Present:
    data = columns[position]
    notes = [*data.notes]
    values, used, skipped = data.values, None, 0
    if data.missing is not None:
        used, skipped = ~data.missing, int(np.count_nonzero(data.missing))
        # With no mask, the array is passed on unread, and its rows are still those of the file.
        if table.nan_is_missing or skipped:
            valid = np.isfinite(values) | data.missing
            require_cells(valid, table, position, values, "a finite number")
        values = values[used] if skipped else values
        if len(values) > 1 and any(map(is_number, table.last_row[position : position + 1])):
            last = len(used) - 1 - int(np.argmax(used[::-1]))
            is_total, remarks = find_totals(table, values[:, None], last)
            notes += remarks
            if is_total:
                values, used[last] = values[:-1], False
    weights = None
    if weighting is not None:
        weights = _weights(table, weighting, columns[weighting], used, len(data.values))
        notes += columns[weighting].notes
    return Present(values, weights, skipped, notes)


def _weights(
    table: Table, position: int, column: Numbers, used: NDArray[np.bool_] | None, rows: int
) -> NDArray[Any]:
    weights = column.values
    if len(weights) != rows:
        raise ValueError(f"there are {len(weights)} weights for {rows} values; give one for each")
    if column.missing is not None:
        weights = np.where(column.missing, np.nan, weights)
    valid = np.isfinite(weights) & (weights >= 0)
    expected = "a finite weight of 0 or more"
    require_cells(valid if used is None else valid | ~used, table, position, weights, expected)
    return weights if used is None else weights[used]
