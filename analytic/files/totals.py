"""Keeping rows of totals out of the data. A label suggests one, but only arithmetic proves it."""

import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from analytic.arrays import Floats
from analytic.files.cells import is_missing, looks_numeric
from analytic.files.grid import Field, Grid
from analytic.files.numbers import parse_numbers

_LAST_ROWS = 8
_LABEL = re.compile(
    r"(?i)(?:(?P<total>(?:grand |sub-?)?total[es]?|all|sum(?:me|a)?|gesamt|合計|合计)|"
    r"(?P<count>count)|(?P<mean>mean|average|avg)|(?P<median>median)|"
    r"(?P<other>std|st\.? ?dev|sd|min|max))(?: *[:(].*)?"
)
_STATISTICS: dict[str, Any] = {"total": np.sum, "count": len, "mean": np.mean, "median": np.median}
_ROUNDED_SUM = 1e-3  # The terms of a sum may be shown rounded.


def rows_of_data(grid: Grid) -> slice:
    """The rows without the summaries above or below them."""
    n, texts = len(grid.columns[0]), [c for c in grid.columns if not isinstance(c, np.ndarray)]
    ends = {
        i: [(c[i] or "").strip() for c in texts] for i in [0, *range(max(n - _LAST_ROWS, 0), n)]
    }
    floats = [c for c in grid.columns if isinstance(c, np.ndarray)]
    filled = [
        i for i in ends if any(c[i] == c[i] for c in floats) or any(map(looks_numeric, ends[i]))
    ]
    labels = {
        i: match.lastgroup
        for i in filled
        for cell, column in zip(ends[i], texts, strict=True)
        # A label that recurs is a category, such as the rating "average".
        if (match := _LABEL.fullmatch(cell)) and (column.cast(str) == column[i]).sum() == 1
    }
    for i, label in labels.items():
        is_last = i > 0 and all(j in labels for j in filled if j > i)
        kept = slice(0, i) if is_last else slice(1, None)
        if (is_last or i == 0) and label in _STATISTICS and _sums_up(grid, i, kept, label):
            rows = "row, which holds" if i in (0, n - 1) else f"{n - i} rows, which hold"
            grid.notes.append(f"left out the {'last' if i else 'first'} {rows} the {label}")
            return kept
    last = filled[-1] if filled else 0
    if labels.get(last) == "total":
        if any(_sums(grid, last, times=2)):
            raise ValueError(f"{grid.locate(last)} is a total over subtotals; delete all of those")
        grid.notes.append(f"{grid.locate(last)} is named as a total but is no sum, so it is data")
    first = grid.columns[0]
    has_words = any(cell and not looks_numeric(cell) for cell in ends[last])
    lacks_label = is_missing(str(first[last]), ()) and not is_missing(str(first[0]), ())
    sums = _sums(grid, last)
    if any(sums) if lacks_label and not has_words else next(sums, False) and all(rest := [*sums]):
        if (lacks_label and not has_words) or (has_words and rest):
            grid.notes.append("left out the last row, which holds the total")
            return slice(0, last)
        grid.notes.append("the last row is the sum of the others; delete it if it is a total")
    return slice(0, None)


def _numbers(grid: Grid, row: int) -> Iterator[Floats]:
    """The columns that have a number in this row."""
    for i, cells in enumerate(grid.columns):
        if not isinstance(cells, np.ndarray) and looks_numeric((cells[row] or "").strip()):
            field = Field(grid, i, cells)
            cells = parse_numbers(field)[0][field.words.codes]
        if isinstance(cells, np.ndarray) and math.isfinite(cells[row]):
            yield cells


def _sums_up(grid: Grid, row: int, rest: slice, label: str) -> bool:
    """Whether the row holds that statistic of the rest. A total may have rates beside its sums."""
    agreed = []
    for column in _numbers(grid, row):
        value, terms = float(column[row]), column[rest][np.isfinite(column[rest])]
        if len(terms) > 1 and terms.any():
            rounding = 0.5 / 10 ** len(np.format_float_positional(value).partition(".")[2])
            slack, exact = _ROUNDED_SUM if label == "total" else 1e-9, _STATISTICS[label](terms)
            agreed.append(math.isclose(value, exact, rel_tol=slack, abs_tol=rounding))
    return any(agreed) if label == "total" else bool(agreed) and all(agreed)


def _sums(grid: Grid, row: int, times: int = 1) -> Iterator[bool]:
    """For each number in the row, whether so many times it is the sum of three or more above."""
    for column in _numbers(grid, row):
        terms = column[:row][np.isfinite(column[:row])]
        with np.errstate(over="ignore", invalid="ignore"):
            is_sum = math.isclose(times * column[row], terms.sum())
        yield is_sum and int(np.count_nonzero(terms)) >= 3
