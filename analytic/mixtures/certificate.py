"""Whether W₁ descent from one given start is certain to find every mode."""

import math
from dataclasses import dataclass
from typing import Any

from analytic.arrays import Indices
from analytic.mixtures.centres import distinct_centres, frozen, matching_start, positive
from analytic.mixtures.matching import Matchings
from analytic.mixtures.reporting import finite
from analytic.text import line

# Margins, in mode radii, beyond which W₁ is the matching's cost, and descent keeps the matching.
FORMULA_MARGIN, DESCENT_MARGIN = 4, 6


@dataclass(frozen=True, eq=False)
class Certificate:
    """`start[assignment[i]]` is matched to `targets[i]`. A failed test means unknown."""

    assignment: Indices
    cost: float
    gap: float
    cycle_mean: float
    radius: float
    certified: bool  # the paper's test, on the gap
    cycle_certified: bool  # the stronger test, which passes whenever the paper's does

    @property
    def largest_radius(self) -> float:
        """Modes narrower than this pass the cycle-mean test."""
        return self.cycle_mean / DESCENT_MARGIN

    @property
    def largest_step(self) -> float:
        """The largest learning rate that the certificate covers, n·r."""
        return len(self.assignment) * self.radius

    def to_dict(self) -> dict[str, Any]:
        lengths = ("cost", "gap", "cycle_mean", "radius", "largest_radius", "largest_step")
        return {
            "certified": self.certified,
            "cycle_certified": self.cycle_certified,
            "assignment": self.assignment.tolist(),
            **{name: finite(getattr(self, name)) for name in lengths},
        }

    def __str__(self) -> str:
        def test(margin: float, passed: bool, name: str) -> str:
            relation = "above" if passed else "not above"
            return f"{margin:.6g}, {relation} 6r = {DESCENT_MARGIN * self.radius:.6g} ({name})"

        shown = " ".join(map(str, self.assignment[:20])) + " ..." * (len(self.assignment) > 20)
        verdict = (
            f"certified: with steps alpha <= {self.largest_step:.6g}, "
            "W1 descent ends within alpha/n of every mode"
            if self.cycle_certified
            else "not certified, which leaves the outcome unknown"
        )
        if not self.cycle_certified and self.cycle_mean > 0:
            verdict += f"; r below {self.largest_radius:.6g} would pass"
        return "\n".join(
            [
                line("assignment", f"{shown} (each mode's starting centre, from 0)"),
                line("mean distance", f"{self.cost:.6g}"),
                line("gap", test(self.gap, self.certified, "the paper's test")),
                line(
                    "cycle mean", test(self.cycle_mean, self.cycle_certified, "the stronger test")
                ),
                line("this start", verdict),
            ]
        )


def certify_descent(targets: Any, start: Any, radius: float) -> Certificate:
    """Test gap > 6r, where gap is the second-best matching's mean distance less the best's.

    `targets` and `start` are (n, m), for any m ≥ 1, and each mode lies within `radius` of its
    centre. The work is O(n³).

    Example:
        >>> certificate = certify_descent([0, 10], [9, 2], radius=0.5)
        >>> certificate.gap, certificate.certified, certificate.assignment.tolist()
        (7.0, True, [1, 0])
    """
    centres = distinct_centres(targets, "targets")
    start, radius = matching_start(start, centres), positive(radius, "radius")
    matchings = Matchings(centres, start[None])
    gap, cycle_mean = math.inf, math.inf
    if len(centres) > 1:
        gap = float(matchings.gaps()[0])
        cycle_mean = max(float(matchings.cycle_means()[0]), gap)
    needed = DESCENT_MARGIN * radius + float(matchings.rounding[0])
    assignment, cost = frozen(matchings.assignments[0]), float(matchings.costs[0])
    return Certificate(assignment, cost, gap, cycle_mean, radius, gap > needed, cycle_mean > needed)
