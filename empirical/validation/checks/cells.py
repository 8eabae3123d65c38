"""The data's modes as balls about centres: given, learnt from labels, or found.

They are drawn from the learning rows alone, so counts of the other rows can be tested exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analytic.arrays import Floats, Indices, Numbers
from empirical.validation.samples import Samples

_MOST_DRAWN_FROM, _POINTS_PER_CELL, _MOST_CELLS = 6000, 24, 128
# Two cells are one mode unless their centres are this many of their summed spreads apart.
_VALLEY = 3.0
_SMALLEST_MODE = 8
# A ball reaches this far beyond the distance that holds this share of its points.
_MARGIN, _HELD_SHARE = 1.25, 0.98
_LLOYD_STEPS, _TRIES = 5, 8


@dataclass(frozen=True)
class Cells:
    """Balls in a space whose axes are weighted so that the modes are about round."""

    centres: Floats  # (k, axes)
    owners: Indices  # the mode of each cell, or −1 for strays that are none
    weights: Floats
    radii: Floats

    @classmethod
    def around(cls, centres: Floats, owners: Indices, points: Numbers, tolerance: float) -> "Cells":
        """Each ball holds nearly all of its points, even if each axis were off by the tolerance."""
        modes = owners[_nearest(points, centres)] + 1
        offsets = points - _means(points, modes, owners.max() + 2)[modes]
        weights = 1 / np.hypot(offsets.std(axis=0), tolerance)
        unbounded = cls(centres, owners, weights, np.zeros(len(centres)))
        cells, distances = unbounded.nearest(points)
        reach = np.full(len(centres), np.quantile(distances, 0.9))
        for cell in np.unique(cells):
            own = np.sort(distances[cells == cell])
            is_small = len(own) < _SMALLEST_MODE
            reach[cell] = (
                max(own[-1], reach[cell]) if is_small else own[int(_HELD_SHARE * len(own))]
            )
        slack = tolerance * np.linalg.norm(weights)
        return replace(unbounded, radii=np.maximum(_MARGIN * reach, np.hypot(reach, slack)))

    @property
    def n_modes(self) -> int:
        return int(self.owners.max()) + 1

    def nearest(self, points: Numbers) -> tuple[Indices, Floats]:
        """Each point's nearest cell, and its distance from that one's centre."""
        points, centres = points * self.weights, self.centres * self.weights
        cells = _nearest(points, centres)
        return cells, np.linalg.norm(points - centres[cells], axis=1)

    def regions(self, units: Floats) -> tuple[Indices, Floats]:
        """Cells joined where they touch, and for each region at most its distance to the others.

        `units` has the data's unit along each axis.
        """
        centres, gaps = self.centres * units, np.zeros((len(self.centres),) * 2)
        for cell, centre in enumerate(centres):
            lines = centres - centre
            lengths = np.maximum(np.linalg.norm(lines, axis=1), 1e-300)
            # How far an ellipsoid of radius 1 reaches along each line.
            reach = np.linalg.norm(lines * units / self.weights, axis=1) / lengths
            gaps[cell] = lengths - reach * (self.radii + self.radii[cell])
        regions = np.unique(_components(gaps <= 1e-300), return_inverse=True)[1]
        nearest = np.full(regions.max() + 1, np.inf)
        np.minimum.at(
            nearest, regions, np.where(regions == regions[:, None], np.inf, gaps).min(axis=1)
        )
        return regions, nearest


def dithered(samples: Samples, numbers: Numbers, stream: str) -> Numbers:
    """Rows as points, with whole numbers spread over their steps so that each is not a mode."""
    scales = [number.scale for number in samples.numbers]
    steps = np.array([scale.step and scale.step / scale.unit for scale in scales], np.float32)
    if steps.any():
        numbers = numbers + steps * (samples.stream(stream).random(numbers.shape, np.float32) - 0.5)
    return samples.reduced(numbers)


def given_cells(samples: Samples, centres: Sequence[Sequence[float]]) -> Cells:
    """`centres` has a value for each numeric column, in the table's order."""
    places = np.argsort([number.position for number in samples.numbers]).argsort()
    columns = np.array(centres, np.float64).T[places]
    scaled = np.array(
        [n.scale.compressed(x) for n, x in zip(samples.numbers, columns, strict=True)]
    )
    points = samples.reduced(samples.real.numbers[_drawn(samples)])
    reduced = samples.reduced(scaled.T.astype(np.float32)).astype(np.float64)
    return Cells.around(reduced, np.arange(len(reduced)), points, samples.tolerance)


def labelled_cells(samples: Samples, labels: Indices) -> Cells:
    """Several cells for each label, since a class need not be round."""
    points = samples.reduced(samples.real.numbers[_drawn(samples)])
    labels, rng = labels[samples.real.rows[_drawn(samples)]], samples.stream("cells")
    classes, share = np.unique(labels), _cell_count(len(points)) / len(points)
    members = [points[labels == label] for label in classes]
    centres = [_k_means(own, max(round(share * len(own)), 1), rng) for own in members]
    owners = classes.repeat([*map(len, centres)])
    return Cells.around(np.vstack(centres), owners, points, samples.tolerance)


def found_cells(samples: Samples) -> Cells:
    """More cells than there are likely to be modes, joined where no valley parts them."""
    points = dithered(samples, samples.real.numbers[_drawn(samples)], "cells' dither")
    centres = _k_means(points, _cell_count(len(points)), samples.stream("cells"))
    if points.shape[1] == len(samples.numbers):  # Modes are numbered along the first column.
        centres = centres[centres[:, np.argmin([n.position for n in samples.numbers])].argsort()]
    cells = _nearest(points, centres)
    k, counts = len(centres), np.bincount(cells, minlength=len(centres))
    # Entry (i, j): cell i's variance towards j, times their squared distance.
    towards, errors, squares = np.zeros((k, k)), np.zeros(k), np.zeros((k, k))
    for cell, centre in enumerate(centres):
        offsets, lines = points[cells == cell] - centre, centres - centre
        freedom = max(len(offsets) - 1, 1)
        towards[cell] = np.square(offsets @ lines.T).sum(axis=0) / freedom
        errors[cell] = np.square(offsets).sum() / freedom / max(len(offsets), 1)
        squares[cell] = np.square(lines).sum(axis=1)
    # In many dimensions, much of the distance between two centres is their own error.
    apart = squares - errors - errors[:, None]
    modes = _components(apart <= _VALLEY * (np.sqrt(towards) + np.sqrt(towards.T)))
    is_mode = np.bincount(modes, counts, k) >= _SMALLEST_MODE
    owners = np.where(is_mode[modes], is_mode.cumsum()[modes] - 1, -1)
    return Cells.around(centres, owners, points, samples.tolerance)


def _components(joined: Numbers) -> Indices:
    """For each node of a graph, the first node that it is connected to."""
    nodes = np.arange(k := len(joined))
    while not np.array_equal(lowest := np.where(joined, nodes, k).min(axis=1), nodes):
        nodes = lowest
    return nodes


def _drawn(samples: Samples) -> slice:
    return slice(int(np.clip(samples.real.split, 1, _MOST_DRAWN_FROM)))


def _cell_count(n: int) -> int:
    return min(max(n // _POINTS_PER_CELL, 1), _MOST_CELLS)


def _nearest(points: Numbers, centres: Floats) -> Indices:
    """By one product, which is several times quicker than an exact search for so few centres."""
    lengths, size = np.square(centres).sum(axis=1) / 2, max(2**18 // len(centres), 1)
    runs = (points[start : start + size] for start in range(0, len(points), size))
    return np.concatenate([(run @ centres.T - lengths).argmax(axis=1) for run in runs])


def _means(points: Numbers, cells: Indices, count: int) -> Floats:
    sums = np.array([np.bincount(cells, axis, count) for axis in points.T]).T
    return sums / np.maximum(np.bincount(cells, minlength=count), 1)[:, None]


def _k_means(points: Numbers, k: int, rng: np.random.Generator) -> Floats:
    """Greedy k-means++ seeds, which leave no separate mode out, and a few of Lloyd's steps."""
    points = points.astype(np.float64)
    lengths, across = np.square(points).sum(axis=1), np.ascontiguousarray(-2 * points.T)
    chosen = [int(rng.integers(len(points)))]
    squares = np.square(points - points[chosen[0]]).sum(axis=1)
    while len(chosen) < k and squares.max() > 1e-12:
        totals = squares.cumsum()
        tries = totals.searchsorted(totals[-1] * rng.random(_TRIES))
        options = np.minimum(points[tries] @ across + lengths + lengths[tries, None], squares)
        best = options.sum(axis=1).argmin()
        chosen.append(tries[best])
        squares = np.maximum(options[best], 0)
    centres = points[chosen]
    for _ in range(_LLOYD_STEPS):
        cells = _nearest(points, centres)
        centres = _means(points, cells, len(centres))[np.unique(cells)]
    return centres
