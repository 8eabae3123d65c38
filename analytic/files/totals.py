"""Keeping a totals row out of the sample."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analytic.files.cells import is_number
from analytic.files.table import Table, quoted

_SUMMARY = re.compile(
    r"((grand |sub-?)?total[es]?|sum(me|a)?|gesamt|mean|average|avg|median|"
    r"std|st\.? ?dev|sd|count|合計|合计)"
    r"( *[:(].*)?",
    re.IGNORECASE,
)


def refuse_inner_summaries(table: Table) -> None:
    """A summary label that stands once, above the last row, is neither data nor a plain total."""
    rows = [
        *zip(*(c[:1] for c in table.preview if isinstance(c, list)), strict=False),
        *table.tail[:-1],
    ]
    for label in (cell for row in rows for cell in row if _SUMMARY.fullmatch(cell)):
        seen = max(column.count(label) for column in table.preview if isinstance(column, list))
        if (
            seen <= 1
            and sum(label in row for row in table.tail) <= 1
            and label not in table.last_row
        ):
            raise ValueError(
                f"a row is labelled {quoted(label)} and looks like a summary of the others; "
                "delete such rows, or change the label if it is data"
            )


def find_totals(table: Table, values: NDArray[Any], last: int) -> tuple[bool, list[str]]:
    """Whether the last row of the matrix `values`, the table's last, holds totals; and notes."""
    label = next((cell for cell in table.last_row if _SUMMARY.fullmatch(cell)), None)
    if label and any(label in column[:last] for column in table.preview):
        label = None  # a category, such as the rating "average"
    with np.errstate(all="ignore"):
        total = values[:-1].sum(axis=0)
        # A displayed total may be rounded, so a labelled one needs to agree less closely.
        is_sum = np.isclose(values[-1], total, rtol=1e-3 if label else 1e-9, atol=0)
    if label and not is_sum.all():
        raise ValueError(
            f"{table.locate(last)} is labelled {quoted(label)} and looks like a summary of the "
            "rows above; delete it, or change the label if it is data"
        )
    if not label and not np.any(np.count_nonzero(values[:-1, is_sum], axis=0) >= 3):
        return False, []
    only_numbers = all(is_number(cell) for cell in table.last_row if cell)
    lacks_label = not table.last_row[0] and only_numbers and any(table.preview[0])
    if label or lacks_label:
        return True, ["left out the last row, which holds the total"]
    part = "value" if values.shape[1] == 1 else "row"
    doubt = f"the last {part} is the sum of the others; delete it if it is a total"
    return False, [doubt] if is_sum.all() else []
