"""What the text of one cell can mean."""

import re
import unicodedata
from collections.abc import Iterable

SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
_MISSING = {"", "na", "n/a", "<na>", "nan", "-nan", "null", "none", "\\n", *SPREADSHEET_ERRORS}


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<group>[{thousands} '’])\d{{3}}(?:(?P=group)\d{{3}})*"
    plain = rf"(?:\d+(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?"
    return re.compile(rf"[+-]?(?:{plain}|{grouped}(?:[{decimal}]\d*)?|inf|infinity)", re.I | re.A)


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_PLAIN = re.compile(r"^-?\d+[.,]?\d*(?:[eE][+-]?\d+)?$", re.M | re.A)
_DATE = re.compile(
    r"\d{4}([-/.]\d\d?[-/.]\d|[-/]\d\d?$|-?[QWM]\d)|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}\b|\d+:\d\d"
)
# Digits with a stray letter or two, a unit or a currency: a mistyped number rather than a name.
_NEAR_NUMBER = re.compile(
    r"(?:about|approx|circa|ca|[Ool]|[a-z](?=\d+[.,]\d))?\W*\d[\W\d_]*(?:[^\W\d_][\W\d_]*){0,2}"
)
# Full-width forms, typographic minus signs, and no-break and thin spaces.
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−–\u00a0\u2009\u202f", "--   "
)


def _standard(text: str) -> str:
    return text if text.isascii() else text.translate(_TO_ASCII)


def parse_number(text: str, decimal: str) -> float | None:
    """The number that `text` spells with this decimal mark, if any."""
    match = _NUMBER[decimal].fullmatch(_standard(text))
    if match is None:
        return None
    digits = match[0].replace(match["group"], "") if match["group"] else match[0]
    return float(digits.replace(",", "."))


def is_number(text: str, decimal: str | None = None) -> bool:
    return any(_NUMBER[mark].fullmatch(_standard(text)) for mark in decimal or ".,")


def looks_numeric(text: str) -> bool:
    """Whether the cell is a number, or was probably meant as one."""
    return is_number(text) or bool(_NEAR_NUMBER.fullmatch(text) and not _DATE.match(text))


def count_plain_numbers(cells: Iterable[str]) -> int:
    """A quick lower bound on how many cells are numbers."""
    return len(_PLAIN.findall("\n".join(cell for cell in cells if "\n" not in cell)))


def is_missing(text: str, na: Iterable[str]) -> bool:
    folded = text.casefold()
    return folded in _MISSING or any(folded == code.casefold() for code in na)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most cells require. 0,5 requires the comma; 1,234 and 12 require neither."""
    texts = list(cells)
    joined = "\n".join(texts)
    votes = (is_number(t, ".") - is_number(t, ",") for t in texts if "," in t or "." in t)
    # Where no cell can require the comma, the first that requires the point settles it.
    is_one_sided = joined.isascii() and "," not in joined and not re.search(r"\.\d{3}\.", joined)
    points = any(votes) if is_one_sided else sum(votes)
    return None if points == 0 else "." if points > 0 else ","


def name_key(name: str) -> str:
    """Names with the same key match, whatever their case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
