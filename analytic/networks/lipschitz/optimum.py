"""The optimum for one law, by the route that suits the law, and the floor as the slope varies."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from analytic.arrays import Floats
from analytic.laws.curve import Curve, DataLaw
from analytic.networks.lipschitz.grid import large_sample_optimum, law_optimum
from analytic.networks.lipschitz.ramps import staircase_optimum
from analytic.networks.spline import Spline
from analytic.text import table

# With more distinct values than this, an equally weighted sample is solved on a grid for q = 2.
GRID_FROM = 2**17
# In spreads of the data. A steeper ramp is narrower than the spacing of floats.
_STEEPEST = 1e15


def optimum(law: DataLaw, lipschitz: float, q: int) -> tuple[float, Spline]:
    """The least distance at this slope, and the generator that attains it, in the data's units."""
    slope = lipschitz / law.unit
    if slope == 0:
        constant = law.mean if q == 2 else law.median
        cost = law.variance if q == 2 else law.mean_distance(constant)
        spline = Spline(np.zeros(1), np.array([constant]))
    elif isinstance(law, Curve):
        cost, spline = law_optimum(law, min(slope, _STEEPEST * law.mean_distance(law.median)), q)
    else:
        values = law.values
        slope = min(slope, _STEEPEST * (values[-1] - values[0]))
        on_grid = q == 2 and law.steps is None and len(values) > GRID_FROM
        if on_grid and np.count_nonzero(values[1:] > values[:-1]) > GRID_FROM // 8:
            cost, spline = large_sample_optimum(law, slope)
        else:
            cost, spline = staircase_optimum(law, slope, q)
    distance = law.unit * max(cost, 0.0) ** (1 / q)
    return float(distance), Spline(spline.knots, law.origin + law.unit * spline.values)


@dataclass(frozen=True)
class LipschitzCurve:
    """The least distance W_q at each bound on the slope."""

    lipschitz: tuple[float, ...]
    distance: tuple[float, ...]
    q: int

    @classmethod
    def of(cls, law: DataLaw, slopes: Floats | None, q: int) -> "LipschitzCurve":
        """Without `slopes`, they run from 1/16 to 256 times the data's spread."""
        if slopes is None:
            spread = law.unit * law.mean_distance(law.median) or 1
            slopes = float(f"{spread:.0e}") * 2.0 ** np.arange(-4, 8.5, 0.5)
        distances = [optimum(law, slope, q)[0] for slope in slopes.tolist()]
        return cls(tuple(slopes.tolist()), tuple(distances), q)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"lipschitz": [*self.lipschitz], "distance": [*self.distance]}

    def __str__(self) -> str:
        pairs = zip(self.lipschitz, self.distance, strict=True)
        return table([{"slope": f"{s:.4g}", f"floor W{self.q}": f"{d:.6g}"} for s, d in pairs])
