"""CSV, TSV and plain text."""

import re
from collections.abc import Sequence
from dataclasses import replace

from charset_normalizer import from_bytes

from analytic.files.bulk import read_columns
from analytic.files.cells import decimal_mark
from analytic.files.delimiter import choose_delimiter
from analytic.files.layout import Row
from analytic.files.records import COMMENT, read_rows, split_line
from analytic.files.rows import table_from_rows
from analytic.files.table import Cells, Options, Table, counted

# Below this many characters, reading row by row takes less time than importing polars.
BULK_SIZE = 500_000


def load_text(content: bytes, options: Options) -> Table:
    text = _decode(content)
    delimiter, layout = choose_delimiter(text, options)
    start = layout.body[0]
    usual_decimal = None if delimiter == ";" else "."
    if layout.header is None and layout.width > 1 and not _has_second_row(text, delimiter, start):
        values = start.cells[: layout.width]
        return Table(
            names=[""],
            preview=[values[:1]],
            load=lambda positions: [values for _ in positions],
            locate=lambda index: f"line {start.line}, field {index + 1}",
            usual_decimal=usual_decimal,
        )

    table = table_from_rows(layout, lambda: read_rows(text, delimiter), "line")
    comments = _comments_from(text, start.line)

    def load(positions: Sequence[int]) -> list[Cells]:
        marks = {options.decimal or decimal_mark(table.preview[i]) for i in positions} - {None}
        if not marks:
            marks = {decimal_mark(c for cells in table.preview for c in cells) or usual_decimal}
        if len(text) >= BULK_SIZE and not comments and len(marks) == 1:
            columns = read_columns(text, delimiter, layout, positions, marks.pop(), options.na)
            if columns is not None:
                return columns
        return table.load(positions)

    tail = (split_line(line, delimiter) for line in reversed(text[-10_000:].split("\n")))
    notes = [f"skipped {counted(comments, 'comment line')} in the table"] if comments else []
    return replace(
        table,
        load=load,
        last_row=next(filter(any, tail), []),
        usual_decimal=usual_decimal,
        notes=(*table.notes, *notes),
    )


def _decode(content: bytes) -> str:
    # Digits say nothing of a language, so the probe is minimal: the first valid encoding wins.
    match = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
        steps=1,
        chunk_size=4,
        threshold=100,
        preemptive_behaviour=False,
    ).best()
    if match is None or (text := str(match))[:1000].count("\0") > len(text[:1000]) / 10:
        raise ValueError(
            "the file is neither text (UTF-8, UTF-16 with a byte-order mark, Windows-1252) nor "
            ".npy, .npz, Parquet or xlsx; save it as one of these"
        )
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.rstrip("\n") if text.endswith("\n\n") else text


def _has_second_row(text: str, delimiter: str, first: Row) -> bool:
    return any(row.filled and row.line > first.line for row in read_rows(text, delimiter))


def _comments_from(text: str, line: int) -> int:
    if "#" not in text:
        return 0
    body = text.split("\n", line - 1)[-1]
    return len(re.findall(f"\n{COMMENT}", body)) if "#" in body else 0
