"""Values that the data rules out: beyond its range, or far beyond its tails."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analytic.arrays import Floats
from empirical.validation.checks.evidence import Evidence
from empirical.validation.findings import Finding
from empirical.validation.samples import Samples
from empirical.validation.variables import Number

FALSE_ALARMS = 0.004  # for each of the four tests
MOST_OUTSIDE = 0.01  # of the rows
# The range ends at an empty stretch this many times as wide as the middle 90% of the values, so
# that one wild real value does not excuse all that lies before it.
_ISOLATED = 3.0
# However small the tolerance, this share may lie within it of the range.
_LEAST_PAST = 0.1
_FEW_STRAYS, _MOST_OF_IT = 0.1, 0.7
# A column that is only moved or stretched leaves its range for that reason.
MOVED = frozenset({"location", "scale", "between"})
SHARPNESS = 1e-5  # in units: values this near to each other are one
# A tail is extrapolated as a Pareto law from this many values. Its exponent is taken to be no
# lighter than a lognormal's, and from very few values no lighter than Cauchy's.
_TAIL_VALUES, _LIGHTEST_TAIL, _FEW_VALUES = 20, 0.25, 8


def check_support(evidence: Evidence, rng: np.random.Generator) -> list[Finding]:
    numbers = [n for n in evidence.judged.numbers if len(n.ordered_real) and len(n.ordered_fake)]
    level, findings = FALSE_ALARMS / max(len(numbers), 1), []
    # A family's optimum has the support that it can, which need not be the data's.
    if not evidence.has_family:
        findings += _out_of_range(evidence, numbers, level)
    named = {name for finding in findings for name in finding.columns}
    for number in (number for number in numbers if number.column not in named):
        found = _wild(evidence, number, level) or _past_a_bound(evidence, number, level)
        findings += [found] if found else []
    clear = Finding("support", "the values keep to the data's range and point masses", "clear")
    return [*findings, *map(_fractions, (n for n in numbers if n.rounded)), clear]


def _of_strays(evidence: Evidence, number: Number, message: str, strays: Floats) -> Finding:
    """The strays are the cause if they are most of the column's distance, and few of its rows."""
    judged, scale = evidence.gap.by_column.get(number.column), number.scale
    moved = np.abs(scale.standard(strays)).clip(max=scale.reach).sum() / len(number.ordered_fake)
    is_few = len(strays) < _FEW_STRAYS * len(number.fake)
    is_cause = True
    if judged and judged.estimate > evidence.samples.tolerance:
        difference = judged.view.difference
        least = difference.observed[0] - difference.limit(judged.level)[0]
        is_cause = is_few and moved >= _MOST_OF_IT * least
    size = evidence.size_beside(number.column, is_cause=is_cause)
    causes = frozenset({"between"}) if is_cause else MOVED
    return Finding("support", message, columns=(number.column,), size=size, symptom_of=causes)


def _past_a_bound(evidence: Evidence, number: Number, level: float) -> Finding | None:
    """Values just outside the range, such as small negative amounts, count once they are many."""
    real, fake, scale = number.ordered_real, number.ordered_fake, number.scale
    slack = SHARPNESS * scale.unit + scale.rounding
    below = fake[: fake.searchsorted(real[0] - slack)]
    above = fake[fake.searchsorted(real[-1] + slack, "right") :]
    strays, side, bound = (
        (below, "below", real[0]) if len(below) >= len(above) else (above, "above", real[-1])
    )
    share, is_sure = (
        len(strays) / len(fake),
        evidence.too_few(0, len(real), len(strays), len(fake)) <= level,
    )
    if evidence.has_family or share <= MOST_OUTSIDE or not is_sure:
        return None
    message = (
        f"{number.label} is {side} {number.show(bound)}, where the data ends, in {share:.1%} of "
        "the rows"
    )
    if share > max(evidence.samples.tolerance, _LEAST_PAST):
        return _of_strays(evidence, number, message, strays)
    return Finding(
        "support", f"{message}, by less than the tolerance; clip them before use", "remark"
    )


def _fractions(number: Number) -> Finding:
    scale = number.scale
    is_whole = math.isclose(scale.step, 1) and scale.centre.is_integer()
    lattice = "whole numbers" if is_whole else f"steps of {number.show_spread(scale.step)}"
    message = (
        f"{number.label} comes in {lattice}, and {number.rounded:.0%} of the generated values lie "
        "between them; they were judged as rounded, so round them before use"
    )
    return Finding("rounding", message, "remark", columns=(number.column,))


def _out_of_range(evidence: Evidence, numbers: list[Number], level: float) -> list[Finding]:
    """In each column, and in all together. Chance is how often a real value stands so apart."""
    n, m = evidence.samples.real.size, evidence.samples.fake.size
    findings, counts = [], []
    real_rows, fake_rows = np.zeros(n, bool), np.zeros(m, bool)

    def is_excessive(found: Any, usual: Any, level: float, dispersion: int = 1) -> bool:
        # Where chance is large, as with many heavy tails, its estimate is only good to a factor.
        is_many = found / m - usual / n > max(MOST_OUTSIDE, usual / n)
        return is_many and evidence.too_few(usual / dispersion, n, found / dispersion, m) <= level

    for number in numbers:
        low, high = _bulk_range(number)
        real, fake = _outside(number, low, high, evidence.samples)
        real_rows |= real
        fake_rows |= fake
        counts.append(np.count_nonzero(fake))
        if is_excessive(counts[-1], np.count_nonzero(real), level):
            strays = number.fake[fake]
            is_whole = (low, high) == (number.ordered_real[0], number.ordered_real[-1])
            message = (
                f"{number.label} is outside the data's {'range' if is_whole else 'main range'}, "
                f"{number.show(low)} to "
                f"{number.show(high)}, in {counts[-1] / m:.1%} of the rows; for example "
                f"{number.show(np.sort(strays)[len(strays) // 2])}"
            )
            findings.append(_of_strays(evidence, number, message, strays))
    # Each column's count is geometric, with twice a Poisson count's variance.
    if findings or not is_excessive(fake_rows.sum(), real_rows.sum(), FALSE_ALARMS, dispersion=2):
        return findings
    worst = [numbers[i] for i in np.argsort(counts)[::-1][:3] if counts[i]]
    message = (
        f"{fake_rows.mean():.1%} of the rows have a value outside the data's range, where chance "
        f"gives {real_rows.mean():.1%}; most often in {', '.join(n.label for n in worst)}"
    )
    columns, size = tuple(number.column for number in worst), evidence.samples.tolerance / 2
    return [Finding("support", message, columns=columns, size=size, symptom_of=MOVED)]


def _bulk_range(number: Number) -> tuple[float, float]:
    ordered, end = number.ordered_real, len(number.ordered_real) // 20
    stretch = _ISOLATED * max(ordered[-1 - end] - ordered[end], number.scale.unit)
    ends = []
    for tail in ordered[end::-1], ordered[-1 - end :]:
        (breaks,) = np.nonzero(np.abs(np.diff(tail)) > stretch)
        ends.append(float(tail[breaks[0] if len(breaks) else -1]))
    return ends[0], ends[1]


def _outside(
    number: Number, low: float, high: float, samples: Samples
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The rows of each side that are beyond the range, and near no other real value."""
    margin, ordered = (
        samples.tolerance * number.scale.unit + number.scale.rounding,
        number.ordered_real,
    )

    def is_alone(values: Floats, own: int) -> NDArray[np.bool_]:
        near = ordered.searchsorted(values + margin, "right") - ordered.searchsorted(
            values - margin
        )
        return near <= own

    # A real row is not made usual by its own repeats.
    own = round(samples.design_effects[0])
    real = (number.real <= low) | (number.real >= high)
    fake = (number.fake < low) | (number.fake > high)
    real[real], fake[fake] = is_alone(number.real[real], own), is_alone(number.fake[fake], 0)
    return real, fake


def _wild(evidence: Evidence, number: Number, level: float) -> Finding | None:
    """Values too few for the range test, and so far out that they move W₂ by the tolerance."""
    scale, m = number.scale, len(number.ordered_fake)
    for sign in (1, -1) if scale.unit else ():
        real, fake = (x[::-sign] for x in (number.ordered_real, number.ordered_fake))
        tail = sign * scale.standard(real[:_TAIL_VALUES])
        bound = max(tail[0], 1.0)
        beyond = sign * scale.standard(fake[: int(MOST_OUTSIDE * m) + 1])
        beyond = beyond[beyond > 2 * bound]
        if math.hypot(*(beyond - bound)) / math.sqrt(m) <= evidence.samples.tolerance:
            continue
        message = (
            f"{len(beyond)} generated value{'s lie' if len(beyond) > 1 else ' lies'} far outside "
            f"the data in {number.label}: as far as {fake[0]:.6g}, where the data ends at "
            f"{number.show(real[0])}"
        )
        if evidence.too_few(0, len(real), len(beyond), m) <= level:
            return _of_strays(evidence, number, message, fake[: len(beyond)])
        if m / len(real) * _expected_beyond(tail, float(beyond[0])) <= level:
            message += ", and too few to rule out chance"
            return Finding("support", message, "doubt", columns=(number.column,))
    return None


def _expected_beyond(tail: Floats, value: float) -> float:
    """How many values beyond this one another real sample would hold, by Hill's estimator."""
    tail = tail[tail > 0]
    k = len(tail)
    start, lightest = (tail[-1] if k else 1.0), (_LIGHTEST_TAIL if k >= _FEW_VALUES else 1.0)
    exponent = max(float(np.log(tail / start).mean()) if k else 0.0, lightest)
    k = max(k, 1)
    # Averaged over the exponent's own error, the Pareto tail becomes this slower one.
    return k * (1 + math.log(value / start) / (k * exponent)) ** -k
