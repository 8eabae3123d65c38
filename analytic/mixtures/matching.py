"""The best matching of centres to targets, and how far ahead of the others it is.

Each function works on many starts at once. They run along the last axis, so that NumPy's inner
loops stay long when n is small.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from analytic.arrays import Floats, Indices

# A margin must beat its threshold by this share of the longest distance, to allow for rounding.
_ROUNDING = 1e-12


class Matchings:
    """The least-cost assignments of `starts` (count, n, m) to `targets` (n, m)."""

    def __init__(self, targets: Floats, starts: Floats) -> None:
        count, n, m = starts.shape
        distances = cdist(targets, starts.reshape(-1, m)).reshape(n, count, n).swapaxes(0, 1)
        self.assignments: Indices = np.array([linear_sum_assignment(d)[1] for d in distances])
        ordered = np.take_along_axis(distances, self.assignments[:, None, :], axis=2)
        matched = np.diagonal(ordered, axis1=1, axis2=2)
        self.costs: Floats = matched.mean(axis=1)
        self.rounding: Floats = _ROUNDING * distances.max(axis=(1, 2))
        # What target i pays extra for target k's centre. Other matchings are cycles of these.
        self._extra = np.ascontiguousarray((ordered - matched[:, :, None]).transpose(1, 2, 0))
        self._extra[range(n), range(n)] = np.inf
        self._walks = _lightest_walks(self._extra)

    def cycle_means(self) -> Floats:
        """The least extra distance per moved centre, by Karp's theorem."""
        n = len(self._extra)
        lengths = np.arange(n, 0, -1)[:, None, None]
        return np.maximum(((self._walks[n] - self._walks[:n]) / lengths).max(axis=0).min(axis=0), 0)

    def gaps(self) -> Floats:
        """The second-best mean distance less the best: the lightest cycle, over n."""
        n = len(self._extra)
        # Potentials leave each cycle's weight alone and make every edge non-negative. Otherwise
        # a tie that rounds below zero is a negative cycle, which Floyd-Warshall compounds.
        potentials = self._walks.min(axis=0)
        paths = np.maximum(self._extra + potentials[:, None] - potentials[None], 0)
        through = np.empty_like(paths)
        for k in range(n):
            np.minimum(paths, np.add(paths[:, k, None], paths[None, k], out=through), out=paths)
        return paths[range(n), range(n)].min(axis=0) / n


def _lightest_walks(edges: Floats) -> Floats:
    """Entry [k, v] is the least weight of a walk of k edges that ends at v."""
    walks = np.zeros((len(edges) + 1, *edges.shape[1:]))
    longer = np.empty_like(edges)
    for k in range(len(edges)):
        np.add(walks[k, :, None], edges, out=longer).min(axis=0, out=walks[k + 1])
    return walks
