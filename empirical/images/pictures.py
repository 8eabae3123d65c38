"""Picture files, such as PNG and JPEG, in a folder or a zip archive."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from analytic.arrays import Indices, Numbers

MOST_PIXELS = 2**26  # in one image
MOST_MEMBER_BYTES = 2**28  # of one picture in an archive, unpacked
# Pillow is held to these, since some of its other readers run outside programs.
_FORMATS = ("BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")
# Photographs that cannot be read must not be left out in silence.
_UNREADABLE = {".avif", ".heic", ".heif", ".jp2", ".jxl"}
# Pillow brings a PNG's pixels of these depths to 8 bits, but not its transparent colour.
_TO_8_BITS = {"L;2": 85, "L;4": 17, "RGB;16B": 1 / 256}
_DAMAGE = (
    *(OSError, ValueError, SyntaxError, EOFError, RuntimeError, BadZipFile, ZlibError),
    *(Image.DecompressionBombError, Image.DecompressionBombWarning),
)


@dataclass(frozen=True)
class PictureFiles:
    """The pictures under a folder or in an archive, in the order of their names."""

    path: Path
    names: Sequence[str]

    @classmethod
    def in_folder(cls, folder: Path) -> "PictureFiles":
        names = picture_names([file.relative_to(folder).as_posix() for file in _files(folder)])
        if not names:
            raise ValueError(
                f"the folder has no images ({', '.join(_FORMATS)}); for a table or an array, name "
                "the file itself"
            )
        return cls(folder, names)

    def read(self, rows: Indices, least_side: int | None = None) -> Iterator[Numbers]:
        """Each as (1 or 3, height, width), from 0 to 255. A JPEG may shrink to `least_side`."""
        with ExitStack() as stack:
            opened = self._opener(stack)
            for name in map(self.names.__getitem__, rows):
                try:
                    with opened(name) as file:
                        pixels = _decoded(file, least_side)
                except _DAMAGE as error:
                    is_unknown = isinstance(error, UnidentifiedImageError)
                    why = "it is damaged, or in a format that is not read" if is_unknown else error
                    raise ValueError(
                        f"cannot read the image {name!r} ({why}); move it away"
                    ) from None
                yield pixels

    def _opener(self, stack: ExitStack) -> Callable[[str], IO[bytes]]:
        if self.path.is_dir():
            # Given a name, Pillow maps a grey TIFF into memory, and garbles one that is rotated.
            return lambda name: (self.path / name).open("rb")
        archive = stack.enter_context(ZipFile(self.path))

        def member(name: str) -> IO[bytes]:
            if archive.getinfo(name).file_size > MOST_MEMBER_BYTES:
                raise ValueError(f"it unpacks to over {MOST_MEMBER_BYTES >> 20} MiB")
            return archive.open(name)

        return member


def picture_names(names: Sequence[str]) -> list[str]:
    """Those that are pictures and not hidden, sorted."""
    known = {suffix for suffix, kind in Image.registered_extensions().items() if kind in _FORMATS}
    suffixes = tuple(known | _UNREADABLE)

    def is_hidden(name: str) -> bool:
        return any(part.startswith(".") and part.strip(".") for part in name.split("/"))

    shown = (name for name in names if name.lower().endswith(suffixes) and not is_hidden(name))
    return sorted(shown, key=lambda name: name.split("/"))


def _files(folder: Path) -> Iterator[Path]:
    """Links are followed, and each folder is read once."""

    def refuse(error: OSError) -> None:
        raise ValueError(f"cannot list {error.filename!r}: {error.strerror}")

    seen = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(parent, name) for name in names)
        # A broken link is kept, to be named. A pipe would never be read to its end.
        yield from (path for path in paths if path.is_file() or not path.exists())


def _decoded(file: IO[bytes], least_side: int | None) -> Numbers:
    """Upright, and white where it is transparent."""
    with Image.open(file, formats=_FORMATS) as stored:
        if stored.width * stored.height > MOST_PIXELS:
            raise ValueError(f"it has more than the limit of {MOST_PIXELS:,} pixels")
        if stored.format == "PNG" and "transparency" in stored.info:
            _scale_transparent_colour(stored)
        if least_side:
            stored.draft(None, (least_side, least_side))
        image = ImageOps.exif_transpose(stored)
    # Pillow's conversions clip deeper pixels at 255, where they should scale them.
    if image.mode[0] in "IF":
        depth = 1 if image.mode == "F" else 65535
        plane = np.asarray(image, np.float32) / depth
        if not (plane.min() >= 0 and plane.max() <= 1):
            raise ValueError(f"its pixels are not all from 0 to {depth}")
        if "transparency" in image.info:
            plane[np.asarray(image) == image.info["transparency"]] = 1
        return 255 * plane[None]
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.atleast_3d(np.asarray(image.convert(mode))).transpose(2, 0, 1)


def _scale_transparent_colour(png: Any) -> None:
    if factor := _TO_8_BITS.get(png.tile[0][3]):
        colour = (np.array(png.info["transparency"]) * factor).astype(int)
        png.info["transparency"] = tuple(colour.tolist()) if colour.ndim else int(colour)
