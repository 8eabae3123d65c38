"""The best linear generator when every projection of the data is replaced by N(0, σ²)."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from analytic.inputs import LARGEST_VALUE, checked_order, whole_number
from analytic.sliced.objective import checked_sigma
from analytic.text import line

# The series of log(k²/r) in odd powers of 1/r, which is exact to rounding from this rank on.
_SERIES_RANK = 64
_SERIES = (-1 / 2, 1 / 12, -1 / 10, 17 / 56, -31 / 18)


@dataclass(frozen=True)
class StandInOptimum:
    """The generator `scale` × (any d × rank orthonormal frame), and its distance."""

    d: int
    rank: int
    sigma: float
    q: int
    scale: float  # the common singular value
    distance: float  # over directions N(0, I/d)
    cost: float  # distance ** q
    objective: float | None  # J = cost − σ², for q = 2 only

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        figures = {
            "singular values": self.scale,
            f"distance SW_{self.q}": self.distance,
            "cost": self.cost,
            "objective J": self.objective,
        }
        return "\n".join(
            [
                line("stand-in", f"d = {self.d}, rank = {self.rank}, sigma = {self.sigma:.10g}"),
                *(line(name, f"{x:.10g}") for name, x in figures.items() if x is not None),
            ]
        )


def stand_in_optimum(d: int, rank: int, sigma: float, q: int = 2) -> StandInOptimum:
    """The Θ of shape (d, rank) that minimises E W_q^q(N(0, σ²), ωᵀΘZ), for ω ~ N(0, I/d).

    For q = 2 its singular values all equal σ√d·k/r, where k = E χ_r, and the cost is
    σ²(1 − k²/r). For q = 1 this is the best Θ among those with equal singular values, which are
    σ√d / median(χ_{r+1}).
    """
    d, rank = whole_number(d, "d", 1), whole_number(rank, "rank", 1)
    sigma, q = checked_sigma(sigma), checked_order(q)
    if rank > d:
        raise ValueError(f"rank must be from 1 to the dimension d = {d}, not {rank}")
    if sigma > LARGEST_VALUE:
        raise ValueError(f"sigma is beyond the limit of {LARGEST_VALUE:g}; rescale the data")
    if q == 1:
        median, unit_cost = _absolute_optimum(rank)
        cost = sigma * unit_cost
        return StandInOptimum(d, rank, sigma, q, sigma * math.sqrt(d) / median, cost, cost, None)
    log_share = _log_explained_share(rank)
    distance = sigma * math.sqrt(-math.expm1(log_share))
    scale = sigma * math.sqrt(d / rank * math.exp(log_share))
    objective = 0.0 - sigma**2 * math.exp(log_share)
    return StandInOptimum(d, rank, sigma, q, scale, distance, distance**2, objective)


def _log_explained_share(rank: int) -> float:
    """log(k²/r), about −1/(2r). A difference of log-gammas would cancel most of its digits."""
    if rank < _SERIES_RANK:
        return math.log(2 / rank * (math.gamma((rank + 1) / 2) / math.gamma(rank / 2)) ** 2)
    return sum(term / rank ** (2 * i + 1) for i, term in enumerate(_SERIES))


def _absolute_optimum(rank: int) -> tuple[float, float]:
    """m = median(χ_{r+1}), and √(2/π)·E|1 − χ_r/m|.

    χ_r weighted by its size is χ_{r+1}, so the terms in χ_r/m cancel across m and leave
    P(χ_r < m) − P(χ_r > m).
    """
    from scipy.special import gammainc, gammaincinv

    half_square = float(gammaincinv((rank + 1) / 2, 0.5))
    below = float(gammainc(rank / 2, half_square))
    return math.sqrt(2 * half_square), math.sqrt(2 / math.pi) * (2 * below - 1)
