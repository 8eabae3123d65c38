"""Read images from an array, a file or a folder, as (n, 1 or 3, size, size) from -1 to 1."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from analytic.arrays import Indices, Numbers, chunks
from analytic.files import read_matrix
from analytic.files.request import naming_source
from analytic.inputs import real_array, require_finite
from analytic.progress import progress_bar

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")
# Pillow is held to these, since some of its other readers run outside programs.
_FORMATS = ("BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")
# Photographs that cannot be read must not be left out in silence.
_UNREADABLE = {".avif", ".heic", ".heif", ".jp2", ".jxl"}
# Pillow brings a PNG's pixels of these depths to 8 bits, but not its transparent colour.
_TO_8_BITS = {"L;2": 85, "L;4": 17, "RGB;16B": 1 / 256}
_CHUNK_VALUES = 2**22


def fashion_mnist() -> Path:
    if not FASHION_MNIST.is_file():
        raise ValueError(
            f"Fashion-MNIST is not at {FASHION_MNIST}; install Debian's dataset-fashion-mnist "
            "package, or give your own images with --data"
        )
    return FASHION_MNIST


def source_name(source: Any) -> str:
    if not isinstance(source, str | os.PathLike):
        return "an array"
    return "Fashion-MNIST" if Path(source) == FASHION_MNIST else Path(source).resolve().name


def read_images(
    source: Any, size: int, limit: int, rng: np.random.Generator, progress: bool = False
) -> Tensor:
    """At most `limit` images in random order, each cut to its central square and resized."""
    if not isinstance(source, str | os.PathLike):
        return _from_array(real_array(source, "the images"), size, limit, rng)
    if os.path.isdir(source):
        with naming_source(os.fspath(source)):
            return _from_folder(Path(source), size, limit, rng, progress)
    matrix = read_matrix(source, keep_invalid=True)
    with naming_source(os.fspath(source)):
        return _from_array(matrix.values.reshape(-1, *matrix.shape), size, limit, rng)


def _from_array(array: Numbers, size: int, limit: int, rng: np.random.Generator) -> Tensor:
    array = _channels_first(array)
    require_finite(array, "the images")
    low, high = float(array.min()), float(array.max())
    if low == high:
        raise ValueError("every pixel has the same value, so there are no images to learn")
    chosen = _choose(len(array), limit, rng)
    parts = (
        array[chosen[part]].astype(np.float64)
        for part in chunks(len(chosen), max(_CHUNK_VALUES // array[0].size, 1))
    )
    return _joined([_resized((part - low) / (high - low), size) for part in parts])


def _channels_first(array: Numbers) -> Numbers:
    match array.shape:
        case (n, pixels) if pixels >= 16 and (side := math.isqrt(pixels)) ** 2 == pixels:
            return array.reshape(n, 1, side, side)
        case (_, height, width) if min(height, width) > 3:
            return array[:, None]
        case (_, 1 | 3, height, width) if min(height, width) > 3:
            return array
        case (_, height, width, 1 | 3) if min(height, width) > 3:
            return np.moveaxis(array, 3, 1)
    raise ValueError(
        f"shape {array.shape} is not that of images; give (n, height, width), with any axis of 1 "
        "or 3 channels second or last, or a row of pixels for each square grey image, and no labels"
    )


def _from_folder(
    folder: Path, size: int, limit: int, rng: np.random.Generator, progress: bool
) -> Tensor:
    suffixes = {
        suffix for suffix, kind in Image.registered_extensions().items() if kind in _FORMATS
    }
    files = sorted(file for file in _files(folder) if file.suffix.lower() in suffixes | _UNREADABLE)
    if not files:
        raise ValueError(
            f"the folder has no images ({', '.join(_FORMATS)}); for an IDX or NumPy file, name "
            "the file itself"
        )
    images, chosen = [], _choose(len(files), limit, rng)
    with progress_bar(len(chosen), "reading images", shown=progress) as bar:
        for index in chosen:
            images.append(_resized(_pixels(files[index], folder, size)[None], size))
            bar.update()
    return _joined(images)


def _files(folder: Path) -> Iterator[Path]:
    """All that are not hidden. Links are followed, and each folder is read once."""

    def refuse(error: OSError) -> None:
        raise ValueError(f"cannot list {error.filename!r}: {error.strerror}")

    seen = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        # A broken link is kept, to be named. A pipe would never be read to its end.
        yield from (path for path in paths if path.is_file() or not path.exists())


def _pixels(file: Path, folder: Path, size: int) -> Numbers:
    """Red, green and blue planes from 0 to 1. What is transparent becomes white."""
    try:
        # Given a name, Pillow maps a grey TIFF into memory, and garbles one that is rotated.
        with file.open("rb") as opened, Image.open(opened, formats=_FORMATS) as stored:
            if stored.format == "PNG" and "transparency" in stored.info:
                _scale_transparent_colour(stored)
            stored.draft(None, (4 * size, 4 * size))
            image = ImageOps.exif_transpose(stored)
        # Pillow's conversions clip deeper pixels at 255, where they should scale them.
        if image.mode[0] in "IF":
            depth = 1 if image.mode == "F" else 65535
            plane = np.asarray(image) / depth
            if not (plane.min() >= 0 and plane.max() <= 1):
                raise ValueError(f"its pixels are not all from 0 to {depth}")
            if "transparency" in image.info:
                plane[np.asarray(image) == image.info["transparency"]] = 1
            return np.stack([plane] * 3)
        white = Image.new("RGBA", image.size, "white")
        flat = Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
        return np.moveaxis(np.asarray(flat), 2, 0) / 255
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        name = str(file.relative_to(folder))
        raise ValueError(f"cannot read the image {name!r} ({error}); move it away") from None


def _scale_transparent_colour(png: Any) -> None:
    if factor := _TO_8_BITS.get(png.tile[0][3]):
        colour = (np.array(png.info["transparency"]) * factor).astype(int)
        png.info["transparency"] = tuple(colour.tolist()) if colour.ndim else int(colour)


def _choose(count: int, limit: int, rng: np.random.Generator) -> Indices:
    return rng.permutation(count)[:limit]


def _resized(images: Numbers, size: int) -> Tensor:
    side = min(images.shape[2:])
    top, left = ((length - side) // 2 for length in images.shape[2:])
    square = torch.from_numpy(images[:, :, top : top + side, left : left + side]).float()
    return 2 * torch.nn.functional.adaptive_avg_pool2d(square, size) - 1


def _joined(parts: list[Tensor]) -> Tensor:
    """Grey images keep one channel."""
    images = torch.cat(parts)
    return (images[:, :1] if (images == images[:, :1]).all() else images).contiguous()
