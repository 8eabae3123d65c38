"""One column as a sample with its weights. Large files, or several, are read a block at a time."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from analytic.arrays import Numbers
from analytic.files.arrays import array_grid
from analytic.files.columns import candidates
from analytic.files.formats import load_file
from analytic.files.grid import Field, Grid
from analytic.files.names import counted, find_name, listed, quoted
from analytic.files.numbers import note_likely_codes, require_cells, values_and_gaps
from analytic.files.request import Options, naming_source
from analytic.streams import stream
from analytic.streams.census import Block
from analytic.streams.stream import LocalStream, Part, Stream
from analytic.text import line, printable

Path = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class FileSample:
    """A sample and where it came from. A column without a name is given by its number."""

    values: Numbers | Stream  # (n,); only `open_samples` gives a stream
    weights: Numbers | None  # (n,), as in the file: not normalised
    source: str
    column: str | None  # None if the file is one unnamed column
    weights_column: str | None
    skipped: int  # missing cells
    notes: tuple[str, ...]  # what else the user should know of how the file was read

    def to_dict(self) -> dict[str, Any]:
        """What was read, without the values."""
        return {
            "source": self.source,
            "column": self.column,
            "weights_column": self.weights_column,
            "rows_used": len(self.values),
            "missing_skipped": self.skipped,
            "notes": list(self.notes),
        }

    def describe(self, *, column: bool = True) -> str:
        """What was read, or without `column`, only what all columns of the file share."""
        names = {"column": column and self.column, "weights": self.weights_column}
        chosen = "".join(f", {role} {quoted(name)}" for role, name in names.items() if name)
        rows = f"{len(self.values)} used, {counted(self.skipped, 'missing cell')} skipped"
        heading = line("data", printable(self.source) + chosen)
        return f"{heading}\n{line('rows', rows)}" if column else heading

    __str__ = describe


def read_sample(source: Path, **options: Any) -> FileSample:
    """Read the one column that is the data. The options are those of `read_samples`."""
    return read_samples(source, every=False, **options)[0]


def read_samples(
    source: Path,
    *,
    every: bool = True,
    column: str | None = None,
    weights: str | None = None,
    **reading: Any,
) -> list[FileSample]:
    """Read columns of a file as samples, without their missing cells.

    Args:
        source: A file, or "-" for standard input.
        every: Without `column`, read all that can be data. Otherwise there must be just one.
        column, weights: A name, or a number from 1.
        reading: The options after `like`, as for `read_table`.
    """
    path, options = os.fsdecode(source), Options([] if column is None else column, **reading)
    with naming_source(path) as name:
        grid = _load(path, options)
        return _samples(grid, name, *_choose(grid, weights, every, []))


def open_sample(sources: Path | Sequence[Path], **options: Any) -> FileSample:
    """The one column that is the data. The options are those of `open_samples`."""
    return open_samples(sources, every=False, **options)[0]


def open_samples(
    sources: Path | Sequence[Path],
    *,
    every: bool = True,
    column: str | None = None,
    weights: str | None = None,
    progress: bool = True,
    **reading: Any,
) -> list[FileSample]:
    """As `read_samples`, for one file or the rows of several, and for `solve1d` to fit.

    Large .npy and Parquet files stay on disk. `values` is then a stream that includes the weights.
    """
    paths = [*map(os.fsdecode, [sources] if isinstance(sources, str | os.PathLike) else sources)]
    if not paths:
        raise ValueError("no file was given; check the pattern that should have found them")
    options, shares = Options([] if column is None else column, **reading), 2
    samples: list[list[FileSample]] = []  # for each file, for each column
    parts: list[list[Part]] = []
    for path in paths:
        with naming_source(path) as name:
            grid = _load(path, options)
            if len(paths) > 1 and grid.rows == 0:
                continue  # Parallel writers leave empty files.
            chosen, weighting = _choose(grid, weights, every, samples[0] if samples else [])
            rows = _streamed_rows(grid, path, chosen, weighting, alone=len(paths) == 1)
            samples.append(_samples(grid, name, chosen, weighting, unread=bool(rows)))
        if not rows and len(paths) == 1:
            return samples[0]
        # A map holds its file open, and there may be more files than can be open at once.
        read = partial(_read, None if grid.mapped else grid, path, options, weighting)
        held = (Part.of(np.asarray(s.values), s.weights, name) for s in samples[-1])
        parts.append([Part(rows, partial(read, i)) for i in chosen] if rows else [*held])
        shares = 1 if rows and not grid.mapped else shares  # polars has threads of its own.
    source = f"{paths[0]} and {counted(len(paths) - 1, 'more file')}" if paths[1:] else paths[0]
    streams = [LocalStream(pieces, shares) for pieces in zip(*parts, strict=True)]
    with naming_source(source):
        _require_rows(len(streams), 0)
    shards = zip(streams, zip(*samples, strict=True), strict=True)
    return [_joined(values, pieces, source, progress) for values, pieces in shards]


def _load(path: str, options: Options) -> Grid:
    content = load_file(path, options)
    return content if isinstance(content, Grid) else array_grid(content, options, flatten=False)


def _choose(
    grid: Grid, weights: str | None, every: bool, first: list[FileSample]
) -> tuple[list[int], int | None]:
    """The positions of the data and the weights. Later files give the columns of the `first`."""
    names, asked = [sample.column or "1" for sample in first], grid.options.columns
    if first and any(grid.names):
        asked = asked if all(map(str.isdecimal, names)) else names
        weights = (
            weights if (first[0].weights_column or "1").isdecimal() else first[0].weights_column
        )
    weighting = None if weights is None else find_name(grid.names, weights)
    chosen = [find_name(grid.names, name) for name in asked] or candidates(grid, weighting)
    if len(chosen) > 1 and not every:
        raise ValueError(
            f"several columns could be the data: {listed([*map(grid.label, chosen)])}; "
            "choose one with --column, or fit each with --all-columns"
        )
    if first and len(chosen) != len(first):
        found = f"{counted(len(chosen), 'column')} of data and the first file has {len(first)}"
        raise ValueError(f"it has {found}; choose one with --column")
    if weighting in chosen:
        raise ValueError("--column and --weights name the same column; choose two columns")
    return chosen, weighting


def _streamed_rows(
    grid: Grid, path: str, chosen: list[int], weighting: int | None, alone: bool
) -> int:
    """The number of rows if the columns should stay on disk, and else 0."""
    wanted = chosen if weighting is None else [*chosen, weighting]
    if not grid.rows or any(field.dtype == "U" for field in grid.fields(wanted, slice(0))):
        return 0
    # Reading one column of a mapped matrix makes all of it resident.
    values = os.path.getsize(path) // 8 if grid.mapped else grid.rows * len(chosen) // 4
    return 0 if alone and max(grid.rows, values) <= stream.STREAMED_ABOVE else grid.rows


def _samples(
    grid: Grid, source: str, chosen: list[int], weighting: int | None, unread: bool = False
) -> list[FileSample]:
    rows, samples = slice(0 if unread else None), []
    extra = grid.fields([weighting], rows) if weighting is not None else []
    for field in grid.fields(chosen, rows):
        values, weights, skipped = _present(field, *extra)
        if unread:
            values, weights = np.zeros(0), None  # A view would keep the file open.
        else:
            _require_rows(len(values), skipped)
        if 0 < len(values) <= stream.STREAMED_ABOVE:  # A larger array may be mapped.
            note_likely_codes(field, values)
        notes = tuple(dict.fromkeys([*grid.notes, *(n for f in (field, *extra) for n in f.notes)]))
        names = field.name if grid.names != [""] else None, extra[0].name if extra else None
        samples.append(FileSample(values, weights, source, *names, skipped, notes))
    return samples


def _present(field: Field, weighting: Field | None = None) -> tuple[Numbers, Numbers | None, int]:
    """The values and the weights of the rows that hold a value, and the number of other rows."""
    values, missing = values_and_gaps(field)
    skipped = 0 if missing is None else int(np.count_nonzero(missing))
    used = ~missing if missing is not None and skipped else slice(None)
    # If no row is skipped, an array is passed on unread, and its rows are still those of the file.
    if missing is not None and skipped:
        require_cells(np.isfinite(values) | missing, field, values, "a finite number")
    if weighting is None:
        return values[used], None, skipped
    weights, gaps = values_and_gaps(weighting)
    if len(weights) != len(values):
        raise ValueError(
            f"there are {len(weights)} weights for {len(values)} values; give one each"
        )
    weights = weights if gaps is None else np.where(gaps, np.nan, weights)
    valid = np.isfinite(weights) & (weights >= 0) | (False if missing is None else missing)
    require_cells(valid, weighting, weights, "a finite weight of 0 or more")
    return values[used], weights[used], skipped


def _require_rows(used: int, skipped: int) -> None:
    if not used:
        cause = f"all {skipped} cells of the column are missing" if skipped else "there are no rows"
        raise ValueError(f"{cause}; a sample needs at least one number")


def _read(
    grid: Grid | None,
    path: str,
    options: Options,
    weighting: int | None,
    position: int,
    rows: slice,
) -> Iterator[tuple[Block, int]]:
    wanted, first = [position] if weighting is None else [position, weighting], rows.start
    with naming_source(path) as name:
        grid = grid or _load(path, options)
        if (grid.rows or 0) < rows.stop:
            raise ValueError("the file changed while it was read; try again once it is complete")
        for cells in grid.blocks(wanted, rows):
            fields = [Field(grid, i, part, first) for i, part in zip(wanted, cells, strict=True)]
            yield Block(*_present(*fields)[:2], first, name), len(cells[0])
            first += len(cells[0])


def _joined(
    values: Stream, shards: Sequence[FileSample], source: str, progress: bool
) -> FileSample:
    with values.watched(progress):
        skipped = values.rows - len(values) + sum(shard.skipped for shard in shards)
    with naming_source(source):
        _require_rows(len(values), skipped)
    notes = tuple(dict.fromkeys(note for shard in shards for note in shard.notes))
    return replace(
        shards[0], values=values, weights=None, source=source, skipped=skipped, notes=notes
    )
