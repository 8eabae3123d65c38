"""The names and types of the data's columns, and frames of samples that have them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, Literal
from zoneinfo import available_timezones

import numpy as np

from analytic.arrays import Numbers
from analytic.files import Column, Kind, Table
from empirical.training.tables.calendars import DAY

if TYPE_CHECKING:
    import polars as pl

Library = Literal["pandas", "polars"]
_PLAIN = (str, bool, int, float)
# The polars types that are restored by name, with the arguments that each has.
_POLARS_TYPES = {
    "Datetime": ("time_unit", "time_zone"),
    "Duration": ("time_unit",),
    "Decimal": ("precision", "scale"),
    "Enum": ("categories",),
    **dict.fromkeys(("Categorical", "Date", "Float32", "Float64"), ()),
    **{f"{sign}Int{bits}": () for sign in ("", "U") for bits in (8, 16, 32, 64)},
}


@dataclass(frozen=True)
class Heading:
    """One column. `storage` is a NumPy type, "labels", or for dates held as text "text[unit]"."""

    name: str | int
    kind: Kind
    storage: str
    labels: Sequence[Any] = ()  # each level's cell as the data had it, and then a gap's
    declared: dict[str, Any] = field(default_factory=dict)  # the frame's own type, if it had one

    @property
    def zone(self) -> str | None:
        """The time zone, if the frame's type names one. pandas has it as datetime64[unit, zone]."""
        zone = self.declared.get("time_zone") or self.declared.get("name", "").partition(", ")[2]
        zone = zone.removesuffix("]")
        return zone if zone and zone in _time_zones() else None

    def cells(self, values: Numbers, first: int) -> tuple[Numbers, Numbers]:
        """The cells, or for labels their places, and where the gaps are."""
        gaps = np.isnan(values)
        if self.kind == "key":
            serial = np.arange(first + 1, first + 1 + len(values))
            return serial.astype(self.storage), np.zeros(len(values), bool)
        if self.storage == "labels":
            return np.where(gaps, len(self.labels) - 1, values).astype(np.intp), gaps
        filled = np.where(gaps, 0, values)
        if self.storage.startswith(("datetime", "timedelta", "text")):
            whole, fraction = np.divmod(filled, 1)
            ticks = whole.astype(np.int64) * 10**6 + np.rint(fraction * 1e6).astype(np.int64)
            if self.storage.startswith("timedelta"):
                return ticks.astype("m8[us]"), gaps
            dates = ticks.astype("M8[us]").astype(self.storage.replace("text", "datetime64"))
            return dates.astype(str) if self.storage.startswith("text") else dates, gaps
        if self.storage.endswith("int64"):
            # As a float the greatest whole number is one too great, and would wrap round.
            most = np.iinfo(self.storage).max
            beyond = filled >= float(most)
            return np.where(beyond, most, np.where(beyond, 0, filled).astype(self.storage)), gaps
        return filled.astype(self.storage), gaps


@dataclass(frozen=True)
class Schema:
    headings: tuple[Heading, ...]
    library: Library  # of the frame that was trained on; polars for a file

    @classmethod
    def of(cls, table: Table, frame: Any = None) -> "Schema":
        """`frame` is what the table was made from, which knows more of the types."""
        library = frame_library(frame) or "polars"
        series = [] if frame is None else _series(frame)
        if table.named:
            by_name = {str(each.name): each for each in reversed(series)}
            series = [by_name.get(name) for name in table.names]
        elif len(series) != len(table.columns):
            series = [None] * len(table.columns)
        pairs = zip(table.columns, series, strict=True)
        return cls(tuple(_heading(column, own, library) for column, own in pairs), library)

    @classmethod
    def of_numbers(cls, names: Sequence[Any], library: Library = "polars") -> "Schema":
        plain = (name if type(name) is int else str(name) for name in names)
        return cls(tuple(Heading(name, "number", "float64") for name in plain), library)

    @property
    def levels(self) -> list[tuple[str, list[str]]]:
        """Each column's name and levels, whether they came from a file or a frame."""
        return [(str(h.name), [str(x).strip() for x in h.labels[:-1]]) for h in self.headings]

    def frame(self, columns: Numbers) -> Any:
        """From each column's values as a `Table` has them, a frame of the data's own library."""
        if self.library == "polars":
            return self.polars(columns)
        import pandas as pd

        pairs = zip(self.headings, columns, strict=True)
        return pd.concat([_pandas_series(heading, values) for heading, values in pairs], axis=1)

    def polars(self, columns: Numbers, first: int = 0) -> "pl.DataFrame":
        """The same in polars. `first` rows came before these, which matters to a key."""
        import polars as pl

        series = []
        for heading, values in zip(self.headings, columns, strict=True):
            cells, gaps = heading.cells(values, first)
            if heading.storage == "labels":
                dtype = pl.String if heading.kind == "text" else None
                own = pl.Series(heading.labels, dtype=dtype, strict=False).gather(cells)
            else:
                own = pl.Series(cells).scatter(np.flatnonzero(gaps), None)
            arguments = dict(heading.declared)
            if self.library == "polars" and (name := arguments.pop("name", None)) in _POLARS_TYPES:
                own = own.cast(getattr(pl, name)(**arguments))
            elif "," in arguments.get("name", "") and heading.storage.startswith("datetime"):
                own = own.dt.replace_time_zone("UTC").dt.convert_time_zone(heading.zone or "UTC")
            series.append(own.alias(str(heading.name)))
        return pl.DataFrame(series)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Schema":
        return cls(tuple(Heading(**fields) for fields in stored["headings"]), stored["library"])


def frame_library(data: Any) -> Library | None:
    """Whose data frame this is, if it is one."""
    if not hasattr(type(data), "columns") or isinstance(data, Table):
        return None
    if hasattr(type(data), "iloc"):
        return "pandas"
    return "polars" if type(data).__module__.startswith("polars") else None


_time_zones = cache(available_timezones)  # It reads the disk.


def _series(frame: Any) -> list[Any]:
    if frame_library(frame) == "polars":
        return frame.get_columns()
    return [series for _, series in frame.items()]


def _heading(column: Column, series: Any, library: Library) -> Heading:
    name = series.name if series is not None and type(series.name) is int else column.name
    declared = {} if series is None else _declared(series, library)
    filled = column.values[~np.isnan(column.values)]
    # "M" for dates, "m" for durations, "f" for floats, and "O" or "U" for text.
    held = "" if series is None else series[:0].to_numpy().dtype.kind
    if library == "pandas" and series is not None:
        held = series.dtype.kind
    match column.kind:
        case "text":
            return Heading(name, "text", "labels", [None])
        case "key":
            is_number = all(
                cell.isdecimal() for cell in column.display(range(min(len(filled), 100)))
            )
            return Heading(name, "key", "int64" if is_number and held != "O" else "str")
        case "category" | "boolean":
            return Heading(name, column.kind, "labels", _labels(column, series, library), declared)
        case "date":
            unit = "us" if (filled % 1).any() else "s" if (filled % DAY).any() else "D"
            if held == "O" and any(isinstance(cell, str) for cell in series.to_list()):
                return Heading(name, "date", f"text[{unit}]")
            is_day = unit == "D" and (held != "M" or library == "polars")
            return Heading(name, "date", f"datetime64[{'D' if is_day else 'us'}]", (), declared)
    if held == "m":
        return Heading(name, "number", "timedelta64[us]", (), declared)
    is_whole = held != "f" and not (filled % 1).any() and (np.abs(filled) < 2**63).all()
    is_typed = held in ("i", "u", "f") or declared.get("name") == "Decimal"
    storage = "int64" if is_whole else "float64"
    if declared.get("name", "").lower() in ("int64", "uint64"):
        storage = declared["name"].lower()
    return Heading(name, "number", storage, (), declared if is_typed else {})


def _labels(column: Column, series: Any, library: Library) -> list[Any]:
    """The reader trims a level and takes "?" for a gap. A frame gets its own spelling back."""
    labels: list[Any] = [*(column.levels if column.kind == "category" else (False, True)), None]
    if series is None:
        return labels
    codes, rows = np.unique(np.nan_to_num(column.values, nan=len(labels) - 1), return_index=True)
    cells = (series.iloc[rows] if library == "pandas" else series.gather(rows)).to_list()
    for code, cell in zip(codes.astype(int), cells, strict=True):
        if isinstance(cell, str if code == len(labels) - 1 else _PLAIN):
            labels[code] = cell
        elif code < len(labels) - 1 and str(series.dtype) == "category":
            labels[code] = str(cell)  # as among its declared categories
    return labels


def _declared(series: Any, library: Library) -> dict[str, Any]:
    dtype = series.dtype
    if library == "polars":
        name = type(dtype).__name__
        arguments = {key: getattr(dtype, key) for key in _POLARS_TYPES.get(name, ())}
        return {"name": name} | (
            {"categories": [*dtype.categories]} if name == "Enum" else arguments
        )
    if dtype.name != "category":
        return {"name": str(dtype)}
    categories = [c if isinstance(c, _PLAIN) else str(c) for c in dtype.categories.to_list()]
    return {"name": "category", "categories": categories, "ordered": bool(dtype.ordered)}


def _pandas_series(heading: Heading, values: Numbers) -> Any:
    import pandas as pd

    (cells, gaps), declared = heading.cells(values, 0), dict(heading.declared)
    dtype = declared.pop("name", None)
    if dtype == "category":
        dtype = pd.CategoricalDtype(**declared)
    if heading.storage == "labels":
        cells = np.array(heading.labels, object)[cells]
        return pd.Series(cells, dtype=dtype, name=heading.name)
    series = pd.Series(cells, name=heading.name)
    if heading.storage.startswith("datetime") and dtype == "object":
        series = series.dt.date if heading.storage.endswith("[D]") else series
    elif getattr(dtype and pd.api.types.pandas_dtype(dtype), "tz", None):
        series = series.dt.tz_localize("UTC")
    series = series.astype(dtype) if dtype else series
    return series.mask(gaps) if gaps.any() else series
