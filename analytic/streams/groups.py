"""One pass that groups a stream between any given cuts, with each group's exact ends."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analytic.arrays import Floats, Indices, chunks
from analytic.laws.sorting import as_floats, sorted_floats, sorted_with_weights
from analytic.streams.census import Block
from analytic.streams.stream import Stream, joined

# Groups are the columns of an array with these rows. EXCESS is the weighted sum of x − LOW, and
# SQUARES that of the weights themselves.
LOW, HIGH, WEIGHT, EXCESS, SQUARES, COUNT = range(6)
_SIEVE_SLOTS = 2**20


class Scale(NamedTuple):
    """Values are taken less `base`, and weights over `heaviest`."""

    base: int
    heaviest: float

    def ordered(self, block: Block) -> tuple[Floats, Floats | None]:
        """A block's values in order, with their weights. Those of no weight are left out."""
        if not len(block.values):
            return np.zeros(0), None
        if block.weights is None:
            return sorted_floats(block.values, block.name, self.base, block.first), None
        block.require_finite()
        values, weights = sorted_with_weights(block.values, block.weights, *self)
        held = weights[:-1] > 0
        return (values, weights[:-1]) if held.all() else (values[held], weights[:-1][held])


class Cuts(NamedTuple):
    """Cell k runs from `points[k − 1]` up to `points[k]`, and the first and last are unbounded."""

    points: Floats
    wanted: NDArray[np.bool_]
    # In these cells each distinct value is a group, if there is room for their values.
    kept: NDArray[np.bool_]


class _Sieve(NamedTuple):
    """Equal slots, of which those that touch a wanted cell are open. It spares most of a sort."""

    start: float
    per_unit: float
    open: NDArray[np.bool_]

    @staticmethod
    def of(cuts: Cuts) -> "_Sieve | None":
        if cuts.wanted[0] or cuts.wanted[-1] or not cuts.wanted.any():
            return None
        per_unit = min((_SIEVE_SLOTS - 4) / float(cuts.points[-1] - cuts.points[0]), 1e150)
        sieve = _Sieve(cuts.points[0] - 1.5 / per_unit, per_unit, np.zeros(_SIEVE_SLOTS, bool))
        slots, changes = sieve.slots(cuts.points), np.zeros(_SIEVE_SLOTS + 1, np.int32)
        np.add.at(changes, slots[cuts.wanted[1:]], np.int32(1))
        np.add.at(changes, slots[cuts.wanted[:-1]] + 1, np.int32(-1))
        return sieve._replace(open=changes.cumsum(dtype=np.int32)[:-1] > 0)

    def slots(self, values: Floats) -> Indices:
        """They never fall as the values rise, whatever the rounding."""
        position = np.subtract(values, self.start, dtype=np.float64)
        position *= self.per_unit
        return position.clip(0, _SIEVE_SLOTS - 1, out=position).astype(np.intp)

    def sifted(self, block: Block, base: int) -> Block:
        passing = np.empty(len(block.values), bool)
        for part in chunks(len(passing)):
            values = as_floats(block.values[part], base) if base else block.values[part]
            self.open.take(self.slots(values), out=passing[part], mode="clip")
        return block.rows(np.flatnonzero(passing))


class _Tally(NamedTuple):
    cells: Indices  # those that hold something
    groups: Floats
    kept: Block | None  # None once there is no room


def group_stream(stream: Stream, scale: Scale, cuts: Cuts, room: int) -> Floats:
    """The groups of the wanted cells, in order. Poor cuts make them wide, and never wrong."""
    work, merge = partial(_tally, scale, cuts, _Sieve.of(cuts), room), partial(_merged, cuts, room)
    cells, groups, kept = stream.fold(work, merge)
    if kept is None or not len(kept.values):
        return groups.compress(cuts.wanted[cells], axis=1)
    others = groups.compress((cuts.wanted & ~cuts.kept)[cells], axis=1)
    return interleaved(distinct(kept, Scale(0, 1.0)), others)


def distinct(block: Block, scale: Scale) -> Floats:
    """A group for each distinct value."""
    values, weights = scale.ordered(block)
    return _runs(values, weights, _changes(values))


def interleaved(groups: Floats, others: Floats) -> Floats:
    return np.insert(groups, groups[LOW].searchsorted(others[LOW]), others, axis=1)


def joined_runs(groups: Floats, starts: Indices, chosen: NDArray[np.bool_]) -> Floats:
    """One group for each chosen run of neighbours."""
    runs, lengths = np.empty((COUNT + 1, chosen.sum())), np.diff(starts, append=groups.shape[1])
    runs[LOW], runs[HIGH] = (
        groups[LOW, starts[chosen]],
        groups[HIGH, (starts + lengths - 1)[chosen]],
    )
    excess = (groups[LOW] - groups[LOW, starts].repeat(lengths)) * groups[WEIGHT] + groups[EXCESS]
    for row in WEIGHT, EXCESS, SQUARES, COUNT:
        runs[row] = np.add.reduceat(excess if row == EXCESS else groups[row], starts)[chosen]
    return runs


def _tally(
    scale: Scale, cuts: Cuts, sieve: _Sieve | None, room: int, blocks: Iterator[Block]
) -> _Tally:
    sifted = (sieve.sifted(block, scale.base) for block in blocks) if sieve else blocks
    return _merged(cuts, room, (_tally_block(scale, cuts, block) for block in sifted))


def _tally_block(scale: Scale, cuts: Cuts, block: Block) -> _Tally:
    values, weights = scale.ordered(block)
    if len(values) > len(cuts.points):
        ranks = np.r_[0, values.searchsorted(cuts.points), len(values)]
        cells = np.flatnonzero(ranks[1:] > ranks[:-1])
        starts = ranks[cells]
    else:
        each = cuts.points.searchsorted(values, side="right")
        starts = _changes(each)
        cells = each[starts]
    groups = _runs(values, weights, starts)
    chosen = cuts.kept[cells].repeat(groups[COUNT].astype(np.intp))
    return _Tally(cells, groups, Block(values, weights).rows(chosen))


def _changes(ordered: Floats | Indices) -> Indices:
    return np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]][: len(ordered)])


def _runs(values: Floats, weights: Floats | None, starts: Indices) -> Floats:
    groups = np.empty((COUNT + 1, len(starts)))
    counts = np.diff(starts, append=len(values))
    groups[LOW], groups[HIGH], groups[COUNT] = values[starts], values[starts + counts - 1], counts
    excess = groups[LOW].repeat(counts)
    np.subtract(values, excess, out=excess)
    if weights is None:
        groups[WEIGHT] = groups[SQUARES] = counts
    else:
        excess *= weights
        np.add.reduceat(weights, starts, out=groups[WEIGHT])
        np.add.reduceat(weights**2, starts, out=groups[SQUARES])
    np.add.reduceat(excess, starts, out=groups[EXCESS])
    return groups


def _merged(cuts: Cuts, room: int, tallies: Iterator[_Tally] | list[_Tally]) -> _Tally:
    total, pieces = np.zeros((COUNT + 1, len(cuts.kept))), []
    # Finite, so that an empty cell's zero weight cancels it.
    total[LOW], total[HIGH] = 1e300, -1e300
    for cells, groups, kept in tallies:
        before = total[LOW].take(cells)
        low = np.minimum(before, groups[LOW])
        moved = total[WEIGHT].take(cells) * (before - low) + groups[WEIGHT] * (groups[LOW] - low)
        total[LOW][cells] = low
        np.maximum.at(total[HIGH], cells, groups[HIGH])
        np.add.at(total[EXCESS], cells, groups[EXCESS] + moved)
        for row in WEIGHT, SQUARES, COUNT:
            np.add.at(total[row], cells, groups[row])
        room = -1 if kept is None else room - len(kept.values)
        if kept is not None and room >= 0:
            pieces.append(kept)
    cells = np.flatnonzero(total[COUNT])
    return _Tally(cells, total.take(cells, axis=1), joined(pieces) if room >= 0 else None)
