"""The one reader of images, from a folder, an archive, a file or an array, in batches."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby, islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from analytic.arrays import Indices, Numbers, Seed
from analytic.files import read_matrix
from analytic.files.request import naming_source, reporting_damage
from analytic.inputs import real_array, whole_number
from analytic.progress import progress_bar
from analytic.streams.mapped import visit
from empirical.images.pictures import MOST_PIXELS, PictureFiles, picture_names
from empirical.images.pyramid import resized
from empirical.images.stacks import Stack, stack_in_archive, stack_in_file

Range = tuple[float, float]  # the values of black and of white
Shape = tuple[int, ...]

RANGES: tuple[Range, ...] = ((0, 1), (-1, 1), (0, 255), (0, 65535))
MOST_ARCHIVE_BYTES = 2**37  # unpacked
MOST_LOADED_BYTES = 2**32  # of `read_images`
LEAST_SIDE = 8  # of an array that is taken for images unasked
_BATCH_VALUES, _PROBED_VALUES, _PROBED = 2**19, 2**23, 256
_ORDER_PROBES = 16  # Flat rows of colour are taken in the order in which this many are smoothest.
# The values' two ends are together within this share of a range's width from its own.
_FITS_RANGE = 0.75
# Neighbouring pixels are at least this correlated, down and across. A series' features are not.
_SMOOTH = 0.3


@dataclass(frozen=True)
class Images:
    """Images that are read when they are needed.

    Attributes:
        layout: How they are stored, in words.
        read: Gives those at some ascending indices, each as (channels, height, width).
        names: Of picture files. An array has none.
        path: Where they are, unless in memory.
    """

    n: int
    layout: str
    read: Callable[[Indices], Iterator[Numbers]]
    names: Sequence[str] = ()
    path: str | None = None
    stated_range: Range | None = None

    @cached_property
    def probe(self) -> Numbers:
        """A few of the first one's size, evenly spaced and as stored. Grey ones have one plane."""
        with self.naming():
            (first,) = self.read(np.arange(1))
            count = min(max(_PROBED_VALUES // first.size, 2), _PROBED, self.n)
            rows = np.linspace(0, self.n - 1, count).astype(np.intp)
            few = [image for image in self.read(rows) if image.shape[1:] == first.shape[1:]]
        return _without_equal_planes(np.stack(np.broadcast_arrays(*few)))

    @property
    def shape(self) -> Shape:
        return self.probe.shape[1:]

    @cached_property
    def range(self) -> Range:
        """The usual range that the values fit best, or else their own."""
        if self.stated_range:
            return self.stated_range
        values = self.probe[np.isfinite(self.probe)]
        low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)
        if values.dtype == np.uint8 and high > 1:
            return 0, 255
        misfit, best = min(((abs(low - a) + abs(high - b)) / (b - a), (a, b)) for a, b in RANGES)
        return best if misfit < _FITS_RANGE or low == high else (low, high)

    def describe(self) -> str:
        channels, height, width = self.shape
        kind = "grey" if channels == 1 else "colour"
        return f"{height} x {width} {kind}, {self.layout}, {range_text(self.range)}"

    def name(self, row: int) -> str:
        return repr(self.names[row]) if self.names else f"number {row + 1}"

    def naming(self) -> AbstractContextManager[Any]:
        """Puts the path before the message of any refusal."""
        return naming_source(self.path) if self.path else nullcontext()

    def batches(self, rows: Indices | None = None, progress: str = "") -> Iterator[Numbers]:
        """Runs of images of one shape, as float32 with 0 for black and 1 for white.

        `rows` must ascend. `progress` is the title of a progress bar, if one is wanted.
        """
        rows, (black, white) = np.arange(self.n) if rows is None else rows, self.range
        with self.naming(), progress_bar(len(rows), progress, shown=bool(progress)) as bar:
            for shape, run in groupby(self.read(rows), np.shape):
                while images := [*islice(run, max(_BATCH_VALUES // math.prod(shape), 1))]:
                    with np.errstate(over="ignore"):
                        batch = np.array(images, np.float32, order="C")
                        batch -= black
                        batch /= white - black
                    yield batch
                    bar.update(len(batch))

    def require_finite(self, batch: Numbers, rows: Sequence[int] | Indices) -> None:
        if not (is_finite := np.isfinite(batch).all(axis=(1, 2, 3))).all():
            with self.naming():
                name = self.name(rows[int(is_finite.argmin())])
                raise ValueError(f"image {name} has NaN or infinity; remove it")


def range_text(values: Range) -> str:
    return "from {:.5g} to {:.5g}".format(*values)


def open_images(source: Any, like: Shape | None = None, least_side: int | None = None) -> Images:
    """Images from a folder, a zip archive, an IDX or NumPy file, a table of pixels or an array.

    Args:
        source: An array is (n, height, width), with any axis of 1 or 3 channels second or last.
        like: The (channels, height, width) that flat rows have. By default, a grey square.
        least_side: A large JPEG may be decoded at less than its size, down to this.
    """
    if isinstance(source, Images):
        return source
    if not isinstance(source, str | os.PathLike):
        return from_stack(real_array(source, "the images"), like)
    path = os.fspath(source)
    with naming_source(path):
        stored = _stored(Path(path))
        if isinstance(stored, PictureFiles):
            read, count = partial(stored.read, least_side=least_side), len(stored.names)
            return Images(count, "picture files", read, stored.names, path, (0, 255))
    stack = read_matrix(path, keep_invalid=True).samples if stored is None else stored
    with naming_source(path):
        return from_stack(stack, like, path)


def holds_pictures(path: str | os.PathLike[str]) -> bool:
    """Whether it is a folder, or an archive of picture files."""
    with naming_source(os.fspath(path)):
        return os.path.isdir(path) or isinstance(_stored(Path(path)), PictureFiles)


def holds_images(source: Any) -> bool:
    """Whether it is plainly images. Other arrays with further axes, such as series, are not."""
    stack: Any = source
    if isinstance(source, str | os.PathLike):
        if os.path.isdir(source):
            return True
        with naming_source(os.fspath(source)):
            stack = _stored(Path(source))
    elif isinstance(source, list | tuple) and source and getattr(source[0], "ndim", 0) > 1:
        stack = real_array(source, "data")
    if isinstance(stack, PictureFiles | Images):
        return True
    shape = tuple(getattr(stack, "shape", ()))
    if len(shape) < 3 or not (found := _layout(shape[1:], None)) or min(found[1][1:]) < LEAST_SIDE:
        return False
    images = from_stack(stack if isinstance(stack, Stack) else real_array(stack, "data"), None)
    height, width = images.shape[1:]
    if images.probe.dtype == np.uint8 and (len(shape) == 4 or height == width):
        return True
    is_usual = images.range in RANGES and (len(shape) == 4 or 1 / 2 <= height / width <= 2)
    return (is_usual or height == width >= 2 * LEAST_SIDE) and _is_smooth(images.probe)


def read_images(
    source: Any,
    size: int | None = None,
    limit: int | None = None,
    *,
    rng: Seed = None,
    progress: bool = False,
) -> Numbers:
    """Images in memory, as float32 (n, 1 or 3, height, width) with 0 for black and 1 for white.

    Args:
        source: A folder or a zip archive of pictures, an IDX or NumPy file, or an array.
        size: Cut each to its central square, and average that down to this side.
        limit: Take at most this many, in random order. By default, all in their own order.
        rng: Seeds that choice.
        progress: Show a progress bar.

    Example:
        >>> read_images(np.full((5, 12, 16, 3), [255, 0, 0], np.uint8), size=4).shape
        (5, 3, 4, 4)
    """
    size = None if size is None else whole_number(size, "size", 1)
    images = open_images(source, least_side=size and 4 * size)
    chosen = np.arange(images.n)
    if limit is not None:
        chosen = np.random.default_rng(rng).permutation(images.n)[: whole_number(limit, "limit", 1)]
    rows, sides = np.sort(chosen), (size, size) if size else images.shape[1:]
    if 4 * len(rows) * images.shape[0] * math.prod(sides) > MOST_LOADED_BYTES:
        raise ValueError(
            f"{len(rows):,} images of {sides[0]} x {sides[1]} take more than the limit of "
            f"{MOST_LOADED_BYTES >> 30} GiB in memory; take fewer, or smaller ones"
        )
    parts, done = [], 0
    for batch in images.batches(rows, "reading images" if progress else ""):
        images.require_finite(batch, rows[done:])
        require_sides(images, batch, rows[done], None if size else sides)
        parts.append(_central_square(batch, size) if size else batch)
        done += len(batch)
    planes = max(part.shape[1] for part in parts)
    joined = np.concatenate([np.broadcast_to(p, (len(p), planes, *sides)) for p in parts])
    return _without_equal_planes(joined)[rows.searchsorted(chosen)]


def require_sides(images: Images, batch: Numbers, row: int, sides: Shape | None) -> None:
    """Resizing would change the very detail that is judged or learnt, so it is the user's to do."""
    if sides and batch.shape[2:] != sides:
        with images.naming():
            raise ValueError(
                "image {} is {} x {} pixels, and the data's first is {} x {}; bring them all to "
                "one size, as for training".format(images.name(row), *batch.shape[2:], *sides)
            )


def from_stack(stack: Stack | Numbers, like: Shape | None, path: str | None = None) -> Images:
    if not (found := _layout(stack.shape[1:], like)):
        raise ValueError(
            f"shape {stack.shape} is not that of images; give (n, height, width), with any axis of "
            "1 or 3 channels second or last, or a row of pixels for each square grey image, and "
            "no labels"
        )
    layout, shape = found
    if math.prod(shape[1:]) > MOST_PIXELS:
        raise ValueError(f"each image has more than the limit of {MOST_PIXELS:,} pixels")

    def read(rows: Indices, is_last: bool) -> Iterator[Numbers]:
        for image in stack.read(rows) if isinstance(stack, Stack) else _rows_of(stack, rows):
            yield (
                image.reshape(*shape[1:], -1).transpose(2, 0, 1)
                if is_last
                else image.reshape(shape)
            )

    def roughness(is_last: bool) -> float:
        few = np.array([*read(np.arange(min(stack.shape[0], _ORDER_PROBES)), is_last)], np.float64)
        return sum(
            np.abs(np.diff(np.nan_to_num(few, posinf=0, neginf=0), axis=i)).sum() for i in (2, 3)
        )

    if layout == "flat rows" and shape[0] > 1:
        layout += ", channels last" if roughness(True) < roughness(False) else ", channels first"
    return Images(stack.shape[0], layout, partial(read, is_last=layout.endswith("last")), path=path)


def _rows_of(array: Numbers, rows: Indices) -> Iterator[Numbers]:
    """Of a memory map, without keeping them resident."""
    for row in rows.tolist():
        for _ in visit([array], slice(row, row + 1), 1):
            yield np.array(array[row])


def _stored(path: Path) -> PictureFiles | Stack | Numbers | None:
    """What can be read in batches. All else is left to the reader of tables."""
    if path.is_dir():
        return PictureFiles.in_folder(path)
    if not path.is_file():
        return None
    with path.open("rb") as file:
        if file.read(4) != b"PK\x03\x04":
            return stack_in_file(path)
    with reporting_damage("zip archive"), ZipFile(path) as archive:
        names, size = archive.namelist(), sum(member.file_size for member in archive.infolist())
    if size > MOST_ARCHIVE_BYTES:
        raise ValueError(f"the archive unpacks to over {MOST_ARCHIVE_BYTES >> 30} GiB")
    # A workbook may hold pictures too.
    if "xl/workbook.xml" not in names and (pictures := picture_names(names)):
        return PictureFiles(path, pictures)
    return stack_in_archive(path, names)


def _layout(shape: Shape, like: Shape | None) -> tuple[str, Shape] | None:
    """For the shape of one stored image, its name and the (channels, height, width)."""
    match shape:
        case (values,) if like and values == math.prod(like):
            return "flat rows", like
        case (values,) if values >= 16 and (side := math.isqrt(values)) ** 2 == values:
            return "flat rows", (1, side, side)
        case (height, width) if min(height, width) > 3:
            return "no channel axis", (1, height, width)
        case (1 | 3, height, width) if min(height, width) > 3:
            return "channels first", shape
        case (height, width, 1 | 3 as channels) if min(height, width) > 3:
            return "channels last", (channels, height, width)
    return None


def _is_smooth(images: Numbers) -> bool:
    x = images[(np.abs(images) < np.inf).all(axis=(1, 2, 3))].astype(np.float64)
    if len(x) < 2:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        x -= x.mean(axis=0)
        pairs = (x[..., 1:, :], x[..., :-1, :]), (x[..., 1:], x[..., :-1])
        return all(np.vdot(a, b) > _SMOOTH * np.vdot(x, x) for a, b in pairs)


def _central_square(images: Numbers, size: int) -> Numbers:
    side = min(images.shape[2:])
    top, left = ((length - side) // 2 for length in images.shape[2:])
    return resized(images[:, :, top : top + side, left : left + side], size, size)


def _without_equal_planes(images: Numbers) -> Numbers:
    return images[:, :1] if (images == images[:, :1]).all() else images
