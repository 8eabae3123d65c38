"""Telling the columns that can be data from text, row labels and counters."""

import re
from collections.abc import Sequence

import numpy as np

from analytic.files.cells import (
    count_plain_numbers,
    decimal_mark,
    is_missing,
    looks_numeric,
    name_key,
    parse_number,
)
from analytic.files.table import Cells, Options, Table, listed

_ROW_LABEL = re.compile(r"row[ ._]?names?|unnamed: 0(\.\d+)?|__index_level_\d+__")
_IDENTIFIER = re.compile(r"(.*[ ._])?(id|index)")
_KEY = re.compile(r"(.*[ ._])?(id|date)|index|idx|timestamp")  # A "heat index" is data.


def candidates(table: Table, weights: int | None, options: Options) -> tuple[list[int], list[str]]:
    """The columns that can be the data, and notes on the numeric ones that were passed over."""
    if len(table.names) == 1 and weights is None:
        return [0], []
    numeric = _numeric(table, [i for i in _besides_labels(table) if i != weights], options)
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


def coordinates(table: Table, options: Options, apart: int | None) -> tuple[list[int], list[str]]:
    """The columns that together are the data, and notes on those that were passed over."""
    found, notes = candidates(table, apart, options)
    # With one column to find, the user is asked. Here a shuffled id would pass for a coordinate.
    keys = [i for i in found if _identifies_rows(table, i)]
    if len(keys) < len(found):
        notes += [f"column {table.label(i)} only identifies the rows" for i in keys]
        found = [i for i in found if i not in keys]
    rest = sorted({*_besides_labels(table)} - {*found, apart})
    others = [*map(table.label, sorted({*rest} - {*_numeric(table, rest, options)}))]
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


def _besides_labels(table: Table) -> list[int]:
    return [
        i
        for i, name in enumerate(table.names)
        if i not in table.index_columns and not _ROW_LABEL.fullmatch(name_key(name))
    ]


def _numeric(table: Table, positions: Sequence[int], options: Options) -> list[int]:
    """Those of the columns that hold numbers."""
    verdicts = {i: _is_numeric(table, table.preview[i], options.na) for i in positions}
    # The values may start below the preview.
    if empty := [i for i in positions if verdicts[i] is None]:
        for i, verdict in zip(empty, _verdicts_below(table, empty, options.na), strict=True):
            verdicts[i] = verdict
            if verdicts[i] is None and options.keep_invalid:  # NaN throughout is a result too.
                verdicts[i] = bool(table.names[i] or any(table.preview[i]))
    return [i for i in positions if verdicts[i]]


def _verdicts_below(table: Table, positions: list[int], na: Sequence[str]) -> list[bool | None]:
    """`_is_numeric` for whole columns. Where blocks can be read, the first with a value decides."""
    if not table.windows:
        return [_is_numeric(table, cells, na) for cells in table.load(positions)]
    verdicts = []
    for position in positions:
        blocks = table.windows.read([position], slice(0, table.windows.rows))
        each = (_is_numeric(table, cells, na) for (cells,) in blocks)
        verdicts.append(next((verdict for verdict in each if verdict is not None), None))
    return verdicts


def _is_numeric(table: Table, cells: Cells, na: Sequence[str]) -> bool | None:
    """Generous, so that typos never hand the choice to another column. None if all are missing."""
    if not isinstance(cells, list):
        present = cells[cells == cells] if table.nan_is_missing else cells
        return present.dtype.kind in "iufc" if len(present) else None
    # The usual case, decided without a look at each cell of a wide table.
    top = (cell for cell in cells[: min(len(cells), 1000) // 4] if cell not in na)
    if count_plain_numbers(top) > len(cells) / 5:
        return True
    texts = [cell for cell in cells if not is_missing(cell, na)][:1000]
    return sum(map(looks_numeric, texts)) >= len(texts) / 5 if texts else None


def _counts_rows(cells: Cells) -> bool:
    if isinstance(cells, list):
        start = [parse_number(cell, ".") for cell in cells[1:3]]
        if len(cells) > 3 and start not in ([0, 1], [1, 2], [2, 3]):
            return False
        numbers = [parse_number(cell, ".") for cell in cells]
        # The first cell may belong to a row of units, and the last to a row of totals.
        inner = [n for i, n in enumerate(numbers) if n is not None or 0 < i < len(numbers) - 1]
        cells = np.array(inner, dtype=float)
    return len(cells) > 1 and cells[0] in (0, 1) and bool(np.all(cells[1:] == cells[:-1] + 1))
