"""The steepest slope of a function that can only be evaluated, and only to some precision."""

from collections.abc import Callable

import numpy as np

from analytic.arrays import EPS, Floats

_ZOOMS, _CELLS_ZOOMED, _POINTS_ADDED = 3, 16, 32
# A chord counts when it rises by this many roundings, and by this share of the function's spread,
# which stands for the rounding inside a network.
_ROUNDINGS, _SHARE = 1024, 1e-3


def lipschitz_constant(evaluate: Callable[[Floats], Floats], x: Floats, y: Floats) -> float:
    """The steepest chord of y = evaluate(x), with points added where it is steepest.

    Chords that are too short to tell from rounding are left out, so this errs on the low side.
    """
    if y.min() == y.max():
        return 0.0
    low, high = np.quantile(y, [0.1, 0.9])
    spread, rounding = (high - low) or np.ptp(y), rounding_unit(y)
    overall = float(np.ptp(y) / abs(x[y.argmax()] - x[y.argmin()]))
    for _ in range(_ZOOMS):
        slopes = _chord_slopes(x, y, 1, rounding, overall, spread)
        cells = np.argsort(slopes)[-_CELLS_ZOOMED:]
        added = np.linspace(x[cells], x[cells + 1], _POINTS_ADDED + 2)[1:-1].ravel()
        x, kept = np.unique(np.concatenate([x, added]), return_index=True)
        y = np.concatenate([y, evaluate(added)])[kept]
    strides = [2**power for power in range((len(x) - 1).bit_length())]
    chords = (_chord_slopes(x, y, stride, rounding, overall, spread).max() for stride in strides)
    return float(max(overall, *chords))


def _chord_slopes(
    x: Floats, y: Floats, stride: int, rounding: float, typical_slope: float, spread: float
) -> Floats:
    error = rounding * (np.abs(y) + typical_slope * np.abs(x))
    error = np.maximum(error[stride:], error[:-stride])
    rise = np.abs(y[stride:] - y[:-stride])
    clear = rise >= min(_ROUNDINGS, rounding**-0.5) * error + _SHARE * spread
    return np.where(clear, rise - error, 0) / (x[stride:] - x[:-stride])


def rounding_unit(y: Floats) -> float:
    """From the bits that the values use, since a dtype may be wider than the arithmetic was."""
    mantissas = np.frexp(y)[0]
    for bits in (8, 11, 24):  # bfloat16, float16 and float32
        if not (np.ldexp(mantissas, bits) % 1).any():
            return 2.0 ** (1 - bits)
    return EPS
