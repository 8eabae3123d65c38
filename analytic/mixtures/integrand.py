"""Q·f(P/Q) from log P and log Q, in floats, however far apart the two are."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from analytic.arrays import Floats
from analytic.formulas.numeric import NUMPY
from analytic.mixtures.divergence import MP, Divergence

# Up to this |log t| the formula is evaluated as written, and beyond it from a table.
_DIRECT = 30.0
_KNOTS = np.concatenate([np.geomspace(_DIRECT, 3e3, 120)[:-1], np.geomspace(3e3, 1e21, 120)])
_TINY = 1e-300


class Tail(NamedTuple):
    """log ψ = growth·u + rest(log u), for u = |log t|. The rest is nearly straight."""

    growth: float
    rest: CubicSpline


class Integrand:
    """It is (P + Q)·ψ(log t), where ψ = (f(t) − f'(1)·(t − 1))/(1 + t).

    Removing the tangent leaves the divergence unchanged and makes ψ non-negative, so nothing
    cancels in the sum.
    """

    def __init__(self, f: Divergence) -> None:
        step = MP.mpf("1e-25")
        self._f, self._tangent = f, (f(1 + step) - f(1 - step)) / (2 * step)
        self.tails = {side: self._tail(side) for side in (-1, 1)}

    def _tail(self, side: int) -> Tail:
        ratios = [MP.exp(side * knot) for knot in _KNOTS]
        heights = [(self._f(t) - self._tangent * (t - 1)) / (1 + t) for t in ratios]
        if not all(map(MP.isfinite, heights)):
            raise ValueError(
                f"{self._f.name!r} grows faster than any power of t or 1/t, "
                "so it is infinite between Gaussian mixtures; choose another f"
            )
        logs = [MP.log(max(height, _TINY)) for height in heights]
        growth = float((logs[-1] - logs[-2]) / (MP.mpf(_KNOTS[-1]) - _KNOTS[-2]))
        rest = [float(log - MP.mpf(growth) * knot) for log, knot in zip(logs, _KNOTS, strict=True)]
        return Tail(growth, CubicSpline(np.log(_KNOTS), rest))

    def __call__(self, log_p: Floats, log_q: Floats) -> Floats:
        log_t = log_p - log_q
        with np.errstate(all="ignore"):
            t = np.exp(np.clip(log_t, -_DIRECT, _DIRECT))
            height = (self._f.formula(t, NUMPY) - float(self._tangent) * (t - 1)) / (1 + t)
            log_height = np.log(np.maximum(height, _TINY))
            for side, (growth, rest) in self.tails.items():
                beyond = side * log_t > _DIRECT
                u = side * log_t[beyond]
                log_height[beyond] = growth * u + rest(np.log(u))
            log_sum = np.maximum(log_p, log_q) + np.log1p(np.minimum(t, 1 / t))
            return np.exp(log_sum + log_height)


integrand_of = lru_cache(Integrand)
