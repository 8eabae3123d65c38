"""A summary in one pass and without a sort: narrow bins, and the far tails kept as they are."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from analytic.arrays import Floats, Numbers, chunks, dot
from analytic.inputs import LARGEST_VALUE
from analytic.laws.sample import Sample, weight_steps
from analytic.laws.summary import Summary
from analytic.laws.table import Table
from analytic.streams.census import Block
from analytic.streams.groups import Scale, distinct, interleaved
from analytic.streams.plan import Plan, plan_bins
from analytic.streams.stream import Stream, joined

_BATCH = 2**17
_MOST_TAILS = 2**19


@dataclass(frozen=True)
class _Tally:
    # Each bin's weight is the imaginary part, and the weighted sum of the fractions at which its
    # values lie is the real part: one scattered addition then serves both. The last is the tails'.
    totals: Any
    squared_fractions: float
    tails: Block
    squared_weights: Floats  # by bin, and only for weighted data


@dataclass(frozen=True)
class Bins:
    summary: Summary
    plan: Plan
    tally: _Tally
    n: int

    def groups(self, scale: Scale) -> Floats:
        """The same summary as groups to refine, whose ends are those of their bins."""
        totals, summary = self.tally.totals[:-1], self.summary
        filled = np.flatnonzero(totals.imag > 0)
        edges, places = np.unique([filled, filled + 1], return_inverse=True)
        low, above = self.plan.starts(edges)[places]
        weight = squares = counts = totals.imag[filled] / scale.heaviest
        if len(self.tally.squared_weights):
            squares = self.tally.squared_weights[filled] / scale.heaviest**2
            counts = np.ceil(summary.mass * self.n)  # a guess, which only steers the next pass
        rise = self.plan.spans(filled, summary.fraction)[0] - (low - self.plan.origin)
        groups = np.array(
            [low, np.nextafter(above, -np.inf), weight, weight * rise, squares, counts]
        )
        return interleaved(groups, distinct(self.tally.tails, scale))


def bin_stream(stream: Stream, law: Table, tolerance: float) -> Bins | None:
    """None means that the data does not suit binning, or has values that sorting will refuse."""
    census = stream.census
    if (plan := plan_bins(census, law, tolerance)) is None:
        return None
    room = min(census.n // 32, _MOST_TAILS)
    tally = stream.fold(partial(_tally, plan, bool(census.weighing), room), partial(_merged, room))
    if tally is None or (summary := _summary(plan, tally, census.precision)) is None:
        return None
    return Bins(summary, plan, tally, census.n)


def _tally(
    plan: Plan, weighted: bool, room_for_tails: int, blocks: Iterator[Block]
) -> _Tally | None:
    outside = int(plan.bins.sum())
    totals, squares, tails = np.zeros(outside + 1, complex), 0.0, []
    buffers: list[Numbers] = [
        *np.empty((2, _BATCH)),
        np.empty(_BATCH, np.intp),
        np.full(_BATCH, 1j),
    ]
    squared_weights = np.zeros((outside + 1) * weighted)
    with np.errstate(all="ignore"):
        for data, weights in _batches(blocks):
            position, scratch, index, terms = (b[: len(data)] for b in buffers)
            plan.locate(data, position, scratch, index)
            np.copyto(index, np.floor(position, out=scratch), casting="unsafe")
            position -= scratch
            # Read as unsigned, the indices below the first bin are above the last one too.
            far = (index.view(np.uintp) >= outside).nonzero()[0]
            index[far], position[far] = outside, 0
            tails.append(Block(data, weights).rows(far))
            products = position
            if weights is not None:
                terms.imag = weights
                np.add.at(squared_weights, index, np.square(terms.imag, out=scratch))
                products = np.multiply(position, terms.imag, out=scratch)
            squares += dot(products, position)
            room_for_tails -= len(far)
            if room_for_tails < 0 or not math.isfinite(squares):
                return None
            terms.real = products
            np.add.at(totals, index, terms)
    return _Tally(totals, squares, joined(tails), squared_weights)


def _batches(blocks: Iterator[Block]) -> Iterator[tuple[Numbers, Numbers | None]]:
    for values, weights, *_ in blocks:
        for part in chunks(len(values), _BATCH):
            yield values[part], None if weights is None else weights[part]


def _merged(room_for_tails: int, parts: list[_Tally | None]) -> _Tally | None:
    tallies = [tally for tally in parts if tally]
    if len(tallies) < len(parts) or sum(len(t.tails.values) for t in tallies) > room_for_tails:
        return None
    return _Tally(
        reduce(np.add, (tally.totals for tally in tallies)),
        sum(tally.squared_fractions for tally in tallies),
        joined([tally.tails for tally in tallies]),
        reduce(np.add, (tally.squared_weights for tally in tallies)),
    )


def _summary(plan: Plan, tally: _Tally, precision: float) -> Summary | None:
    totals, (tails, weights, *_) = tally.totals, tally.tails
    total, kept = totals.imag.sum(), tails.argsort()
    tails = tails[kept].astype(np.float64)
    filled = np.flatnonzero(totals.imag[:-1] > 0)
    if not (len(filled) and 1e-100 < total < 1e100 and (np.abs(tails) <= LARGEST_VALUE).all()):
        return None
    weight = totals.imag[filled]
    fraction = totals.real[filled] / weight
    means, width = plan.spans(filled, fraction)
    tails -= plan.origin
    split = tails.searchsorted(0)
    tail_weights = np.ones(len(kept)) if weights is None else weights[kept].astype(np.float64)
    atoms = Sample(
        np.concatenate([tails[:split], means, tails[split:]]),
        *weight_steps(np.concatenate([tail_weights[:split], weight, tail_weights[split:], [0]])),
        origin=plan.origin,
        precision=precision,
    )
    if len(tally.squared_weights):
        binned = tally.squared_weights[filled]
        atoms.squared_masses = np.insert(tail_weights**2, split, binned) / total**2
    scatter = tally.squared_fractions - dot(weight, fraction**2)
    levels = atoms.levels(np.arange(split + 1, split + 1 + len(filled)))
    return Summary(atoms, weight / total, levels, width, fraction, abs(scatter) / total)
