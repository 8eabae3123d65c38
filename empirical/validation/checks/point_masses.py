"""Point masses, such as a spike at zero, that a generator loses or invents."""

import numpy as np

from analytic.arrays import Floats
from empirical.validation.checks.evidence import Evidence
from empirical.validation.checks.support import MOVED, SHARPNESS
from empirical.validation.findings import Finding
from empirical.validation.variables import Number

FALSE_ALARMS = 0.002  # for each of the two tests
_KEPT_MASS = 0.5  # a point mass is lost with less than this share of its weight
# Rounding makes masses of like weight side by side. An invented one is this many times heavier.
_STANDS_OUT = 5.0


def check_point_masses(evidence: Evidence, rng: np.random.Generator) -> list[Finding]:
    """A point mass holds more than the tolerance's share. It may move by the tolerance too."""
    numbers = [n for n in evidence.samples.numbers if n.scale.unit and len(n.ordered_fake)]
    if evidence.has_family or not numbers:
        return []
    # A column has at most 1/tolerance such masses.
    level = FALSE_ALARMS * evidence.samples.tolerance / len(numbers)
    found = (_lost(evidence, n, level) or _invented(evidence, n, level) for n in numbers)
    return [finding for finding in found if finding]


def _lost(evidence: Evidence, number: Number, level: float) -> Finding | None:
    real, fake = number.ordered_real, number.ordered_fake
    for value, wanted, found in _unmatched(evidence, number, real, fake, level):
        message = (
            f"the point mass of {number.label} at {number.show(value)} is lost: it holds "
            f"{wanted:.1%} of the real values, and {found:.1%} of the generated ones"
        )
        is_moved = _largest_mass(fake, _radius(number, value)) / len(fake) >= _KEPT_MASS * wanted
        return _finding(evidence, number, message, is_cause=not is_moved)
    return None


def _invented(evidence: Evidence, number: Number, level: float) -> Finding | None:
    real, fake = number.ordered_real, number.ordered_fake
    for value, found, wanted in _unmatched(evidence, number, fake, real, level):
        radius = _radius(number, value)
        sides = fake[fake < value - radius], fake[fake > value + radius]
        beside = max(_largest_mass(side, radius) for side in sides) / len(fake)
        if _STANDS_OUT * beside < found < 1:
            message = (
                f"{number.label} has a point mass at {number.show(value)} that the data lacks: it "
                f"holds {found:.1%} of the generated values, and {wanted:.1%} of the real ones"
            )
            return _finding(evidence, number, message, is_cause=True)
    return None


def _finding(evidence: Evidence, number: Number, message: str, *, is_cause: bool) -> Finding:
    # Ahead of strays beyond the range or between modes, which a smeared spike also gives.
    size = evidence.size_beside(number.column, is_cause=is_cause) * 1.008
    causes = frozenset() if is_cause else MOVED
    return Finding("support", message, columns=(number.column,), size=size, symptom_of=causes)


def _unmatched(
    evidence: Evidence, number: Number, own: Floats, other: Floats, level: float
) -> list[tuple[float, float, float]]:
    """The point masses of one sorted side that the other lacks, each with both sides' shares."""
    tolerance, unmatched = evidence.samples.tolerance, []
    rows = len(number.real if own is number.ordered_real else number.fake)
    if not 0 < (least := int(tolerance * rows)) < len(own):
        return []
    for value in np.unique(own[least:][own[least:] - own[:-least] <= number.scale.rounding]):
        radius = _radius(number, value)
        count = own.searchsorted(value + radius, "right") - own.searchsorted(value - radius)
        reach = tolerance * number.scale.unit + radius
        near = other[other.searchsorted(value - reach) : other.searchsorted(value + reach, "right")]
        found = _largest_mass(near, radius)
        is_short = found / len(other) < _KEPT_MASS * count / len(own)
        if is_short and evidence.too_few(found, len(other), count, len(own)) <= level:
            unmatched.append((float(value), count / len(own), found / len(other)))
    return unmatched


def _radius(number: Number, value: float) -> float:
    """With room for float32's rounding of the value."""
    unit, single = number.scale.unit, 4 * float(np.finfo(np.float32).eps)
    return SHARPNESS * unit + number.scale.rounding + single * min(abs(value), 1e3 * unit)


def _largest_mass(ordered: Floats, radius: float) -> int:
    counts = ordered.searchsorted(ordered + radius, "right") - np.arange(len(ordered))
    return int(counts.max(initial=0))
