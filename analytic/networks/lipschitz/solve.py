"""`solve_lipschitz`, the floor against the slope, and the least slope for a distance."""

import math
from functools import cache
from typing import Any

import numpy as np

from analytic.inputs import checked_order, vector
from analytic.networks.arguments import positive_number
from analytic.networks.generator import frozen_vectors
from analytic.networks.lipschitz.fit import LipschitzFit
from analytic.networks.lipschitz.optimum import LipschitzCurve, optimum
from analytic.one_d.data import whole_evidence
from analytic.one_d.inference.evidence import Evidence

# The least slope is sought up to this many spreads of the data, and to this relative accuracy.
_STEEPEST, _SLOPE_TOLERANCE = 1e12, 1e-9


def solve_lipschitz(
    data: Any, lipschitz: float, q: int = 2, *, weights: Any = None, progress: bool = True
) -> LipschitzFit:
    """The least W_q between 1-D data and any L-Lipschitz function of a standard normal latent.

    That covers every network of that slope, whatever its depth, width and latent size.

    Args:
        data: A sample or a SciPy distribution, in any form that `solve1d` takes.
        lipschitz: The bound L on the slope, in the data's units for each unit of the latent.
        q: The order, 1 or 2.
        weights: One non-negative weight for each value. They need not add up to 1.
        progress: Show a progress bar if data that is streamed takes over a second.

    Returns:
        The floor as `distance`, and the generator that attains it.

    Example:
        >>> best = solve_lipschitz([-1, 1], lipschitz=1)
        >>> round(best.distance, 9), best([-3, 0.5, 3]).round(9).tolist()
        (0.503538789, [-1.0, 0.5, 1.0])
    """
    lipschitz, q = positive_number(lipschitz, "lipschitz"), checked_order(q)
    return _fit(whole_evidence(data, weights, q, progress), lipschitz, q)


def lipschitz_curve(
    data: Any, lipschitz: Any = None, q: int = 2, *, weights: Any = None, progress: bool = True
) -> LipschitzCurve:
    """The floor of `solve_lipschitz` at many slopes, with the data sorted once.

    Args:
        lipschitz: The slopes. By default 25 of them, from 1/16 to 256 times the data's spread.
        data, q, weights, progress: As for `solve_lipschitz`.

    Returns:
        The tuples `lipschitz` and `distance`. The distance falls as the slope grows.

    Example:
        >>> [round(floor, 4) for floor in lipschitz_curve([-1, 1], [1, 5]).distance]
        [0.5035, 0.2304]
    """
    q, slopes = checked_order(q), None
    if lipschitz is not None:
        given = vector(lipschitz, "lipschitz", "pass a flat list of slopes").tolist()
        slopes = np.array([positive_number(slope, "lipschitz") for slope in given])
    return LipschitzCurve.of(whole_evidence(data, weights, q, progress).law, slopes, q)


def least_lipschitz(
    data: Any, distance: float, q: int = 2, *, weights: Any = None, progress: bool = True
) -> LipschitzFit:
    """The least slope at which a generator can come within a distance W_q of the data.

    Args:
        distance: The distance to reach, in the data's units.
        data, q, weights, progress: As for `solve_lipschitz`.

    Returns:
        The best generator at that slope, which is its `lipschitz`: 0 if a constant is near enough.

    Example:
        >>> round(least_lipschitz([-1, 1], distance=0.230404476).lipschitz, 6)
        5.0
    """
    from scipy.optimize import brentq

    distance, q = positive_number(distance, "distance"), checked_order(q)
    evidence = whole_evidence(data, weights, q, progress)
    law = evidence.law
    spare = optimum(law, 0, q)[0] - distance
    if spare <= 0:
        return _fit(evidence, 0.0, q)

    @cache
    def excess(log_slope: float) -> float:
        return optimum(law, math.exp(log_slope), q)[0] - distance

    # A generator of slope L is within L of a constant, so half of `spare` is too little.
    low = math.log(spare / 2)
    high = spread = max(low, math.log(law.unit * law.mean_distance(law.median)))
    while excess(high) > 0:
        if high > spread + math.log(_STEEPEST):
            raise ValueError(
                f"no slope up to {math.exp(high):.3g} comes within {distance:g} of the data; "
                "ask for a larger distance"
            )
        low, high = high, high + math.log(8)
    root = brentq(excess, low, high, xtol=_SLOPE_TOLERANCE / 4) if excess(low) > 0 else low
    return _fit(evidence, math.exp(root + _SLOPE_TOLERANCE / 2), q)


def _fit(evidence: Evidence, lipschitz: float, q: int) -> LipschitzFit:
    distance, spline = optimum(evidence.law, lipschitz, q)
    knots, values = frozen_vectors(spline.knots, spline.values)
    return LipschitzFit(
        distance=distance,
        q=q,
        n=evidence.n,
        evidence=evidence,
        lipschitz=lipschitz,
        knots=knots,
        values=values,
    )
