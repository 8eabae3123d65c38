"""The global optimum for q = 1, over both signs of θ2."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from analytic.laws.curve import Curve, DataLaw
from analytic.laws.sample import Sample
from analytic.laws.table import Table
from analytic.one_d.problem import CASES, Constraints, Optimum
from analytic.one_d.w1.blocks import Blocks
from analytic.one_d.w1.curves import Curves
from analytic.one_d.w1.polygon import Point
from analytic.one_d.w1.reading import Reading
from analytic.one_d.w1.search import RESIDUAL, Objective, Search

# A minimiser counts as unique if it cannot be moved by this share of θ2 at no cost.
_NUDGE = 1e-6


class _Branch(NamedTuple):
    """One sign of θ2, as b ≥ 0 against the law of (h(Z) − origin)/unit. The unit has that sign."""

    law: Table
    origin: float
    unit: float

    def point(self, sample: DataLaw, theta1: float, theta2: float) -> Point:
        a = (theta1 - sample.origin + theta2 * self.origin) / sample.unit
        return a, theta2 * self.unit / sample.unit

    def residuals(self, gradient: Point) -> tuple[float, float]:
        first, second = gradient
        return first + 0.0, self.unit * second + self.origin * first + 0.0


@lru_cache(maxsize=64)
def _branch(law: Table, sign: int, fixed: bool) -> _Branch:
    # With the heaviest atom at 0 and a power of two as the unit, θ1 lands exactly on a data value.
    origin = 0.0 if fixed else law.atoms[0][0] if law.atoms else law.median
    unit = math.ldexp(sign, math.frexp(law.mean_distance(origin))[1])
    return _Branch(law.rescaled(origin, unit), origin, unit)


def solve_absolute(sample: DataLaw, law: Table, constraints: Constraints) -> Optimum:
    """Minimise ∫|Q_X − θ1 − θ2·Q_h|, where ∫sign(e) = ∫sign(e)·Q_h = 0."""
    fixed = constraints.theta1 is not None
    fixed_a = constraints.fixed_a(sample)
    constant = sample.median if fixed_a is None else fixed_a
    mirrored = constraints.signs_mirror_each_other(law)
    branches = {
        sign: _branch(law, sign, fixed) for sign in constraints.signs[: 1 if mirrored else 2]
    }
    searches = {
        sign: Search(_objective(sample, branch.law), sample.median, fixed_a)
        for sign, branch in branches.items()
        if _spread_can_help(sample, branch.law, constant, fixed)
    }
    if not searches:
        distance = sample.unit * sample.mean_distance(constant)
        theta1 = (
            sample.origin + sample.unit * constant
            if constraints.theta1 is None
            else constraints.theta1
        )
        return Optimum(theta1, 0.0, distance, CASES[constraints.signs[0]], True, None, (0.0, 0.0))
    sign, tied = _race(searches, sample)
    search, (_, origin, unit) = searches[sign], branches[sign]
    assert search.best is not None
    a, b = search.best.point
    theta2 = sample.unit * b / unit
    theta1 = sample.origin + sample.unit * a - theta2 * origin
    return Optimum(
        theta1 if constraints.theta1 is None else constraints.theta1,
        theta2,
        sample.unit * max(search.best.value, 0.0),
        CASES[sign],
        unique=not (tied or mirrored or _can_slide(search)),
        residuals=branches[sign].residuals(search.gradient),
    )


def absolute_distance(sample: DataLaw, law: Table, theta1: float, theta2: float) -> float:
    """W1 between the sample and the generator θ1 + θ2·h(Z)."""
    if theta2 == 0:
        return sample.unit * sample.mean_distance((theta1 - sample.origin) / sample.unit)
    branch = _branch(law, 1 if theta2 > 0 else -1, False)
    reading = _objective(sample, branch.law).read(
        branch.point(sample, theta1, theta2), exactly=True
    )
    return sample.unit * max(reading.value, 0.0)


def measure_in_windows(
    windows: Iterable[Sample], law: Table, theta1: float, theta2: float, fixed: bool
) -> tuple[float, tuple[float, float]]:
    """W1 and the residuals at θ2 ≠ 0, from consecutive parts of a sample in one unit."""
    branch, whole = _branch(law, 1 if theta2 > 0 else -1, fixed), Reading((0, 0), np.zeros(3))
    for window in windows:
        whole.point, unit = branch.point(window, theta1, theta2), window.unit
        Blocks.covering(window, branch.law).add_to(whole, exactly=True)
        del window  # or it would be held while the next is read
    gradient, _ = whole.least_subgradient(free_a=not fixed)
    return unit * max(whole.value, 0.0), branch.residuals(gradient)


def _objective(sample: DataLaw, law: Table) -> Objective:
    return Curves(sample, law) if isinstance(sample, Curve) else Blocks.covering(sample, law)


def _spread_can_help(sample: DataLaw, law: Table, constant: float, fixed: bool) -> bool:
    """Whether the best constant is not strictly optimal: its slope in b is not positive."""
    below, through = sample.levels_around(constant)
    # On the values tied with the constant, σ turns from −1 to 1 at the level that costs least.
    turn = float(law.cdf(np.zeros(1))[0][0]) if fixed else below + through - 0.5
    levels = np.array([below, min(max(turn, below), through), through])
    areas = law.integral(levels) + law.mean * levels
    return bool(2 * areas @ [1, -1, 1] - law.mean <= RESIDUAL)


def _race(searches: dict[int, Search], sample: DataLaw) -> tuple[int, bool]:
    """Advance whichever sign could still be best. Returns the winner, and whether it is a tie."""
    while True:
        upper = min(search.upper for search in searches.values())
        # A lead that the input's own rounding could produce is a tie.
        tie = 2 * sample.rounding(upper) + 1e-13 * upper if upper < math.inf else 0.0
        alive = {sign: search for sign, search in searches.items() if search.lower <= upper + tie}
        running = [search for search in (alive or searches).values() if not search.finished]
        if not running:
            break
        min(running, key=lambda search: search.lower).step()
    values = {
        sign: search.best.value
        for sign, search in searches.items()
        if search.finished and search.best
    }
    winners = [sign for sign, value in values.items() if value <= min(values.values()) + tie]
    return winners[0], len(winners) > 1


def _can_slide(search: Search) -> bool:
    """Whether a nearby point is optimal too. It would have to keep a meeting where it is."""
    assert search.best is not None
    (a, b), (aa, ab, bb) = search.best.point, search.best.curvature.tolist()
    free_a = search.fixed_a is None
    if ((aa * bb - ab * ab) / (aa + bb) if free_a and aa else bb) > 1e-4:
        return False
    for t in set(search.best.contacts or [0.0]) if free_a else [0.0]:
        for step in _NUDGE * b / math.hypot(1, t), -_NUDGE * b / math.hypot(1, t):
            point = a - step * t, b + step
            if search.region.contains(point, margin=1e-6 * abs(step)):
                reading = search.objective.read(point, exactly=True)
                if math.hypot(*reading.least_subgradient(free_a=free_a)[0]) <= 10 * RESIDUAL:
                    return True
    return False
