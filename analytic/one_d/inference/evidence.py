"""What a fit keeps of its data."""

from typing import NamedTuple

from analytic.arrays import Floats
from analytic.laws.curve import DataLaw
from analytic.laws.sample import Sample
from analytic.streams.census import Weighing

COUNTS_HINT = "; if the weights count observations, say so with counts=True or --counts"


class Evidence(NamedTuple):
    """The data's law or a summary of it, and how many observations lie behind that."""

    law: DataLaw
    n: int | None  # None for a distribution
    equal_weights: bool = True
    total: float | None = None  # the sum of the weights, if they are whole numbers

    @staticmethod
    def of(law: DataLaw, n: int | None, weighing: Weighing | None) -> "Evidence":
        if weighing is None:
            return Evidence(law, n, True, n)
        return Evidence(law, n, weighing.least == weighing.most, weighing.total)

    def observed(self, *, counts: bool) -> "Observations":
        """With `counts`, a weight is a number of observations; otherwise each value is one."""
        if self.n is None or not isinstance(self.law, Sample):
            raise ValueError("a distribution has no sampling error; fit a sample from it instead")
        mass = self.law.masses(slice(0, len(self.law.values)))
        if counts or self.equal_weights:
            size = self.total if counts else self.n
            if size is None:
                raise ValueError("the weights are not whole numbers, so they are not counts")
            return Observations(self.law, mass, mass / size, int(size))
        squares = mass**2 if self.law.squared_masses is None else self.law.squared_masses
        return Observations(self.law, mass, squares, None)


class Observations(NamedTuple):
    sample: Sample
    mass: Floats
    # Each atom's sum of squared weights, which is what it adds to the variance of an average.
    squares: Floats
    size: int | None  # None if the observations have unequal weights

    @property
    def effective_size(self) -> float:
        return float(1 / self.squares.sum())


class Spread(NamedTuple):
    """For one sign of θ2, in the sample's units: standard errors and intervals of (θ1, θ2)."""

    errors: Floats
    low: Floats
    high: Floats
