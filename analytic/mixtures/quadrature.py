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
_SPACING = {1: 1 / 16, 2: 1 / 3}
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
        x = self._nodes(centres, distances.min(axis=0).max(), distances.min(axis=1).max())
        value, gradient = 0.0, np.zeros_like(centres)
        for part in chunks(len(x), max(CHUNK // len(centres), 1024)):
            log_p, _ = _log_mixture(self._targets, x[part])
            log_q, shares = _log_mixture(centres, x[part])
            terms, up, down = self._integrand(log_p, log_q + _NUDGES)
            with np.errstate(over="ignore", invalid="ignore"):
                pulls = shares * ((up - down) / (2 * _NUDGE))
                value += terms.sum()
                origin = x[part.start]
                gradient += pulls @ (x[part] - origin) - pulls.sum(axis=1)[:, None] * (
                    centres - origin
                )
        cell = self._spacing ** centres.shape[1]
        value = float(value * cell) if np.isfinite(gradient).all() else math.inf
        return Evaluation(value, gradient * (cell / self._sigma), QUADRATURE)

    def surface(self, axis: Floats) -> Floats:
        """The divergence at every pair of centres from `axis`, on a line."""
        places = axis[:, None] / self._sigma
        x = self._nodes(places, np.ptp(places), np.ptp(places))[::2]
        log_p, _ = _log_mixture(self._targets, x)
        halves = np.array([_log_mixture(place[None], x)[0] for place in places]) - math.log(2)
        values = np.empty((len(axis), len(axis)))
        for i, half in enumerate(halves):
            with np.errstate(over="ignore"):
                sums = self._integrand(log_p, np.logaddexp(half, halves[i:])).sum(axis=1)
            values[i, i:] = values[i:, i] = 2 * self._spacing * sums
        return values

    def _nodes(self, centres: Floats, stray: float, uncovered: float) -> Floats:
        """Under χ², a stray centre or an uncovered mode moves the integral's mass outwards."""
        tails = self._integrand.tails
        shift = max(0, tails[-1].growth * stray, tails[1].growth * uncovered)
        reach = Gaussian.reach + min(shift, _MAX_SHIFT)
        return nodes_near(np.vstack([self._targets, centres]), reach, self._spacing)


def _log_mixture(centres: Floats, x: Floats) -> tuple[Floats, Floats]:
    """The log density at each node, for σ = 1, and each centre's share of it."""
    parts = cdist(centres, x, "sqeuclidean")
    nearest = parts.min(axis=0)
    parts -= nearest
    # The ceiling spares exp its slow path for results that underflow.
    np.exp(np.minimum(parts, 600, out=parts) / -2, out=parts)
    total = parts.sum(axis=0)
    constant = math.log(len(centres)) + centres.shape[1] * math.log(2 * math.pi) / 2
    return np.log(total) - nearest / 2 - constant, parts / total
