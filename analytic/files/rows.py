"""From rows of text cells to a table of columns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from analytic.files.cells import is_number
from analytic.files.layout import Layout, Row
from analytic.files.table import TAIL_ROWS, Cells, Table, counted


def table_from_rows(layout: Layout, read_rows: Callable[[], Iterable[Row]], unit: str) -> Table:
    """The table that `layout` describes. `unit` is the user's word for a row: line or row."""
    header, start, width = layout.header, layout.body[0].line, layout.width
    if header and not layout.header_fits:
        raise ValueError(
            f"the header on {unit} {header.line} has {counted(len(header.cells), 'name')} but the "
            f"rows have {counted(layout.fields, 'field')}; give each field one name, or start "
            f"the {unit} with # if it is a title"
        )

    def is_data(row: Row) -> bool:
        return any(row.cells) or (layout.keeps_empty_rows and len(row.cells) >= width)

    later = (row for row in read_rows() if row.line > start and is_data(row))
    if header is None and width > 1 and next(later, None) is None:
        values = layout.body[0].cells[:width]  # A lone row is a sample written across.
        return Table(
            names=[""],
            preview=[values],
            load=lambda positions: [values for _ in positions],
            locate=lambda index: f"{unit} {start}, field {index + 1}",
        )

    def data_rows(rows: Iterable[Row]) -> Iterator[Row]:
        blanks: list[Row] = []
        for row in rows:
            if row.line < start:
                continue
            if is_data(row):
                if len(row.cells) != width:
                    _check_length(row, width, unit)
                yield from blanks
                blanks.clear()
                yield row
            elif width == 1:
                # With one column, a blank row between two values is an empty cell.
                blanks.append(Row(row.line, [""]))

    def columns(rows: Iterable[Row], positions: Sequence[int]) -> list[Cells]:
        cells = [row.cells[position] for row in data_rows(rows) for position in positions]
        return [cells[i :: len(positions)] for i in range(len(positions))]

    def locate(index: int) -> str:
        return f"{unit} {next(islice(data_rows(read_rows()), index, None)).line}"

    notes = []
    if (header.line if header else start) > 1:
        notes.append(f"skipped {counted(start - 1 - bool(header), unit)} above the table")
    if header is None and width > 1:
        notes.append(f"found no header, so {unit} {start} is data")
    names = header.cells[:width] if header else [""] * width
    return Table(
        names=names,
        preview=columns(layout.body, range(width)),
        load=lambda positions: columns(read_rows(), positions),
        locate=locate,
        index_columns=frozenset([0] if any(names) and not names[0] else []),
        notes=tuple(notes),
    )


def last_numeric_rows(upwards: Iterable[list[str]]) -> list[list[str]]:
    return list(islice((row for row in upwards if any(map(is_number, row))), TAIL_ROWS))[::-1]


def _check_length(row: Row, width: int, unit: str) -> None:
    if len(row.cells) < width:
        remedy = "if the file is cut off, copy it again; if this is a note, start it with #"
    elif any(row.cells[width:]):
        remedy = "remove the extra cells, or quote any cell that contains the delimiter"
    else:
        return
    raise ValueError(
        f"{unit} {row.line} has {counted(len(row.cells), 'field')} but the table has "
        f"{width}; {remedy}"
    )
