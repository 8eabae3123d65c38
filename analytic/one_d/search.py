"""The least W1 over b > 0, by cutting planes with Newton steps.

A polygon always holds every minimiser. Each reading cuts it, so the search converges whether or
not the objective is smooth, and its lower bound lets a hopeless sign of θ2 be dropped early.
"""

import math

from analytic.one_d.blocks import MASS, X_HIGH, X_LOW, Blocks
from analytic.one_d.kinks import nearby_kink
from analytic.one_d.polygon import Point, Polygon
from analytic.one_d.reading import Reading

# The sign conditions count as met within this, with h(Z) scaled to a mean deviation near 1.
RESIDUAL = 1e-12
# Beyond this many blocks, readings look inside the runs they need and keep nothing.
_MOST_BLOCKS = 2**18
# Enough to halve both sides of the polygon across the whole range of floating point.
_MOST_STEPS = 6000


class Search:
    """Call `step` until `finished`. With `fixed_a`, only b is free."""

    def __init__(self, blocks: Blocks, fixed_a: float | None) -> None:
        self.blocks, self.fixed_a = blocks, fixed_a
        self.region = _first_region(blocks, fixed_a)
        self.lower, self.upper = 0.0, math.inf
        self.best: Reading | None = None
        self.gradient = (math.inf, math.inf)
        self.finished = False
        self._size, self._next = self.region.size_and_centre()
        self._size_when_pruned = self._size
        self._exact = blocks.length == 1
        self._visited: set[Point] = set()
        self._took_newton_step = False

    def step(self) -> None:
        reading = self.blocks.read(self._next, exactly=self._exact)
        gradient, one_way = reading.least_subgradient(free_a=self.fixed_a is None)
        heights = self.region.heights(gradient, reading.point)
        self.lower = max(self.lower, reading.value + min(heights))
        self.upper = min(self.upper, reading.value + reading.slack)
        residual, earlier = math.hypot(*gradient), math.hypot(*self.gradient)
        if reading.slack > 0.4 * max(heights) and reading.slack:
            self._look_closer()
            return
        if not reading.slack and residual < earlier:
            self.best, self.gradient = reading, gradient
        self._visited.add(reading.point)
        region = self.region.cut(gradient, reading.point, reading.slack)
        if (residual <= RESIDUAL and not reading.slack) or not region.vertices:
            self.finished = True
            return
        self.region, before = region, self._size
        self._size, self._next = region.size_and_centre()
        # Newton steps go on only while they pay, and a poor cut is followed by a central one.
        promising = residual < earlier / 2 or not self._took_newton_step
        newton = promising and not reading.slack and reading.newton_step(gradient, one_way=one_way)
        self._took_newton_step = bool(newton and self._is_new(newton) and region.contains(newton))
        if newton and self._took_newton_step:
            self._next = newton
        elif self._size < 0.8 * before and not reading.slack:
            kink = nearby_kink(
                self.blocks.sample, self.blocks.law, region, self._next, self.fixed_a
            )
            self._next = kink if kink and self._is_new(kink) else self._next
        if not self._is_new(self._next) or len(self._visited) > _MOST_STEPS:
            self._stall(reading.point)
        elif len(self.blocks) > 4096 and self._size < self._size_when_pruned / 32:
            self._prune()

    def _is_new(self, point: Point) -> bool:
        return point[1] > 0 and point not in self._visited

    def _prune(self) -> None:
        self.blocks, self._size_when_pruned = self.blocks.without_settled(self.region), self._size

    def _look_closer(self) -> None:
        self._prune()
        if self.blocks.size_when_split() <= _MOST_BLOCKS:
            self.blocks = self.blocks.split()
            self._exact = self.blocks.length == 1
        else:
            self._exact = True

    def _stall(self, last: Point) -> None:
        """Floating point has no new point to offer. The residuals say how close the best is."""
        self.finished = self.best is not None
        self._next, self._exact = last, True


def _first_region(blocks: Blocks, fixed_a: float | None) -> Polygon:
    """The optimum is no further than a constant is, so it lies within twice that of the constant."""
    law, sample, rows = blocks.law, blocks.sample, blocks.rows
    centre = float(sample.values[sample.rank(0.5)]) if fixed_a is None else fixed_a
    reach = 2 * float(rows[MASS] @ abs(rows[[X_LOW, X_HIGH]] - centre).max(axis=0))
    if fixed_a is not None:
        return Polygon([(centre, 0.0), (centre, reach / law.mean_distance(0.0))])
    b = reach / law.mean_distance(law.median)
    top = centre - b * law.mean
    return Polygon(
        [(centre - reach, 0.0), (centre + reach, 0.0), (top + reach, b), (top - reach, b)]
    )
