"""Standard errors and confidence intervals for (θ1, θ2)."""

import numpy as np

from analytic.arrays import Floats
from analytic.laws.table import Table
from analytic.one_d.inference.bootstrap import absolute_spreads
from analytic.one_d.inference.evidence import COUNTS_HINT, Observations
from analytic.one_d.inference.influence import quadratic_spreads
from analytic.one_d.problem import Constraints, Optimum
from analytic.one_d.w1.solver import solve_absolute


def infer(
    observed: Observations,
    law: Table,
    q: int,
    optimum: Optimum,
    constraints: Constraints,
    level: float,
    rng: np.random.Generator,
) -> Floats:
    """Three pairs (θ1, θ2): the standard errors, the low ends and the high ends.

    While the data leaves the sign of θ2 open, the interval spans the intervals of both signs.
    """
    if observed.effective_size < 1.99:
        raise ValueError(
            f"an interval needs at least two observations, and the data is worth "
            f"{observed.effective_size:.3g}{'' if observed.size else COUNTS_HINT}"
        )
    sample, sign = observed.sample, 1 if optimum.case == "I" else -1
    fixed_a = constraints.fixed_a(sample)
    rival = len(constraints.signs) == 2 and not constraints.signs_mirror_each_other(law)
    origin, theta = np.array([sample.origin, 0]), np.array(optimum[:2])
    if q == 2:
        spreads = quadratic_spreads(observed, law, [sign, -sign][: 1 + rival], fixed_a, level)
    else:
        optima, lead = {sign: (theta - origin) / sample.unit}, 0.0
        if rival:
            other = solve_absolute(sample, law, constraints._replace(signs=(-sign,)))
            optima[-sign] = (other[:2] - origin) / sample.unit
            lead = (other.distance - optimum.distance) / sample.unit
        spreads = absolute_spreads(observed, law, optima, lead, fixed_a, level, rng)
    for side, spread in spreads.items():
        spread.low[1], spread.high[1] = side * np.maximum(
            side * np.r_[spread.low[1], spread.high[1]], 0
        )
    ends = origin + sample.unit * np.array([end for s in spreads.values() for end in s[1:]])
    ends = np.vstack([ends, theta])
    if constraints.theta1 is not None:
        ends[:, 0] = constraints.theta1
    return np.array([sample.unit * spreads[sign].errors, ends.min(axis=0), ends.max(axis=0)])
