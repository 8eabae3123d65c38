"""Laws held as their quantiles at fixed levels, where thousands can be compared at once."""

from typing import NamedTuple

import numpy as np

from analytic.arrays import Floats
from analytic.formulas.numeric import NUMPY
from analytic.laws.curve import Curve, DataLaw
from analytic.laws.latent import resolve_latent

# Cells are even in asinh(z/_KNEE), out to where the normal tail underflows.
_KNEE, _REACH = 3.0, 36.5
_NEGLIGIBLE_MASS, _MOST_BRANCHES = 1e-12, 16


class Nodes(NamedTuple):
    """Levels in order, and the mass that each stands for."""

    levels: Floats
    mass: Floats
    # Whether they reach so far that a divergent moment shows.
    whole: bool = True

    @property
    def edges(self) -> Floats:
        return np.r_[0, self.mass.cumsum()].clip(0, 1)

    def quantiles(self, law: DataLaw) -> Floats:
        """A continuous law's quantiles, or a sample's mean over each node's cell."""
        if isinstance(law, Curve):
            return law.quantile(self.levels) - law.median
        n, values = len(law.values), law.values - law.median
        edges = self.edges
        areas = np.r_[0, (values * law.masses(slice(0, n))).cumsum()]
        means = np.diff(np.interp(edges, law.levels(np.arange(n + 1)), areas)) / self.mass
        ends = law.quantile(edges) - law.median
        # In the far tails the differences are all rounding.
        return means.clip(ends[:-1], ends[1:])


def graded_nodes(count: int, jumps: Floats | None = None) -> Nodes:
    """`count` cells, cut further at the levels `jumps` and at their mirror images."""
    scores = -_KNEE * np.sinh(np.linspace(np.arcsinh(_REACH / _KNEE), 0, count // 2 + 1))
    if jumps is not None:
        cuts = resolve_latent("normal").quantile(np.minimum(jumps, 1 - jumps))
        # Rounding merges the cuts that differ only by rounding.
        scores = np.unique(np.r_[scores, cuts[cuts > -_REACH]].round(9))
    width = np.diff(scores)
    centres = (scores[:-1] + width / 2) * (1 - width**2 / 12)  # the mean of z in each cell
    edges, levels = (NUMPY["erfc"](-z / np.sqrt(2)) / 2 for z in (scores, centres))
    mass = np.diff(edges)
    return Nodes(np.r_[levels, -levels[::-1]], np.r_[mass, mass[::-1]])


def reflected(x: Floats, signs: Floats | int) -> Floats:
    """The quantiles of sign·X, for each sign, on levels that lie symmetrically about ½."""
    return np.where(np.reshape(signs, (-1, 1)) > 0, x, -x[..., ::-1])


def rearranged(h: Floats, mass: Floats) -> Floats:
    """The quantiles at the nodes of each row of a function's values there."""
    values, bands = _bands(h, mass)
    known, wanted = _log_odds(bands, mass[0] / 2), _log_odds(_between(mass)[None], mass[0] / 2)
    # One call interpolates all rows, each moved clear of the others' log-odds.
    offsets = 2000.0 * np.arange(len(values))[:, None]
    wanted = wanted.clip(known[:, :1], known[:, -1:]) + offsets
    return np.interp(wanted, (known + offsets).ravel(), values.ravel())


def _bands(h: Floats, mass: Floats) -> tuple[Floats, Floats]:
    """Each row in order, and the mass between neighbours if h is straight from node to node.

    Sorting the nodes' own masses would be as accurate, but too rough to differentiate.
    """
    rows, count = h.shape
    order = (h.argsort(axis=1, kind="stable") + count * np.arange(rows)[:, None]).ravel()
    values, ranks = h.ravel()[order], np.empty(h.size, dtype=np.intp)
    ranks[order] = np.arange(h.size)
    before, after = ranks.reshape(h.shape)[:, :-1], ranks.reshape(h.shape)[:, 1:]
    first, spans, masses = np.minimum(before, after).ravel(), np.abs(after - before), _between(mass)
    # A stretch that hardly counts, or one of too many that overlap, stays in its first band.
    spans[:, masses < _NEGLIGIBLE_MASS] = 1
    spans[spans.sum(axis=1) > _MOST_BRANCHES * count] = 1
    heights = values[first + spans.ravel()] - values[first]
    spans, masses = np.where(heights > 1e-300, spans.ravel(), 1), np.tile(masses, rows)
    covered = np.arange(spans.sum()) + np.repeat(first + spans - spans.cumsum(), spans)
    density = masses / np.where(spans > 1, heights, np.inf)
    bands = np.bincount(covered, density.repeat(spans), h.size) * np.diff(values, append=values[-1])
    bands += np.bincount(first, np.where(spans > 1, 0, masses), h.size)
    return values.reshape(h.shape), bands.reshape(h.shape)[:, :-1]


def _between(mass: Floats) -> Floats:
    return (mass[:-1] + mass[1:]) / 2


def _log_odds(bands: Floats, outside: float) -> Floats:
    """Of the levels that bound the bands, with both tails summed from their own end."""
    padded = np.pad(bands, [(0, 0), (1, 1)], constant_values=outside)
    return np.log(padded.cumsum(axis=1)[:, :-1] / padded[:, ::-1].cumsum(axis=1)[:, -2::-1])
