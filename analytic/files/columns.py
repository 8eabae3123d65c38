"""For the jobs that take only numbers: which columns can be the data."""

import re
from collections.abc import Sequence

import numpy as np

from analytic.files.cells import is_missing, looks_numeric
from analytic.files.grid import Cells, Grid
from analytic.files.names import listed, name_key
from analytic.files.numbers import BOOLEANS
from analytic.files.request import Options

_IDENTIFIER = re.compile(r"(.*[ ._])?(id|index)")
_KEY = re.compile(r"(.*[ ._])?(id|date)|index|idx|timestamp")  # A "heat index" is data.


def candidates(grid: Grid, apart: int | None, options: Options) -> tuple[list[int], list[str]]:
    """The columns that can be the data, and a note on each that was passed over."""
    if len(grid.names) == 1 and apart is None:
        return [0], []
    rest = [i for i in range(len(grid.names)) if i != apart]
    labels = {i for i in rest if i in grid.index_columns or grid.is_row_label(i)}
    contents = _contents(grid, [i for i in rest if i not in labels], options)
    numeric = [i for i in contents if contents[i] == "numbers"]
    numeric = numeric or [i for i in contents if contents[i] == "booleans"]
    # 1, 2, 3 is a sample too, where nothing else can be.
    found = [i for i in numeric if not _counts_rows(grid.preview[i])] or [
        i for i in numeric if not _IDENTIFIER.fullmatch(name_key(grid.names[i]))
    ]
    if not found:
        raise ValueError(
            f"none of the columns ({listed([*map(grid.label, range(len(grid.names)))])}) holds "
            f"real numbers other than row labels{'' if apart is None else ' or weights'}; "
            "choose one with --column"
        )
    notes = [f"column {grid.label(i)} only labels the rows" for i in sorted(labels)]
    notes += [f"column {grid.label(i)} only counts the rows" for i in sorted({*numeric} - {*found})]
    if others := [*map(grid.label, sorted({*contents} - {*numeric}))]:
        subject = "column {} holds" if len(others) == 1 else "columns {} hold"
        notes.append(f"{subject.format(listed(others))} no numbers")
    return found, notes


def coordinates(grid: Grid, options: Options, apart: int | None) -> tuple[list[int], list[str]]:
    """The columns that together are the data, and notes on those that were passed over."""
    found, notes = candidates(grid, apart, options)
    # With one column to find, the user is asked. Here a shuffled id would pass for a coordinate.
    named = [i for i in found if _KEY.fullmatch(name_key(grid.names[i]))]
    keys = [i for i in named if not np.any(np.modf(_floats(grid.preview[i]))[0] ** 2 > 0)]
    if len(keys) < len(found):
        notes += [f"column {grid.label(i)} only identifies the rows" for i in keys]
        found = [i for i in found if i not in keys]
    return found, notes


def _contents(grid: Grid, positions: Sequence[int], options: Options) -> dict[int, str | None]:
    found = {i: _content(grid, grid.preview[i], options) for i in positions}
    empty = [i for i in positions if not found[i]]
    for block in grid.blocks(empty, slice(0, grid.rows)) if empty and grid.rows != 0 else ():
        for i, cells in zip(empty, block, strict=True):  # The values may start below the preview.
            found[i] = found[i] or _content(grid, cells, options)
        if all(found.values()):
            break
    if options.keep_gaps:  # NaN throughout is a result too, but a sheet's margin is not.
        has_margin = not any(grid.names) and getattr(grid, "unit", None) == "row"
        found |= {i: "numbers" for i in empty if not found[i] and not has_margin}
    return found


def _content(grid: Grid, cells: Cells, options: Options) -> str | None:
    """Generous, so that typos never hand the choice to another column. None if all are missing."""
    if isinstance(cells, np.ndarray):
        if grid.nan_is_missing and not (cells == cells).any():
            return None
        return {"b": "booleans"}.get(
            cells.dtype.kind, "numbers" if cells.dtype.kind in "iufc" else "other"
        )
    texts = (text.strip() for text in cells.drop_nulls().head(1000).to_list())
    words = [text for text in texts if not is_missing(text, options.na)]
    if all(word.lower() in BOOLEANS for word in words):
        return "booleans" if words else None
    verdicts = {word: looks_numeric(word) for word in {*words}}
    return "numbers" if 5 * sum(map(verdicts.__getitem__, words)) >= len(words) else "other"


def _floats(cells: Cells) -> np.ndarray:
    if isinstance(cells, np.ndarray):
        return cells
    return (
        cells.cast(str).str.strip_chars().str.replace(",", ".").cast(float, strict=False).to_numpy()
    )


def _counts_rows(cells: Cells) -> bool:
    values = _floats(cells)
    if len(values) < 2 or values[0] not in (0, 1):
        return False
    values = values[:-1] if values[-1] != values[-1] else values  # It may be a row of totals.
    return len(values) > 1 and bool(np.all(values[1:] == values[:-1] + 1))
