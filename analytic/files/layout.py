"""Where the table lies in the first lines of a text: its delimiter, titles, header and units."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, pairwise

from analytic.files.cells import decimal_mark, is_missing, is_number, looks_numeric
from analytic.files.grid import HEAD_ROWS
from analytic.files.names import has_names, quoted, spelled_out
from analytic.files.records import COMMENT, ONE_COLUMN, SPACES, Row, split_rows
from analytic.files.request import Options

_DELIMITERS = ("\t", ";", "|", ",", SPACES)  # the first wins a tie
_FEW_ROWS = 12  # enough to know a plain table by
_YEAR = re.compile(r"(?:19|20)\d\d")
_UNIT = re.compile(
    r"[(\[].*[)\]]|[%‰°$€£¥].{0,3}|USD|EUR|GBP|deg ?[CF]?|years?|days?|hours?|min|sec|pp[mb]|"
    r"[kmcµunMGh]?(?:[gmslLVAWJNK]|Pa|Hz|Wh|mol|bar)(?:\^?[23²³])?(?:/.{1,5})?"
)


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header: Row | None
    body: list[Row]  # the first rows of data
    fields: int  # in a data row, counting the empty one after a trailing delimiter
    units: Row | None = None

    @cached_property
    def width(self) -> int:
        """The number of columns up to the last that has a name or a value."""
        rows, width = [*self.body, self.header or self.body[0]], self.fields
        while width > 1 and not any(any(row.cells[width - 1 : width]) for row in rows):
            width -= 1
        return width

    @property
    def header_fits(self) -> bool:
        cells = self.header.cells if self.header else []
        return len(cells) >= self.width and not any(cells[self.fields :])

    @cached_property
    def decimal(self) -> str | None:
        return decimal_mark(islice((cell for row in self.body for cell in row.cells), 5000))


def find_layout(text: str, options: Options) -> Layout | None:
    """The reading that makes the best table of the first lines; None if they hold no data."""
    lines = text.split("\n", HEAD_ROWS)[:HEAD_ROWS]
    marks = [options.delimiter] if options.delimiter else _DELIMITERS[:-1]
    everywhere = [mark for mark in marks if all(mark in line for line in lines[:_FEW_ROWS])]
    if len(everywhere) < 2 and not lines[0].startswith("0"):  # Such a header needs more proof.
        plain = _layout(text, _FEW_ROWS, (everywhere or [ONE_COLUMN])[0], options)
        if plain and _is_plain(plain, lines, options):
            return plain
    if not options.delimiter:
        top = "\n".join(lines).replace("\t", "\t ")
        marks = [*(mark for mark in _DELIMITERS if mark in top), ONE_COLUMN]
    layouts = {d: layout for d in marks if (layout := _layout(text, HEAD_ROWS, d, options))}
    if (spaced := layouts.get(SPACES)) and spaced.fields > 1:
        rows = [row.cells for row in spaced.body if row.filled]
        even = sum(len(cells) == spaced.fields and any(map(is_number, cells)) for cells in rows)
        names = spaced.header.cells if spaced.header else []
        commas = [cell for cells in (names, *rows) for cell in cells if "," in cell]
        if options.any_kind and ONE_COLUMN in layouts and 2 * even <= len(rows):
            del layouts[SPACES]  # They part the words of one column.
        elif even > 1 and commas and all(re.fullmatch(r"-?\d+,\d+", cell) for cell in commas):
            layouts.pop(",", None)  # They are decimal marks.
    if not layouts:
        [*islice(split_rows(text, marks[0]), HEAD_ROWS)]  # A broken quote says more.
        return None

    def merit(layout: Layout) -> tuple[bool, bool, int]:
        named = layout.fields > 1 and layout.header_fits
        numbers = sum(is_number(cell) for row in layout.body[-20:] for cell in row.cells)
        # Spaces also part the words of a name, so they prove less than other delimiters.
        return named and layout.delimiter != SPACES, named, numbers

    likely = [layout for d, layout in layouts.items() if layout.fields > 1 or d == marks[-1]]
    best, whole = max(likely or layouts.values(), key=merit), layouts.get(ONE_COLUMN)
    in_doubt = best.delimiter == options.decimal or not best.header_fits
    if in_doubt and whole and best.delimiter in (",", SPACES):
        return whole if _is_one_column(whole, best.delimiter, options) else best
    return best


def _is_plain(layout: Layout, lines: list[str], options: Options) -> bool:
    """Whether the text starts with a header and even rows, so that more rows change nothing."""
    rows, mark = [layout.header or Row(0, []), *layout.body], layout.delimiter
    is_even = all(len(row.cells) == layout.width for row in rows) and rows[0].naming == layout.width
    is_settled = mark == "," or not any("," in line for line in lines) or layout.decimal
    is_lone = mark == ONE_COLUMN and not {*"".join(lines[:_FEW_ROWS])} & {*_DELIMITERS}
    is_parted = is_lone or mark not in (ONE_COLUMN, options.decimal)
    return bool(is_even and is_settled and is_parted and len(rows) == _FEW_ROWS)


def _is_one_column(whole: Layout, delimiter: str, options: Options) -> bool:
    """Whether lines such as 1,25 or 1 250 are single cells rather than rows of integers."""
    lines = [row.cells[0] for row in whole.body if row.filled]
    name = whole.header.cells[0] if whole.header else ""
    if name and delimiter == SPACES and " " not in name:
        return not all(map(is_number, lines[-1].split())) or is_number(lines[-1])
    if sum(is_number(line, options.decimal) for line in lines) < 0.8 * len(lines):
        return False
    if delimiter == "," and "," in name:
        return options.decimal == ","
    # The last line proves nothing: it may be cut off.
    if name or any(delimiter not in line for line in lines[:-1]):
        return True
    if delimiter == SPACES or (len(lines) == 1 and lines[0].count(",") > 1):
        return False
    if options.decimal or options.columns:
        return bool(options.decimal)
    raise ValueError(
        f"the comma in {quoted(lines[0])} on line {whole.body[0].line} may be part of a number or "
        "may separate columns; pass --decimal ',' (or '.', for thousands), or --delimiter ','"
    )


def _layout(text: str, rows: int, delimiter: str, options: Options) -> Layout | None:
    head: list[Row] = []
    with suppress(ValueError):  # The full read reports a quote that stays open.
        head.extend(islice(split_rows(text, delimiter), rows))
    filled = [row for row in head if row.cells]
    with_numbers = [row for row in head if any(map(looks_numeric, row.cells))]
    if with_numbers and options.any_kind and with_numbers[-1] < filled[len(filled) // 2]:
        with_numbers = []  # They belong to a title, or stray into a column of words.
    if not (with_numbers or (filled and options.keep_gaps)):
        return None
    # Prose above a table has numbers too, so the shape is taken from the bottom.
    fields = Counter(
        len(row.cells) for row in (with_numbers or filled[1:] or filled)[-5:]
    ).most_common(1)[0][0]
    typical = [row for row in with_numbers[-20:] if len(row.cells) == fields]
    numeric = [i for i in range(fields) if any(looks_numeric(row.cells[i]) for row in typical)]
    if with_numbers:
        header = _header(head, with_numbers, typical, numeric, options)
    else:  # A table of categories has no number at all, nor has a generator that has diverged.
        words = [row for row in filled if not all(is_missing(c, options.na) for c in row.cells)]
        if words[1:] and not options.any_kind:
            return None
        names = [row for row in words if len(row.cells) == fields] or words
        header = max(names[:_FEW_ROWS], key=lambda row: row.naming, default=None)
    body = [row for row in head if row.line > (header.line if header else 0)]
    below = body[0].cells if header and body[1:] and len(body[0].cells) == fields else []
    has_unit = below and any(_UNIT.fullmatch(below[i]) for i in numeric)
    units = body.pop(0) if has_unit and not any(map(looks_numeric, below)) else None
    while body and not (body[0].filled or (options.keep_gaps and len(body[0].cells) == fields)):
        del body[0]
    if not body:
        return None
    layout = Layout(delimiter, header, body, fields, units)
    return layout if layout.header_fits else _with_other_header(layout, head, text)


def _header(
    head: list[Row], numbered: list[Row], typical: list[Row], numeric: list[int], options: Options
) -> Row | None:
    """The row of names, given the rows with numbers, typical rows and the numeric columns."""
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

    first = next(filter(is_data, numbered), typical[-1])
    for row in head if options.columns else ():  # The names asked for settle 2019, 2020.
        asked = spelled_out(options.columns, [cell for cell in row.cells if not is_number(cell)])
        is_asked = has_names(row.cells, [n for n in asked if not n.isdecimal() or len(n) > 3])
        if is_asked and row.naming >= fullest and (row == first or is_names(row)):
            return row
        if row.filled and all(is_number(cell) for cell in row.cells if cell):
            break  # Data is never skipped as a title.
    below = [row for row in numbered if first < row]
    if _is_from_pandas(first, below, options):
        return first
    names = [row for row in head if row < first and is_names(row)]
    if all(row.naming < fullest for row in names) and _names_years(first, below):
        return first
    # Blank rows end a title. Of equals the first wins, so a mistyped first value stays data.
    gap = max((row.line for row in head if names and not row.filled and row < names[-1]), default=0)
    return max(names, key=lambda row: (row.naming, row.line > gap), default=None)


def _names_years(row: Row, below: list[Row]) -> bool:
    """Whether the row is as site,2019,2020: a run of years, over cells that are no years."""
    years = [cell for cell in row.cells if looks_numeric(cell)]
    if len(years) < 2 or not all(map(_YEAR.fullmatch, years)) or len(below) < 2:
        return False
    is_run = {int(b) - int(a) for a, b in pairwise(years)} in ({1}, {-1}, {5}, {10})
    return is_run and not any(_YEAR.fullmatch(cell) for other in below for cell in other.cells)


def _is_from_pandas(row: Row, below: list[Row], options: Options) -> bool:
    """pandas names columns 0, 1, ... by default, after an empty cell if it writes its index."""
    places, asked = [i for i, cell in enumerate(row.cells) if looks_numeric(cell)], options.columns
    if not places or [row.cells[i] for i in places] != [*map(str, range(len(places)))]:
        return False
    rows = [other.cells for other in below if len(other.cells) == len(row.cells)]
    words = [
        i for i, cell in enumerate(row.cells) if not (i in places or is_missing(cell, options.na))
    ]
    is_over_numbers = rows and any(all(is_number(cells[i]) for cells in rows) for i in words)
    if row.cells == ["", *map(str, range(len(places)))] or (is_over_numbers and places[1:]):
        return True
    # It writes every float with a point or an exponent, so a bare 0 is not one of its values.
    cells = [other[i] for other in rows for i in places if is_number(other[i])]
    if (
        len(rows) < 3
        or len(places) == 1 < len(row.cells)
        or not all("." in cell or "e" in cell for cell in cells)
    ):
        return False
    is_name = len(places) > 1 or "0" in asked or any(cell.endswith(".0") for cell in cells)
    if not (is_name or asked):
        raise ValueError(
            f"the 0 in row {row.line} may be a value, or the name that pandas gives a column; "
            "pass --column 1 if it is a value, or --column 0 if it is a name"
        )
    return is_name


def _with_other_header(layout: Layout, head: list[Row], text: str) -> Layout:
    """The layout where the header is a comment, lacks a name, or was a title."""
    header, start = layout.header, layout.body[0].line
    if header is None:  # numpy.savetxt writes the names as a comment just above the data.
        comment = re.match(f"{COMMENT}(.*)", ["", *text.split("\n", start)][start - 1])
        with suppress(ValueError):
            for row in split_rows(comment[1], layout.delimiter, start - 1) if comment else ():
                if len(row.cells) == layout.width and not any(map(is_number, row.cells)):
                    return replace(layout, header=row)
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
