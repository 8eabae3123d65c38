"""One pass that groups a stream between any given cuts, with each group's exact ends."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analytic.arrays import Floats, Indices
from analytic.laws.sorting import sorted_floats, sorted_with_weights
from analytic.streams.census import Block
from analytic.streams.stream import Stream, joined

# Groups are the columns of an array with these rows. EXCESS is the weighted sum of x − LOW, and
# SQUARES that of the weights themselves.
LOW, HIGH, WEIGHT, EXCESS, SQUARES, COUNT = range(6)


class Scale(NamedTuple):
    """Values are taken less `base`, and weights over `heaviest`."""

    base: int
    heaviest: float

    def ordered(self, block: Block) -> tuple[Floats, Floats | None]:
        """A block's values in order, with their weights. Those of no weight are left out."""
        if block.weights is None:
            return sorted_floats(block.values, block.name, self.base, block.first), None
        block.require_finite()
        values, weights = sorted_with_weights(block.values, block.weights, *self)
        held = weights[:-1] > 0
        return (values, weights[:-1]) if held.all() else (values[held], weights[:-1][held])


class Cuts(NamedTuple):
    """Cell k runs from `points[k − 1]` up to `points[k]`, and the first and last are unbounded."""

    points: Floats
    # In these cells each distinct value is a group, unless they hold more values than `room`.
    kept: NDArray[np.bool_]
    room: int


class _Tally(NamedTuple):
    cells: Indices  # those that hold something
    groups: Floats
    kept: Block | None  # None once there is no room


def group_stream(stream: Stream, scale: Scale, cuts: Cuts) -> Floats:
    """The groups in order. Poor cuts make them wide, and never wrong."""
    cells, groups, kept = stream.fold(partial(_tally, scale, cuts), partial(_merged, cuts))
    if kept is None or not len(kept.values):
        return groups
    values, weights = Scale(0, 1.0).ordered(kept)
    singles = _runs(values, weights, _changes(values))
    others = groups[:, ~cuts.kept[cells]]
    return np.insert(singles, singles[LOW].searchsorted(others[LOW]), others, axis=1)


def _tally(scale: Scale, cuts: Cuts, blocks: Iterator[Block]) -> _Tally:
    return _merged(cuts, (_tally_block(scale, cuts, block) for block in blocks))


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
    return _Tally(
        cells, groups, Block(values[chosen], None if weights is None else weights[chosen])
    )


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


def _merged(cuts: Cuts, tallies: Iterator[_Tally] | list[_Tally]) -> _Tally:
    total, pieces, room = np.zeros((COUNT + 1, len(cuts.kept))), [], cuts.room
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
