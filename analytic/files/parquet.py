"""Parquet."""

import io
import json
from collections.abc import Sequence

import numpy as np
import polars as pl

from analytic.files.table import PREVIEW_ROWS, Cells, Table, hiding_panics, reporting_damage

MAX_ROWS = 10**9


def load_parquet(content: bytes) -> Table:
    with reporting_damage("Parquet file"), hiding_panics():
        frame = pl.scan_parquet(io.BytesIO(content))
        rows = frame.select(pl.len()).collect().item()
        head = frame.head(PREVIEW_ROWS).collect()
        preview = [_cells(column) for column in head]
        pandas = json.loads(pl.read_parquet_metadata(io.BytesIO(content)).get("pandas", "{}"))
        labels = pandas.get("index_columns", [])
        index = [i for i, name in enumerate(head.columns) if name in labels]
    if rows > MAX_ROWS:
        raise ValueError(f"the file has over {MAX_ROWS:,} rows; save the numbers as .npy")

    def load(positions: Sequence[int]) -> list[Cells]:
        with reporting_damage("Parquet file"), hiding_panics():
            return [_cells(column) for column in frame.select(pl.nth(positions)).collect()]

    return Table(
        names=[name.strip() for name in head.columns],
        preview=preview,
        load=load,
        locate=lambda row: f"row {row + 1}",
        index_columns=frozenset(index),
    )


def _cells(column: pl.Series) -> Cells:
    if column.dtype.is_numeric() or column.dtype == pl.Null:
        return column.cast(pl.Float64).to_numpy()
    if column.dtype.is_nested() or column.dtype == pl.Binary:
        return np.empty(1, dtype=object)
    if column.dtype == pl.Duration:
        return column.to_numpy()
    return column.cast(pl.String).str.strip_chars().fill_null("").to_list()
