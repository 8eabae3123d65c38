"""The search for the best linear generator, on as many directions as it turns out to need."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from analytic.arrays import Floats, one_blas_thread
from analytic.sliced.frame import Frame
from analytic.sliced.gaussian import FINE, QUICK, GaussianPart, RootRule
from analytic.sliced.slices import Slices

_MOST_STEPS = 400
_SCOUTING_DIRECTIONS = 2048


class Descent(NamedTuple):
    theta: Floats
    cost: float
    gain: float  # over the start


class Cost:
    """SW₂² as a function of Θ. Only what c leaves over from its regression on √v is sampled.

    Θ stays in the data's span, so it has a row for each axis with some variance.
    """

    def __init__(
        self, frame: Frame, slices: Slices, trust: float = 1.0, rule: RootRule = QUICK
    ) -> None:
        spreads, covariances = slices.spreads, slices.covariances
        self.p, self.span = frame.p, int(np.count_nonzero(frame.variances))
        self.gaussian = GaussianPart(frame.variances[: self.span], rule)
        self.directions = np.ascontiguousarray(slices.directions[:, : self.span])
        self.correlation = spreads @ covariances / (spreads @ spreads)
        self.residuals = trust * (covariances - self.correlation * spreads) / len(spreads)

    def cross(self, theta: Floats) -> tuple[float, Floats]:
        """E[c·s] and its gradient."""
        value, gradient = self.gaussian(theta)
        weight = self.correlation * self.span / self.p
        along = self.directions @ theta
        s = np.sqrt(np.einsum("ij,ij->i", along, along))
        along *= (self.residuals / np.maximum(s, 1e-150))[:, None]
        return weight * value + self.residuals @ s, weight * gradient + self.directions.T @ along

    def __call__(self, theta: Floats) -> tuple[float, Floats]:
        cross, gradient = self.cross(theta)
        return 1 + np.vdot(theta, theta) / self.p - 2 * cross, 2 * (theta / self.p - gradient)

    def descend(self, start: Floats, tolerance: float) -> Descent:
        from scipy.optimize import minimize

        # In these units both the cost and its curvature are about 1.
        before = self(start)[0]
        size = max(before, 1e-6)
        unit = math.sqrt(self.p * size)

        def scaled(point: Floats) -> tuple[float, Floats]:
            value, gradient = self(unit * point.reshape(start.shape))
            return value / size, gradient.ravel() * (unit / size)

        options = {"ftol": tolerance / 2000, "gtol": 0, "maxfun": _MOST_STEPS}
        with one_blas_thread():
            end = minimize(
                scaled, start.ravel() / unit, jac=True, method="L-BFGS-B", options=options
            )
        return Descent(unit * end.x.reshape(start.shape), end.fun * size, before - end.fun * size)


def best_generator(
    frame: Frame,
    start: Floats,
    slices: Slices,
    draw: Callable[[int], Slices],
    tolerance: float,
    rng: np.random.Generator,
) -> Floats:
    """Double the directions until sampling them costs at most `tolerance` of the cost.

    What a refit gains when the directions double is, in expectation, what it still falls short.
    """
    cost, most = Cost(frame, slices), affordable_directions(frame, start.shape[1])
    first = start[: cost.span, : cost.span]
    theta = cost.descend(first, 10 * tolerance).theta
    while True:
        slices = Slices.joined([slices, draw(len(slices.groups))])
        cost = Cost(frame, slices)
        theta, least, shortfall = cost.descend(theta, tolerance)
        if shortfall <= tolerance * max(least, 1e-6) or 2 * len(slices.groups) > most:
            break
    for other in _rivals(frame, theta, slices, tolerance, rng):
        if (end := cost.descend(other, tolerance)).cost < least:
            theta, least = end.theta, end.cost
    if shortfall > (cost(first)[0] - least) / 8:
        # Much of the gain is noise: trust the sampled part only as far as the rest goes.
        unsampled = Cost(frame, slices, trust=0).descend(first, tolerance).theta
        trust = 1 - shortfall / max(cost(unsampled)[0] - least, shortfall, 1e-300)
        theta = Cost(frame, slices, trust).descend(theta, tolerance).theta if trust else unsampled
    best = np.zeros_like(start)
    best[: cost.span, : cost.span] = theta
    return rescaled(best, frame, slices)


def _rivals(
    frame: Frame, theta: Floats, slices: Slices, tolerance: float, rng: np.random.Generator
) -> Iterator[Floats]:
    """Below full rank there can be other minima, most of all at low ranks. These look better."""
    span, rank = theta.shape
    tries = min(4, 16 // rank, 2**14 // theta.size) if rank < span else 0
    cost = Cost(frame, Slices._make(each[:_SCOUTING_DIRECTIONS] for each in slices))
    least = cost.descend(theta, tolerance).cost if tries else 0
    for _ in range(tries):
        start = rng.standard_normal(theta.shape) * np.sqrt(frame.variances[:span, None])
        end = cost.descend(start * (np.linalg.norm(theta) / np.linalg.norm(start)), tolerance)
        if end.cost < least * (1 - tolerance / 4):
            least = end.cost
            yield end.theta


def rescaled(theta: Floats, frame: Frame, slices: Slices) -> Floats:
    """The multiple of Θ with the least cost."""
    cost = Cost(frame, slices, rule=FINE)
    return theta * (frame.p * cost.cross(theta[: cost.span])[0] / np.vdot(theta, theta))


def first_directions(frame: Frame) -> int:
    """Few dimensions need few directions, few rows can afford many, and a line has just one."""
    cheap = min(1024, 2**19 // frame.cloud.n)
    return max(min(256, 32 * (frame.p - 1)), cheap) if frame.p > 1 else 1


def affordable_directions(frame: Frame, rank: int) -> int:
    """About as many as two cores project and search over in half a minute."""
    nanoseconds = frame.cloud.n * (5 + frame.p / 25) + 20 * frame.p * rank
    return int(np.clip(min(4e10 / nanoseconds, 2**25 / frame.p), 512, 2**16))
