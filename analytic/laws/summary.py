"""A large sample reduced to weighted atoms, with bounds on what the reduction hides."""

import math
from dataclasses import dataclass

import numpy as np

from analytic.arrays import Floats, dot
from analytic.laws.sample import Sample, weight_steps
from analytic.laws.table import Table

_ZONES = 2048
_FEWEST_GROUPS, _MOST_GROUPS = 2**13, 2**18


@dataclass(frozen=True)
class Summary:
    """Groups of neighbouring values, each replaced by one atom at its mean."""

    atoms: Sample
    # For each group that may have some spread, in order: its mass, the level at which it ends, the
    # width of an interval that holds it, and the fraction of that width at which its mean lies.
    mass: Floats
    level: Floats
    width: Floats
    fraction: Floats
    # The variance within groups, each measured in its own width, or a bound on it.
    scatter: float
    # The bounds look up the generator's quantiles once for this many groups.
    groups_per_lookup: int = 16

    def hidden_variance(self) -> float:
        """At most this much variance lies within the groups."""
        bound = dot(self._deviation(), self.width)
        return min(bound, self.scatter * float(self.width.max()) ** 2)

    def hidden_covariance(self, law: Table) -> float:
        """At most this much of c+, or of c−, lies within the groups."""
        # A heavy group stands alone, or its rise would be charged to its neighbours.
        starts = self.mass > 1e-3
        starts[1:] |= starts[:-1].copy()
        starts[:: self.groups_per_lookup] = True
        firsts = starts.nonzero()[0]
        levels = np.r_[self.level[0] - self.mass[0], self.level[firsts[1:] - 1], self.level[-1]]
        deviation = np.maximum.reduceat(self._deviation(), firsts)
        room = np.maximum.reduceat(self.mass * self.width**2, firsts)
        ceiling = np.maximum.reduceat(self.width, firsts) ** 2 * law.variance
        bounds = []
        for rise in _rises(law, levels):
            # Cauchy-Schwarz is the tighter bound for tied data, whose scatter is zero.
            tied = math.sqrt(self.scatter * np.minimum(room * rise**2 / 4, ceiling).sum())
            bounds.append(min(dot(deviation, rise), tied))
        return max(bounds)

    def hidden_distance(self) -> float:
        """The atoms are within this W1 distance of the sample."""
        return 2 * float(self._deviation().sum())

    def _deviation(self) -> Floats:
        """Half of each group's largest possible ∫|x − mean|, reached with all mass at its ends."""
        return self.mass * self.width * self.fraction * (1 - self.fraction)


def _rises(law: Table, levels: Floats) -> Floats:
    """How far the quantiles of h(Z), and those of −h(Z), rise between neighbouring levels."""
    return np.abs(np.diff([law.quantile(levels), law.quantile(1 - levels)]))


def groups_needed(
    levels: Floats, width: Floats | float, law: Table, tolerance: float, most: int
) -> Floats:
    """How many groups each zone needs, by forecast, to hide under `tolerance` of the correlation.

    The zones lie between `levels`, and their widths are in standard deviations of the data.
    """
    rise = np.maximum(_rises(law, levels).max(axis=0) / math.sqrt(law.variance), width / 2)
    # With k groups a zone hides about need³/k², and k in proportion to need makes the total least.
    need = np.cbrt(np.diff(levels) * rise * width / 4)
    total = math.sqrt(1.7 * need.sum() ** 3 / tolerance)
    return min(max(total, _FEWEST_GROUPS), most) * need / (need.sum() or 1)


def share_out_groups(levels: Floats, width: Floats | float, law: Table, tolerance: float) -> Floats:
    """`groups_needed`, in whole numbers."""
    return np.ceil(groups_needed(levels, width, law, tolerance, _MOST_GROUPS))


def summarise_sorted(sample: Sample, law: Table, tolerance: float) -> Summary:
    """Group an equally weighted sample into runs of neighbours."""
    values, n = sample.values, len(sample.values)
    # These zones shorten to single values in the tails.
    edges = np.unique(np.rint(n * np.sin(np.linspace(0, np.pi / 2, _ZONES)) ** 4 / 2))
    edges = np.unique(np.r_[edges, n - edges]).astype(np.intp)
    lengths, spans = np.diff(edges), values[edges[1:] - 1] - values[edges[:-1]]
    middles = values[(edges[:-1] + edges[1:]) // 2]
    spread = math.sqrt(dot(lengths / n, (middles - dot(lengths / n, middles)) ** 2)) or 1
    runs = np.clip(share_out_groups(edges / n, spans / spread, law, tolerance), 1, lengths)
    ranks = np.interp(np.arange(runs.sum() + 1), np.r_[0, runs.cumsum()], edges).astype(np.intp)
    # Cuts by value as well find the gaps between clusters and between ties.
    cuts = values[edges[:-1], None] + spans[:, None] * [0.25, 0.5, 0.75]
    ranks = np.sort(np.r_[ranks, values.searchsorted(cuts[spans > 0].ravel())])
    ranks = ranks[np.r_[True, np.diff(ranks) > 0]]
    counts, lowest, highest = np.diff(ranks), values[ranks[:-1]], values[ranks[1:] - 1]
    means = np.clip(np.add.reduceat(values, ranks[:-1]) / counts, lowest, highest)
    width = highest - lowest
    fraction = (means - lowest) / np.where(width > 0, width, 1)
    scatter = dot(counts / n, fraction * (1 - fraction))
    atoms = Sample(
        means, *weight_steps(np.r_[counts, 0.0]), sample.origin, sample.unit, sample.precision
    )
    return Summary(atoms, counts / n, ranks[1:] / n, width, fraction, scatter)
