"""A fitted generator: its numbers, and the law that they define."""

import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from analytic.arrays import Floats, Numbers
from analytic.inputs import checked_order, real_array, samples_of, solve_each
from analytic.laws.family import Family
from analytic.laws.sorting import sort_sample
from analytic.one_d import report, storage
from analytic.one_d.absolute import absolute_distance
from analytic.one_d.moments import data_moments
from analytic.one_d.problem import Constraints, Optimum
from analytic.one_d.quadratic import quadratic_distance


@dataclass(frozen=True, eq=False)
class Fit:
    """The generator θ1 + θ2·h(Z). With `axis`, each result is an array with one entry per sample.

    Attributes:
        distance: W_q between the data and the generator; `cost` is its q-th power.
        case: "I" for θ2 ≥ 0 and "II" for θ2 ≤ 0.
        unique: False if another θ is as good. A tie between the signs returns Case I.
        variance_explained: 1 − W2²/Var X, or None if h(Z) has no variance.
        residuals: For q = 1, the subgradient (∫σ, ∫σ·Q_h) nearest to 0, where σ = sign(Q_G − Q_X).
            Zero certifies that no θ with this sign of θ2 is better.
    """

    theta1: Any
    theta2: Any
    distance: Any
    case: Any
    unique: Any
    variance_explained: Any
    residuals: Any
    n: int
    q: int
    axis: int | None
    constraints: Constraints = field(repr=False)
    family: Family = field(repr=False)

    @classmethod
    def from_optima(
        cls,
        optima: list[Optimum],
        n: int,
        q: int,
        family: Family,
        constraints: Constraints,
        axis: int | None,
    ) -> "Fit":
        if axis is None:
            return cls(*optima[0], n, q, None, constraints, family)
        results = Optimum._make(map(_frozen, zip(*optima, strict=True)))
        return cls(*results, n, q, int(axis), constraints, family)

    @property
    def cost(self) -> Any:
        return self.distance**self.q

    @property
    def h(self) -> str:
        return self.family.h

    @property
    def latent(self) -> str:
        return self.family.latent

    def sample(self, n: int, rng: int | np.random.Generator | None = None) -> Floats:
        """n draws from the generator. With `axis`, one independent column for each fit."""
        if not isinstance(n, int | np.integer) or n < 0:
            raise ValueError(f"n must be a whole number, 0 or more, not {n!r}")
        levels = np.random.default_rng(rng).random((n, *np.shape(self.theta2)))
        draws = self.family.table.quantile(levels.ravel()).reshape(levels.shape)
        return self.theta1 + self.theta2 * draws

    def ppf(self, u: Any) -> Any:
        """The generator's quantiles. `u` broadcasts against θ, as in SciPy."""
        u = real_array(u, "u").astype(np.float64)
        if not ((u >= 0) & (u <= 1)).all():
            raise ValueError("u must lie between 0 and 1")
        levels = np.where(u <= 0.5, np.abs(u), -(1 - u)) * np.where(self.theta2 < 0, -1, 1)
        values = self.family.quantile(levels.ravel()).reshape(levels.shape)
        return (self.theta1 + self.theta2 * np.where(self.theta2 == 0, 0, values))[()]

    def cdf(self, x: Any) -> Any:
        """P(θ1 + θ2·h(Z) ≤ x), atoms included. `x` broadcasts against θ, as in SciPy."""
        x = real_array(x, "x").astype(np.float64)
        if np.isnan(x).any():
            raise ValueError("x has NaN; remove or replace such values")
        x, theta1, theta2 = np.broadcast_arrays(x, self.theta1, self.theta2)
        probability = np.array(x >= theta1, dtype=np.float64)
        for sign in (1, -1):
            chosen = sign * theta2 > 0
            if chosen.any():
                probability[chosen] = self.family.cdf(x[chosen], theta1[chosen], theta2[chosen])
        return probability[()]

    def score(self, data: Any, *, weights: Any = None, q: int | None = None) -> Any:
        """W_q between new data and this generator, by default for the order that was fitted."""
        q = checked_order(self.q if q is None else q)
        self.family.require_moment(q)
        law, samples = self.family.table, samples_of(data, weights, self.axis)
        if len(samples) != np.size(self.theta1):
            raise ValueError(f"data has {len(samples)} samples, for {np.size(self.theta1)} fits")
        thetas = iter(np.column_stack([self.theta1, self.theta2]).tolist())

        def distance(values: Numbers, masses: Numbers | None) -> float:
            if q == 1:
                return absolute_distance(sort_sample(values, masses), law, *next(thetas))
            return quadratic_distance(next(data_moments(values, masses, law)), law, *next(thetas))

        distances = solve_each(distance, samples, self.axis)
        return distances[0] if self.axis is None else np.array(distances)

    def to_dict(self) -> dict[str, Any]:
        """The fit in plain Python types, as `save` stores it."""
        results = {name: np.asarray(getattr(self, name)).tolist() for name in _STORED}
        return storage.encode(results, self.family, self.constraints)

    @classmethod
    def from_dict(cls, stored: Any) -> "Fit":
        """The inverse of `to_dict`."""
        return cls.from_optima(*storage.decode(stored))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fit as JSON. Of existing files, only an earlier fit is replaced."""
        storage.write(self.to_dict(), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Fit":
        """Read what `save` wrote, or what `solve1d --json` printed."""
        return cls.from_dict(storage.read(path))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fit) and self.to_dict() == other.to_dict()

    def __str__(self) -> str:
        return report.describe(self)

    def __reduce__(self) -> tuple[Any, ...]:
        # A family holds closures, which cannot be copied to another process.
        return Fit.from_dict, (self.to_dict(),)


_STORED = (*Optimum._fields, "cost", "n", "q", "axis")


def _frozen(results: tuple[Any, ...]) -> Numbers | None:
    if results[0] is None:
        return None
    array = np.array(results)
    array.flags.writeable = False
    return array
