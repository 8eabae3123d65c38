"""Making text regular enough for polars, which splits it into cells."""

import re
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple

import polars as pl

from analytic.files.cells import SPREADSHEET_ERRORS

SPACES = " "  # as a delimiter: any run of spaces and tabs
ONE_COLUMN = "\x1f"  # a delimiter that text does not contain

COMMENT = rf"[ \t]*(?!(?i:{'|'.join(map(re.escape, SPREADSHEET_ERRORS))}|#CALC!))#"
# Besides comments: the rule under a header, a Markdown fence, and Excel's delimiter hint.
IGNORED = rf"(?:{COMMENT}|[ \t|+]*[-=_]{{3}}[-=_+|: \t]*$|```|sep=.$)"
# Stand-ins for a quoted cell and for an ignored line. UTF-8 has neither byte.
_QUOTED, _SKIPPED = b"\xff", b"\xfe"


class OpenQuoteError(ValueError):
    def __init__(self, line: int) -> None:
        super().__init__(
            f"line {line} has a quote that does not close at the end of its cell; mend it, or "
            "copy the file again if it is cut off"
        )
        self.line = line


class Record(NamedTuple):
    line: int  # from 1, as an editor shows it
    fields: int  # 0 on a blank line
    outline: bytes  # the text, with a stand-in for each quoted cell

    @property
    def starts_quoted(self) -> bool:
        return self.outline.startswith(_QUOTED)


def find_records(content: bytes, delimiter: str, line: int = 1) -> tuple[list[Record], list[bytes]]:
    """The records of UTF-8 text that starts on `line`, without comments, and its quoted cells."""
    mark = delimiter.encode()
    ends = " \\t" if delimiter == SPACES else re.escape(delimiter)
    quoted: list[bytes] = []
    if any(sign in content for sign in (b'"', b"#", b"---", b"===", b"___", b"```", b"sep=")):
        cell = rf'(?<![^{ends}\n]) *+("(?:[^"]++|"")*+") *?(?![^{ends}\n])'
        parts = re.split(f"(?m)^{IGNORED}.*|{cell}".encode(), content)
        quoted = [part for part in parts[1::2] if part]
        parts[1::2] = [_QUOTED if part else _SKIPPED for part in parts[1::2]]
        content = b"".join(parts)
    lines = content.split(b"\n")
    lines = [b" ".join(t.split()) for t in lines] if delimiter == SPACES else lines
    numbers: Sequence[int] = range(line, line + len(lines))
    if any(b"\n" in cell for cell in quoted):
        breaks = [0, *accumulate(cell.count(b"\n") for cell in quoted)]
        before = accumulate((text.count(_QUOTED) for text in lines), initial=0)
        numbers = [number + breaks[cells] for number, cells in zip(numbers, before, strict=False)]
    if b'"' in content:
        for i, text in enumerate(lines):
            if b'"' in text and re.search(f'(?<![^{ends}]) *"'.encode(), text):
                raise OpenQuoteError(numbers[i])
    records = [
        Record(number, text.count(mark) + 1 if text.strip(b" ") else 0, text)
        for number, text in zip(numbers, lines, strict=True)
        if text != _SKIPPED
    ]
    return records, quoted


def regular_text(records: Sequence[Record], quoted: Sequence[bytes], delimiter: str) -> bytes:
    """The records as standard CSV."""
    content = b"".join(record.outline + b"\n" for record in records)
    if b'"' in content:  # A quote inside a bare cell, as in 5" disk, is a character.
        ends = re.escape(delimiter) + "\\n"
        bare = f'(?<![^{ends}])[^{ends}"]*+"[^{ends}]*'.encode()
        content = re.sub(bare, lambda cell: b'"' + cell[0].replace(b'"', b'""') + b'"', content)
    return b"".join(chain.from_iterable(zip(content.split(_QUOTED), [*quoted, b""], strict=True)))


def split(content: bytes, delimiter: str, types: Sequence[Any], **options: Any) -> pl.DataFrame:
    """The cells of standard CSV. Short rows are filled with nulls."""
    return pl.read_csv(
        content,
        has_header=False,
        separator=delimiter,
        quote_char='"' if b'"' in content else None,  # Lines split faster without one.
        schema={str(i): dtype for i, dtype in enumerate(types)},
        missing_columns="insert",
        raise_if_empty=False,
        **options,
    )
