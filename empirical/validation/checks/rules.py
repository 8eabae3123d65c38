"""Rules that the data never breaks: which values may go together, and which comes first."""

from itertools import combinations, permutations

import numpy as np

from analytic.arrays import Indices
from empirical.validation.checks.evidence import Evidence
from empirical.validation.checks.support import MOST_OUTSIDE, SHARPNESS
from empirical.validation.findings import COLUMN_CAUSES, Finding, Rank
from empirical.validation.variables import Category, Variable

FALSE_ALARMS = 0.002
# A pair has a rule if independent columns would break it in this share of the rows, and a further
# real row would in no more than this.
_LEAST_FORBIDDEN, _MOST_BY_CHANCE = 0.1, 0.003
_MOST_COLUMNS, _MOST_LEVELS, _MOST_ROWS = 40, 300, 20_000


def check_rules(evidence: Evidence, rng: np.random.Generator) -> list[Finding]:
    """A broken rule is a fault of support, so it counts far below the tolerance."""
    samples = evidence.samples
    discrete = [c for c in samples.discrete if 1 < c.known <= _MOST_LEVELS][:_MOST_COLUMNS]
    if evidence.has_family or len(discrete) < 2:
        return []
    real_rows, fake_rows = samples.real.rows[:_MOST_ROWS], samples.fake.rows[:_MOST_ROWS]
    coded = [(c, c.real[real_rows], c.fake[fake_rows].clip(max=c.known)) for c in discrete]
    pairs = [pair for pair in combinations(coded, 2) if pair[0][0].column != pair[1][0].column]
    found = (_broken_rule(evidence, *pair, FALSE_ALARMS / len(pairs)) for pair in pairs)
    return [finding for finding in found if finding]


def check_orders(evidence: Evidence, rng: np.random.Generator) -> list[Finding]:
    """An end before its start can be far finer than either column's spread."""
    samples = evidence.samples
    numbers = sorted(samples.numbers, key=lambda n: (not n.is_date, n.position))[:_MOST_COLUMNS]
    if evidence.has_family or len(numbers) < 2:
        return []
    real = np.array([number.real[samples.real.rows[:_MOST_ROWS]] for number in numbers])
    fake = np.array([number.fake[samples.fake.rows[:_MOST_ROWS]] for number in numbers])
    findings, level = [], FALSE_ALARMS / len(numbers) ** 2
    for i, j in permutations(range(len(numbers)), 2):
        first, last = numbers[i], numbers[j]
        if first.is_date != last.is_date or (real[i, :64] > real[j, :64]).any():
            continue
        slack = SHARPNESS * first.scale.unit + first.scale.rounding
        broken = np.count_nonzero(fake[i] > fake[j] + slack)
        # Noise within the tolerance swaps a few numbers that lie close together.
        most = MOST_OUTSIDE if first.is_date else max(samples.tolerance, _LEAST_FORBIDDEN)
        if (
            broken > most * fake.shape[1]
            and not (real[i] > real[j]).any()
            and np.mean(real[i] > np.roll(real[j], 1)) >= _LEAST_FORBIDDEN
            and np.mean(real[i] < real[j]) >= _LEAST_FORBIDDEN
            and evidence.too_few(0, real.shape[1], broken, fake.shape[1]) <= level
        ):
            message = (
                f"{first.label} is {'later' if first.is_date else 'greater'} than {last.label} in "
                f"{broken / fake.shape[1]:.1%} of the rows, and never in the data"
            )
            findings.append(_finding(message, first, last, broken / fake.shape[1], Rank.PATTERN))
    return findings


def _finding(message: str, first: Variable, second: Variable, share: float, rank: Rank) -> Finding:
    columns, causes = (first.column, second.column), COLUMN_CAUSES | {"dependence", "labels"}
    return Finding("dependence", message, rank=rank, columns=columns, size=share, symptom_of=causes)


def _broken_rule(
    evidence: Evidence,
    first: tuple[Category, Indices, Indices],
    second: tuple[Category, Indices, Indices],
    level: float,
) -> Finding | None:
    a, b = first[0], second[0]
    shape = a.known + 1, b.known + 1
    real, fake = (
        np.bincount(x * shape[1] + y, minlength=shape[0] * shape[1]).reshape(shape)
        for x, y in zip(first[1:], second[1:], strict=True)
    )
    n, m = int(real.sum()), int(fake.sum())
    independent = np.outer(real.sum(axis=1), real.sum(axis=0)) / n**2
    forbidden = (real == 0) & (independent > 0)
    broken, usual = int(fake[forbidden].sum()), np.count_nonzero(real == 1)
    if (broken / m - usual / n <= MOST_OUTSIDE or usual / n > _MOST_BY_CHANCE) or (
        independent[forbidden].sum() < _LEAST_FORBIDDEN
        or evidence.too_few(usual / 2, n, broken / 2, m) > level
    ):
        return None
    i, j = map(int, np.unravel_index(np.argmax(fake * forbidden), shape))
    message = (
        f"{a.label} and {b.label} have values that never go together in the data, in "
        f"{broken / m:.1%} of the rows; for example {a.show(i)} with {b.show(j)}"
    )
    rank = Rank.SPECIFIC if broken / m > evidence.samples.tolerance else Rank.PATTERN
    return _finding(message, a, b, broken / m, rank)
