"""What a generator is held against, and the two samples as plain matrices for their distance."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from analytic.arrays import Floats, Numbers
from analytic.distances.cloud import Cloud

MOST_ROWS = 100_000  # that are sorted again and again
_REDRAWN_ROWS = 1024
_FARTHEST = 1e60

Redraw = Callable[[np.random.Generator], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Matrices:
    """The numeric columns in one shared unit, or each in its own if they were standardised."""

    real: Floats  # (n, d), with mean 0 and a mean variance of 1
    fake: Floats
    centre: Floats
    scales: Floats
    unit: float  # what a distance between these is multiplied by for the report

    @classmethod
    def of(cls, real: Sequence[Numbers], fake: Sequence[Numbers], standardise: bool) -> "Matrices":
        """From each side's columns, without gaps."""
        x, y = (np.array(columns, np.float64).T for columns in (real, fake))
        data = Cloud.of(x, "data")
        deviations = data.deviations()
        sigma = math.hypot(*deviations) / math.sqrt(data.d) or 1.0
        scales = np.where(standardise & (deviations > 0), deviations, sigma)
        for rows in x, y:
            with np.errstate(over="ignore"):
                rows -= data.centre
                rows /= scales
        # A diverged generator must fail, not overflow.
        y.clip(-_FARTHEST, _FARTHEST, out=y)
        return cls(x, y, data.centre, scales, 1.0 if standardise else sigma)

    @property
    def d(self) -> int:
        return len(self.centre)

    def restored(self, rows: Floats) -> Floats:
        return self.centre + self.scales * rows


class Doubt(NamedTuple):
    """The reference is not this sample's optimum, but might be that of the law behind it."""

    reason: str
    rows: Floats  # of the sample's optimum


@dataclass(frozen=True)
class Reference:
    """All figures and rows are in the units of `Matrices`.

    Attributes:
        kind: Of floor: "noise", "family" or "lipschitz".
        distance: From the generator to the data.
        rows: Samples of the nearest optimum. With none, the generator is held against the data.
        redraw: Gives a few rows of that optimum, and the same rows of a bootstrap sample's.
        narrow: The optimum is not determined in the own unit of a column narrower than this.
        lookalikes: By its cause, a known wrong answer that the generator is far nearer to.
    """

    kind: str
    description: str
    distance: float
    floor: float
    rows: Floats | None = None
    redraw: Redraw | None = None
    doubt: Doubt | None = None
    narrow: float = 0.0
    lookalikes: dict[str, str] = field(default_factory=dict)
    optimum: dict[str, Any] | None = None


def optimum_size(m: int, d: int) -> int:
    """Enough rows of an optimum that the generator's m are nearly all of the noise."""
    return max(m, min(4 * m + 4000, 2 * 10**7 // d))


def even_rows(fit: Any, count: int) -> Floats:
    """A 1-D fit's evenly spaced quantiles, which have less noise than draws."""
    return fit.ppf((np.arange(count) + 0.5) / count)[:, None]


def redrawing(ordered: Floats, fit: Any, refit: Callable[[Floats], Any]) -> Redraw:
    """`Reference.redraw` for a 1-D fit to this sorted sample."""
    n, size, rows = len(ordered), min(len(ordered), MOST_ROWS), even_rows(fit, _REDRAWN_ROWS)

    def redraw(rng: np.random.Generator) -> tuple[Floats, Floats]:
        moved = even_rows(refit(ordered[np.sort(rng.integers(n, size=size))]), _REDRAWN_ROWS)
        return rows, rows + caution(n) * math.sqrt(size / n) * (moved - rows)

    return redraw


def caution(n: int) -> float:
    """What to widen a bootstrap error by, since a small sample has not seen its own tails.

    The 6 is the least that held false alarms to 5% on lognormal samples of 40 and 300.
    """
    return 1 + 6 / math.sqrt(n)
