"""The monotone coupling of two samples, which is the optimal one for every q ≥ 1.

The two quantile functions are both constant on a piece that starts at a step of either one.
"""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from analytic.arrays import CHUNK, EPS, Floats, Indices, chunks, map_on_threads
from analytic.laws.sample import Sample

_FEW = 2**14

# Gaps between the two quantile functions, along the last axis, and the mass that each carries.
Gaps = tuple[Floats, Floats | float]


class Pieces(NamedTuple):
    x_ranks: Indices | slice
    y_ranks: Indices | slice
    mass: Floats | float

    def gaps(self, x: Floats, y: Floats) -> Gaps:
        return _at(x, self.x_ranks) - _at(y, self.y_ranks), self.mass


class Half(NamedTuple):
    """A sample seen from one end: `values[i]` holds between `knots[i]` and the next, up to ½."""

    values: Floats
    knots: Floats

    @classmethod
    def of(cls, sample: Sample, side: int) -> "Half":
        n = len(sample.values)
        if sample.steps is None:
            knots = np.arange((n + 1) // 2) / n
        else:
            own = sample.upper_half if side > 0 else n + 1 - sample.upper_half
            knots = side * sample.steps[::side][:own]
            knots = knots[: knots.searchsorted(0.5)]
        values = sample.values[::side][: len(knots)]
        return cls(values * sample.unit + sample.origin, np.r_[knots, 0.5])


def real_order(q: Any) -> float:
    if isinstance(q, bool) or not isinstance(q, Real) or not float(q) >= 1:
        raise ValueError(f"q must be a number, 1 or more, not {q!r}")
    return float(q)


def even_distance(x: Floats, y: Floats, pieces: Iterable[Pieces], q: float) -> Any:
    """W_q between sorted samples with equal weights, or between their rows."""
    return power_mean([norm(*piece.gaps(x, y), q) for piece in pieces], q)


def even_pieces(n: int, m: int) -> Iterable[Pieces]:
    """The pieces for n against m equal weights. Their ends are exact, in units of 1/(n·m)."""
    if n == m:
        return [Pieces(part, part, 1 / n) for part in chunks(n)]
    return _joined_pieces(n, m) if n + m <= _FEW else _unequal_pieces(n, m)


@lru_cache(maxsize=16)
def _joined_pieces(n: int, m: int) -> list[Pieces]:
    first, second = _unequal_pieces(n, m)
    return [Pieces(*(np.r_[left, right] for left, right in zip(first, second, strict=True)))]


def _unequal_pieces(n: int, m: int) -> Iterator[Pieces]:
    for size, other, flipped in (n, m, False), (m, n, True):
        for part in chunks(size):
            starts = np.arange(part.start * other, part.stop * other, other)
            ranks = starts // size
            into = starts - ranks * size
            mass = np.minimum(size - into, other) / (n * m)
            if flipped:
                mass[into == 0] = 0  # A step that both samples have starts only one piece.
            yield Pieces(ranks, part, mass) if flipped else Pieces(part, ranks, mass)


def weighted_distance(x: Sample, y: Sample, q: float) -> float:
    """Each half is measured from its own end, so that a tiny weight there keeps its digits."""

    def half(side: int) -> Any:
        first, second = Half.of(x, side), Half.of(y, side)
        # Steps that differ only by the rounding of their sums are one step.
        rounding = 4 * EPS * math.sqrt(len(x.values) + len(y.values))
        cuts = sorted({*first.knots[::_FEW], *second.knots[::_FEW], 0.5})
        stretches = (_merged(first, second, *ends, rounding) for ends in pairwise(cuts))
        return power_mean([norm(*gaps, q) for gaps in stretches], q)

    large = len(x.values) + len(y.values) > CHUNK
    return float(power_mean(map_on_threads(half, [1, -1]) if large else [half(1), half(-1)], q))


def _merged(x: Half, y: Half, low: float, high: float, rounding: float) -> Gaps:
    """The pieces between two levels."""
    (x_first, x_stop), (y_first, y_stop) = (
        (half.knots.searchsorted(low, side="right"), half.knots.searchsorted(high))
        for half in (x, y)
    )
    inner = np.concatenate([x.knots[x_first:x_stop], y.knots[y_first:y_stop]])
    # A stable sort of two sorted runs is one merge.
    order = inner.argsort(kind="stable")
    x_passed = np.concatenate([[0], (order < x_stop - x_first).cumsum()])
    y_passed = np.arange(len(x_passed)) - x_passed
    knots = np.concatenate([[low], inner[order], [high]])
    mass = knots[1:] - knots[:-1]
    mass *= mass > rounding * knots[1:]
    return x.values[x_first - 1 :][x_passed] - y.values[y_first - 1 :][y_passed], mass


def power_mean(norms: list[Any], q: float) -> Any:
    """The norm of a whole, from those of its parts."""
    return norms[0] if len(norms) == 1 else norm(np.array(norms).T, 1.0, q)


def norm(gaps: Floats, mass: Floats | float, q: float) -> Any:
    """(Σ mass·|gap|^q)^(1/q), with no overflow or underflow. It overwrites the gaps."""
    np.abs(gaps, out=gaps)
    if q == 1:
        return weighted_sum(gaps, mass)
    if not isinstance(mass, float):
        gaps *= mass > 0
    largest = gaps.max(axis=-1, keepdims=True)
    if q == math.inf:
        return largest[..., 0]
    gaps /= np.where(largest > 0, largest, 1)
    gaps **= q
    return largest[..., 0] * weighted_sum(gaps, mass) ** (1 / q)


def weighted_sum(terms: Floats, mass: Floats | float) -> Floats:
    return (
        terms.sum(axis=-1) * mass if isinstance(mass, float) else np.einsum("...i,i", terms, mass)
    )


def _at(values: Floats, ranks: Indices | slice) -> Floats:
    return values[..., ranks] if isinstance(ranks, slice) else values.take(ranks, axis=-1)
