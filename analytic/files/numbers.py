"""From the cells of a column to numbers."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from analytic.arrays import Floats, Numbers
from analytic.files.cells import (
    ACCOUNTING_DEBIT,
    ACCOUNTING_ZERO,
    AMOUNT,
    BOOLEANS,
    NUMBER,
    TO_ASCII,
    is_missing,
    is_number,
)
from analytic.files.dates import are_durations, parse_durations
from analytic.files.grid import Field, Mask
from analytic.files.names import quoted

if TYPE_CHECKING:
    import polars as pl

CORRECT_IT = "correct it, or pass it to --na if it marks a gap"
_LOW_CODE = re.compile(r"-(9+(\.9+)?|[1-9]00+|888+|777+|3276[78])")
_HIGH_CODE = re.compile(r"99+(\.9+)?|32767|65535")


def to_numbers(field: Field) -> Numbers:
    """The column as real numbers. A cell that is neither one nor a gap is an error."""
    if isinstance(field.cells, np.ndarray):
        require_real(field.cells, f"column {field.label}" if any(field.grid.names) else "the array")
        return field.cells
    values, faults = parse_numbers(field)
    for problem, faulty in faults.items():
        field.refuse(faulty, problem)
    return values[field.words.codes]


def to_floats(field: Field) -> Floats:
    """The same as float64, with NaN at every gap."""
    values = to_numbers(field)
    coded = coded_cells(values, field.na)  # In its own type, a float32 equals its code.
    values = np.ascontiguousarray(values, np.float64)
    return values if coded is None else np.where(coded, np.nan, values)


def values_and_gaps(field: Field) -> tuple[Numbers, Mask | None]:
    """The column's numbers, and where they are missing. None spares a mapped array any reading."""
    if not field.grid.nan_is_missing and field.dtype != "U":
        return (values := to_numbers(field)), coded_cells(values, field.na)
    values = to_floats(field)
    if not field.grid.options.keep_gaps:
        require_cells(~np.isinf(values), field, values, "a finite number")
    return values, np.isnan(values)


def plain_numbers(texts: "pl.Series", mark: str | None, na: Sequence[str]) -> Floats | None:
    """The numbers, if every text is a gap, or nothing but a number with this decimal mark."""
    if mark != "." and texts.str.contains(".", literal=True).any():
        return None
    texts = texts.str.strip_chars()
    numbers = (texts.str.replace(",", ".") if mark == "," else texts).cast(float, strict=False)
    others = texts.filter(numbers.is_null()).drop_nulls().unique()
    return numbers.to_numpy() if all(is_missing(text, na) for text in others) else None


def parse_numbers(field: Field) -> tuple[Floats, dict[str, Mask]]:
    """The number of each of the column's texts, and for each problem the texts that have it.

    A column has one decimal mark, and one currency or unit; or else it holds true and false.
    """
    words, grid = field.words, field.grid
    if words.share(lambda text: text.lower() in BOOLEANS) == 1:
        values = np.array([BOOLEANS.get(text.lower(), np.nan) for text in words.texts.to_list()])
        return values, {f"is not true or false; {CORRECT_IT}": words.unread(values)}
    if are_durations(words):
        values = parse_durations(words)
        field.notes.append(f"read the durations in column {field.label} as seconds")
        return values, {f"is not a duration; {CORRECT_IT}": words.unread(values)}
    texts = words.texts.str.replace_many(TO_ASCII)
    if texts.str.contains(r"\(|-$").any():
        texts = texts.str.replace(ACCOUNTING_DEBIT, "(${1}").str.replace(ACCOUNTING_ZERO, "0")
    parts = texts.str.extract_groups(AMOUNT).struct.unnest()
    opens, signs, before, digits, after, closes = parts.fill_null("")
    units, is_debit = (before + after).str.strip_chars(), (closes != "").to_numpy()
    is_paired = ((opens == "(") == (closes == ")")).to_numpy() & ~words.gaps
    point, comma = (digits.str.contains(NUMBER[mark]).to_numpy() & is_paired for mark in ".,")
    counted = (point | comma) & (digits != "0").to_numpy()  # Zero needs no unit.
    unit = units.filter(counted).mode().min() or ""
    votes = words.counts[point].sum() - words.counts[comma].sum()
    known = grid.options.decimal or ("." if votes > 0 else "," if votes else grid.decimal)
    mark = known or "."
    fits, group = (point, ",") if mark == "." else (comma, ".")
    bare = digits.str.replace_many([group, " ", "'", mark], ["", "", "", "."])
    values = np.where(point | comma, bare.cast(float, strict=False).to_numpy(), np.nan)
    values[is_debit | (signs == "-").to_numpy()] *= -1
    values[(point | comma) & ~fits] = 0
    is_settled = known or re.search("[$£¥]", str(unit))
    doubtful = digits.str.contains("," if grid.usual_decimal else "[.,]").to_numpy() & fits
    faults = {
        f"is not a number; {CORRECT_IT}": words.unread(values),
        f"is not a number in {quoted(str(unit))}, as the rest are; correct it"
        if unit
        else "has a unit, unlike the rest; correct it": counted & (units != unit).to_numpy(),
        f"does not use {mark!r} as its decimal mark, unlike the rest; correct it, or pass "
        "--decimal": (point | comma) & ~fits,
        "may have a decimal mark or a thousands separator; pass --decimal '.' or --decimal ','": (
            doubtful & (not is_settled)
        ),
    }
    for sign, role in (group, "thousands separator"), (mark.strip("."), "decimal mark"):
        if sign and digits.filter(fits).str.contains(sign, literal=True).any():
            field.notes.append(f"read {sign!r} as the {role}")
    if unit:
        field.notes.append(f"read column {field.label} as written, without its {quoted(str(unit))}")
    return values, faults


def require_real(values: Numbers, holder: str) -> None:
    if values.dtype.kind not in "biuf":
        remedy = {
            "c": "complex numbers; save their real part or modulus",
            "O": "objects, not numbers; save plain numbers, as with astype(float)",
        }.get(values.dtype.kind, f"{values.dtype.name} values; save plain numbers")
        raise TypeError(f"{holder} holds {remedy}")


def require_cells(valid: Mask, field: Field, values: Any, expected: str) -> None:
    if not valid.all():
        row = int(np.argmin(valid))
        found = "a missing value" if np.isnan(values[row]) else f"{values[row]:g}"
        raise field.error(row, f"expected {expected} but found {found}; correct or delete the row")


def coded_cells(values: Numbers, na: Sequence[str]) -> Mask | None:
    """Where the values equal a code for missing ones; None if no code is a number or NaN."""
    codes = [code.replace("−", "-").replace(",", ".") for code in na]
    found = [np.isnan(values) for code in codes if code.casefold() == "nan"]
    with np.errstate(over="ignore"):  # The code may be out of a narrow type's range.
        found += [values == float(c) for c in codes if is_number(c, ".") and not {*c} & {*" '"}]
    return np.any(found, axis=0) if found else None


def note_likely_codes(field: Field, values: Numbers) -> None:
    """Point out a value such as -999 that stands far from all others, as a code for a gap does."""
    for extreme, pattern, side in (np.fmin, _LOW_CODE, "below"), (np.fmax, _HIGH_CODE, "above"):
        code = float(extreme.reduce(values))
        if pattern.fullmatch(text := f"{code:.7g}"):
            rest = values[(values != code) & np.isfinite(values)]
            low, high = (float(rest.min()), float(rest.max())) if len(rest) else (code, code)
            if max(low - code, code - high) > high - low > 0 or code < 0 <= low < high:
                field.notes.append(
                    f"{text} in column {field.label} lies far {side} the other values; if it "
                    f"marks a missing one, pass --na={text}"
                )
