"""Excel's xlsx."""

import re
from dataclasses import replace
from zipfile import ZipFile

import fastexcel

from analytic.files.cells import decimal_mark
from analytic.files.layout import Row, find_layout
from analytic.files.names import find_name, has_names, spelled_out
from analytic.files.rows import last_numeric_rows, table_from_rows
from analytic.files.table import PREVIEW_ROWS, Options, Table, listed, quoted, reporting_damage

MAX_CELLS = 10**8


def load_workbook(content: bytes, archive: ZipFile, options: Options) -> Table:
    """The sheet that is asked for, or the only visible one that can hold the data."""
    with reporting_damage("workbook"):
        sheets = [name for name in archive.namelist() if "worksheets/" in name]
        cells = max((_cells_spanned(archive.read(name)) for name in sheets), default=0)
        book = fastexcel.read_excel(content)
    if cells > MAX_CELLS:
        raise ValueError(
            f"a sheet spans over {MAX_CELLS:,} cells; delete stray cells far from the table, or "
            "save it as CSV"
        )
    names = book.sheet_names
    if options.sheet is not None:
        names = [names[find_name(names, options.sheet, "sheet")]]
    tables = {name: table for name in names if (table := _read_sheet(book, name, options))}
    tables = {
        name: table
        for name, table in tables.items()
        if has_names(table.names, spelled_out(options.columns, table.names))
    } or tables
    if not tables:
        raise ValueError(
            f"found no numbers in sheet {listed([*map(quoted, names)])}; check --sheet, and that "
            "formulas were saved with their values"
        )
    if len(tables) > 1:
        raise ValueError(
            f"several sheets hold numbers: {listed([*map(quoted, tables)])}; "
            "choose one with --sheet"
        )
    name, table = tables.popitem()
    notes = [f"read sheet {quoted(name)}"] if len(book.sheet_names) > 1 else []
    return replace(table, notes=(*notes, *table.notes))


def _cells_spanned(xml: bytes) -> int:
    """The reader allocates the whole rectangle, and a failure there would end the process."""
    rows = max(map(int, re.findall(rb'row r="(\d+)"', xml)), default=0)
    columns = (
        sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
        for letters in set(re.findall(rb' r="([A-Z]{2,3})\d', xml))
    )
    return rows * max(columns, default=26)


def _read_sheet(book: fastexcel.ExcelReader, name: str, options: Options) -> Table | None:
    def load(dtype: fastexcel.DType) -> fastexcel.ExcelSheet:
        return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)

    with reporting_damage("workbook"):
        sheet = load("string")
        if sheet.visible != "visible" and options.sheet is None:
            return None
        # The reader gives one type at a time. As strings, numbers are rounded to nine places; as
        # floats, the text 21.000 passes for 21; as booleans, only text is null.
        views = [view.to_polars() for view in (sheet, load("float"), load("boolean"))]
    grid = [
        list(map(_value, texts, numbers, flags)) if any(texts) else []
        for texts, numbers, flags in zip(*(view.iter_rows() for view in views), strict=True)
    ]
    texts = (cell for row in grid for cell in row if isinstance(cell, str))
    decimal = options.decimal or decimal_mark(texts)
    rows = [
        Row(line, [_spell(cell, decimal or ".") for cell in row])
        for line, row in enumerate(grid, 1)
    ]
    layout = find_layout(rows[:PREVIEW_ROWS], options)
    if layout and options.keep_invalid:  # A row of NaN is saved as an empty one.
        top = (layout.header or layout.body[0]).line
        rows[top:] = [Row(row.line, row.cells or [""] * layout.fields) for row in rows[top:]]
        layout = find_layout(rows[:PREVIEW_ROWS], options)
    if layout is None:
        return None
    table = table_from_rows(layout, lambda: rows, "row")
    tail = (row.cells for row in reversed(rows) if row.line >= layout.body[0].line)
    return replace(table, tail=last_numeric_rows(tail), decimal=decimal)


def _value(text: str | None, number: float | None, flag: bool | None) -> str | float:
    if number is None or flag is None or text in ("true", "false"):
        return (text or "").strip()
    return number


def _spell(cell: str | float, decimal: str) -> str:
    """A cell as exact text, with the decimal mark of the numbers that the sheet holds as text."""
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0").replace(".", decimal)
