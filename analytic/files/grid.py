"""What every format gives: named columns of cells that have no kind yet."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Union

import numpy as np
from numpy.typing import NDArray

from analytic.files.names import name_key, quoted

if TYPE_CHECKING:
    import polars as pl

# A column is an array where its source has typed it, and otherwise a series of text.
Cells = Union[NDArray[Any], "pl.Series"]

PREVIEW_ROWS = 500
_ROW_LABEL = re.compile(r"row[ ._]?names?|unnamed: 0(\.\d+)?|__index_level_\d+__")


class Grid:
    """Named columns, of which only those asked for are read in full."""

    index_columns: Collection[int] = ()  # those that the format marks as its index
    decimal: str | None = None  # the decimal mark that the table as a whole requires
    usual_decimal: str | None = "."  # the mark to assume where the cells show none
    nan_is_missing = True
    rows: int | None = None  # known only where `blocks` can read them
    mapped = False

    def __init__(self, names: Sequence[str]) -> None:
        self.names = [name.strip() for name in names]  # "" where a column has no name
        self.notes: list[str] = []

    def load(self, positions: Sequence[int], as_text: Collection[int] = ()) -> list[Cells]:
        """Whole columns. Those in `as_text` keep their spelling, if they have one."""
        raise NotImplementedError

    def head(self) -> list[Cells]:
        """The first rows of every column."""
        raise NotImplementedError

    def blocks(self, positions: Sequence[int], rows: slice) -> Iterator[list[Cells]]:
        """The columns in these rows, in pieces that are small where the format allows it."""
        yield self.load(positions)

    def locate(self, row: int) -> str:
        """Where the user finds a row, such as "line 12"."""
        return f"row {row + 1}"

    @cached_property
    def preview(self) -> list[Cells]:
        return self.head()

    def is_row_label(self, position: int) -> bool:
        name = self.names[position]
        if not name:
            return position in self.index_columns
        return bool(_ROW_LABEL.fullmatch(name_key(name)))

    def name(self, position: int) -> str:
        """The name that selects a column: its own, or its number from 1."""
        return self.names[position] or str(position + 1)

    def label(self, position: int) -> str:
        """A column's name for a message."""
        return quoted(self.names[position]) if self.names[position] else str(position + 1)

    def fields(self, positions: Sequence[int], as_text: Collection[int] = ()) -> list["Field"]:
        """`load`, for columns that must be of one length."""
        columns = self.load(positions, as_text)
        fields = [Field(self, i, cells) for i, cells in zip(positions, columns, strict=True)]
        for field in fields:
            if len(field.cells) != len(columns[0]):
                raise ValueError(
                    f"column {field.label} has {len(field.cells)} rows but {fields[0].label} has "
                    f"{len(columns[0])}; choose columns of one length with --column"
                )
        return fields


@dataclass(frozen=True)
class Field:
    """The cells of one column from the row `first` on, and how to point at one of them."""

    grid: Grid
    position: int
    cells: Cells
    first: int = 0

    @property
    def label(self) -> str:
        return self.grid.label(self.position)

    def error(self, row: int, problem: str) -> ValueError:
        column = "" if self.grid.names == [""] else f", column {self.label}"
        return ValueError(f"{self.grid.locate(self.first + row)}{column}: {problem}")

    @cached_property
    def words(self) -> "Words":
        return Words(self.cells)


class Words:
    """A column as the texts that occur in it, so that each is examined once."""

    def __init__(self, cells: Cells) -> None:
        import polars as pl

        if isinstance(cells, np.ndarray):
            values, codes = np.unique(cells, return_inverse=True)
            dates = values.dtype.kind == "M"
            spelled = np.datetime_as_string(values, "auto") if dates else values.astype(str)
            texts = pl.Series(spelled.tolist(), dtype=pl.String)
        elif cells.dtype == pl.String and repeats_little(cells.head(PREVIEW_ROWS).to_list()):
            texts, codes = cells.fill_null(""), np.arange(len(cells))
        else:
            cells = cells.cast(category_type()) if cells.dtype == pl.String else cells
            cells = cells.fill_null("") if cells.has_nulls() else cells
            texts = cells.dtype.categories.to_series()  # type: ignore[attr-defined]
            codes = cells.to_physical().to_numpy()
        counts = np.bincount(codes, minlength=len(texts))
        if not counts.all():
            used = counts > 0
            texts, codes, counts = texts.filter(used), (used.cumsum() - 1)[codes], counts[used]
        self.texts: pl.Series = texts.str.strip_chars()  # A text may stand here more than once.
        self.codes: NDArray[Any] = codes  # for each row, the place of its text
        self.counts = counts  # for each text, its number of rows

    def first(self, marked: NDArray[np.bool_]) -> tuple[int, str]:
        """The first row that holds one of the marked texts, and that text."""
        row = int(marked[self.codes].argmax())
        return row, self.texts[int(self.codes[row])]


def repeats_little(cells: Sequence[Any]) -> bool:
    """Whether a dictionary of the column that starts so would cost more than it saves."""
    return len(set(cells)) > 0.9 * len(cells)


def category_type() -> "pl.Categorical":
    """Text that is stored once for each value, in a dictionary that no other column shares."""
    import polars as pl

    return pl.Categorical(pl.Categories.random())
