"""q = 1 for a stream: refine its outline until the generator passes between the groups.

A group on which e keeps one sign adds the same to the objective and its gradient as one atom at
its mean. Once that holds for every group with any spread, the atoms' optimum is the sample's.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from analytic.arrays import Floats
from analytic.laws.table import Table
from analytic.one_d.problem import Constraints, Optimum
from analytic.one_d.w1.runs import ROUNDING
from analytic.one_d.w1.solver import absolute_distance, measure_in_windows, solve_absolute
from analytic.streams import outline as budgets
from analytic.streams.outline import Outline, Outliner
from analytic.streams.windows import sorted_windows

_MOST_PASSES = 24
# Refining goes on while each pass leaves no more than this share of the values in doubt.
_PROGRESS = 0.8

# The generators (a, b), in the units of an outline's atoms, that it must be exact for.
Generators = Callable[[Outline], list[tuple[float, float]]]


def streamed_optimum(
    outliner: Outliner, start: Outline, law: Table, constraints: Constraints
) -> tuple[Optimum, bool]:
    """The optimum, and whether it is certain to be the sample's and not just an outline's."""
    mirrored = constraints.signs_mirror_each_other(law)
    signs = list(constraints.signs[: 1 if mirrored else 2])

    def contenders(outline: Outline) -> list[tuple[float, float]]:
        atoms = outline.summary.atoms
        # Without the origin, whose rounding could be coarser than the groups.
        bare, fixed_a = replace(atoms, origin=0.0, unit=1.0), constraints.fixed_a(atoms)
        optima = {sign: solve_absolute(bare, law, Constraints(fixed_a, (sign,))) for sign in signs}
        least = min(optimum.distance for optimum in optima.values())
        doubt = 2 * outline.summary.hidden_distance() + 4 * atoms.rounding(least) + 1e-12 * least
        signs[:] = [sign for sign in signs if optima[sign].distance <= least + doubt]
        return [(optima[sign].theta1, optima[sign].theta2) for sign in signs]

    outline, certain = _refined(outliner, start, law, contenders)
    left = constraints if mirrored else constraints._replace(signs=tuple(signs))
    return solve_absolute(outline.summary.atoms, law, left), certain


def measured_exactly(outliner: Outliner, law: Table, optimum: Optimum, fixed: bool) -> Optimum:
    """The sample's own distance and residuals, at the θ of an outline."""
    if not optimum.theta2:
        return optimum
    distance, residuals = measure_in_windows(sorted_windows(outliner), law, *optimum[:2], fixed)
    return optimum._replace(distance=distance, residuals=residuals)


def streamed_distance(
    outliner: Outliner, start: Outline, law: Table, theta1: float, theta2: float
) -> float:
    """W1 between the stream and the generator θ1 + θ2·h(Z)."""

    def given(outline: Outline) -> list[tuple[float, float]]:
        atoms = outline.summary.atoms
        return [((theta1 - atoms.origin) / atoms.unit, theta2 / atoms.unit)]

    outline, certain = _refined(outliner, start, law, given)
    if certain or not theta2:
        return absolute_distance(outline.summary.atoms, law, theta1, theta2)
    return measure_in_windows(sorted_windows(outliner), law, theta1, theta2, False)[0]


def _refined(
    outliner: Outliner, outline: Outline, law: Table, generators: Generators
) -> tuple[Outline, bool]:
    """It fails where the generator follows the data so closely that nearly every group meets it."""
    before = math.inf
    for _ in range(_MOST_PASSES):
        low, high, count = outline.extents(len(outliner.stream))
        clearance = np.min(
            [_clearance(outline, low, high, law, *g) for g in generators(outline)], 0
        )
        doubtful = float(count[(clearance <= 0) & (high > low)].sum())
        if outline.exact is not None:
            if not doubtful:
                return outline, True
            if doubtful > max(_PROGRESS * before, budgets.KEPT_VALUES):
                break
            before = doubtful
        parts = _parts(clearance, np.where(high > low, count, 0), doubtful, outliner.new_groups)
        del low, high, count, clearance
        outline = outliner.regrouped(outline, parts)
    return outline, False


def _clearance(
    outline: Outline, low: Floats, high: Floats, law: Table, a: float, b: float
) -> Floats:
    """How far e stays from 0 on each group, over how much it may change up to the next group."""
    levels = outline.summary.atoms.levels(np.arange(len(low) + 1))
    h = law.quantile(levels if b >= 0 else 1 - levels)
    generated, rounding = a + b * h, 4 * ROUNDING * (abs(a) + abs(b) * (1 + np.abs(h)))
    gap = np.maximum((generated - rounding)[:-1] - high, low - (generated + rounding)[1:])
    change = np.diff(generated) + np.maximum(np.r_[low[1:], high[-1]], high) - low
    with np.errstate(all="ignore"):
        return np.where(gap > 0, gap / np.abs(change), 0)


def _parts(clearance: Floats, spread_count: Floats, doubtful: float, new_groups: int) -> Floats:
    """Look inside the groups that the generator meets or nearly does, and join those far away."""
    # Groups whose parts add up to under 1.5 stay clear of the generator when they are joined.
    parts = 2 / np.maximum(clearance, 2)
    if doubtful > budgets.KEPT_VALUES:
        near = (clearance < 0.05) & (spread_count > 0)
        parts[near] = np.maximum(spread_count[near] * (new_groups / spread_count[near].sum()), 1)
        return parts
    # The optimum will move a little, so the nearest of the other groups are kept too.
    nearest = np.flatnonzero(spread_count)
    nearest = nearest[clearance[nearest].argsort(kind="stable")]
    room = min(max(8 * doubtful, budgets.KEPT_VALUES / 8), budgets.KEPT_VALUES)
    nearest = nearest[spread_count[nearest].cumsum() <= room]
    parts[nearest] = spread_count[nearest]
    return parts
