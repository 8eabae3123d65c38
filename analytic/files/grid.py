"""What every format gives: named columns of cells that have no kind yet."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Union

import numpy as np
from numpy.typing import NDArray

from analytic.files.cells import GAPS, is_missing
from analytic.files.names import name_key, quoted
from analytic.files.request import Options
from analytic.streams import stream
from analytic.streams.mapped import visit

if TYPE_CHECKING:
    import polars as pl

Cells = Union[NDArray[Any], "pl.Series"]  # an array if the source has typed them, and else text
Mask = NDArray[np.bool_]

HEAD_ROWS = 500
_SAMPLED_ROWS = 40
_ROW_LABEL = re.compile(r"row[ ._]?names?|unnamed: 0(\.\d+)?|__index_level_\d+__")


class Grid:
    """Named columns that are in memory, or mapped into it."""

    index_columns: Collection[int] = ()  # those that the format marks as its index
    decimal: str | None = None  # the decimal mark that the table as a whole requires
    usual_decimal: str | None = "."  # the mark to assume where the cells show none
    nan_is_missing = True
    rows: int | None = None  # known only if the columns stay on disk
    mapped = is_text = False
    is_across = False  # whether the only column was stored as one row
    unit = "row"  # the user's word for one

    def __init__(self, columns: Iterable[tuple[str, Any]], options: Options) -> None:
        pairs = [*columns]
        self.names = [name.strip() for name, _ in pairs]  # "" where a column has no name
        self.columns = [cells for _, cells in pairs]
        self.options = options
        self.notes: list[str] = []

    def load(self, positions: Sequence[int], rows: slice = slice(None)) -> list[Cells]:
        return [_cells(self.columns[i][rows]) for i in positions]

    def blocks(self, positions: Sequence[int], rows: slice) -> Iterator[list[Cells]]:
        """The columns in these rows, a piece at a time."""
        for part in visit([self.columns[i] for i in positions], rows, stream.BLOCK):
            yield self.load(positions, part)

    def fields(self, positions: Sequence[int], rows: slice = slice(None)) -> list["Field"]:
        return [
            Field(self, *pair) for pair in zip(positions, self.load(positions, rows), strict=True)
        ]

    def locate(self, row: int) -> str:
        """Where the user finds a row, such as "line 12"."""
        return f"row {row + 1}" if self.nan_is_missing else f"row {row + 1} (index {row})"

    def is_row_label(self, position: int) -> bool:
        name = name_key(self.names[position])
        return bool(_ROW_LABEL.fullmatch(name)) if name else position in self.index_columns

    def name(self, position: int) -> str:
        """The name that selects a column: its own, or its number from 1."""
        return self.names[position] or str(position + 1)

    def label(self, position: int) -> str:
        """A column's name for a message."""
        return quoted(self.names[position]) if self.names[position] else str(position + 1)


class Field:
    """The cells of one column from the row `first` on, with notes on how they were read."""

    def __init__(self, grid: Grid, position: int, cells: Cells, first: int = 0) -> None:
        self.grid, self.position, self.cells, self.first = grid, position, cells, first
        self.name, self.label, self.na = grid.name(position), grid.label(position), grid.options.na
        self.dtype = cells.dtype.kind if isinstance(cells, np.ndarray) else "U"  # NumPy's letter
        self.notes: list[str] = []

    @cached_property
    def words(self) -> "Words":
        return Words(self.cells, self.na)

    def error(self, row: int, problem: str) -> ValueError:
        column = "" if self.grid.names == [""] else f", column {self.label}"
        return ValueError(f"{self.grid.locate(self.first + row)}{column}: {problem}")

    def refuse(self, faulty: Mask, problem: str) -> None:
        """Raise an error at the first row that holds one of the faulty texts, if any does."""
        if faulty.any():
            row = int(faulty[self.words.codes].argmax())
            if not row and self.grid.is_text and "--na" in problem:
                problem += "; if the row belongs to the heading, start it with #"
            if self.grid.options.any_kind and "--decimal" not in problem:
                problem += "; if the column is of another kind, give its type"
            raise self.error(
                row, f"{quoted(self.words.texts[int(self.words.codes[row])])} {problem}"
            )


class Words:
    """A column as the texts that occur in it, so that each is examined once."""

    def __init__(self, cells: Cells, na: Sequence[str]) -> None:
        import polars as pl

        if isinstance(cells, np.ndarray):
            values, codes = np.unique(cells, return_inverse=True)
            is_date = values.dtype.kind == "M"
            texts = _texts(np.datetime_as_string(values, "auto") if is_date else values.astype(str))
        else:
            texts = cells.cast(text_type(cells[:HEAD_ROWS])) if cells.dtype == pl.String else cells
            texts, codes = (
                texts.fill_null("") if texts.has_nulls() else texts,
                np.arange(len(cells)),
            )
            if isinstance(texts.dtype, pl.Categorical):
                texts, codes = texts.dtype.categories.to_series(), texts.to_physical().to_numpy()
        codes = codes.astype(np.intp, copy=False)
        counts = np.bincount(codes, minlength=len(texts))
        if not (used := counts > 0).all():
            texts, codes, counts = texts.filter(used), (used.cumsum() - 1)[codes], counts[used]
        spellings = {*GAPS, *na, *(f"{code}.0" for code in na)}
        if len(texts) > 2 * HEAD_ROWS:
            texts = texts.str.strip_chars()
            gaps = texts.is_in([*spellings]).to_numpy()
        else:  # The same, where two queries would take longer.
            stripped = [text.strip() for text in texts.to_list()]
            texts, gaps = (
                pl.Series(stripped, dtype=pl.String),
                np.array([t in spellings for t in stripped], bool),
            )
        self.texts: pl.Series = texts  # A text may stand here more than once.
        self.codes: NDArray[Any] = codes  # for each row, the place of its text
        self.counts, self.gaps, self.na = counts, gaps, na  # the first two for each text
        rows = codes[~self.gaps[codes]] if self.gaps.any() else codes
        places = Counter(rows[:: len(rows) // _SAMPLED_ROWS + 1].tolist())
        found = zip(map(texts.item, places), places.values(), strict=True)
        self.sample = {text: count for text, count in found if not is_missing(text, na)}

    def share(self, test: Callable[[str], object]) -> float:
        """The share of the rows, in a sample without gaps, whose text passes the test."""
        passed = sum(count for text, count in self.sample.items() if test(text))
        return passed / (sum(self.sample.values()) or 1)

    def unread(self, values: NDArray[Any]) -> Mask:
        """The texts that gave NaN, though they are no gap in any spelling."""
        unread = np.isnan(values) & ~self.gaps
        if unread.any():
            unread[unread.copy()] = [not is_missing(t, self.na) for t in self.texts.filter(unread)]
        return unread


def require_one_length(fields: Sequence[Field]) -> None:
    for field in fields:
        if len(field.cells) != len(fields[0].cells):
            raise ValueError(
                f"column {field.label} has {len(field.cells)} rows but {fields[0].label} has "
                f"{len(fields[0].cells)}; choose columns of one length with --column"
            )


def text_type(first: Collection[Any]) -> Any:
    """A dictionary of the column's own, unless its first cells hardly ever repeat."""
    import polars as pl

    repeats = len({*first}) < 0.9 * len(first) or len(first) < 2
    return pl.Categorical(pl.Categories.random()) if repeats else pl.String


def _cells(cells: Cells) -> Cells:
    return _texts(cells) if isinstance(cells, np.ndarray) and cells.dtype.kind in "UST" else cells


def _texts(array: NDArray[Any]) -> "pl.Series":
    import polars as pl

    texts = np.strings.decode(array, "utf-8", "replace") if array.dtype.kind == "S" else array
    return pl.Series(texts.tolist(), dtype=pl.String)
