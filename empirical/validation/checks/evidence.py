"""What every check is given, and the test that counts of rows are put to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from analytic.files import Column
from empirical.validation.checks.cells import Cells, found_cells
from empirical.validation.gap import Gap
from empirical.validation.inputs import Classes, Generated
from empirical.validation.limits import SlopeLimit
from empirical.validation.references.reference import Reference
from empirical.validation.samples import Samples


@dataclass(frozen=True)
class Evidence:
    """A generator beside the data and beside its reference.

    Attributes:
        samples: The generator and the data.
        judged: The generator and the optimum of its family, or else `samples` again.
        holdout: Real rows that training never saw, in the generator's place.
        centres: The modes' centres, as one value for each numeric column in the table's order.
        unjudged: The data's keys and free text.
    """

    generated: Generated
    samples: Samples
    judged: Samples
    reference: Reference
    gap: Gap
    holdout: Samples | None
    centres: Sequence[Sequence[float]] | None
    classes: Classes | None
    slope: SlopeLimit | None
    unjudged: Sequence[Column] = ()

    @property
    def has_family(self) -> bool:
        return self.judged is not self.samples

    @property
    def may_copy(self) -> bool:
        """The best 1-D generator of a bounded slope rests on the real values wherever it can."""
        reference = self.reference
        is_in_family = self.has_family and reference.distance >= reference.floor / 2
        return reference.kind == "lipschitz" and is_in_family

    @cached_property
    def found_cells(self) -> Cells:
        return found_cells(self.samples)

    def size_beside(self, column: str, *, is_cause: bool) -> float:
        """A size that lists a finding just before its column's own view, or else just after."""
        judged = self.gap.by_column.get(column)
        size = judged.size if judged else 0.0
        return 1.002 * max(size, self.samples.tolerance) if is_cause else 0.98 * size

    def too_few(self, count: Any, size: int, expected: Any, expected_size: int) -> Any:
        """As the function of this name, for rows that may come in groups."""
        effect = max(self.samples.design_effects)
        return too_few(np.divide(count, effect), size, np.divide(expected, effect), expected_size)


def too_few(count: Any, size: Any, expected: Any, expected_size: Any) -> Any:
    """The p-value that `count` in `size` is lower than `expected` in `expected_size`.

    Given their total, the first count is binomial.
    """
    from scipy.special import betainc

    share = expected_size / np.maximum(size + expected_size, 1)
    return betainc(np.maximum(expected, 1e-9), np.add(count, 1), share)
