"""The gap's failing views, and the known mistakes that a family's generator resembles."""

import math
from dataclasses import replace

import numpy as np

from empirical.validation.checks.evidence import Evidence
from empirical.validation.findings import COLUMN_CAUSES, MODE_CAUSES, Finding, Rank

# Each later cause in one view is listed just after the one before it.
_NEXT = 0.999
_FAR_LARGER = 2.0


def check_gap(evidence: Evidence, rng: np.random.Generator) -> list[Finding]:
    gap, reference = evidence.gap, evidence.reference
    findings, said = [], set()
    for judged in gap.views:
        # A view that would explain a failure is given even if it does not fail by itself.
        is_large = judged.size > 0 and judged.estimate > judged.tolerance
        subject = judged.view.group, judged.view.findings[0].columns or judged.view.name
        if (judged.fails or is_large) and (subject, judged.view.findings[0].rank) not in said:
            said.add((subject, judged.view.findings[0].rank))
            role = "fault" if judged.fails and gap.verdict == "fail" else "explanation"
            findings += [
                replace(finding, size=judged.size * _NEXT**place, role=role)  # type: ignore[arg-type]
                for place, finding in enumerate(judged.view.findings)
            ]
    findings = _with_hidden_fault_first(findings)
    if gap.verdict == "fail":
        findings += [
            Finding(cause, message, "explanation", Rank.KNOWN_MISTAKE)
            for cause, message in reference.lookalikes.items()
        ]
    findings += _unjudged_classes(evidence)
    causes = ["location", "scale", "shape"] if evidence.judged.numbers else []
    causes += ["dependence", "direction", "joint"] if len(evidence.judged.variables) > 1 else []
    causes += ["labels"] if evidence.judged.label is not None else []
    message = "no view shows this as a cause"
    return findings + [Finding(cause, message, "clear") for cause in causes]


def _unjudged_classes(evidence: Evidence) -> list[Finding]:
    samples = evidence.judged
    if samples.label is None:
        return []
    label, judged = (
        samples.categories[samples.label],
        {one.view.group for one in evidence.gap.views},
    )
    counts = label.counts()[0][[level not in judged for level in label.levels]]
    share = counts.sum() / len(label.real)
    message = (
        f"{np.count_nonzero(counts)} classes, with {share:.0%} of the rows, are too small to judge"
    )
    if not share:
        return []
    return [Finding("labels", message, "doubt" if share > samples.tolerance else "remark")]


def _with_hidden_fault_first(findings: list[Finding]) -> list[Finding]:
    """A fault that is spread over many columns may just show in a few, which do not explain it."""
    sizes = {f.columns: f.size for f in reversed(findings) if f.cause in COLUMN_CAUSES}
    spread = [f for f in findings if f.rank in (Rank.DIRECTION, Rank.RADIUS) and f.role == "fault"]
    hidden = min(spread, key=lambda finding: (finding.rank, -finding.size), default=None)
    if not hidden or hidden.size <= _FAR_LARGER * math.hypot(*sizes.values()):
        return findings
    for named in (finding for finding in findings if finding.cause in ("dependence", "labels")):
        is_slight = named.rank > Rank.SPECIFIC and hidden.size > _FAR_LARGER * named.size
        if hidden.rank == Rank.RADIUS or not is_slight:
            return findings
    first = replace(hidden, rank=Rank.SPECIFIC, symptom_of=MODE_CAUSES | {"copies", "finite"})
    return [first if finding is hidden else finding for finding in findings]
