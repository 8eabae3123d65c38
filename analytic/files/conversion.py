"""From the cells of a column to numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analytic.files.cells import decimal_mark, is_missing, is_number, parse_number
from analytic.files.table import Cells, Options, Table, quoted

# For each decimal mark, the signs whose reading the user should hear of.
_ROLES = {
    ".": {",": "thousands separator", " ": "thousands separator"},
    ",": {",": "decimal mark", ".": "thousands separator", " ": "thousands separator"},
}


@dataclass(frozen=True)
class Numbers:
    """A column as numbers, with its missing cells still in place."""

    values: NDArray[Any]
    missing: NDArray[np.bool_] | None  # None spares a mapped array from being read at all
    notes: tuple[str, ...]


def _place(table: Table, position: int, row: int) -> str:
    """Where a cell is, for a message."""
    named = table.names[position] or len(table.names) > 1
    return table.locate(row) + (f", column {table.label(position)}" if named else "")


def to_numbers(table: Table, position: int, cells: Cells, options: Options) -> Numbers:
    if isinstance(cells, list):
        values, notes = _parse(table, position, cells, options)
    else:
        values, notes = cells, ()
    require_real(values, f"column {table.label(position)}" if any(table.names) else "the array")
    missing = coded_cells(values, options.na)
    if isinstance(cells, list) or table.nan_is_missing:
        missing = np.isnan(values) if missing is None else missing | np.isnan(values)
    return Numbers(values, missing, notes)


def require_real(values: NDArray[Any], holder: str) -> None:
    if values.dtype.kind not in "biuf":
        remedy = {
            "c": "complex numbers; save their real part or modulus",
            "O": "objects, not numbers; save plain numbers, as with astype(float)",
        }.get(values.dtype.kind, f"{values.dtype.name} values; save plain numbers")
        raise TypeError(f"{holder} holds {remedy}")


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


def require_cells(
    valid: NDArray[np.bool_], table: Table, position: int, values: NDArray[Any], expected: str
) -> None:
    if not valid.all():
        row = int(np.argmin(valid))
        found = "a missing value" if np.isnan(values[row]) else f"{values[row]:g}"
        raise ValueError(
            f"{_place(table, position, row)}: expected {expected} but found {found}; "
            "correct it or delete the row"
        )


def _parse(
    table: Table, position: int, cells: list[str], options: Options
) -> tuple[NDArray[np.float64], tuple[str, ...]]:
    """The numbers, NaN for missing cells, and notes on how commas and points were read."""
    texts = [text for text in dict.fromkeys(cells) if not is_missing(text, options.na)]
    decimal = options.decimal or table.decimal or decimal_mark(texts) or table.preview_decimal

    def problem(text: str, explanation: str) -> ValueError:
        where = _place(table, position, cells.index(text))
        return ValueError(f"{where}: {quoted(text)} {explanation}")

    mark = decimal or "."
    doubtful = "," if table.usual_decimal else "[.,]"
    numbers = {}
    for text in texts:
        number = parse_number(text, mark)
        if number is None and is_number(text):
            raise problem(
                text,
                f"does not use {mark!r} as its decimal mark, unlike the rest; correct it, or "
                "pass --decimal",
            )
        if number is None:
            remedy = "correct it, or pass it to --na if it marks a missing value"
            if text == cells[0] and table.last_row:
                remedy += "; if the row belongs to the heading, start it with # or delete it"
            raise problem(text, f"is not a number; {remedy}")
        if decimal is None and re.search(doubtful, text) and is_number(text, ","):
            raise problem(
                text,
                f"may be {number:g} or {parse_number(text, ','):g}; pass --decimal '.' for the "
                "first or --decimal ',' for the second",
            )
        numbers[text] = number
    spelling = "".join(texts)
    notes = tuple(
        f"read {sign!r} as the {role}" for sign, role in _ROLES[mark].items() if sign in spelling
    )
    return np.array([numbers.get(text, np.nan) for text in cells], dtype=np.float64), notes
