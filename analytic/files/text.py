"""CSV, TSV and plain text, which polars parses in blocks so that the file is never held whole."""

import io
import re
from collections import deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from charset_normalizer import from_bytes

from analytic.arrays import Floats, Item, Result
from analytic.files.cells import GAPS, is_missing, is_number
from analytic.files.grid import HEAD_ROWS, Cells, Grid, text_type
from analytic.files.layout import Layout, find_layout
from analytic.files.names import counted, quoted
from analytic.files.numbers import plain_numbers
from analytic.files.records import COMMENT, IGNORED, SPACES, Row, split_rows
from analytic.files.request import Options
from analytic.files.totals import rows_of_data

BLOCK_BYTES = 2**21
_BYTES_PER_COLUMN = 2**14  # so that the blocks of a wide table still hold many rows
# Digits say nothing of a language, so nothing is probed: the first of these that fits is taken.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_detect = partial(
    from_bytes,
    cp_isolation=_ENCODINGS,
    steps=1,
    chunk_size=0,
    threshold=100,
    preemptive_behaviour=False,
)
_NO_TEXT = (
    "the file is neither text in UTF-8, Windows-1252 or marked UTF-16, nor in a known format; if "
    "it is text, name its encoding, such as --encoding cp932 for Shift-JIS"
)


def decode(content: bytes, encoding: str | None) -> str:
    try:
        text = content.decode(encoding) if encoding else _detect(content).best()
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"--encoding {quoted(str(encoding))} does not fit: {error}") from error
    if text is None:
        raise ValueError(_NO_TEXT)
    return str(text).removeprefix("\ufeff")


def load_text(source: str | bytes, options: Options, unit: str = "line") -> Grid | None:
    """The table in a file, or in bytes already read; None if its first rows show none."""
    top = next(_blocks(source, options, 0), b"")[:-1].decode()
    if not top.strip():
        raise ValueError("the file is empty; check the step that wrote it")
    if top.count("\0") > len(top) / 10:
        raise ValueError(_NO_TEXT)
    layout = find_layout(top, options)
    return _TextGrid(source, layout, options, unit) if layout else None


def _blocks(source: str | bytes, options: Options, size: int) -> Iterator[bytes]:
    """The text as UTF-8 in blocks of whole rows, of about this size or else of the first lines."""
    held = b""
    with open(source, "rb") if isinstance(source, str) else io.BytesIO(source) as file:
        while content := file.read(size) if size else b"".join(islice(file, HEAD_ROWS)):
            # In UTF-16, a line break is more than one byte.
            content += file.read() if b"\0" in content else file.readline()
            held += decode(content, options.encoding).encode()
            held = held.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in held else held
            # Blank lines are rows only if more follows, and a quoted cell may span lines.
            ends_blank = not held[held.rfind(b"\n", 0, -1) + 1 :].strip(b" \n")
            if not ends_blank and not (b'"' in held and _count(held, b'"') % 2):
                yield held if held.endswith(b"\n") else held + b"\n"
                held = b""
    if held.strip(b" \n"):
        yield held.rstrip(b" \n") + b"\n"


class _TextGrid(Grid):
    """Columns of plain numbers are floats, and the others text."""

    is_text = True

    def __init__(self, source: str | bytes, layout: Layout, options: Options, unit: str) -> None:
        header, start, width = layout.header, layout.body[0].line, layout.width
        if header and not layout.header_fits:
            raise ValueError(
                f"the header on {unit} {header.line} has {counted(len(header.cells), 'name')} but "
                f"the rows have {counted(layout.fields, 'field')}; give each field one name, or "
                f"start the {unit} with # if it is a title"
            )
        later = (row for row in layout.body[1:] if row.filled or (options.keep_gaps and row.cells))
        self.is_across = not header and width > 1 and not any(later)  # a sample in one row
        super().__init__([("", pl.Series(layout.body[0].cells[:width]))], options)
        self.source, self.layout, self.unit, self.rows_above = source, layout, unit, 0
        self.usual_decimal = None if layout.delimiter == ";" else "."
        # Where commas separate, the point is taken for granted unless a cell holds a comma.
        is_usual = layout.delimiter == "," and not any("," in "".join(r.cells) for r in layout.body)
        self.decimal = options.decimal or (None if is_usual else layout.decimal)
        if self.is_across:
            return
        self.names = header.cells[:width] if header else [""] * width
        self.index_columns = [0] if any(self.names) and not self.names[0] else []
        if above := (header.line if header else start) - 1:
            self.notes.append(f"skipped {counted(above, unit)} above the table")
        if layout.units:
            self.notes.append(f"skipped {unit} {layout.units.line}, which holds units")
        if not header and width > 1:
            self.notes.append(f"found no header, so {unit} {start} is data")
        if layout.decimal == self.decimal == ",":
            self.notes.append("read ',' as the decimal mark")
        self.gaps: list[str] = []  # the spellings that polars looks for, since each costs time
        self.columns = self._read(())
        kept = rows_of_data(self)
        self.columns, self.rows_above = self.load(range(width), kept), kept.start

    def _bodies(self) -> Iterator[tuple[bytes, int]]:
        """The blocks from the first row of data on, each with the number of its first line."""
        line, comments = 1, 0
        start = self.layout.body[0].line
        top = self.layout.header.line + 1 if self.layout.header else start
        size = max(BLOCK_BYTES, _BYTES_PER_COLUMN * self.layout.width)
        for content in _blocks(self.source, self.options, size):
            comments += self._comments(content, line, top) if b"#" in content else 0
            yield content.split(b"\n", max(start - line, 0))[-1], max(start, line)
            line += _count(content, b"\n")
        if comments:
            self.notes.append(f"skipped {counted(comments, 'comment line')} in the table")

    def _comments(self, content: bytes, line: int, top: int) -> int:
        """How many lie from the line `top` on. #1001,5 is an order number as often as a comment."""
        text, count = "\n" + content.decode().split("\n", max(top - line, 0))[-1], 0
        mark, any_kind = re.escape(self.layout.delimiter), self.options.any_kind
        pattern = rf'\n{COMMENT}(\w.*|)|"(?<=[\n{mark}]")(?:[^"]++|"")*+"'
        for match in re.finditer(pattern, text) if re.search(f"\n{COMMENT}", text) else ():
            if match[1] is None:
                continue  # a quoted cell, which may hold such lines
            count, cells = count + 1, match[1].split(self.layout.delimiter)
            has_values = match[1] and (any_kind or any(is_number(c.strip()) for c in cells[1:]))
            if len(cells) == self.layout.fields and has_values:
                line = max(top, line) + text.count("\n", 0, match.start())
                raise ValueError(
                    f"line {line} starts with # but has the shape of a row; put a space after the "
                    "# if it is a comment, or quote the cell if it is data"
                )
        return count

    def _read(self, words: Collection[int]) -> list[Cells]:
        """All columns. Those in `words` are known to hold something other than plain numbers."""
        mark, na, width = self.decimal or self.usual_decimal, self.options.na, self.layout.width
        top = [row.cells for row in self.layout.body[:20] if len(row.cells) >= width]
        plain = [
            all(is_number(r[i]) or is_missing(r[i], na) for r in top[:3]) for i in range(width)
        ]
        if self.options.any_kind:  # A table's codes, such as 02134, may need their zeros.
            cells = (pair for row in self.layout.body for pair in enumerate(row.cells))
            words = {*words, *(i for i, cell in cells if cell[:1] == "0" and cell[1:].isdecimal())}
        floats = {i: np.empty(0) for i in range(width) if plain[i] and i not in words}
        types = {i: text_type([row[i] for row in top]) for i in range(width) if i not in floats}
        texts: dict[int, list[pl.Series]] = {i: [] for i in types}
        schema = [pl.String if i in types else pl.Float64 for i in range(width)]

        def parse(body: tuple[bytes, int]) -> list[pl.Series]:
            frame = self._frame(*body, schema)
            return [c.cast(types[i]) if i in types else c for i, c in enumerate(frame)]

        n, failed = 0, set()
        for columns in _in_order(parse, self._bodies()):
            for i, column in enumerate(columns):
                if i in texts:
                    texts[i].append(column)
                elif column.dtype == pl.Float64:
                    floats[i] = _extended(floats[i], n, column.to_numpy())
                elif i not in failed and (numbers := plain_numbers(column, mark, na)) is not None:
                    floats[i] = _extended(floats[i], n, numbers)
                else:
                    failed.add(i)
            n += len(column)
        if failed:
            floats.clear()
            return self._read({*words, *failed})
        return [pl.concat(texts[i]) if i in texts else floats[i][:n] for i in range(width)]

    def _frame(self, content: bytes, line: int, types: list[Any]) -> pl.DataFrame:
        """Floats are parsed as such if all can be, and are otherwise left as text."""
        as_text = [pl.String] * len(types)
        # Unless the point is the decimal mark, it may group thousands, and polars would misread it.
        is_plain = (self.decimal or self.usual_decimal) == "." or b"." not in content
        for attempt, schema in enumerate([types, types, as_text] if is_plain else [as_text]):
            if attempt == 1 or line == self.layout.body[0].line:
                seen = content if attempt else content[:5000]
                self.gaps = [gap for gap in GAPS if gap and gap.encode() in seen]
            with suppress(pl.exceptions.PolarsError):
                if (frame := self._standard(content, schema)) is None:
                    break
                return frame
        rows = [row.cells for row in self._rows(content, line)]
        return pl.DataFrame(rows, dict.fromkeys(map(str, range(len(types))), str), orient="row")

    def _standard(self, content: bytes, types: list[Any]) -> pl.DataFrame | None:
        """The block's cells, unless it holds something that polars would misread."""
        delimiter, fields, has_quotes = self.layout.delimiter, self.layout.fields, b'"' in content
        if delimiter == SPACES and any(_count(b"\n" + content, s) for s in (b"  ", b"\t", b"\n ")):
            if has_quotes:
                return None
            content = b"\n".join(b" ".join(line.split()) for line in content.split(b"\n"))
        traps = [IGNORED] if b"#" in content or pl.Float64 not in types else []
        if has_quotes and _count(content, b' "'):  # polars would take such a quote for a letter.
            traps.append(f'(?:.*{re.escape(delimiter)})? +"')
        if any(re.search(f"(?m)\n{trap}".encode(), b"\n" + content) for trap in traps):
            return None
        frame = pl.read_csv(
            content,
            has_header=False,
            separator=delimiter,
            quote_char='"' if has_quotes else None,  # Lines split faster without one.
            schema={str(i): t for i, t in enumerate(types + [pl.String] * (fields - len(types)))},
            decimal_comma=self.decimal == "," and pl.Float64 in types,
            null_values=self.gaps or None,
        )
        if fields == 1 or not frame.to_series(-1).has_nulls():
            return frame if fields == len(types) else None
        # polars fills up short rows and blank lines, which shows in the count of delimiters.
        signs = _count(content, delimiter.encode(), unquoted=has_quotes)
        is_full = signs == len(frame) * (fields - 1)
        has_extra = any(column.count() for column in frame.get_columns()[len(types) :])
        is_spacer = pl.all_horizontal(pl.all().is_null())
        has_spacers = not self.options.keep_gaps and frame.select(is_spacer.any()).item()
        return frame[:, : len(types)] if is_full and not has_extra and not has_spacers else None

    def _rows(self, content: bytes, line: int) -> Iterator[Row]:
        """The rows of the table in a block, each with one cell for each column."""
        width = self.layout.width
        for row in split_rows(content[:-1].decode(), self.layout.delimiter, line):
            count = len(row.cells)
            if not any(row.cells):
                # With one column, a blank row between two values is an empty cell.
                if width == 1 or (self.options.keep_gaps and count >= width):
                    yield Row(row.line, [""] * width)
            elif count >= width and not any(row.cells[width:]):
                yield Row(row.line, row.cells[:width])
            else:
                remedy = "remove the extra cells, or quote any cell that contains the delimiter"
                if count < width:
                    remedy = "if the file is cut off, copy it again; start a note with #"
                problem = f"has {counted(count, 'field')} but the table has {width}"
                raise ValueError(f"{self.unit} {row.line} {problem}; {remedy}")

    def locate(self, row: int) -> str:
        if self.is_across:
            return f"{self.unit} {self.layout.body[0].line}, field {row + 1}"
        lines = (found.line for body in self._bodies() for found in self._rows(*body))
        return f"{self.unit} {next(islice(lines, self.rows_above + row, None))}"


def _in_order(work: Callable[[Item], Result], items: Iterator[Item]) -> Iterator[Result]:
    """`map`, which works on the next two items while the caller has this one."""
    first = [*islice(items, 2)]
    with ThreadPoolExecutor(2) as pool:
        pending = deque(pool.submit(work, item) for item in first[1:])
        yield from map(work, first[:1])
        del first
        for item in items:
            pending.append(pool.submit(work, item))
            yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _extended(store: Floats, used: int, values: Floats) -> Floats:
    """The store with the values after those in use. Its spare room takes no memory until used."""
    if used + len(values) > len(store):
        store, old = np.empty(16 * used + len(values)), store
        store[:used] = old[:used]
    store[used : used + len(values)] = values
    return store


def _count(content: bytes, sign: bytes, *, unquoted: bool = False) -> int:
    """Of one or two bytes, several times as fast as `bytes.count`."""
    codes = np.frombuffer(content, np.uint8)
    found = (codes[:-1] == sign[0]) & (codes[1:] == sign[1]) if sign[1:] else codes == sign[0]
    if unquoted:
        found &= ~np.logical_xor.accumulate(codes == ord('"'))
    return int(np.count_nonzero(found))
