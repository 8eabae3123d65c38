"""Numbers that describe each image: its tones, its patches at several scales, and its artefacts.

The scales are the levels of a Laplacian pyramid, as in Karras et al. (2018). Images are
(n, channels, height, width), with 0 for black and 1 for white.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from analytic.arrays import Numbers

# A "level" is a pixel value, an "amplitude" a root mean square of such, a "ratio" the logarithm
# of one amplitude over another, and a "share" runs from 0 to 1.
Form = Literal["level", "amplitude", "ratio", "share"]

_PATCH, _BLOCK = 4, 8  # the sides of a patch, and of a block of JPEG
_PERIODS = 2, 3, 4  # the strides of transposed convolutions
_TONES = 32
_LEAST_SIDE = 6  # of a level


class Statistic(NamedTuple):
    """`high` and `low` name the fault of a generator that has too much or too little of it."""

    name: str
    form: Form
    high: str
    low: str


def in_bytes(images: Numbers) -> Numbers:
    return (255 * images + 0.5).clip(0, 255).astype(np.uint8, order="C")


def resized(images: Numbers, height: int, width: int) -> Numbers:
    """Each new pixel is the mean of the area that it covers."""
    if images.shape[-2:] == (height, width):
        return images
    return _areas(images.shape[-2], height) @ images @ _areas(images.shape[-1], width).T


def shrunk(images: Numbers, longest: int) -> Numbers:
    """With the same proportions, and no side above `longest`."""
    factor = min(longest / max(images.shape[-2:]), 1)
    return resized(images, *(max(round(factor * side), 1) for side in images.shape[-2:]))


def smoothed(images: Numbers) -> Numbers:
    """By the binomial filter (1, 2, 1)/4, down and across, with the edges repeated."""
    x = np.pad(images, [(0, 0)] * (images.ndim - 2) + [(1, 1), (1, 1)], "edge")
    x = x[..., 1:, :] + x[..., :-1, :]
    x = x[..., 1:, :] + x[..., :-1, :]
    x = x[..., 1:] + x[..., :-1]
    return (x[..., 1:] + x[..., :-1]) / 16


def statistics(images: Numbers, faint: float) -> dict[Statistic, Numbers]:
    """A value for each image. Amplitudes are log √(a² + faint²), so fainter ones hardly count."""
    grey = images.mean(axis=1)

    def amplitude(squares: Numbers) -> Numbers:
        return np.log(np.maximum(squares, 0) + faint**2) / 2

    found = {
        Statistic("brightness", "level", "brightness", "brightness"): _mean(grey),
        Statistic("contrast", "amplitude", "contrast", "contrast"): amplitude(grey.var((1, 2))),
        Statistic("unused grey levels", "share", "levels", "texture"): _unused_tones(images),
    }
    tints = images - grey[:, None] if images.shape[1] == 3 else np.zeros((len(grey), 3, 1, 1))
    for name, tint in zip(("red", "green", "blue"), _mean(tints).T, strict=True):
        found[Statistic(f"{name} tint", "level", "colour", "colour")] = tint
    for name, planes in ("saturation", tints), ("colour detail", tints - smoothed(tints)):
        fault = "colour" if name == "saturation" else "texture"
        found[Statistic(name, "amplitude", fault, fault)] = amplitude(_mean(planes**2).mean(axis=1))
    finer = None
    for level, (image, band) in enumerate(_levels(grey)):
        size, energies = f"at {2**level} px", _patch_energies(band)
        quarter, detail = max(energies.shape[1] // 4, 1), amplitude(energies.mean(axis=1))
        more = "noise" if level < 2 else "texture"
        found[Statistic(f"detail {size}", "amplitude", "texture", "texture")] = detail
        quiet, busy = (
            amplitude(e.mean(1)) for e in (energies[:, :quarter], energies[:, -quarter:])
        )
        found[Statistic(f"grain in flat patches {size}", "amplitude", more, "texture")] = quiet
        found[Statistic(f"edges {size}", "amplitude", "texture", "texture")] = busy
        down, across = (amplitude(_mean(np.diff(image, axis=axis) ** 2)) for axis in (1, 2))
        found[Statistic(f"upright over level edges {size}", "ratio", "texture", "texture")] = (
            across - down
        )
        if finer is None:
            for period in _PERIODS:
                name = f"pattern with a period of {period} px"
                pattern = amplitude(_periodic_energy(band, period))
                found[Statistic(name, "amplitude", "checkerboard", "texture")] = pattern
        else:
            name = f"sharpness at {2 ** (level - 1)} px"
            found[Statistic(name, "ratio", "texture", "blur" if level < 3 else "texture")] = (
                finer - busy
            )
        finer = busy
    if min(grey.shape[1:]) >= 2 * _BLOCK:
        found[Statistic("blockiness", "ratio", "compression", "texture")] = _blockiness(grey, faint)
    return found


def _mean(planes: Numbers) -> Numbers:
    return planes.mean(axis=(-2, -1))


def _levels(image: Numbers) -> Iterator[tuple[Numbers, Numbers]]:
    """Each level of the Gaussian pyramid, with the band that the next one lacks."""
    # Sharpness is between two levels, so even a small image gets a second.
    least = min(2 * _LEAST_SIDE, max(min(image.shape[1:]), 2 * _PATCH))
    while True:
        smooth = smoothed(image)
        yield image, image - smooth
        if min(image.shape[1:]) < least:
            return
        image = smooth[:, ::2, ::2]


def _tiles(planes: Numbers, side: int) -> Numbers:
    """(n, tiles down, side, tiles across, side), without what is left over."""
    n, down, across = len(planes), planes.shape[1] // side, planes.shape[2] // side
    return planes[:, : down * side, : across * side].reshape(n, down, side, across, side)


def _patch_energies(band: Numbers) -> Numbers:
    """The mean square of each patch, sorted."""
    tiles = _tiles(band, min(_PATCH, *band.shape[1:]))
    sums = np.square(tiles).sum(axis=2) @ np.ones(tiles.shape[2], band.dtype)
    return np.sort(sums.reshape(len(band), -1)) / tiles.shape[2] ** 2


def _periodic_energy(band: Numbers, period: int) -> Numbers:
    """The mean square of what repeats with this period, beyond what noise would give."""
    tiles = _tiles(band, period)
    count = tiles.shape[1] * tiles.shape[3]
    pattern = np.einsum("niaj->nij", tiles.sum(axis=1)) / count
    return pattern.var(axis=(1, 2)) - _mean(band**2) / count


def _blockiness(grey: Numbers, faint: float) -> Numbers:
    """How much sparser the cosine transform is on JPEG's grid of blocks than half a block off."""
    steps = np.arange(_BLOCK)
    cosines = np.cos(np.pi / _BLOCK * np.outer(steps, steps + 0.5)).astype(grey.dtype)
    cosines /= np.linalg.norm(cosines, axis=1, keepdims=True)
    transform, half = np.kron(cosines, cosines)[1:].T, _BLOCK // 2
    sizes = []
    for part in grey[:, :-half, :-half], grey[:, half:, half:]:
        blocks = _tiles(part, _BLOCK).swapaxes(2, 3).reshape(-1, _BLOCK**2)
        squares = np.square(blocks @ transform).reshape(len(grey), -1)
        sizes.append(np.log(squares + (faint / 2) ** 2).mean(axis=1))
    return sizes[1] - sizes[0]


def _unused_tones(images: Numbers) -> Numbers:
    """The share of the tones between an image's darkest and its brightest that it lacks."""
    tones = (images.reshape(len(images), -1).clip(0, 1) * (_TONES - 1) + 0.5).astype(np.uint8)
    used = np.bitwise_or.reduce(np.uint32(1) << tones, axis=1)
    return 1 - np.bitwise_count(used) / (np.ptp(tones, axis=1) + 1)


@lru_cache(maxsize=16)
def _areas(old: int, new: int) -> Numbers:
    """(new, old): the share of each new pixel that each old one covers."""
    edges = np.arange(new + 1)[:, None] * (old / new)
    covered = (edges - np.arange(old)).clip(0, 1)
    return (np.diff(covered, axis=0) * (new / old)).astype(np.float32)
