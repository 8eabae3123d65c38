"""Choosing a column: by name, by number, or because no other can be the data."""

import re
from collections.abc import Sequence

import numpy as np

from analytic.files.cells import is_missing, looks_numeric, name_key, parse_number
from analytic.files.table import Cells, Table, listed, quoted

_ROW_LABEL = re.compile(r"row[ ._]?names?|unnamed: 0(\.\d+)?|__index_level_\d+__")
_IDENTIFIER = re.compile(r"(.*[ ._])?(id|index)")


def find_name(names: Sequence[str], wanted: str, kind: str) -> int:
    """The position of the column or sheet that has this name, or else this number from 1."""
    keys, key = [name_key(name) for name in names], name_key(wanted)
    matches = [i for i, name in enumerate(names) if name == wanted] or [
        i for i, other in enumerate(keys) if other == key
    ]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise ValueError(
            f"{kind}s {listed([str(i + 1) for i in matches])} are all named {quoted(wanted)}; "
            "choose one by its number"
        )
    if key.isdecimal() and len(key) < 10 and 1 <= int(key) <= len(names):
        return int(key) - 1
    from difflib import get_close_matches

    nearest = get_close_matches(key, keys, n=1)
    hint = f" (did you mean {quoted(names[keys.index(nearest[0])])}?)" if nearest else ""
    choices = f"one of {listed([quoted(name) for name in names if name])}, or " * any(names)
    raise ValueError(
        f"there is no {kind} {quoted(wanted)}{hint}; choose {choices}a number from 1 to "
        f"{len(names)}"
    )


def candidates(table: Table, weights: int | None, na: Sequence[str]) -> tuple[list[int], list[str]]:
    """The columns that can be the data, and notes on the numeric ones that were passed over."""
    if len(table.names) == 1 and weights is None:
        return [0], []
    numeric = [
        i
        for i, name in enumerate(table.names)
        if i != weights
        and i not in table.index_columns
        and not _ROW_LABEL.fullmatch(name_key(name))
        and _is_numeric(table, i, na)
    ]
    counters = {i for i in numeric if _counts_rows(table.preview[i])}
    # 1, 2, 3 is a sample too, where nothing else can be.
    found = [i for i in numeric if i not in counters] or [
        i for i in numeric if not _IDENTIFIER.fullmatch(name_key(table.names[i]))
    ]
    if found:
        passed_over = [i for i in numeric if i not in found]
        return found, [f"column {table.label(i)} only counts the rows" for i in passed_over]
    raise ValueError(
        f"none of the columns ({listed([*map(table.label, range(len(table.names)))])}) holds "
        "real numbers other than row labels or weights; choose one with --column"
    )


def _is_numeric(table: Table, position: int, na: Sequence[str]) -> bool:
    """Generous, so that typos never hand the choice to another column."""

    def present(cells: Cells) -> Cells:
        if isinstance(cells, list):
            return [cell for cell in cells if not is_missing(cell, na)]
        return cells[cells == cells] if table.nan_is_missing else cells

    cells = present(table.preview[position])
    if not len(cells):  # The values may start below the preview.
        cells = present(table.load([position])[0])
    if isinstance(cells, list):
        return bool(cells) and sum(map(looks_numeric, cells[:1000])) >= len(cells[:1000]) / 5
    return bool(len(cells)) and cells.dtype.kind in "iufc"


def _counts_rows(cells: Cells) -> bool:
    if isinstance(cells, list):
        numbers = [parse_number(cell, ".") for cell in cells]
        # The first cell may belong to a row of units, and the last to a row of totals.
        inner = [n for i, n in enumerate(numbers) if n is not None or 0 < i < len(numbers) - 1]
        cells = np.array(inner, dtype=float)
    return len(cells) > 1 and cells[0] in (0, 1) and bool(np.all(cells[1:] == cells[:-1] + 1))
