"""From a checked vector to its law, within one float64 copy of its values and weights."""

import math
from typing import Any

import numpy as np

from analytic.arrays import Floats, Numbers, chunks, map_on_threads
from analytic.inputs import LARGEST_VALUE, refuse_values
from analytic.laws.sample import Sample, weight_steps

_THREADED_FROM = 2**20


def sort_sample(data: Numbers, weights: Numbers | None) -> Sample:
    """Sort a checked vector into a new array."""
    base = integer_base(data)
    if weights is None:
        values, masses = _as_floats(data, base), None
        _sort(values)
    else:
        values, masses = _sort_with_weights(data, weights, base)
    if not (values[0] >= -LARGEST_VALUE and values[-1] <= LARGEST_VALUE):
        refuse_values(data)
    steps, upper_half = None, 0
    if masses is not None:
        held = masses > 0
        kept = slice(int(held.argmax()), len(held) - int(held[::-1].argmax()))
        del held
        values = values[kept]
        steps, upper_half = weight_steps(masses[kept.start : kept.stop + 1])
    origin, unit = _exact_origin_and_unit(float(values[0]), float(values[-1]))
    if origin:
        values -= origin
    if unit != 1:
        values /= unit
    return Sample(values, steps, upper_half, base + origin, unit, format_precision(data))


def format_precision(data: Numbers) -> float:
    return 2.0 ** -{2: 11, 4: 24}.get(data.itemsize, 53) if data.dtype.kind == "f" else 0.0


def integer_base(data: Numbers) -> int:
    """What to take off integers, such as nanosecond times, that float64 cannot tell apart."""
    if data.dtype.kind not in "iu" or abs(int(data[0])) < 2**52:
        return 0
    smallest = int(data.min())
    return smallest if int(data.max()) - smallest < 2**62 else 0


def _as_floats(data: Numbers, base: int) -> Floats:
    if base:
        return np.subtract(data, base, out=np.empty(len(data)))
    return data.astype(np.float64)


def _sort(values: Floats) -> None:
    if len(values) < _THREADED_FROM:
        values.sort()
        return
    if all((values[1:][part] >= values[part]).all() for part in chunks(len(values) - 1)):
        return
    # Halves sort in parallel, but finding them is slow when the median is heavily tied.
    glimpse, middle = np.sort(values[:: len(values) // 1000]), len(values) // 2
    if (np.diff(glimpse[450:550]) == 0).mean() > 0.1:
        values.sort()
    else:
        values.partition(middle)
        map_on_threads(np.ndarray.sort, [values[:middle], values[middle:]])


def _sort_with_weights(data: Numbers, weights: Numbers, base: int) -> tuple[Floats, Floats]:
    """Sorted values, and their weights followed by one spare zero."""
    order: Any = data.argsort()
    order.resize(len(data) + 1, refcheck=False)
    values, largest = np.empty(len(data)), float(weights.max())
    # The weights overwrite the permutation as it is used up, which saves an array.
    masses = order.view(np.float64)
    for part in chunks(len(data)):
        values[part] = _as_floats(data[order[part]], base)
        masses[part] = np.divide(weights[order[part]], largest, dtype=np.float64)
    return values, masses


def _exact_origin_and_unit(smallest: float, largest: float) -> tuple[float, float]:
    """An origin that removes a large offset, and a unit that keeps squares in range."""
    spread = largest - smallest
    # Numbers within a factor of two of each other subtract exactly.
    origin = smallest + spread / 2 if spread <= min(abs(smallest), abs(largest)) else 0.0
    ordinary = spread == 0 or 1e-30 < spread < 1e30
    return origin, 1.0 if ordinary else math.ldexp(1, math.frexp(spread)[1])
