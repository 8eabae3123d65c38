"""Exact nearest neighbours, by whichever search suits the data."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from analytic.arrays import Floats, Indices
from analytic.inputs import whole_number
from analytic.progress import progress_bar
from empirical.neighbours.blocked import BlockedSearch
from empirical.neighbours.devices import Device, device_for
from empirical.neighbours.points import Nearest, Overlap, Sample, checked_samples, closest_pairs


class Search(Protocol):
    def nearest(self, points: Floats, reference: Floats, k: int) -> Nearest: ...

    def overlap(
        self, real: Sample, fake: Sample, real_radii: Floats, fake_radii: Floats
    ) -> Overlap: ...


@dataclass(frozen=True)
class WithFallback:
    """A GPU that was not asked for may be full or busy. Every device gives the same result."""

    first: Search
    second: Search

    def nearest(self, *arguments: Any, **named: Any) -> Nearest:
        try:
            return self.first.nearest(*arguments, **named)
        except RuntimeError:
            return self.second.nearest(*arguments, **named)

    def overlap(self, *arguments: Any, **named: Any) -> Overlap:
        try:
            return self.first.overlap(*arguments, **named)
        except RuntimeError:
            return self.second.overlap(*arguments, **named)


def choose_search(pairs: int, dimensions: int, device: Any, bar: Any) -> Search:
    """A tree's advantage shrinks with each dimension, and grows with the number of points."""
    if dimensions > 8 or pairs < max(10**6, 300 * 12**dimensions):
        search = BlockedSearch(device_for(device, pairs * dimensions), bar)
        if device == "auto" and search.device.name != "cpu":
            return WithFallback(search, BlockedSearch(Device(), bar))
        return search
    device_for(device, 0)
    from empirical.neighbours.tree import TreeSearch

    return TreeSearch(bar)


def nearest_neighbours(
    points: Any,
    reference: Any,
    k: int = 1,
    *,
    skip_self: bool = False,
    device: Any = "auto",
    progress: bool = False,
) -> tuple[Floats, Indices]:
    """The Euclidean distances and indices, each (n, k), of the rows of `reference` nearest to
    each row of `points`. The nearest comes first, and ties go to the lower index.

    With `skip_self`, row i is never given index i, though it may be given a copy of itself.
    """
    k = whole_number(k, "k", 1)
    queries, targets, unit = checked_samples(points=points, reference=reference)
    wanted, available = k + bool(skip_self), len(targets.point_of_row)
    if wanted > available:
        raise ValueError(
            f"k={k} needs {wanted} or more reference points, and there are n={available}; "
            "lower k or pass more points"
        )
    n, d = queries.points.shape
    with progress_bar(n, "neighbours", shown=progress) as bar:
        search = choose_search(n * len(targets.points), d, device, bar)
        nearest = search.nearest(queries.points, targets.points, min(wanted, len(targets.points)))
    if len(targets.points) < available:
        nearest = _with_repeats(nearest, targets, wanted)
    squares, indices = nearest.squares[queries.point_of_row], nearest.indices[queries.point_of_row]
    if skip_self:
        others = indices != np.arange(len(indices))[:, None]
        others[others.all(axis=1), -1] = False
        squares, indices = squares[others].reshape(-1, k), indices[others].reshape(-1, k)
    return np.sqrt(squares) * unit, indices


def _with_repeats(nearest: Nearest, sample: Sample, k: int) -> Nearest:
    """The k nearest rows of a sample, given its k nearest distinct points."""
    i, place = np.nonzero(nearest.squares <= sample.kth_square(nearest, k)[:, None])
    point = nearest.indices[i, place]
    copies = np.minimum(sample.counts[point], k)
    rows_by_point = np.argsort(sample.point_of_row, kind="stable")
    first_row = (sample.counts.cumsum() - sample.counts)[point]
    positions = np.arange(copies.sum()) + (first_row - (copies.cumsum() - copies)).repeat(copies)
    squares = nearest.squares[i, place].repeat(copies)
    return closest_pairs(i.repeat(copies), rows_by_point[positions], squares, k)
