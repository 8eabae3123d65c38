"""A summary in one pass and without a sort: narrow bins, and the far tails kept as they are."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from analytic.arrays import Floats, Numbers, chunks, dot, map_on_threads
from analytic.inputs import LARGEST_VALUE
from analytic.laws.sample import Sample, weight_steps
from analytic.laws.sorting import format_precision, integer_base
from analytic.laws.summary import Summary
from analytic.laws.table import Table

_PILOT = 2**15
_PILOT_TAIL = 16
_ZONES = 1024
_FEWEST_BINS, _MOST_BINS = 2**14, 2**18
_BATCH = 2**17
# Fixed, so that the result does not depend on the number of processors.
_SHARES = 2


@dataclass(frozen=True)
class _Plan:
    """Equal zones from `origin`, each cut into its own number of bins.

    The first and last zones have no bins: they reach outwards, and send their values to bin 0.
    """

    origin: float
    zone_width: float
    bins: Floats
    first_bin: Floats

    @property
    def size(self) -> int:
        return int(self.bins.sum()) + 1


@dataclass(frozen=True)
class _Tally:
    # Each bin's weight is the imaginary part, and the weighted sum of the fractions at which its
    # values lie is the real part: one scattered addition then serves both.
    totals: Any
    squares: float
    tail_ranks: Any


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
    picks = np.random.default_rng(0).integers(len(data), size=_PILOT)
    pilot = data[picks].astype(np.float64)
    low, high = np.sort(pilot)[[_PILOT_TAIL, -_PILOT_TAIL]].tolist()
    width = (high - low) / (_ZONES - 0.5)
    if not (1e-30 < width < 1e30 and np.isfinite(pilot).all()):
        return None
    origin = math.nextafter(low - width, -math.inf)
    zone = np.clip((pilot - origin) / width, 0, _ZONES + 1).astype(np.intp)
    mass = np.bincount(zone, None if weights is None else weights[picks], _ZONES + 2)
    # A zone that the pilot missed may still hold something.
    mass = mass / mass.sum() + 0.25 / _PILOT
    if not np.isfinite(mass).all():
        return None
    levels = (mass.cumsum() / mass.sum())[:-1]
    rise = np.diff(law.quantile(levels)) - np.diff(law.quantile(1 - levels))
    rise = rise / (2 * math.sqrt(law.variance)) + mass[1:-1]
    # With k bins a zone hides about need³/k², and k in proportion to need makes the total least.
    need = np.cbrt(mass[1:-1] * rise * width / (4 * pilot.std()))
    count = np.clip(math.sqrt(2 * need.sum() ** 3 / tolerance), _FEWEST_BINS, _MOST_BINS)
    bins = np.ceil(count * need / need.sum())
    return _Plan(origin, width, np.r_[0, bins, 0], np.r_[0, 1 + bins.cumsum() - bins, 0])


def _tally(plan: _Plan, data: Numbers, weights: Numbers | None, share: slice) -> _Tally | None:
    totals, squares, tails = np.zeros(plan.size + 1, complex), 0.0, []
    intercept = plan.first_bin - plan.bins * np.arange(len(plan.bins))
    buffers = np.empty(_BATCH), np.empty(_BATCH), np.empty(_BATCH, np.intp), np.full(_BATCH, 1j)
    room = (share.stop - share.start) // 32
    with np.errstate(all="ignore"):
        for part in chunks(share.stop - share.start, _BATCH):
            position, scratch, index, terms = (b[: part.stop - part.start] for b in buffers)
            np.subtract(data[share][part], plan.origin, out=position, dtype=np.float64)
            position *= 1 / plan.zone_width
            np.copyto(index, position, casting="unsafe")
            position *= plan.bins.take(index, out=scratch, mode="clip")
            position += intercept.take(index, out=scratch, mode="clip")
            np.copyto(index, np.floor(position, out=scratch), casting="unsafe")
            position -= scratch
            weighted = position
            if weights is not None:
                terms.imag = weights[share][part]
                weighted = np.multiply(position, terms.imag, out=scratch)
            squares += dot(weighted, position)
            tails.append(np.flatnonzero(index == 0) + (share.start + part.start))
            room -= len(tails[-1])
            if room < 0 or not math.isfinite(squares):
                return None
            terms.real = weighted
            np.add.at(totals, index, terms)
    return _Tally(totals, squares, np.concatenate(tails))


def _summary(
    plan: _Plan, tallies: list[_Tally], data: Numbers, weights: Numbers | None
) -> Summary | None:
    totals = np.sum([tally.totals for tally in tallies], axis=0)
    total = totals.imag.sum()
    ranks = np.concatenate([tally.tail_ranks for tally in tallies])
    ranks = ranks[data[ranks].argsort()]
    tails = data[ranks].astype(np.float64)
    filled = np.flatnonzero(totals.imag[1:])
    if not (len(filled) and 1e-200 < total < 1e200 and (np.abs(tails) <= LARGEST_VALUE).all()):
        return None
    # Rounding can carry a value at the very top of the last zone into one bin more.
    widths = np.r_[(plan.zone_width / plan.bins[1:-1]).repeat(plan.bins[1:-1].astype(np.intp)), 0]
    left_edges = plan.zone_width + widths.cumsum() - widths
    weight, width = totals.imag[1:][filled], widths[filled]
    fraction = totals.real[1:][filled] / weight
    tails -= plan.origin
    split = tails.searchsorted(plan.zone_width * _ZONES / 2)
    tail_weights = np.ones(len(ranks)) if weights is None else weights[ranks].astype(np.float64)
    atoms = Sample(
        np.concatenate([tails[:split], left_edges[filled] + fraction * width, tails[split:]]),
        *weight_steps(np.concatenate([tail_weights[:split], weight, tail_weights[split:], [0]])),
        origin=plan.origin,
        precision=format_precision(data),
    )
    scatter = abs(sum(tally.squares for tally in tallies) - dot(weight, fraction**2)) / total
    levels = atoms.levels(np.arange(split + 1, split + 1 + len(filled)))
    return Summary(atoms, weight / total, levels, width, fraction, scatter)
