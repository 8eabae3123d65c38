"""CSV, Parquet, .npy and PNG, each written batch by batch, and appearing whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from analytic.arrays import Numbers
from analytic.storage import Output
from empirical.samples.sources import Source

if TYPE_CHECKING:
    import polars as pl

# Samples carry no mark of who wrote them, so no earlier file is recognised.
SAMPLE_FILE = Output("sample file", (".csv", ".parquet", ".npy"))
# A spreadsheet would run text that starts so, unless it is just a number.
_FORMULA, _NUMBER = r"^\s*(=|[-+@]\s*\S)", r"^\s*[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$"
_CHANNELS = (1, 3, 4)
_ROW_GROUP = 2**16

# Each batch, after the number of samples that came before it.
Batches = Iterator[tuple[int, Numbers]]


def write_csv(file: BinaryIO, source: Source, batches: Batches) -> None:
    import polars as pl
    import polars.selectors as of_type

    for first, batch in batches:
        frame = source.frame(batch, first).with_columns(
            _as_text((of_type.string() | of_type.categorical() | of_type.enum()).cast(pl.String)),
            of_type.duration().dt.total_microseconds() / 1e6,
            of_type.datetime(time_zone="*").dt.to_string("%Y-%m-%d %H:%M:%S%.f%:z"),
        )
        frame.columns = pl.select(_as_text(pl.lit(pl.Series(frame.columns)))).to_series().to_list()
        frame.write_csv(
            file,
            include_header=bool(source.names) and not first,
            datetime_format="%Y-%m-%d %H:%M:%S%.f",
            # An empty line would be skipped, and not read as a gap.
            null_value='""' if frame.width == 1 else "",
        )


def _as_text(cells: "pl.Expr") -> "pl.Expr":
    """With the apostrophe that keeps a would-be formula text."""
    import polars as pl

    is_formula = cells.str.contains(_FORMULA) & ~cells.str.contains(_NUMBER)
    return pl.when(is_formula).then(cells.str.replace("^", "'")).otherwise(cells)


def write_parquet(file: BinaryIO, source: Source, batches: Batches) -> None:
    """polars cannot append to a Parquet file, but it can stream many into one."""
    import polars as pl

    with tempfile.TemporaryDirectory(dir=Path(file.name).parent) as folder:
        parts = []
        for first, batch in batches:
            parts.append(Path(folder, f"{first}.parquet"))
            source.frame(batch, first).write_parquet(parts[-1], compression="lz4")
        pl.scan_parquet(parts, glob=False).sink_parquet(file, row_group_size=_ROW_GROUP)


def write_npy(file: BinaryIO, source: Source, batches: Batches, n: int) -> None:
    for heading in source.schema.headings if source.schema else ():
        if heading.kind not in ("number", "boolean", "key"):
            raise ValueError(
                f"a .npy file holds only numbers, and column {heading.name!r} is of kind "
                f"{heading.kind}; end the name in .csv or .parquet"
            )
    for first, batch in batches:
        for place, heading in enumerate(source.schema.headings if source.schema else ()):
            if heading.kind == "key":
                batch[:, place] = heading.cells(batch[:, place], first)[0]
        if not first:
            header = {"descr": batch.dtype.str, "fortran_order": False}
            np.lib.format.write_array_header_1_0(file, header | {"shape": (n, *batch.shape[1:])})
        file.write(batch.tobytes())


def check_folder(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise ValueError(f"{str(path)!r} exists and is not an empty folder; choose another name")
    if not path.resolve().parent.is_dir():
        raise ValueError(f"cannot write {str(path)!r}: its folder does not exist")


def write_images(
    path: Path, batches: Batches, n: int, pixel_range: tuple[float, float] | None
) -> tuple[float, float]:
    """A PNG for each sample. The result is the values that were taken for black and white."""
    from PIL import Image

    opening = next(batches)
    low, high = pixel_range or _likely_range(_channels_last(opening[1]))
    target = path.resolve()
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        (draft := Path(scratch, "images")).mkdir()
        for first, batch in chain([opening], batches):
            if not np.isfinite(batch).all():
                raise ValueError("the generator gave NaN or infinity, which no image can hold")
            levels = (_channels_last(batch).astype(np.float64) - low) * (255 / (high - low))
            for number, image in enumerate(levels.clip(0, 255).round().astype(np.uint8), first):
                Image.fromarray(image).save(draft / f"{number:0{len(str(n - 1))}}.png")
        check_folder(target)
        if not target.exists():
            draft.rename(target)
        else:
            # The folder itself stays, since it may be someone's working directory.
            for image_file in os.scandir(draft):
                os.rename(image_file, target / image_file.name)
    return low, high


def _channels_last(batch: Numbers) -> Numbers:
    if batch.ndim == 4 and batch.shape[1] in _CHANNELS:
        batch = np.moveaxis(batch, 1, -1)
    if batch.ndim != 3 and (batch.ndim != 4 or batch.shape[-1] not in _CHANNELS):
        raise ValueError(
            f"a name with no suffix is a folder of images, and samples of shape {batch.shape[1:]} "
            "are not images; end the name in .csv, .parquet or .npy"
        )
    return batch[..., 0] if batch.shape[3:] == (1,) else batch


def _likely_range(images: Numbers) -> tuple[float, float]:
    """The nearest of the three usual ranges. A generator may overshoot any of them a little."""
    low, high = np.quantile(images.astype(np.float64), [0.01, 0.99])
    return (0.0, 255.0) if high > 8 else (-1.0, 1.0) if low < -0.5 else (0.0, 1.0)
