"""Samples as distinct float64 points, and the one definition of the distance between two."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from analytic.arrays import CHUNK, Floats, Indices, chunks
from analytic.inputs import matched, require_finite, sample_matrix

Flags = NDArray[np.bool_]


class Nearest(NamedTuple):
    """Squared distances and indices, each (n, k), ordered by distance and then by index."""

    squares: Floats
    indices: Indices


class Overlap(NamedTuple):
    """How the points of a real and a fake sample lie in each other's balls."""

    held: Floats  # how many fake samples are in each real point's ball
    precise: Flags  # whether each fake point is in a real ball
    recalled: Flags  # whether each real point is in a fake ball


@dataclass(frozen=True)
class Sample:
    """The distinct rows in order of first appearance, so that repeats cost nothing to search."""

    points: Floats
    counts: Indices
    point_of_row: Indices

    @classmethod
    def of(cls, rows: Floats) -> "Sample":
        # Equal rows have equal sums, and numbers sort much faster than rows.
        if np.diff(np.sort(rows.sum(axis=1))).all():
            return cls(rows, np.ones(len(rows), np.intp), np.arange(len(rows)))
        records = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel()
        _, first, inverse, counts = np.unique(
            records, return_index=True, return_inverse=True, return_counts=True
        )
        order = np.argsort(first)
        return cls(rows[first[order]], counts[order], np.argsort(order)[inverse])

    def kth_square(self, nearest: Nearest, k: int) -> Floats:
        """The squared distance to the k-th nearest row, with each point repeated as it occurs."""
        place = (self.counts[nearest.indices].cumsum(axis=1) < k).sum(axis=1)
        return nearest.squares[np.arange(len(place)), place]


def checked_samples(**named: Any) -> tuple[Sample, Sample, float]:
    """Two samples of one dimension, and the unit in which their points are given."""
    matrices = []
    left, right = named.values()
    for name, data in zip(named, (left, matched(right, left)), strict=True):
        matrices.append(np.ascontiguousarray(sample_matrix(data, name), dtype=np.float64))
        require_finite(matrices[-1], name)
    first, second = matrices
    if first.shape[1] != second.shape[1]:
        raise ValueError(
            f"{' and '.join(named)} have shapes {first.shape} and {second.shape}; "
            "both need one sample in each row and the same number of columns"
        )
    largest = max(max(matrix.max(), -matrix.min()) for matrix in matrices)
    if not 0 < largest < 2.0**-30:
        return Sample.of(first), Sample.of(second), 1.0
    # Squares of tiny numbers underflow. Dividing by a power of two rounds nothing.
    unit = math.ldexp(1.0, math.frexp(largest)[1])
    return Sample.of(first / unit), Sample.of(second / unit), unit


def squared_distances(left: Floats, right: Floats, i: Indices, j: Indices) -> Floats:
    """|left[i] - right[j]|² from float64 differences. Every close call is settled by this."""
    squares = np.empty(len(i))
    for part in chunks(len(i), max(CHUNK // left.shape[1], 1)):
        steps = left.take(i[part], axis=0)
        steps -= right.take(j[part], axis=0)
        steps *= steps
        steps.sum(axis=1, out=squares[part])
    return squares


def closest_pairs(i: Indices, j: Indices, squares: Floats, k: int) -> Nearest:
    """The k closest of the pairs (i, j) for each i that occurs, in order of i."""
    order = np.lexsort((j, squares, i))
    starts = np.flatnonzero(np.diff(i[order], prepend=-1))
    kept = order[starts[:, None] + np.arange(k)]
    return Nearest(squares[kept], j[kept])
