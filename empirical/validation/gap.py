"""The gap: the worst view, beyond what chance gives for the worst of so many."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from analytic.arrays import Floats
from empirical.validation.views.view import View

# The chance that a correct generator is beyond noise in any column, and again in any learnt view.
# It is shared equally among their measures. A failure must also be beyond the tolerance.
FALSE_ALARMS = 0.01
# More than are ever learnt, apart from classes. A fixed count keeps a limit from depending on
# which views the rows happened to suggest.
_LEARNT_MEASURES = 24
_INTERVAL = 1.96  # standard errors to each end of a 95% interval
_POWER = 1.64  # standard errors beyond a threshold at which it is passed 95 times in 100
_USUAL = 0.05


@dataclass(frozen=True)
class Drift:
    """How far the data's own noise moves a family's optimum, in each of some bootstrap samples."""

    columns: Mapping[int, Floats]  # by position: (samples, measures)
    rows: Floats  # (samples,): the root mean square move of a row, which bounds any projection's

    def added_to(self, view: View, tolerance: float) -> View:
        if view.kind in ("column", "tail"):
            moves = self.columns[view.variables[0].position]
        elif view.kind == "projection":
            moves = self.rows[:, None]
        else:
            # After a blur of σ, total variation is at most W₁/(σ√(2π)).
            moves = self.rows[:, None] / (tolerance * math.sqrt(2 * math.pi))
        return replace(view, difference=view.difference.widened(moves))


@dataclass(frozen=True)
class Judged:
    """A view, with the share of the false alarms that each of its measures may raise."""

    view: View
    level: float
    tolerance: float

    @cached_property
    def _beyond(self) -> Floats:
        return self.view.difference.beyond(self.level)

    @cached_property
    def size(self) -> float:
        return float(self._beyond.max())

    @cached_property
    def fails(self) -> bool:
        return bool((self._beyond - self.view.difference.stderr).max() > self.tolerance)

    @cached_property
    def _counted(self) -> np.typing.NDArray[np.bool_]:
        """A noisy measure counts only beyond chance. A column's W₁ always does."""
        counted = self._beyond > 0
        counted[0] |= self.view.kind == "column"
        return counted

    @cached_property
    def estimate(self) -> float:
        """The distance with the mean of chance taken out, where `size` takes out its limit."""
        sizes = self.view.difference.unbiased / np.where(
            self._beyond > 0, 1, max(self.view.slack, 1)
        )
        return float((sizes * self._counted).max())

    @property
    def interval(self) -> tuple[float, float]:
        margins = _INTERVAL * self.view.difference.stderr
        high = (self.view.difference.unbiased + margins) * self._counted
        return float(max((self._beyond - margins).max(), 0)), float(high.max())

    @property
    def observed(self) -> float:
        return float(self.view.difference.observed[self._beyond.argmax()])

    @property
    def noise(self) -> float:
        return float(self.view.difference.limit(self.level)[self._beyond.argmax()])

    @property
    def usual_noise(self) -> float:
        """What W₁ or total variation stays below 95 times in 100."""
        return float(self.view.difference.limit(_USUAL)[0]) / self.view.slack

    @property
    def resolution(self) -> float:
        """The W₁ or total variation that this view would fail 95 times in 100."""
        difference = self.view.difference
        error = float(difference.stderr[0])
        threshold = math.hypot(self.tolerance + error, difference.limit(self.level)[0])
        return (threshold + _POWER * error) / max(self.view.slack, 1)


@dataclass(frozen=True)
class Gap:
    """All views, worst first, and the verdict that they give."""

    views: tuple[Judged, ...]
    verdict: str
    reason: str
    growth: float = 1.0  # how many times as many samples an inconclusive verdict needs

    @classmethod
    def of(cls, views: list[View], tolerance: float, drift: Drift | None = None) -> "Gap":
        views = [drift.added_to(view, tolerance) for view in views] if drift else views
        fixed = [view for view in views if view.kind in ("column", "tail")]
        # A view's three transport measures rise and fall together, and count as two.
        fixed_level = FALSE_ALARMS / max(sum(min(len(v.difference.mean), 2) for v in fixed), 1)
        learnt_level = FALSE_ALARMS / (_LEARNT_MEASURES + sum(v.group is not None for v in views))
        judged = [
            Judged(v, fixed_level if v.kind in ("column", "tail") else learnt_level, tolerance)
            for v in views
        ]
        judged.sort(key=lambda one: (-one.size, -one.estimate, one.view.kind != "column"))
        return cls(tuple(judged), *_verdict(judged, tolerance))

    @property
    def size(self) -> float:
        return self.views[0].size if self.views else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        lows, highs = zip((0.0, 0.0), *(view.interval for view in self.views), strict=True)
        return max(lows), max(highs)

    def resolution(self) -> dict[str, float]:
        """The least fault that would have failed, in the noisiest column and for a critic."""
        sizes = {
            name: [one.resolution for one in self.views if one.view.kind == kind]
            for name, kind in (("column", "column"), ("joint", "score"))
        }
        return {
            name: (max if name == "column" else min)(found)
            for name, found in sizes.items()
            if found
        }

    @cached_property
    def by_column(self) -> dict[str, Judged]:
        """Each column's own worst view."""
        own = [one for one in self.views if one.view.kind in ("column", "tail")]
        return {one.view.variables[0].column: one for one in reversed(own)}


def _verdict(judged: list[Judged], tolerance: float) -> tuple[str, str, float]:
    if any(one.fails for one in judged):
        return "fail", f"the gap is beyond the tolerance of {tolerance:g}", 1.0
    noise = max((one.usual_noise for one in judged if one.view.kind == "column"), default=1e3)
    # Twice what would just do, so that the answer is not inconclusive again.
    growth = min(max(2 * (noise / tolerance) ** 2, 2), 1e6)
    if noise > tolerance:
        reason = f"with so few samples, noise hides a gap of the tolerance, {tolerance:g}"
        return "inconclusive", reason, growth
    if unsure := [one for one in judged if one.estimate > tolerance]:
        worst = max(unsure, key=lambda one: one.estimate)
        room = max(worst.estimate - tolerance, tolerance / 4)
        reason = (
            f"noise leaves open which side of the tolerance of {tolerance:g} the gap is on: it is "
            f"about {worst.estimate:.2g} in {worst.view.name}"
        )
        return "inconclusive", reason, max(growth, min((worst.noise / room) ** 2, 100))
    return "pass", f"the gap is within the tolerance of {tolerance:g}", 1.0
