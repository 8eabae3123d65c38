"""The lines of a report: one for each check, each column and each class."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from empirical.validation.findings import Finding
from empirical.validation.gap import Gap
from empirical.validation.report import Cause, Check, ClassLine, ColumnLine
from empirical.validation.samples import Samples
from empirical.validation.variables import Category, Variable

_MOST_OF_A_CAUSE = 5


def checks_and_causes(
    findings: Sequence[Finding], diagnosis: Sequence[Finding]
) -> tuple[dict[str, Check], tuple[Cause, ...]]:
    """Failed checks come first, in the diagnosis's order. A cause names only its worst columns."""
    by_cause = defaultdict(list)
    causes = []
    for finding in diagnosis:
        by_cause[finding.cause].append(finding)
        if len(by_cause[finding.cause]) <= _MOST_OF_A_CAUSE:
            causes.append(Cause(finding.cause, finding.message, finding.columns))
    checks = {}
    for cause, own in by_cause.items():
        message = "; ".join(finding.message for finding in own[:_MOST_OF_A_CAUSE])
        if rest := own[_MOST_OF_A_CAUSE:]:
            columns = tuple(dict.fromkeys(name for finding in rest for name in finding.columns))
            causes.append(Cause(cause, f"and {len(rest)} more like those above", columns))
            message += f"; and {len(rest)} more"
        checks[cause] = Check(False, message)
    explained = {f.cause: f for f in reversed(findings) if f.role == "fault"}
    for finding in findings:
        if finding.role == "clear" and finding.cause not in checks:
            symptom = explained.get(finding.cause)
            message = f"only as a symptom: {symptom.message}" if symptom else finding.message
            checks[finding.cause] = Check(True, message)
    return checks, tuple(causes)


def column_lines(
    samples: Samples, gap: Gap, kinds: Mapping[str, str], diagnosis: Sequence[Finding]
) -> tuple[ColumnLine, ...]:
    causes = defaultdict(list)
    for finding in diagnosis:
        for name in finding.columns:
            causes[name].append(finding.cause)
    lines: dict[str, ColumnLine] = {}
    for variable in samples.variables:
        name, judged = variable.column, gap.by_column.get(variable.column)
        if name not in lines:
            real, fake = _described(variable)
            size, own = judged.size if judged else 0.0, tuple(dict.fromkeys(causes[name]))
            lines[name] = ColumnLine(name, kinds.get(name, "category"), size, own, real, fake)
    return tuple(lines.values())


def _described(variable: Variable) -> list[str]:
    if isinstance(variable, Category):
        return [
            f"{np.count_nonzero(counts)} levels; {variable.show(int(counts.argmax()))} in "
            f"{counts.max() / counts.sum():.0%}"
            for counts in variable.counts()
        ]
    texts = []
    for ordered, size in zip(
        (variable.ordered_real, variable.ordered_fake),
        (len(variable.real), len(variable.fake)),
        strict=True,
    ):
        ends = ordered[[len(ordered) // 2, 0, -1]].tolist() if len(ordered) else []
        parts = ["median {}; {} to {}".format(*map(variable.show, ends))] if ends else []
        parts += [f"{1 - len(ordered) / size:.1%} empty"] if len(ordered) < size else []
        texts.append("; ".join(parts))
    return texts


def class_lines(samples: Samples, gap: Gap) -> tuple[ClassLine, ...]:
    if samples.label is None:
        return ()
    label = samples.categories[samples.label]
    worst = {one.view.group: one for one in reversed(gap.views)}
    lines = []
    for name, real, fake in zip(label.levels, *label.counts(), strict=True):
        size, passed = (worst[name].size, not worst[name].fails) if name in worst else (None, None)
        view = worst[name].view.name.partition(", where ")[0] if size else ""
        lines.append(ClassLine(name, int(real), int(fake), size, view, passed))
    return tuple(sorted(lines, key=lambda line: (len(line.name), line.name)))
