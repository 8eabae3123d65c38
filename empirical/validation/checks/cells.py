"""The data's modes as balls about centres: given, learnt from labels, or found."""

from dataclasses import dataclass

import numpy as np

from analytic.arrays import Floats, Indices
from empirical.neighbours import nearest_neighbours

_POINTS_PER_CELL, _MOST_CELLS = 24, 128
# Two cells are one mode unless their centres are this many of their summed spreads apart.
_VALLEY = 3.0
_SMALLEST_MODE = 8


@dataclass(frozen=True)
class Cells:
    centres: Floats  # (k, d)
    radii: Floats
    owners: Indices  # the mode of each cell, or -1 for strays that are none

    @classmethod
    def around(cls, centres: Floats, owners: Indices, points: Floats, slack: float) -> "Cells":
        """Each ball holds nearly all of its points, and still would if they moved by `slack`."""
        distances, cells = _nearest(points, centres)
        reach = np.full(len(centres), np.quantile(distances, 0.9))
        for cell in np.unique(cells):
            own = distances[cells == cell]
            few = len(own) < _SMALLEST_MODE
            reach[cell] = max(own.max(), reach[cell]) if few else np.quantile(own, 0.98)
        return cls(centres, np.maximum(1.25 * reach, np.hypot(reach, slack)), owners)

    def locate(self, points: Floats) -> Indices:
        """The cell of each point, or -1 outside them all."""
        distances, cells = _nearest(points, self.centres)
        return np.where(distances <= self.radii[cells], cells, -1)

    def count(self, located: Indices) -> Indices:
        """How many points lie outside all cells, and then in each."""
        return np.bincount(located + 1, minlength=len(self.owners) + 1)


def labelled_cells(
    points: Floats, labels: Indices, slack: float, rng: np.random.Generator
) -> Cells:
    """Several cells for each label, since a class need not be round."""
    classes, share = np.unique(labels), _cell_count(len(points)) / len(points)
    groups = [points[labels == label] for label in classes]
    centres = [_k_means(group, max(round(share * len(group)), 1), rng) for group in groups]
    return Cells.around(np.vstack(centres), classes.repeat([*map(len, centres)]), points, slack)


def found_cells(points: Floats, slack: float, rng: np.random.Generator) -> Cells:
    """More cells than there are likely to be modes, joined where no valley parts them."""
    centres = _k_means(points, _cell_count(len(points)), rng)
    centres = centres[centres[:, 0].argsort()]
    _, cells = _nearest(points, centres)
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
    joined = apart <= _VALLEY * (np.sqrt(towards) + np.sqrt(towards.T))
    groups = np.arange(k)
    while not np.array_equal(lowest := np.where(joined, groups, k).min(axis=1), groups):
        groups = lowest
    is_mode = np.bincount(groups, counts, k) >= _SMALLEST_MODE
    owners = np.where(is_mode[groups], is_mode.cumsum()[groups] - 1, -1)
    return Cells.around(centres, owners, points, slack)


def _cell_count(n: int) -> int:
    return min(max(n // _POINTS_PER_CELL, 1), _MOST_CELLS)


def _nearest(points: Floats, centres: Floats) -> tuple[Floats, Indices]:
    distances, indices = nearest_neighbours(points, centres, device="cpu")
    return distances[:, 0], indices[:, 0]


def _k_means(points: Floats, k: int, rng: np.random.Generator) -> Floats:
    """Greedy k-means++ seeds, which leave no separate mode out, and a few of Lloyd's steps."""
    lengths = np.square(points).sum(axis=1)
    chosen = [int(rng.integers(len(points)))]
    squares = np.square(points - points[chosen[0]]).sum(axis=1)
    while len(chosen) < k and squares.max() > 1e-12:
        tries = rng.choice(len(points), 8, p=squares / squares.sum())
        options = lengths + lengths[tries, None] - 2 * points[tries] @ points.T
        options = options.clip(0, squares)
        best = options.sum(axis=1).argmin()
        chosen.append(tries[best])
        squares = options[best]
    centres = points[chosen]
    for _ in range(5):
        _, cells = _nearest(points, centres)
        centres = np.array([points[cells == cell].mean(axis=0) for cell in np.unique(cells)])
    return centres
