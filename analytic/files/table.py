"""What every format loader takes and returns."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from numpy.typing import NDArray

from analytic.files.cells import decimal_mark

# A column is an array where the format or a bulk parser has typed it, and text otherwise.
Cells = NDArray[Any] | list[str]
# The arrays of a file by name, which is "" for a lone one.
Arrays = dict[str, NDArray[Any]]

PREVIEW_ROWS = 500
TAIL_ROWS = 8


@dataclass(frozen=True)
class Options:
    """The user's choices, as `read_samples` and `read_matrix` document them."""

    columns: tuple[str, ...]
    na: tuple[str, ...]
    sheet: str | None
    delimiter: str | None
    decimal: str | None
    keep_invalid: bool


class Windows(NamedTuple):
    """How to read columns of numbers a block at a time, in the formats that allow it."""

    rows: int
    read: Callable[[Sequence[int], slice], Iterator[list[Cells]]]  # by position, in these rows
    mapped: bool


@dataclass(frozen=True)
class Table:
    """Named columns, of which only those asked for are read in full."""

    names: Sequence[str]  # "" where a column has no name
    preview: Sequence[Cells]  # the top of each column
    load: Callable[[Sequence[int]], list[Cells]]  # whole columns, by position
    locate: Callable[[int], str]  # where the user finds a row, such as "line 12"
    index_columns: frozenset[int] = frozenset()  # those that the format marks as row labels
    # The last few rows with a number, in formats where people add totals.
    tail: Sequence[Sequence[str]] = ()
    decimal: str | None = None  # the decimal mark, if the loader has had to settle it
    usual_decimal: str | None = "."  # the mark to assume where the cells show none
    nan_is_missing: bool = True
    notes: tuple[str, ...] = ()
    windows: Windows | None = None

    @property
    def last_row(self) -> Sequence[str]:
        return self.tail[-1] if self.tail else ()

    @cached_property
    def preview_decimal(self) -> str | None:
        """The decimal mark that the top of the whole table requires."""
        return decimal_mark(c for cells in self.preview if isinstance(cells, list) for c in cells)

    def name(self, position: int) -> str:
        """The name that selects a column: its own, or its number from 1."""
        return self.names[position] or str(position + 1)

    def label(self, position: int) -> str:
        """A column's name for a message."""
        return quoted(self.names[position]) if self.names[position] else str(position + 1)


def quoted(text: str) -> str:
    """The user's text for a message: short, and with control characters escaped."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(labels: Sequence[str], most: int = 30) -> str:
    rest = f" and {len(labels) - most} more" if len(labels) > most else ""
    return ", ".join(labels[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


@contextmanager
def reporting_damage(kind: str) -> Iterator[None]:
    """Turn whatever a library raises on a broken file into one ValueError."""
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in a Rust reader is not an Exception.
        raise ValueError(f"the {kind} is cut off or damaged; copy or save it again") from error


@contextmanager
def hiding_panics() -> Iterator[None]:
    """polars panics on some damaged input, and prints that straight to standard error."""
    with open(os.devnull, "wb") as nowhere:
        stderr = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
