"""Levels and gaps that are lost, invented, halved or doubled, even if they are rare."""

from dataclasses import replace

import numpy as np

from analytic.arrays import Indices
from empirical.validation.checks.evidence import Evidence
from empirical.validation.checks.modes import MISSING, UNDERWEIGHT
from empirical.validation.findings import Finding
from empirical.validation.variables import EMPTY, Category, Number
from empirical.validation.views.columns import share_finding

FALSE_ALARMS = 0.004  # for each of the three tests
# A level that is lost or invented counts from this share of the rows, and one that is only halved
# or doubled from the next.
_LEAST_LOST, _LEAST_CHANGE = 0.001, 0.01
_TESTABLE = 8  # rows of both sides, below which no level can be beyond chance
_NAMED = 3


def check_shares(evidence: Evidence, rng: np.random.Generator) -> list[Finding]:
    samples = evidence.samples
    if evidence.has_family:
        return []
    level = FALSE_ALARMS / len(samples.variables)
    found = [
        _unseen_levels(evidence, category, level) or _changed_level(evidence, category, level)
        for category in samples.categories
    ]
    found += [_lost_code(evidence, c, level) for c in samples.discrete if c.aspect == "number"]
    found += [_new_gaps(evidence, number, level) for number in samples.numbers]
    findings = []
    for finding in filter(None, found):
        # A number that has moved loses values for that reason.
        size = evidence.size_beside(finding.columns[0], is_cause=not finding.symptom_of)
        findings.append(replace(finding, size=max(size, samples.tolerance + finding.size)))
    if samples.categories:
        findings.append(
            Finding("shares", "no level is lost, invented or far off its share", "clear")
        )
    if any(EMPTY in category.levels for category in samples.categories):
        findings.append(Finding("missing", "the gaps are as frequent as in the data", "clear"))
    return findings


def _changed_level(evidence: Evidence, category: Category, level: float) -> Finding | None:
    real, fake = category.counts()
    n, m = len(category.real), len(category.fake)
    level /= 2 * max(int(np.count_nonzero(real + fake >= _TESTABLE)), 1)
    low, high = np.sort([real / n, fake / m], axis=0)
    pvalues = np.minimum(evidence.too_few(fake, m, real, n), evidence.too_few(real, n, fake, m))
    is_lost = (low < MISSING * high) & (high >= _LEAST_LOST)
    is_halved = (low < UNDERWEIGHT * high) & (high - low > _LEAST_CHANGE)
    changes = (high - low) * ((is_lost | is_halved) & (pvalues <= level))
    if not changes.any():
        return None
    # Where one level is lost the others gain, so a lost one is the cause.
    code = int(np.argmax(changes + (changes > 0) * is_lost))
    finding = share_finding(category, code)
    if finding.cause == "shares" and is_lost[code] and fake.max() < m:
        verb = "lost" if real[code] / n > fake[code] / m else "invented"
        finding = replace(finding, message=f"a level is {verb}: {finding.message}")
    return replace(finding, size=float(changes[code]))


def _lost_code(evidence: Evidence, codes: Category, level: float) -> Finding | None:
    """Numbers often stand for levels. Any lesser change in their shares is the gap's to judge."""
    real, fake = codes.counts()
    n, m = len(codes.real), len(codes.fake)
    is_lost = (fake / m < MISSING * real / n) & (real / n >= _LEAST_CHANGE / 2)
    is_lost &= evidence.too_few(fake, m, real, n) <= level / len(real)
    is_lost &= np.array(codes.levels) != EMPTY
    if not is_lost.any():
        return None
    finding = share_finding(codes, int(is_lost.argmax()))
    causes = frozenset({"location", "scale", "support", "modes"})
    return replace(finding, message=f"a value is lost: {finding.message}", symptom_of=causes)


def _unseen_levels(evidence: Evidence, category: Category, level: float) -> Finding | None:
    """Many rare levels together. Chance is Good and Turing's: the share seen only once."""
    real, fake = category.counts()
    for verb, own, other in ("invented", fake, real), ("lost", real, fake):
        unseen: Indices = np.flatnonzero((other == 0) & (own > 0))
        count, size, other_size = int(own[unseen].sum()), int(own.sum()), int(other.sum())
        usual = np.count_nonzero(other == 1)
        excess = count / size - usual / other_size
        # Rows of one unseen level come together, which adds to the variance.
        rows_in_a_level = 2 + 2 * size / other_size if usual else 1
        pvalue = evidence.too_few(
            usual / rows_in_a_level, other_size, count / rows_in_a_level, size
        )
        if (
            len(unseen) > 2
            and excess > max(_LEAST_LOST, usual / other_size / 4)
            and pvalue <= level
        ):
            if fake.max() == len(category.fake):
                return share_finding(category)
            commonest = unseen[np.argsort(-own[unseen], kind="stable")][:_NAMED]
            message = (
                f"{len(unseen)} levels of {category.label} are {verb}, such as "
                f"{', '.join(map(category.show, commonest))}: they hold {count / size:.1%} of the "
                f"rows, where chance gives {usual / other_size:.1%}"
            )
            return Finding("shares", message, columns=(category.column,), size=excess)
    return None


def _new_gaps(evidence: Evidence, number: Number, level: float) -> Finding | None:
    """In a column that the data fills, of a table that has gaps elsewhere."""
    n, m = len(number.real), len(number.fake)
    gaps = m - len(number.ordered_fake)
    if not gaps or len(number.ordered_real) < n:
        return None
    message = f"{number.label} is empty or NaN in {gaps} of {m} rows, and never in the data"
    role = "fault" if evidence.too_few(0, n, gaps, m) <= level else "remark"
    return Finding("missing", message, role, columns=(number.column,), size=gaps / m)  # type: ignore[arg-type]
