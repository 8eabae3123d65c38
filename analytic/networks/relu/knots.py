"""Free-knot splines fitted to quantiles on a grid of scores, many at once.

A spline of k knots is held as k + 2 points, of which the outer two only fix the end slopes. Moving
a knot changes it as a jump there would. So a Gauss-Newton step needs just the 2 × 2 moments of each
segment, and no Jacobian.
"""

from typing import Any, NamedTuple

import numpy as np

from analytic.arrays import Floats, Indices, Numbers
from analytic.laws.curve import DataLaw
from analytic.laws.nodes import Nodes, rearranged
from analytic.networks.spline import normal_density, normal_scores

# Z passes this with probability 1e-15.
REACH = 8.0
# Ramps over the data's jumps may get this narrow. Their weights then keep ten digits.
NARROWEST = 1e-6
_VALUE_CUTS = 128
# Holds the points that no node sees where they are.
_RIDGE = 1e-15


class Scores(NamedTuple):
    """Nodes z, their masses, and the data's quantiles x there, about the median and in `unit`s."""

    z: Floats
    mass: Floats
    x: Floats
    unit: float

    @classmethod
    def of(cls, law: DataLaw, count: int, jumps: Floats, offsets: Floats) -> "Scores":
        """`count` cells that widen towards the tails, cut further at ±`offsets` from each jump."""
        from scipy.special import ndtr

        graded = 2 * np.sinh(np.linspace(-1, 1, count + 1) * np.arcsinh(REACH / 2))
        cuts = np.add.outer(jumps, np.r_[0, offsets, -offsets]).ravel()
        edges = np.unique(np.r_[graded, cuts[np.abs(cuts) < REACH]].round(9))
        width = np.diff(edges)
        z = (edges[:-1] + width / 2) * (1 - width**2 / 12)
        z = z.clip(edges[:-1] + width / 4, edges[1:] - width / 4)
        mass = np.where(z < 0, np.diff(ndtr(edges)), -np.diff(ndtr(-edges)))
        x = Nodes(np.copysign(ndtr(-np.abs(z)), -z), mass).quantiles(law)
        unit = law.mean_distance(law.median)
        return cls(z, mass, x / unit, unit)

    def partners(self, values: Floats) -> Floats:
        """For each row of a generator's values, the data's mean over each value's own levels."""
        partners = np.tile(self.x, (len(values), 1))
        if (folded := _folded(values)).any():
            order = values[folded].argsort(axis=1, kind="stable")
            mass, matched = self.mass[order], np.empty(order.shape)
            areas = np.interp(
                mass.cumsum(axis=1),
                np.r_[0, self.mass.cumsum()],
                np.r_[0, (self.mass * self.x).cumsum()],
            )
            means = (np.diff(areas, prepend=0) / mass).clip(self.x[0], self.x[-1])
            np.put_along_axis(matched, order, means, axis=1)
            partners[folded] = matched
        return partners

    def costs(self, values: Floats, q: int) -> Floats:
        """W_q^q for each row of a generator's values, which this overwrites."""
        if (folded := _folded(values)).any():
            values[folded] = rearranged(values[folded], self.mass)
        return np.abs(values - self.x) ** q @ self.mass


def _folded(values: Floats) -> Numbers:
    return np.any(np.diff(values) < -1e-9, axis=1)


def largest_jumps(law: DataLaw, most: int) -> Floats:
    """The scores at which the data's quantiles cross the widest gaps, for the mass around them."""
    low, high = law.quantile(np.array([1e-7, 1 - 1e-7]))
    values = np.linspace(low, high, _VALUE_CUTS + 2)[1:-1]
    levels = np.array([law.levels_around(value)[0] for value in values.tolist()])
    scores, widths = np.unique(normal_scores(levels).round(9), return_counts=True)
    sizes = (widths - 1) * np.cbrt(normal_density(scores))
    chosen = np.argsort(-sizes)[:most]
    return scores[chosen[sizes[chosen] > 0]]


class Splines(NamedTuple):
    knots: Floats  # (rows, k + 2), in order
    values: Floats  # (rows, k + 2)
    leftward: Numbers  # (rows, k): whether each unit is active to the left of its knot

    def take(self, rows: Any) -> "Splines":
        return Splines(*(part[rows] for part in self))

    @classmethod
    def joined(cls, parts: list["Splines"]) -> "Splines":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def slopes(self) -> Floats:
        return np.diff(self.values) / np.diff(self.knots)


def constraint(leftward: Numbers) -> Floats:
    """The weights under which the k + 1 slopes of a network add up to 0."""
    padded = np.pad(leftward.astype(np.float64), [(0, 0), (1, 1)], constant_values=(1, 0))
    return -np.diff(padded)


def with_ends(inner: Floats) -> Floats:
    """The k + 2 knots, from k in any order."""
    gaps = NARROWEST * np.arange(inner.shape[1])
    inner = np.maximum.accumulate(np.sort(inner.clip(-REACH, REACH)) - gaps, axis=1) + gaps
    return np.c_[inner[:, 0] - 1, inner, inner[:, -1] + 1]


class _State(NamedTuple):
    knots: Floats
    values: Floats
    costs: Floats
    # On each segment, for the two functions that run from 1 to 0 and from 0 to 1 along it:
    products: Floats  # (rows, 3, k + 1): their weighted products, as first², first·second, second²
    pulls: Floats  # (rows, 2, k + 1): their weighted products with the residual


def refined(scores: Scores, splines: Splines, q: int, steps: int) -> tuple[Splines, Floats]:
    """Each spline after Levenberg-Marquardt steps in its knots, and its cost on the grid."""
    weights, k = constraint(splines.leftward), splines.leftward.shape[1]
    state = _best_values(scores, splines.knots, splines.values, weights, q)
    damping, rows = np.full(len(weights), 1e-2), np.arange(len(weights))
    for _ in range(steps):
        own = _State(*(part[rows] for part in state))
        step = _newton_step(own, weights[rows], damping[rows])
        # A knot may go part of the way to a neighbour, which keeps them in order.
        room = 0.45 * np.diff(own.knots)
        inner = own.knots[:, 1:-1] + step[:, k + 2 :].clip(-room[:, :-1], room[:, 1:])
        knots, values = with_ends(inner), own.values + step[:, : k + 2]
        ends = (knots - own.knots)[:, [0, -1]]
        values[:, [0, -1]] += ends * (np.diff(own.values) / np.diff(own.knots))[:, [0, -1]]
        trial = _best_values(scores, knots, values, weights[rows], q)
        better = trial.costs < own.costs
        for part, new in zip(state, trial, strict=True):
            part[rows[better]] = new[better]
        damping[rows] *= np.where(better, 0.3, 8)
        rows = rows[(np.abs(trial.costs - own.costs) > 1e-5 * own.costs) & (damping[rows] < 1e3)]
        if not len(rows):
            break
    return Splines(state.knots, state.values, splines.leftward), state.costs


def _best_values(scores: Scores, knots: Floats, guess: Floats, weights: Floats, q: int) -> _State:
    """The least-squares values at these knots. The guess pairs the nodes with the data's quantiles,
    and for q = 1 it sets their weights."""
    rows, segments = len(knots), knots.shape[1] - 1
    ranks = np.c_[
        np.zeros(rows), scores.z.searchsorted(knots[:, 1:-1]), np.full(rows, len(scores.z))
    ]
    counts = np.diff(ranks).astype(np.intp).ravel()

    def spread(each: Floats) -> Floats:
        return each.ravel().repeat(counts).reshape(rows, -1)

    fraction = (scores.z - spread(knots[:, :-1])) / spread(np.diff(knots))

    def evaluated(values: Floats) -> Floats:
        return spread(values[:, :-1]) + spread(np.diff(values)) * fraction

    generated = evaluated(guess)
    partners = scores.partners(generated)
    residuals = generated - partners
    mass = np.broadcast_to(scores.mass, residuals.shape)
    if q == 1:
        size = np.abs(residuals)
        mass = mass / (size + 0.02 * (size @ scores.mass)[:, None] + 1e-9)
    rest = 1 - fraction
    first, second = mass * rest, mass * fraction
    terms = first * rest, first * fraction, second * fraction, first * residuals, second * residuals
    sums = np.stack([_segment_sums(term, counts).reshape(rows, segments) for term in terms], axis=1)
    products, pulls = sums[:, :3], sums[:, 3:]
    start = _State(knots, guess, np.empty(0), products, pulls)
    change = _newton_step(start, weights, None)
    left, right = change[:, :-1], change[:, 1:]
    pulls = pulls + products[:, :2] * left[:, None] + products[:, 1:] * right[:, None]
    costs = scores.costs(evaluated(guess + change), q)
    return _State(knots, guess + change, costs, products, pulls)


def _segment_sums(terms: Floats, counts: Indices) -> Floats:
    sums = np.zeros(len(counts))
    sums[counts > 0] = np.add.reduceat(terms.ravel(), (counts.cumsum() - counts)[counts > 0])
    return sums


def _newton_step(state: _State, weights: Floats, damping: Floats | None) -> Floats:
    """The change in the values, and with `damping` in the knots, that meets the constraint."""
    rows, points = state.knots.shape
    lengths = np.diff(state.knots)
    slopes, index = np.diff(state.values) / lengths, np.arange(points - 1)
    # How each variable moves the left and the right end of each segment's line.
    moves = np.zeros((rows, 2, points - 1, points if damping is None else 2 * points - 2))
    moves[:, 0, index, index] = moves[:, 1, index, index + 1] = 1
    if damping is not None:
        moves[:, 0, index[1:], points + index[:-1]] = -slopes[:, 1:]
        moves[:, 1, index[:-1], points + index[:-1]] = -slopes[:, :-1]
    products = state.products[..., None]
    weighted = products[:, :2] * moves[:, :1] + products[:, 1:] * moves[:, 1:]
    flat, size = moves.reshape(rows, 2 * points - 2, -1), moves.shape[-1]
    hessian = flat.mT @ weighted.reshape(flat.shape)
    gradient = (state.pulls.reshape(rows, 1, -1) @ flat)[:, 0]
    tilt = ((weights / lengths)[:, None] @ (moves[:, 1] - moves[:, 0]))[:, 0]
    scale = (np.diagonal(hessian, axis1=1, axis2=2) + _RIDGE) ** -0.5
    system = np.zeros((rows, size + 1, size + 1))
    system[:, :size, :size] = hessian * scale[:, None] * scale[:, :, None]
    diagonal = 1e-10 + _RIDGE * scale**2
    if damping is not None:
        diagonal[:, points:] += damping[:, None]
    system[:, range(size), range(size)] += diagonal
    norm = np.linalg.norm(tilt * scale, axis=1, keepdims=True)
    system[:, size, :size] = system[:, :size, size] = tilt * scale / norm
    misses = np.c_[gradient * scale, np.vecdot(weights, slopes)[:, None] / norm]
    return -scale * np.linalg.solve(system, misses[:, :, None])[:, :size, 0]
