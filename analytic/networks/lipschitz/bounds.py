"""What a bound on the slope forces in any dimension. These bounds need not be attained."""

from typing import Any

import numpy as np

from analytic.arrays import THREADS, Floats, Seed
from analytic.distances.cloud import Cloud, in_batches
from analytic.distances.directions import MAX_DIRECTIONS, Average, draw_directions, rooted
from analytic.distances.sliced import SlicedDistance
from analytic.inputs import checked_order, checked_weights, real_array, vector, whole_number
from analytic.laws.sorting import sort_sample
from analytic.networks.arguments import positive_number
from analytic.networks.lipschitz.optimum import optimum
from analytic.progress import progress_bar

_MOST_DIRECTIONS = 2**20


def lipschitz_floor(
    data: Any,
    lipschitz: float,
    q: int = 2,
    *,
    weights: Any = None,
    n_projections: int = 128,
    rng: Seed = None,
    progress: bool = False,
) -> SlicedDistance:
    """A lower bound on SW_q between the data and any L-Lipschitz function of a normal latent.

    Every projection of such a generator has slope at most L, so along each direction the floor of
    `solve_lipschitz` holds. This is the q-th root of the mean of those costs.

    Args:
        data: n samples, of shape (n, d). Further axes are flattened.
        lipschitz: The bound L on the operator norm of the generator's Jacobian.
        q: The order, 1 or 2.
        weights: One non-negative weight for each row.
        n_projections: How many random directions to use.
        rng: Seeds the directions.
        progress: Show a progress bar if the work takes over a second.

    Returns:
        The bound as `distance`, and its `stderr` from the choice of directions.

    Example:
        >>> round(lipschitz_floor([[-1, 0], [1, 0]], lipschitz=1, rng=0).distance, 2)
        0.33
    """
    lipschitz, q = positive_number(lipschitz, "lipschitz"), checked_order(q)
    count = whole_number(n_projections, "n_projections", 2, MAX_DIRECTIONS)
    cloud = Cloud.of(data, "data")
    if count > _MOST_DIRECTIONS:
        raise ValueError(f"n_projections is {count:,}; the limit is {_MOST_DIRECTIONS:,}")
    weights = checked_weights(weights, cloud.n)

    def measure(directions: Floats) -> Floats:
        """Rows of the floor, and of the variance, whose known mean makes it a control."""
        projected = cloud.project(directions / cloud.unit)
        laws = (sort_sample(row, weights) for row in projected)
        floors = [optimum(law, lipschitz / cloud.unit, q)[0] for law in laws]
        return np.array([floors, np.mean(projected**2, axis=1)])

    if cloud.d == 1:
        return SlicedDistance(cloud.unit * float(measure(np.ones((1, 1)))[0, 0]), 0.0, q, 1)
    average = Average([cloud.mean_squares().mean()])
    rounds = draw_directions(count, cloud.d, np.random.default_rng(rng), THREADS * cloud.batch)
    with progress_bar(count, "directions", shown=progress) as bar:
        for directions, groups in rounds:
            floors, variances = in_batches(measure, directions, cloud)
            average.add(floors**q, [variances], groups)
            bar.update(len(groups))
    distance, error = rooted(*average.estimate(), q)
    return SlicedDistance(cloud.unit * float(distance), cloud.unit * error, q, count)


def least_share_between(shares: Any, gaps: Any, lipschitz: float) -> float:
    """The least share of an L-Lipschitz generator's samples that lie outside separated regions.

    If region i gets the probability wᵢ, Gaussian isoperimetry gives its neighbourhood of width rᵢ/2
    at least Φ(Φ⁻¹(wᵢ) + rᵢ/(2L)). Those neighbourhoods are disjoint, so these add up to at most 1.

    Args:
        shares: How the samples that do land in a region are divided among them, on any scale: the
            generator's own counts, or the data's for a generator that gets them right.
        gaps: The distance rᵢ from each region to the nearest other, or one number for all.
        lipschitz: The bound L on the generator's slope.

    Example:
        >>> round(least_share_between([1, 1], gaps=1.6, lipschitz=20), 4)
        0.0319
    """
    from scipy.optimize import brentq
    from scipy.special import ndtr, ndtri

    lipschitz = positive_number(lipschitz, "lipschitz")
    shares = vector(shares, "shares", "pass one for each region").astype(np.float64)
    gaps = real_array(gaps, "gaps").astype(np.float64)
    if gaps.shape not in ((), shares.shape):
        raise ValueError(f"gaps has shape {gaps.shape} for {len(shares)} shares; pass one for each")
    if not (np.isfinite(shares).all() and shares.min() >= 0 and shares.any()):
        raise ValueError("shares must be finite and 0 or more, and not all 0")
    if not (np.isfinite(gaps).all() and gaps.min() >= 0):
        raise ValueError("gaps must be finite and 0 or more")
    reach = np.broadcast_to(gaps, shares.shape)[shares > 0] / (2 * lipschitz)
    shares = shares[shares > 0] / shares.sum()

    def overflow(outside: float) -> float:
        return float(ndtr(ndtri((1 - outside) * shares) + reach).sum() - 1)

    return float(brentq(overflow, 0, 1, xtol=1e-15)) if overflow(0) > 0 else 0.0
