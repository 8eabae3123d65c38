"""Excel's xlsx. A sheet is read as the CSV that it would be saved as."""

import io
import re
from dataclasses import replace
from zipfile import ZipFile

import fastexcel
import polars as pl

from analytic.files.cells import decimal_mark
from analytic.files.grid import Grid
from analytic.files.names import find_name, has_names, listed, quoted, spelled_out
from analytic.files.request import Options, reporting_damage
from analytic.files.text import load_text

MAX_CELLS = 10**8

# The reader fails on the errors that Excel has added since 2007, such as #SPILL!.
_NEW_ERROR = re.compile(rb"v>#(?!N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)[A-Z_]+!?<")


def load_workbook(content: bytes, archive: ZipFile, options: Options) -> Grid:
    """The sheet that is asked for, or the only visible one that can hold the data."""
    with reporting_damage("workbook"):
        sheets = {name: archive.read(name) for name in archive.namelist() if "worksheets/" in name}
        if any(map(_NEW_ERROR.search, sheets.values())):
            with ZipFile(buffer := io.BytesIO(), "w") as copy:
                for name in archive.namelist():
                    copy.writestr(name, _NEW_ERROR.sub(b"v>#N/A<", archive.read(name)))
            content = buffer.getvalue()
        book = fastexcel.read_excel(content)
    if any(_cells_spanned(xml) > MAX_CELLS for xml in sheets.values()):
        raise ValueError(f"a sheet spans over {MAX_CELLS:,} cells; delete stray cells far from A1")
    names = book.sheet_names
    if options.sheet is not None:
        names = [names[find_name(names, options.sheet, "sheet")]]
    grids: dict[str, Grid] = {}
    for any_kind in sorted({False, options.any_kind}):  # Beside numbers, a sheet of words is notes.
        trial = replace(options, any_kind=any_kind)
        grids = grids or {name: grid for name in names if (grid := _read_sheet(book, name, trial))}
    asked = {name: spelled_out(options.columns, grid.names) for name, grid in grids.items()}
    grids = {name: g for name, g in grids.items() if has_names(g.names, asked[name])} or grids
    if not grids:
        raise ValueError(
            f"found no numbers in sheet {listed([*map(quoted, names)])}; check --sheet, and that "
            "formulas were saved with their values"
        )
    if len(grids) > 1:
        sheets_found = listed([*map(quoted, grids)])
        raise ValueError(f"several sheets hold data: {sheets_found}; choose one with --sheet")
    name, grid = grids.popitem()
    grid.notes[:0] = [f"read sheet {quoted(name)}"] if len(book.sheet_names) > 1 else []
    return grid


def _cells_spanned(xml: bytes) -> int:
    """The reader allocates the rectangle of filled cells, and a failure would end the process."""
    filled = rb"(?=[^>/]*>\s*<[^/])"
    rows = max(map(int, re.findall(rb' r="[A-Z]+(\d+)"' + filled, xml)), default=0)
    columns = (
        sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
        for letters in set(re.findall(rb' r="([A-Z]{2,3})\d+"' + filled, xml))
    )
    return rows * max(columns, default=26)


def _read_sheet(book: fastexcel.ExcelReader, name: str, options: Options) -> Grid | None:
    def load(dtype: fastexcel.DType) -> fastexcel.ExcelSheet:
        return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)

    with reporting_damage("workbook"):
        sheet = load("string")
        if not sheet.width or (sheet.visible != "visible" and options.sheet is None):
            return None
        # The reader gives one type at a time. As strings, numbers are rounded to nine places; as
        # floats, the text 21.000 passes for 21; as booleans, only text is null.
        views = [view.to_polars() for view in (sheet, load("float"), load("boolean"))]
        margin = sheet.available_columns()[0].absolute_index
    words, numbers = [], []
    for text, number, flag in zip(*views, strict=True):
        is_word = number.is_null() | flag.is_null() | text.is_in(["true", "false"])
        words.append(text.set(~is_word, None))
        numbers.append(number.set(is_word, None).cast(pl.String).str.strip_suffix(".0"))
    # Numbers take the decimal mark of those that the sheet holds as text.
    decimal = options.decimal or decimal_mark(pl.concat(words).drop_nulls().str.strip_chars())
    cells = pl.DataFrame(
        text.zip_with(text.is_not_null(), number.str.replace(".", decimal or ".", literal=True))
        for text, number in zip(words, numbers, strict=True)
    ).select(*(pl.lit(None, pl.String).alias(str(i)) for i in range(margin)), pl.all())
    content = cells.write_csv(include_header=False, separator="\t", quote_style="non_numeric")
    if not content.strip():
        return None
    options = replace(options, delimiter="\t", decimal=decimal, encoding="utf-8")
    return load_text(content.encode(), options, unit="row")
