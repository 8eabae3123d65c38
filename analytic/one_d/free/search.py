"""The global search over the parameters inside h.

A scan of the parameters on a coarse grid of levels gives starts in many basins. All of them
descend, the best go on to a fine grid, and the exact solver ranks those and gives θ1 and θ2.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import compress, product
from typing import NamedTuple

import numpy as np

from analytic.arrays import Floats, Numbers
from analytic.laws.curve import Curve, DataLaw
from analytic.laws.family import Family
from analytic.laws.nodes import Nodes, graded_nodes, reflected
from analytic.laws.sample import Sample
from analytic.one_d.free.descent import LEAST_SPREAD, SMALL, Regression
from analytic.one_d.free.family import FreeFamily, FreeParameters
from analytic.one_d.problem import Constraints

COARSE_NODES, _FINE_NODES = 192, 4096
_MOST_JUMPS = 1024
# Without bounds, the scan covers ±_SCANNED and a descent may go on to ±_FARTHEST.
_SCANNED, _FARTHEST = 25.0, 1e6
# Descents for one parameter, which grow as the square of their number, and
# how many minima go on to the fine grid.
_STARTS, _FINALISTS = 12, 3
# A second difference of this many spreads between fine nodes is a jump that the grid cannot place.
_JUMP = 0.03
# An exact distance this many times a grid's shows that the grid has missed something.
_MISJUDGED = 1.25
# The exact solver's time grows with the turns of h.
_MOST_POLISHED_TURNS = 8
# Within this share of where h fails, a parameter counts as on a bound.
_EDGE = 2e-3


class Found(NamedTuple):
    family: Family
    parameters: FreeParameters
    unique: bool


class _Candidate(NamedTuple):
    cost: float
    sign: int
    point: Floats  # (a, b, θ3, …)


def search_box(family: FreeFamily) -> Floats:
    low, high = family.box()
    reach = _FARTHEST * np.maximum(np.abs(np.clip(0, low, high)), 1)
    return np.array([np.where(np.isinf(low), -reach, low), np.where(np.isinf(high), reach, high)])


def targets(
    quantiles: Floats, law: DataLaw, constraints: Constraints
) -> tuple[Floats, float, float]:
    """Quantiles about the median as (Q − origin)/unit, and those two in the law's own units."""
    fixed_a = constraints.fixed_a(law)
    origin = law.median if fixed_a is None else fixed_a
    unit = law.mean_distance(origin) or 1.0
    return (quantiles + (law.median - origin)) / unit, origin, unit


def best_parameters(
    law: DataLaw,
    family: FreeFamily,
    q: int,
    constraints: Constraints,
    distance: Callable[[Family], float],
) -> Found:
    """`distance` is the exact solver's least distance for a plain family."""
    with np.errstate(all="ignore"):
        return _Search(law, family, q, constraints, distance).run()


class _Search:
    def __init__(
        self,
        law: DataLaw,
        family: FreeFamily,
        q: int,
        constraints: Constraints,
        distance: Callable[[Family], float],
    ) -> None:
        self.law, self.family, self.q, self.distance = law, family, q, distance
        self.constraints = constraints
        self.signs, self.box = np.array(constraints.signs), search_box(family)
        # W1 changes at first order in a cell where the generator passes through a jump of the data.
        jumps = _largest_jumps(law) if q == 1 and isinstance(law, Sample) else None
        self.coarse, self.fine = (
            Regression.on(nodes, family, q, constraints.theta1 is None)
            for nodes in (graded_nodes(COARSE_NODES), graded_nodes(_FINE_NODES, jumps))
        )
        self.coarse_x, self.fine_x = (
            targets(grid.nodes.quantiles(law), law, constraints)[0]
            for grid in (self.coarse, self.fine)
        )

    def run(self) -> Found:
        finalists = sorted(map(self._refined, self._finalists()), key=lambda one: one.cost)
        ranked = [self._plainest(one) for one in finalists if not _worse(one, finalists[0], 1e-3)]
        distances = [self._exact(one.point[2:]) for one, _ in ranked]
        if ranked and self._is_misjudged(min(distances), finalists[0].cost):
            others = [*map(self._plainest, self._sound_minima())]
            ranked += others
            distances += [self._exact(one.point[2:]) for one, _ in others]
        if min(distances, default=math.inf) == math.inf:
            raise ValueError(
                f"W{self.q} has no value at any parameters tried: h(Z) = {self.family.h} "
                "is constant or undefined there, or lacks that moment; change h, or give bounds"
            )
        best, unique = ranked[int(np.argmin(distances))]
        parameters = self._polished(best)
        low, high = self.family.box()
        redundant = self._redundant(parameters, low < high)
        on_edge = (parameters <= low) | (parameters >= high) | self._beside_undefined(parameters)
        at_bound = on_edge & (low < high) & ~redundant
        inside = (low < high) & ~redundant & ~at_bound
        found = FreeParameters(
            self.family.h,
            dict(zip(self.family.names, parameters.tolist(), strict=True)),
            self.family.bounds,
            self._named(at_bound),
            self._at_infinity(parameters, best.sign, inside) if best.point[1] else (),
            self._named(redundant),
        )
        return Found(self.family.at(parameters), found, unique and not redundant.any())

    def _exact(self, parameters: Floats) -> float:
        try:
            family = self.family.at(parameters)
            family.require_moment(self.q)
        except ValueError:
            return math.inf
        return self.distance(family)

    def _is_misjudged(self, distance: float, cost: float) -> bool:
        """Whether a grid's cost is far too low, as where h has a pole between two nodes."""
        unit = self.law.unit * targets(np.zeros(0), self.law, self.constraints)[2]
        return bool(distance / unit > _MISJUDGED * cost ** (1 / self.q) + _JUMP)

    def _sound_minima(self) -> list[_Candidate]:
        """The lowest ends of descents from the whole scan that the exact solver confirms."""
        grid, (_, scanned) = self.coarse, self._scanned()
        starts = np.r_[self._hints(), scanned[: _STARTS * _STARTS]]
        signs = np.repeat(self.signs, len(starts))
        x = reflected(self.coarse_x, signs)
        points = grid.started(x, np.tile(starts, (len(self.signs), 1)))
        points, costs = grid.descend(x, points, self.box, 40, 1e-5)
        found: list[_Candidate] = []
        for row in np.unique(np.log(costs).round(2), return_index=True)[1]:
            one = _Candidate(costs[row], int(signs[row]), points[row])
            if one.cost == math.inf or len(found) >= 2 * _FINALISTS:
                break
            if not self._is_misjudged(self._exact(one.point[2:]), one.cost):
                found += [one, self._refined(one)]
        return found

    def _hints(self) -> Floats:
        return np.outer([1, 0.3, 0.1], np.ones(len(self.family.names))).clip(*self.box)

    def _scanned(self) -> tuple[Floats, Floats]:
        """An evenly spread set in the unit cube, and the parameters that it stands for."""
        k, (low, high) = len(self.family.names), self.family.box()
        cube = np.outer(np.arange(1, 2 ** (7 + k) + 1), np.sqrt([2, 3, 5, 7][:k])) % 1
        first = np.where(np.isinf(low), np.minimum(high, 0) * 2 - _SCANNED, low)
        last = np.where(np.isinf(high), np.maximum(low, 0) * 2 + _SCANNED, high)
        first, last = np.arcsinh(np.array([first, last]) / SMALL)
        # Half of the points keep to the middle of the range, where most formulas are well behaved.
        cube[::2] = 0.5 + (cube[::2] - 0.5) * np.where(np.isinf(high - low), 0.5, 1)
        return cube, (SMALL * np.sinh(first + cube * (last - first))).clip(*self.box)

    def _finalists(self) -> list[_Candidate]:
        """The lowest minima on the coarse grid whose costs differ."""
        hints = self._hints()
        if self.q == 1:
            # The smoother problem has wider basins, and its minima lie near these.
            _, points, costs = self._minima(replace(self.coarse, q=2), hints)
            hints = np.r_[
                hints, points[np.unique(np.log(costs).round(2), return_index=True)[1][:4], 2:]
            ]
        signs, points, costs = self._minima(self.coarse, hints)
        found: list[_Candidate] = []
        # Among equal costs the plain starts come first, which keeps a redundant parameter at 1.
        for row in np.argsort(np.round(np.log(costs + 1e-14), 4), kind="stable"):
            one = _Candidate(costs[row], int(signs[row]), points[row])
            if one.cost < math.inf and (not found or _worse(one, found[-1], 1e-3)):
                found.append(one)
        del found[_FINALISTS:]
        # Where h folds, the coarse grid can misjudge a cost by the variation within its cells.
        doubt = (3 / COARSE_NODES) ** self.q if any(map(self._turns, found)) else 0
        return [one for one in found if one.cost <= 1.1 * found[0].cost + doubt]

    def _minima(self, grid: Regression, hints: Floats) -> tuple[Floats, Floats, Floats]:
        """The signs, points and costs at which descents from the hints and the scan's best end."""
        cube, scanned = self._scanned()
        starts, count = [], _STARTS * cube.shape[1] ** 2 // len(self.signs)
        for costs in grid.scan(reflected(self.coarse_x, self.signs), scanned):
            starts.append(np.r_[hints, scanned[_spread_out(cube, costs, count)]])
        signs = np.repeat(self.signs, [*map(len, starts)])
        x = reflected(self.coarse_x, signs)
        points = grid.started(x, np.concatenate(starts))
        points, costs = grid.descend(x, points, self.box, 16, 1e-3)
        ahead = np.argsort(np.round(np.log(costs + 1e-14), 4), kind="stable")[: 2 * _STARTS]
        return signs[ahead], *grid.descend(x[ahead], points[ahead], self.box, 40, 1e-5)

    def _turns(self, candidate: _Candidate) -> int:
        """How often h changes direction where the latent has some mass."""
        bulk = self.fine.z[np.abs(self.fine.nodes.levels) > 1e-6]
        steps = np.diff(self.family.values(bulk, candidate.point[None, 2:])[0])
        return int(np.count_nonzero(np.diff(steps[steps != 0] > 0)))

    def _refined(self, start: _Candidate) -> _Candidate:
        x, points = reflected(self.fine_x, start.sign), start.point[None]
        points, costs = self.fine.descend(x, points, self.box, 60, 1e-12 if self.q == 2 else 1e-4)
        if self.q == 1 and costs[0] < math.inf:
            blur = self._blur(points[0], start.sign)
            points, costs = self.fine.descend(x, points, self.box, 60, 1e-10, blur)
        return _Candidate(costs[0], start.sign, points[0])

    def _blur(self, point: Floats, sign: int) -> Floats:
        """Half of what the residual rises or falls by across each fine cell."""
        mass, edges = self.fine.nodes.mass, self.fine.nodes.edges
        generated = point[1] * self.fine.shapes(point[None, 2:]).standard[0]
        rises = np.gradient(generated) * mass / np.convolve(mass, [0.25, 0.5, 0.25], "same")
        inside = edges[:-1] + mass * np.array([[0.01], [0.99]])
        low, high = (targets(self.law.quantile(u), self.law, self.constraints)[0] for u in inside)
        return np.abs(rises - (high - low)[::sign] / 0.98) / 2

    def _plainest(self, found: _Candidate) -> tuple[_Candidate, bool]:
        """Changing some signs often gives the same law. Prefer θ2 > 0, then an h that rises.

        Also whether there was no such choice.
        """
        grid, parameters = self.coarse, found.point[2:]
        mirrored = np.array([*product([1, -1], repeat=len(parameters))]) * parameters
        mirrored = mirrored[(mirrored.clip(*self.box) == mirrored).all(axis=1)]
        shapes, twins = grid.shapes(mirrored).standard, []
        falls = np.all(np.diff(grid.shapes(mirrored, in_order=False).standard) <= 0, axis=1)
        for sign in self.signs.tolist():
            apart = reflected(shapes, sign) - reflected(shapes[0], found.sign)
            if grid.located:
                apart -= (apart @ grid.weights)[:, None]
            for row in np.flatnonzero(np.abs(apart) @ grid.weights < 1e-7).tolist():
                twins.append((-sign, falls[row], (mirrored[row] < 0).tolist(), row))
        if not twins:
            return found, True
        opposite, _, _, row = min(twins)
        a, b = found.point[:2]
        plainest = _Candidate(
            found.cost, -opposite, np.r_[-opposite * found.sign * a, b, mirrored[row]]
        )
        return plainest, bool(
            np.abs(mirrored[[twin[-1] for twin in twins]] - parameters).max() < 1e-7
        )

    def _polished(self, best: _Candidate) -> Floats:
        """Where the grid is not accurate enough, a simplex search on the exact solver ends."""
        parameters = best.point[2:]
        even = Regression.on(graded_nodes(_FINE_NODES), self.family, self.q, located=True)
        h = even.shapes(parameters[None], in_order=False).standard[0]
        bulk = h[np.abs(even.nodes.levels) > 1e-3]
        jumps, turns = np.abs(np.diff(bulk, 2)).max() > _JUMP, self._turns(best)
        if turns > _MOST_POLISHED_TURNS or not (jumps or (turns and isinstance(self.law, Curve))):
            return parameters
        from scipy.optimize import minimize

        # On this scale, parameters that grow together towards a step move along a straight line.
        start, k = np.arcsinh(parameters / SMALL), len(parameters)
        inwards = np.where(self.box[1] - parameters < parameters - self.box[0], -1, 1)
        simplex = np.r_[np.zeros((1, k)), np.diag(inwards * (2e-2 if jumps else 1e-3))]

        def moved(step: Floats) -> Floats:
            return (SMALL * np.sinh(start + step)).clip(*self.box)

        def distance(step: Floats) -> float:
            return self._exact(moved(step))

        for steeper in [*product([np.log(4), 0], repeat=k)][:-1] if jumps else ():
            while distance(simplex[0] + steeper * np.sign(start)) < distance(simplex[0]) * (
                1 - 1e-9
            ):
                simplex += steeper * np.sign(start)
        options = {"initial_simplex": simplex, "xatol": 1e-8, "fatol": np.inf, "maxfev": 80 * k}
        return moved(minimize(distance, simplex[0], method="Nelder-Mead", options=options).x)

    def _redundant(self, best: Floats, varies: Numbers) -> Numbers:
        """Whether each parameter only ever changes h as θ1, θ2 and the ones before it can."""
        inner = np.abs(self.coarse.nodes.levels) > 1e-6
        nodes = Nodes(self.coarse.nodes.levels[inner], self.coarse.weights[inner], whole=False)
        grid = Regression.on(nodes, self.family, 2, self.coarse.located)
        parameters = np.r_[best[None], self._scanned()[1][:64]]
        shapes = grid.shapes(parameters, in_order=False)
        # Rounding in a nearly constant h would pass for a new direction.
        sound = shapes.usable & (shapes.spread > 1e-3 * np.abs(shapes.centre))
        redundant, parameters = np.zeros(len(best), dtype=bool), parameters[sound]
        if not sound.any():
            return redundant
        columns, kept = (
            grid.tangents(parameters) * np.sqrt(grid.weights),
            [0, 1] if grid.located else [1],
        )
        for j in np.flatnonzero(varies).tolist():
            parts = np.linalg.qr(columns[:, [*kept, j + 2]].mT).R[:, :, -1]
            is_new = (np.abs(parts[:, -1]) > 1e-5 * (1 + np.linalg.norm(parts, axis=1))).any()
            if not is_new and np.median(np.abs(parts).max(axis=1)) < 1e-5:
                # It may move a jump, which no derivative at the nodes shows.
                swapped = parameters.copy()
                swapped[:, j] = np.roll(swapped[:, j], 1)
                moved = grid.shapes(swapped, in_order=False)
                change = np.abs(np.abs(moved.standard) - np.abs(shapes.standard[sound]))
                is_new = (change[moved.usable] @ grid.weights > 1e-5).any()
            redundant[j] = not is_new
            if is_new:
                kept.append(j + 2)
        return redundant

    def _beside_undefined(self, parameters: Floats) -> Numbers:
        """Whether a small change in each leaves h undefined, or without its moment."""
        changes = np.multiply.outer([-1, 1], np.diag(_EDGE * parameters)).reshape(
            -1, len(parameters)
        )
        shapes = self.fine.shapes((parameters + changes).clip(*self.box))
        constant = shapes.spread <= 2 * LEAST_SPREAD * np.abs(shapes.centre)
        return np.any((~shapes.usable & ~constant).reshape(2, -1), axis=0)

    def _at_infinity(self, parameters: Floats, sign: int, free: Numbers) -> tuple[str, ...]:
        """A parameter is at infinity if doubling it costs nothing once the others follow.

        θ2 is there if h(Z) can shrink towards a constant at no cost, as tanh(θ3·z) does at θ3 = 0.
        """
        low, high = self.family.box()
        # Each trial scales one parameter, alone or with the rest, and then holds it.
        trials = [*product(np.flatnonzero(free).tolist(), (2, 0.5), (True, False))]
        starts = np.tile(parameters, (len(trials) + 1, 1))
        boxes = np.tile([[low], [high]], (1, len(starts), 1))
        for row, (j, factor, alone) in enumerate(trials):
            starts[row, j if alone else free] *= factor
            starts[row] = starts[row].clip(low, high)
            boxes[:, row, j] = starts[row, j]
        # The last row is the optimum itself, as the same grid sees it.
        x, grid = reflected(self.coarse_x, sign), self.coarse
        boxes[:, -1] = parameters
        points, costs = grid.descend(x, grid.started(x, starts), boxes, 15, 1e-6)
        _, centres, spreads, _ = grid.shapes(points[:, 2:])
        at_limit = spreads[-1] < 30 * LEAST_SPREAD * abs(centres[-1])
        # A much lower cost is another minimum, as this grid sees it, and no sign of a limit.
        excess, rounding = costs - costs[-1], 1e-5**self.q
        as_good = (-1e-3 * costs[-1] - rounding <= excess) & (excess <= 1e-5 * costs[-1] + rounding)
        as_good &= costs[-1] < math.inf
        outward = free & (np.abs(parameters) > 1) & np.isinf(np.where(parameters > 0, high, low))
        infinite = outward & (np.abs(parameters) > _FARTHEST / 10)
        for row, (j, factor, _) in enumerate(trials):
            if (
                factor > 1
                and outward[j]
                and (as_good[row] or (at_limit and costs[row] == math.inf))
            ):
                infinite[j] = True
        names = self._named(infinite)
        return (
            ("theta2", *names)
            if at_limit or (as_good & (spreads < 0.7 * spreads[-1])).any()
            else names
        )

    def _named(self, chosen: Numbers) -> tuple[str, ...]:
        return tuple(compress(self.family.names, chosen))


def _largest_jumps(sample: Sample) -> Floats:
    """The levels at which the sample's quantiles jump most, for the mass around them."""
    levels, gaps = sample.levels(np.arange(1, len(sample.values))), np.diff(sample.values)
    sizes = gaps * np.minimum(levels, 1 - levels)
    if len(sizes) > _MOST_JUMPS:
        sizes[sizes.argpartition(-_MOST_JUMPS)[:-_MOST_JUMPS]] = 0
    return levels[sizes > 0]


def _worse(one: _Candidate, other: _Candidate, share: float) -> bool:
    return one.cost > other.cost * (1 + share) + 1e-14


def _spread_out(cube: Floats, costs: Floats, count: int) -> list[int]:
    """The points of least cost, leaving out each that has a better one close by."""
    radius, remaining = 0.04 * cube.shape[1], costs.copy()
    chosen: list[int] = []
    while len(chosen) < count and remaining.min() < np.inf:
        chosen.append(int(remaining.argmin()))
        remaining[np.linalg.norm(cube - cube[chosen[-1]], axis=1) < radius] = np.inf
    return chosen
