"""The layout that printed results share. They are ASCII, so any terminal or log shows them."""


def line(label: str, text: str) -> str:
    return f"{label:<20}{text}"


def printable(text: str) -> str:
    """A user's name for something, with any control characters escaped."""
    return text if text.isprintable() else repr(text)


def table(rows: list[dict[str, str]]) -> str:
    """Rows that share their keys, under those keys. The first column is flush left."""
    grid = [list(rows[0]), *([*map(printable, row.values())] for row in rows)]
    first, *widths = (max(map(len, column)) for column in zip(*grid, strict=True))
    return "\n".join(
        "  ".join([label.ljust(first), *map(str.rjust, cells, widths)]) for label, *cells in grid
    )


def spreadsheet_text(text: str) -> str:
    """A user's name as a CSV cell that a spreadsheet does not run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
