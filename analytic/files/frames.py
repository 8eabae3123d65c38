"""Sources that polars has typed: Parquet, Feather, JSON Lines and its own frames."""

import io
import json
import re
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import polars as pl

from analytic.arrays import chunks
from analytic.files.grid import PREVIEW_ROWS, Cells, Grid
from analytic.files.names import quoted
from analytic.files.request import reporting_damage
from analytic.streams import stream

MAX_ROWS = 10**9
# polars reads ahead in proportion to the processors, but not beyond the rows that it is asked for.
_BLOCKS_PER_QUERY = 16


def load_columnar(source: str | bytes, *, is_parquet: bool) -> Grid:
    """The table in a Parquet or Feather file, or in bytes already read."""
    kind = "Parquet file" if is_parquet else "Feather file"
    file = source if isinstance(source, str) else io.BytesIO(source)
    with reporting_damage(kind):
        metadata = pl.read_parquet_metadata(file) if is_parquet else {}
        index = json.loads(metadata.get("pandas", "{}")).get("index_columns", [])
        scan = pl.scan_parquet if is_parquet else pl.scan_ipc
        grid = FrameGrid(scan(file, glob=False, hive_partitioning=False), kind)
    grid.index_columns = {i for i, name in enumerate(grid.names) if name in index}
    return grid


def load_json(text: str) -> Grid:
    """One object on each line, or a list of objects."""
    if "NaN" in text or "Infinity" in text:  # Python writes these, though JSON has neither.
        spelled = {"NaN": "null", "Infinity": '"inf"', "-Infinity": '"-inf"'}
        text = re.sub(r'"(?:[^"\\]|\\.)*+"|NaN|-?Infinity', lambda m: spelled.get(m[0], m[0]), text)
    with reporting_damage("JSON, which should hold one object for each row,"):
        read = pl.read_json if text.lstrip().startswith("[") else pl.read_ndjson
        frame = read(io.BytesIO(text.encode()), infer_schema_length=None)
    grid = FrameGrid(frame.lazy())
    grid.rows = None  # It is in memory already.
    return grid


class FrameGrid(Grid):
    """A lazy frame, with the fields of its structs and lists as columns of their own."""

    def __init__(self, frame: pl.LazyFrame, kind: str = "frame") -> None:
        self.frame, self.kind = frame, kind
        schema = frame.collect_schema()
        found = [
            column
            for i, (name, dtype) in enumerate(schema.items())
            for column in self._flattened(name, pl.nth(i), dtype)
        ]
        super().__init__([name for name, _ in found])
        self.columns = [column.alias(str(i)) for i, (_, column) in enumerate(found)]
        self.rows = self.height = frame.select(pl.len()).collect().item()

    def _flattened(
        self, name: str, column: pl.Expr, dtype: pl.DataType
    ) -> Iterator[tuple[str, pl.Expr]]:
        if isinstance(dtype, pl.BaseExtension):
            yield from self._flattened(name, column.ext.storage(), dtype.ext_storage())  # type: ignore[arg-type]
        elif isinstance(dtype, pl.Struct):
            for i, part in enumerate(dtype.fields):
                yield from self._flattened(f"{name}.{part.name}", column.struct[i], part.dtype)  # type: ignore[arg-type]
        elif isinstance(dtype, pl.List | pl.Array):
            column = column.arr.to_list() if isinstance(dtype, pl.Array) else column
            lengths = self.frame.select(column.list.len().drop_nulls().unique()).collect()
            inner: pl.DataType = dtype.inner  # type: ignore[assignment]
            if len(lengths) == 1 and lengths.item() and (inner.is_numeric() or inner.is_nested()):
                for i in range(lengths.item()):
                    yield from self._flattened(f"{name}:{i + 1}", column.list.get(i), inner)
            else:  # Lists of words, or of several lengths, can only be text.
                encoded = pl.struct(column.alias("")).struct.json_encode()
                yield name, encoded.str.strip_prefix('{"":').str.strip_suffix("}")
        elif dtype == pl.Binary:
            yield name, column.bin.encode("hex")
        elif dtype == pl.Object:
            raise TypeError(f"column {quoted(name)} holds Python objects; convert it to text")
        elif dtype in (pl.Decimal, pl.Null, pl.Int128):
            yield name, column.cast(pl.Float64)
        elif dtype.is_numeric() or dtype in (pl.Date, pl.Datetime, pl.Duration):
            yield name, column
        else:
            yield name, column.cast(pl.String)

    def _collect(self, frame: pl.LazyFrame, positions: Sequence[int]) -> list[Cells]:
        with reporting_damage(self.kind):
            return [*map(_cells, frame.select(self.columns[i] for i in positions).collect())]

    def load(self, positions: Sequence[int], as_text: Collection[int] = ()) -> list[Cells]:
        if self.height > MAX_ROWS:
            raise ValueError(f"the file has over {MAX_ROWS:,} rows; save the numbers as .npy")
        return self._collect(self.frame, positions)

    def head(self) -> list[Cells]:
        return self._collect(self.frame.head(PREVIEW_ROWS), range(len(self.names)))

    def blocks(self, positions: Sequence[int], rows: slice) -> Iterator[list[Cells]]:
        rows = slice(*rows.indices(self.height))
        at_once = _BLOCKS_PER_QUERY * stream.BLOCK // len(positions)
        for part in chunks(rows.stop - rows.start, at_once):
            query = self.frame.slice(rows.start + part.start, part.stop - part.start)
            query = query.select(self.columns[i] for i in positions)
            batches = query.collect_batches(chunk_size=stream.BLOCK, lazy=True)
            while True:
                with reporting_damage(self.kind):
                    batch = next(batches, None)
                if batch is None:
                    break
                yield [*map(_cells, batch)]


def _cells(column: pl.Series) -> Cells:
    if column.dtype.is_integer() and column.has_nulls():
        column = column.cast(pl.Float64)
    return column if column.dtype == pl.String else np.asarray(column.to_numpy())
