"""Exact copies of the data, which every distance rewards. All rows are counted.

Discrete rows repeat by chance, and then the real ones repeat each other too. So the two samples are
pooled into classes of equal rows. If they have one law, chance says which rows of a class are real.
"""

import math

import numpy as np

from analytic.arrays import Floats, Indices
from empirical.validation.checks.evidence import Evidence, too_few
from empirical.validation.findings import Finding, Rank
from empirical.validation.samples import Samples

# Ten copies in two samples of one size have a chance of 2⁻¹⁰.
FALSE_ALARMS = 0.002
# A generator that collapses onto one or two real rows has no memory of the data.
_LEAST_COPIED = 5
_DIFFERENT_RATES = 0.05  # the level at which a holdout overrules the data's own repeats
# Repeats are taken for one record only among this many, in a table where some column tells nearly
# all records apart.
_LEAST_RECORDS, _NEARLY_ALL = 100, 0.9
_SHOWN_ROWS = 5


def check_copies(evidence: Evidence, rng: np.random.Generator) -> list[Finding]:
    if evidence.may_copy:
        message = "copies were not looked for, since this family's optimum itself takes real values"
        return [Finding("copies", message, "remark")]
    samples = evidence.samples
    classes = _Classes(samples)
    n, m = samples.real.size, samples.fake.size
    real = _counted_once(samples, classes)
    copied = int(classes.fake[real > 0].sum())
    usual, size = int(real[real > 1].sum()), int(real.sum())
    pvalue = _chance_of_so_many(real, classes.fake) if copied else 1.0
    if evidence.holdout:
        held, rows = _holdout_matches(evidence.holdout), evidence.holdout.fake.size
        # Its rows may match in groups too.
        by_holdout = too_few(held / 2, rows, copied / 2, m)
        is_higher = too_few(usual / 2, size, held, rows) <= _DIFFERENT_RATES
        pvalue = by_holdout if is_higher else min(pvalue, by_holdout)
        usual, size = (held, rows) if is_higher or by_holdout == pvalue else (usual, size)
    remembered = np.count_nonzero((real > 0) & (classes.fake > 0))
    is_excess = pvalue <= FALSE_ALARMS and copied / m > usual / size
    if not is_excess or remembered < _LEAST_COPIED or _is_design(samples, real):
        message = f"{copied} of {m} rows equal a real row, where chance gives {usual / size:.1%}"
        return [Finding("copies", message, "clear")]
    # Rows that many people share are no one's own, so the rarest are listed first.
    rows_copied = np.flatnonzero(real[classes.of_row[n:]])
    rows_copied = rows_copied[real[classes.of_row[n + rows_copied]].argsort(kind="stable")]
    sources = classes.first_row[classes.of_row[n + rows_copied]]
    how = f"({copied} of {m}) are exact copies of real rows"
    return [copy_finding(evidence, how, copied / m, usual / size, rows_copied, sources)]


def copy_finding(
    evidence: Evidence, how: str, share: float, chance: float, rows: Indices, sources: Indices
) -> Finding:
    """`rows` of the generated sample are copies of the real rows `sources`."""
    rows = evidence.generated.kept[rows]
    shown = ", ".join(str(row + 1) for row in rows[:_SHOWN_ROWS])
    message = (
        f"{share:.1%} of the samples {how}, where chance gives {chance:.1%}: generated rows "
        f"{shown}{' and more' if len(rows) > _SHOWN_ROWS else ''}, counting from 1"
    )
    copies = {"share": share, "chance": chance, "rows": rows.tolist(), "sources": sources.tolist()}
    return Finding("copies", message, rank=Rank.COPIES, size=share, details={"copies": copies})


class _Classes:
    """The classes of equal rows, with how many of each are real and generated."""

    def __init__(self, samples: Samples) -> None:
        pooled, n = np.concatenate(samples.hashes), samples.real.size
        distinct, self.of_row = np.unique(pooled, return_inverse=True)
        self.real = np.bincount(self.of_row[:n], minlength=len(distinct))
        self.fake = np.bincount(self.of_row[n:], minlength=len(distinct))
        self.first_row = np.zeros(len(distinct), np.intp)
        self.first_row[self.of_row[:n][::-1]] = np.arange(n)[::-1]


def _counted_once(samples: Samples, classes: _Classes) -> Indices:
    """The real counts, with a record that was merely stored again counted as one."""
    real, records = classes.real, np.count_nonzero(classes.real)
    if records < _LEAST_RECORDS or records > _NEARLY_ALL * samples.real.size:
        return real
    for number in samples.numbers:
        real_values, fake_values = (
            np.count_nonzero(np.diff(x)) + 1 for x in (number.ordered_real, number.ordered_fake)
        )
        if real_values >= _NEARLY_ALL * records:
            if fake_values >= _NEARLY_ALL * samples.fake.size:
                return np.minimum(real, 1)
            if len(samples.variables) > 1 or not number.scale.step:
                return real // np.gcd.reduce(real)
    return real


def _is_design(samples: Samples, real: Indices) -> bool:
    """Whether the data holds most rows that there can be, equally often, as a full grid does."""
    possible = math.prod(
        float(np.ptp(v.ordered_real[[0, -1]]) / v.scale.step + 1) if v.scale.step else math.inf
        for v in samples.numbers
        if v.scale.unit
    ) * math.prod(float(v.known) for v in samples.categories if v.aspect == "level")
    counts = real[real > 0]
    return bool(len(counts) >= possible / 2 and counts.var() < counts.mean() / 4)


def _chance_of_so_many(real: Indices, fake: Indices) -> float:
    """A bound on the chance that so many classes of two or more rows hold just one real row."""
    sizes, share = real + fake, real.sum() / (real.sum() + fake.sum())
    found = np.count_nonzero((real == 1) & (fake > 0))
    distinct, counts = np.unique(sizes[sizes > 1], return_counts=True)
    chances: Floats = distinct * share * (1 - share) ** (distinct - 1.0)
    # Chernoff's bound, which is exact if every class does.
    tilts = np.geomspace(1e-3, 30, 200)
    exponents = np.log1p(np.outer(np.expm1(tilts), chances)) @ counts - tilts * found
    return float(np.exp(min(exponents.min(), 0)))


def _holdout_matches(holdout: Samples) -> int:
    """How many of its rows equal a real row. More than its own repeats explain is an overlap."""
    classes, size = _Classes(holdout), holdout.fake.size
    real, own = classes.real, classes.fake
    matches = np.count_nonzero((real > 0) & (own == 1))
    # If its rows match the data's so often, they also match each other at least this often.
    pairs = int((own * (own - 1) // 2).sum())
    if too_few(pairs, size, matches, 2 * holdout.real.size) <= FALSE_ALARMS / 100 or (
        size >= _LEAST_RECORDS and own[real == 1].sum() >= _NEARLY_ALL * size
    ):
        raise ValueError(
            f"{own[real > 0].sum()} of the holdout's {size} rows are in the data too, which would "
            "excuse a generator's copies; pass real rows that training never saw"
        )
    return int(own[real > 0].sum())
