"""What both solvers are asked, and what they answer."""

from typing import NamedTuple


class Constraints(NamedTuple):
    theta1: float | None = None
    signs: tuple[int, ...] = (1, -1)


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
