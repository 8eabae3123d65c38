"""The kind of a column, recognised from its contents alone, and its values in that kind."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from dataclasses import field as attribute
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from analytic.arrays import Floats
from analytic.files import dates
from analytic.files.cells import GAPS, is_missing, is_number, looks_numeric, parse_number
from analytic.files.grid import PREVIEW_ROWS, Cells, Field
from analytic.files.keys import is_whole_key, kind_of_words
from analytic.files.numbers import (
    BOOLEANS,
    likely_codes,
    parse_words,
    refuse_faults,
    require_cells,
    to_numbers,
)
from analytic.files.request import Options

Kind = Literal["number", "category", "boolean", "date", "text", "key"]

_YES_OR_NO = BOOLEANS | dict.fromkeys(("no", "n", "f", "0"), 0.0)
_YES_OR_NO |= dict.fromkeys(("yes", "y", "t", "1"), 1.0)
_FEW_LEVELS = 20
_OR_RETYPE = "; if the column is of another kind, give its type"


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
    """

    name: str
    kind: Kind
    values: Floats
    levels: Sequence[str] = ()
    day_first: bool | None = None
    _cells: Cells | None = attribute(default=None, repr=False)  # of text and keys

    def display(self, rows: Sequence[int]) -> list[str]:
        """The cells in these rows as text, which is empty at a gap."""
        return ["" if np.isnan(self.values[row]) else self._text(int(row)) for row in rows]

    def _text(self, row: int) -> str:
        value = float(self.values[row])
        if self._cells is not None:
            return str(self._cells[row]).strip().removesuffix(".0")
        if self.kind == "date":
            unit = "D" if value % 86400 == 0 else "s" if value.is_integer() else "us"
            ticks = round(value * {"D": 1 / 86400, "s": 1, "us": 1e6}[unit])
            return str(np.array(ticks).astype(f"M8[{unit}]")).replace("T", " ")
        levels = [*BOOLEANS] if self.kind == "boolean" else self.levels
        return levels[int(value)] if levels else repr(value).removesuffix(".0")


class Typing:
    """Gives one field its kind. What the user should hear of goes into the grid's notes."""

    def __init__(self, field: Field, options: Options, like: Column | None) -> None:
        self.field, self.options, self.like = field, options, like
        self.name, self.notes = field.grid.name(field.position), field.grid.notes
        cells = field.cells
        self.dtype = cells.dtype.kind if isinstance(cells, np.ndarray) else "U"

    def column(self, kind: Kind | None, *, find_keys: bool) -> Column:
        is_given, kind = bool(kind), kind or self._recognise()
        if kind == "number":
            values = self._numbers()
            if is_given or not (find_keys and is_whole_key(self.name, values)):
                self.notes += [] if self.like else likely_codes(self.field, values)
                return Column(self.name, kind, values)
            return self._set_aside("key", np.isnan(values))
        if kind == "date":
            return self._dates()
        if kind == "boolean":
            return self._booleans()
        if kind == "category":
            return self._category()
        if self.dtype in "iuf":
            return self._set_aside(kind, np.isnan(self._numbers()))
        return self._set_aside(kind, self._gaps[self.field.words.codes])

    def _set_aside(self, kind: Kind, gaps: NDArray[np.bool_]) -> Column:
        return Column(self.name, kind, np.where(gaps, np.nan, 0), _cells=self.field.cells)

    @cached_property
    def _sample(self) -> list[str]:
        """Some of the column's texts, without gaps."""
        texts = self.field.words.texts
        texts = texts.filter(~self._gaps).head(100) if len(texts) > PREVIEW_ROWS else texts
        return [text for text in texts.to_list() if not is_missing(text, self.options.na)][:100]

    @cached_property
    def _gaps(self) -> NDArray[np.bool_]:
        """For each of the column's texts."""
        texts, codes = self.field.words.texts, self.options.na
        spellings = GAPS | {*codes, *(f"{code}.0" for code in codes)}
        if len(texts) > PREVIEW_ROWS:
            return texts.is_in([*spellings]).to_numpy()
        return np.array([text in spellings for text in texts.to_list()], dtype=bool)

    def _recognise(self) -> Kind:
        if self.dtype != "U":
            is_empty = self.dtype == "M" and np.isnat(self.field.cells).all()
            return (
                "boolean"
                if self.dtype == "b"
                else "number"
                if is_empty or self.dtype != "M"
                else "date"
            )
        words, sample = self.field.words, self._sample
        if all(text.lower() in BOOLEANS for text in sample):
            if not parse_words(self.field, self.options).faults:
                return "boolean" if sample else "number"
        elif re.search(r"\d", "".join(sample)):
            if 5 * sum(map(looks_numeric, sample)) >= len(sample) and self._is_numeric():
                return "number"
            if 2 * sum(map(dates.looks_like_date, sample)) >= len(sample) and self._is_dated():
                return "number" if all(map(dates.is_time_of_day, sample)) else "date"
        texts = words.texts.filter(~self._gaps) if self._gaps.any() else words.texts
        return kind_of_words(self.name, texts, self._present)

    @property
    def _present(self) -> int:
        return int(self.field.words.counts[~self._gaps].sum())

    def _is_numeric(self) -> bool:
        """Whether cells that are no numbers are typos, and not levels such as 3+ or codes."""
        words = self.field.words
        faults = parse_words(self.field, self.options).faults
        odd = [i for i, fault in faults.items() if "--decimal" not in fault]
        rows, texts = words.counts[odd], words.texts.gather(odd).to_list() if odd else []
        if not odd or 2 * sum(
            bool(re.search(r"\d\.\d", t)) and looks_numeric(t) for t in texts
        ) > len(odd):
            return True  # Amounts in several currencies or units are an error too.
        are_levels = words.texts.n_unique() <= _FEW_LEVELS and len({*texts}) < rows.sum()
        if any(re.fullmatch(r"0\d+", text) for text in self._sample):
            return False  # Leading zeros make them codes.
        are_codes = len({*texts}) >= max(_FEW_LEVELS / 2, len(words.texts) / 20)
        return not (are_levels or are_codes or 2 * rows.sum() > self._present)

    def _is_dated(self) -> bool:
        """Whether cells that are no dates are few enough to be typos."""
        unread = np.isnan(self._seconds[0]) & ~self._gaps
        return bool(10 * self.field.words.counts[unread].sum() <= self._present)

    def _numbers(self) -> Floats:
        if self.dtype in "mM":
            return dates.to_seconds(np.asarray(self.field.cells))
        if self.dtype == "U" and self._sample and dates.is_time_of_day(self._sample[0]):
            return self._dates().values
        try:
            values, missing, notes = to_numbers(self.field, self.options)
        except ValueError as error:
            raise ValueError(f"{error}{'' if self.like else _OR_RETYPE}") from error
        self.notes += notes
        values = np.ascontiguousarray(values, np.float64)
        return (
            np.where(missing, np.nan, values) if self.options.na and missing is not None else values
        )

    @cached_property
    def _seconds(self) -> tuple[Floats, bool | None]:
        """The date of each text, and whether the day comes first if that is a question."""
        texts = self.field.words.texts
        either = [text for text in self._sample if dates.has_either_order(text)]
        if not either:
            return dates.parse_dates(texts, day_first=False), None
        known = self.like.day_first if self.like else None
        usual = "." in either[0].split()[0] if known is None else known
        first, second = (dates.parse_dates(texts, order) for order in (usual, not usual))
        if np.isnan(second).sum() < np.isnan(first).sum():
            return second, not usual
        if known is None and np.isnan(second).sum() == np.isnan(first).sum():
            self.notes.append(
                f"the dates in column {self.field.label} may have the day or the month first, and "
                f"were read with the {'day' if usual else 'month'} first; 2024-01-31 is safe"
            )
        return first, usual

    def _dates(self) -> Column:
        if self.dtype == "M":
            return Column(self.name, "date", self._numbers())
        seconds, day_first = self._seconds
        return Column(self.name, "date", self._spread(seconds, "a date"), day_first=day_first)

    def _booleans(self) -> Column:
        if self.dtype in "biuf":
            values = self._numbers()
            require_cells(
                np.isnan(values) | (values * (values - 1) == 0), self.field, values, "0 or 1"
            )
        else:
            texts = map(_plain, self.field.words.texts.to_list())
            values = np.array([_YES_OR_NO.get(text.lower(), np.nan) for text in texts])
            values = self._spread(values, "true or false")
        return Column(self.name, "boolean", values)

    def _spread(self, values: Floats, expected: str) -> Floats:
        """Each row's value, from that of each text. A text without one must be a gap."""
        words, na = self.field.words, self.options.na
        unread = np.flatnonzero(np.isnan(values)).tolist()
        problem = f"is not {expected}; correct it, or pass it to --na if it marks a gap"
        texts = zip(unread, words.texts.gather(unread).to_list() if unread else [], strict=True)
        refuse_faults(self.field, {i: problem for i, text in texts if not is_missing(text, na)})
        return (np.where(self._gaps, np.nan, values) if na else values)[words.codes]

    def _category(self) -> Column:
        words = self.field.words
        names = [unicodedata.normalize("NFC", text) for text in words.texts.to_list()]
        texts = {
            name: name for name, gap in zip(names, self._gaps.tolist(), strict=True) if not gap
        }
        # Each source spells numbers and booleans in its own way: 3, 3.0 and 03, or True and TRUE.
        if all(text.lower() in BOOLEANS or is_number(text, ".") for text in texts):
            known = {_plain(level): level for level in self.like.levels} if self.like else {}
            exact = {*self.like.levels} if self.like else set()
            texts = {t: t if t in exact else known.get(_plain(t), _plain(t)) for t in texts}
        levels = sorted({*texts.values()})
        places = {level: i for i, level in enumerate(levels)}
        values = np.array([places[texts[n]] if n in texts else np.nan for n in names], np.float64)
        return Column(self.name, "category", values[words.codes], tuple(levels))


def _plain(text: str) -> str:
    """One spelling for a number or a boolean. Whole numbers keep all of their digits."""
    if whole := re.fullmatch(r"\+?(-?)0*(\d+)(\.0*)?", text):
        return whole[1] + whole[2]
    number = parse_number(text, ".")
    return text.lower() if number is None else repr(number).removesuffix(".0")
