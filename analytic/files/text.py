"""CSV, TSV and plain text, which polars parses a block of lines at a time.

A regular block goes to polars as it is. Any other has its comments, blank rows and loose quotes
tidied first, which also gives the line of each row.
"""

import io
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from charset_normalizer import from_bytes

from analytic.files.cells import GAPS, is_missing, is_number, looks_numeric
from analytic.files.grid import PREVIEW_ROWS, Cells, Field, Grid, category_type, repeats_little
from analytic.files.layout import Layout, find_layout
from analytic.files.names import counted, quoted
from analytic.files.numbers import parse_words
from analytic.files.records import (
    COMMENT,
    IGNORED,
    SPACES,
    Record,
    find_records,
    regular_text,
    split,
)
from analytic.files.request import Options
from analytic.files.totals import TAIL_ROWS, rows_of_data

FIRST_BLOCK_BYTES, BLOCK_BYTES = 2**19, 2**22
_BYTES_PER_COLUMN = 2**13  # so that the blocks of a wide table still hold many rows
_LEAST_LINES = 50


def decode(content: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    if encoding:
        try:
            return content.decode(encoding).removeprefix("\ufeff"), encoding
        except (LookupError, UnicodeError) as error:
            raise ValueError(f"--encoding {quoted(encoding)} does not fit: {error}") from error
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
            "the file is neither text in UTF-8, UTF-16 or Windows-1252, nor in a known format; "
            "if it is text, name its encoding, such as --encoding cp932 for Shift-JIS"
        )
    return text, match.encoding


def load_text(source: str | bytes, options: Options) -> "TextGrid":
    grid = TextGrid(source, options)
    if not grid.names:
        wanted = "rows of data" if options.any_kind else "numbers"
        raise ValueError(
            f"found no {wanted} in the first {PREVIEW_ROWS} rows; the file should be a table "
            "with one observation in each row (a line that starts with # is a comment)"
        )
    return grid


class TextGrid(Grid):
    """The table in a file, or in bytes already read. It has no names if no table was found."""

    layout: Layout

    def __init__(self, source: str | bytes, options: Options, unit: str = "line") -> None:
        super().__init__([])
        self.source, self.options = source, options
        self.unit = unit  # the user's word for a row
        self.block_bytes, self.rows_above = BLOCK_BYTES, 0
        self.gaps: set[str] = set()  # the spellings of a gap that have been met among numbers
        top = next(self._texts(), b"")
        if not top.strip():
            raise ValueError("the file is empty; check the step that wrote it")
        if not (layout := find_layout(top, options)):
            return
        header, self.start, width = layout.header, layout.body[0].line, layout.width
        if header and not layout.header_fits:
            raise ValueError(
                f"the header on {unit} {header.line} has {counted(len(header.cells), 'name')} but "
                f"the rows have {counted(layout.fields, 'field')}; give each field one name, or "
                f"start the {unit} with # if it is a title"
            )
        self.layout, self.names = layout, header.cells[:width] if header else [""] * width
        self.block_bytes = max(BLOCK_BYTES, _BYTES_PER_COLUMN * width)
        self.decimal = options.decimal or layout.decimal
        self.usual_decimal = None if layout.delimiter == ";" else "."
        self.index_columns = [0] if any(self.names) and not self.names[0] else []
        # A lone row is a sample written across.
        later = (row for row in layout.body[1:] if row.filled or (options.keep_gaps and row.cells))
        self.is_across = not header and width > 1 and not any(later)
        if self.is_across:
            self.names = [""]
            return
        if above := (header.line if header else self.start) - 1:
            self.notes.append(f"skipped {counted(above, unit)} above the table")
        if header:
            self._comments(b"\n".join(top.split(b"\n")[header.line : self.start]), header.line + 1)
        if layout.units:
            self.notes.append(f"skipped {unit} {layout.units.line}, which holds units")
        if not header and width > 1:
            self.notes.append(f"found no header, so {unit} {self.start} is data")

    def _texts(self) -> Iterator[bytes]:
        """The text as UTF-8, in blocks of whole records that lack their last line break."""
        held, size = b"", FIRST_BLOCK_BYTES
        source = self.source
        with open(source, "rb") if isinstance(source, str) else io.BytesIO(source) as file:
            while content := file.read(size):
                # In UTF-16, a line break is more than one byte.
                content += file.read() if b"\0" in content else b"".join(islice(file, _LEAST_LINES))
                text, encoding = decode(content, self.options.encoding)
                if encoding == "cp1252" and not self.options.encoding:
                    self.notes.append("read the text as Windows-1252; --encoding names another")
                content, size = held + text.encode(), self.block_bytes
                del text
                if b"\r" in content:
                    content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
                end = content.find(b"\n", len(content.rstrip(b" \n")))
                if end > 0 and not (b'"' in content and _count(content, b'"') % 2):
                    content, held = content[:end], content[end + 1 :]
                    yield content
                else:
                    held = content
        if held.strip():
            yield held.rstrip(b"\n")

    def _bodies(self) -> Iterator[tuple[bytes, int]]:
        """The blocks from the first row of data on, each with the number of its first line."""
        line = self.start
        for i, content in enumerate(self._texts()):
            content = content if i else content.split(b"\n", line - 1)[-1]
            yield content, line
            line += _count(content, b"\n") + 1

    def _records(self, content: bytes, line: int) -> tuple[list[Record], list[bytes]]:
        """The records that are rows of the table, and their quoted cells."""
        width, mark = self.layout.width, self.layout.delimiter.encode()
        records, cells = find_records(content, self.layout.delimiter, line)
        rows = []
        for record in records:
            text, fields = record.outline, record.fields
            if not text.strip(mark + b" \t"):
                # With one column, a blank row between two values is an empty cell.
                if width == 1 or (self.options.keep_gaps and fields >= width):
                    rows.append(record._replace(outline=b""))
            elif fields == width:
                rows.append(record)
            elif fields > width and not b"".join((parts := text.split(mark))[width:]).strip():
                rows.append(record._replace(outline=mark.join(parts[:width])))
            else:
                remedy = "remove the extra cells, or quote any cell that contains the delimiter"
                if fields < width:
                    remedy = "if the file is cut off, copy it again; start a note with #"
                raise ValueError(
                    f"{self.unit} {record.line} has {counted(fields, 'field')} but the table has "
                    f"{width}; {remedy}"
                )
        return rows, cells

    def _comments(self, content: bytes, line: int) -> int:
        """How many there are. #1001,5 is an order number as often as a row commented out."""
        if b"#" not in content:
            return 0
        text, count = "\n" + content.decode(), 0
        for count, match in enumerate(re.finditer(rf"\n{COMMENT}(\w.*)?", text), 1):  # noqa: B007
            cells = (match[1] or "").split(self.layout.delimiter)
            if len(cells) == self.layout.fields and any(is_number(c.strip()) for c in cells[1:]):
                line += text.count("\n", 0, match.start())
                raise ValueError(
                    f"line {line} starts with # but has the shape of a row; put a space after the "
                    "# if it is a comment, or quote the cell if it is data"
                )
        return count

    def _split(self, content: bytes, types: list[Any]) -> pl.DataFrame:
        """Floats are parsed as such if they can be, and are otherwise left as text."""
        if (self.decimal or self.usual_decimal) == ".":
            with suppress(pl.exceptions.ComputeError):
                return split(
                    content, self.layout.delimiter, types, null_values=[*self.gaps] or None
                )
        as_text = [pl.String if dtype is pl.Float64 else dtype for dtype in types]
        return split(content, self.layout.delimiter, as_text)

    def _frame(self, content: bytes, line: int, types: list[Any]) -> pl.DataFrame:
        layout, mark = self.layout, self.layout.delimiter.encode()
        frame = None
        if _is_regular(content, layout.delimiter):
            with suppress(pl.exceptions.PolarsError):
                frame = self._split(content, types + [pl.String] * (layout.fields - layout.width))
        if frame is not None and layout.fields > 1 and frame.to_series(-1).has_nulls():
            # polars fills up short rows and blank lines, which shows in the count of delimiters.
            is_full = _count(content, mark, unquoted=True) == len(frame) * (layout.fields - 1)
            is_spacer = pl.all_horizontal(pl.all().is_null()).any()
            has_spacers = not self.options.keep_gaps and frame.select(is_spacer).item()
            has_extra = any(c.count() for c in frame.get_columns()[layout.width :])
            frame = frame if is_full and not has_spacers and not has_extra else None
        elif layout.fields > layout.width:
            frame = None
        if frame is None:
            frame = self._split(
                regular_text(*self._records(content, line), layout.delimiter), types
            )
        return frame

    def _floats(self, column: pl.Series) -> Cells | None:
        """The column's numbers, if all are written plainly, with the table's decimal mark."""
        if column.dtype == pl.Float64:
            return column.to_numpy()
        texts, mark = column.str.strip_chars(), self.decimal or self.usual_decimal
        if mark != "." and texts.str.contains(".", literal=True).any():
            return None
        if mark == "," and texts.str.contains(",", literal=True).any():
            texts = texts.str.replace(",", ".", literal=True)
            self.notes.append("read ',' as the decimal mark")
        numbers = texts.cast(pl.Float64, strict=False)
        others = texts.filter(numbers.is_null()).drop_nulls().unique().to_list()
        if not all(is_missing(text, self.options.na) for text in others):
            return None
        self.gaps |= GAPS.intersection(others)
        return numbers.to_numpy()

    def _read(
        self, positions: Sequence[int], as_text: Collection[int], blocks: int | None = None
    ) -> tuple[list[Cells], list[tuple[Any, ...]]]:
        """The columns, as floats where those will do, and the last rows of the whole table."""
        layout, na = self.layout, self.options.na
        if self.is_across:
            return [pl.Series(layout.body[0].cells[: layout.width])], []
        rows = [row.cells for row in layout.body[:20] if len(row.cells) >= layout.width]
        types: list[Any] = [pl.String] * layout.width
        for i in positions:
            top = [row[i] for row in rows]
            if i not in as_text and all(is_number(c) or is_missing(c, na) for c in top[:3]):
                types[i] = pl.Float64
            elif not repeats_little(top):
                types[i] = category_type()
        floats = {i: bytearray() for i in positions if types[i] is pl.Float64}
        texts: dict[int, list[pl.Series]] = {i: [] for i in positions if i not in floats}
        tail: list[pl.DataFrame] = []
        comments = 0
        for content, line in islice(self._bodies(), blocks):
            comments += self._comments(content, line)
            frame = self._frame(content, line, types)
            columns = frame.get_columns()
            parsed = {i: self._floats(columns[i]) for i in floats}
            if others := [i for i in floats if parsed[i] is None]:
                return self._read(positions, {*as_text, *others}, blocks)
            for i in floats:
                floats[i] += parsed[i].data  # type: ignore[union-attr]
            for i in texts:
                texts[i].append(columns[i])
            last_rows = frame.tail(TAIL_ROWS)
            tail = [last_rows] if len(last_rows) == TAIL_ROWS else [*tail, last_rows]
        if comments and not blocks:
            self.notes.append(f"skipped {counted(comments, 'comment line')} in the table")
        whole = {i: pl.concat(parts) if parts[1:] else parts[0] for i, parts in texts.items()}
        ends = [row for part in tail for row in part.rows()]
        return [np.frombuffer(floats[i]) if i in floats else whole[i] for i in positions], ends

    def head(self) -> list[Cells]:
        notes = [*self.notes]
        columns = self._read(range(len(self.names)), (), blocks=1)[0]
        self.notes = notes
        return [cells[:PREVIEW_ROWS] for cells in columns]

    def load(self, positions: Sequence[int], as_text: Collection[int] = ()) -> list[Cells]:
        columns, tail = self._read(positions, as_text)
        if not tail:
            return columns
        top = [row.cells for row in self.layout.body if len(row.cells) >= len(self.names)]
        numbers = [
            cells if isinstance(cells, np.ndarray) else self._amounts(i, cells)
            for i, cells in zip(positions, columns, strict=True)
            if isinstance(cells, np.ndarray) or any(looks_numeric(row[i]) for row in top[:2])
        ]
        kept = rows_of_data(self, numbers, top[0], tail) if numbers else slice(0, None)
        self.rows_above = kept.start
        return columns if kept == slice(0, None) else [cells[kept] for cells in columns]

    def _amounts(self, position: int, cells: Cells) -> Any:
        field = Field(self, position, cells)
        return parse_words(field, self.options).values[field.words.codes]

    def locate(self, row: int) -> str:
        if self.is_across:
            return f"{self.unit} {self.start}, field {row + 1}"
        lines = (record.line for body in self._bodies() for record in self._records(*body)[0])
        return f"{self.unit} {next(islice(lines, self.rows_above + row, None))}"


def _is_regular(content: bytes, delimiter: str) -> bool:
    """Whether polars will either read the block as it is meant, or refuse it."""
    if b'"' in content and _count(content, b'"') % 2:
        return False
    if delimiter == SPACES:
        loose = (b"  ", b"\t", b"\n ", b" \n")
        if content.startswith(b" ") or any(sign in content for sign in loose):
            return False
    elif b'"' in content and (content.startswith(b' "') or _has_spaced_quote(content, delimiter)):
        return False
    # Any other line to ignore is a short row, unless a row is one cell.
    signs = b"#`-=_" if delimiter.encode() not in content else b"#`|"
    signs = bytes(sign for sign in signs if sign in content)
    return not (signs and re.search(f"(?m)\n{IGNORED}".encode(), b"\n" + content))


def _has_spaced_quote(content: bytes, delimiter: str) -> bool:
    return b' "' in content and bool(re.search(f'[\n{re.escape(delimiter)}] +"'.encode(), content))


def _count(content: bytes, sign: bytes, *, unquoted: bool = False) -> int:
    """Several times as fast as `bytes.count`."""
    codes = np.frombuffer(content, np.uint8)
    found = codes == ord(sign)
    if unquoted and b'"' in content:
        found &= ~np.logical_xor.accumulate(codes == ord('"'))
    return int(np.count_nonzero(found))
