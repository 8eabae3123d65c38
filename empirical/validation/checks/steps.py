"""A smooth series, whose steps are finer than the tolerance and so hidden from every view."""

import numpy as np

from empirical.validation.checks.evidence import Evidence
from empirical.validation.findings import COLUMN_CAUSES, Finding, Rank

FALSE_ALARMS = 0.001
_LEAST_COLUMNS, _MOST_ROWS = 6, 5000
_FINE = 2.0  # in tolerances: larger steps are seen by the view of their lag
_EQUAL = 1e-5  # in units: columns that differ by less are copies of each other
_FAR_OFF = 2.0  # times too large or too small


def check_steps(evidence: Evidence, rng: np.random.Generator) -> list[Finding]:
    samples = evidence.samples
    numbers = sorted(samples.numbers, key=lambda number: number.position)
    if evidence.has_family or len(numbers) < _LEAST_COLUMNS:
        return []
    order = np.argsort([number.position for number in samples.numbers])
    rough = np.abs(np.diff(samples.real.numbers[:256, order])).mean(axis=0)
    if np.quantile(rough, 0.9) > _FINE * samples.tolerance:
        return []
    real, fake = (side.numbers[:_MOST_ROWS, order] for side in (samples.real, samples.fake))
    x, y = (np.diff(rows) for rows in (real, fake))
    # Each step about its own median, so that a column's offset and unit do not count as one.
    x, y = (np.abs(steps - np.median(steps, axis=0)).mean(axis=1) for steps in (x, y))
    wanted, found = float(np.median(x)), float(np.median(y))
    below = np.count_nonzero(y < wanted), np.count_nonzero(x < wanted)
    counts = below if found > wanted else (len(y) - below[0], len(x) - below[1])
    is_sure = evidence.too_few(counts[0], len(y), counts[1], len(x)) <= FALSE_ALARMS
    if wanted < _EQUAL or 1 / _FAR_OFF <= found / wanted <= _FAR_OFF or not is_sure:
        return []
    message = (
        f"the steps from each column to the next, at lag 1, are {found / wanted:.2g} times as "
        "large as in the data"
    )
    causes = COLUMN_CAUSES | {"dependence"}
    return [Finding("dependence", message, rank=Rank.DIVERSITY, symptom_of=causes)]
