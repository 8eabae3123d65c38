"""The rows of text that is not standard CSV, with their lines: titles, comments, loose quotes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from analytic.files.cells import SHEET_ERRORS

SPACES = " "  # as a delimiter: any run of spaces and tabs
ONE_COLUMN = "\x1f"  # a delimiter that text does not contain
COMMENT = rf"[ \t]*(?!(?i:{'|'.join(map(re.escape, SHEET_ERRORS))}))#"
# Besides comments: the rule under a header, a Markdown fence, and Excel's delimiter hint.
IGNORED = rf"(?:{COMMENT}|[ \t|+]*[-=_]{{3}}[-=_+|: \t]*$|```|sep=.$)"


class Row(NamedTuple):
    line: int  # from 1, as an editor shows it
    cells: list[str]  # without surrounding spaces; none on a blank line
    starts_quoted: bool = False

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def naming(self) -> int:
        """How many columns it would name as a header, where row labels go without a name."""
        return self.filled + (not self.cells[0])


def split_rows(text: str, delimiter: str, line: int = 1) -> Iterator[Row]:
    """The rows of text that starts on `line`. A quote inside a cell, as in 5" disk, is itself."""
    ends, pad = (" \t", "[ \t]*+") if delimiter == SPACES else (re.escape(delimiter), " *+")
    content = rf'"((?:[^"]++|"")*+)"|(?!")([^{ends}\n]*+)'
    cell = re.compile(rf"(?m){pad}(?:{content})(?:{pad}$| *?(?P<more>[{ends}]))")
    ignored, start = re.compile(IGNORED), 0
    while start <= len(text):
        end = text.find("\n", start) % (len(text) + 1)
        if ignored.match(whole := text[start:end]):
            pass
        elif '"' not in whole:
            cells = whole.split(None if delimiter == SPACES else delimiter)
            yield Row(line, [*map(str.strip, cells)] if whole.strip(" ") else [])
        else:
            cells, end, match = [], start, None
            while not cells or (match and match["more"]):
                if not (match := cell.match(text, end)):
                    raise ValueError(
                        f"line {line} has a quote that does not close at the end of its cell; "
                        "mend it, or copy the file again if it is cut off"
                    )
                cells.append((match[2] or (match[1] or "").replace('""', '"')).strip())
                end = match.end()
            yield Row(line, cells, whole.lstrip().startswith('"'))
            line += text.count("\n", start, end)
        start, line = end + 1, line + 1
