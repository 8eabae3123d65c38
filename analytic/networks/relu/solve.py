"""`solve_relu`: refine the starts on grids, and measure the best of them exactly."""

from dataclasses import replace
from typing import Any

import numpy as np

from analytic.arrays import Floats, one_blas_thread
from analytic.inputs import checked_order, whole_number
from analytic.laws.curve import DataLaw
from analytic.networks.generator import frozen_vectors
from analytic.networks.relu.fit import MAX_UNITS, ReluFit
from analytic.networks.relu.knots import NARROWEST, Scores, Splines, largest_jumps, refined
from analytic.networks.relu.starts import FOLDS_UP_TO, polygon_starts, random_starts
from analytic.one_d.data import whole_evidence
from analytic.one_d.inference.evidence import Evidence
from analytic.one_d.moments import law_moments
from analytic.one_d.quadratic import quadratic_distance
from analytic.one_d.w1.solver import absolute_distance

_RANDOM_STARTS = 24


def solve_relu(
    data: Any, units: int, q: int = 2, *, weights: Any = None, progress: bool = True
) -> ReluFit:
    """A network with one hidden layer of ReLU units and a normal input, near to 1-D data in W_q.

    Its distance is exact, so a network of this width can attain it. It is not a floor.

    Args:
        data: A sample or a SciPy distribution, in any form that `solve1d` takes.
        units: The hidden layer's width, from 1 to 64.
        q: The order, 1 or 2.
        weights: One non-negative weight for each value. They need not add up to 1.
        progress: Show a progress bar if data that is streamed takes over a second.

    Returns:
        The network's weights and its `distance`. `empirical.relu_module` makes it a PyTorch module.

    Example:
        >>> network = solve_relu([-1, 1], units=2)
        >>> network.distance < 0.001, network([-0.5, 0.5]).round(5).tolist()
        (True, [-1.0, 1.0])
    """
    units, q = whole_number(units, "units", 1, MAX_UNITS), checked_order(q)
    evidence = whole_evidence(data, weights, q, progress)
    law = evidence.law
    if law.mean_distance(law.median) == 0:
        return _network(evidence, q, np.ones(units), np.zeros(units), np.zeros(units), 0.0)
    with one_blas_thread():
        spline, unit = _best_spline(law, units, q)
    knots, values, leftward, slopes = (part[0] for part in (*spline, unit * spline.slopes))
    directions, knots, bends = np.where(leftward, -1.0, 1.0), knots[1:-1], np.diff(slopes)
    bias = unit * values[1] - bends @ np.maximum(directions * (knots[0] - knots), 0)
    if values[-1] < values[0]:
        # Z and −Z have one law, and a function that rises is the easier to read.
        directions, knots, bends = -directions[::-1], -knots[::-1], bends[::-1]
    return _network(evidence, q, directions, knots, bends, bias)


def _best_spline(law: DataLaw, units: int, q: int) -> tuple[Splines, float]:
    """One spline, about the median and in the unit that follows."""
    jumps, rng = largest_jumps(law, (units + 1) // 2), np.random.default_rng(0)
    coarse = Scores.of(law, 128 + 4 * units, jumps, np.array([2e-2, 2e-4]))
    fine = Scores.of(law, 1024 + 16 * units, jumps, np.geomspace(NARROWEST, 1e-2, 14))
    starts = polygon_starts(coarse, units, q, rng)
    if units <= FOLDS_UP_TO:
        # The two increasing polygons always go on, since steep ramps need the fine grid.
        field = Splines.joined([starts, random_starts(units, _RANDOM_STARTS, rng)])
        for steps, kept in (5, 10), (12, 2):
            field, costs = refined(coarse, field, q, steps)
            field = field.take(np.argsort(costs)[:kept])
        starts = Splines.joined([starts.take(slice(2)), field])
    if q == 1:
        # Reweighted steps are short, and the smoother problem often ends nearer.
        starts = Splines.joined([starts, _best_spline(law, units, 2)[0]])
    field, costs = refined(fine, starts, q, 5)
    field, costs = refined(fine, field.take(costs <= 1.2 * costs.min()), q, 50 // q)
    return field.take([costs.argmin()]), fine.unit


def _network(
    evidence: Evidence, q: int, directions: Floats, knots: Floats, bends: Floats, bias: float
) -> ReluFit:
    """The network in the data's own units, with its exact distance."""
    law = evidence.law
    vectors = frozen_vectors(directions, -directions * knots + 0.0, law.unit * bends)
    centred = ReluFit(
        distance=0.0,
        q=q,
        n=evidence.n,
        evidence=evidence,
        hidden_weights=vectors[0],
        hidden_biases=vectors[1],
        output_weights=vectors[2],
        output_bias=float(law.unit * (law.median + bias)),
    )
    spline, distance = centred.spline, 0.0
    if spline.unit:
        # Without its origin, which may be far larger than its spread.
        near, generator = (
            replace(law, origin=0.0),
            (spline.family.table, spline.origin, spline.unit),
        )
        if q == 1:
            distance = absolute_distance(near, *generator)
        else:
            *_, exact = law_moments(near, generator[0])
            distance = quadratic_distance(exact, *generator)
    return replace(centred, distance=float(distance), output_bias=law.origin + centred.output_bias)
