"""Dates and times of day that are written as text."""

import re
from typing import TYPE_CHECKING

import numpy as np

from analytic.arrays import Floats, Numbers

if TYPE_CHECKING:
    import polars as pl

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(
    r"(?:(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:"
    r"\d{4}(?:[-/.]\d\d?[-/.]\d\d?|-\d\d|年\d\d?月\d\d?日)|"
    r"(?P<either>\d\d?[-/]\d\d?[-/](?:\d{4}|\d\d)|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d)|"
    rf"(?:\d\d?[-/ ]?{_MONTH}[a-z]*|{_MONTH}[a-z]* \d\d?),?[-/ ]?(?:\d{{4}}|\d\d)|"
    rf"{_MONTH}[a-z]*[- ]\d{{4}}))?"
    r"(?P<time>(?:^|T|,? )\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?P<half> ?[ap]m)?)?"
    r"(?P<zone>(?(time) ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)))?",
    re.IGNORECASE,
)
_MOST_FORMATS = 12


def looks_like_date(text: str) -> bool:
    return bool(text and _DATE.fullmatch(text))


def is_time_of_day(text: str) -> bool:
    match = _DATE.fullmatch(text)
    return bool(match and match.start("time") == 0)


def has_either_order(text: str) -> bool:
    """Whether the day may come before the month or after it, as in 01/02/2024."""
    match = _DATE.fullmatch(text)
    return bool(match and match["either"])


def parse_dates(texts: "pl.Series", day_first: bool) -> Floats:
    """Seconds since 1970, or since midnight for a bare time; NaN for any other text."""
    seconds = np.full(len(texts), np.nan)
    left = np.arange(len(texts))
    tried: set[str | None] = {None}
    # Each round takes its format from a cell that no earlier format has read.
    while len(left) and len(tried) <= _MOST_FORMATS:
        rest = texts if len(left) == len(texts) else texts.gather(left)
        formats = (_format(text, day_first) for text in rest.head(1000))
        if (form := next((form for form in formats if form not in tried), None)) is None:
            break
        tried.add(form)
        if "%m" not in form and "%b" not in form.lower():
            rest, form = "1970-01-01 " + rest, "%Y-%m-%d " + form
        parsed = rest.str.to_datetime(form, time_unit="us", strict=False, cache=False)
        seconds[left] = parsed.to_physical().to_numpy() / 1e6
        left = left[np.isnan(seconds[left])]
    return seconds


def _format(text: str, day_first: bool) -> str | None:
    """The strptime format of one cell."""
    match = _DATE.fullmatch(text)
    if not text or match is None:
        return None
    date = text[: match.start("time")] if match["time"] else text
    numbers = re.findall(r"\d+", date)
    year = "%Y" if any(len(number) == 4 for number in numbers) else "%y"
    if match["either"]:
        codes = ["%d", "%m", year] if day_first else ["%m", "%d", year]
    elif re.search(_MONTH, date, re.IGNORECASE):
        codes = ["%d", year][-len(numbers) :]
    else:
        codes = ["%Y", "%m", "%d"]
    fields = iter([*codes[: len(numbers)], "%I" if match["half"] else "%H", "%M", "%S%.f"])
    form = text[: match.start("zone")] if match["zone"] else text
    form = re.sub(r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*", "%A", form)
    form = re.sub(r"(?i)[ap]m$", "%p", re.sub(rf"(?i){_MONTH}[a-z]*", "%B", form))
    form = re.sub(r"(?<=:\d\d:)\d\d\.\d+|\d+", lambda _: next(fields), form)
    return form + re.sub(r"Z|[+-].*", "%#z", match["zone"] or "")


def to_seconds(times: Numbers) -> Floats:
    """Dates as seconds since 1970, and durations as seconds, to the microsecond."""
    is_coarse = np.datetime_data(times.dtype)[0] in ("Y", "M", "W", "D", "h", "m", "s")
    unit, per_second = ("s", 1) if is_coarse else ("us", 1e6)
    ticks = times.astype(f"{times.dtype.kind}8[{unit}]").view(np.int64)
    return np.where(np.isnat(times), np.nan, ticks / per_second)
