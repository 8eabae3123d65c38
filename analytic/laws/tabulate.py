"""Adaptive approximation of a function of the level by monotone polynomial cells.

Cells are split until each is smooth and nearly straight, or indistinguishable from its chord. That
one rule locates kinks, jumps, flat stretches and turning points, with no knowledge of the function.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from analytic.arrays import EPS, Floats, Numbers
from analytic.laws.cells import (
    DEGREE,
    LAST_CHEBYSHEV,
    NODES,
    POWERS,
    STRAIGHT,
    VANDERMONDE,
    Cells,
    concatenate,
    straight_cells,
)
from analytic.laws.tails import tail_reach

MAX_CELLS = 200_000
_SPLIT = 4
# Bounds the last two Chebyshev coefficients. The interpolant is about 100 times more accurate.
_TOLERANCE = 1e-11
# A cell this narrow, relative to its level, has too few floats inside to be split again.
_NARROWEST = 32 * EPS

_SLOPES = (VANDERMONDE[:, :-1] * POWERS[1:]) @ np.linalg.inv(VANDERMONDE)[1:]


class UnusableFunction(ValueError):
    """The message completes a sentence whose subject is the function."""


class InfiniteMean(UnusableFunction):
    pass


class _BrokenTail(Exception):
    """The function fails at this level, so far out that the tail may be able to end before it."""


@dataclass(frozen=True)
class Tabulation:
    cells: Cells
    levels: Floats  # where each cell begins
    finite_order: int  # the highest finite moment, up to 2


def tabulate(function: Callable[[Floats], Floats]) -> Tabulation:
    """Tabulate a vectorised function of the level, which need not be monotone."""
    try:
        with np.errstate(all="ignore"):
            centre, scale = _centre_and_scale(function)
            order, depths = tail_reach(function, centre, scale, (2, 1))
            if order:
                levels, cells = _refine(function, *_first_cells(depths), centre, scale)
                order = min(order, _order_at_poles(levels, cells, centre))
    except _BrokenTail as broken:
        (end,) = broken.args
        return tabulate(
            lambda levels: np.where(abs(levels / end - 1) <= 1, np.nan, function(levels))
        )
    if not order:
        raise InfiniteMean("has no finite mean, or overflows or is undefined before that converges")
    lower, upper = np.ldexp(1.0, np.negative(depths))
    ends = straight_cells(np.array([lower, upper]), *[np.r_[cells.start[0], cells.end[-1]]] * 2)
    return Tabulation(concatenate([ends[:1], cells, ends[1:]]), np.r_[0, levels, -upper], order)


def _first_cells(depths: list[int]) -> tuple[Floats, Floats]:
    """Dyadic cells, so that their masses add up exactly: even in the bulk, graded in the tails."""
    lower, upper = (
        np.r_[np.ldexp([1, 1.5], np.arange(-depth, -5)[:, None]).ravel(), np.arange(4, 65) / 128]
        for depth in depths
    )
    return np.r_[lower[:-1], -upper[:0:-1]], np.r_[np.diff(lower), np.diff(upper)[::-1]]


def _sample(function: Callable[[Floats], Floats], levels: Floats, mass: Floats) -> Floats:
    points = levels + NODES[:, None] * mass
    values = function(points.ravel()).reshape(points.shape)
    failures = points[~np.isfinite(values)]
    if len(failures) and abs(innermost := failures[np.abs(failures).argmax()]) < 1e-13:
        raise _BrokenTail(innermost)
    # An isolated bad point, such as sin(z)/z has at 0, is harmless. A stretch of them is not.
    stretches = ((~np.isfinite(values)).sum(axis=0) > DEGREE // 2) & (mass > 1e-12)
    if stretches.any():
        if np.isnan(values[:, stretches]).any():
            raise UnusableFunction("is undefined (NaN) for some values of Z")
        raise InfiniteMean("overflows, so it has no finite mean that floating point can reach")
    return values


def _centre_and_scale(function: Callable[[Floats], Floats]) -> tuple[float, float]:
    """The median, and a typical distance from it that neither atoms nor heavy tails distort."""
    levels, mass = _first_cells([40, 40])
    values = _sample(function, levels, mass)
    finite = np.isfinite(values)
    values, mass = values[finite], np.broadcast_to(mass, values.shape)[finite]
    centre = np.quantile(values, 0.5, weights=mass, method="inverted_cdf")
    distance = np.abs(values - centre)
    moved = distance > 16 * EPS * abs(centre)
    if not moved.any():
        raise UnusableFunction("is constant")
    typical = np.quantile(distance[moved], 0.5, weights=mass[moved], method="inverted_cdf")
    average = np.average(distance, weights=mass)
    scale = np.clip(typical, 1e-30 * average, average)
    if not 1e-100 < scale < 1e100:
        raise UnusableFunction(f"varies by about {scale:.0e}, outside the limits 1e-100 and 1e100")
    return float(centre), float(scale)


def _refine(
    function: Callable[[Floats], Floats], levels: Floats, mass: Floats, centre: float, scale: float
) -> tuple[Floats, Cells]:
    done_levels: list[Floats] = []
    done_cells: list[Cells] = []
    noise, parent_error = np.zeros(len(mass)), None
    while len(mass):
        if len(mass) + sum(map(len, done_levels)) > MAX_CELLS:
            raise UnusableFunction(f"is too irregular or random to follow in {MAX_CELLS} pieces")
        values = _sample(function, levels, mass)
        narrowest = mass <= _NARROWEST * np.abs(levels)
        _patch_bad_points(values, narrowest, centre)
        height = values[-1] - values[0]
        bend = values - values[0] - NODES[:, None] * height
        error = np.abs(LAST_CHEBYSHEV @ bend).max(axis=0)
        size = 1 + np.abs(values - centre).max(axis=0) / scale
        if parent_error is not None:
            noise = np.maximum(noise, _noise(error, parent_error, scale * size, mass * size**2))
        # Cells that add almost nothing to the variance may be rougher.
        tolerance = _TOLERANCE * scale * size * np.maximum(1, 1e-7 / (mass * size**2))
        # Values are rounded, and so are the levels and quantiles from which they come.
        blur = np.abs(height * (levels / mass)) * (1 - np.log(np.abs(levels)))
        rounding = noise + EPS * (4 * np.abs(values[0]) + blur)
        straight = narrowest | (np.abs(bend).max(axis=0) <= tolerance / 1000 + 2 * rounding)
        nearly_straight = np.abs(_SLOPES @ bend).max(axis=0) < 0.45 * np.abs(height)
        done = straight | (nearly_straight & (error <= tolerance + rounding))
        done &= np.isfinite(error)
        bend = np.where(straight, 0, bend / height)[:, done]
        shape = STRAIGHT[:, None] + np.linalg.solve(VANDERMONDE, bend)
        done_levels.append(levels[done])
        done_cells.append(Cells(mass[done], values[0, done], values[-1, done], shape))
        mass = mass[~done] / _SPLIT
        levels = (levels[~done, None] + mass[:, None] * np.arange(_SPLIT)).ravel()
        mass, noise, parent_error = mass.repeat(_SPLIT), noise[~done].repeat(_SPLIT), error[~done]
    levels = np.concatenate(done_levels)
    order = np.lexsort([levels, levels < 0])
    return levels[order], concatenate(done_cells)[order]


def _patch_bad_points(values: Floats, narrowest: Numbers, centre: float) -> None:
    """Give the cells that are left around an isolated bad point their neighbours' value."""
    for cell in np.flatnonzero(narrowest & ~np.isfinite(values).all(axis=0)):
        finite = values[np.isfinite(values[:, cell]), cell]
        values[:, cell] = finite.mean() if len(finite) else centre


def _noise(error: Floats, parent_error: Floats, magnitude: Floats, share: Floats) -> Floats:
    """The small errors that splitting did not reduce: float32 arithmetic, or a root finder's."""
    siblings = np.sort(error.reshape(-1, _SPLIT), axis=1)
    # A kink or a jump spoils one sibling only; noise spoils them all.
    stalled = (siblings[:, 1] > parent_error / 30).repeat(_SPLIT)
    noise = siblings[:, -2].repeat(_SPLIT)
    harmless = noise <= magnitude * np.maximum(1e-6, _TOLERANCE / share)
    return np.where(stalled & harmless, 4 * noise, 0)


def _order_at_poles(levels: Floats, cells: Cells, centre: float) -> int:
    """The highest order whose moment owes nothing to the cells that could not be resolved."""
    unresolved = cells.mass <= _NARROWEST * np.abs(levels)
    size = np.maximum(np.abs(cells.start - centre), np.abs(cells.end - centre))
    for order in (2, 1):
        share = (cells.mass ** (1 / order) * size) ** order
        if share[unresolved].sum() <= 1e-6 * share.sum() < np.inf:
            return order
    return 0
