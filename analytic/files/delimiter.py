"""Which delimiter makes the best table of a text's first lines."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from analytic.files.cells import is_number, looks_numeric
from analytic.files.layout import Layout, Row, find_layout
from analytic.files.records import COMMENT, ONE_COLUMN, SPACES, read_rows, split_line
from analytic.files.table import PREVIEW_ROWS, Options, quoted

_DELIMITERS = ("\t", ";", "|", ",", SPACES)  # the first wins a tie
# A wide table shows its layout in fewer rows.
_ENOUGH_ROWS, _ENOUGH_CHARACTERS = 50, 200_000


def choose_delimiter(text: str, options: Options) -> tuple[str, Layout]:
    if options.delimiter:
        delimiters = [options.delimiter]
    else:
        top = text[:1_000_000]
        delimiters = [d for d in _DELIMITERS if d in top or (d == SPACES and "\t" in top)]
        delimiters.append(ONE_COLUMN)
    layouts = {d: layout for d in delimiters if (layout := _layout(text, d, options))}
    split = [d for d, layout in layouts.items() if layout.fields > 1]
    if not layouts:
        list(islice(read_rows(text, delimiters[0]), PREVIEW_ROWS))  # A broken quote says more.
        raise ValueError(
            f"found no numbers in the first {PREVIEW_ROWS} rows; the file should be a table "
            "with one observation in each row (a line that starts with # is a comment)"
        )

    def merit(delimiter: str) -> tuple[bool, bool, int]:
        layout = layouts[delimiter]
        named = delimiter in split and layout.header_fits
        numbers = sum(is_number(cell) for row in layout.body[-20:] for cell in row.cells)
        # Spaces also part the words of a name, so they prove less than other delimiters.
        return named and delimiter != SPACES, named, numbers

    best = max(
        (d for d in layouts if d in split or d in (ONE_COLUMN, options.delimiter)),
        key=merit,
        default=next(iter(layouts)),
    )
    whole = layouts.get(ONE_COLUMN)
    in_doubt = best in (",", SPACES) and (best == options.decimal or not layouts[best].header_fits)
    if in_doubt and whole and _is_one_column(whole, best, options):
        best = ONE_COLUMN
    return best, layouts[best]


def _is_one_column(whole: Layout, delimiter: str, options: Options) -> bool:
    """Whether lines such as 1,25 or 1 250 are single numbers rather than rows of integers."""
    lines = [row.cells[0] for row in whole.body if row.filled]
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


def _head(text: str, delimiter: str) -> list[Row]:
    head, size = [], 0
    # A broken quote must not hand the choice to a wrong delimiter. The full read reports it.
    with suppress(ValueError):
        for row in islice(read_rows(text, delimiter), PREVIEW_ROWS):
            head.append(row)
            size += len(delimiter.join(row.cells))
            is_enough = len(head) >= _ENOUGH_ROWS and size > _ENOUGH_CHARACTERS
            if is_enough and any(map(looks_numeric, row.cells)):
                break
    return head


def _layout(text: str, delimiter: str, options: Options) -> Layout | None:
    head = _head(text, delimiter)
    layout = find_layout(head, options)
    if layout is None or layout.header_fits:
        return layout
    header, start = layout.header, layout.body[0].line
    if header is None:
        return _with_commented_header(text, layout, delimiter)
    labels = [row.cells[0] for row in layout.body if row.filled]
    counts_rows = len(labels) > 1 and labels == [str(i + 1) for i in range(len(labels))]
    if counts_rows and delimiter != "," and len(header.cells) == layout.fields - 1:
        # R's write.table leaves out the name of its row numbers.
        return replace(layout, header=Row(header.line, ["", *header.cells]))
    is_title = any(header.line < row.line < start for row in head)
    return replace(layout, header=None) if is_title else layout


def _with_commented_header(text: str, layout: Layout, delimiter: str) -> Layout:
    """numpy.savetxt writes the names as a comment just above the data."""
    line = layout.body[0].line - 1
    above = next(islice(re.finditer(".*\n", text), line - 1, None))[0] if line else ""
    if comment := re.match(COMMENT, above):
        names = split_line(above[comment.end() :], delimiter)
        if len(names) == layout.width and not all(map(is_number, names)):
            return replace(layout, header=Row(line, names))
    return layout
