"""The NumPy back end of formulas."""

import math
from collections.abc import Callable

import numpy as np

from analytic.arrays import Floats
from analytic.formulas.formula import CONSTANTS, FUNCTIONS, Backend


def elementwise(function: Callable[[float], float]) -> Callable[[Floats], Floats]:
    """Vectorise a scalar function. On a few thousand points that beats importing SciPy's."""

    def apply(points: Floats) -> Floats:
        results = map(function, np.ravel(points).tolist())
        return np.fromiter(results, np.float64).reshape(np.shape(points))

    return apply


_NOT_BY_NAME = {
    # NumPy's floats overflow to infinity, where Python's integers would take all the memory.
    "number": np.float64,
    "max": np.maximum,
    "min": np.minimum,
    "erf": elementwise(math.erf),
    "erfc": elementwise(math.erfc),
}
NUMPY: Backend = {
    **{name: getattr(np, name) for name in FUNCTIONS if name not in _NOT_BY_NAME},
    **{name: np.float64(getattr(np, name)) for name in CONSTANTS},
    **_NOT_BY_NAME,
}
