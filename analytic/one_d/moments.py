"""The four numbers through which data enters the q = 2 problem, by the quickest accurate route."""

import math
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from analytic.arrays import EPS, Floats, chunks, dot, map_on_threads
from analytic.laws.cells import DEGREE
from analytic.laws.curve import Curve, DataLaw
from analytic.laws.sample import Sample
from analytic.laws.summary import Summary, summarise_sorted
from analytic.laws.table import Table
from analytic.streams.outliner import Outliner

# A summary is used only if it moves θ by less than this many standard deviations of the data,
# and the cost by less than this many variances.
TOLERANCE = 1e-8
SUMMARISED_FROM = 2**19
BINNED_FROM = 2**21
_MOST_REFINEMENTS = 12


class Moments(NamedTuple):
    """c+ = Cov(Q_X(U), Q_h(U)) and c− = Cov(Q_X(U), Q_h(1 − U)), in the units of `sample`."""

    sample: DataLaw
    plus: float
    minus: float
    # A bound on the error of `plus` and of `minus`.
    error: float = 0.0
    # The least cost for each sign, where it was integrated instead of left to a subtraction.
    least_costs: tuple[float, float] | None = None

    def branch(self, sign: int, law: Table) -> tuple[float, float]:
        """c for this sign of θ2, and Var X − c²/Var h."""
        covariance, variance = self.plus if sign > 0 else self.minus, self.sample.variance
        if self.least_costs:
            return covariance, self.least_costs[sign < 0]
        least = variance - covariance * (covariance / law.variance)
        # What is left of a perfect fit is rounding, which the root would magnify.
        return covariance, least if least > 32 * EPS * variance else 0.0


def exact_moments(sample: Sample, law: Table) -> Moments:
    """Summed by parts, c+ = −Σ gapᵢ·G(uᵢ): no term cancels another, and offsets drop out."""
    gaps = len(sample.values) - 1
    if sample.steps is None and gaps < SUMMARISED_FROM:
        gap, integral = sample.values[1:] - sample.values[:-1], _integral_on_grid(law, gaps + 1)
        plus = -dot(gap, integral)
        return Moments(sample, plus, dot(gap, integral[::-1]) if law.asymmetry else -plus)
    if sample.steps is None:
        parts = map_on_threads(partial(_equal_weights, sample, law), list(chunks(gaps)))
    else:
        parts = [_any_weights(sample, law, part) for part in chunks(gaps)]
    plus = math.fsum(part[0] for part in parts)
    return Moments(sample, plus, math.fsum(part[1] for part in parts) if law.asymmetry else -plus)


@lru_cache(maxsize=24)
def _integral_on_grid(law: Table, n: int) -> Floats:
    return law.integral(np.arange(1.0, n) / n)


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


def curve_moments(curve: Curve, law: Table) -> Moments:
    """Gauss-Legendre quadrature, which is exact on the pieces that the two tables share."""
    nodes, weights = np.polynomial.legendre.leggauss(DEGREE + 1)
    levels, mass = curve.shared_levels(law, (nodes + 1) / 2)
    levels, root = levels.ravel(), np.sqrt(mass[:, None] * weights / 2).ravel()
    x, h = root * (curve.quantile(levels) - curve.mean), root * (law.quantile(levels) - law.mean)
    plus, minus = dot(x, h), dot(x, h[::-1])
    misses = x - plus / law.variance * h, x - minus / law.variance * h[::-1]
    least_costs = dot(misses[0], misses[0]), dot(misses[1], misses[1])
    return Moments(curve, plus, minus if law.asymmetry else -plus, least_costs=least_costs)


def binned_moments(outliner: Outliner, law: Table) -> Iterator[Moments]:
    """Moments within TOLERANCE from one pass without a sort, if the data suits that."""
    if bins := outliner.binned(law, allowance(law)):
        yield from _if_accurate(bins.summary, law)


def streamed_moments(outliner: Outliner, law: Table) -> Iterator[Moments]:
    """Moments within TOLERANCE, and then within a tenth of it, for a case that is still open."""
    for share in 1, 0.1:
        summary = _sharp_summary(outliner, law, share)
        yield exact_moments(summary.atoms, law)._replace(error=summary.hidden_covariance(law))


def _sharp_summary(outliner: Outliner, law: Table, share: float) -> Summary:
    """It is within this share of TOLERANCE, or else as fine as memory allows."""
    if outliner.latest and _error(summary := outliner.latest.summary, law, share) is not None:
        return summary
    tolerance = share * allowance(law)
    outliner.latest = outliner.binned(law, tolerance) or outliner.by_pilot
    for _ in range(_MOST_REFINEMENTS):
        if _error(summary := outliner.latest.summary, law, share) is not None:
            return summary
        del summary
        finer = outliner.sharpened(outliner.opened(outliner.latest), law, tolerance / 2)
        if finer is None:
            break
        outliner.latest = finer
    return outliner.latest.summary


def law_moments(data: DataLaw, law: Table) -> Iterator[Moments]:
    """Moments within TOLERANCE where that is quicker, and then the exact ones."""
    if isinstance(data, Curve):
        yield curve_moments(data, law)
        return
    if data.steps is None and len(data.values) > SUMMARISED_FROM:
        yield from _if_accurate(summarise_sorted(data, law, allowance(law)), law)
    yield exact_moments(data, law)


def allowance(law: Table) -> float:
    """The error in the correlation that moves θ1, θ2 or the cost by TOLERANCE, whichever first."""
    spread = math.sqrt(law.variance)
    return TOLERANCE * min(0.5, spread / max(1, abs(law.mean)))


def _if_accurate(summary: Summary, law: Table) -> Iterator[Moments]:
    if (error := _error(summary, law, 1)) is not None:
        yield exact_moments(summary.atoms, law)._replace(error=error)


def _error(summary: Summary, law: Table, share: float) -> float | None:
    """The bound on the error of c+ and c−, if the summary is within this share of TOLERANCE."""
    # The hidden variance lowers the cost and the hidden covariance raises it, so they do not add.
    variance, error = summary.atoms.variance, summary.hidden_covariance(law)
    accurate = (
        error <= share * allowance(law) * math.sqrt(variance * law.variance)
        and summary.hidden_variance() <= TOLERANCE * variance
    )
    return error if accurate else None
