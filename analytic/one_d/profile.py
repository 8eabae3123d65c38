"""The cost as a function of θ2 alone."""

import numpy as np

from analytic.arrays import Floats
from analytic.laws.curve import DataLaw
from analytic.laws.table import Table
from analytic.one_d.inference.grid import Grid, graded_levels
from analytic.one_d.moments import law_moments
from analytic.one_d.problem import Constraints
from analytic.one_d.quadratic import quadratic_distance


def cost_profile(
    data: DataLaw, law: Table, q: int, constraints: Constraints, theta2: Floats
) -> Floats:
    """The least cost at each θ2, all of one sign. For q = 1 it is only good enough to draw."""
    if q == 1:
        grid = Grid.between(graded_levels(2000), law, 1 if theta2.sum() > 0 else -1)
        x, b = data.quantile(grid.middles), np.abs(theta2) / data.unit
        a, _ = grid.best_locations(x, b, constraints.fixed_a(data))
        return data.unit * grid.distances(x, a, b)
    moments = next(law_moments(data, law))
    best = data.origin + data.unit * data.mean - theta2 * law.mean
    theta1 = best if constraints.theta1 is None else np.full(len(theta2), constraints.theta1)
    return np.square([quadratic_distance(moments, law, *theta) for theta in np.c_[theta1, theta2]])
