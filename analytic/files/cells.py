"""What the text of one cell can mean. Python and polars both use the public patterns."""

import re
from collections.abc import Iterable

SHEET_ERRORS = "#N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC!".split()  # noqa: SIM905
# Among words only these spellings are gaps, since "none" or "Na" may be a category.
GAPS = {"", "?", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "-NaN", "-nan", "NaT", "NULL", "null"}
GAPS |= {"None", "\\N", *SHEET_ERRORS}
BOOLEANS = {"false": 0.0, "true": 1.0}
# Full-width forms, typographic minus signs, and no-break and thin spaces.
TO_ASCII = dict(zip("０１２３４５６７８９．，＋－％￥−–’", "0123456789.,+-%¥--'", strict=True))
TO_ASCII |= dict.fromkeys("\u00a0\u2009\u202f", " ")


def _number(point: str, comma: str) -> str:
    plain = rf"(?:[0-9]+(?:[{point}][0-9]*)?|[{point}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    groups = "|".join(rf"(?:[{sign}][0-9]{{3}})+" for sign in comma + " '")
    grouped = rf"[1-9][0-9]{{0,2}}(?:{groups})(?:[{point}][0-9]*)?"
    return rf"^[+-]?(?:{plain}|{grouped}|(?i:inf|infinity))$"


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}  # for each decimal mark
_CURRENCY = r"[A-Z]{0,3}[$£¥\u20a0-\u20c0]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD"
# Few units may touch their number, since 1st, 50k and 12A name categories.
_UNIT = r" ?(?:[%‰円元]|°[CF]?|[kmcµn]?[gml]|ms)| [A-Z][A-Za-z]{0,2}| [a-zµ][a-zA-Z/²³]{0,7}"
AMOUNT = (
    rf"^(?P<open>\(?)(?P<sign>[+-]?)(?P<before>{_CURRENCY}|) ?"
    r"(?P<digits>[+-]?(?:[0-9.,' ]*[0-9.](?:[eE][+-]?[0-9]+)?|(?i:inf|infinity)))"
    rf"(?P<after> ?(?:{_CURRENCY})|{_UNIT}|)(?P<close>[-)]?)$"
)
# Excel's accounting format writes $(4.73) and $-.
ACCOUNTING_DEBIT, ACCOUNTING_ZERO = rf"^({_CURRENCY}) *\(", rf"^(?:{_CURRENCY}) *-$"
_MISSING, _ASCII = {gap.casefold() for gap in GAPS}, str.maketrans(TO_ASCII)
_NUMBER, _AMOUNT = {mark: re.compile(NUMBER[mark]) for mark in NUMBER}, re.compile(AMOUNT)
# Digits with a slip of the finger: a mistyped number rather than a name or a dotted date.
_NEAR_NUMBER = re.compile(
    r"(?!\d+\.\d+\.\d)(?:about|approx|circa|ca|[a-z](?=\d+[.,]\d))?[^\w<>\[]*"
    r"(?=.*\d)(?:\d|[Ool](?=\d*[.,]))(?:[\dOol.,_]*[^\w+]?|\d*[.,]\d+[a-z]+)"
)


def is_number(text: str, marks: str | None = None) -> bool:
    text = text if text.isascii() else text.translate(_ASCII)
    return any(_NUMBER[mark].match(text) for mark in marks or ".,")


def looks_numeric(text: str) -> bool:
    """Whether the cell is a number or an amount, or was probably meant as one."""
    if _NUMBER["."].match(text) or _NEAR_NUMBER.fullmatch(text):
        return True
    amount = _AMOUNT.match(text if text.isascii() else text.translate(_ASCII))
    return bool(amount and is_number(amount["digits"]))


def is_missing(text: str, na: Iterable[str]) -> bool:
    return text.casefold() in _MISSING or text.casefold() in map(str.casefold, na)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most cells require. 0,5 requires the comma; 1,234 and 12 require neither."""
    numbers = (match["digits"] for cell in cells if (match := _AMOUNT.match(cell)))
    votes = sum(is_number(n, ".") - is_number(n, ",") for n in numbers if not n.isdecimal())
    return None if votes == 0 else "." if votes > 0 else ","
