"""A large sample reduced to weighted atoms, with bounds on what the reduction hides."""

import math
from dataclasses import dataclass

import numpy as np

from analytic.arrays import Floats, dot
from analytic.laws.sample import Sample, weight_steps
from analytic.laws.table import Table

_RUNS = 2**16
# The bounds look up the generator's quantiles once for this many groups.
_GROUPS_PER_LOOKUP = 16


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
    # The variance within groups, each measured in its own width, where that is known.
    scatter: float = math.inf

    def hidden_variance(self) -> float:
        """At most this much variance lies within the groups."""
        bound = dot(self._deviation(), self.width)
        return min(bound, self.scatter * float(self.width.max()) ** 2)

    def hidden_covariance(self, law: Table) -> float:
        """At most this much of c+, or of c−, lies within the groups."""
        firsts = np.arange(0, len(self.mass), _GROUPS_PER_LOOKUP)
        levels = np.r_[self.level[0] - self.mass[0], self.level[firsts[1:] - 1], self.level[-1]]
        deviation = np.maximum.reduceat(self._deviation(), firsts)
        room = np.maximum.reduceat(self.mass * self.width**2, firsts)
        bounds = []
        for rise in np.diff(law.quantile(levels)), -np.diff(law.quantile(1 - levels)):
            # Cauchy-Schwarz is the tighter bound for tied data, whose scatter is zero.
            tied = math.sqrt(self.scatter * dot(room, rise**2)) / 2
            bounds.append(min(dot(deviation, rise), tied))
        return max(bounds)

    def _deviation(self) -> Floats:
        """Half of each group's largest possible ∫|x − mean|, reached with all mass at its ends."""
        return self.mass * self.width * self.fraction * (1 - self.fraction)


def summarise_sorted(sample: Sample) -> Summary:
    """Group an equally weighted sample into runs that shorten to single values in the tails."""
    values, n = sample.values, len(sample.values)
    ranks = np.rint(n * np.sin(np.linspace(0, np.pi / 2, _RUNS)) ** 2).astype(np.intp)
    ranks = ranks[np.r_[True, np.diff(ranks) > 0]]
    counts, lowest, highest = np.diff(ranks), values[ranks[:-1]], values[ranks[1:] - 1]
    means = np.clip(np.add.reduceat(values, ranks[:-1]) / counts, lowest, highest)
    width = highest - lowest
    fraction = (means - lowest) / np.where(width > 0, width, 1)
    atoms = Sample(
        means, *weight_steps(np.r_[counts, 0.0]), sample.origin, sample.unit, sample.precision
    )
    return Summary(atoms, counts / n, ranks[1:] / n, width, fraction)
