"""What `train` is given, as rows of numbers: an array as it is, or a table through its encoding."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analytic.arrays import Numbers
from analytic.files import FileMatrix, Kind, Table, as_table, read_matrix, read_table
from analytic.files.formats import load_file
from analytic.files.grid import Grid
from analytic.files.names import listed, quoted
from analytic.files.request import Options, naming_source
from analytic.text import line, printable
from empirical.images import holds_pictures, open_images, read_images
from empirical.training.tables.encoding import Encoding
from empirical.training.tables.rules import Rules
from empirical.training.tables.schema import Schema, frame_library
from empirical.training.units import checked_data

_MOST_PLAIN_NUMBERS = 150
_MANY_LEVELS = 50  # With so many, and ten rows or fewer to each, they may be names or addresses.
Types = Mapping[str, Kind] | None


@dataclass(frozen=True, eq=False)
class Dataset:
    matrix: Numbers  # one flattened sample in each row
    shape: tuple[int, ...]  # of one sample
    schema: Schema | None = None
    encoding: Encoding | None = None
    summary: str = ""
    notes: tuple[str, ...] = ()


def dataset_of(data: Any, encode: bool | None, types: Types, reading: Mapping[str, Any]) -> Dataset:
    """With `encode=None`, a frame or a file with names or text is encoded, and an array is not."""
    if types and encode is False:
        raise ValueError("types has no effect unless the table is encoded; leave it out")
    if reading and not isinstance(data, str | os.PathLike):
        raise ValueError("reading has no effect unless data is a file; leave it out")
    if isinstance(data, str | os.PathLike):
        return _from_file(os.fsdecode(data), encode, types, reading)
    if isinstance(data, Table):
        if types:
            raise ValueError("a Table has its kinds already; give types to read_table or as_table")
        return _numbers_of(data) if encode is False else _encoded(data, None)
    library = frame_library(data)
    if encode or (encode is None and (library or isinstance(data, Mapping))):
        table = as_table(data, types=_declared_kinds(data) | dict(types or {}))
        if encode or not library or not _are_features(table):
            return _encoded(table, data)
    matrix, shape = checked_data(data, "data")
    if library and shape == (len({*map(str, data.columns)}),):
        return Dataset(matrix, shape, Schema.of_numbers(data.columns, library))
    return Dataset(matrix, shape)


def _declared_kinds(data: Any) -> dict[str, Kind]:
    """A frame's own categories stay categories, even if they are numbers or seldom repeat."""
    if not frame_library(data):
        return {}
    return {
        name if isinstance(name, str) else str(place): "category"
        for place, (name, dtype) in enumerate(zip(data.columns, data.dtypes, strict=True), 1)
        if type(dtype).__name__ in ("CategoricalDtype", "Categorical", "Enum")
    }


def _from_file(path: str, encode: bool | None, types: Types, reading: Mapping[str, Any]) -> Dataset:
    if holds_pictures(path):
        summary = f"{line('data', printable(path))}\n{line('images', open_images(path).describe())}"
        notes = ("samples have their channels first, and run from 0 to 255",)
        return Dataset(*checked_data(255 * read_images(path), "data"), None, None, summary, notes)
    # A pipe can be read only once.
    if encode is None and os.path.isfile(path):
        with naming_source(path):
            content = load_file(path, Options(**reading, keep_gaps=True, any_kind=True))
        encode = None if isinstance(content, Grid) else False
    if encode is False:
        return _from_matrix(read_matrix(path, **reading))
    table = read_table(path, types=types, **reading)
    is_bare = not table.named and all(c.kind in ("number", "key") for c in table.columns)
    if not encode and (is_bare or _are_features(table)):
        return _numbers_of(table)
    return _encoded(table, _parquet_frame(path))


def _are_features(table: Table) -> bool:
    """So many numbers, with no gap or text, are taken for pixels or an embedding."""
    kinds = [column.kind for column in table.columns]
    return (
        len(kinds) > _MOST_PLAIN_NUMBERS
        and {*kinds} <= {"number", "key"}
        and not any(np.isnan(column.values).any() for column in table.columns)
    )


def _parquet_frame(path: str) -> Any:
    """Parquet declares its types, which a `Table` does not keep."""
    import polars as pl

    is_parquet = os.path.isfile(path) and path.lower().endswith(".parquet")
    return pl.read_parquet(os.path.abspath(path), glob=False) if is_parquet else None


def _from_matrix(file: FileMatrix) -> Dataset:
    schema = Schema.of_numbers(file.names) if file.named else None
    return Dataset(*checked_data(file.samples, "data"), schema, None, str(file), file.notes)


def _numbers_of(table: Table) -> Dataset:
    """As `read_matrix` would give them: the rows without a gap, in the columns of numbers."""
    columns = [column for column in table.columns if column.kind == "number"]
    if not columns:
        raise ValueError("the table has no column of numbers; leave encode out")
    values = np.column_stack([column.values for column in columns])
    whole, names = values[~np.isnan(values).any(axis=1)], tuple(column.name for column in columns)
    others = [quoted(name) for name in table.names if name not in names]
    notes = (*table.notes, f"left out {listed(others)}") if others else table.notes
    skipped = table.n - len(whole)
    return _from_matrix(
        FileMatrix(whole, names, table.named, (len(names),), table.source, skipped, notes)
    )


def _loses_digits(values: Numbers) -> bool:
    """Whether any is in the range that 64-bit integers hold exactly and floats do not."""
    return bool(((np.abs(values) > 2**53) & (np.abs(values) <= 2**64)).any())


def _encoded(table: Table, source: Any) -> Dataset:
    schema = Schema.of(table, source if frame_library(source) else None)
    encoding = Encoding.of(table, [heading.zone for heading in schema.headings])
    notes = [*table.notes]
    for column, coder in zip(table.columns, encoding.coders, strict=True):
        name = f"column {quoted(column.name)}"
        if column.kind == "key":
            notes.append(f"{name} is a key, so samples count from 1 there")
        elif column.kind == "text":
            notes.append(f"{name} is free text, so samples leave it empty")
        elif coder.lookup:
            notes.append(f"{name} follows from {quoted(table.names[coder.lookup.parent])}")
        if column.kind == "category" and len(column.levels) >= max(table.n / 10, _MANY_LEVELS):
            notes.append(
                f"{name} has {len(column.levels)} levels, which samples and checkpoints hold as "
                "they are; if they identify people, give it the type key"
            )
        if column.kind == "number" and _loses_digits(column.values):
            notes.append(
                f"{name} has whole numbers beyond 2^53, which lose their last digits; if they are "
                "codes, give it the type category"
            )
    kinds = [column.kind for column in table.columns]
    summary = [
        line("data", printable(table.source)),
        line("columns", ", ".join(f"{kinds.count(k)} of kind {k}" for k in dict.fromkeys(kinds))),
        line("rows", str(table.n)),
    ]
    rows = encoding.encode([column.values for column in table.columns])
    rules = Rules.of(table.columns, rows[:, encoding.scores :], encoding.groups)
    encoding = replace(encoding, rules=rules)
    return Dataset(rows, rows.shape[1:], schema, encoding, "\n".join(summary), tuple(notes))
