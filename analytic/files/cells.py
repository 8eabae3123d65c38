"""What the text of one cell can mean."""

import re
from collections.abc import Iterable

SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!")
# Among words only these spellings are gaps, since "none" or "Na" may be a category.
GAPS = {"", "?", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "-NaN", "-nan", "NaT", "NULL", "null"}
GAPS |= {"None", "\\N", "#CALC!", *SPREADSHEET_ERRORS}
_MISSING = {gap.casefold() for gap in GAPS}


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<group>[{thousands} '’])\d{{3}}(?:(?P=group)\d{{3}})*"
    plain = rf"(?:\d+(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?"
    return re.compile(rf"[+-]?(?:{plain}|{grouped}(?:[{decimal}]\d*)?|inf|infinity)", re.I | re.A)


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_CURRENCY = r"[A-Z]{0,3}[$£¥\u20a0-\u20c0]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD"
# Not the endings of 1st, 50k or 12A, which name categories.
_UNIT = r"[%‰円元]|°[CF]?|(?<= )[A-Z]\w{0,2}|(?!(?:st|nd|rd|th|k)$)[a-zµ][a-zA-Z/²³]{0,7}"
_AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<sign>[+-]?)(?P<before>{_CURRENCY})? ?"
    r"(?P<digits>[+-]?[.,]?\d(?:[\d.,'’ ]*\d)?(?:[eE][+-]?\d+)?)"
    rf" ?(?P<after>{_CURRENCY}|{_UNIT})?(?(open)\))"
)
# Digits with a slip of the finger: a mistyped number rather than a name.
_NEAR_NUMBER = re.compile(
    r"(?:about|approx|circa|ca|[a-z](?=\d+[.,]\d))?[^\w<>\[]*"
    r"(?=.*\d)[\dOol][\dOol.,_]*[^\w+]?"
)
_DOTTED_DATE = re.compile(r"\d+\.\d\d?\.\d+")
# Full-width forms, typographic minus signs, and no-break and thin spaces.
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−–\u00a0\u2009\u202f￥", "--   ¥"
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


def split_unit(text: str) -> tuple[str, str]:
    """An amount's signed digits and its currency or unit: ($4.73) gives -4.73 and $."""
    match = _AMOUNT.fullmatch(_standard(text))
    if match is None:
        return text, ""
    sign = "-" if match["open"] else match["sign"]
    return sign + match["digits"], (match["before"] or "") + (match["after"] or "")


def is_number(text: str, decimal: str | None = None) -> bool:
    text = _standard(text)
    return any(_NUMBER[mark].fullmatch(text) for mark in decimal or ".,")


def looks_numeric(text: str) -> bool:
    """Whether the cell is a number or an amount, or was probably meant as one."""
    if _NUMBER["."].fullmatch(text):
        return True
    is_near = _NEAR_NUMBER.fullmatch(text) and not _DOTTED_DATE.fullmatch(text)
    return bool(is_near) or is_number(split_unit(text)[0])


def is_missing(text: str, na: Iterable[str]) -> bool:
    folded = text.casefold()
    return folded in _MISSING or any(folded == code.casefold() for code in na)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most cells require. 0,5 requires the comma; 1,234 and 12 require neither."""
    texts = [text for text in cells if "," in text or "." in text]
    votes = (is_number(text, ".") - is_number(text, ",") for text in texts)
    # Where no cell can require the comma, the first that requires the point settles it.
    is_one_sided = not re.search(r",|\.\d{3}\.", "\n".join(texts))
    points = any(votes) if is_one_sided else sum(votes)
    return None if points == 0 else "." if points > 0 else ","
