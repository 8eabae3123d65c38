"""The data of one fit, prepared only as far as a solver needs, and only once."""

from collections.abc import Callable, Iterator
from typing import Any

from analytic.arrays import Numbers, Result
from analytic.inputs import samples_of
from analytic.laws.curve import DataLaw
from analytic.laws.distributions import is_distribution
from analytic.laws.population import population_law
from analytic.laws.sorting import sort_sample
from analytic.laws.table import Table
from analytic.one_d.inference.evidence import Evidence
from analytic.one_d.moments import Moments, binned_moments, law_moments


class Data:
    """A checked sample with its weights, or a distribution."""

    def __init__(self, values: Numbers | None, weights: Numbers | None = None) -> None:
        self.values, self.weights = values, weights
        self.n = None if values is None else len(values)
        self.finite_order = 2
        self._law: DataLaw | None = None
        self._evidence: Evidence | None = None

    @classmethod
    def of_distribution(cls, distribution: Any, q: int) -> "Data":
        data = cls(None)
        data._law, data.finite_order = population_law(distribution)
        if data.finite_order < q:
            remedy = "use q=1" if data.finite_order else "truncate it, or fit a sample from it"
            raise ValueError(
                f"the distribution has no finite {'variance' if data.finite_order else 'mean'}, "
                f"or a tail too heavy to integrate in floating point, and W{q} needs one; {remedy}"
            )
        return data

    def law(self) -> DataLaw:
        """For a sample, this sorts it."""
        if self._law is None:
            assert self.values is not None
            self._law = sort_sample(self.values, self.weights)
        return self._law

    def evidence(self, kept: DataLaw) -> Evidence:
        """What a fit keeps. The weights are examined once, however many fits there are."""
        if self._evidence is None:
            self._evidence = Evidence.of(kept, self.n, self.weights)
        return Evidence(kept, *self._evidence[1:])

    def moments(self, generator: Table) -> Iterator[Moments]:
        """Accurate moments by ever slower routes, ending with the exact one."""
        if self._law is None and self.values is not None:
            yield from binned_moments(self.values, self.weights, generator)
        yield from law_moments(self.law(), generator)


def data_sets(data: Any, weights: Any, axis: int | None, q: int) -> Iterator[Data]:
    """What there is to fit: one sample, each sample of a matrix, or a distribution."""
    if not is_distribution(data):
        return (Data(*sample) for sample in samples_of(data, weights, axis))
    if weights is not None or axis is not None:
        raise ValueError("weights and axis apply to samples; leave them out for a distribution")
    return iter([Data.of_distribution(data, q)])


def for_each(
    work: Callable[[Data], Result], sets: Iterator[Data], axis: int | None
) -> list[Result]:
    """Apply `work` to each data set, and say which one it refused."""
    results: list[Result] = []
    try:
        results.extend(map(work, sets))
    except ValueError as error:
        if axis is None:
            raise
        raise ValueError(f"in the sample at index {len(results)}, {error}") from None
    return results
