"""How often a random start is certified, beside what Theorem 1's bounds promise."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv

from analytic.arrays import Floats, Seed, chunks
from analytic.inputs import whole_number
from analytic.mixtures.centres import (
    distinct_centres,
    enclosing_radius,
    fraction,
    positive,
    spacings,
    uniform_in_ball,
)
from analytic.mixtures.certificate import DESCENT_MARGIN
from analytic.mixtures.constants import density_bound, dimension_failure, theorem1_constant
from analytic.mixtures.divergence import MP
from analytic.mixtures.matching import Matchings
from analytic.mixtures.reporting import promise
from analytic.progress import progress_bar
from analytic.text import line

MAX_STARTS = 10**8
_USUAL_STARTS, _FEWEST_STARTS = 20_000, 10
# By default the starts times the work of each stay below this, which is about a second.
_WORK = 3 * 10**8
_BATCH = 2**16


@dataclass(frozen=True)
class Proportion:
    """A count out of the starts, with its Clopper-Pearson interval."""

    count: int
    estimate: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.estimate:.4f} [{self.low:.4f}, {self.high:.4f}]"


@dataclass(frozen=True)
class Chance:
    """Only the intervals' lower ends bound the probability that descent succeeds."""

    starts: int
    ball: float
    confidence: float
    gap: Proportion
    cycle_mean: Proportion
    # Theorem 1's bounds on failure, as pairs of a name and a value. There are none if m < 3.
    failure_bounds: tuple[tuple[str, float], ...]

    def to_dict(self) -> dict[str, Any]:
        tests = {"gap": vars(self.gap).copy(), "cycle_mean": vars(self.cycle_mean).copy()}
        return {**vars(self), **tests, "failure_bounds": dict(self.failure_bounds)}

    def __str__(self) -> str:
        level = f"{100 * self.confidence:.6g}% interval"
        return "\n".join(
            [
                line(
                    "random starts", f"{self.starts}, uniform within {self.ball:.6g} of the origin"
                ),
                line("certified", f"{self.gap} by the gap ({level})"),
                line("", f"{self.cycle_mean} by the cycle mean"),
                *(line(f"{name} bound", promise(bound)) for name, bound in self.failure_bounds),
            ]
        )


def certified_probability(
    targets: Any,
    radius: float,
    *,
    ball: float | None = None,
    starts: int | None = None,
    confidence: float = 0.95,
    rng: Seed = None,
    progress: bool = False,
) -> Chance:
    """The probability that centres drawn uniformly from a ball about the origin are certified.

    The ball defaults to the least that holds the targets. `starts` defaults to 20,000, or fewer
    where those would take over about a second.
    """
    centres, radius = distinct_centres(targets, "targets"), positive(radius, "radius")
    n, m = centres.shape
    if n < 2:
        raise ValueError("with one mode every start is certified; give at least two targets")
    ball, confidence = enclosing_radius(centres, ball), fraction(confidence, "confidence")
    if starts is None:
        starts = min(_USUAL_STARTS, max(_WORK // (n * (n + 10) * (n + m + 10)), _FEWEST_STARTS))
    starts, generator = whole_number(starts, "starts", 1, MAX_STARTS), np.random.default_rng(rng)
    by_gap = by_cycle = 0
    with progress_bar(starts, "random starts", shown=progress) as bar:
        for part in chunks(starts, _batch_size(n, m)):
            count = part.stop - part.start
            matchings = Matchings(centres, ball * uniform_in_ball((count, n, m), generator))
            needed = DESCENT_MARGIN * radius + matchings.rounding
            by_gap += int((matchings.gaps() > needed).sum())
            by_cycle += int((matchings.cycle_means() > needed).sum())
            bar.update(count)
    gap, cycle_mean = (clopper_pearson(count, starts, confidence) for count in (by_gap, by_cycle))
    bounds = _failure_bounds(spacings(centres), m, n, radius)
    return Chance(starts, ball, confidence, gap, cycle_mean, bounds)


def clopper_pearson(count: int, total: int, confidence: float) -> Proportion:
    tail = (1 - confidence) / 2
    low = betaincinv(count, total - count + 1, tail) if count else 0
    high = betaincinv(count + 1, total - count, 1 - tail) if count < total else 1
    return Proportion(count, count / total, float(low), float(high))


def _batch_size(n: int, m: int) -> int:
    """Enough starts to fill the cache. A handful would make the inner loops short, and one not."""
    size = _BATCH // (n * max(n, m))
    return size if size >= 32 else 1


def _failure_bounds(
    distances: Floats, m: int, n: int, radius: float
) -> tuple[tuple[str, float], ...]:
    if dimension_failure(m):
        return ()
    general = theorem1_constant(m, n).failure_bound(radius, float(distances.min()))
    density = float(density_bound(MP, MP.mpf(m)))
    pairwise = n**2 * DESCENT_MARGIN * radius * density * float((1 / distances).sum())
    return (*general._asdict().items(), ("pairwise", min(pairwise, 1.0)))
