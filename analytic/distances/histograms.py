"""Mergeable histograms of a sample's projections, and the normal covariances that they give."""

import math

import numpy as np

from analytic.arrays import Floats, chunks
from analytic.distances.cloud import Cloud

_QUANTILES, _EVEN, _FAR = 288, 384, 48
_EVEN_REACH = 6
_PROJECTED_AT_ONCE = 2**19


def bin_edges(glimpsed: Floats, n: int) -> Floats:
    """For each row of projections of a few of the n samples, where its bins start.

    Quantiles find the clusters and ties, and steps in value cover the gaps and the unseen tails.
    The first bin takes everything below it too.
    """
    ordered = np.sort(glimpsed)
    ranks = (ordered.shape[1] - 1) * np.sin(np.linspace(0, np.pi / 2, _QUANTILES)) ** 2
    far = np.geomspace(_EVEN_REACH, 100 * math.sqrt(n), _FAR)[1:]
    steps = np.r_[-far, np.linspace(-_EVEN_REACH, _EVEN_REACH, _EVEN), far]
    spaced = ordered.mean(axis=1)[:, None] + ordered.std(axis=1)[:, None] * steps
    return np.sort(np.hstack([ordered[:, np.unique(np.rint(ranks)).astype(np.intp)], spaced]))


def histograms(directions: Floats, edges: Floats, cloud: Cloud) -> Floats:
    """By direction and bin: the count, and the sums of x − edge and of its square."""
    totals = np.zeros((3, *edges.shape))
    for part in chunks(len(directions), max(_PROJECTED_AT_ONCE // cloud.n, min(cloud.d, 16))):
        projected = cloud.project(directions[part])
        projected.sort()
        ranks = np.array([*map(np.searchsorted, projected, edges[part, 1:])])
        counts = np.diff(ranks, prepend=0, append=cloud.n)
        filled = counts > 0
        starts = counts[filled].cumsum() - counts[filled]
        offsets = projected.ravel()
        offsets -= edges[part][filled].repeat(counts[filled])
        totals[0, part] = counts
        totals[1, part][filled] = np.add.reduceat(offsets, starts)
        totals[2, part][filled] = np.add.reduceat(np.square(offsets, out=offsets), starts)
    return totals


def histogram_covariances(edges: Floats, totals: Floats) -> Floats:
    """Cov(Q(U), Φ⁻¹(U)) for each direction: between the bins exactly, and within them nearly.

    Over a narrow bin, the sorted values lie almost on a line against their normal scores.
    """
    from scipy.special import ndtri

    counts, n = totals[0], totals[0, 0].sum()
    k, ranks = np.maximum(counts, 1), np.cumulative_sum(counts, axis=1, include_initial=True)
    z = np.copysign(ndtri(np.minimum(ranks, n - ranks) / n), 2 * ranks - n).clip(-40, 40)
    density = np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
    mass, offset, score = counts / n, totals[1] / k, -np.diff(density)
    scatter = np.maximum(totals[2] / k - offset**2, 0)
    score_scatter = np.maximum(mass * (mass - np.diff(z * density)) - score**2, 0) * (1 - k**-2)
    # The mean correlation of k uniform values with their ranks, which is exact for two.
    correlation = 1 - 0.4 * (k - 2) / k**2
    return ((edges + offset) * score + correlation * np.sqrt(scatter * score_scatter)).sum(axis=1)
