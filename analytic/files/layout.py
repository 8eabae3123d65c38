"""Where the table lies in the first lines of a text: its delimiter, titles, header and units."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from analytic.files.cells import decimal_mark, is_missing, is_number, looks_numeric
from analytic.files.grid import PREVIEW_ROWS
from analytic.files.names import has_names, quoted, spelled_out
from analytic.files.records import (
    COMMENT,
    ONE_COLUMN,
    SPACES,
    OpenQuoteError,
    find_records,
    regular_text,
    split,
)
from analytic.files.request import Options

_DELIMITERS = ("\t", ";", "|", ",", SPACES)  # the first wins a tie
_FEW_ROWS = 12  # enough to know a plain table by
_ENOUGH_CHARACTERS = 200_000  # A wide table shows its layout in fewer rows.
_UNIT = re.compile(
    r"[(\[].*[)\]]|[%‰°$€£¥].{0,3}|USD|EUR|GBP|deg ?[CF]?|years?|days?|hours?|min|sec|pp[mb]|"
    r"[kmcµunMGh]?(?:[gmslLVAWJNK]|Pa|Hz|Wh|mol|bar)(?:\^?[23²³])?(?:/.{1,5})?"
)


class Row(NamedTuple):
    line: int
    cells: list[str]  # without surrounding spaces
    starts_quoted: bool = False

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def naming(self) -> int:
        """How many columns it would name as a header, where row labels go without a name."""
        return self.filled + (not self.cells[0])


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header: Row | None
    body: Sequence[Row]  # the first rows of data
    fields: int  # in a data row, counting the empty one after a trailing delimiter
    units: Row | None = None

    @cached_property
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

    @cached_property
    def decimal(self) -> str | None:
        return decimal_mark(cell for row in self.body for cell in row.cells)


def find_layout(content: bytes, options: Options) -> Layout | None:
    """The reading that makes the best table of the first lines; None if they hold no data."""
    lines = content.split(b"\n", _FEW_ROWS)[:_FEW_ROWS]
    marks = [options.delimiter] if options.delimiter else _DELIMITERS[:-1]
    everywhere = [mark for mark in marks if all(mark.encode() in line for line in lines)]
    if len(everywhere) == 1:
        plain = _layout(lines, everywhere[0], options)
        if plain and _is_plain(plain) and plain.delimiter != options.decimal:
            return plain
    lines = content.split(b"\n", PREVIEW_ROWS)[:PREVIEW_ROWS]
    while len(lines) > 4 * _FEW_ROWS and sum(map(len, lines)) > _ENOUGH_CHARACTERS:
        lines = lines[: len(lines) * 3 // 4]
    top = b"\n".join(lines)
    if not options.delimiter:
        marks = [d for d in _DELIMITERS if d.encode() in top or (d == SPACES and b"\t" in top)]
        marks.append(ONE_COLUMN)
    layouts = {d: layout for d in marks if (layout := _layout(lines, d, options))}
    if not layouts:
        find_records(content, marks[0])  # A broken quote says more.
        return None

    def merit(layout: Layout) -> tuple[bool, bool, int]:
        named = layout.fields > 1 and layout.header_fits
        numbers = sum(is_number(cell) for row in layout.body[-20:] for cell in row.cells)
        # Spaces also part the words of a name, so they prove less than other delimiters.
        return named and layout.delimiter != SPACES, named, numbers

    likely = [layout for d, layout in layouts.items() if layout.fields > 1 or d == marks[-1]]
    best, whole = max(likely or layouts.values(), key=merit), layouts.get(ONE_COLUMN)
    is_words = best.delimiter == SPACES and whole and whole.header and best.header != whole.header
    in_doubt = best.delimiter == options.decimal or not best.header_fits
    in_doubt = in_doubt or bool(is_words and options.any_kind and len(best.body) < 2)
    if in_doubt and whole and best.delimiter in (",", SPACES):
        return whole if _is_one_column(whole, best.delimiter, options) else best
    return best


def _is_plain(layout: Layout) -> bool:
    """Whether more rows could not change the reading."""
    rows = [layout.header, *layout.body] if layout.header else []
    is_even = all(len(row.cells) == layout.width for row in rows)
    is_settled = layout.delimiter == "," or layout.decimal is not None
    return is_even and is_settled and len(rows) == _FEW_ROWS and rows[0].naming == layout.width


def _is_one_column(whole: Layout, delimiter: str, options: Options) -> bool:
    """Whether lines such as 1,25 or 1 250 are single numbers rather than rows of integers."""
    lines = [row.cells[0] for row in whole.body if row.filled]
    if whole.header and delimiter == SPACES and " " not in whole.header.cells[0]:
        return not all(is_number(word) for word in lines[-1].split()) or is_number(lines[-1])
    if sum(is_number(line, options.decimal) for line in lines) < 0.8 * len(lines):
        return False
    if whole.header and delimiter == "," and "," in whole.header.cells[0]:
        return options.decimal == ","
    # The last line proves nothing: it may be cut off.
    if whole.header or any(delimiter not in line for line in lines[:-1]):
        return True
    if delimiter == SPACES or (len(lines) == 1 and lines[0].count(",") > 1):
        return False
    if options.decimal or options.columns:
        return bool(options.decimal)
    raise ValueError(
        f"the comma in {quoted(lines[0])} on line {whole.body[0].line} may be part of a number "
        "or may separate columns; pass --decimal ',' (or '.', if it groups thousands), or "
        "--delimiter ','"
    )


def _rows(lines: list[bytes], delimiter: str) -> list[Row]:
    """The rows above any quote that stays open. The full read reports it, if it never closes."""
    while True:
        try:
            records, cells = find_records(b"\n".join(lines), delimiter)
            break
        except OpenQuoteError as error:
            lines = lines[: error.line - 1]
    fields = max([1, *(record.fields for record in records)])
    frame = split(regular_text(records, cells, delimiter), delimiter, [pl.String] * fields)
    return [
        Row(
            record.line,
            [c.strip() if c else "" for c in row[: record.fields]],
            record.starts_quoted,
        )
        for record, row in zip(records, frame.rows(), strict=False)
    ]


def _layout(lines: list[bytes], delimiter: str, options: Options) -> Layout | None:
    head = _rows(lines, delimiter)
    with_numbers = [row for row in head if any(map(looks_numeric, row.cells))]
    rows = [row for row in head if row.cells]
    numeric: list[int] = []
    # Prose above a table has numbers too, so the shape is taken from the bottom.
    fields = _usual_length(with_numbers)
    if with_numbers and not (options.any_kind and with_numbers[-1] < rows[len(rows) // 10]):
        typical = [row for row in with_numbers[-20:] if len(row.cells) == fields]
        numeric = [i for i in range(fields) if any(looks_numeric(r.cells[i]) for r in typical)]
        header = _header(head, with_numbers, typical, numeric, options)
    elif rows and options.keep_gaps and (delimiter != SPACES or not options.any_kind):
        # A table of categories has no number at all, nor has a generator that has diverged.
        fields = _usual_length(rows)
        words = [r for r in rows if not all(is_missing(cell, options.na) for cell in r.cells)]
        names = [row for row in words if len(row.cells) == fields] or words
        header = max(names[:_FEW_ROWS], key=lambda row: row.naming, default=None)
    else:
        return None
    body = [row for row in head if row.line > (header.line if header else 0)]
    units = body.pop(0) if header and body[1:] and _holds_units(body[0], numeric, fields) else None
    while body and not (body[0].filled or (options.keep_gaps and len(body[0].cells) == fields)):
        del body[0]
    if not body:
        return None
    layout = Layout(delimiter, header, body, fields, units)
    return layout if layout.header_fits else _with_other_header(layout, head, lines)


def _usual_length(rows: Sequence[Row]) -> int:
    return Counter(len(row.cells) for row in rows[-5:]).most_common(1)[0][0] if rows else 0


def _header(
    head: list[Row],
    with_numbers: list[Row],
    typical: list[Row],
    numeric: list[int],
    options: Options,
) -> Row | None:
    """The row of names, given rows that are typical of the data and its numeric columns."""
    fields, fullest = len(typical[0].cells), max(row.filled for row in typical)

    def is_names(row: Row) -> bool:
        # Over unnamed row labels and empty columns, only the other cells can tell.
        is_aligned = len(row.cells) == fields and (numeric != [0] or row.cells[0])
        cells = [row.cells[i] for i in numeric] if is_aligned else row.cells
        cells = [cell for cell in cells if not is_missing(cell, options.na)]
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
    for row in head if options.columns else ():  # The names asked for settle 2019, 2020.
        asked = [n for n in spelled_out(options.columns, row.cells) if not n.isdecimal() or n[3:]]
        if (
            has_names(row.cells, asked)
            and row.naming >= fullest
            and (row == first or is_names(row))
        ):
            return row
        if row.filled and all(is_number(cell) for cell in row.cells if cell):
            break  # Data is never skipped as a title.
    if _is_numbered(first, [row for row in with_numbers if first < row], options):
        return first
    names = [row for row in head if row < first and is_names(row)]
    if not names:
        return None
    # Blank rows end a title. Of equals the first wins, so a mistyped first value stays data.
    gap = max((row.line for row in head if not row.filled and row < names[-1]), default=0)
    return max(names, key=lambda row: (row.naming, row.line > gap))


def _is_numbered(row: Row, below: Sequence[Row], options: Options) -> bool:
    """pandas names columns 0, 1, ... by default, after an empty cell if it writes its index."""
    if row.cells == ["", *map(str, range(len(row.cells) - 1))]:
        return True
    if row.cells != [*map(str, range(len(row.cells)))] or len(below) < 3:
        return False
    # pandas writes every float with a point or an exponent, so a bare 0 is not one of its values.
    cells = [cell for other in below for cell in other.cells if is_number(cell)]
    if not all("." in cell or "e" in cell for cell in cells):
        return False
    if len(row.cells) > 1 or "0" in options.columns or any(cell.endswith(".0") for cell in cells):
        return True
    if not options.columns:
        raise ValueError(
            f"the 0 in row {row.line} may be a value, or the name that pandas gives a column; "
            "pass --column 1 if it is a value, or --column 0 if it is a name"
        )
    return False


def _holds_units(row: Row, numeric: list[int], fields: int) -> bool:
    """Whether a row has no number, but a known unit or a word in brackets where one belongs."""
    has_unit = len(row.cells) == fields and any(_UNIT.fullmatch(row.cells[i]) for i in numeric)
    return has_unit and not any(map(looks_numeric, row.cells))


def _with_other_header(layout: Layout, head: list[Row], lines: list[bytes]) -> Layout:
    """The layout where the header is a comment, lacks a name, or was a title."""
    header, start = layout.header, layout.body[0].line
    if header is None:  # numpy.savetxt writes the names as a comment just above the data.
        comment = re.match(COMMENT.encode() + b"(.*)", lines[start - 2]) if start > 1 else None
        for row in _rows([comment[1]], layout.delimiter) if comment else ():
            if len(row.cells) == layout.width and not all(map(is_number, row.cells)):
                return replace(layout, header=Row(start - 1, row.cells))
        return layout
    # R's write.table leaves out the name of its row labels, which count the rows or are quoted.
    rows = [row for row in layout.body if row.filled]
    labels = [row.cells[0] for row in rows]
    counts = len(rows) > 1 and labels == [str(i + 1) for i in range(len(rows))]
    named = len({*labels}) == len(rows) and all(row.starts_quoted for row in [header, *rows])
    is_from_r = (counts and named) if layout.delimiter == "," else (counts or named)
    if is_from_r and len(header.cells) == layout.fields - 1:
        return replace(layout, header=Row(header.line, ["", *header.cells]))
    is_title = any(header.line < row.line < start for row in head)
    return replace(layout, header=None) if is_title else layout
