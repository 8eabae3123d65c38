"""`solve1d`: check the arguments, and hand each sample to the solver for its order."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from numbers import Real
from typing import Any

from analytic.inputs import LARGEST_VALUE, checked_order
from analytic.laws.family import Family
from analytic.laws.table import Table
from analytic.one_d.data import Data, data_sets, for_each
from analytic.one_d.fit import Fit
from analytic.one_d.free.family import Bounds, FreeFamily, checked_family, require_bounded_names
from analytic.one_d.free.search import best_parameters
from analytic.one_d.inference.evidence import Evidence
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
    bounds: Bounds | None = None,
    progress: bool = True,
) -> Fit:
    """The generator θ1 + θ2·h(Z) with the least Wasserstein-q distance to the data.

    It minimises ∫|Q_X(u) − Q_G(u)|^q du over both signs of θ2, exactly for the sample as given.

    Args:
        data: n numbers, as a list, an array, a pandas object, a tensor or a Dask array; a matrix
            with `axis`; the path of a file, or several; or a SciPy distribution.
        h: An activation's name, a formula in z, a SymPy expression or a vectorised callable.
            A formula may have the free parameters theta3 to theta6, which are fitted too.
        q: The order, 1 or 2.
        weights: One non-negative weight for each value. They need not add up to 1.
        latent: The law of Z: "normal", "uniform" (on 0 to 1) or a continuous SciPy distribution.
        axis: The axis along which a matrix's samples run. With 0, each column is fitted.
        theta1: Hold θ1 at this value.
        sign: Allow only θ2 ≥ 0 (with 1) or only θ2 ≤ 0 (with -1).
        bounds: Limits on free parameters, such as {"theta3": (0, None)}.
        progress: Show a progress bar if data that is streamed takes over a second.

    Example:
        >>> fit = solve1d([-1, 1])
        >>> round(fit.theta2**2, 12) == round(2 / math.pi, 12)
        True
    """
    q = checked_order(q)
    constraints = checked_constraints(theta1, sign)
    family = checked_family(h, latent, q, bounds)
    require_bounded_names(bounds, [family])
    return fit_sets(
        data_sets(data, weights, axis, q, progress), family, q, constraints, axis, progress
    )


def fit_sets(
    sets: Iterator[Data],
    family: Family | FreeFamily,
    q: int,
    constraints: Constraints,
    axis: int | None,
    progress: bool = False,
) -> Fit:
    """`solve1d`, on arguments that have been checked."""
    if isinstance(family, FreeFamily):
        if axis is not None:
            raise ValueError("with free parameters each sample has its own h; fit them one by one")
        (data,) = sets
        with data.watched(progress):
            return _with_free_parameters(data, family, q, constraints)
    solve = _quadratic if q == 2 else _absolute
    solved = for_each(lambda data: solve(data, family.table, constraints), sets, axis, progress)
    optima, evidence = zip(*solved, strict=True)
    return Fit.from_optima(optima, evidence[0].n, q, family, constraints, axis, evidence)


def _with_free_parameters(data: Data, family: FreeFamily, q: int, constraints: Constraints) -> Fit:
    @cache
    def solved(plain: Family) -> Fit:
        return fit_sets(iter([data]), plain, q, constraints, None)

    found = best_parameters(
        data.whole_law(), family, q, constraints, lambda plain: solved(plain).distance
    )
    fit = solved(found.family)
    return replace(fit, unique=fit.unique and found.unique, free=found.parameters)


def checked_constraints(theta1: Any, sign: Any) -> Constraints:
    if theta1 is not None and not (
        isinstance(theta1, Real) and abs(float(theta1)) <= LARGEST_VALUE
    ):
        raise ValueError(f"theta1 must be one finite number, not {theta1!r}")
    if sign not in (None, 1, -1):
        raise ValueError(f"sign must be 1 or -1, or None for the better of the two, not {sign!r}")
    return Constraints(None if theta1 is None else float(theta1), (int(sign),) if sign else (1, -1))


def _quadratic(data: Data, law: Table, constraints: Constraints) -> tuple[Optimum, Evidence]:
    optimum, moments = solve_quadratic(data.moments(law), law, constraints)
    return optimum, data.evidence(moments.sample)


def _absolute(data: Data, law: Table, constraints: Constraints) -> tuple[Optimum, Evidence]:
    optimum, kept = data.absolute_optimum(law, constraints)
    if law.variance < math.inf and data.finite_order == 2:
        moments = next(data.moments(law))
        distance = quadratic_distance(moments, law, optimum.theta1, optimum.theta2)
        optimum = optimum._replace(variance_explained=variance_explained(moments, distance))
        kept = moments.sample
    return optimum, data.evidence(kept)
