"""CSV, TSV and plain text."""

import re
from collections.abc import Sequence
from dataclasses import replace

from charset_normalizer import from_bytes

from analytic.files.bulk import read_columns
from analytic.files.cells import decimal_mark, is_number
from analytic.files.delimiter import choose_delimiter
from analytic.files.layout import Layout
from analytic.files.records import COMMENT, read_rows, split_line
from analytic.files.rows import last_numeric_rows, table_from_rows
from analytic.files.table import Cells, Options, Table, counted

# Below this many characters, reading row by row takes less time than importing polars.
BULK_SIZE = 500_000


def load_text(content: bytes, options: Options) -> Table:
    text = _decode(content)
    delimiter, layout = choose_delimiter(text, options)
    usual_decimal = None if delimiter == ";" else "."
    table = table_from_rows(layout, lambda: read_rows(text, delimiter), "line")
    is_bulk = len(text) >= BULK_SIZE and len(layout.body) > 1
    is_bulk = is_bulk and not _comments_below(text, layout.body[0].line)

    def load(positions: Sequence[int]) -> list[Cells]:
        marks = {options.decimal or decimal_mark(table.preview[i]) for i in positions} - {None}
        if not marks:
            marks = {table.preview_decimal or usual_decimal}
        if is_bulk and len(marks) == 1:
            columns = read_columns(text, delimiter, layout, positions, marks.pop(), options.na)
            if columns is not None:
                return columns
        return table.load(positions)

    last_lines = text[-100_000:].split("\n")[1:] if len(layout.body) > 1 else []
    tail = (split_line(line, delimiter) for line in reversed(last_lines))
    comments = _comments_below(text, (layout.header or layout.body[0]).line)
    if comments and layout.fields > 1:
        _refuse_doubtful_comments(text, delimiter, layout)
    notes = [f"skipped {counted(comments, 'comment line')} in the table"] if comments else []
    return replace(
        table,
        load=load,
        tail=last_numeric_rows(tail),
        usual_decimal=usual_decimal,
        notes=(*table.notes, *notes),
    )


def _decode(content: bytes) -> str:
    # Digits say nothing of a language, so no chunk is probed: the first valid encoding wins.
    match = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
        steps=1,
        chunk_size=0,
        threshold=100,
        preemptive_behaviour=False,
    ).best()
    if match is None or (text := str(match))[:1000].count("\0") > len(text[:1000]) / 10:
        raise ValueError(
            "the file is neither text (UTF-8, UTF-16 with a byte-order mark, Windows-1252) nor "
            ".npy, .npz, Parquet or xlsx; save it as one of these"
        )
    if "\r" in text and re.search("\r(?!\n)", text):  # The readers know only LF and CRLF.
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    blank_end = re.search(r"\n\s+\Z", text[-1000:])
    return text[: -len(blank_end[0])] if blank_end else text


def _comments_below(text: str, line: int) -> int:
    if "#" not in text:
        return 0
    body = text.split("\n", line - 1)[-1]
    return len(re.findall(f"\n{COMMENT}", body)) if "#" in body else 0


def _refuse_doubtful_comments(text: str, delimiter: str, layout: Layout) -> None:
    """A line such as #1001,5 is a row with an order number as often as a row commented out."""
    for match in re.finditer(rf"\n({COMMENT}\w.*)", text):
        cells = split_line(match[1].replace("#", "", 1), delimiter)
        if len(cells) == layout.fields and any(map(is_number, cells[1:])):
            line = text.count("\n", 0, match.start()) + 2
            if line > (layout.header or layout.body[0]).line:
                raise ValueError(
                    f"line {line} starts with # but has the shape of a row; put a space after the "
                    "# if it is a comment, or quote the cell if it is data"
                )
