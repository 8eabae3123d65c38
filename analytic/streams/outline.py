"""A stream as groups of neighbouring values, and how to ask for some of them to be split."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analytic.arrays import Floats, Numbers
from analytic.laws.sample import Sample, weight_steps
from analytic.laws.sorting import exact_origin_and_unit
from analytic.laws.summary import Summary
from analytic.streams.census import Census
from analytic.streams.groups import COUNT, EXCESS, HIGH, LOW, SQUARES, WEIGHT, Cuts, joined_runs


@dataclass(frozen=True)
class Outline:
    """Groups in order, whose ranges are disjoint and hold every value of the stream less `base`."""

    groups: Floats
    census: Census
    base: int

    @cached_property
    def _origin_and_unit(self) -> tuple[float, float]:
        ends = float(self.groups[LOW, 0]), float(self.groups[HIGH, -1])
        return (0.0, 1.0) if self.base else exact_origin_and_unit(*ends)

    def ends(self) -> Floats:
        """The low and the high end of each group, in the units of the atoms."""
        origin, unit = self._origin_and_unit
        return (self.groups[LOW : HIGH + 1] - origin) / unit

    def spread_counts(self) -> Floats:
        """How many values each group holds, or 0 if they are known to be equal, and never 1."""
        return np.maximum(self.groups[COUNT], 2) * (self.groups[HIGH] > self.groups[LOW])

    @cached_property
    def atoms(self) -> Sample:
        (origin, unit), (low, high), weight = (
            self._origin_and_unit,
            self.ends(),
            self.groups[WEIGHT],
        )
        return Sample(
            np.clip(low + self.groups[EXCESS] / weight / unit, low, high),
            *weight_steps(np.r_[weight, 0]),
            self.base + origin,
            unit,
            self.census.precision,
            self.groups[SQUARES] / weight.sum() ** 2 if self.census.weighing else None,
        )

    @property
    def summary(self) -> Summary:
        (low, high), mass = self.ends(), self.groups[WEIGHT] / self.groups[WEIGHT].sum()
        width, levels = high - low, self.atoms.levels(np.arange(1, len(low) + 1))
        fraction = (self.atoms.values - low) / np.where(width > 0, width, 1)
        scatter = float((mass * fraction * (1 - fraction)).sum())
        return Summary(self.atoms, mass, levels, width, fraction, scatter, groups_per_lookup=1)

    def recut(self, parts: Floats, starts: Numbers, guides: Floats) -> tuple[Cuts, Floats]:
        """The cuts that give each group its number of parts, and the groups that need no pass.

        A group with a part for each of its values gives them up as they are. One that is not
        marked in `starts` joins the one before. `guides` within a group that is split are cuts too.
        """
        counts = self.spread_counts()
        opened, kept = (counts > 0) & (parts > 1), parts >= counts
        carried = joined_runs(self.groups, np.flatnonzero(starts), ~opened[starts])
        low, high, kept = self.groups[LOW, opened], self.groups[HIGH, opened], kept[opened]
        pieces = np.where(kept, 1, np.ceil(parts[opened])).astype(np.intp)
        split = np.arange(len(low)).repeat(pieces - 1)
        places = np.arange(1, len(split) + 1) - split.searchsorted(split)
        inner = low[split] + (high - low)[split] * (places / pieces[split])
        # Neighbours that are both opened need no cell for the gap between them.
        last = ~np.r_[opened[1:], False][opened]
        owners = low.searchsorted(guides, side="right")
        guides = guides[(guides <= np.r_[-np.inf, high][owners]) & np.r_[False, ~kept][owners]]
        points = np.unique(np.concatenate([low, np.nextafter(high[last], np.inf), inner, guides]))
        owners = np.r_[0, low.searchsorted(points, side="right")]
        wanted = np.r_[False, points <= np.r_[-np.inf, high][owners[1:]]]
        return Cuts(points, wanted, wanted & np.r_[False, kept][owners]), carried
