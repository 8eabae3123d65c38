"""How far the generator is from its reference, whether chance explains that, and what is off."""

import math
from dataclasses import dataclass

import numpy as np

from analytic.arrays import Floats
from empirical.validation.checks.check import Check
from empirical.validation.references.contrast import (
    ABSOLUTE,
    DISTANCE,
    LOCATION,
    SCALE,
    SHAPE,
    SLOPE,
    Reference,
)
from empirical.validation.samples import Samples

FALSE_ALARMS = 0.02


@dataclass(frozen=True)
class Gap:
    size: float
    noise: float
    verdict: str
    reason: str
    # How many times as many samples an inconclusive verdict needs.
    growth: float = 1.0


def judge_gap(reference: Reference, q: int, tolerance: float) -> Gap:
    observed, sampling = reference.observed, reference.sampling
    noise = _usual_limit(sampling)
    noise[DISTANCE] = min(noise[DISTANCE], reference.most_noise)
    size = _size(observed, noise, q)
    if reference.kind == "noise":
        size = min(size, reference.distance)
    # Unlike W2's, the noise in W1 falls like 1/√n whatever the modes and tails.
    resolution = max(noise[ABSOLUTE], 2 * reference.margins[0])
    typical = min(np.mean(sampling[:, DISTANCE] ** 2), noise[DISTANCE] ** 2)
    surely_small = observed[DISTANCE] ** 2 - typical <= tolerance**2

    def result(verdict: str, reason: str, growth: float = 1.0) -> Gap:
        shown = size if reference.doubt is None else _size(reference.doubt.observed, noise, q)
        return Gap(shown, float(noise[DISTANCE]), verdict, reason, growth)

    within = size <= tolerance and resolution <= tolerance and not reference.doubt
    if within and (surely_small or not _differs(reference)):
        return result("pass", f"the gap is within the tolerance of {tolerance:g}")
    chance = _usual_limit(reference.chance)
    proven = _size(observed, chance, q)
    if _differs(reference) and min(proven, size - reference.margins[1]) > tolerance:
        return result("fail", f"the gap is beyond the tolerance of {tolerance:g}")
    # Enough samples to resolve the tolerance, and to put the gap clearly on one side of it.
    spread = max(chance[ABSOLUTE], 2 * reference.margins[1])
    room = (
        tolerance if size <= tolerance < resolution else max(abs(size - tolerance), tolerance / 4)
    )
    growth = max(2.0, 2 * (spread / min(room, tolerance)) ** 2)
    if resolution > tolerance:
        reason = f"with so few samples, noise hides a gap of the tolerance, {tolerance:g}"
    elif observed[DISTANCE] > 2 * reference.most_noise and not _differs(reference):
        reason = "a few generated values lie far outside the data, too few to rule out chance"
    else:
        reason = f"noise leaves open which side of the tolerance of {tolerance:g} the gap is on"
    return result(
        "inconclusive", reference.doubt.reason if reference.doubt else reason, min(growth, 1e6)
    )


def name_causes(
    samples: Samples, reference: Reference, gap: Gap, tolerance: float, *, displaced: bool = False
) -> dict[str, Check]:
    """Split a failed gap into location, scale and shape, and blame the large parts.

    `displaced` says that the mode checks have shown the mean or the spread to be off.
    """
    fake, wanted = samples.fake, reference.rows
    parts = {"location": LOCATION, "scale": SCALE, "shape": SHAPE}
    beyond = _beyond(reference.observed, _usual_limit(reference.sampling))
    beyond[SCALE] = max(beyond[SCALE], beyond[SLOPE] * (beyond[SHAPE] < beyond[SLOPE]))
    sizes = beyond[[*parts.values()]]
    blamed = (sizes >= min(tolerance, sizes.max() / 2)) & (gap.verdict == "fail")
    blamed[:2] |= displaced & (reference.observed[[LOCATION, SCALE]] > tolerance)
    shifts = fake.mean(axis=0) - wanted.mean(axis=0)
    worst = int(np.abs(shifts).argmax())
    where = f" in {samples.column(worst)}" * (samples.d > 1)
    side = "high" if shifts[worst] > 0 else "low"
    ratio = math.sqrt(fake.var(axis=0).sum() / max(wanted.var(axis=0).sum(), 1e-300))
    uneven = samples.d > 1 and abs(ratio - 1) < reference.observed[SCALE] / 2
    faults = {
        "location": f"the mean is {abs(shifts[worst]):.3g} standard deviations too {side}{where}",
        "scale": "the spread is wrong in some directions: check the variances and correlations"
        if uneven
        else f"the spread is {ratio:.3g} times what it should be",
        "shape": f"beyond mean and spread, the shape is off by {sizes[-1]:.3g} standard deviations",
    }
    checks = {
        name: Check(not wrong, faults[name] if wrong else f"{size:.3f} beyond noise")
        for name, size, wrong in zip(parts, sizes, blamed, strict=True)
    }
    if gap.verdict != "fail":
        return checks
    lookalikes = dict(reference.lookalikes)
    if reference.kind == "family" and reference.distance < reference.floor - tolerance / 2:
        lookalikes["family"] = (
            "the generator is nearer to the data than any in this family can be, so it is not "
            "in the family: validate it without one"
        )
    return {name: Check(False, message) for name, message in lookalikes.items()} | checks


def _usual_limit(replicates: Floats) -> Floats:
    return np.quantile(replicates, 0.95, axis=0)


def _beyond(observed: Floats, noise: Floats) -> Floats:
    return np.sqrt(np.maximum(observed**2 - noise**2, 0))


def _size(observed: Floats, noise: Floats, q: int) -> float:
    """Each of these is at most W_q, and separated modes or heavy tails disturb the later less."""
    sizes = _beyond(observed, noise)
    moments = math.hypot(sizes[LOCATION], max(sizes[SCALE], sizes[SLOPE]) * (q == 2))
    return float(max(sizes[DISTANCE], sizes[ABSOLUTE], moments))


def _differs(reference: Reference) -> bool:
    """One test for all the contrasts: the rank of the most unusual one among the replicates'."""
    rows = np.vstack([reference.observed, reference.chance])[:, :SHAPE]
    middle, high = np.quantile(rows, [0.5, 0.9], axis=0)
    unusual = ((rows - middle) / (high - middle + 1e-9)).max(axis=1)
    return bool(np.mean(unusual >= unusual[0]) <= FALSE_ALARMS)
