"""Splitting text into rows of cells, one by one and with their line numbers."""

import csv
import re
from collections.abc import Iterator

from analytic.files.cells import SPREADSHEET_ERRORS
from analytic.files.layout import Row

SPACES = " "  # as a delimiter: any run of spaces and tabs
ONE_COLUMN = "\x1f"  # a delimiter that text does not contain

COMMENT = rf"[ \t]*(?!(?i:{'|'.join(map(re.escape, SPREADSHEET_ERRORS))}))#"
# Besides comments: the rule under a header, a Markdown fence, and Excel's delimiter hint.
_IGNORED = re.compile(rf"{COMMENT}|[ \t|+]*[-=_]{{3}}[-=_+|:\s]*$|```|sep=.\r?$")
_LINE = re.compile(r".*\n|.+")


def read_rows(text: str, delimiter: str) -> Iterator[Row]:
    start = 0  # the line on which the current row began; 0 between rows

    def lines() -> Iterator[str]:
        nonlocal start
        for number, match in enumerate(_LINE.finditer(text), 1):
            line = match[0]
            if start or not _IGNORED.match(line):  # A quoted cell may span lines.
                start = start or number
                yield line.replace("\t", " ").strip() if delimiter == SPACES else line

    try:
        for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True):
            yield Row(start, list(map(str.strip, cells)))
            start = 0
    except csv.Error as error:
        raise ValueError(
            f"line {start} has a quote that does not close at the end of its cell, or a cell "
            f"over {csv.field_size_limit()} characters; mend it, or copy the file again if it "
            "is cut off"
        ) from error


def split_line(line: str, delimiter: str) -> list[str]:
    """The cells of one line out of its context; none if it is not a whole row."""
    try:
        return next((row.cells for row in read_rows(line, delimiter)), [])
    except ValueError:
        return []
