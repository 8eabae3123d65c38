"""The four numbers through which data enters the q = 2 problem, by the quickest accurate route."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from analytic.arrays import Numbers, chunks, dot, map_on_threads
from analytic.laws.binning import summarise_unsorted
from analytic.laws.sample import Sample
from analytic.laws.sorting import sort_sample
from analytic.laws.summary import Summary, summarise_sorted
from analytic.laws.table import Table

# A summary is used only if it moves θ by less than this many standard deviations of the data,
# and the cost by less than this many variances.
TOLERANCE = 1e-8
SUMMARISED_FROM = 2**19
BINNED_FROM = 2**21


class Moments(NamedTuple):
    """c+ = Cov(Q_X(U), Q_h(U)) and c− = Cov(Q_X(U), Q_h(1 − U)), in the units of `sample`."""

    sample: Sample
    plus: float
    minus: float
    # A bound on the error of `plus` and of `minus`.
    error: float = 0.0


def exact_moments(sample: Sample, law: Table) -> Moments:
    """Summed by parts, c+ = −Σ gapᵢ·G(uᵢ): no term cancels another, and offsets drop out."""
    gaps = len(sample.values) - 1
    if sample.steps is None and gaps < SUMMARISED_FROM:
        gap, integral = sample.values[1:] - sample.values[:-1], law.integral_on_grid(gaps + 1)
        plus = -dot(gap, integral)
        return Moments(sample, plus, dot(gap, integral[::-1]) if law.asymmetry else -plus)
    if sample.steps is None:
        parts = map_on_threads(partial(_equal_weights, sample, law), list(chunks(gaps)))
    else:
        parts = [_any_weights(sample, law, part) for part in chunks(gaps)]
    plus = math.fsum(part[0] for part in parts)
    return Moments(sample, plus, math.fsum(part[1] for part in parts) if law.asymmetry else -plus)


def _equal_weights(sample: Sample, law: Table, part: slice) -> tuple[float, float]:
    """The levels are symmetric about ½, so one evaluation of G serves both signs."""
    integral = law.integral(np.arange(part.start + 1.0, part.stop + 1) / len(sample.values))
    window = slice(part.start, part.stop + 1)
    upwards, downwards = np.diff(sample.values[window]), np.diff(sample.values[::-1][window])
    return -dot(upwards, integral), -dot(downwards, integral)


def _any_weights(sample: Sample, law: Table, part: slice) -> tuple[float, float]:
    assert sample.steps is not None
    gap, levels = np.diff(sample.values[part.start : part.stop + 1]), sample.steps[1:][part]
    minus = dot(gap, law.integral(-levels)) if law.asymmetry else math.nan
    return -dot(gap, law.integral(levels)), minus


def data_moments(data: Numbers, weights: Numbers | None, law: Table) -> Iterator[Moments]:
    """Moments within TOLERANCE, by ever slower routes, ending with the exact one."""
    if len(data) >= BINNED_FROM:
        summary = summarise_unsorted(data, weights, law, _allowance(law))
        if summary:
            yield from _if_accurate(summary, law)
    yield from sample_moments(sort_sample(data, weights), law)


def sample_moments(sample: Sample, law: Table) -> Iterator[Moments]:
    """As `data_moments`, for data that is already sorted."""
    if sample.steps is None and len(sample.values) > SUMMARISED_FROM:
        yield from _if_accurate(summarise_sorted(sample, law, _allowance(law)), law)
    yield exact_moments(sample, law)


def _allowance(law: Table) -> float:
    """The error in the correlation that moves θ1, θ2 or the cost by TOLERANCE, whichever first."""
    spread = math.sqrt(law.variance)
    return TOLERANCE * min(0.5, spread / max(1, abs(law.mean)))


def _if_accurate(summary: Summary, law: Table) -> Iterator[Moments]:
    # The hidden variance lowers the cost and the hidden covariance raises it, so they do not add.
    variance, error = summary.atoms.variance, summary.hidden_covariance(law)
    if (
        error <= _allowance(law) * math.sqrt(variance * law.variance)
        and summary.hidden_variance() <= TOLERANCE * variance
    ):
        yield exact_moments(summary.atoms, law)._replace(error=error)
