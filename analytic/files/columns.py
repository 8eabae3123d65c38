"""For the jobs that take only numbers: which columns can be the data."""

import re

import numpy as np

from analytic.arrays import Floats
from analytic.files.cells import BOOLEANS, looks_numeric
from analytic.files.grid import HEAD_ROWS, Field, Grid
from analytic.files.kinds import NUMERIC_SHARE
from analytic.files.names import listed, name_key
from analytic.files.numbers import parse_numbers

_IDENTIFIER = re.compile(r"(.*[ ._])?(id|index)")
_KEY = re.compile(r"(?i:(.*[ ._])?(id|date)|index|idx|timestamp)|.*[a-z]I[Dd]")  # not "heat index"


def candidates(grid: Grid, apart: int | None, *, together: bool = False) -> list[int]:
    """The columns that can be the data. The grid gets a note on each that is passed over."""
    if len(grid.names) == 1 and apart is None:
        return [0]
    rest = [i for i in range(len(grid.names)) if i != apart]
    labels = [i for i in rest if i in grid.index_columns or grid.is_row_label(i)]
    top = {
        f.position: f for f in grid.fields([i for i in rest if i not in labels], slice(HEAD_ROWS))
    }
    contents = {i: _content(field) or _content_below(grid, i) for i, field in top.items()}
    numeric = [i for i in top if contents[i] == "numbers"]
    numeric = numeric or [i for i in top if contents[i] == "booleans"]
    # 1, 2, 3 is a sample too, where nothing else can be.
    found = [i for i in numeric if not _counts_rows(_floats(top[i]))]
    found = found or [i for i in numeric if not _IDENTIFIER.fullmatch(name_key(grid.names[i]))]
    if not found:
        raise ValueError(
            f"none of the columns ({listed([*map(grid.label, range(len(grid.names)))])}) holds "
            f"real numbers other than row labels{'' if apart is None else ' or weights'}; "
            "choose one with --column"
        )
    # With one column to find, the user is asked. Among several, an id would pass for a coordinate.
    named = [i for i in found if together and _KEY.fullmatch(grid.names[i])]
    keys = [i for i in named if not np.any(np.modf(_floats(top[i]))[0] ** 2 > 0)]
    keys = keys if len(keys) < len(found) else []
    for role, passed in ("labels", labels), ("counts", {*numeric} - {*found}), ("identifies", keys):
        grid.notes += [f"column {grid.label(i)} only {role} the rows" for i in sorted(passed)]
    if others := [*map(grid.label, sorted({*top} - {*numeric}))]:
        subject = "column {} holds" if len(others) == 1 else "columns {} hold"
        grid.notes.append(f"{subject.format(listed(others))} no numbers")
    return [i for i in found if i not in keys]


def _content(field: Field) -> str | None:
    """None if all cells are missing."""
    if field.dtype == "U":
        if field.words.share(lambda text: text.lower() in BOOLEANS) == 1:
            return "booleans"
        is_numeric = field.words.share(looks_numeric) >= NUMERIC_SHARE
        return "numbers" if is_numeric else "other" if field.words.sample else None
    if field.grid.nan_is_missing and not (field.cells == field.cells).any():
        return None
    return "numbers" if field.dtype in "iufc" else "booleans" if field.dtype == "b" else "other"


def _content_below(grid: Grid, position: int) -> str | None:
    """Of a column that starts empty."""
    blocks = grid.blocks([position], slice(0, grid.rows)) if grid.rows else [grid.load([position])]
    found = next(filter(None, (_content(Field(grid, position, b[0])) for b in blocks)), None)
    # From a generator, NaN throughout is a result too, but a sheet's margin is not.
    is_result = grid.options.keep_gaps and (any(grid.names) or grid.unit == "line")
    return found or ("numbers" if is_result else None)


def _floats(field: Field) -> Floats:
    if isinstance(field.cells, np.ndarray):
        return field.cells
    return parse_numbers(field)[0][field.words.codes]


def _counts_rows(values: Floats) -> bool:
    return len(values) > 1 and values[0] in (0, 1) and bool(np.all(values[1:] == values[:-1] + 1))
