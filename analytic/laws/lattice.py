"""A discrete distribution on the integers as weighted atoms."""

from collections.abc import Callable

import numpy as np

from analytic.arrays import Floats
from analytic.process import without_warnings

# Up to this many neighbouring integers are taken one by one.
SINGLY = 2**14
# Further out, or in a wider law, a stretch is no longer than this share of its distance.
_STRETCHES = 2**8
# A support that ends within this is never grouped: masses may pile up at its end.
_SHORT_SUPPORT = 2**20
_NEGLIGIBLE = 1e-17
_FURTHEST = 1e140


def lattice_atoms(
    pmf: Callable[[Floats], Floats], support: tuple[float, float], median: float, spread: float
) -> tuple[Floats, Floats, int]:
    """Offsets from the median in order, their masses, and the highest finite moment up to 2."""
    with without_warnings(), np.errstate(all="ignore"):
        above, mass_above, order_above = _side(
            lambda k: pmf(median + k), support[1] - median, spread
        )
        below, mass_below, order_below = _side(
            lambda k: pmf(median - k), median - support[0], spread
        )
    return (
        np.r_[-below[::-1], 0, above],
        np.r_[mass_below[::-1], pmf(np.array([median])), mass_above],
        min(order_above, order_below),
    )


def _side(
    pmf: Callable[[Floats], Floats], last: float, spread: float
) -> tuple[Floats, Floats, int]:
    """The atoms from 1 to `last`, in ranges that double until the second moment has converged."""
    offsets, masses, moments = [np.zeros(0)], [np.zeros(0)], np.zeros(2)
    start, stop, added = 1.0, max(64.0, 8 * spread), np.zeros(2)
    while start <= last and start < _FURTHEST:
        stop = min(stop, last + 1)
        width = max(1, np.floor(spread / SINGLY))
        if last < _SHORT_SUPPORT:
            width = 1
        elif start > max(SINGLY, 8 * spread):
            width = np.floor(start / _STRETCHES)
        points, mass = _stretches(pmf, start, stop, width)
        # Where the masses underflow, nothing more can be learnt of the tail.
        if not np.isfinite(mass).all() or 0 < mass.max() < 1e-280 * width:
            break
        offsets.append(points)
        masses.append(mass)
        added = np.array([mass @ points, mass @ points**2])
        moments += added
        if added[1] <= _NEGLIGIBLE * moments[1]:
            break
        start, stop = stop, 2 * stop
    converged = (added <= 1e-11 * moments) | (start > last)
    return np.concatenate(offsets), np.concatenate(masses), int(converged.cumprod().sum())


def _stretches(
    pmf: Callable[[Floats], Floats], start: float, stop: float, width: float
) -> tuple[Floats, Floats]:
    """Atoms for the integers from `start` up to `stop`: each one, or two for every `width`."""
    if width <= 2:
        points = np.arange(start, stop)
        return points, pmf(points)
    edges = np.rint(np.linspace(start, stop, int(np.ceil((stop - start) / width)) + 1))
    counts, middles = np.diff(edges), (edges[:-1] + edges[1:] - 1) / 2
    # These two points give a stretch's sum exactly for any cubic.
    points = (middles[:, None] + np.sqrt((counts[:, None] ** 2 - 1) / 12) * [-1, 1]).ravel()
    lower = np.floor(points)
    between = pmf(lower) + (points - lower) * (pmf(np.ceil(points)) - pmf(lower))
    return points, between * counts.repeat(2) / 2
