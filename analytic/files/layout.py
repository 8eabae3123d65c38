"""Where the table lies among the rows of a text file or a sheet."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from analytic.files.cells import is_missing, is_number, looks_numeric
from analytic.files.names import has_names, spelled_out
from analytic.files.table import Options


class Row(NamedTuple):
    line: int  # from 1, as an editor or a spreadsheet shows it
    cells: list[str]  # without surrounding spaces

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def naming(self) -> int:
        """How many columns it would name as a header, where row labels go without a name."""
        return self.filled + (not self.cells[0])


@dataclass(frozen=True)
class Layout:
    header: Row | None
    body: Sequence[Row]  # the data rows of the head; the first is not one to skip
    fields: int  # in a data row, counting the empty one after a trailing delimiter
    keeps_empty_rows: bool  # Whether a row of empty cells is data, as pandas writes a row of NaN.

    @property
    def width(self) -> int:
        """The number of columns up to the last that has a name or a value."""
        rows = [*self.body, self.header] if self.header else self.body
        width = self.fields
        while width > 1 and not any(any(row.cells[width - 1 : width]) for row in rows):
            width -= 1
        return width

    @property
    def header_fits(self) -> bool:
        cells = self.header.cells if self.header else []
        return len(cells) >= self.width and not any(cells[self.fields :])


def find_layout(head: Sequence[Row], options: Options) -> Layout | None:
    """Tell titles, header and data apart in the first rows; None if they hold no numbers."""
    with_numbers = [row for row in head if any(map(looks_numeric, row.cells))]
    if not with_numbers:
        return _layout_of_missing_cells(head, options) if options.keep_invalid else None
    # Prose above a table has numbers too, so the shape is taken from the bottom.
    fields = Counter(len(row.cells) for row in with_numbers[-5:]).most_common(1)[0][0]
    typical = [row for row in with_numbers[-20:] if len(row.cells) == fields]
    numeric = [i for i in range(fields) if any(looks_numeric(row.cells[i]) for row in typical)]
    fullest = max(row.filled for row in typical)

    def is_names(row: Row) -> bool:
        cells = [cell for cell in row.cells if not is_missing(cell, options.na)]
        # Over unnamed row labels and empty columns, only the other cells can tell.
        if len(row.cells) == fields and (numeric != [0] or row.cells[0]):
            cells = [row.cells[i] for i in numeric if not is_missing(row.cells[i], options.na)]
        return 2 * sum(map(looks_numeric, cells)) < len(cells)

    def is_data(row: Row) -> bool:
        if all(is_number(cell) for cell in row.cells if cell):
            return True
        # A label with one value, such as "Rows: 7", is not yet a row of a wider table.
        if len(row.cells) != fields or row.filled < min(3, fullest) or is_names(row):
            return False
        # Text where numbers belong is a typo, unless a header follows: "Claims, 2024".
        return all(looks_numeric(row.cells[i]) for i in numeric) or not any(
            row < gap and not gap.filled and after.filled >= fullest and is_names(after)
            for gap, after in pairwise(head)
        )

    first = next((row for row in with_numbers if is_data(row)), typical[-1])
    above = [row for row in head if row.line < first.line]

    def may_be_header(row: Row) -> bool:
        return (row == first or is_names(row)) and row.naming >= fullest

    header = (
        _header_with_name(head, options.columns, may_be_header)
        or _numbered_header(first, [row for row in with_numbers if first < row], options)
        or _fullest_of_last_block(above, [row for row in above if is_names(row)])
    )
    return _layout_below(header, head, fields, options)


def _layout_below(
    header: Row | None, head: Sequence[Row], fields: int, options: Options
) -> Layout | None:
    def is_kept(row: Row) -> bool:
        return bool(row.filled) or (options.keep_invalid and len(row.cells) == fields)

    body = [row for row in head if row.line > (header.line if header else 0)]
    start = next((i for i, row in enumerate(body) if is_kept(row)), None)
    return None if start is None else Layout(header, body[start:], fields, options.keep_invalid)


def _layout_of_missing_cells(head: Sequence[Row], options: Options) -> Layout | None:
    """A generator that has diverged writes no number at all."""
    rows = [row for row in head if row.cells]
    words = [row for row in rows if not all(is_missing(cell, options.na) for cell in row.cells)]
    header = words[-1] if words else None
    return _layout_below(header, head, len(rows[-1].cells), options) if rows else None


def _header_with_name(
    head: Sequence[Row], columns: Sequence[str], may_be_header: Callable[[Row], bool]
) -> Row | None:
    """The row that holds the requested names, which settles a doubtful header: 2019, 2020."""
    for row in head if columns else ():
        names = [n for n in spelled_out(columns, row.cells) if not n.isdecimal() or len(n) > 3]
        if has_names(row.cells, names) and may_be_header(row):
            return row
        if row.filled and all(is_number(cell) for cell in row.cells if cell):
            break  # Data is never skipped as a title.
    return None


def _numbered_header(row: Row, below: Sequence[Row], options: Options) -> Row | None:
    """pandas names columns 0, 1, ... by default, after an empty cell if it writes its index."""
    if row.cells == ["", *map(str, range(len(row.cells) - 1))]:
        return row
    if row.cells != [*map(str, range(len(row.cells)))] or len(below) < 3:
        return None
    # pandas writes every float with a point or an exponent, so a bare 0 is not one of its values.
    cells = [cell for other in below for cell in other.cells if is_number(cell)]
    if not all("." in cell or "e" in cell for cell in cells):
        return None
    if len(row.cells) > 1 or "0" in options.columns or any(cell.endswith(".0") for cell in cells):
        return row
    if not options.columns:
        raise ValueError(
            f"the 0 in row {row.line} may be a value, or the name that pandas gives a column; "
            "pass --column 1 if it is a value, or --column 0 if it is a name"
        )
    return None


def _fullest_of_last_block(above: Sequence[Row], names: Sequence[Row]) -> Row | None:
    """Blank rows end a title. Of equals the first wins, so a mistyped first value stays data."""
    if not names:
        return None
    gap = max((row.line for row in above if not row.filled and row < names[-1]), default=0)
    return max(names, key=lambda row: (row.naming, row.line > gap))
