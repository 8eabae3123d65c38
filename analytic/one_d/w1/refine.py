"""q = 1 for a stream: refine its outline until the generator passes between the groups.

A group on which e keeps one sign adds the same to the objective and its gradient as one atom at
its mean. Once that holds for every group with any spread, the atoms' optimum is the sample's.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from analytic.laws.table import Table
from analytic.one_d.problem import Constraints, Optimum
from analytic.one_d.w1.clearance import Clearance
from analytic.one_d.w1.polygon import Point
from analytic.one_d.w1.solver import absolute_distance, measure_in_windows, solve_absolute
from analytic.streams.binning import Bins
from analytic.streams.outline import Outline
from analytic.streams.outliner import Outliner
from analytic.streams.windows import sorted_windows

_MOST_PASSES = 24
# Refining goes on while each pass leaves no more than this share of the values in doubt.
_PROGRESS = 0.8

# The generators (a, b), in the units of an outline's atoms, that it must be exact for.
Generators = Callable[[Outline], list[Point]]


def streamed_optimum(
    outliner: Outliner, start: Bins | Outline, law: Table, constraints: Constraints
) -> tuple[Optimum, bool]:
    """The optimum, and whether it is certain to be the sample's and not just an outline's."""
    mirrored = constraints.signs_mirror_each_other(law)
    signs = list(constraints.signs[: 1 if mirrored else 2])

    def contenders(outline: Outline) -> list[Point]:
        atoms = outline.atoms
        # Without the origin, whose rounding could be coarser than the groups.
        bare, fixed_a = replace(atoms, origin=0.0, unit=1.0), constraints.fixed_a(atoms)
        optima = {sign: solve_absolute(bare, law, Constraints(fixed_a, (sign,))) for sign in signs}
        least = min(optimum.distance for optimum in optima.values())
        doubt = 2 * outline.summary.hidden_distance() + 4 * atoms.rounding(least) + 1e-12 * least
        signs[:] = [sign for sign in signs if optima[sign].distance <= least + doubt]
        return [(optima[sign].theta1, optima[sign].theta2) for sign in signs]

    outline, certain = _refined(outliner, start, law, contenders)
    left = constraints if mirrored else constraints._replace(signs=tuple(signs))
    return solve_absolute(outline.atoms, law, left), certain


def measured_exactly(outliner: Outliner, law: Table, optimum: Optimum, fixed: bool) -> Optimum:
    """The sample's own distance and residuals, at the θ of an outline."""
    if not optimum.theta2:
        return optimum
    distance, residuals = measure_in_windows(sorted_windows(outliner), law, *optimum[:2], fixed)
    return optimum._replace(distance=distance, residuals=residuals)


def streamed_distance(
    outliner: Outliner, start: Bins | Outline, law: Table, theta1: float, theta2: float
) -> float:
    """W1 between the stream and the generator θ1 + θ2·h(Z)."""

    def given(outline: Outline) -> list[Point]:
        atoms = outline.atoms
        return [((theta1 - atoms.origin) / atoms.unit, theta2 / atoms.unit)]

    outline, certain = _refined(outliner, start, law, given)
    if certain or not theta2:
        return absolute_distance(outline.atoms, law, theta1, theta2)
    return measure_in_windows(sorted_windows(outliner), law, theta1, theta2, False)[0]


def _refined(
    outliner: Outliner, start: Bins | Outline, law: Table, generators: Generators
) -> tuple[Outline, bool]:
    """It fails where the generator follows the data so closely that nearly every group meets it."""
    outline, before = outliner.opened(start), math.inf
    for passes in range(_MOST_PASSES):
        clearance = Clearance(outline, law, generators(outline))
        doubtful = clearance.doubtful
        if not doubtful:
            return outline, True
        if doubtful > max(_PROGRESS * before, outliner.new_groups):
            break
        # Bins only guess at their counts, and may hold nothing but ties.
        before = doubtful if passes else math.inf
        regrouping = clearance.regrouping(outliner.new_groups)
        # Each of these is tens of megabytes, and goes before the next comes.
        del clearance
        request = outliner.recut(outline, *regrouping)
        del outline, regrouping
        outline = outliner.between(*request)
        del request
    return outline, False
