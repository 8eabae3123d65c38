"""Q·f(P/Q) from log P and log Q, in floats, however far apart the two are."""

from functools import lru_cache

import numpy as np
from scipy.interpolate import CubicSpline

from analytic.arrays import Floats
from analytic.formulas.numeric import NUMPY
from analytic.mixtures.divergence import MP, Divergence

# Up to this |log t| the formula is evaluated as written, and beyond it from a table.
_DIRECT = 30.0
_KNOTS = np.concatenate([np.geomspace(_DIRECT, 3e3, 120)[:-1], np.geomspace(3e3, 1e21, 120)])
_TINY = 1e-300


class Integrand:
    """It is (P + Q)·ψ(log t), where ψ = (f(t) − f'(1)·(t − 1))/(1 + t).

    Removing the tangent leaves the divergence unchanged and makes ψ non-negative, so nothing
    cancels in the sum. In either tail log ψ is nearly straight, which suits a spline.
    """

    def __init__(self, f: Divergence) -> None:
        step = MP.mpf("1e-25")
        self._f, self._tangent = f, (f(1 + step) - f(1 - step)) / (2 * step)
        self._tails = {side: self._tail(side) for side in (-1, 1)}
        # ψ grows like |t|^growth. For χ² that moves the integral's mass away from the centres.
        self.growth = max(0.0, *(float(tail(_KNOTS[-2], 1)) for tail in self._tails.values()))

    def _tail(self, side: int) -> CubicSpline:
        ratios = [MP.exp(side * knot) for knot in _KNOTS]
        heights = [(self._f(t) - self._tangent * (t - 1)) / (1 + t) for t in ratios]
        if not all(map(MP.isfinite, heights)):
            raise ValueError(
                f"{self._f.name!r} grows faster than any power of t or 1/t, "
                "so it is infinite between Gaussian mixtures; choose another f"
            )
        return CubicSpline(_KNOTS, [float(MP.log(max(height, _TINY))) for height in heights])

    def __call__(self, log_p: Floats, log_q: Floats) -> Floats:
        log_t = log_p - log_q
        with np.errstate(all="ignore"):
            t = np.exp(np.clip(log_t, -_DIRECT, _DIRECT))
            height = (self._f.formula(t, NUMPY) - float(self._tangent) * (t - 1)) / (1 + t)
            log_height = np.log(np.maximum(height, _TINY))
            for side, tail in self._tails.items():
                beyond = side * log_t > _DIRECT
                log_height[beyond] = tail(side * log_t[beyond])
            log_sum = np.maximum(log_p, log_q) + np.log1p(np.minimum(t, 1 / t))
            return np.exp(log_sum + log_height)


integrand_of = lru_cache(Integrand)
