"""The W1 objective at one point, and the sign conditions that certify an optimum."""

from dataclasses import dataclass, field

import numpy as np

from analytic.arrays import Floats
from analytic.one_d.w1.polygon import Point

MOST_CONTACTS = 64
# Below this, a stretch with e = 0 is only the rounding of an ordinary crossing.
_SHORTEST_STRETCH = 1e-13


@dataclass
class Reading:
    """What is known at (a, b), where e(u) = a + b·Q_h(u) − Q_X(u) and σ = sign(e)."""

    point: Point
    # ∫σ, ∫σQ_h and ∫σQ_X, with σ = 0 where e = 0.
    totals: Floats
    # Where signs were guessed, the objective may exceed `value` by this much.
    slack: float = 0.0
    likely_slack: float = 0.0
    # b times the second derivatives in (a, a), (a, b) and (b, b), from the clean crossings.
    curvature: Floats = field(default_factory=lambda: np.zeros(3))
    # The value of Q_h and the length of each stretch on which e = 0, so that σ is free.
    stretches: list[Floats] = field(default_factory=list)
    # The total length of the stretches too short to list: the gradient is no sharper than this.
    rounding: float = 0.0
    # The first few values of Q_h at which the two quantile functions meet.
    contacts: list[float] = field(default_factory=list)

    @property
    def value(self) -> float:
        """∫σe."""
        mass, area, moment = self.totals.tolist()
        return self.point[0] * mass + self.point[1] * area - moment

    def add_contacts(self, t: Floats, density: Floats, length: Floats) -> None:
        """Record meetings at Q_h = t, with the density of h(Z) there and the length of e = 0."""
        weighted = density * t
        self.curvature += 2 * density.sum(), 2 * weighted.sum(), 2 * weighted @ t
        self.contacts += t[: MOST_CONTACTS - len(self.contacts)].tolist()
        long = length > _SHORTEST_STRETCH
        self.rounding += float(length.sum(where=~long))
        if long.any():
            self.stretches.append(np.array([t[long], length[long]]))

    def least_subgradient(self, *, free_a: bool) -> tuple[Point, bool]:
        """The point nearest 0 of the set {(∫σ, ∫σQ_h)}, and whether that set leaves one way down.

        Each stretch adds a segment to the set, and their sum is a polygon.
        """
        x, y, _ = self.totals.tolist()
        if not self.stretches:
            return ((x, y), False) if free_a else ((0.0, y), True)
        t, length = np.hstack(self.stretches)
        if not free_a:
            room = float(length @ np.abs(t))
            return (0.0, y - min(max(y, -room), room)), True
        if t.min() == t.max():
            return _nearest_on_segment(x, y, float(t[0]), float(length.sum()))
        order = t.argsort()
        edges = 2 * np.array([length[order], (length * t)[order]])
        first = np.array([[x], [y]]) - edges.sum(axis=1, keepdims=True) / 2
        return _nearest_on_polygon(first, np.hstack([edges, -edges]))

    def newton_step(self, gradient: Point, *, one_way: bool) -> Point | None:
        """Where the local quadratic is least: anywhere, or else straight down the gradient."""
        (a, b), (ga, gb), (aa, ab, bb) = self.point, gradient, self.curvature.tolist()
        determinant = aa * bb - ab * ab
        if not one_way and determinant > 1e-12 * aa * bb:
            step = b / determinant
            return a - step * (bb * ga - ab * gb), b - step * (aa * gb - ab * ga)
        bend = aa * ga * ga + 2 * ab * ga * gb + bb * gb * gb
        if bend <= 0:
            return None
        step = b * (ga * ga + gb * gb) / bend
        return a - step * ga, b - step * gb


def _nearest_on_segment(x: float, y: float, t: float, half: float) -> tuple[Point, bool]:
    along = (x + t * y) / (1 + t * t)
    if abs(along) < half:
        across = (y - t * x) / (1 + t * t)
        return (-t * across, across), True
    along = half if along > 0 else -half
    return (x - along, y - along * t), False


def _nearest_on_polygon(first: Floats, edges: Floats) -> tuple[Point, bool]:
    corners = first + edges.cumsum(axis=1) - edges
    share = np.clip(-(corners * edges).sum(axis=0) / (edges**2).sum(axis=0), 0, 1)
    points = corners + share * edges
    nearest = (points**2).sum(axis=0).argmin()
    x, y = points[:, nearest].tolist()
    # From outside, the whole polygon lies beyond its nearest point; from inside, it surrounds 0.
    if (points[:, nearest] @ corners).min() < -1e-14 * np.hypot(x, y):
        return (0.0, 0.0), True
    return (x, y), bool(0 < share[nearest] < 1)
