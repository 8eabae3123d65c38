"""Keys and free text are not judged, but a generator that repeats the real ones gives them away."""

import numpy as np

from analytic.files.names import name_key
from analytic.text import printable
from empirical.validation.checks.evidence import Evidence
from empirical.validation.findings import Finding

_MOST_REAL, _MOST_GENERATED, _LEAST_SHARE = 20_000, 1000, 0.01


def check_keys(evidence: Evidence, rng: np.random.Generator) -> list[Finding]:
    table, remarks = evidence.generated.table, []
    generated = {name_key(column.name): column for column in table.columns}
    for real in evidence.unjudged:
        if not (fake := generated.get(name_key(real.name))):
            continue
        rows = rng.choice(table.n, min(table.n, _MOST_GENERATED), replace=False)
        # Two counters agree by themselves.
        texts = [text for text in fake.display(rows.tolist()) if text and not text.isdecimal()]
        known = {*real.display(range(min(len(real.values), _MOST_REAL)))} if texts else set()
        if (share := sum(text in known for text in texts) / len(rows)) > _LEAST_SHARE:
            message = (
                f"{printable(real.name)} was not judged, but at least {share:.0%} of its generated "
                "values are the data's own; replace them if they are private"
            )
            remarks.append(Finding("keys", message, "remark"))
    return remarks
