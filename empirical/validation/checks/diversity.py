"""A generator that repeats a few rows of its own."""

import numpy as np

from empirical.validation.checks.evidence import Evidence
from empirical.validation.findings import Finding, Rank

# Distinct rows, as a share of the data's, below which repetition explains a failure.
_FEW = 0.5


def check_diversity(evidence: Evidence, rng: np.random.Generator) -> list[Finding]:
    """Repeats alone fail nothing, since rounding finer than the tolerance makes them too."""
    samples = evidence.samples
    size = min(len(samples.real.rows), len(samples.fake.rows))
    wanted, found = (
        len(np.unique(hashes[side.rows[:size]]))
        for hashes, side in zip(samples.hashes, (samples.real, samples.fake), strict=True)
    )
    if evidence.has_family or found >= _FEW * wanted or len(samples.variables) < 2:
        return []
    message = f"the generator repeats itself: {found} of {size} rows differ, against {wanted}"
    # With no more distinct rows than one column has values, the columns' faults are symptoms.
    columns = (v.fake[samples.fake.rows[:size]] for v in samples.variables[:8])
    is_whole_rows = sum(len(np.unique(column)) == found for column in columns) > 1
    rank = Rank.MODES if is_whole_rows and found > 1 else Rank.DIVERSITY
    return [Finding("diversity", message, "explanation", rank)]
