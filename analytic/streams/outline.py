"""A stream's summary, and the further passes that refine it where a solver asks."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from analytic.arrays import Floats
from analytic.laws.sample import Sample, weight_steps
from analytic.laws.sorting import as_floats, exact_origin_and_unit
from analytic.laws.summary import Summary, groups_needed
from analytic.laws.table import Table
from analytic.streams.binning import summarise_unsorted
from analytic.streams.groups import Cuts, Scale, group_stream
from analytic.streams.stream import Stream

# How many groups one pass may add, and how many values it may keep as they are.
NEW_GROUPS = 2**18
KEPT_VALUES = 2**19
_PILOT_TAIL = 4


class Outline(NamedTuple):
    """A summary, and where it is known, the least and greatest value and the count of each atom."""

    summary: Summary
    exact: Floats | None = None

    def extents(self, n: int) -> Floats:
        """Those three rows, in the atoms' units. For bins they are estimates."""
        if self.exact is not None:
            return self.exact
        summary, atoms = self.summary, self.summary.atoms
        rows = np.array([atoms.values, atoms.values, np.ones(len(atoms.values))])
        binned = rows[:, summary.first : summary.first + len(summary.mass)]
        binned[0] -= summary.fraction * summary.width
        binned[1] = binned[0] + summary.width
        binned[2] = np.maximum(summary.mass * n, 2)
        np.maximum.accumulate(rows[0], out=rows[0])
        return rows


class Outliner:
    """Makes the outlines of one stream, and remembers those that the next fit can start from."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.latest: Outline | None = None
        self._bins: tuple[Table, Outline | None] | None = None
        self._by_pilot: Outline | None = None

    @cached_property
    def scale(self) -> Scale:
        pilot, weighing = self.stream.census.pilot, self.stream.census.weighing
        middle = float(np.median(pilot)) if pilot.dtype.kind in "iu" and len(pilot) else 0
        return Scale(int(middle) if abs(middle) >= 2**52 else 0, weighing.most if weighing else 1)

    @cached_property
    def pilot(self) -> Floats:
        """In order, and less the base."""
        pilot = as_floats(self.stream.census.pilot, self.scale.base)
        return np.sort(pilot[np.isfinite(pilot)])

    @property
    def new_groups(self) -> int:
        """A sample of the fitted law stays about 1/√n from it, which groups must resolve."""
        return max(NEW_GROUPS, 10 * math.isqrt(len(self.stream)))

    def binned(self, law: Table, tolerance: float) -> Outline | None:
        """The quickest outline, if the data suits it."""
        if self._bins is None or (self._bins[1] and self._bins[0] is not law):
            summary = summarise_unsorted(self.stream, law, tolerance)
            self._bins = law, Outline(summary) if summary else None
        return self._bins[1]

    def first(self, law: Table, tolerance: float) -> Outline:
        """Bins, or for any data at all, the groups between the values of the pilot."""
        if outline := self._by_pilot or self.binned(law, tolerance):
            return outline
        points = _isolating_ties(self.pilot[:: len(self.pilot) // NEW_GROUPS + 1])
        kept = np.zeros(len(points) + 1, bool)
        kept[:_PILOT_TAIL] = kept[-_PILOT_TAIL:] = True
        self._by_pilot = self.between(Cuts(points, kept, KEPT_VALUES))
        return self._by_pilot

    def sharpened(self, outline: Outline, law: Table, tolerance: float) -> Outline | None:
        """Split groups to hide under `tolerance` of the correlation, if memory allows any."""
        atoms, (low, high, _) = outline.summary.atoms, outline.extents(len(self.stream))
        most = min(self.new_groups, 3 * self.new_groups - len(low))
        if most < self.new_groups // 8 or (high == low).all():
            return None
        levels = atoms.levels(np.arange(len(low) + 1))
        width = (high - low) / (math.sqrt(atoms.variance) or (high - low).max())
        return self.regrouped(outline, groups_needed(levels, width, law, tolerance, most).clip(1))

    def regrouped(self, outline: Outline, parts: Floats) -> Outline:
        """Cut each atom's range into its number of parts, in one more pass.

        With a part for each of its values, they are kept as they are. Neighbours with under half
        a part each are joined, as far as their parts add up to one.
        """
        return self.between(self._cuts(outline, parts))

    def _cuts(self, outline: Outline, parts: Floats) -> Cuts:
        atoms, (low, high, count) = outline.summary.atoms, outline.extents(len(self.stream))
        low, high = (atoms.origin - self.scale.base + atoms.unit * end for end in (low, high))
        kept, alone = (parts >= count) & ((high > low) | (count == 1)), parts >= 0.5
        joining = np.floor(np.where(alone, 0, parts).cumsum())
        starts = alone[1:] | alone[:-1] | (joining[1:] > joining[:-1])
        starts &= ~(kept[1:] & kept[:-1])
        pieces = np.where(kept | (high == low), 1, np.ceil(parts).clip(1))
        split = np.repeat(np.arange(len(low)), pieces.astype(np.intp) - 1)
        places = np.arange(1, len(split) + 1) - split.searchsorted(split)
        inner = low[split] + (high - low)[split] * (places / pieces[split])
        # Where values crowd into a corner of their group, only the pilot knows.
        owners = np.maximum(low.searchsorted(self.pilot, side="right") - 1, 0)
        guides = self.pilot[pieces[owners] > 1]
        guides = _isolating_ties(guides[:: len(guides) * 8 // NEW_GROUPS + 1])
        points = np.unique(np.concatenate([low[1:][starts], inner, guides]))
        owners = np.maximum(low.searchsorted(points, side="right") - 1, 0)
        return Cuts(points, kept[np.r_[0, owners]], max(2 * KEPT_VALUES, 2 * self.new_groups))

    def between(self, cuts: Cuts) -> Outline:
        low, high, weight, excess, squares, count = group_stream(self.stream, self.scale, cuts)
        census, base = self.stream.census, self.scale.base
        origin, unit = (0.0, 1.0) if base else exact_origin_and_unit(low[0], high[-1])
        ends = np.array([(low - origin) / unit, (high - origin) / unit, count])
        width, rise, total = ends[1] - ends[0], excess / weight / unit, weight.sum()
        fraction = np.minimum(rise / np.where(width > 0, width, 1), 1)
        atoms = Sample(
            np.minimum(ends[0] + rise, ends[1]),
            *weight_steps(np.r_[weight, 0]),
            base + float(origin),
            unit,
            census.precision,
            squares / total**2 if census.weighing else None,
        )
        levels, mass = atoms.levels(np.arange(1, len(low) + 1)), weight / total
        scatter = float((mass * fraction * (1 - fraction)).sum())
        return Outline(Summary(atoms, mass, levels, width, fraction, scatter, 0, 1), ends)


def _isolating_ties(ordered: Floats) -> Floats:
    """Cuts at these values, and just above those that repeat."""
    return np.union1d(ordered, np.nextafter(ordered[1:][ordered[1:] == ordered[:-1]], np.inf))
