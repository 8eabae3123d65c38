"""The kind of a column, recognised from its contents, and its values in that kind.

Keys and free text are not judged. So doubt always leaves a column a feature, and a name can only
confirm what the cells allow.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from analytic.arrays import Floats
from analytic.files import dates
from analytic.files.cells import BOOLEANS, looks_numeric
from analytic.files.grid import Cells, Field, Mask, Words
from analytic.files.numbers import CORRECT_IT, note_likely_codes, parse_numbers, to_floats

Kind = Literal["number", "category", "boolean", "date", "text", "key"]

NUMERIC_SHARE = 0.2  # So low, typos never hide a column of numbers.
_YES_OR_NO = BOOLEANS | dict.fromkeys(("no", "n", "f", "0"), 0.0)
_YES_OR_NO |= dict.fromkeys(("yes", "y", "t", "1"), 1.0)
_KEY_NAME = re.compile(
    r"(?i:(.*[ ._-])?(id([ ._-].*)?|uuid|guid|key)|index|idx|row|.*[ ._](no|nr|nbr|number)\.?|"
    r"(user|customer|client|patient|order|record|row)id)|.*[a-z](Id|ID|Key|No|Number)"
)
_FEW = 10  # Fewer cells than this are often distinct by chance.
_NEARLY_ALL = 0.95  # A table may hold a few rows twice.
# Independent draws tie about half as often as they differ by 1. With this many such neighbours,
# the chance of no tie is exp(-14), under one in a million.
_LEAST_NEIGHBOURS = 28
_DENSE = 0.05  # the share of its range that a counter must fill, if it starts far from 0
_PROSE_WORDS = 5


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a `Table`.

    Attributes:
        name: Its name, or its number from 1 if it has none.
        kind: What it holds.
        values: Shape (n,), float64, with NaN at a gap. A number is itself, a boolean 0 or 1, a date
            its seconds since 1970, and a category its place in `levels`. Text and keys are 0.
        levels: The sorted values of a category.
        day_first: For dates written as 01/02/2024, whether the day comes first.
        cells: The cells of text and keys.
    """

    name: str
    kind: Kind
    values: Floats
    levels: Sequence[str] = ()
    day_first: bool | None = None
    cells: Cells | None = None

    def display(self, rows: Sequence[int]) -> list[str]:
        """The cells in these rows as text, which is empty at a gap."""
        return ["" if np.isnan(self.values[row]) else self._text(int(row)) for row in rows]

    def _text(self, row: int) -> str:
        value = float(self.values[row])
        if self.cells is not None:
            return str(self.cells[row]).strip().removesuffix(".0")
        if self.kind == "date" and np.isfinite(value):
            return dates.to_text(value)
        levels = [*BOOLEANS] if self.kind == "boolean" else self.levels
        return levels[int(value)] if levels else repr(value).removesuffix(".0")


def typed(field: Field, name: str, kind: Kind | None, like: Column | None, keys: bool) -> Column:
    """The field in this kind, or else in its own. Whole numbers can be a key only with `keys`."""
    if field.dtype == "U" and kind in (None, "number") and dates.are_durations(field.words):
        if kind or _are_typos(field.words, field.words.unread(dates.parse_durations(field.words))):
            kind = "number"
    elif field.dtype == "U" and kind in (None, "number", "date") and dates.are_dates(field.words):
        values, day_first = dates.parse_dates(field, like.day_first if like else None)
        if kind or _are_typos(field.words, field.words.unread(values)):
            is_time = field.words.share(dates.is_time_of_day) == 1
            values = _spread(field, values, "a date")
            return Column(name, kind or ("number" if is_time else "date"), values, (), day_first)
    is_given, kind = bool(kind), kind or _recognise(field, name)
    if kind == "category":
        return Column(name, kind, *_category(field, like.levels if like else ()))
    if kind == "boolean":
        texts = field.words.texts.to_list()
        values = np.array([_YES_OR_NO.get(_plain(text), np.nan) for text in texts])
        return Column(name, kind, _spread(field, values, "true or false"))
    if field.dtype in "mM":
        values = dates.to_seconds(np.asarray(field.cells))
    elif kind == "date" and not (like and field.dtype in "iuf"):  # A network emits seconds.
        values = _spread(field, dates.parse_dates(field, None)[0], "a date")
    elif kind in ("text", "key") and field.dtype == "U":
        values = np.where(field.words.gaps, np.nan, 0)[field.words.codes]
    else:
        values = to_floats(field)
    if kind == "number" and not is_given and keys and _is_counter(name, values):
        kind = "key"
    if kind == "number" and not is_given and field.dtype == "U" and _is_padded(field.words):
        field.notes.append(
            f"read column {field.label} as numbers, without their leading zeros; if they are "
            "codes, give it the type category"
        )
    if kind in ("text", "key"):
        gaps, values = np.isnan(values), np.zeros(len(values))  # Untouched zeros take no memory.
        values[gaps] = np.nan
        return Column(name, kind, values, cells=field.cells)
    if kind == "number" and not like:
        note_likely_codes(field, values)
    return Column(name, kind, values)


def _recognise(field: Field, name: str) -> Kind:
    if field.dtype != "U":
        is_date = field.dtype == "M" and not np.isnat(field.cells).all()
        return "date" if is_date else "boolean" if field.dtype == "b" else "number"
    words = field.words
    is_boolean = words.share(lambda text: text.lower() in BOOLEANS) == 1
    if is_boolean or not words.sample or words.share(looks_numeric) >= NUMERIC_SHARE:
        values, faults = parse_numbers(field)
        odd = np.any([texts for fault, texts in faults.items() if "--decimal" not in fault], axis=0)
        # Decimals that seldom repeat are measurements, whatever stands among them.
        is_measured = 2 * np.count_nonzero(np.modf(values)[0] ** 2 > 0) > words.counts.sum()
        if not odd.any() or (not is_boolean and (is_measured or _are_typos(words, odd))):
            return "boolean" if is_boolean else "number"
    field.notes.clear()
    rows = int(words.counts[~words.gaps].sum())
    if 2 * len(words.texts) <= rows or rows < (2 if _KEY_NAME.fullmatch(name) else _FEW):
        return "category"
    distinct = words.texts.filter(~words.gaps).n_unique() / rows
    length = np.median([len(text.split()) for text in words.sample])
    if distinct >= _NEARLY_ALL:
        return "text" if length > 1 else "key"
    return "text" if distinct > 0.5 and length >= _PROSE_WORDS else "category"


def _is_padded(words: Words) -> bool:
    """Whether some have a leading zero. With only two digits they are mostly months or hours."""
    return words.share(str.isdecimal) == 1 and bool(words.texts.str.contains(r"^0\d\d").any())


def _are_typos(words: Words, odd: Mask) -> bool:
    """Whether these texts are mistakes, and not levels such as 3+ or codes such as V57."""
    count, rows = int(odd.sum()), words.counts[odd].sum()
    spellings = words.texts.filter(odd).n_unique()
    are_levels = spellings < rows and words.texts.n_unique() <= 2 * _FEW
    are_codes = spellings >= _FEW and count >= (1 - _NEARLY_ALL) * len(odd)
    return not (are_levels or are_codes or 2 * rows > words.counts[~words.gaps].sum())


def _is_counter(name: str, values: Floats) -> bool:
    """Whether numbers were handed out to the rows, though the rows may be a shuffled subset."""
    top = [value for value in values[:100].tolist() if value == value]
    if not all(value.is_integer() for value in top) or len({*top}) < 0.8 * len(top):
        return False
    ordered = np.sort(values[~np.isnan(values)])
    if len(ordered) < 2 or np.isinf(ordered).any() or np.any(ordered != np.floor(ordered)):
        return False
    n, steps, span = len(ordered), np.diff(ordered), ordered[-1] - ordered[0] + 1
    if _KEY_NAME.fullmatch(name):
        return bool(np.count_nonzero(steps) + 1 >= _NEARLY_ALL * n)
    if n < _FEW or not steps.all() or span == n:
        return bool(n >= _FEW and steps.all())
    # A random subset of a counter is spread evenly: this is the Kolmogorov-Smirnov distance, which
    # exceeds 2/√n once in 1,500 subsets. The constant allows for runs of deleted rows.
    is_even = np.abs((ordered - ordered[0]) / span - np.arange(n) / n).max() < 2 / n**0.5 + 0.02
    is_crowded = np.count_nonzero(steps == 1) >= _LEAST_NEIGHBOURS
    starts_at_zero = 0 <= ordered[0] <= 10 * span / n
    return bool(is_even and is_crowded and (starts_at_zero or n >= _DENSE * span))


def _spread(field: Field, values: Floats, expected: str) -> Floats:
    """Each row's value, from that of each text. A text without one must be a gap."""
    field.refuse(field.words.unread(values), f"is not {expected}; {CORRECT_IT}")
    return np.where(field.words.gaps, np.nan, values)[field.words.codes]


def _category(field: Field, known: Sequence[str]) -> tuple[Floats, tuple[str, ...]]:
    words = field.words
    names = [
        unicodedata.normalize("NFC", text) for text in words.texts.filter(~words.gaps).to_list()
    ]
    # An apostrophe keeps =A1 text in a spreadsheet, and `wgan sample` writes it so.
    escaped = {f"'{level}": level for level in known if level.startswith(("=", "+", "-", "@"))}
    if escaped:
        tight = [re.sub(r"^'\s+", "'", name) for name in names]  # The original was trimmed.
        names = [
            escaped[key] if key in escaped and name not in known else name
            for name, key in zip(names, tight, strict=True)
        ]
    # Each source spells numbers and booleans in its own way: 3, 3.0 and 03, or True and TRUE.
    if all(re.fullmatch(r"(?i)true|false|[+-]?(\d+\.?\d*|\.\d+)(e[+-]\d+)?", n) for n in names):
        # Codes of one width, such as 02134, keep their zeros.
        is_padded = all(n.isdecimal() and len(n) == len(names[0]) for n in names)
        levels = [*(names if is_padded and not known else ()), *known]
        spellings = {_plain(level): level for level in levels} | {level: level for level in levels}
        names = [spellings.get(name) or spellings.get(_plain(name), _plain(name)) for name in names]
    places = {level: i for i, level in enumerate(sorted({*names}))}
    values = np.full(len(words.texts), np.nan)
    values[~words.gaps] = [places[name] for name in names]
    return values[words.codes], tuple(places)


def _plain(text: str) -> str:
    """One spelling for a number or a boolean. Whole numbers keep all of their digits."""
    if whole := re.fullmatch(r"\+?(-?)0*(\d+)(\.0*)?", text):
        return whole[1] + whole[2]
    try:
        return repr(float(text)).removesuffix(".0")
    except ValueError:
        return text.lower()
