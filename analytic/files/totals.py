"""Keeping rows of totals out of the data. A label suggests one, but only arithmetic proves it."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from analytic.arrays import Floats
from analytic.files.cells import is_number
from analytic.files.grid import Grid

TAIL_ROWS = 8

_LABEL = re.compile(
    r"(?:(?P<sum>(?:grand |sub-?)?total[es]?|sum(?:me|a)?|gesamt|合計|合计)|"
    r"(?P<mean>mean|average|avg)|(?P<median>median)|(?P<size>count)|"
    r"(?P<other>std|st\.? ?dev|sd|min|max))(?: *[:(].*)?",
    re.IGNORECASE,
)
_ROUNDED_SUM = 1e-3  # The terms of a sum may be shown rounded.


def rows_of_data(
    grid: Grid, numbers: list[Floats], first: Sequence[Any], tail: Sequence[Sequence[Any]]
) -> slice:
    """The rows without summaries above or below, given the cells of the first and last rows."""
    n = len(numbers[0])
    ends = {n - len(tail) + i: row for i, row in enumerate(tail)}
    filled = [i for i in ends if any(not math.isnan(column[i]) for column in numbers)]
    labels = {i: _label(grid, row) for i, row in {0: first, **ends}.items()}
    for i in filled:
        if all(labels[j] for j in filled if j >= i) and _sums_up(numbers, i, slice(i), labels[i]):
            rows = "row, which holds" if i == filled[-1] else f"{n - i} rows, which hold"
            grid.notes.append(f"left out the last {rows} the {_word(labels[i])}")
            return slice(0, i)
    if _sums_up(numbers, 0, slice(1, None), labels[0]):
        grid.notes.append(f"left out the first row, which holds the {_word(labels[0])}")
        return slice(1, None)
    if not filled:
        return slice(0, None)
    last, cells = filled[-1], ends[filled[-1]]
    present = [column[: last + 1] for column in numbers if not math.isnan(column[last])]
    has_words = any(isinstance(c, str) and c.strip() and not is_number(c.strip()) for c in cells)
    if labels[last] == "sum":
        if any(_is_sum(column, times=2) for column in present):
            raise ValueError(
                f"{grid.locate(last)} is the total of rows that include subtotals; delete both"
            )
        grid.notes.append(f"{grid.locate(last)} is named as a total but is no sum, so it is data")
    lacks_label = bool(first[0]) and cells[0] in (None, "") and not has_words
    is_sum = (any if lacks_label else all)(map(_is_sum, present))
    if is_sum and (lacks_label or (has_words and len(present) > 1)):
        grid.notes.append("left out the last row, which holds the total")
        return slice(0, last)
    if is_sum:
        part = "value" if len(numbers) == 1 else "row"
        grid.notes.append(f"the last {part} is the sum of the others; delete it if it is a total")
    return slice(0, None)


def _word(statistic: str | None) -> str | None:
    return {"sum": "total", "size": "count"}.get(statistic or "", statistic)


def _label(grid: Grid, row: Sequence[Any]) -> str | None:
    """The statistic that a cell names, unless it is a category, such as the rating "average"."""
    for position, cell in enumerate(row):
        if isinstance(cell, str) and (match := _LABEL.fullmatch(cell.strip())):
            return match.lastgroup if [*grid.preview[position]].count(cell) <= 1 else None
    return None


def _sums_up(numbers: list[Floats], row: int, rest: slice, statistic: str | None) -> bool:
    """Whether the row holds that statistic of the rest. A total may have rates beside its sums."""
    if statistic in (None, "other"):
        return False
    agreed = []
    for column in numbers:
        value, terms = float(column[row]), column[rest][np.isfinite(column[rest])]
        if math.isfinite(value) and len(terms) > 1 and terms.any():
            digits = len(np.format_float_positional(value).partition(".")[2])
            slack = _ROUNDED_SUM if statistic == "sum" else 1e-9
            exact = getattr(np, str(statistic))(terms)
            agreed.append(math.isclose(value, exact, rel_tol=slack, abs_tol=0.5 / 10**digits))
    return any(agreed) if statistic == "sum" else bool(agreed) and all(agreed)


def _is_sum(column: Floats, times: int = 1) -> bool:
    """Whether the last value, so many times, is the exact sum of three or more others."""
    terms = column[:-1][np.isfinite(column[:-1])]
    with np.errstate(over="ignore"):
        return math.isclose(times * column[-1], terms.sum()) and int(np.count_nonzero(terms)) >= 3
