"""One column of a file as a sample, with its weights."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from analytic.files.columns import candidates
from analytic.files.formats import load_grid
from analytic.files.grid import Field, Grid
from analytic.files.names import counted, find_name, listed, quoted
from analytic.files.numbers import likely_codes, require_cells, to_numbers
from analytic.files.request import Options, naming_source
from analytic.streams import stream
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
        grid: Grid, source: str, position: int, weighting: int | None, notes: Sequence[str]
    ) -> "FileSample":
        """A column before any of it is read."""
        column = grid.name(position) if grid.names != [""] else None
        weights_column = None if weighting is None else grid.name(weighting)
        remarks = tuple(dict.fromkeys([*grid.notes, *notes]))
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
    encoding: str | None = None,
) -> list[FileSample]:
    """Read the columns of a file as samples; "-" is standard input.

    They are `column`, or else those that can be data. Without `every`, there must be just one.
    `column` and `weights` are names, or numbers from 1. The other options are `read_table`'s.

    Raises ValueError or TypeError with the cause, the remedy and the row.
    """
    path = os.fsdecode(source)
    options = Options([] if column is None else [column], na, sheet, delimiter, decimal, encoding)
    with naming_source(path) as name:
        grid = load_grid(path, options)
        return grid_samples(grid, name, options, *choose_columns(grid, weights, options, every))


def choose_columns(
    grid: Grid, weights_name: str | None, options: Options, every: bool
) -> tuple[list[int], int | None, list[str]]:
    """The positions of the data and of the weights, and notes on the choice."""
    weighting = None if weights_name is None else find_name(grid.names, weights_name, "column")
    if not options.columns:
        positions, notes = candidates(grid, weighting, options)
    else:
        positions, notes = [find_name(grid.names, options.columns[0], "column")], []
    if len(positions) > 1 and not every:
        raise ValueError(
            f"several columns could be the data: {listed([*map(grid.label, positions)])}; "
            "choose one with --column, or fit each with --all-columns"
        )
    if weighting in positions:
        raise ValueError("--column and --weights name the same column; choose two columns")
    return positions, weighting, notes


def grid_samples(
    grid: Grid,
    source: str,
    options: Options,
    positions: list[int],
    weighting: int | None,
    notes: list[str],
) -> list[FileSample]:
    wanted = positions if weighting is None else [*positions, weighting]
    fields = [Field(grid, i, cells) for i, cells in zip(wanted, grid.load(wanted), strict=True)]
    weight_field = None if weighting is None else fields.pop()
    samples = []
    for field in fields:
        values, weights, skipped, remarks = present_rows(field, weight_field, options)
        require_rows(len(values), skipped)
        if len(values) <= stream.STREAMED_ABOVE:  # A larger array may be mapped, and stays unread.
            remarks += likely_codes(field, values)
        empty = FileSample.of(grid, source, field.position, weighting, [*notes, *remarks])
        samples.append(replace(empty, values=values, weights=weights, skipped=skipped))
    return samples


def require_rows(used: int, skipped: int) -> None:
    if not used:
        cause = f"all {skipped} cells of the column are missing" if skipped else "there are no rows"
        raise ValueError(f"{cause}; a sample needs at least one number")


def present_rows(field: Field, weight_field: Field | None, options: Options) -> Present:
    values, missing, notes = to_numbers(field, options)
    skipped = 0 if missing is None else int(np.count_nonzero(missing))
    # With no mask, the array is passed on unread, and its rows are still those of the file.
    if missing is not None and (field.grid.nan_is_missing or skipped):
        require_cells(np.isfinite(values) | missing, field, values, "a finite number")
    used = ~missing if missing is not None and skipped else slice(None)
    if weight_field is None:
        return Present(values[used], None, skipped, [*notes])
    weights, gaps, remarks = to_numbers(weight_field, options)
    if len(weights) != len(values):
        raise ValueError(
            f"there are {len(weights)} weights for {len(values)} values; give one for each"
        )
    weights = weights if gaps is None else np.where(gaps, np.nan, weights)
    valid = np.isfinite(weights) & (weights >= 0)
    valid = valid if missing is None else valid | missing
    require_cells(valid, weight_field, weights, "a finite weight of 0 or more")
    return Present(values[used], weights[used], skipped, [*notes, *remarks])
