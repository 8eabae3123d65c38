"""The data of one fit, prepared only as far as a solver needs, and only once."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from analytic.arrays import Numbers, Result
from analytic.inputs import require_some_weight
from analytic.laws.curve import DataLaw
from analytic.laws.distributions import is_distribution
from analytic.laws.family import resolve_family
from analytic.laws.population import population_law
from analytic.laws.sorting import sort_sample
from analytic.laws.table import Table
from analytic.one_d import moments as routes
from analytic.one_d.inference.evidence import Evidence
from analytic.one_d.moments import Moments
from analytic.one_d.problem import Constraints, Optimum
from analytic.one_d.sources import samples_from
from analytic.one_d.w1.refine import measured_exactly, streamed_distance, streamed_optimum
from analytic.one_d.w1.solver import absolute_distance, solve_absolute
from analytic.streams.binning import Bins
from analytic.streams.census import Weighing
from analytic.streams.outline import Outline
from analytic.streams.outliner import Outliner
from analytic.streams.stream import LocalStream, Part, Stream


class Data:
    """A sample in memory with its weights, or a distribution."""

    def __init__(self, values: Numbers | None, weights: Numbers | None = None) -> None:
        self.values, self.weights = values, weights
        self.n = None if values is None else len(values)
        self.finite_order = 2
        self._law: DataLaw | None = None
        self._outliner: Outliner | None = None
        self._weighing: Weighing | None = None
        if values is not None and len(values) >= routes.BINNED_FROM:
            self._outliner = Outliner(LocalStream([Part.of(values, weights)]))
        if weights is not None:
            large = self._outliner
            self._weighing = large.stream.census.weighing if large else Weighing.of(weights)
        if self._weighing:
            require_some_weight(self._weighing.most)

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

    def whole_law(self) -> DataLaw:
        """The law itself, or the finest summary of one that is streamed."""
        return self.law()

    def expect_many_fits(self) -> None:
        self.law()

    def watched(self, shown: bool) -> AbstractContextManager[None]:
        """A progress bar, for data that is slow to read."""
        return nullcontext()

    def evidence(self, kept: DataLaw) -> Evidence:
        return Evidence.of(kept, self.n, self._weighing)

    def moments(self, generator: Table) -> Iterator[Moments]:
        """Accurate moments by ever slower routes, ending with the exact one."""
        if self._law is None and self._outliner:
            pilot = self._outliner.stream.census.pilot
            # Data that is already in order is quicker to summarise as it stands.
            if self.weights is not None or not np.all(pilot[1:] >= pilot[:-1]):
                yield from routes.binned_moments(self._outliner, generator)
        yield from routes.law_moments(self.law(), generator)

    def absolute_optimum(self, law: Table, constraints: Constraints) -> tuple[Optimum, DataLaw]:
        """The optimum for q = 1, and the data's law or a summary of it."""
        # A sort with weights is slower than a few passes.
        outliner = self._outliner if self._weighing and self._law is None else None
        if outliner and (start := outliner.binned(_planned(law), routes.allowance(_planned(law)))):
            optimum, certain = streamed_optimum(outliner, start, law, constraints)
            if certain:
                return optimum, start.summary.atoms
        return solve_absolute(self.law(), law, constraints), self.law()

    def absolute_distance(self, law: Table, theta1: float, theta2: float) -> float:
        return absolute_distance(self.law(), law, theta1, theta2)


class StreamedData(Data):
    """A sample that is too large for memory, and is never sorted."""

    def __init__(self, stream: Stream) -> None:
        super().__init__(None)
        self.stream, self.outliner = stream, Outliner(stream)

    def evidence(self, kept: DataLaw) -> Evidence:
        return Evidence.of(kept, len(self.stream), self.stream.census.weighing)

    def whole_law(self) -> DataLaw:
        *_, finest = self.moments(resolve_family("identity", "normal").table)
        return finest.sample

    def expect_many_fits(self) -> None:
        """Each fit starts from the summary of the one before."""

    def watched(self, shown: bool) -> AbstractContextManager[None]:
        return self.stream.watched(shown)

    def moments(self, generator: Table) -> Iterator[Moments]:
        return routes.streamed_moments(self.outliner, generator)

    def absolute_optimum(self, law: Table, constraints: Constraints) -> tuple[Optimum, DataLaw]:
        start = self._start(law)
        optimum, certain = streamed_optimum(self.outliner, start, law, constraints)
        if not certain:
            optimum = measured_exactly(self.outliner, law, optimum, constraints.theta1 is not None)
        return optimum, start.summary.atoms

    def absolute_distance(self, law: Table, theta1: float, theta2: float) -> float:
        return streamed_distance(self.outliner, self._start(law), law, theta1, theta2)

    def _start(self, law: Table) -> Bins | Outline:
        """A summary that is accurate for q = 2, which a fit needs anyway."""
        next(self.moments(_planned(law)))
        assert self.outliner.latest is not None
        return self.outliner.latest


def _planned(law: Table) -> Table:
    """The law for which to size a summary's groups, which takes a variance."""
    return law if law.variance < math.inf else resolve_family("identity", "normal").table


def data_sets(
    data: Any, weights: Any, axis: int | None, q: int, progress: bool = True
) -> Iterator[Data]:
    """What there is to fit: one sample, each sample of a matrix, or a distribution."""
    if not is_distribution(data):
        return (_prepared(one, progress) for one in samples_from(data, weights, axis, progress))
    if weights is not None or axis is not None:
        raise ValueError("weights and axis apply to samples; leave them out for a distribution")
    return iter([Data.of_distribution(data, q)])


def whole_evidence(data: Any, weights: Any, q: int, progress: bool) -> Evidence:
    """The law of one sample or distribution, for a solver that needs all of its quantiles."""
    (prepared,) = data_sets(data, weights, None, q, progress)
    with prepared.watched(progress):
        return prepared.evidence(prepared.whole_law())


def _prepared(sample: tuple[Numbers, Numbers | None] | Stream, progress: bool) -> Data:
    if not isinstance(sample, Stream):
        return Data(*sample)
    with sample.watched(progress):
        if sample.is_small():
            return Data(*sample.gathered())
    if sample.census.weighing:
        require_some_weight(sample.census.weighing.most)
    return StreamedData(sample)


def for_each(
    work: Callable[[Data], Result], sets: Iterator[Data], axis: int | None, progress: bool
) -> list[Result]:
    """Apply `work` to each data set, and say which one it refused."""
    results: list[Result] = []
    try:
        for data in sets:
            with data.watched(progress):
                results.append(work(data))
    except ValueError as error:
        if axis is None:
            raise
        raise ValueError(f"in the sample at index {len(results)}, {error}") from None
    return results
