"""An f-divergence between Gaussian mixtures in one or two dimensions, and its gradient."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from analytic.arrays import CHUNK, Floats, chunks
from analytic.mixtures.barrier import conditions_of
from analytic.mixtures.divergence import Divergence
from analytic.mixtures.integrand import integrand_of
from analytic.mixtures.lattice import nodes_near
from analytic.mixtures.modes import Gaussian
from analytic.mixtures.transport import Evaluation

QUADRATURE = "quadrature"
# The trapezium rule converges geometrically on Gaussians. By dimension, in units of σ:
_SPACING = {1: 1 / 16, 2: 1 / 4}
_NUDGE = 1e-5
_NUDGES = np.array([[0], [_NUDGE], [-_NUDGE]])
# Where the integral's mass lies further than this many σ from the centres, it overflows.
_MAX_SHIFT = 80.0


class FDivergence:
    """∫Q·f(P/Q), where P has its modes on `targets`. It is infinite where a float overflows."""

    def __init__(self, f: Divergence, targets: Floats, sigma: float) -> None:
        if targets.shape[1] not in _SPACING:
            raise ValueError(
                f"f-divergences are integrated in one or two dimensions, and m is "
                f"{targets.shape[1]}; in more, descend under w1"
            )
        conditions_of(f).require_divergence()
        self._integrand, self._targets, self._sigma = integrand_of(f), targets / sigma, sigma
        self._spacing = _SPACING[targets.shape[1]]

    def __call__(self, centres: Floats) -> Evaluation:
        centres = centres / self._sigma
        distances = cdist(self._targets, centres)
        stray = max(distances.min(axis=0).max(), distances.min(axis=1).max())
        x = self._nodes(centres, stray)
        value, gradient = 0.0, np.zeros_like(centres)
        for part in chunks(len(x), max(CHUNK // len(centres), 1)):
            log_p, _ = _log_mixture(self._targets, x[part])
            log_q, shares = _log_mixture(centres, x[part])
            terms, up, down = self._integrand(log_p, log_q + _NUDGES)
            with np.errstate(over="ignore", invalid="ignore"):
                pulls = shares * ((up - down) / (2 * _NUDGE))
                value += terms.sum()
                gradient += np.einsum("jk,jkd->jd", pulls, x[None, part] - centres[:, None])
        cell = self._spacing ** centres.shape[1]
        value = float(value * cell) if np.isfinite(gradient).all() else math.inf
        return Evaluation(value, gradient * (cell / self._sigma), QUADRATURE)

    def surface(self, axis: Floats) -> Floats:
        """The divergence at every pair of centres from `axis`, on a line."""
        places = axis[:, None] / self._sigma
        x = self._nodes(places, float(np.ptp(places)))[::2]
        log_p, _ = _log_mixture(self._targets, x)
        halves = np.array([_log_mixture(place[None], x)[0] for place in places]) - math.log(2)
        values = np.empty((len(axis), len(axis)))
        for i, half in enumerate(halves):
            with np.errstate(over="ignore"):
                sums = self._integrand(log_p, np.logaddexp(half, halves[i:])).sum(axis=1)
            values[i, i:] = values[i:, i] = 2 * self._spacing * sums
        return values

    def _nodes(self, centres: Floats, stray: float) -> Floats:
        reach = Gaussian.reach + min(self._integrand.growth * stray, _MAX_SHIFT)
        return nodes_near(np.vstack([self._targets, centres]), reach, self._spacing)


def _log_mixture(centres: Floats, x: Floats) -> tuple[Floats, Floats]:
    """The log density at each node, for σ = 1, and each centre's share of it."""
    exponents = cdist(centres, x, "sqeuclidean") / -2
    peak = exponents.max(axis=0)
    # The floor spares exp its slow path for results that underflow.
    parts = np.exp(np.maximum(exponents - peak, -600))
    total = parts.sum(axis=0)
    constant = math.log(len(centres)) + centres.shape[1] * math.log(2 * math.pi) / 2
    return peak + np.log(total) - constant, parts / total
