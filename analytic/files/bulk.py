"""Vectorised parsing of large, regular text tables.

Each function returns None at the first irregularity. The row-by-row reader, which defines what
a file means and knows its line numbers, then takes over.
"""

import io
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from analytic.files.cells import is_missing
from analytic.files.layout import Layout
from analytic.files.records import SPACES
from analytic.files.table import Cells, hiding_panics

if TYPE_CHECKING:
    import polars as pl


def read_columns(
    text: str,
    delimiter: str,
    layout: Layout,
    positions: Sequence[int],
    decimal: str | None,
    na: Sequence[str],
) -> list[Cells] | None:
    """The columns at `positions` as float64, with NaN for missing cells."""
    has_quotes = '"' in text
    if has_quotes and text.count('"') % 2:  # polars accepts a last quote that never closes.
        return None
    columns = None
    if delimiter != SPACES or "\t" not in text:
        with hiding_panics():
            columns = _read_delimited(text, delimiter, layout, positions, decimal, na)
    if columns is None and delimiter == SPACES and decimal == "." and not has_quotes:
        return _read_aligned(text, layout, positions)
    return columns


def _read_delimited(
    text: str,
    delimiter: str,
    layout: Layout,
    positions: Sequence[int],
    decimal: str | None,
    na: Sequence[str],
) -> list[Cells] | None:
    import polars as pl

    content = text.encode()
    # Parsing straight to floats is fastest, but fails on NA and on decimal commas.
    for dtype in [pl.Float64, pl.String] if decimal == "." else [pl.String]:
        try:
            frame = pl.read_csv(
                content,
                has_header=False,
                separator=delimiter,
                quote_char='"' if '"' in text else None,  # Lines split faster without one.
                skip_lines=layout.body[0].line - 1,
                schema={
                    f"column_{i}": dtype if i in positions else pl.String
                    for i in range(layout.fields)
                },
            )
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            continue
        if any(column.count() for column in frame.get_columns()[layout.width :]):
            return None
        if delimiter == SPACES and any(column.has_nulls() for column in frame):
            return None  # Two spaces in a row are one delimiter, not an empty cell.
        if layout.fields > 1 and frame[:, -1].has_nulls():
            if not _rows_are_complete(frame, text, delimiter, layout):
                return None
            filled = frame.filter(pl.any_horizontal(pl.all().is_not_null()))
            if layout.keeps_empty_rows and filled.height < frame.height:
                return None  # polars cannot tell a blank line from a row of empty cells.
            frame = filled
        columns = [_to_floats(frame[:, i], decimal, na) for i in positions]
        complete = [column for column in columns if column is not None]
        return complete if len(complete) == len(columns) else None
    return None


def _rows_are_complete(frame: "pl.DataFrame", text: str, delimiter: str, layout: Layout) -> bool:
    """polars refuses long rows but pads short ones, which shows in the count of delimiters."""
    import polars as pl

    body = text.split("\n", layout.body[0].line - 1)[-1]
    texts = [column for column in frame if column.dtype == pl.String] if '"' in body else []
    in_cells = sum(column.str.count_matches(delimiter, literal=True).sum() for column in texts)
    rows = frame.height - len(re.findall("\n(?=\r?\n)", body))
    return body.count(delimiter) - in_cells == rows * (layout.fields - 1)


def _to_floats(column: "pl.Series", decimal: str | None, na: Sequence[str]) -> Cells | None:
    import polars as pl

    if column.dtype != pl.String:
        return column.to_numpy()
    texts = column.str.strip_chars()
    if decimal != "." and texts.str.contains(".", literal=True).any():
        return None
    digits = texts.str.replace(",", ".", literal=True) if decimal == "," else texts
    numbers = digits.cast(pl.Float64, strict=False)
    others = texts.filter(numbers.is_null()).drop_nulls().unique()
    return numbers.to_numpy() if all(is_missing(other, na) for other in others) else None


def _read_aligned(text: str, layout: Layout, positions: Sequence[int]) -> list[Cells] | None:
    """polars cannot split at runs of spaces; NumPy can."""
    fields = [(str(i), "f8" if i in positions else "U1") for i in range(layout.fields)]
    try:
        rows = np.loadtxt(
            io.BytesIO(text.encode()),
            dtype=fields,
            comments=None,
            skiprows=layout.body[0].line - 1,
            encoding="utf-8",
            ndmin=1,
        )
    except ValueError:
        return None
    return [rows[str(i)].copy() for i in positions]
