"""From the cells of a column to numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from analytic.arrays import Floats
from analytic.files.cells import decimal_mark, is_missing, is_number, parse_number, split_unit
from analytic.files.grid import Field
from analytic.files.names import quoted
from analytic.files.request import Options

BOOLEANS = {"false": 0.0, "true": 1.0}
# For each decimal mark, the signs whose reading the user should hear of.
_ROLES = {
    ".": {",": "thousands separator", " ": "thousands separator"},
    ",": {",": "decimal mark", ".": "thousands separator", " ": "thousands separator"},
}
_LOW_CODE = re.compile(r"-(9+(\.9+)?|[1-9]00+|888+|777+|3276[78])")
_HIGH_CODE = re.compile(r"99+(\.9+)?|32767|65535")


class Numbers(NamedTuple):
    """A column as numbers, with its missing cells still in place."""

    values: NDArray[Any]
    missing: NDArray[np.bool_] | None  # None spares a mapped array from being read at all
    notes: Sequence[str] = ()


class Parsed(NamedTuple):
    """The numbers that a column's words spell."""

    values: Floats  # for each word; NaN for a gap or a fault
    faults: dict[int, str]  # what is wrong, by the word's place
    notes: list[str]


def to_numbers(field: Field, options: Options) -> Numbers:
    """The column as real numbers. A cell that is neither one nor a gap is an error."""
    values: Any = field.cells
    notes: list[str] = []
    if not isinstance(values, np.ndarray):
        by_word, faults, notes = parse_words(field, options)
        refuse_faults(field, faults)
        values = by_word[field.words.codes]
    require_real(values, f"column {field.label}" if any(field.grid.names) else "the array")
    missing = coded_cells(values, options.na)  # In its own type, a float32 equals its code.
    if field.grid.nan_is_missing or values is not field.cells:
        values = values.astype(np.float64, copy=False)
        missing = np.isnan(values) if missing is None else missing | np.isnan(values)
    return Numbers(values, missing, notes)


def refuse_faults(field: Field, faults: dict[int, str]) -> None:
    if faults:
        row, text = field.words.first(np.isin(np.arange(len(field.words.texts)), [*faults]))
        problem = faults[int(field.words.codes[row])]
        if not row and field.grid.locate(0).startswith("line") and "--na" in problem:
            problem += "; if the row belongs to the heading, start it with # or delete it"
        raise field.error(row, f"{quoted(text)} {problem}")


def parse_words(field: Field, options: Options) -> Parsed:
    """Numbers with one decimal mark, and one currency or unit throughout; or true and false."""
    import polars as pl

    texts, grid = field.words.texts, field.grid
    decimal = options.decimal
    plain = texts.cast(pl.Float64, strict=False)
    values = plain.to_numpy(writable=True)
    others = texts.filter(plain.is_null()).to_list()
    if all(is_missing(text, options.na) for text in others):
        mark = decimal or decimal_mark(texts.head(1000)) or grid.decimal or grid.usual_decimal
        if mark == ".":
            return Parsed(values, {}, [])
    words = {i: text for i, text in enumerate(texts.to_list()) if not is_missing(text, options.na)}
    values[:] = np.nan
    if all(text.lower() in BOOLEANS for text in words.values()):
        values[[*words]] = [BOOLEANS[text.lower()] for text in words.values()]
        return Parsed(values, {}, [])
    amounts = {i: split_unit(text) for i, text in words.items()}
    units = Counter({"": 0})
    for i, (digits, unit) in amounts.items():
        units[unit] += int(field.words.counts[i]) if digits != "0" else 0
    usual = units.most_common(1)[0][0]
    spellings = [digits for digits, _ in amounts.values()]
    decimal = decimal or decimal_mark(spellings) or grid.decimal
    decimal = decimal or ("." if usual in ("$", "US$", "£", "¥") else None)
    mark, doubtful = decimal or ".", "," if grid.usual_decimal else "[.,]"
    faults = {}
    for i, (digits, unit) in amounts.items():
        number = parse_number(digits, mark)
        if number is None and is_number(digits):
            faults[i] = (
                f"does not use {mark!r} as its decimal mark, unlike the rest; correct it, or "
                "pass --decimal"
            )
        elif number is None or (unit != usual and (unit or number)):
            like = f" in {quoted(usual)}, as the rest are" if usual else ""
            faults[i] = f"is not a number{like}; correct it, or pass it to --na if it marks a gap"
        elif decimal is None and re.search(doubtful, digits) and is_number(digits, ","):
            faults[i] = (
                f"may be {number:g} or {parse_number(digits, ','):g}; pass --decimal '.' for the "
                "first or --decimal ',' for the second"
            )
        else:
            values[i] = number
    signs = "".join(spellings)
    notes = [f"read {sign!r} as the {role}" for sign, role in _ROLES[mark].items() if sign in signs]
    if usual:
        notes.append(f"read column {field.label} as written, without its {quoted(usual)}")
    return Parsed(values, faults, notes)


def require_real(values: NDArray[Any], holder: str) -> None:
    if values.dtype.kind not in "biuf":
        remedy = {
            "c": "complex numbers; save their real part or modulus",
            "O": "objects, not numbers; save plain numbers, as with astype(float)",
        }.get(values.dtype.kind, f"{values.dtype.name} values; save plain numbers")
        raise TypeError(f"{holder} holds {remedy}")


def require_cells(valid: NDArray[np.bool_], field: Field, values: Any, expected: str) -> None:
    if not valid.all():
        row = int(np.argmin(valid))
        found = "a missing value" if np.isnan(values[row]) else f"{values[row]:g}"
        raise field.error(row, f"expected {expected} but found {found}; correct or delete the row")


def coded_cells(values: NDArray[Any], na: Sequence[str]) -> NDArray[np.bool_] | None:
    """Where the values equal a code for missing ones; None if no code is a number or NaN."""
    missing = None
    for code in na:
        number = parse_number(code, "." if is_number(code, ".") else ",")
        if number is not None or code.casefold() == "nan":
            with np.errstate(over="ignore"):  # The code may be out of a narrow type's range.
                found = np.isnan(values) if number is None else values == number
            missing = found if missing is None else missing | found
    return missing


def likely_codes(field: Field, values: NDArray[Any]) -> list[str]:
    """Notes on a value such as -999 that stands far from all others, as a code for a gap does."""
    notes = []
    for extreme, pattern, side in (np.fmin, _LOW_CODE, "below"), (np.fmax, _HIGH_CODE, "above"):
        code = float(extreme.reduce(values)) if len(values) else 0.0
        if pattern.fullmatch(text := f"{code:.7g}"):
            rest = values[(values != code) & np.isfinite(values)]
            low, high = (float(rest.min()), float(rest.max())) if len(rest) else (code, code)
            if max(low - code, code - high) > high - low > 0 or code < 0 <= low < high:
                notes.append(
                    f"{text} in column {field.label} lies far {side} the other values; if it "
                    f"marks a missing one, pass --na={text}"
                )
    return notes
