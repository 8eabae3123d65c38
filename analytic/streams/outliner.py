"""The passes that summarise a stream, and refine the summary where a solver asks."""

import math
from functools import cached_property

import numpy as np

from analytic.arrays import Floats, Numbers
from analytic.laws.sorting import as_floats
from analytic.laws.summary import groups_needed
from analytic.laws.table import Table
from analytic.streams.binning import Bins, bin_stream
from analytic.streams.groups import Cuts, Scale, group_stream, interleaved
from analytic.streams.outline import Outline
from analytic.streams.stream import Stream

# How many groups one pass may add, or values it may keep as they are.
NEW_GROUPS = 2**18
_PILOT_TAIL = 4


class Outliner:
    """Makes the outlines of one stream, and remembers those that the next fit can start from."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.latest: Bins | Outline | None = None
        self._bins: tuple[tuple[Table, float], Bins | None] | None = None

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

    @cached_property
    def _guides(self) -> Floats:
        """Cuts that find ties, and values that crowd into a corner of their group."""
        some = self.pilot[:: 8 * len(self.pilot) // self.new_groups or 1]
        return np.union1d(some, np.nextafter(some[1:][some[1:] == some[:-1]], np.inf))

    @property
    def new_groups(self) -> int:
        """A sample of the fitted law stays about 1/√n from it, which groups must resolve."""
        return max(NEW_GROUPS, 10 * math.isqrt(len(self.stream)))

    def binned(self, law: Table, tolerance: float) -> Bins | None:
        """The quickest summary, if the data suits it."""
        if self._bins is None or (self._bins[1] and self._bins[0] != (law, tolerance)):
            self._bins = (law, tolerance), bin_stream(self.stream, law, tolerance)
        return self._bins[1]

    @cached_property
    def by_pilot(self) -> Outline:
        """For any data at all: the groups between the values of the pilot."""
        kept = np.zeros(len(self._guides) + 1, bool)
        kept[:_PILOT_TAIL] = kept[-_PILOT_TAIL:] = True
        return self.between(Cuts(self._guides, np.ones_like(kept), kept))

    def opened(self, summary: Bins | Outline) -> Outline:
        if isinstance(summary, Outline):
            return summary
        return Outline(summary.groups(self.scale), self.stream.census, 0)

    def sharpened(self, outline: Outline, law: Table, tolerance: float) -> Outline | None:
        """Split groups to hide under `tolerance` of the correlation, if memory allows any."""
        atoms, (low, high) = outline.atoms, outline.ends()
        most = min(self.new_groups, 3 * self.new_groups - len(low))
        if most < self.new_groups // 8 or (high == low).all():
            return None
        levels = atoms.levels(np.arange(len(low) + 1))
        width = (high - low) / (math.sqrt(atoms.variance) or (high - low).max())
        parts = groups_needed(levels, width, law, tolerance, most)
        return self.between(*self.recut(outline, parts, np.ones(len(parts), bool)))

    def recut(self, outline: Outline, parts: Floats, starts: Numbers) -> tuple[Cuts, Floats]:
        return outline.recut(parts, starts, self._guides)

    def between(self, cuts: Cuts, carried: Floats | None = None) -> Outline:
        """One pass, whose groups join those that were carried over."""
        groups = group_stream(self.stream, self.scale, cuts, 2 * self.new_groups)
        groups = groups if carried is None else interleaved(groups, carried)
        return Outline(groups, self.stream.census, self.scale.base)
