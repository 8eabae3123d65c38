"""What a check found, and the diagnosis: the causes in order, without their symptoms."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal

# A fault fails the generator, and a doubt keeps it from passing. An explanation is given only if
# it fails anyway. A remark is advice, and "clear" says what a check saw when it found nothing.
Role = Literal["fault", "doubt", "explanation", "remark", "clear"]

COLUMN_CAUSES = frozenset({"location", "scale", "shape", "support", "shares", "missing"})
MODE_CAUSES = frozenset({"modes", "between", "diversity"})
ANY_CAUSE = (
    COLUMN_CAUSES | MODE_CAUSES | {"finite", "copies", "labels", "dependence", "direction", "joint"}
)


class Rank(IntEnum):
    """A cause of an earlier rank brings about those of later ones, and seldom the reverse."""

    INVALID = 0
    KNOWN_MISTAKE = 1
    COPIES = 2
    STUCK = 3
    MODES = 4
    SPECIFIC = 5  # one column, one correlation or one class
    DIVERSITY = 6
    PATTERN = 7  # in two columns
    TRIPLE = 8
    HOLE = 9
    DIRECTION = 10
    RADIUS = 11
    CRITIC = 12


@dataclass(frozen=True)
class Finding:
    """One sentence about a generator.

    Attributes:
        columns: The names of the columns that it is about, if any.
        size: In the gap's units. It orders the findings of one rank.
        symptom_of: Causes that would bring this about, in the same columns.
        details: Fields of the report that the check fills in.
    """

    cause: str
    message: str
    role: Role = "fault"
    rank: Rank = Rank.SPECIFIC
    columns: tuple[str, ...] = ()
    size: float = 0.0
    symptom_of: frozenset[str] = frozenset()
    details: Mapping[str, Any] = field(default_factory=dict)

    def explains(self, other: "Finding") -> bool:
        if self.cause not in other.symptom_of:
            return False
        # Wrong labels disturb only what goes with the label, which is named first.
        own = self.columns[:1] if self.cause == "labels" else self.columns
        if own and other.columns and not {*own} & {*other.columns}:
            return False
        if self.rank != other.rank:
            return self.rank < other.rank
        # A slight fault in a column does not account for a gross one in its dependence.
        return self.size > other.size / (1 if self.cause == other.cause else 2)


def diagnose(findings: Iterable[Finding]) -> list[Finding]:
    """The causes of a failure, worst first. It is empty unless some finding is a fault."""
    found = [finding for finding in findings if finding.role in ("fault", "explanation")]
    if all(finding.role != "fault" for finding in found):
        return []
    found.sort(key=lambda finding: (finding.rank, -finding.size))
    kept: list[Finding] = []
    for finding in found:
        if any(f.message == finding.message for f in kept if f.columns == finding.columns):
            continue
        later = (f for f in found if f.rank == finding.rank and not f.symptom_of)
        if not finding.symptom_of or not any(f.explains(finding) for f in (*kept, *later)):
            kept.append(finding)
    return kept
