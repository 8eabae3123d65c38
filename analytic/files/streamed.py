"""A column of a large file, or of several files, as a sample that is read a block at a time."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from analytic.files.formats import load_grid
from analytic.files.grid import Field, Grid
from analytic.files.names import counted, find_name
from analytic.files.request import Options, naming_source
from analytic.files.sample import (
    FileSample,
    choose_columns,
    grid_samples,
    present_rows,
    require_rows,
)
from analytic.streams import stream
from analytic.streams.census import Block
from analytic.streams.stream import LocalStream, Part

Path = str | os.PathLike[str]


class _Shard(NamedTuple):
    """One column of one file."""

    part: Part
    sample: FileSample  # for its names and notes
    divisible: bool  # whether two threads may read it at once


def open_sample(sources: Path | Sequence[Path], **options: Any) -> FileSample:
    """The one column that is the data. The options are those of `open_samples`."""
    return open_samples(sources, every=False, **options)[0]


def open_samples(
    sources: Path | Sequence[Path],
    *,
    every: bool = True,
    column: str | None = None,
    weights: str | None = None,
    na: Sequence[str] = (),
    sheet: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    progress: bool = True,
) -> list[FileSample]:
    """As `read_samples`, for one file or the rows of several, and for `solve1d` to fit.

    Large .npy and Parquet files stay on disk. `values` is then a stream that includes the weights.
    """
    paths = [*map(os.fsdecode, [sources] if isinstance(sources, str | os.PathLike) else sources)]
    if not paths:
        raise ValueError("no file was given; check the pattern that should have found them")
    options = Options([] if column is None else [column], na, sheet, delimiter, decimal, encoding)
    files: list[list[_Shard]] = []
    for path in paths:
        with naming_source(path) as name:
            grid = load_grid(path, options)
            if len(paths) > 1 and grid.rows == 0:
                continue  # Parallel writers leave empty files.
            chosen = _choose(grid, weights, options, every, files[0] if files else None)
            if len(paths) == 1 and not _is_large(grid, path, len(chosen[0])):
                return grid_samples(grid, name, options, *chosen)
            files.append(_shards(grid, path, name, options, *chosen))
    source = f"{paths[0]} and {counted(len(paths) - 1, 'more file')}" if paths[1:] else paths[0]
    samples = [_joined([*shards], source, progress) for shards in zip(*files, strict=True)]
    with naming_source(source):
        require_rows(len(samples), 0)
    return samples


def _is_large(grid: Grid, path: str, columns: int) -> bool:
    if grid.rows is None:
        return False
    # Reading one column of a mapped matrix makes all of it resident.
    values = os.path.getsize(path) // 8 if grid.mapped else grid.rows * columns // 4
    return max(grid.rows, values) > stream.STREAMED_ABOVE


def _choose(
    grid: Grid, weights: str | None, options: Options, every: bool, first: list[_Shard] | None
) -> tuple[list[int], int | None, list[str]]:
    """Later files give the columns that the first one did, in whatever order they have them."""
    names = [shard.sample.column or "1" for shard in first or []]
    by_name = any(grid.names)
    if first and by_name and not (first[0].sample.weights_column or "1").isdecimal():
        weights = first[0].sample.weights_column
    if not by_name or all(map(str.isdecimal, names)):
        positions, weighting, notes = choose_columns(grid, weights, options, every)
        if first and len(positions) != len(first):
            raise ValueError(
                f"it has {counted(len(positions), 'column')} of data and the first file has "
                f"{len(first)}; choose one with --column"
            )
        return positions, weighting, notes
    weighting = None if weights is None else find_name(grid.names, weights, "column")
    return [find_name(grid.names, name, "column") for name in names], weighting, []


def _shards(
    grid: Grid,
    path: str,
    name: str,
    options: Options,
    positions: list[int],
    weighting: int | None,
    notes: list[str],
) -> list[_Shard]:
    wanted = positions if weighting is None else [*positions, weighting]
    if grid.rows is None or not all(isinstance(grid.preview[i], np.ndarray) for i in wanted):
        samples = grid_samples(grid, name, options, positions, weighting, notes)
        return [_Shard(Part.of(np.asarray(s.values), s.weights, name), s, True) for s in samples]
    # A map holds its file open, and there may be more files than can be open at once.
    mapped = grid.mapped
    reopen = partial(load_grid, path, options) if mapped else lambda: grid
    return [
        _Shard(
            Part(grid.rows, partial(_read, reopen, path, options, i, weighting)),
            FileSample.of(grid, name, i, weighting, notes),
            mapped,
        )
        for i in positions
    ]


def _read(
    reopen: Callable[[], Grid],
    path: str,
    options: Options,
    position: int,
    weighting: int | None,
    rows: slice,
) -> Iterator[tuple[Block, int]]:
    wanted, first = [position] if weighting is None else [position, weighting], rows.start
    with naming_source(path) as name:
        grid = reopen()
        if grid.rows is None or grid.rows < rows.stop:
            raise ValueError("the file changed while it was read; try again once it is complete")
        for cells in grid.blocks(wanted, rows):
            weights = None if weighting is None else Field(grid, weighting, cells[1], first)
            present = present_rows(Field(grid, position, cells[0], first), weights, options)
            yield Block(present.values, present.weights, first, name), len(cells[0])
            first += len(cells[0])


def _joined(shards: list[_Shard], source: str, progress: bool) -> FileSample:
    # polars decodes Parquet on threads of its own.
    values = LocalStream([s.part for s in shards], 2 if all(s.divisible for s in shards) else 1)
    with values.watched(progress):
        used = len(values)
    skipped = values.rows - used + sum(shard.sample.skipped for shard in shards)
    with naming_source(source):
        require_rows(used, skipped)
    notes = tuple(dict.fromkeys(note for shard in shards for note in shard.sample.notes))
    return replace(
        shards[0].sample, values=values, weights=None, source=source, skipped=skipped, notes=notes
    )
