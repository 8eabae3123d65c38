"""What both solvers are asked, and what they answer."""

from typing import NamedTuple

from analytic.laws.curve import DataLaw
from analytic.laws.table import Table


class Constraints(NamedTuple):
    theta1: float | None = None
    signs: tuple[int, ...] = (1, -1)

    def fixed_a(self, data: DataLaw) -> float | None:
        """The fixed θ1, in the units in which the data is held."""
        return None if self.theta1 is None else (self.theta1 - data.origin) / data.unit

    def signs_mirror_each_other(self, law: Table) -> bool:
        """Whether both signs are allowed and give the same generators, whatever the data."""
        off_centre = self.theta1 is not None and abs(law.mean) > 1e-13 * law.mean_distance(0.0)
        return len(self.signs) == 2 and not law.asymmetry and not off_centre


class Optimum(NamedTuple):
    """The optimum for one sample, in the data's own units."""

    theta1: float
    theta2: float
    distance: float
    case: str
    unique: bool
    variance_explained: float | None = None
    residuals: tuple[float, float] | None = None


CASES = {1: "I", -1: "II"}
