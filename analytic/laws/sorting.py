"""From a checked vector to its law, within one float64 copy of its values and weights."""

import math

import numpy as np

from analytic.arrays import CHUNK, Floats, Numbers, chunks, map_on_threads
from analytic.inputs import LARGEST_VALUE, refuse_values, require_finite
from analytic.laws.sample import Sample, weight_steps

_THREADED_FROM = 2**20


def sort_sample(data: Numbers, weights: Numbers | None, name: str = "data") -> Sample:
    """Sort a checked vector into a new array."""
    base = integer_base(data)
    if weights is None:
        values, masses = sorted_floats(data, name, base), None
    else:
        require_finite(data, name)
        values, masses = sorted_with_weights(data, weights, base, float(weights.max()))
    steps, upper_half = None, 0
    if masses is not None:
        held = masses > 0
        kept = slice(int(held.argmax()), len(held) - int(held[::-1].argmax()))
        del held
        values = values[kept]
        steps, upper_half = weight_steps(masses[kept.start : kept.stop + 1])
    origin, unit = exact_origin_and_unit(float(values[0]), float(values[-1]))
    if origin:
        values -= origin
    if unit != 1:
        values /= unit
    return Sample(values, steps, upper_half, base + origin, unit, format_precision(data))


def sorted_floats(data: Numbers, name: str, base: int = 0, first: int = 0) -> Floats:
    """The values of a vector, less `base`, in order. They must be finite."""
    values = as_floats(data, base)
    _sort(values)
    if not (values[0] >= -LARGEST_VALUE and values[-1] <= LARGEST_VALUE):
        refuse_values(data, name, first)
    return values


def format_precision(data: Numbers) -> float:
    return 2.0 ** -{2: 11, 4: 24}.get(data.itemsize, 53) if data.dtype.kind == "f" else 0.0


def integer_base(data: Numbers) -> int:
    """What to take off integers, such as nanosecond times, that float64 cannot tell apart."""
    if data.dtype.kind not in "iu" or abs(int(data[0])) < 2**52:
        return 0
    smallest = int(data.min())
    return smallest if int(data.max()) - smallest < 2**62 else 0


def as_floats(data: Numbers, base: int) -> Floats:
    """A float64 copy of the values less `base`, which is taken off before anything is rounded."""
    if not base:
        return data.astype(np.float64)
    if data.dtype.kind not in "iu" or data.itemsize < 8:
        return np.subtract(data, float(base), dtype=np.float64)
    values = np.empty(len(data))
    for part in chunks(len(data)):
        # In two halves, since a value far from the base could overflow.
        upper, lower = (half.astype(np.int64) for half in (data[part] >> 32, data[part] % 2**32))
        values[part] = (upper - (base >> 32)) * 2.0**32 + (lower - base % 2**32)
    return values


def _sort(values: Numbers) -> None:
    if len(values) < _THREADED_FROM:
        values.sort()
        return
    if all((values[1:][part] >= values[part]).all() for part in chunks(len(values) - 1)):
        return
    # Halves sort in parallel, but finding them is slow when the median is heavily tied.
    glimpse, middle = np.sort(values[:: len(values) // 1000]), len(values) // 2
    if (glimpse[451:550] == glimpse[450:549]).mean() > 0.1:
        values.sort()
    else:
        values.partition(middle)
        map_on_threads(np.ndarray.sort, [values[:middle], values[middle:]])


def sorted_with_weights(
    data: Numbers, weights: Numbers, base: int, largest: float
) -> tuple[Floats, Floats]:
    """Sorted values less `base`, and their weights over `largest` followed by one spare zero."""
    n = len(data)
    index_bits = (1 << n.bit_length()) - 1
    keys = _sorted_keys(data, base, index_bits)
    # The weights overwrite the keys as they are used up, which saves an array.
    values, masses, start = np.empty(n), keys.view(np.float64), 0
    while start < n:
        # A stretch ends between two keys that differ in more than their index.
        last = min(start + CHUNK, n) - 1
        stop = last + int(keys[last:n].searchsorted(keys[last] | index_bits, side="right"))
        stretch, held = values[start:stop], masses[start:stop]
        for part in chunks(stop - start):
            order = keys[start:stop][part] & index_bits
            stretch[part] = as_floats(data[order], base)
            np.divide(weights[order], largest, out=held[part], dtype=np.float64)
        if (stretch[1:] < stretch[:-1]).any():
            order = stretch.argsort(kind="stable")
            stretch[:], held[:] = stretch[order], held[order]
        start = stop
    return values, masses


def _sorted_keys(data: Numbers, base: int, index_bits: int) -> Numbers:
    """Each value's leading bits and then its index, since a sort is far quicker than argsort."""
    keys = np.zeros(len(data) + 1, dtype=np.int64)
    # Measured from a typical value, an offset takes up none of those bits.
    glimpse = np.sort(as_floats(data[:: len(data) // 15 + 1], base))
    for part in chunks(len(data)):
        bits = (as_floats(data[part], base) - glimpse[len(glimpse) // 2]).view(np.int64)
        # As integers, negative floats run backwards.
        bits ^= (bits >> 63) & np.iinfo(np.int64).max
        keys[part] = bits & ~index_bits | np.arange(part.start, part.stop)
    _sort(keys[:-1])
    return keys


def exact_origin_and_unit(smallest: float, largest: float) -> tuple[float, float]:
    """An origin that removes a large offset, and a unit that keeps squares in range."""
    spread = largest - smallest
    # Numbers within a factor of two of each other subtract exactly.
    origin = smallest + spread / 2 if spread <= min(abs(smallest), abs(largest)) else 0.0
    ordinary = spread == 0 or 1e-30 < spread < 1e30
    return origin, 1.0 if ordinary else math.ldexp(1, math.frexp(spread)[1])
