"""The fit as a regression of quantiles on fixed levels, solved from many starts at once.

A row holds a target x, which is the data's quantiles, and a point (a, b, θ3, …). Its residual is
a + b·S − x, where S is the quantiles of h(Z; θ3, …) with their location and spread taken out. So a
and b hardly move as the shape changes, and Levenberg-Marquardt steps meet no curved valley. Here
b ≥ 0: a negative θ2 is a positive one for the reflected data.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from analytic.arrays import Floats, Indices, Numbers, chunks
from analytic.laws.latent import resolve_latent
from analytic.laws.nodes import Nodes, rearranged
from analytic.one_d.free.family import FreeFamily

# An h whose spread is a smaller share of its size has lost too many digits to rounding.
LEAST_SPREAD = 1e-6
# Steps in a parameter are measured against its size, or against this if it is smaller.
SMALL = 0.3
# A moment has converged if the last level at which h is finite adds less than this share.
_NEGLIGIBLE_TAIL = 1e-12
_LEAST_DAMPING, _MOST_DAMPING = 1e-13, 1e4
_CACHED_VALUES = 2**14
_FINE_STEP = 1e-5


class Shapes(NamedTuple):
    """For each row of parameters, the quantiles of h(Z) are `centre + spread·standard`."""

    standard: Floats
    centre: Floats
    spread: Floats
    usable: Numbers  # whether h(Z) varies, and has a moment of order q


@dataclass(frozen=True)
class Regression:
    family: FreeFamily
    nodes: Nodes
    z: Floats
    weights: Floats
    q: int
    located: bool  # whether a is free. Otherwise it is 0, and S keeps its location.

    @classmethod
    def on(
        cls, nodes: Nodes, family: FreeFamily, q: int, located: bool, weights: Floats | None = None
    ) -> "Regression":
        z = resolve_latent(family.latent).quantile(nodes.levels)
        return cls(family, nodes, z, nodes.mass if weights is None else weights, q, located)

    def shapes(self, parameters: Floats, *, in_order: bool = True) -> Shapes:
        h, last = _held_beyond_finite(self.family.values(self.z, parameters))
        middle = h[:, len(self.z) // 2]
        tails = np.take_along_axis(h, last, axis=1) - middle[:, None]
        h = _in_order(h, self.nodes.mass) if in_order else h
        if not self.located:
            centre = np.zeros(len(h))
        else:
            centre = h @ self.weights if self.q == 2 else h[:, len(self.z) // 2]
        h = h - centre[:, None]
        spread = (
            np.sqrt(np.vecdot(h * self.weights, h)) if self.q == 2 else np.abs(h) @ self.weights
        )
        usable = (spread > LEAST_SPREAD * np.abs(centre)) & (spread > 1e-90) & (spread < 1e90)
        left_over = np.abs(self.nodes.levels[last]) ** (1 / self.q) * (
            1 + np.abs(tails) / spread[:, None]
        )
        if self.nodes.whole:
            usable &= left_over.max(axis=1) ** self.q < _NEGLIGIBLE_TAIL
        return Shapes(h / spread[:, None], centre, spread, usable)

    def scan(self, targets: Floats, parameters: Floats) -> Floats:
        """For each target, about the least cost at each row of parameters."""
        costs = np.empty((len(targets), len(parameters)))
        for part in self._batches(len(parameters)):
            shapes = self.shapes(parameters[part])
            for row, x in zip(costs, targets, strict=True):
                _, residuals = self._lines(shapes.standard, x[None])
                row[part] = self._costs(residuals, shapes.usable)
        return costs

    def started(self, x: Floats, parameters: Floats) -> Floats:
        """Points with a good a and b for these parameters."""
        return np.c_[self._lines(self.shapes(parameters).standard, x)[0], parameters]

    def _batches(self, rows: int) -> Iterator[slice]:
        return chunks(rows, max(_CACHED_VALUES // len(self.z), 1))

    def _costs(self, residuals: Floats, usable: Numbers) -> Floats:
        costs = self._loss(residuals, 0.0) @ self.weights
        return np.where(usable & (costs < np.inf), costs, np.inf)

    def _lines(self, s: Floats, x: Floats) -> tuple[Floats, Floats]:
        """Least squares, reweighted a few times for q = 1."""
        residuals, weights = x, np.broadcast_to(self.weights, x.shape)
        for _ in range(1 if self.q == 2 else 4):
            if self.q == 1:
                size = np.abs(residuals)
                weights = self.weights / (size + 0.1 * (size @ self.weights)[:, None] + 1e-100)
            total = weights.sum(axis=1) if self.located else np.inf
            mean_s, mean_x = np.vecdot(weights, s) / total, np.vecdot(weights, x) / total
            centred = s - mean_s[:, None]
            pull = weights * centred
            b = np.maximum(np.vecdot(pull, x) / np.vecdot(pull, centred), 0)
            a = mean_x - b * mean_s
            residuals = a[:, None] + b[:, None] * s - x
        return np.c_[a, b], residuals

    def _loss(self, residuals: Floats, smoothing: Floats | float) -> Floats:
        if self.q == 2:
            return residuals * residuals
        size = np.abs(residuals)
        if not np.any(smoothing):
            return size
        # Huber's loss, which is the mean of |r + t| for t even between ±smoothing.
        return size + np.maximum(smoothing - size, 0) ** 2 / (2 * smoothing)

    def descend(
        self,
        x: Floats,
        points: Floats,
        box: Floats,
        steps: int,
        tolerance: float,
        blur: Floats | float = 0.0,
    ) -> tuple[Floats, Floats]:
        """Each row's nearest minimum and its cost. `box` is (2, k), or (2, rows, k).

        A row stops once a step gains less than the share `tolerance` of its cost. For q = 1, |r| is
        rounded off within √tolerance of its mean, or within `blur`, by which r varies in each cell.
        """
        count, k = len(points), points.shape[1] - 2
        x, points, costs = np.broadcast_to(x, (count, len(self.z))), points.copy(), np.empty(count)
        limits = np.empty((2, count, k + 2))
        limits[:, :, 2:] = np.reshape(box, (2, -1, k))
        limits[0, :, :2], limits[1, :, :2] = (-np.inf, 0), np.inf
        if not self.located:
            limits[:, :, 0] = 0
        for part in self._batches(count):
            costs[part] = self._descend(
                x[part], points[part], limits[:, part], steps, tolerance, blur
            )
        return points, costs

    def _descend(
        self,
        x: Floats,
        points: Floats,
        limits: Floats,
        steps: int,
        tolerance: float,
        blur: Floats | float,
    ) -> Floats:
        """Moves the points in place."""
        s, _, _, usable = self.shapes(points[:, 2:])
        residuals = points[:, :1] + points[:, 1:2] * s - x
        smoothing = np.sqrt(tolerance) * (np.abs(residuals) @ self.weights)[:, None] + 1e-14
        smoothing = np.maximum(smoothing, blur)
        costs = self._loss(residuals, smoothing) @ self.weights
        damping, rows = np.full(len(x), 1e-3), np.flatnonzero(usable & (costs < np.inf))
        for _ in range(steps):
            if not len(rows):
                break
            low, high = limits[:, rows]
            columns = self._jacobian(points[rows], s[rows], limits[:, rows])
            step, promised = self._step(
                columns, residuals[rows], smoothing[rows], damping[rows], points[rows], low, high
            )
            trial = np.clip(points[rows] + step, low, high)
            shapes = self.shapes(trial[:, 2:])
            misses = trial[:, :1] + trial[:, 1:2] * shapes.standard - x[rows]
            gain = costs[rows] - self._loss(misses, smoothing[rows]) @ self.weights
            better = shapes.usable & (gain > 0)
            moved = rows[better]
            points[moved], s[moved] = trial[better], shapes.standard[better]
            residuals[moved] = misses[better]
            costs[moved] -= gain[better]
            # Heavy damping promises little too, far from any minimum.
            settled = (promised < tolerance * costs[rows] + 1e-26) & (
                ~better | (damping[rows] < 1e-7)
            )
            factor = np.where(better, np.where(gain > promised / 4, 0.1, 1), 8)
            damping[rows] = np.maximum(damping[rows] * factor, _LEAST_DAMPING)
            rows = rows[~settled & (damping[rows] < _MOST_DAMPING)]
        return self._costs(residuals, usable)

    def tangents(self, parameters: Floats) -> Floats:
        """1, S and the derivatives of S in the logarithm of each parameter, as functions of z."""
        k = parameters.shape[1]
        moves = np.multiply.outer([1, -1], _FINE_STEP * parameters[:, :, None] * np.eye(k))
        moved = self.shapes((parameters[:, None] + moves).reshape(-1, k), in_order=False)
        above, below = moved.standard.reshape(2, len(parameters), k, -1)
        s = self.shapes(parameters, in_order=False).standard[:, None]
        slopes = np.nan_to_num((above - below) / (2 * _FINE_STEP), posinf=0, neginf=0)
        return np.concatenate([np.ones_like(s), s, slopes], axis=1)

    def _jacobian(self, points: Floats, s: Floats, limits: Floats) -> Floats:
        """The residuals' derivatives in (a, b, θ3, …), of shape (rows, k + 2, nodes).

        The differences span about one cell, so that they see a jump move.
        They lead away from 0, where h is often singular, and from bounds.
        """
        parameters, (low, high) = points[:, 2:], limits[:, :, 2:]
        k = parameters.shape[1]
        step = np.copysign(4 / len(self.z) * np.maximum(np.abs(parameters), SMALL), parameters)
        step = np.where((parameters + 2 * step < low) | (parameters + 2 * step > high), -step, step)
        moves = np.multiply.outer([1, 2], step[:, :, None] * np.eye(k))
        moved = self.shapes((parameters[:, None] + moves).reshape(-1, k))
        near, far = moved.standard.reshape(2, len(points), k, -1)
        slopes = (4 * near - far - 3 * s[:, None]) * (points[:, 1:2] / (2 * step))[:, :, None]
        slopes[~np.isfinite(slopes).all(axis=2)] = 0
        return np.concatenate([np.ones_like(s)[:, None], s[:, None], slopes], axis=1)

    def _step(
        self,
        columns: Floats,
        residuals: Floats,
        smoothing: Floats,
        damping: Floats,
        points: Floats,
        low: Floats,
        high: Floats,
    ) -> tuple[Floats, Floats]:
        """The damped Newton step among the variables that no bound stops, and its promised gain."""
        secant = curvature = np.broadcast_to(2 * self.weights, residuals.shape)
        if self.q == 1:
            size = np.maximum(np.abs(residuals), smoothing)
            secant = self.weights / size
            # The secant's curvature is safe and slow, and the true one is quick near the minimum.
            curvature = secant * np.maximum(size == smoothing, np.cbrt(damping)[:, None].clip(0, 1))
        gradient = np.vecdot(columns, (secant * residuals)[:, None])
        stopped = ((points <= low) & (gradient >= 0)) | ((points >= high) & (gradient <= 0))
        scale = np.where(stopped, 0, np.maximum(np.abs(points), SMALL))
        hessian = (columns * curvature[:, None]) @ columns.mT * scale[:, None] * scale[:, :, None]
        hessian += (damping * curvature.sum(axis=1))[:, None, None] * np.eye(points.shape[1])
        values, vectors = np.linalg.eigh(np.nan_to_num(hessian, posinf=0, neginf=0))
        along = np.vecdot(vectors.mT, (gradient * scale)[:, None])
        lengths = along / np.maximum(values, 1e-15 * values[:, -1:])
        return np.nan_to_num(-scale * np.vecdot(vectors, lengths[:, None])), np.vecdot(
            along, lengths
        ) / 2


def _held_beyond_finite(h: Floats) -> tuple[Floats, Indices]:
    """Each row held at its last finite value in either tail, and the indices of those two."""
    finite, count = np.isfinite(h), h.shape[1]
    last = np.c_[finite.argmax(axis=1), count - 1 - finite[:, ::-1].argmax(axis=1)]
    if not finite.all():
        h = np.take_along_axis(h, np.arange(count).clip(last[:, :1], last[:, 1:]), axis=1)
    return h, last


def _in_order(h: Floats, mass: Floats) -> Floats:
    """`rearranged`, which most rows do not need."""
    rises = np.all(h[:, 1:] >= h[:, :-1], axis=1)
    if rises.all():
        return h
    falls = np.all(h[:, 1:] <= h[:, :-1], axis=1)
    quantiles = np.where(falls[:, None], h[:, ::-1], h)
    # A row that is not finite would spoil the others.
    folded = ~(rises | falls) & np.all(np.abs(h) < 1e300, axis=1)
    if folded.any():
        quantiles[folded] = rearranged(h[folded], mass)
    return quantiles
