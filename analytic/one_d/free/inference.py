"""Intervals, the test of the family and the ranking, when the parameters inside h were fitted too.

The first two simulate order statistics at fixed levels, and fit every parameter again to each.
"""

import numpy as np

from analytic.arrays import Floats
from analytic.laws.family import Family
from analytic.laws.nodes import Nodes, graded_nodes, reflected
from analytic.laws.sample import Sample
from analytic.one_d.free.descent import Regression
from analytic.one_d.free.family import FreeFamily, FreeParameters
from analytic.one_d.free.search import COARSE_NODES, search_box, targets
from analytic.one_d.inference.bootstrap import LARGEST_SIZE, resampled_levels, widened_tails
from analytic.one_d.inference.evidence import Evidence, Observations
from analytic.one_d.inference.goodness import Refit
from analytic.one_d.inference.grid import Grid, graded_levels
from analytic.one_d.problem import Constraints, Optimum

_STEPS, _TOLERANCE = 15, 1e-3
_NOISE_CELLS = 16


def free_intervals(
    observed: Observations,
    family: FreeFamily,
    found: FreeParameters,
    fitted: Family,
    q: int,
    optimum: Optimum,
    constraints: Constraints,
    level: float,
    rng: np.random.Generator,
) -> Floats:
    """Three rows of (θ1, θ2, θ3, …): the standard errors, the low ends and the high ends.

    A shape parameter depends on tails that the sample does not reach, so beyond its extremes the
    resamples follow the fitted generator. The interval spans the percentile interval, which suits
    a skewed estimate, and the basic one, which suits a biased estimate.
    """
    if found.at_infinity or found.redundant:
        why = "at infinity" if found.at_infinity else "redundant"
        raise ValueError(
            f"there is no interval while {(found.at_infinity or found.redundant)[0]} is {why}; "
            "bound the parameters, or simplify h"
        )
    sample, size = observed.sample, observed.effective_size
    if size < found.fitted + 3:
        raise ValueError(f"an interval needs at least {found.fitted + 3} observations for this h")
    sign, drawn = 1 if optimum.case == "I" else -1, round(min(size, LARGEST_SIZE))
    nodes, shrink = graded_nodes(COARSE_NODES), np.sqrt(drawn / size)
    levels = nodes.levels + np.signbit(nodes.levels)
    ranks, which = np.unique(np.minimum(levels * drawn // 1, drawn - 1), return_inverse=True)
    resampled = resampled_levels((ranks + 1) / (drawn + 1), observed, shrink, rng)[:, which]
    # The first row is the law that is resampled.
    levels = np.vstack([levels, resampled])
    seen = levels.clip(1 / (size + 1), size / (size + 1))
    x, beyond = sample.quantile(seen) - sample.median, seen != levels
    outer, inner = (fitted.table.quantile(sign * u[beyond]) for u in (levels, seen))
    x[beyond] += optimum.theta2 / sample.unit * (outer - inner)
    x, origin, unit = targets(x, sample, constraints)

    regression = Regression.on(nodes, family, q, constraints.theta1 is None)
    points, _ = _refitted(regression, reflected(x, sign), found)
    with np.errstate(all="ignore"):
        shapes = regression.shapes(points[:, 2:])
    theta2 = sign * unit * sample.unit * points[:, 1] / shapes.spread
    theta1 = sample.unit * (origin + sign * unit * points[:, 0]) - theta2 * shapes.centre
    solved = np.c_[theta1, theta2, points[:, 2:]]
    moves, theta = shrink * (solved[1:] - solved[0]), np.r_[optimum[:2], [*found.values.values()]]
    tails, stretch = widened_tails(level, size)
    reach = stretch * np.abs(np.quantile(moves, tails, axis=0, method="weibull")).max(axis=0)
    low, high = family.box()
    least, most = (0, np.inf) if sign > 0 else (-np.inf, 0)
    ends = np.clip(
        [theta - reach, theta + reach], np.r_[-np.inf, least, low], np.r_[np.inf, most, high]
    )
    return np.vstack([moves.std(axis=0, ddof=1), ends])


def refitting(family: FreeFamily, found: FreeParameters, located: bool) -> Refit:
    """The test's measure of misfit, made least over the parameters inside h as well."""

    def unexplained(x: Floats, grid: Grid, weights: Floats, sign: int) -> Floats:
        levels = np.where(grid.middles <= 0.5, grid.middles, grid.middles - 1)
        nodes = Nodes(levels, grid.mass, whole=False)
        regression = Regression.on(nodes, family, 2, located, weights[::sign])
        x = x - (x @ weights)[:, None] if located else x
        spread = np.sqrt(x**2 @ weights)[:, None]
        x = reflected(x / np.where(spread > 0, spread, 1), sign)
        return _refitted(regression, x, found)[1]

    return unexplained


def _refitted(regression: Regression, x: Floats, found: FreeParameters) -> tuple[Floats, Floats]:
    with np.errstate(all="ignore"):
        points = regression.started(x, np.tile([*found.values.values()], (len(x), 1)))
        return regression.descend(x, points, search_box(regression.family), _STEPS, _TOLERANCE)


def chance_gain(evidence: Evidence, q: int) -> float:
    """About the W_q between the sample and its law: no parameter gains more than that by luck.

    The level of a sample's quantile varies by √(u(1 − u)/n). Only the means over a few cells
    count, since no parameter can follow each jump of discrete data. A distribution has no noise.
    """
    law = evidence.law
    rounding = 1e-6 * law.mean_distance(law.median)
    if evidence.n is None or not isinstance(law, Sample):
        return law.unit * rounding
    edges, size = graded_levels(2048), evidence.observed(counts=False).effective_size
    levels = (edges[:-1] + edges[1:]) / 2
    wobble = np.sqrt(levels * (1 - levels) / size)
    moved = law.quantile((levels + np.outer([-1, 1], wobble)).clip(0, 1)) - law.quantile(levels)
    mass = np.diff(edges).reshape(_NOISE_CELLS, -1)
    means = (moved.reshape(2, *mass.shape) * mass).sum(axis=2) / mass.sum(axis=1)
    noise = float(np.mean(np.abs(means) ** q @ mass.sum(axis=1))) ** (1 / q)
    return law.unit * max(noise, rounding)
