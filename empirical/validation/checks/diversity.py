"""A generator that repeats a few rows of its own."""

import numpy as np

from empirical.neighbours import nearest_neighbours
from empirical.validation.checks.evidence import Evidence
from empirical.validation.findings import Finding, Rank

FALSE_ALARMS = 0.001
# Distinct rows as a share of the data's. Drawing once with replacement leaves 0.63, and is remarked
# on. Under half is a fault.
_FEW, _FEWER = 0.5, 0.9
_PROBES = 500


def check_diversity(evidence: Evidence, rng: np.random.Generator) -> list[Finding]:
    samples = evidence.samples
    size = min(len(samples.real.rows), len(samples.fake.rows))
    real, fake = (
        np.unique(hashes[side.rows[:size]], return_index=True)[1]
        for hashes, side in zip(samples.hashes, (samples.real, samples.fake), strict=True)
    )
    wanted, found = len(real), len(fake)
    if evidence.has_family or found >= _FEWER * wanted or len(samples.variables) < 2 or found < 2:
        return []
    message = (
        f"the generator repeats itself: among {size} rows, {found} are distinct, against {wanted} "
        "in the data"
    )
    # Rounding makes repeats too, but leaves them within the tolerance of other rows.
    points = samples.points(samples.fake.numbers[fake], samples.fake.codes[fake])
    spacings = nearest_neighbours(points[:_PROBES], points, 2, device="cpu")[0][:, 1]
    is_whole_rows = np.median(spacings) > 2 * samples.tolerance and wanted >= _FEWER * size
    if (
        not is_whole_rows
        or evidence.too_few(size - wanted, size, size - found, size) > FALSE_ALARMS
    ):
        return (
            [Finding("diversity", message, "explanation", Rank.DIVERSITY)]
            if found < _FEW * wanted
            else []
        )
    if found >= _FEW * wanted:
        return [Finding("diversity", message, "remark")]
    # Columns that are stuck or coarse also repeat rows, but each takes far fewer values than that.
    columns = (v.fake[samples.fake.rows[fake]] for v in samples.variables[:_PROBES])
    is_cause = any(len(np.unique(column)) > _FEW * found for column in columns)
    return [Finding("diversity", message, rank=Rank.STUCK if is_cause else Rank.DIVERSITY)]
