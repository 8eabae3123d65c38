"""Several columns of a file as one sample in each row."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from analytic.arrays import CHUNK, Numbers, chunks
from analytic.files.arrays import array_grid, choose_array, sample_rows
from analytic.files.columns import candidates
from analytic.files.formats import load_file
from analytic.files.grid import Grid, Mask, require_one_length
from analytic.files.names import counted, find_columns, find_name, listed, quoted
from analytic.files.numbers import coded_cells, note_likely_codes, require_real, values_and_gaps
from analytic.files.request import Options, naming_source
from analytic.text import line, printable


@dataclass(frozen=True, eq=False)
class FileMatrix:
    """Samples in d dimensions, and where they came from."""

    values: Numbers  # (n, d), read-only
    names: tuple[str, ...]  # a column without a name is given by its number from 1
    named: bool  # whether the file gave names
    shape: tuple[int, ...]  # of one sample before it was flattened
    source: str
    skipped: int  # rows dropped for a missing cell
    notes: tuple[str, ...]  # what else the user should know of how the file was read
    labels: Numbers | None = None  # (n,): the cells of the label column, if one was named

    def __post_init__(self) -> None:
        self.values.setflags(write=False)

    @property
    def samples(self) -> Numbers:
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
    keep_invalid: bool = False,
    label_column: str | None = None,
    **reading: Any,
) -> FileMatrix:
    """Read the numbers of a file as (n, d). The values of an array are not examined.

    Args:
        source: A file, or "-" for standard input.
        keep_invalid: Leave NaN and infinity in place. Otherwise rows with a missing cell are
            dropped, and infinity is refused.
        label_column: A column that is kept apart as it is, and may hold text.
        reading: `columns` and the options after `like`, as for `read_table`. Without `columns`,
            all that can be data are read.
    """
    path, options = os.fsdecode(source), Options(keep_gaps=keep_invalid, **reading)
    with naming_source(path) as name:
        content = load_file(path, options)
        if isinstance(content, Grid):
            return _from_grid(content, name, label_column)
        if not label_column:
            array, numbers, notes = choose_array(content, options.columns)
        if label_column or array is None:
            return _from_grid(array_grid(content, options), name, label_column)
        require_real(array, "the array")
        values, shape = sample_rows(array)
        positions = [*range(values.shape[1])]
        if numbers:
            positions = find_columns([""] * len(positions), numbers)
            first, stop = positions[0], positions[0] + len(positions)
            is_run = positions == [*range(first, stop)]  # A slice of a mapped file needs no copy.
            values, shape = values[:, slice(first, stop) if is_run else positions], (stop - first,)
        values, skipped = _settle_missing(values, coded_cells(values, options.na), options)
        names = tuple(str(position + 1) for position in positions)
        return FileMatrix(values, names, False, shape, name, skipped, tuple(notes))


def _from_grid(grid: Grid, source: str, label_column: str | None) -> FileMatrix:
    label, asked = (
        find_name(grid.names, label_column) if label_column else None,
        grid.options.columns,
    )
    positions = find_columns(grid.names, asked) if asked else candidates(grid, label, together=True)
    if label in positions:
        raise ValueError("--column and --label-column name the same column; choose it for one")
    fields = grid.fields(positions if label is None else [*positions, label])
    require_one_length(fields)
    labels: Any = None
    if label is not None:
        held = fields.pop()
        labels = (
            np.array(held.words.texts.to_list())[held.words.codes]
            if held.dtype == "U"
            else held.cells
        )
    columns, gaps = zip(*map(values_and_gaps, fields), strict=True)
    missing = np.array([np.zeros(len(columns[0]), bool) if row is None else row for row in gaps])
    values = np.empty(missing.T.shape, np.result_type(*{column.dtype for column in columns}))
    for part in chunks(
        len(values), max(CHUNK // len(columns), 1024)
    ):  # runs that stay in the cache
        values[part] = np.array([column[part] for column in columns]).T
    values, skipped = _settle_missing(values, missing.T, grid.options)
    for field, column, row in zip(fields, columns, missing, strict=True):
        note_likely_codes(field, np.where(row, np.nan, column) if field.na else column)
    notes = tuple(dict.fromkeys([*grid.notes, *(note for f in fields for note in f.notes)]))
    names, named = tuple(f.name for f in fields), any(grid.names[i] for i in positions)
    labels = labels[~missing.any(axis=0)] if labels is not None and skipped else labels
    return FileMatrix(values, names, named, (len(names),), source, skipped, notes, labels)


def _settle_missing(values: Numbers, missing: Mask | None, options: Options) -> tuple[Numbers, int]:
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
