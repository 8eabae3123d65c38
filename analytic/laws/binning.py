"""A summary in one pass and without a sort: narrow bins, and the far tails kept as they are."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from analytic.arrays import Floats, Indices, Numbers, chunks, dot, map_on_threads
from analytic.inputs import LARGEST_VALUE
from analytic.laws.sample import Sample, weight_steps
from analytic.laws.sorting import format_precision, integer_base
from analytic.laws.summary import Summary, share_out_groups
from analytic.laws.table import Table

_PILOT = 2**15
_PILOT_TAIL = 16
_ZONES = 1024
# Equal bins need no look-up, which saves a third of the time, so they are worth this many.
_MOST_EQUAL_BINS = 200_000
_BATCH = 2**17
# Fixed, so that the result does not depend on the number of processors.
_SHARES = 2


@dataclass(frozen=True)
class _Plan:
    """Zones of one width from `origin` upwards, each cut into its own number of equal bins."""

    origin: float
    zone_width: float
    bins: Floats


@dataclass(frozen=True)
class _Tally:
    # Each bin's weight is the imaginary part, and the weighted sum of the fractions at which its
    # values lie is the real part: one scattered addition then serves both. The last is the tails'.
    totals: Any
    squared_fractions: float
    tails: Indices
    squared_weights: Floats  # by bin, and only for weighted data


def summarise_unsorted(
    data: Numbers, weights: Numbers | None, law: Table, tolerance: float
) -> Summary | None:
    """Bin the data finely enough, by forecast, to hide at most `tolerance` of its correlation.

    None means that the data does not suit binning, or has values that sorting will refuse.
    """
    with np.errstate(all="ignore"):
        plan = None if integer_base(data) else _plan(data, weights, law, tolerance)
    if plan is None:
        return None
    shares = list(chunks(len(data), -(-len(data) // _SHARES)))
    tallies = [t for t in map_on_threads(partial(_tally, plan, data, weights), shares) if t]
    return _summary(plan, tallies, data, weights) if len(tallies) == len(shares) else None


def _plan(data: Numbers, weights: Numbers | None, law: Table, tolerance: float) -> _Plan | None:
    # A random pilot cannot fall in step with periodic data. It steers speed, never accuracy.
    picks = np.sort(np.random.default_rng(0).integers(len(data), size=_PILOT))
    pilot = data[picks].astype(np.float64)
    ordered = np.sort(pilot)
    if weights is None and (pilot == ordered).all():
        return None  # data that is already in order is quicker to summarise as it stands
    low, high, next_up = ordered[[_PILOT_TAIL, -_PILOT_TAIL, 1 - _PILOT_TAIL]].tolist()
    # Ties at the top could be too many to keep as they are, so the last zone takes them in.
    width = (high - low) / (_ZONES - (high == next_up) / 2)
    if not (1e-30 < width < 1e30 and np.isfinite(pilot).all()):
        return None
    zone = np.clip((pilot - low) / width + 1, 0, _ZONES + 1).astype(np.intp)
    zone[pilot == low] = 0  # ties at the bottom, such as dry days, will have a bin to themselves
    mass = np.bincount(
        zone, None if weights is None else weights[picks].astype(np.float64), _ZONES + 2
    )
    # A zone that the pilot missed may still hold something.
    levels = (mass / mass.sum() + 0.25 / _PILOT).cumsum()
    if not np.isfinite(levels[-1]):
        return None
    crowded = width / pilot.std() / _occupied(ordered, low, width)
    bins = share_out_groups(levels[:-1] / levels[-1], crowded, law, tolerance).clip(1)
    equal = _ZONES * np.ceil(np.sqrt((bins**3).sum() / bins.sum()))
    # Data that crowds into one zone may crowd further within it, where the forecast cannot see.
    if equal <= _MOST_EQUAL_BINS and mass[1:].max() < mass.sum() / 100:
        width, bins = width * _ZONES, np.array([equal])
    if ordered[_PILOT_TAIL + 1] > low:
        return _Plan(low, width, bins)
    # One more bin, below the rest, ends just above `low`.
    width *= 1 + 1 / (len(bins) * bins[0])
    bins[0] += 1
    return _Plan(low - (1 - 1e-9) * width / bins[0], width, bins)


def _occupied(ordered: Floats, low: float, width: float) -> Floats:
    """The share of each zone that a narrow cluster in it fills: the other bins there are wasted."""
    ranks = ordered.searchsorted(low + width * np.arange(_ZONES + 1))
    spans = ordered[ranks[1:] - 1] - ordered.take(ranks[:-1], mode="clip")
    return np.where((np.diff(ranks) > 32) & (spans > 0), np.maximum(spans / width, 1e-4), 1)


def _tally(plan: _Plan, data: Numbers, weights: Numbers | None, share: slice) -> _Tally | None:
    outside = int(plan.bins.sum())
    totals, squares, tails = np.zeros(outside + 1, complex), 0.0, []
    intercept = plan.bins.cumsum() - plan.bins * np.arange(1, len(plan.bins) + 1)
    buffers: list[Numbers] = [
        *np.empty((2, _BATCH)),
        np.empty(_BATCH, np.intp),
        np.full(_BATCH, 1j),
    ]
    squared_weights = np.zeros(0 if weights is None else outside + 1)
    room_for_tails = (share.stop - share.start) // 32
    with np.errstate(all="ignore"):
        for part in chunks(share.stop - share.start, _BATCH):
            position, scratch, index, terms = (b[: part.stop - part.start] for b in buffers)
            np.subtract(data[share][part], plan.origin, out=position, dtype=np.float64)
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
            tails.append(far + (share.start + part.start))
            weighted = position
            if weights is not None:
                terms.imag = weights[share][part]
                np.add.at(squared_weights, index, np.square(terms.imag, out=scratch))
                weighted = np.multiply(position, terms.imag, out=scratch)
            squares += dot(weighted, position)
            room_for_tails -= len(far)
            if room_for_tails < 0 or not math.isfinite(squares):
                return None
            terms.real = weighted
            np.add.at(totals, index, terms)
    return _Tally(totals, squares, np.concatenate(tails), squared_weights)


def _summary(
    plan: _Plan, tallies: list[_Tally], data: Numbers, weights: Numbers | None
) -> Summary | None:
    totals: Any = sum(tally.totals for tally in tallies)
    total = totals.imag.sum()
    kept = np.concatenate([tally.tails for tally in tallies])
    kept = kept[data[kept].argsort()]
    tails = data[kept].astype(np.float64)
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
        precision=format_precision(data),
    )
    if weights is not None:
        binned = np.sum([tally.squared_weights for tally in tallies], axis=0)[filled]
        atoms.squared_masses = np.insert(tail_weights**2, split, binned) / total**2
    scatter = sum(tally.squared_fractions for tally in tallies) - dot(weight, fraction**2)
    levels = atoms.levels(np.arange(split + 1, split + 1 + len(filled)))
    return Summary(atoms, weight / total, levels, width, fraction, abs(scatter) / total)
