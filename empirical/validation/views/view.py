"""A view maps each row to one number, so that the two samples can be compared along a line."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from analytic.arrays import Floats, Indices, Numbers
from empirical.validation.differences import Difference
from empirical.validation.findings import Finding
from empirical.validation.variables import Variable

ViewKind = Literal["column", "tail", "projection", "score"]


@dataclass(frozen=True)
class View:
    """One comparison of the two samples.

    Attributes:
        kind: A "column" is fixed in advance, and a "tail" is a column with less clipped. A
            "projection" and a "score" are learnt. The first three are measured by transport.
        name: What it is, such as "age" or "age with income".
        variables: Those that it shows, if they are few.
        findings: What to say if it fails, main cause first.
        values: For the plot of a learnt view, the held-out real and generated values.
        slack: How many times the usual noise a sparse column may have, and still count as resolved.
        group: The class that it is confined to.
    """

    kind: ViewKind
    name: str
    variables: tuple[Variable, ...]
    difference: Difference
    findings: tuple[Finding, ...]
    values: tuple[Numbers, Numbers] | None = None
    slack: float = 1.0
    group: str | None = None


def names_of(variables: tuple[Variable, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(variable.column for variable in variables))


def cell_scores(real: Indices, fake: Indices, count: int) -> Floats:
    """For each of `count` cells, from −1 if only real rows lie in it to 1 if only generated do."""
    x, y = (np.bincount(cells, minlength=count) / len(cells) for cells in (real, fake))
    # One row's worth of doubt keeps nearly empty cells in the middle.
    return (y - x) / (x + y + 1 / len(real) + 1 / len(fake))


def joined(labels: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(labels[:-1]), labels[-1]]))
