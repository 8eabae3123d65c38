"""From the cells of a column to numbers."""

import re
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


def place(table: Table, position: int, row: int) -> str:
    """Where a cell is, for a message."""
    named = table.names[position] or len(table.names) > 1
    return table.locate(row) + (f", column {table.label(position)}" if named else "")


def to_numbers(table: Table, position: int, cells: Cells, options: Options) -> Numbers:
    if isinstance(cells, list):
        values, notes = _parse(table, position, cells, options)
    else:
        values, notes = cells, ()
    if values.dtype.kind not in "biuf":
        holder = f"column {table.label(position)}" if any(table.names) else "the array"
        remedy = {
            "c": "complex numbers; save their real part or modulus",
            "O": "objects, not numbers; save plain numbers, as with astype(float)",
        }.get(values.dtype.kind, f"{values.dtype.name} values; save plain numbers")
        raise TypeError(f"{holder} holds {remedy}")
    missing = np.isnan(values) if isinstance(cells, list) or table.nan_is_missing else None
    for code in options.na:
        number = parse_number(code, "." if is_number(code, ".") else ",")
        if number is not None or code.casefold() == "nan":
            with np.errstate(over="ignore"):  # The code may be out of a narrow type's range.
                found = np.isnan(values) if number is None else values == number
            missing = found if missing is None else missing | found
    return Numbers(values, missing, notes)


def _parse(
    table: Table, position: int, cells: list[str], options: Options
) -> tuple[NDArray[np.float64], tuple[str, ...]]:
    """The numbers, NaN for missing cells, and notes on how commas and points were read."""
    texts = [text for text in dict.fromkeys(cells) if not is_missing(text, options.na)]
    others = (text for column in table.preview if isinstance(column, list) for text in column)
    decimal = options.decimal or table.decimal or decimal_mark(texts) or decimal_mark(others)

    def problem(text: str, explanation: str) -> ValueError:
        where = place(table, position, cells.index(text))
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
