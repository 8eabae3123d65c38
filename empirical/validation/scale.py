"""The unit of a numeric column, which must survive wild values, spikes, flags and constants."""

import math
from dataclasses import dataclass

import numpy as np

from analytic.arrays import EPS, Floats

# Values are clipped this many root mean squares from the median. Normal data loses 0.01% of its
# spread, and up to 1/16 of the values may be wild.
_CLIP = 4.0
# A mostly constant column is clipped no nearer than this many of its usual departures.
_LEAST_DEPARTURES = 3.0
# An extreme value is a code, such as −999, if it lies this many ranges from all the others.
_CODE_DISTANCE = 3.0
# How far from a whole number of steps a value on a lattice may lie, as float32 leaves it.
_OFF_LATTICE = 2e-3
_MOST_DECIMALS = 9
_FINEST_STEP = 1e-7  # as a share of the range
_FARTHEST = 1e60  # in units: a diverged generator must fail, not overflow


@dataclass(frozen=True)
class Scale:
    """Where a real column lies, and how widely.

    Attributes:
        centre: The median.
        unit: The standard deviation once outliers are clipped. A constant column has 0.
        reach: Where they are clipped, in units from the centre.
        step: The spacing of the lattice that the values lie on, such as 1 for counts, or else 0.
        rounding: Values that differ by no more than this are equal but for floating point.
    """

    centre: float
    unit: float
    reach: float
    step: float
    rounding: float

    @classmethod
    def of(cls, ordered: Floats) -> "Scale":
        """From sorted values without gaps."""
        if not len(ordered):
            return cls(0.0, 0.0, 1.0, 0.0, 0.0)
        bulk = _without_code(ordered)
        centre = float(bulk[len(bulk) // 2])
        rounding = precision(bulk) * abs(centre)
        largest = max(centre - bulk[0], bulk[-1] - centre)
        if largest <= rounding:
            return cls(centre, 0.0, 1.0, 0.0, rounding)
        offsets = (bulk - centre) / largest
        departures = np.sort(np.abs(offsets))
        unusual = departures[departures.searchsorted(rounding / largest, "right") :]
        reach = max(_clipping_point(departures), _LEAST_DEPARTURES * unusual[len(unusual) // 2])
        unit = float(offsets.clip(-reach, reach).std())
        step = _lattice_step(bulk, rounding)
        return cls(centre, unit * largest, reach / unit, step, rounding)

    def standard(self, values: Floats) -> Floats:
        """In units from the centre. Beside a constant there is only below, equal and above."""
        offsets = values - self.centre
        if not self.unit:
            return np.sign(offsets) * (np.abs(offsets) > self.rounding)
        with np.errstate(over="ignore"):
            offsets /= self.unit
        return offsets.clip(-_FARTHEST, _FARTHEST, out=offsets)

    def compressed(self, values: Floats) -> Floats:
        """As `standard`, but logarithmic beyond the reach, and 0 at a gap."""
        standard = self.standard(values)
        outside = np.flatnonzero(~(np.abs(standard) <= self.reach))
        far = standard[outside]
        far = np.copysign(self.reach + np.log1p(np.abs(far) - self.reach), far)
        standard[outside] = np.where(np.isnan(far), 0, far)
        return standard

    def restored(self, compressed: float) -> float:
        """The inverse of `compressed`."""
        beyond = max(abs(compressed) - self.reach, 0)
        offset = abs(compressed) - beyond + math.expm1(beyond)
        return float(self.centre + self.unit * math.copysign(offset, compressed))

    def on_lattice(self, values: Floats) -> Floats:
        return self.centre + self.step * np.rint((values - self.centre) / self.step)


def precision(values: Floats) -> float:
    """The relative error of a few operations on these values."""
    return 4 * float(np.finfo(np.float32).eps) if is_single(values) else 64 * EPS


def is_single(values: Floats) -> bool:
    """Whether the values were float32, to judge by a few. Whole numbers are exact in any type."""
    few = values[:: max(len(values) // 32, 1)]
    few = few[np.abs(few) < np.finfo(np.float32).max]
    return bool((few == few.astype(np.float32)).all() and (few != np.rint(few)).any())


def decimals(values: Floats) -> float:
    """How many decimal places the values were written with, to judge by a few."""
    few = values[:: max(len(values) // 32, 1)]
    few = few[np.abs(few) < 1e6]
    scaled = np.multiply.outer(10.0 ** np.arange(_MOST_DECIMALS), few)
    is_whole = (np.abs(scaled - np.rint(scaled)) <= 4 * EPS * np.abs(scaled)).all(axis=1)
    return float(is_whole.argmax()) if len(few) and is_whole.any() else math.inf


def _without_code(ordered: Floats) -> Floats:
    low = int(ordered.searchsorted(ordered[0], "right"))
    high = int(ordered.searchsorted(ordered[-1]))
    for rest, code in (ordered[low:], ordered[0]), (ordered[:high], ordered[-1]):
        if len(rest) > 20 and rest[0] < rest[len(rest) // 2] < rest[-1]:
            distance = min(abs(code - rest[0]), abs(code - rest[-1]))
            if distance > _CODE_DISTANCE * (rest[-1] - rest[0]):
                return rest
    return ordered


def _clipping_point(departures: Floats) -> float:
    """The largest c that is `_CLIP` root mean squares of the sorted departures clipped at c."""
    n, squares = len(departures), np.square(departures)
    room = n / _CLIP**2
    clipped = np.arange(math.ceil(room))
    kept = squares.cumsum()[n - 1 - clipped]
    candidates = kept / (room - clipped)
    consistent = candidates[candidates >= squares[n - 1 - clipped]]
    return math.sqrt(consistent[0]) if len(consistent) else 0.0


def _lattice_step(ordered: Floats, rounding: float) -> float:
    """Euclid's algorithm on the spacings. Without ties a lattice is too fine to matter."""
    spacings = np.diff(ordered)
    spacings = spacings[spacings > rounding]
    if not 0 < len(spacings) < len(ordered) - 1:
        return 0.0
    step, span = float(spacings.min()), float(ordered[-1] - ordered[0])
    while step > _FINEST_STEP * span:
        multiples = np.rint(spacings / step)
        rests = np.abs(spacings - step * multiples)
        rests = rests[rests > _OFF_LATTICE * step]
        if not len(rests):
            return span / float(multiples.sum())
        step = float(rests.min())
    return 0.0
