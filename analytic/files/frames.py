"""Sources that polars has typed: Parquet, Feather, JSON Lines and its own frames."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from analytic.files.grid import Cells, Grid
from analytic.files.memory import grid_of
from analytic.files.names import quoted
from analytic.files.request import Options, reporting_damage
from analytic.streams import stream

MAX_ROWS = 10**9
MAX_DEPTH = 32  # of JSON. Some hundreds of levels would overflow the stack of its parser.
# polars reads ahead in proportion to the processors, but not beyond the rows that it is asked for.
_BLOCKS_PER_QUERY = 16
# pandas stores a period as a count since 1970, and writes these, and months, as dates in a CSV.
_PERIOD_SECONDS = {"D": 86400, "h": 3600, "min": 60, "s": 1}


def load_columnar(source: str | bytes, options: Options, *, is_parquet: bool) -> Grid:
    """The table in a Parquet or Feather file, or in bytes already read."""
    kind = "Parquet file" if is_parquet else "Feather file"
    file = source if isinstance(source, str) else io.BytesIO(source)
    with reporting_damage(kind):
        metadata = pl.read_parquet_metadata(file) if is_parquet else {}
        index = json.loads(metadata.get("pandas", "{}")).get("index_columns", [])
        scan = pl.scan_parquet if is_parquet else pl.scan_ipc
        grid = FrameGrid(scan(file, glob=False, hive_partitioning=False), options, kind)
    grid.index_columns = {i for i, name in enumerate(grid.names) if name in index}
    return grid


def load_json(text: str, options: Options) -> Grid:
    """One object on each line, or a list of objects."""
    text = re.sub(r"\n(?://|#|```).*", "", "\n" + text.replace("\r", "\n")).strip()
    if "NaN" in text or "Infinity" in text:  # Python writes these, though JSON has neither.
        spelled = {"NaN": "null", "Infinity": '"inf"', "-Infinity": '"-inf"'}
        text = re.sub(r'"(?:[^"\\]|\\.)*+"|NaN|-?Infinity', lambda m: spelled.get(m[0], m[0]), text)
    _require_flat(text)
    with reporting_damage("JSON, which should hold one object for each row,"):
        read = pl.read_json if text.startswith("[") else pl.read_ndjson
        frame = read(io.BytesIO(text.encode()), infer_schema_length=None)
    if len(frame) == 1 and any(dtype.is_nested() for dtype in frame.dtypes):
        raise ValueError("the JSON is one object; save one for each row, as orient='records' does")
    grid = FrameGrid(frame.lazy(), options)
    grid.rows = None  # It is in memory already.
    return grid


def load_json_lists(text: str, options: Options) -> Grid | None:
    """A list of values, or rows as lists: in a list, or one on each line. None for other text."""
    text = re.sub(r"\][ \t]*[\r\n]\s*\[", "],[", text)
    _require_flat(text)
    try:
        rows = json.loads(f"[{text}]")
    except ValueError:
        if not re.match(r"\s*\[\s*\[", text):
            return None  # A title or a name may start with a bracket too.
        raise ValueError("the lists are not valid JSON, or are cut off; save them again") from None
    rows = rows[0] if len(rows) == 1 else rows
    if len({len(row) if isinstance(row, list) else -1 for row in rows}) > 1:
        raise ValueError("the JSON's rows differ in length; give each row one value in each column")
    has_words = re.search('"|true|false', text)
    return grid_of(np.array(rows, object if has_words else float), options)


def _require_flat(text: str) -> None:
    if _depth(text) > MAX_DEPTH:
        raise ValueError(f"the JSON is nested over {MAX_DEPTH} deep; save flat objects as rows")


def _depth(text: str) -> int:
    codes = np.frombuffer(re.sub(r"\\.", "", text).encode(), np.uint8)
    signs = codes[np.isin(codes, [*b'"[]{}'])]
    outside = signs[~np.logical_xor.accumulate(signs == ord('"')) & (signs != ord('"'))]
    return int(np.where(np.isin(outside, [*b"[{"]), 1, -1).cumsum().max(initial=0))


class FrameGrid(Grid):
    """A lazy frame, with the fields of its structs and lists as columns of their own."""

    def __init__(self, frame: pl.LazyFrame, options: Options, kind: str = "frame") -> None:
        self.frame, self.kind = frame, kind
        stored = enumerate(frame.collect_schema().items())
        parts = (self._flattened(name, pl.nth(i), dtype) for i, (name, dtype) in stored)
        super().__init__(chain.from_iterable(parts), options)
        self.rows = self.height = frame.select(pl.len()).collect().item()

    def _flattened(self, name: str, column: pl.Expr, dtype: Any) -> Iterator[tuple[str, pl.Expr]]:
        if isinstance(dtype, pl.BaseExtension):
            column = column.ext.storage()
            is_period = dtype.ext_name() == "pandas.period"
            freq = json.loads(dtype.ext_metadata() or "{}").get("freq") if is_period else None
            if freq == "M":
                yield name, pl.date(1970 + column // 12, column % 12 + 1, 1)
            elif freq in _PERIOD_SECONDS:
                yield name, pl.from_epoch(column * _PERIOD_SECONDS[freq], "s")
            else:
                yield from self._flattened(name, column, dtype.ext_storage())
        elif isinstance(dtype, pl.Struct):
            for i, part in enumerate(dtype.fields):
                yield from self._flattened(f"{name}.{part.name}", column.struct[i], part.dtype)
        elif isinstance(dtype, pl.List | pl.Array):
            column = column.arr.to_list() if isinstance(dtype, pl.Array) else column
            lengths = self.frame.select(column.list.len().drop_nulls().unique()).collect()
            inner: Any = dtype.inner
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
        else:
            is_typed = dtype.is_numeric() or dtype in (pl.Date, pl.Datetime, pl.Duration)
            yield name, column if is_typed else column.cast(pl.String)

    def _query(self, positions: Sequence[int], rows: slice) -> pl.LazyFrame:
        start, stop, _ = rows.indices(self.height)
        if stop - start > MAX_ROWS:
            raise ValueError(f"the file has over {MAX_ROWS:,} rows; save the numbers as .npy")
        columns = [self.columns[i].alias(str(i)) for i in positions]
        return self.frame.slice(start, stop - start).select(columns)

    def load(self, positions: Sequence[int], rows: slice = slice(None)) -> list[Cells]:
        query = self._query(positions, rows)
        with reporting_damage(self.kind):
            return [*map(_cells, query.collect())]

    def blocks(self, positions: Sequence[int], rows: slice) -> Iterator[list[Cells]]:
        at_once = _BLOCKS_PER_QUERY * stream.BLOCK // len(positions)
        for start in range(rows.start, rows.stop, at_once):
            query = self._query(positions, slice(start, min(start + at_once, rows.stop)))
            batches = query.collect_batches(chunk_size=stream.BLOCK, lazy=True)
            while True:
                with reporting_damage(self.kind):
                    batch = next(batches, None)
                if batch is None:
                    break
                yield [*map(_cells, batch)]


def _cells(column: pl.Series) -> Cells:
    column = column.cast(float) if column.dtype.is_integer() and column.has_nulls() else column
    return column if column.dtype == pl.String else np.asarray(column.to_numpy())
