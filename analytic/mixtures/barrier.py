"""Theorem 2: the separation beyond which an f-divergence traps a collapsed start."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from analytic.formulas.divergences import DIVERGENCES
from analytic.inputs import vector, whole_number
from analytic.mixtures.conditions import Conditions, screen
from analytic.mixtures.divergence import MP, Divergence, divergence_of
from analytic.mixtures.modes import Mode, mode_of
from analytic.text import line, printable

MAX_SIZE = 10**6
_LEAST_KAPPA = 1e-300

# Pairs (a, number of modes on which a centres start).
Collapse = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Separation:
    """Beyond `separation`, every path from a collapsed start to the optimum must climb."""

    f: str
    m: int
    n: int
    mode: Mode
    kappa: float  # the mass that a mode may have beyond a quarter of the separation
    separation: float
    chebyshev: float  # the separation that the paper's bound on that mass gives
    start_bound: float  # the divergence at the start is at most this

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "mode": self.mode.to_dict()}

    def __str__(self) -> str:
        return "\n".join(
            [
                line("Theorem 2", f"f = {printable(self.f)}, m = {self.m}, n = {self.n}"),
                line("modes", str(self.mode)),
                line("separation", f"{self.separation:.6g} (exact tail)"),
                line("", f"{self.chebyshev:.6g} (the paper's Chebyshev bound)"),
                line("kappa", f"{self.kappa:.6g}"),
            ]
        )


def theorem2_constant(
    f: str, m: int, n: int, *, sigma: float = 1.0, radius: float | None = None, counts: Any = None
) -> Separation:
    """C = 4·r(κ), where a mode has mass κ beyond r(κ), and κ is where the barrier vanishes.

    The n modes in m dimensions are N(0, σ²I), or uniform on balls if `radius` is given. C covers
    every collapsed start, unless `counts` says how many centres start on each mode.

    Example:
        >>> round(theorem2_constant("js", 2, 5, sigma=0.05).separation, 4)
        0.6692
    """
    mode = mode_of(None if radius is not None and sigma == 1 else sigma, radius)
    return separation_for(divergence_of(f), m, n, mode, counts)


def separation_for(f: Divergence, m: int, n: int, mode: Mode, counts: Any = None) -> Separation:
    m, n = checked_sizes(m, n)
    collapse = ((n, 1), (0, n - 1)) if counts is None else _checked_collapse(counts, n)
    conditions_of(f).require_theorem()
    kappa = _kappa(f, collapse)
    exact = 4 * mode.tail_radius(kappa, m)
    chebyshev = 4 * mode.width * math.sqrt(mode.mean_square(m) / kappa)
    return Separation(f.name, m, n, mode, kappa, exact, chebyshev, float(start_bound(f, collapse)))


def checked_sizes(m: Any, n: Any) -> tuple[int, int]:
    m, n = whole_number(m, "the dimension m", 1), whole_number(n, "the number of modes n", 2)
    if max(m, n) > MAX_SIZE:
        raise ValueError(f"m is {m} and n is {n}; the limit for each is {MAX_SIZE:,}")
    return m, n


def conditions_of(f: Divergence, *, symbolic: bool = False) -> Conditions:
    """Only a user's formula pays for importing SymPy: on the catalogue, the two checks agree."""
    if f.name in DIVERGENCES and not symbolic:
        return screen(f)
    from analytic.mixtures.proofs import check_divergence

    return check_divergence(f.name)


def start_bound(f: Divergence, collapse: Collapse) -> Any:
    """D₀: the divergence between the modes' weights, which bounds that between the mixtures."""
    n = sum(modes for _, modes in collapse)
    return sum(modes * _cell(f, 1, a) for a, modes in collapse) / n


def exit_bound(f: Divergence, collapse: Collapse, kappa: Any) -> Any:
    """L(κ): the least divergence when a centre first gets 2·r(κ) from its mode."""
    n = sum(modes for _, modes in collapse)
    share, at_start = (1 - MP.mpf(kappa)) / n, n * start_bound(f, collapse)

    def leaving(a: int) -> Any:
        occupied = at_start - _cell(f, 1, a) + _cell(f, 1, a - 1)
        empty = dict(collapse)[0] + (a == 1)
        return share * occupied + _cell(f, kappa, share) + _cell(f, empty * share, kappa)

    return min(leaving(a) for a, _ in collapse if a)


def _cell(f: Divergence, p: Any, q: Any) -> Any:
    """q·F(p/q), where F(t) = f(t) − slope·(t − 1) gives the same divergence and decreases."""
    if q == 0:
        return MP.zero
    return q * f(MP.mpf(p) / q) - conditions_of(f).precise_slope * (MP.mpf(p) - q)


@lru_cache
def _kappa(f: Divergence, collapse: Collapse) -> float:
    """Bisection keeps the side on which the barrier stands, so rounding cannot overstate κ."""
    n, start = sum(modes for _, modes in collapse), start_bound(f, collapse)
    low, high = _LEAST_KAPPA, 1 / (n * n - n + 1)
    if exit_bound(f, collapse, low) <= start:
        raise ValueError(
            f"Theorem 2 holds for {f.name!r}, but its kappa is below {_LEAST_KAPPA:g}, so no "
            "useful separation follows; choose an f whose f(t)/t settles sooner"
        )
    while low < (middle := math.sqrt(low) * math.sqrt(high)) < high:
        low, high = (middle, high) if exit_bound(f, collapse, middle) > start else (low, middle)
    return low


def _checked_collapse(counts: Any, n: int) -> Collapse:
    listed = vector(counts, "counts", "give one count for each mode").tolist()
    tally = Counter(whole_number(count, "each count", 0) for count in listed)
    if len(listed) != n or sum(listed) != n or 0 not in tally:
        raise ValueError(
            f"counts must place {n} centres on {n} modes and leave a mode empty, as [2, 1, 0] does"
        )
    return tuple(sorted(tally.items()))
