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
from analytic.laws.sorting import integer_base
from analytic.laws.summary import Summary, share_out_groups
from analytic.laws.table import Table
from analytic.streams.census import Block, Census
from analytic.streams.stream import Stream, joined

_PILOT_TAIL = 16
_ZONES = 1024
# Equal bins need no look-up, which saves a third of the time, so they are worth this many.
_MOST_EQUAL_BINS = 200_000
_BATCH = 2**17
_MOST_TAILS = 2**19


@dataclass(frozen=True)
class _Plan:
    """Zones of one width from `origin` upwards, each cut into its own number of equal bins."""

    origin: float
    zone_width: float
    bins: Floats
    weighted: bool


@dataclass(frozen=True)
class _Tally:
    # Each bin's weight is the imaginary part, and the weighted sum of the fractions at which its
    # values lie is the real part: one scattered addition then serves both. The last is the tails'.
    totals: Any
    squared_fractions: float
    tails: Block
    squared_weights: Floats  # by bin, and only for weighted data


def summarise_unsorted(stream: Stream, law: Table, tolerance: float) -> Summary | None:
    """Bin the data finely enough, by forecast, to hide at most `tolerance` of its correlation.

    None means that the data does not suit binning, or has values that sorting will refuse.
    """
    census = stream.census
    if len(census.pilot) < _ZONES or integer_base(census.pilot):
        return None
    with np.errstate(all="ignore"):
        plan = _plan(census, law, tolerance)
    if plan is None:
        return None
    room = min(census.n // 32, _MOST_TAILS)
    tally = stream.fold(partial(_tally, plan, room), partial(_merged, room))
    return tally and _summary(plan, tally, census.precision)


def _plan(census: Census, law: Table, tolerance: float) -> _Plan | None:
    pilot = census.pilot.astype(np.float64)
    ordered = np.sort(pilot)
    low, high, next_up = ordered[[_PILOT_TAIL, -_PILOT_TAIL, 1 - _PILOT_TAIL]].tolist()
    # Ties at the top could be too many to keep as they are, so the last zone takes them in.
    width = (high - low) / (_ZONES - (high == next_up) / 2)
    if not (1e-30 < width < 1e30 and np.isfinite(pilot).all()):
        return None
    zone = np.clip((pilot - low) / width + 1, 0, _ZONES + 1).astype(np.intp)
    zone[pilot == low] = 0  # ties at the bottom, such as dry days, will have a bin to themselves
    mass = np.bincount(zone, census.pilot_weights, _ZONES + 2)
    # A zone that the pilot missed may still hold something.
    levels = (mass / mass.sum() + 0.25 / len(pilot)).cumsum()
    if not np.isfinite(levels[-1]):
        return None
    crowded = width / pilot.std() / _occupied(ordered, low, width)
    bins = share_out_groups(levels[:-1] / levels[-1], crowded, law, tolerance).clip(1)
    equal = _ZONES * np.ceil(np.sqrt((bins**3).sum() / bins.sum()))
    # Data that crowds into one zone may crowd further within it, where the forecast cannot see.
    if equal <= _MOST_EQUAL_BINS and mass[1:].max() < mass.sum() / 100:
        width, bins = width * _ZONES, np.array([equal])
    if ordered[_PILOT_TAIL + 1] > low:
        return _Plan(low, width, bins, bool(census.weighing))
    # One more bin, below the rest, ends just above `low`.
    width *= 1 + 1 / (len(bins) * bins[0])
    bins[0] += 1
    return _Plan(low - (1 - 1e-9) * width / bins[0], width, bins, bool(census.weighing))


def _occupied(ordered: Floats, low: float, width: float) -> Floats:
    """The share of each zone that a narrow cluster in it fills: the other bins there are wasted."""
    ranks = ordered.searchsorted(low + width * np.arange(_ZONES + 1))
    spans = ordered[ranks[1:] - 1] - ordered.take(ranks[:-1], mode="clip")
    return np.where((np.diff(ranks) > 32) & (spans > 0), np.maximum(spans / width, 1e-4), 1)


def _tally(plan: _Plan, room_for_tails: int, blocks: Iterator[Block]) -> _Tally | None:
    outside = int(plan.bins.sum())
    totals, squares, tails = np.zeros(outside + 1, complex), 0.0, []
    intercept = plan.bins.cumsum() - plan.bins * np.arange(1, len(plan.bins) + 1)
    buffers: list[Numbers] = [
        *np.empty((2, _BATCH)),
        np.empty(_BATCH, np.intp),
        np.full(_BATCH, 1j),
    ]
    squared_weights = np.zeros((outside + 1) * plan.weighted)
    with np.errstate(all="ignore"):
        for data, weights in _batches(blocks):
            position, scratch, index, terms = (b[: len(data)] for b in buffers)
            np.subtract(data, plan.origin, out=position, dtype=np.float64)
            if len(plan.bins) == 1:
                position *= outside / plan.zone_width
            else:
                position *= 1 / plan.zone_width
                np.copyto(index, position, casting="unsafe")
                position *= plan.bins.take(index, out=scratch, mode="clip")
                position += intercept.take(index, out=scratch, mode="clip")
            np.copyto(index, np.floor(position, out=scratch), casting="unsafe")
            position -= scratch
            # Read as unsigned, the indices below the first bin are above the last one too.
            far = (index.view(np.uintp) >= outside).nonzero()[0]
            index[far], position[far] = outside, 0
            tails.append(Block(data[far], None if weights is None else weights[far]))
            weighted = position
            if weights is not None:
                terms.imag = weights
                np.add.at(squared_weights, index, np.square(terms.imag, out=scratch))
                weighted = np.multiply(position, terms.imag, out=scratch)
            squares += dot(weighted, position)
            room_for_tails -= len(far)
            if room_for_tails < 0 or not math.isfinite(squares):
                return None
            terms.real = weighted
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


def _summary(plan: _Plan, tally: _Tally, precision: float) -> Summary | None:
    totals, (tails, weights, *_) = tally.totals, tally.tails
    total, kept = totals.imag.sum(), tails.argsort()
    tails = tails[kept].astype(np.float64)
    filled = np.flatnonzero(totals.imag[:-1] > 0)
    if not (len(filled) and 1e-100 < total < 1e100 and (np.abs(tails) <= LARGEST_VALUE).all()):
        return None
    zone = np.arange(len(plan.bins)).repeat(plan.bins.astype(np.intp))[filled]
    weight, width = totals.imag[filled], (plan.zone_width / plan.bins)[zone]
    fraction = totals.real[filled] / weight
    bins_before = filled - (plan.bins.cumsum() - plan.bins)[zone]
    means = zone * plan.zone_width + (bins_before + fraction) * width
    tails -= plan.origin
    split = tails.searchsorted(0)
    tail_weights = np.ones(len(kept)) if weights is None else weights[kept].astype(np.float64)
    atoms = Sample(
        np.concatenate([tails[:split], means, tails[split:]]),
        *weight_steps(np.concatenate([tail_weights[:split], weight, tail_weights[split:], [0]])),
        origin=plan.origin,
        precision=precision,
    )
    if plan.weighted:
        binned = tally.squared_weights[filled]
        atoms.squared_masses = np.insert(tail_weights**2, split, binned) / total**2
    scatter = tally.squared_fractions - dot(weight, fraction**2)
    levels = atoms.levels(np.arange(split + 1, split + 1 + len(filled)))
    return Summary(atoms, weight / total, levels, width, fraction, abs(scatter) / total, int(split))
