"""Searches in few dimensions: a k-d tree proposes pairs, and they are computed directly."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from analytic.arrays import Floats, Indices, chunks, map_on_threads
from empirical.neighbours.points import Nearest, Overlap, Sample, closest_pairs, squared_distances

# Far more than the tree's own rounding, and than what squaring a tiny distance loses.
_RELATIVE, _ABSOLUTE = 1e-12, 1e-150
_BATCH = 2**13


@dataclass(frozen=True)
class TreeSearch:
    bar: Any

    def nearest(self, points: Floats, reference: Floats, k: int) -> Nearest:
        tree = _tree(reference)
        order = tree.indices if points is reference else _tree(points).indices
        found = Nearest(np.empty((len(points), k)), np.empty((len(points), k), np.intp))

        def settle(part: slice) -> None:
            rows = order[part]
            distances, indices = tree.query(points[rows], k + 1)
            found.indices[rows] = indices = indices[:, :k]
            squares = squared_distances(points, reference, rows.repeat(k), indices.ravel())
            found.squares[rows] = squares.reshape(-1, k)
            # The tree orders ties as it likes, and may have left some of them out.
            tied = (distances[:, 1:] <= _widened(distances[:, :-1])).any(axis=1)
            for ball, j, squares in _within(tree, points[rows[tied]], distances[tied, k - 1]):
                done = rows[tied][ball[0] : ball[-1] + 1]
                found.squares[done], found.indices[done] = closest_pairs(ball, j, squares, k)
            self.bar.update(len(rows))

        map_on_threads(settle, list(chunks(len(points), _BATCH)))
        return found

    def overlap(
        self, real: Sample, fake: Sample, real_radii: Floats, fake_radii: Floats
    ) -> Overlap:
        """Radii are squared. A point is in a few times k balls at most, so the pairs are few."""
        n, m = len(real.points), len(fake.points)
        found = Overlap(np.zeros(n), np.zeros(m, bool), np.zeros(n, bool))
        real_tree, fake_tree = map_on_threads(_tree, [real.points, fake.points])

        def real_balls(part: slice) -> None:
            rows = real_tree.indices[part]
            for ball, j in _inside(fake_tree, real.points[rows], real_radii[rows]):
                found.held[rows] += np.bincount(ball, fake.counts[j], len(rows))
                found.precise[j] = True
            self.bar.update(len(rows))

        def fake_balls(part: slice) -> None:
            rows = fake_tree.indices[part]
            for _, i in _inside(real_tree, fake.points[rows], fake_radii[rows]):
                found.recalled[i] = True

        map_on_threads(real_balls, list(chunks(n, _BATCH)))
        map_on_threads(fake_balls, list(chunks(m, _BATCH)))
        return found


def _tree(points: Floats) -> Any:
    return KDTree(points, balanced_tree=False)


def _widened(distances: Floats) -> Floats:
    return distances * (1 + _RELATIVE) + _ABSOLUTE


def _within(tree: Any, centres: Floats, radii: Floats) -> Iterator[tuple[Indices, Indices, Floats]]:
    """Centre, point and squared distance of pairs that include all those within the radii."""
    # Seen from far enough, a whole cluster is tied, so a ball may hold every point of the tree.
    for part in chunks(len(centres), max(2**25 // tree.n, 1)):
        balls = tree.query_ball_point(centres[part], _widened(radii[part]), return_sorted=False)
        i = np.arange(part.start, part.stop).repeat(np.fromiter(map(len, balls), np.intp))
        j = np.fromiter(chain.from_iterable(balls), np.intp, len(i))
        yield i, j, squared_distances(centres, tree.data, i, j)


def _inside(tree: Any, centres: Floats, squares: Floats) -> Iterator[tuple[Indices, Indices]]:
    for i, j, found in _within(tree, centres, np.sqrt(squares)):
        inside = found <= squares[i]
        yield i[inside], j[inside]
