"""What one pass over a set of images keeps of them, which does not grow with their size."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analytic.arrays import Floats, Indices, Numbers
from empirical.images import Images
from empirical.images.pyramid import Statistic, in_bytes, shrunk, statistics
from empirical.images.reader import require_sides

MOST_JUDGED = 10_000  # images of a side. All are read, and all real ones are searched for copies.
MOST_SIDE = 2048
THUMBNAIL = 32  # the longest side on which copies are looked for
_TABLE_SIDE = {1: 32, 3: 16}  # and that of the table of pixels, by the number of channels
# Amplitudes below this share of the pixels' spread are faint: about 4 grey levels in 255.
_FAINT = 1 / 15
# A diverged generator must fail, not overflow.
_FARTHEST = 1e6


@dataclass(frozen=True)
class Frame:
    """The data's shape, and its pixels' one unit: their root mean variance between images."""

    shape: tuple[int, ...]
    unit: float

    @classmethod
    def of(cls, images: Images) -> "Frame":
        if max(images.shape[1:]) > MOST_SIDE:
            raise ValueError(f"the images' sides are beyond the limit of {MOST_SIDE}; shrink them")
        few, (black, white) = images.probe, images.range
        few = few[np.isfinite(few).all(axis=(1, 2, 3))]
        spread = np.sqrt(few.var(axis=0, dtype=np.float64).mean()) if len(few) else 0.0
        return cls(images.shape, max(float(spread) / (white - black), 1 / 255))

    @property
    def faint(self) -> float:
        return _FAINT * self.unit

    def fitted(self, batch: Numbers) -> Numbers:
        """With the data's number of channels."""
        if batch.shape[1] > self.shape[0]:
            return batch.mean(axis=1, keepdims=True)
        return np.broadcast_to(batch, (len(batch), *self.shape))


@dataclass(frozen=True)
class Survey:
    """A set of images in brief, with 0 for black and 1 for white.

    Attributes:
        finite: The indices of the images without NaN or infinity.
        hashes, thumbnails: Of each of those, at 8 bits.
        judged: The indices of the images that the rest describes.
        pixels: Each, shrunk to at most 1,024 values.
        mean, spread: Of each pixel, at full size.
    """

    images: Images
    finite: Indices
    hashes: NDArray[np.uint32]  # (images, 2)
    thumbnails: NDArray[np.uint8]
    judged: Indices
    pixels: Numbers
    statistics: dict[Statistic, Floats]
    mean: Floats
    spread: Floats

    @classmethod
    def of(
        cls, images: Images, frame: Frame, rng: np.random.Generator, most: int, progress: str
    ) -> "Survey":
        is_judged, is_finite = rng.permutation(images.n) < most, np.zeros(images.n, bool)
        blank = np.zeros((1, *frame.shape), np.float32)
        thumbnails = np.empty((images.n, *shrunk(blank, THUMBNAIL).shape[1:]), np.uint8)
        hashes, done, sums = bytearray(), 0, np.zeros((2, *frame.shape))
        pixels, found = [shrunk(blank, _TABLE_SIDE[frame.shape[0]])[:0]], defaultdict(list)
        for batch in images.batches(progress=progress):
            require_sides(images, batch, done, frame.shape[1:])
            rows, done = np.arange(done, done + len(batch)), done + len(batch)
            is_finite[rows] = own = np.isfinite(batch).all(axis=(1, 2, 3))
            batch, rows = batch[own].clip(-_FARTHEST, _FARTHEST), rows[own]
            fitted = frame.fitted(batch)
            thumbnails[len(hashes) // 8 :][: len(rows)] = in_bytes(shrunk(fitted, THUMBNAIL))
            hashes += b"".join(hashlib.sha256(image).digest()[:8] for image in in_bytes(fitted))
            if (chosen := is_judged[rows]).any():
                for statistic, values in statistics(batch[chosen], frame.faint).items():
                    found[statistic].append(values)
                fitted = fitted[chosen]
                pixels.append(shrunk(fitted, _TABLE_SIDE[frame.shape[0]]))
                sums[0] += fitted.sum(axis=0, dtype=np.float64)
                sums[1] += np.square(fitted).sum(axis=0, dtype=np.float64)
        finite, judged = np.flatnonzero(is_finite), np.flatnonzero(is_finite & is_judged)
        mean, square = sums / max(len(judged), 1)
        return cls(
            images,
            finite,
            np.frombuffer(hashes, np.uint32).reshape(-1, 2),
            thumbnails[: len(finite)],
            judged,
            np.concatenate(pixels),
            {name: np.concatenate(parts, dtype=np.float64) for name, parts in found.items()},
            mean,
            np.sqrt(np.maximum(square - mean**2, 0)),
        )

    def pixel_table(self) -> Floats:
        """A column for each pixel, in grey levels from 0 to 255."""
        return 255 * self.pixels.reshape(len(self.pixels), -1).astype(np.float64)

    def pixel_names(self) -> list[str]:
        """By row and column in the whole image, from 1."""
        channels, *sides = self.pixels.shape[1:]
        colours = ["pixel"] if channels == 1 else ["red at", "green at", "blue at"]
        rows, columns = (
            ((np.arange(side) + 0.5) * full / side).astype(int) + 1
            for side, full in zip(sides, self.mean.shape[1:], strict=True)
        )
        return [f"{colour} ({y}, {x})" for colour in colours for y in rows for x in columns]
