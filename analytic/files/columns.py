"""Telling the columns that can be data from text, row labels and counters."""

import re

import numpy as np

from analytic.files.cells import decimal_mark, is_missing, looks_numeric, name_key, parse_number
from analytic.files.table import Cells, Options, Table, listed

_ROW_LABEL = re.compile(r"row[ ._]?names?|unnamed: 0(\.\d+)?|__index_level_\d+__")
_IDENTIFIER = re.compile(r"(.*[ ._])?(id|index)")
_KEY = re.compile(r"(.*[ ._])?id|index|idx")  # A "heat index" is a measurement.


def candidates(table: Table, weights: int | None, options: Options) -> tuple[list[int], list[str]]:
    """The columns that can be the data, and notes on the numeric ones that were passed over."""
    if len(table.names) == 1 and weights is None:
        return [0], []
    numeric = [
        i
        for i in range(len(table.names))
        if i != weights and not _labels_rows(table, i) and _is_numeric(table, i, options)
    ]
    counters = {i for i in numeric if _counts_rows(table.preview[i])}
    # 1, 2, 3 is a sample too, where nothing else can be.
    found = [i for i in numeric if i not in counters] or [
        i for i in numeric if not _IDENTIFIER.fullmatch(name_key(table.names[i]))
    ]
    if found:
        passed_over = sorted({*numeric} - {*found})
        return found, [f"column {table.label(i)} only counts the rows" for i in passed_over]
    raise ValueError(
        f"none of the columns ({listed([*map(table.label, range(len(table.names)))])}) holds "
        f"real numbers other than row labels{' or weights' * (weights is not None)}; "
        "choose one with --column"
    )


def coordinates(table: Table, options: Options) -> tuple[list[int], list[str]]:
    """The columns that together are the data, and notes on those that were passed over."""
    found, notes = candidates(table, None, options)
    # With one column to find, the user is asked. Here a shuffled id would pass for a coordinate.
    keys = [i for i in found if _identifies_rows(table, i)]
    if len(keys) < len(found):
        notes += [f"column {table.label(i)} only identifies the rows" for i in keys]
        found = [i for i in found if i not in keys]
    others = [
        table.label(i)
        for i in sorted({*range(len(table.names))} - {*found})
        if not _labels_rows(table, i) and not _is_numeric(table, i, options)
    ]
    if others:
        subject = "column {} holds" if len(others) == 1 else "columns {} hold"
        notes.append(f"{subject.format(listed(others))} no numbers")
    return found, notes


def _identifies_rows(table: Table, position: int) -> bool:
    if not _KEY.fullmatch(name_key(table.names[position])):
        return False
    cells = table.preview[position]
    if isinstance(cells, list):
        return decimal_mark(cells) is None or all(cell.endswith(".0") for cell in cells if cell)
    return not np.any(np.abs(cells - np.round(cells)) > 0)


def _labels_rows(table: Table, position: int) -> bool:
    name = name_key(table.names[position])
    return position in table.index_columns or bool(_ROW_LABEL.fullmatch(name))


def _is_numeric(table: Table, position: int, options: Options) -> bool:
    """Generous, so that typos never hand the choice to another column."""

    def present(cells: Cells) -> Cells:
        if isinstance(cells, list):
            return [cell for cell in cells if not is_missing(cell, options.na)]
        return cells[cells == cells] if table.nan_is_missing else cells

    top = table.preview[position]
    cells = present(top)
    if not len(cells):  # The values may start below the preview.
        cells = present(table.load([position])[0])
    if not len(cells):  # A generator may emit nothing but NaN in one coordinate.
        return options.keep_invalid and bool(table.names[position] or any(top))
    if isinstance(cells, list):
        return sum(map(looks_numeric, cells[:1000])) >= len(cells[:1000]) / 5
    return cells.dtype.kind in "iufc"


def _counts_rows(cells: Cells) -> bool:
    if isinstance(cells, list):
        if len(cells) > 2 and parse_number(cells[1], ".") not in (0, 1, 2):
            return False
        numbers = [parse_number(cell, ".") for cell in cells]
        # The first cell may belong to a row of units, and the last to a row of totals.
        inner = [n for i, n in enumerate(numbers) if n is not None or 0 < i < len(numbers) - 1]
        cells = np.array(inner, dtype=float)
    return len(cells) > 1 and cells[0] in (0, 1) and bool(np.all(cells[1:] == cells[:-1] + 1))
