"""`solve1d`: check the arguments, and hand each sample to the solver for its order."""

import math
from numbers import Real
from typing import Any

from analytic.arrays import Numbers
from analytic.inputs import LARGEST_VALUE, checked_order, samples_of, solve_each
from analytic.laws.family import resolve_family
from analytic.laws.sorting import sort_sample
from analytic.laws.table import Table
from analytic.one_d.absolute import solve_absolute
from analytic.one_d.fit import Fit
from analytic.one_d.moments import data_moments, sample_moments
from analytic.one_d.problem import Constraints, Optimum
from analytic.one_d.quadratic import quadratic_distance, solve_quadratic, variance_explained


def solve1d(
    data: Any,
    h: Any = "identity",
    q: int = 2,
    *,
    weights: Any = None,
    latent: Any = "normal",
    axis: int | None = None,
    theta1: float | None = None,
    sign: int | None = None,
) -> Fit:
    """The generator θ1 + θ2·h(Z) with the least Wasserstein-q distance to the data.

    It minimises ∫|Q_X(u) − Q_G(u)|^q du over both signs of θ2, exactly for the sample as given.

    Args:
        data: n numbers, as a list, an array, a pandas object or a tensor; a matrix with `axis`.
        h: An activation's name, a formula in z, a SymPy expression or a vectorised callable.
        q: The order, 1 or 2.
        weights: One non-negative weight for each value. They need not add up to 1.
        latent: The law of Z: "normal", "uniform" (on 0 to 1) or a continuous SciPy distribution.
        axis: The axis along which a matrix's samples run. With 0, each column is fitted.
        theta1: Hold θ1 at this value.
        sign: Allow only θ2 ≥ 0 (with 1) or only θ2 ≤ 0 (with -1).

    Example:
        >>> fit = solve1d([-1, 1])
        >>> round(fit.theta2**2, 12) == round(2 / math.pi, 12)
        True
    """
    q = checked_order(q)
    constraints = _constraints(theta1, sign)
    family = resolve_family(h, latent)
    family.require_moment(q)
    solve = _quadratic if q == 2 else _absolute
    samples = samples_of(data, weights, axis)
    optima = solve_each(lambda x, w: solve(x, w, family.table, constraints), samples, axis)
    return Fit.from_optima(optima, len(samples[0][0]), q, family, constraints, axis)


def _constraints(theta1: Any, sign: Any) -> Constraints:
    if theta1 is not None and not (
        isinstance(theta1, Real) and abs(float(theta1)) <= LARGEST_VALUE
    ):
        raise ValueError(f"theta1 must be one finite number, not {theta1!r}")
    if sign not in (None, 1, -1):
        raise ValueError(f"sign must be 1 or -1, or None for the better of the two, not {sign!r}")
    return Constraints(None if theta1 is None else float(theta1), (int(sign),) if sign else (1, -1))


def _quadratic(data: Numbers, weights: Numbers | None, law: Table, limits: Constraints) -> Optimum:
    return solve_quadratic(data_moments(data, weights, law), law, limits)


def _absolute(data: Numbers, weights: Numbers | None, law: Table, limits: Constraints) -> Optimum:
    sample = sort_sample(data, weights)
    optimum = solve_absolute(sample, law, limits)
    if law.variance == math.inf:
        return optimum
    moments = next(sample_moments(sample, law))
    distance = quadratic_distance(moments, law, optimum.theta1, optimum.theta2)
    return optimum._replace(variance_explained=variance_explained(moments, distance))
