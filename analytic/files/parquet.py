"""Parquet."""

import io
import json
import os
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from analytic.arrays import chunks
from analytic.files.table import (
    PREVIEW_ROWS,
    Cells,
    Table,
    Windows,
    hiding_panics,
    reporting_damage,
)
from analytic.streams import stream

MAX_ROWS = 10**9
# polars reads ahead in proportion to the processors, but not beyond the rows that it is asked for.
_BLOCKS_PER_QUERY = 16


def load_parquet(source: str | bytes) -> Table:
    """The table in a file, or in bytes already read."""

    def opened() -> str | io.BytesIO:
        # polars would take a relative path such as s3://a or ~ for something else.
        return os.path.abspath(source) if isinstance(source, str) else io.BytesIO(source)

    with reporting_damage("Parquet file"), hiding_panics():
        frame = pl.scan_parquet(opened(), glob=False, hive_partitioning=False)
        rows = frame.select(pl.len()).collect().item()
        head = frame.head(PREVIEW_ROWS).collect()
        preview = [_cells(column) for column in head]
        pandas = json.loads(pl.read_parquet_metadata(opened()).get("pandas", "{}"))
        labels = pandas.get("index_columns", [])
        index = [i for i, name in enumerate(head.columns) if name in labels]

    def load(positions: Sequence[int]) -> list[Cells]:
        if rows > MAX_ROWS:
            raise ValueError(f"the file has over {MAX_ROWS:,} rows; save the numbers as .npy")
        with reporting_damage("Parquet file"), hiding_panics():
            return [_cells(column) for column in frame.select(pl.nth(positions)).collect()]

    def read(positions: Sequence[int], wanted: slice) -> Iterator[list[Cells]]:
        at_once = _BLOCKS_PER_QUERY * stream.BLOCK // len(positions)
        for part in chunks(wanted.stop - wanted.start, at_once):
            query = frame.slice(wanted.start + part.start, part.stop - part.start)
            batches = query.select(pl.nth(positions)).collect_batches(
                chunk_size=stream.BLOCK, lazy=True
            )
            while (batch := _next_batch(batches)) is not None:
                yield [_cells(column) for column in batch]

    return Table(
        names=[name.strip() for name in head.columns],
        preview=preview,
        load=load,
        locate=lambda row: f"row {row + 1}",
        index_columns=frozenset(index),
        windows=Windows(rows, read, mapped=False),
    )


def _next_batch(batches: Iterator[pl.DataFrame]) -> pl.DataFrame | None:
    with reporting_damage("Parquet file"), hiding_panics():
        return next(batches, None)


def _cells(column: pl.Series) -> Cells:
    if column.dtype.is_numeric() or column.dtype == pl.Null:
        return column.cast(pl.Float64).to_numpy()
    if column.dtype.is_nested() or column.dtype == pl.Binary:
        return np.empty(1, dtype=object)
    if column.dtype == pl.Duration:
        return column.to_numpy()
    return column.cast(pl.String).str.strip_chars().fill_null("").to_list()
