"""The closed-form optimum for q = 2."""

import math
from collections.abc import Iterable

from analytic.laws.table import Table
from analytic.one_d.moments import Moments
from analytic.one_d.problem import CASES, Constraints, Optimum

# What the table and the sums may get wrong, relative to the data's standard deviation.
_ARITHMETIC = 1e-13


def solve_quadratic(
    routes: Iterable[Moments], law: Table, constraints: Constraints
) -> tuple[Optimum, Moments]:
    """θ2 = c/Var h and θ1 = E X − θ2·E h, with c = c+ if c+ + c− ≥ 0, and otherwise c = c−.

    With θ1 fixed, the moments are taken about θ1 and about 0 instead of about the means.
    """
    for moments in routes:
        sample = moments.sample
        plus, minus, norm = moments.plus, moments.minus, law.variance
        sensitivity = law.asymmetry
        if (fixed_a := constraints.fixed_a(sample)) is not None:
            pull = (sample.mean - fixed_a) * law.mean
            plus, minus, norm = plus + pull, minus + pull, norm + law.mean**2
            sensitivity += 2 * abs(law.mean)
        # A lead that the input's own rounding could produce is a tie.
        tie = sample.rounding(math.sqrt(sample.variance)) * sensitivity + _ARITHMETIC * math.sqrt(
            sample.variance * norm
        )
        lead = plus + minus
        # A summary can settle a close case only where both signs err alike.
        if len(constraints.signs) == 1 or abs(abs(lead) - tie) > moments.error * bool(
            law.asymmetry
        ):
            break
    else:
        # Not even the finest summary of a stream can tell the two costs apart.
        tie += moments.error * bool(law.asymmetry)
    sign = constraints.signs[0] if len(constraints.signs) == 1 or lead >= -tie else -1
    slope = (max(0.0, plus) if sign > 0 else min(0.0, minus)) / norm
    if constraints.theta1 is None:
        theta1, bias = sample.origin + sample.unit * (sample.mean - slope * law.mean), 0.0
    else:
        theta1 = constraints.theta1
        bias = _bias(moments, law, theta1, slope)
    distance = _distance(moments, law, slope, bias)
    unique = slope == 0 or len(constraints.signs) == 1 or abs(lead) > tie
    explained = variance_explained(moments, distance)
    return Optimum(theta1, sample.unit * slope, distance, CASES[sign], unique, explained), moments


def quadratic_distance(moments: Moments, law: Table, theta1: float, theta2: float) -> float:
    """W2 between the sample and the generator θ1 + θ2·h(Z)."""
    slope = theta2 / moments.sample.unit
    return _distance(moments, law, slope, _bias(moments, law, theta1, slope))


def variance_explained(moments: Moments, distance: float) -> float:
    """1 − W2²/Var X. Constant data is explained fully or not at all."""
    sample = moments.sample
    if sample.variance == 0:
        return float(distance == 0)
    ratio = distance / sample.unit / math.sqrt(sample.variance)
    return 1 - ratio * ratio


def _bias(moments: Moments, law: Table, theta1: float, slope: float) -> float:
    sample = moments.sample
    return (theta1 - sample.origin) / sample.unit + slope * law.mean - sample.mean


def _distance(moments: Moments, law: Table, slope: float, bias: float) -> float:
    """On one branch, the cost is the least cost plus the squared distance to the best generator."""
    covariance, least = moments.branch(1 if slope > 0 else -1, law)
    excess = (slope - covariance / law.variance) * math.sqrt(law.variance)
    return moments.sample.unit * math.hypot(math.sqrt(least), excess, bias)
