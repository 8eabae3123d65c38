"""Dates, times of day and durations as seconds."""

import re

import numpy as np

from analytic.arrays import Floats, Numbers
from analytic.files.grid import HEAD_ROWS, Field, Words

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_WEEKDAY = "(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_DATE = re.compile(
    rf"(?i)(?=.)(?:(?:{_WEEKDAY},? )?(?:\d{{4}}(?:[-/.]\d\d?[-/.]\d\d?|-\d\d|年\d\d?月\d\d?日)|"
    r"(?P<either>\d\d?[-/]\d\d?[-/](?:\d{4}|\d\d)|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d)|"
    rf"(?:\d\d?[-/ ]?{_MONTH}|{_MONTH} \d\d?),?[-/ ]?(?:\d{{4}}|\d\d)|{_MONTH}[- ]\d{{4}}))?"
    r"(?P<time>(?:^|T|,? )\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?P<half> ?[ap]m)?)?"
    r"(?P<zone>(?(time) ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)))?"
)
_MOST_FORMATS = 12
# As pandas and Python write them: -1 days +23:59:55, 3 days, and 1 day, 2:00:00.
_DURATION = r"^(?:(-?\d+(?:\.\d+)?) days?(?:,? |$))?(?:([+-]?)(\d+):(\d\d):(\d\d(?:\.\d+)?))?$"
_NO_TIME_OF_DAY = r"day|^-|^(?:2[4-9]|[3-9]\d|\d{3,}):"


def are_dates(words: Words) -> bool:
    return words.share(_DATE.fullmatch) >= 0.5


def are_durations(words: Words) -> bool:
    is_shaped = words.share(lambda text: re.match(_DURATION, text)) >= 0.5
    return is_shaped and bool(words.texts.str.contains(_NO_TIME_OF_DAY).any())


def parse_durations(words: Words) -> Floats:
    """The seconds of each text, and NaN for any that is no duration."""
    days, sign, *clock = words.texts.str.extract_groups(_DURATION).struct.unnest()
    parts = np.array([part.cast(float, strict=False).to_numpy() for part in (days, *clock)])
    parts[1:, (sign == "-").fill_null(False).to_numpy()] *= -1
    seconds = np.array([86400, 3600, 60, 1]) @ np.nan_to_num(parts)
    return np.where(np.isnan(parts).all(axis=0) | words.gaps, np.nan, seconds)


def is_time_of_day(text: str) -> bool:
    return bool((match := _DATE.fullmatch(text)) and match.start("time") == 0)


def parse_dates(field: Field, known: bool | None) -> tuple[Floats, bool | None]:
    """The seconds of each text, and for dates such as 01/02/2024, whether the day comes first."""
    words = field.words
    either = [m["either"] for m in map(_DATE.fullmatch, words.sample) if m and m["either"]]
    if not either:
        return _seconds(words, day_first=False), None
    usual = "." in either[0] if known is None else known
    first, second = _seconds(words, usual), _seconds(words, not usual)
    if np.isnan(second).sum() < np.isnan(first).sum():
        return second, not usual
    if known is None and np.isnan(second).sum() == np.isnan(first).sum():
        field.notes.append(
            f"the dates in column {field.label} may have the day or the month first, and were "
            f"read with the {'day' if usual else 'month'} first; 2024-01-31 is safe"
        )
    return first, usual


def _seconds(words: Words, day_first: bool) -> Floats:
    """Since 1970, or since midnight for a bare time; NaN for any other text."""
    seconds = np.full(len(words.texts), np.nan)
    tried: set[str | None] = {None}
    # Each round takes its format from a cell that no earlier format has read.
    while (left := np.isnan(seconds) & ~words.gaps).any() and len(tried) <= _MOST_FORMATS:
        rest = words.texts.filter(left)
        formats = (_format(text, day_first) for text in rest[:HEAD_ROWS])
        if (form := next((form for form in formats if form not in tried), None)) is None:
            break
        tried.add(form)
        if "%m" not in form and "%B" not in form:
            rest, form = "1970-01-01 " + rest, "%Y-%m-%d " + form
        parsed = rest.str.to_datetime(form, time_unit="us", strict=False, cache=False)
        seconds[left] = parsed.to_physical().to_numpy() / 1e6
    return seconds


def _format(text: str, day_first: bool) -> str | None:
    """The strptime format of one cell."""
    if not (match := _DATE.fullmatch(text)):
        return None
    date = text[: match.start("time")] if match["time"] else text
    count, year = len(re.findall(r"\d+", date)), "%Y" if re.search(r"\d{4}", date) else "%y"
    codes = ["%d", year][-count:] if re.search(f"(?i){_MONTH}", date) else ["%Y", "%m", "%d"]
    if match["either"]:
        codes = ["%d", "%m", year] if day_first else ["%m", "%d", year]
    fields = iter([*codes[:count], "%I" if match["half"] else "%H", "%M", "%S%.f"])
    form = text[: match.start("zone")] if match["zone"] else text
    for pattern, code in (f"^{_WEEKDAY}", "%A"), (_MONTH, "%B"), ("[ap]m$", "%p"):
        form = re.sub(f"(?i){pattern}", code, form)
    form = re.sub(r"(?<=:\d\d:)\d\d\.\d+|\d+", lambda _: next(fields), form)
    return form + re.sub(r"Z|[+-].*", "%#z", match["zone"] or "")


def to_seconds(times: Numbers) -> Floats:
    """NumPy's dates as seconds since 1970, and its durations as seconds, to the microsecond."""
    is_coarse = np.datetime_data(times.dtype)[0] in ("Y", "M", "W", "D", "h", "m", "s")
    unit, per_second = ("s", 1) if is_coarse else ("us", 1e6)
    ticks = times.astype(f"{times.dtype.kind}8[{unit}]").view(np.int64)
    return np.where(np.isnat(times), np.nan, ticks / per_second)


def to_text(seconds: float) -> str:
    unit = "D" if seconds % 86400 == 0 else "s" if seconds.is_integer() else "us"
    ticks = round(seconds * {"D": 1 / 86400, "s": 1, "us": 1e6}[unit])
    return str(np.array(ticks).astype(f"M8[{unit}]")).replace("T", " ")
