"""Narrow bins, sized from a pilot sample, that a value finds by arithmetic alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analytic.arrays import EPS, Floats, Indices, Numbers
from analytic.laws.sorting import integer_base
from analytic.laws.summary import share_out_groups
from analytic.laws.table import Table
from analytic.streams.census import Census

_PILOT_TAIL = 16
_ZONES = 1024
# Equal bins need no look-up, which saves a third of the time, so they are worth this many.
_MOST_EQUAL_BINS = 200_000


@dataclass(frozen=True)
class Plan:
    """Zones of one width from `origin` upwards, each cut into its own number of equal bins."""

    origin: float
    zone_width: float
    bins: Floats

    @cached_property
    def _intercepts(self) -> Floats:
        return self.bins.cumsum() - self.bins * np.arange(1, len(self.bins) + 1)

    def locate(self, values: Numbers, position: Floats, scratch: Floats, index: Indices) -> Floats:
        """Fill `position` with each value's bin and fraction. It never falls as the values rise."""
        np.subtract(values, self.origin, out=position, dtype=np.float64)
        if len(self.bins) == 1:
            position *= self.bins[0] / self.zone_width
        else:
            position *= 1 / self.zone_width
            np.copyto(index, position, casting="unsafe")
            position *= self.bins.take(index, out=scratch, mode="clip")
            position += self._intercepts.take(index, out=scratch, mode="clip")
        return position

    def spans(self, bins: Indices, fraction: Floats | float) -> tuple[Floats, Floats]:
        """How far above the origin these fractions of these bins lie, and the bins' widths."""
        zone = np.arange(len(self.bins)).repeat(self.bins.astype(np.intp)).take(bins, mode="clip")
        width, before = (self.zone_width / self.bins)[zone], (self.bins.cumsum() - self.bins)[zone]
        return zone * self.zone_width + (bins - before + fraction) * width, width

    def starts(self, bins: Indices) -> Floats:
        """The very least number that `locate` puts in each bin or above it, by bisection."""
        near = self.origin + self.spans(bins, 0.0)[0]
        doubt = 16 * EPS * (abs(self.origin) + self.zone_width * len(self.bins))
        starts, left, low, high = (
            np.empty(len(bins)),
            np.arange(len(bins)),
            near - doubt,
            near + doubt,
        )
        while len(left):
            middle, (position, scratch) = (low + high) / 2, np.empty((2, len(left)))
            reached = self.locate(middle, position, scratch, np.empty_like(left)) >= bins[left]
            starts[left], going = high, (low < middle) & (middle < high)
            low, high = (
                np.where(reached, low, middle)[going],
                np.where(reached, middle, high)[going],
            )
            left = left[going]
        return starts


@np.errstate(all="ignore")
def plan_bins(census: Census, law: Table, tolerance: float) -> Plan | None:
    """Bins fine enough, by forecast, to hide at most `tolerance` of the correlation."""
    if len(census.pilot) < _ZONES or integer_base(census.pilot):
        return None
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
        return Plan(low, width, bins)
    # One more bin, below the rest, ends just above `low`.
    width *= 1 + 1 / (len(bins) * bins[0])
    bins[0] += 1
    return Plan(low - (1 - 1e-9) * width / bins[0], width, bins)


def _occupied(ordered: Floats, low: float, width: float) -> Floats:
    """The share of each zone that a narrow cluster in it fills: the other bins there are wasted."""
    ranks = ordered.searchsorted(low + width * np.arange(_ZONES + 1))
    spans = ordered[ranks[1:] - 1] - ordered.take(ranks[:-1], mode="clip")
    return np.where((np.diff(ranks) > 32) & (spans > 0), np.maximum(spans / width, 1e-4), 1)
