"""Linear generators under SW₁, where the mean must be fitted too.

Along ω the cost is ∫|a + s·Φ⁻¹(u) − Q(u)| du, with a = ωᵀμ and s = |Θᵀω|. The search keeps each
direction's quantiles as means over a few cells. Distances are measured on the whole sorted sample.
"""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from analytic.arrays import THREADS, Floats
from analytic.distances.cloud import Cloud, in_batches
from analytic.distances.directions import Average, draw_directions, mean_power_of_coordinate
from analytic.sliced.frame import Frame
from analytic.sliced.search import affordable_directions, first_directions
from analytic.sliced.slices import Measures

_CELLS, _MOST_STEPS = 96, 200
_MOST_DIRECTIONS = 2**14

Advance = Callable[[int], object]


class Linear(NamedTuple):
    """A generator in the frame's coordinates, which have the data's mean at 0."""

    theta: Floats
    mean: Floats


class Quantiles(NamedTuple):
    directions: Floats  # (L, p)
    means: Floats  # (L, cells)
    rises: Floats  # (L, cells): from the start of each cell to its end

    @classmethod
    def drawn(
        cls, frame: Frame, count: int, rng: np.random.Generator, advance: Advance
    ) -> "Quantiles":
        cloud, levels = _in_memory(frame), _cells()[0]
        ranks = np.minimum(levels * cloud.n, cloud.n - 1).astype(np.intp)

        def summarised(batch: Floats) -> Floats:
            x = cloud.project(batch)
            x.sort()
            sums = x.cumsum(axis=1)[:, ranks] - x[:, ranks] * (ranks + 1 - levels * cloud.n)
            return np.array([np.diff(sums) / np.diff(levels * cloud.n), np.diff(x[:, ranks])]).mT

        parts = []
        for directions, _ in draw_directions(count, frame.p, rng, THREADS * cloud.batch):
            means, rises = in_batches(summarised, directions @ frame.to_cloud, cloud).mT
            parts.append(cls(directions, means, rises))
            advance(len(directions))
        return cls.joined(parts)

    @classmethod
    def joined(cls, parts: list["Quantiles"]) -> "Quantiles":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def cost(self, generator: Linear) -> tuple[float, Linear]:
        """The mean W₁ and its gradient. Across each cell, the residual counts as straight."""
        levels, z, widths = _cells()
        along = self.directions @ generator.theta
        s = np.maximum(np.linalg.norm(along, axis=1), 1e-150)
        residuals = (self.directions @ generator.mean)[:, None] + np.outer(s, z) - self.means
        climb = np.outer(s, widths) - self.rises
        # The mean of |r| over the cell is Huber's loss at half of its climb.
        half = np.abs(climb) / 2 + 1e-300
        signs = np.clip(residuals, -half, half) / half
        inside = (1 - signs * signs) / 2
        mass = np.diff(levels) / len(s)
        value = (residuals * signs + half * inside).sum(axis=0) @ mass
        by_spread = signs @ (mass * z) + np.copysign(inside, climb) @ (mass * widths / 2)
        theta = self.directions.T @ (along * (by_spread / s)[:, None])
        return float(value), Linear(theta, (signs @ mass) @ self.directions)

    def descend(self, start: Linear, span: int, tolerance: float) -> tuple[Linear, float]:
        """L-BFGS within the first `span` coordinates, and the share of the cost that it gains."""
        from scipy import optimize

        before, first = self.cost(start)[0], np.column_stack(start)
        # In these units both the cost and its curvature are about 1.
        unit = before * math.sqrt(len(first))

        def moved(step: Floats) -> Linear:
            both = first.copy()
            both[:span] += unit * step.reshape(span, -1)
            return Linear(both[:, :-1], both[:, -1])

        def scaled(step: Floats) -> tuple[float, Floats]:
            value, gradient = self.cost(moved(step))
            return value / before, np.column_stack(gradient)[:span].ravel() * (unit / before)

        options = {"ftol": tolerance / 200, "gtol": 0, "maxfun": _MOST_STEPS}
        end = optimize.minimize(
            scaled, np.zeros(first[:span].size), jac=True, method="L-BFGS-B", options=options
        )
        return moved(end.x), 1 - end.fun

    def best_between(self, start: Linear, end: Linear, most: float = 1.0) -> Linear:
        """The point of least cost on the line from `start`, up to `most` times as far as `end`."""
        from scipy import optimize

        def at(share: float) -> Linear:
            return Linear(*(a + share * (b - a) for a, b in zip(start, end, strict=True)))

        return at(
            optimize.minimize_scalar(
                lambda t: self.cost(at(t))[0], bounds=(0, most), options={"xatol": 1e-4}
            ).x
        )

    def robust_start(self, rank: int, span: int) -> Linear:
        """The generator that best explains each direction's median and quartiles."""
        z, (count, p) = _cells()[1], self.directions.shape
        low, middle, high = z.searchsorted([-0.7, 0, 0.7])
        squares = ((self.means[:, high] - self.means[:, low]) / (z[high] - z[low])) ** 2
        directions = self.directions[:, :span]
        # For uniform ω, E[ωᵀΣω·ωωᵀ] = (2Σ + tr Σ·I)/(p(p + 2)).
        moments = (
            (directions.T * (squares - squares.mean())) @ directions * p * (p + 2) / (2 * count)
        )
        variances, axes = np.linalg.eigh(moments + squares.mean() * np.eye(span))
        start, kept = Linear(np.zeros((p, rank)), np.zeros(p)), min(rank, span)
        lengths = np.sqrt(np.maximum(variances[::-1][:kept], 1e-4 * squares.mean()))
        start.theta[:span, :kept] = axes[:, ::-1][:, :kept] * lengths
        start.mean[:span] = np.linalg.lstsq(directions, self.means[:, middle])[0]
        return start


@cache
def _cells() -> tuple[Floats, Floats, Floats]:
    """The levels between the cells, and the mean of Φ⁻¹ over each and how far it rises there."""
    from scipy import special

    edges = np.r_[-np.inf, np.linspace(-4, 4, _CELLS - 1), np.inf]
    levels = special.ndtr(edges)
    return levels, -np.diff(_density(edges)) / np.diff(levels), np.diff(edges.clip(-4.5, 4.5))


def _density(z: Floats) -> Floats:
    return np.exp(-z * z / 2) / math.sqrt(2 * math.pi)


def _in_memory(frame: Frame) -> Cloud:
    if not isinstance(frame.cloud, Cloud):
        raise ValueError("q=1 sorts every projection, so it needs the data in memory, not in Dask")
    return frame.cloud


def best_absolute(
    frame: Frame,
    start: Linear,
    quantiles: Quantiles,
    draw: Callable[[int], Quantiles],
    tolerance: float,
) -> Linear:
    """Double the directions until a refit gains at most `tolerance`, as for q = 2."""
    (p, rank), span = start.theta.shape, int(np.count_nonzero(frame.variances))
    most = min(affordable_directions(frame, rank), _MOST_DIRECTIONS)
    # An outlier can hold the start from q = 2 in the wrong basin.
    starts = start, quantiles.robust_start(rank, span)
    ends = [quantiles.descend(one, span, 10 * tolerance)[0] for one in starts]
    while True:
        fresh = draw(len(quantiles.directions))
        # The new directions say how much of the last fit's move was noise.
        best = min(
            [fresh.best_between(start, ends[0]), *ends[1:]], key=lambda one: fresh.cost(one)[0]
        )
        quantiles = Quantiles.joined([quantiles, fresh])
        end, gain = quantiles.descend(best, span, tolerance)
        if gain <= tolerance or 2 * len(quantiles.directions) > max(most, 4 * p):
            return (
                draw(len(fresh.directions) // 2 + 1).best_between(best, end, 1.2)
                if gain > tolerance
                else end
            )
        start, ends = best, [end]


def first_count(frame: Frame) -> int:
    """No part of SW₁ is averaged exactly, so the search starts with more directions."""
    return max(first_directions(frame), min(4 * frame.p, 1024)) if frame.p > 1 else 1


def measure_absolute(
    frame: Frame, generators: list[Linear], count: int, rng: np.random.Generator, advance: Advance
) -> Measures:
    """Each generator's SW₁, exactly along each of `count` directions."""
    from scipy import special

    cloud, p = _in_memory(frame), frame.p
    averages = [Average([frame.variances.mean()]) for _ in range(len(generators) + 1)]

    def distances(batch: Floats) -> Floats:
        directions, lengths = batch[:, :-1], batch[:, -1]
        x = cloud.project(directions @ frame.to_cloud)
        x.sort()
        found = [
            _to_normal(x - (directions @ mean)[:, None], np.linalg.norm(directions @ theta, axis=1))
            for theta, mean in generators
        ]
        return np.array([*found, lengths * _to_normal(x, frame.sigma / frame.unit / lengths)])

    for directions, groups in draw_directions(count, p, rng, THREADS * cloud.batch):
        # The stand-in is defined over directions N(0, I/d), whose length varies.
        levels = (rng.permutation(len(groups)) + 0.5) / len(groups)
        lengths = np.sqrt(special.chdtri(p, levels) / frame.d)
        found = in_batches(distances, np.c_[directions, lengths], cloud)
        for average, values in zip(averages, found, strict=True):
            average.add(values, [directions**2 @ frame.variances], groups)
        advance(len(groups))
    *estimates, (gap, _) = (average.estimate() for average in averages)
    # Of a direction in all d dimensions, only part lies in the frame.
    unit = frame.unit * mean_power_of_coordinate(frame.d, 1) / mean_power_of_coordinate(p, 1)
    return Measures([(unit * mean, unit * error) for mean, error in estimates], frame.unit * gap)


def _to_normal(x: Floats, spreads: Floats) -> Floats:
    """W₁ between each sorted row and N(0, spread²)."""
    from scipy import special

    n, s = x.shape[1], spreads[:, None]
    edges, densities = _normal_edges(n)
    distances = np.abs(x + s * (n * np.diff(densities))).mean(axis=1)
    # Where the normal's quantile passes a value inside its cell, the two sides do not cancel.
    rows, cells = np.nonzero((x > s * edges[:-1]) & (x < s * edges[1:]))
    values, spread = x[rows, cells], spreads[rows]
    t = values / spread
    level, density = special.ndtr(t), _density(t)
    below = values * (level - cells / n) + spread * (density - densities[cells])
    above = spread * (density - densities[cells + 1]) - values * ((cells + 1) / n - level)
    return distances + 2 * np.bincount(rows, np.minimum(below, above), len(x))


@lru_cache(maxsize=2)
def _normal_edges(n: int) -> tuple[Floats, Floats]:
    from scipy import special

    edges = special.ndtri(np.arange(n + 1) / n).clip(-40, 40)
    return edges, _density(edges)
