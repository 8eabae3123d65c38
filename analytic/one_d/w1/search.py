"""The least W1 over b > 0, by cutting planes with Newton steps.

A polygon always holds every minimiser. Each reading cuts it, so the search converges whether or
not the objective is smooth, and its lower bound lets a hopeless sign of θ2 be dropped early.
"""

import math

from analytic.arrays import EPS
from analytic.one_d.w1.blocks import Blocks
from analytic.one_d.w1.curves import Curves
from analytic.one_d.w1.polygon import Point, Polygon
from analytic.one_d.w1.reading import Reading

# The sign conditions count as met within this, with h(Z) scaled to a mean deviation near 1.
RESIDUAL = 1e-12
# Enough to halve both sides of the polygon across the whole range of floating point.
_MOST_STEPS = 6000

Objective = Blocks | Curves


class Search:
    """Call `step` until `finished`. With `fixed_a`, only b is free.

    `certain` holds every minimiser. `region` is cut more boldly, and the work is done in it. A
    zero subgradient proves a point optimal however it was found; if the bold cuts lose the
    optimum, the search starts again from `certain`, without them.
    """

    def __init__(self, objective: Objective, median: float, fixed_a: float | None) -> None:
        self.fixed_a = fixed_a
        self.certain = _first_region(objective, median, fixed_a)
        self.lower, self.upper = 0.0, math.inf
        self.best: Reading | None = None
        self.gradient = (math.inf, math.inf)
        self.finished = False
        self._whole = objective
        self._start(bold=True)

    def _start(self, *, bold: bool) -> None:
        self.objective, self.region, self._bold = self._whole, self.certain, bold
        self._size, self._next = self.region.size_and_centre()
        self._size_when_pruned, self._first_extent = self._size, self.region.extent()
        self._visited: set[Point] = set()
        self._exactly = self._took_newton_step = False

    def step(self) -> None:
        reading = self.objective.read(self._next, exactly=self._exactly)
        gradient, one_way = reading.least_subgradient(free_a=self.fixed_a is None)
        residual, earlier, exact = (
            math.hypot(*gradient),
            math.hypot(*self.gradient),
            not reading.slack,
        )
        if exact and residual < earlier:
            self.best, self.gradient = reading, gradient
        reach = max(self.region.heights(gradient, reading.point))
        blurred = (
            not exact
            and max(reading.likely_slack, 0 if self._bold else reading.slack) >= 0.4 * reach
        )
        self._visited.add(reading.point)
        if exact and residual <= RESIDUAL + reading.rounding:
            self.lower = self.upper = reading.value
            self.finished = True
        elif not self._cut(reading, gradient):
            self._stall(reading.point)
        elif blurred:
            self._look_closer()
        else:
            # Newton steps go on only while they pay.
            promising = exact and (residual < earlier / 2 or not self._took_newton_step)
            self._move(
                reading.newton_step(gradient, one_way=one_way) if promising else None, reading
            )

    def _cut(self, reading: Reading, gradient: Point) -> bool:
        """Apply what a reading shows, unless rounding would leave nothing."""
        point = reading.point
        slack = min(reading.slack, reading.likely_slack) if self._bold else reading.slack
        self.lower = max(self.lower, reading.value + min(self.certain.heights(gradient, point)))
        self.upper = min(self.upper, reading.value + reading.slack)
        certain = self.certain.cut(gradient, point, reading.slack)
        same = self.region is self.certain and slack == reading.slack
        region = certain if same else self.region.cut(gradient, point, slack)
        if region.vertices and certain.vertices:
            self.certain, self.region = certain, region
        return self.region is region

    def _move(self, newton: Point | None, last: Reading) -> None:
        region, before = self.region, self._size
        self._size, self._next = region.size_and_centre()
        self._took_newton_step = False
        if newton and self._is_new(newton) and region.contains(newton):
            self._next, self._took_newton_step = newton, True
        # After a poor cut the centre itself is next, which guarantees progress.
        elif self._size < 0.8 * before and not last.slack:
            kink = self.objective.kink(region, self._next, self.fixed_a)
            self._next = kink if kink and self._is_new(kink) else self._next
        if not self._is_new(self._next) or len(self._visited) > _MOST_STEPS:
            self._stall(last.point)
        elif self._size < self._size_when_pruned / 32:
            self.objective, self._size_when_pruned = self.objective.pruned(region), self._size

    def _is_new(self, point: Point) -> bool:
        return point[1] > 0 and point not in self._visited

    def _look_closer(self) -> None:
        """The gradient at the centre is lost in the blur of the runs."""
        sharper = self.objective.refined(self.region, self._next)
        if sharper is None:
            self._exactly = True
        else:
            self.objective, self._size_when_pruned = sharper, self._size

    def _stall(self, last: Point) -> None:
        """Floating point has no new point to offer. The residuals say how close the best is."""
        if self.region is not self.certain and self._bold:
            self._start(bold=False)
        elif self.certain.extent() < self._first_extent / 16:
            # Cuts made far out, as after an outlier, were rounded coarsely. Undo that much of them.
            margin = 64 * EPS * self._first_extent
            self.certain = self.certain.box(margin * (self.fixed_a is None), margin)
            self._start(bold=False)
        else:
            self.finished = self.best is not None
            self._next, self._exactly = last, True


def _first_region(objective: Objective, median: float, fixed_a: float | None) -> Polygon:
    """The optimum is as near the data as a constant is, so it is within twice that of it."""
    law, centre = objective.law, median if fixed_a is None else fixed_a
    reach = 2 * objective.distance_bound(centre)
    if fixed_a is not None:
        return Polygon([(centre, 0.0), (centre, reach / law.mean_distance(0.0))])
    b = reach / law.mean_distance(law.median)
    top = centre - b * law.mean
    return Polygon(
        [(centre - reach, 0.0), (centre + reach, 0.0), (top + reach, b), (top - reach, b)]
    )
