"""Squared distances from one matrix product, with a proven bound on their error.

For centred x and y in d dimensions, the product [x, |x|², 1]·[-2y, 1, |y|²] is within
c(|x|² + |y|²) of the squared distance s, where c is about d rounding units. Since
|y|² ≤ 2|x|² + 2s, that is at most c(3|x|² + 2s), so an outlier widens no margin but its own.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from analytic.arrays import EPS, Floats, Indices, Numbers, chunks
from empirical.neighbours.devices import Device

# Columns come in groups of this many, so that a search can look at each group's minimum first.
GROUP = 16
# Beyond these, float32 has margins too wide to help, or comes near the ends of its range.
_FLOAT32_DIMENSIONS = 4096
_FLOAT32_NORMS = (1e-20, 1e30)
_LARGEST_STRIP = 2**25


class Screen:
    """Estimates the squared distances from some rows of `points` to all of `reference`."""

    def __init__(
        self, points: Floats, reference: Floats, centre: Floats, device: Device, *, rough: bool
    ) -> None:
        self.device, self.width, d = device, len(reference), points.shape[1]
        self.row_norms = _squared_norms(points, centre)
        self.column_norms = _squared_norms(reference, centre)
        largest = max(self.row_norms.max(), self.column_norms.max())
        suits = d <= _FLOAT32_DIMENSIONS and _FLOAT32_NORMS[0] < largest < _FLOAT32_NORMS[1]
        self.dtype = np.dtype("f4" if rough and suits and device.screens_in_float32 else "f8")
        limits = np.finfo(self.dtype)
        # The float64 term covers the centring, the norms and the direct sum that is the standard.
        self._relative = (d + 8) * (float(limits.eps) + 2 * EPS)
        self._underflow = 4 * (d + 8) * float(limits.tiny)

        left = np.ones((len(points), d + 2), self.dtype)
        np.subtract(points, centre, out=left[:, :d])
        left[:, d] = self.row_norms
        right = np.zeros((self.width + -self.width % GROUP, d + 2), self.dtype)
        np.subtract(centre, reference, out=right[: self.width, :d])
        right[:, :d] *= 2
        right[:, d] = 1
        right[: self.width, d + 1] = self.column_norms
        right[self.width :, d + 1] = limits.max / 2
        self._left, self._right = device.put(left), device.put(right)

    def strips(self, size: int) -> list[slice]:
        """Rows for about `size` bytes of estimates, or more, to repay reading all the columns."""
        (n, length), row_bytes = self._left.shape, self.width * self.dtype.itemsize
        height = max(size // row_bytes, min(2 * length, _LARGEST_STRIP // row_bytes), 1)
        return list(chunks(n, height))

    def estimates(self, strip: slice) -> Any:
        """A (rows, columns) matrix on the device. Columns beyond `width` are far from all."""
        return self._left[strip] @ self._right.T

    def bounds(self, squares: Floats, norms: Floats) -> tuple[Numbers, Numbers]:
        """An estimate up to the first proves s ≤ `squares`; one above the second disproves it."""
        margin = self._relative * (3 * norms + 2 * squares) + self._underflow
        return (squares - margin).astype(self.dtype), (squares + margin).astype(self.dtype)

    def greatest_square(self, estimates: Numbers, norms: Floats) -> Floats:
        """The most that a squared distance can be, given its estimate."""
        slack = 3 * self._relative * norms + self._underflow
        return (estimates + slack) / (1 - 2 * self._relative)


def _squared_norms(points: Floats, centre: Floats) -> Floats:
    norms = np.empty(len(points))
    for part in chunks(len(points), 1024):
        centred = points[part] - centre
        norms[part] = np.einsum("ij,ij->i", centred, centred)
    return norms


# Given a screen, one of its strips, that strip's rows and the most close calls to settle for one
# row, records the answers. For each row it returns -1, or if there were too many, one such column.
Settle = Callable[[Screen, slice, Indices, int], Indices]


def sweep(
    settle: Settle, points: Floats, reference: Floats, order: Indices, device: Device, bar: Any
) -> None:
    """Settle every row of `points`, taken in `order`.

    Within a tight cluster far from the centre, every pair is a close call. Such rows are put
    off, and screened again in float64 about a point of their own cluster.
    """

    def screen_rows(rows: Indices, centre: Floats, *, first: bool) -> Indices:
        screen = Screen(points[rows], reference, centre, device, rough=first)
        patience = 32 + screen.width // 128 if first else screen.width
        # A later pass may settle every pair of a strip, so its strips stay small on a GPU too.
        strips = screen.strips((device if first else Device()).strip_bytes)
        anchors = []
        for found in device.map(partial(_on_strip, settle, screen, rows, patience), strips):
            anchors.append(found)
            bar.update(np.count_nonzero(found < 0))
        return np.concatenate(anchors)

    middle = np.median(reference[:: len(reference) // 256 + 1], axis=0)
    anchors = screen_rows(order, middle, first=True)
    rows, anchors = order[anchors >= 0], anchors[anchors >= 0]
    # Centring costs about as much as two close calls for each column.
    shared = np.bincount(anchors)[anchors] ** 2 >= 2 * len(reference)
    for anchor in np.unique(anchors[shared]):
        screen_rows(rows[anchors == anchor], reference[anchor], first=False)
    if not shared.all():
        screen_rows(rows[~shared], middle, first=False)


def _on_strip(settle: Settle, screen: Screen, rows: Indices, limit: int, strip: slice) -> Indices:
    return settle(screen, strip, rows[strip], limit)


def put_off_crowded(unsure: Any, patience: int, device: Device) -> Indices:
    """Clear each row of a mask that has too many close calls, and give its first. Others get -1."""
    crowded = unsure.sum(1) > patience
    anchors = np.full(len(unsure), -1)
    if crowded.any():
        flags = unsure[crowded].view(device.xp.uint8)
        anchors[device.fetch(crowded)] = device.fetch(flags.argmax(1))
        unsure[crowded] = False
    return anchors
