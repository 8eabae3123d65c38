"""The ways in which two samples differ along a direction, and what chance makes of each."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from analytic.arrays import Floats
from analytic.distances.cloud import normal_scores
from analytic.distances.coupling import Pieces, weighted_sum
from analytic.distances.directions import even_blocks

# The last axis of a contrast. The squares of LOCATION, SCALE and SHAPE add up to that of W2. SLOPE
# is the spread against normal quantiles, which heavy tails disturb less than they do SCALE.
DISTANCE, ABSOLUTE, LOCATION, SCALE, SLOPE, SHAPE = range(6)
REPLICATES = 99


def contrast(x: Floats, y: Floats, pieces: Iterable[Pieces], q: int) -> Floats:
    """W_q, W_1 and the differences in mean, spread and shape between sorted rows, as powers."""
    absolute, square = 0.0, 0.0
    for piece in pieces:
        gaps, mass = piece.gaps(x, y)
        absolute += weighted_sum(np.abs(gaps, out=gaps), mass)  # type: ignore[assignment]
        square += weighted_sum(np.square(gaps, out=gaps), mass)  # type: ignore[assignment]
    (x_mean, x_spread), (y_mean, y_spread) = _moments(x), _moments(y)
    shift, stretch = np.abs(x_mean - y_mean), (x_spread - y_spread) ** 2
    shape = np.maximum(square - shift**2 - stretch, 0)
    slope = np.square(x @ normal_scores(x.shape[-1]) - y @ normal_scores(y.shape[-1]))
    powers = square if q == 2 else absolute, absolute, shift**q, stretch, slope, shape
    return np.stack(powers, axis=-1)


def rooted(powers: Floats, q: int) -> Floats:
    """A mean of contrasts over directions, as distances."""
    return powers ** (1 / np.array([q, 1, q, 2, 2, 2]))


def even_directions(d: int, rng: np.random.Generator) -> Floats:
    """Whole orthogonal frames where they fit, since they measure a shift exactly."""
    if d <= 3:
        return even_blocks(1, (1, 16, 32)[d - 1], d, rng)
    return even_blocks(math.ceil(48 / d), min(d, 256), d, rng)


def _moments(rows: Floats) -> tuple[Floats, Floats]:
    mean = rows.mean(axis=-1)
    square = np.einsum("...i,...i", rows, rows) / rows.shape[-1]
    return mean, np.sqrt(np.maximum(square - mean**2, 0))


class Doubt(NamedTuple):
    """The reference is not this sample's optimum, but might be that of the law behind it."""

    reason: str
    observed: Floats  # the generator against the sample's optimum


@dataclass(frozen=True)
class Reference:
    """A generator beside what it should be, in the data's standard deviations."""

    kind: str  # of floor
    description: str
    distance: float  # to the data
    floor: float
    observed: Floats  # a contrast: the generator against the reference
    sampling: Floats  # in each row, the same for a generator that is the reference
    # The same for a generator that is right for the law behind the data. It is slow to simulate.
    simulate: Callable[[], Floats]
    # The standard error of a mean, from sampling alone and with the data's own error.
    margins: tuple[float, float]
    rows: Floats  # samples of the reference
    most_noise: float = math.inf
    doubt: Doubt | None = None
    # By the name of a check, a known wrong answer that the generator is far nearer to.
    lookalikes: dict[str, str] = field(default_factory=dict)
    optimum: dict[str, Any] | None = None

    @cached_property
    def chance(self) -> Floats:
        return self.simulate()


def caution(n: int) -> float:
    """What to widen a bootstrap error by, since a small sample has not seen its own tails."""
    return 1 + 6 / math.sqrt(n)
