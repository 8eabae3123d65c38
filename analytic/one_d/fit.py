"""A fitted generator: its numbers, and the law that they define."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from analytic.arrays import Floats, Numbers, Seed
from analytic.inputs import checked_order, real_array
from analytic.laws.family import Family
from analytic.one_d import report, storage
from analytic.one_d.data import Data, data_sets, for_each
from analytic.one_d.free.family import FreeFamily, FreeParameters, checked_family
from analytic.one_d.free.inference import free_intervals, refitting
from analytic.one_d.inference.evidence import Evidence
from analytic.one_d.inference.goodness import GoodnessOfFit, statistic_and_pvalue
from analytic.one_d.inference.intervals import infer
from analytic.one_d.plot import plot_fit
from analytic.one_d.problem import Constraints, Optimum
from analytic.one_d.quadratic import quadratic_distance

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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
        free: If h has free parameters, their values and what the search found out about them.
    """

    theta1: Any
    theta2: Any
    distance: Any
    case: Any
    unique: Any
    variance_explained: Any
    residuals: Any
    n: int | None
    q: int
    axis: int | None
    constraints: Constraints = field(repr=False)
    family: Family = field(repr=False)
    # What is kept of each sample for intervals, tests and plots. A loaded fit has none.
    evidence: tuple[Evidence, ...] = field(default=(), repr=False)
    free: FreeParameters | None = None

    @classmethod
    def from_optima(
        cls,
        optima: Sequence[Optimum],
        n: int | None,
        q: int,
        family: Family,
        constraints: Constraints,
        axis: int | None,
        evidence: tuple[Evidence, ...] = (),
    ) -> "Fit":
        if axis is None:
            return cls(*optima[0], n, q, None, constraints, family, evidence)
        results = Optimum._make(map(_frozen, zip(*optima, strict=True)))
        return cls(*results, n, q, int(axis), constraints, family, evidence)

    @property
    def cost(self) -> Any:
        return self.distance**self.q

    @property
    def h(self) -> str:
        """As it was given, free parameters included."""
        return self.free.h if self.free else self.family.h

    @property
    def formula(self) -> str:
        """h with the fitted parameters put in, which anything that takes a plain h accepts."""
        return self.family.h

    @property
    def parameters(self) -> Mapping[str, float]:
        """The fitted θ3, θ4, … by name."""
        return MappingProxyType(self.free.values if self.free else {})

    @property
    def at_bound(self) -> tuple[str, ...]:
        """The parameters that ended on a bound, or at the edge of where h is defined."""
        return self.free.at_bound if self.free else ()

    @property
    def at_infinity(self) -> tuple[str, ...]:
        """The parameters, θ2 among them, whose optimum is a limit. The fit stops close to it."""
        return self.free.at_infinity if self.free else ()

    @property
    def redundant(self) -> tuple[str, ...]:
        """The parameters that do nothing which θ1, θ2 and the ones before them cannot."""
        return self.free.redundant if self.free else ()

    @property
    def latent(self) -> str:
        return self.family.latent

    def sample(self, n: int, rng: Seed = None) -> Floats:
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
        law, sets = self.family.table, data_sets(data, weights, self.axis, q)
        thetas = np.column_stack([self.theta1, self.theta2]).tolist()
        remaining = iter(thetas)

        def distance(one: Data) -> float:
            if q == 1:
                return one.absolute_distance(law, *next(remaining))
            return quadratic_distance(next(one.moments(law)), law, *next(remaining))

        distances = for_each(distance, islice(sets, len(thetas)), self.axis, True)
        if (count := len(distances) + sum(1 for _ in sets)) != len(thetas):
            raise ValueError(f"data has {count} samples, for {len(thetas)} fits")
        return self._gather(distances)

    def confidence_interval(
        self, level: float = 0.95, *, counts: bool = False, rng: Seed = 0
    ) -> tuple[tuple[Any, Any], tuple[Any, Any]]:
        """(low, high), each a pair (θ1, θ2), for the optimum of the law behind the sample.

        Each value is one observation, whatever its weight, unless the weights are `counts`.
        Only q = 1 and free parameters use `rng`.
        """
        _, low, high = self.errors_and_interval(level, counts, rng)
        return low[:2], high[:2]

    def parameter_intervals(
        self, level: float = 0.95, *, counts: bool = False, rng: Seed = 0
    ) -> dict[str, tuple[Any, Any]]:
        """(low, high) for θ1, θ2 and each free parameter, by name."""
        _, low, high = self.errors_and_interval(level, counts, rng)
        names = "theta1", "theta2", *self.parameters
        return dict(zip(names, zip(low, high, strict=True), strict=True))

    def standard_errors(self, *, counts: bool = False, rng: Seed = 0) -> tuple[Any, Any]:
        """The standard errors of θ1 and θ2, for the fitted sign of θ2."""
        return self.errors_and_interval(0.95, counts, rng)[0][:2]

    def goodness_of_fit(
        self, *, simulations: int = 1999, counts: bool = False, rng: Seed = 0
    ) -> GoodnessOfFit:
        """Test whether any generator of this family could have made the data."""
        if not isinstance(simulations, int | np.integer) or simulations < 19:
            raise ValueError(f"simulations must be a whole number from 19, not {simulations!r}")
        constraints, refit = self.constraints, None
        if self.free:
            constraints = constraints._replace(signs=(1 if self.case == "I" else -1,))
            refit = refitting(self._free_family(), self.free, constraints.theta1 is None)
        settings = self.family.table, constraints, simulations, np.random.default_rng(rng), refit
        results = [
            statistic_and_pvalue(one.observed(counts=counts), *settings) for one in self._kept()
        ]
        statistic, pvalue = self._gather(results)
        return GoodnessOfFit(statistic, pvalue, int(simulations))

    def errors_and_interval(self, level: float, counts: bool, rng: Seed) -> list[tuple[Any, ...]]:
        """The standard errors, the low ends and the high ends, each for θ1, θ2, θ3 and so on."""
        if not 0 < level < 1:
            raise ValueError(f"level must lie between 0 and 1, as 0.95 does, not {level!r}")
        law, generator = self.family.table, np.random.default_rng(rng)
        if self.free:
            observed = self._kept()[0].observed(counts=counts)
            problem = self._free_family(), self.free, self.family, self.q, self.optima()[0]
            rows = free_intervals(observed, *problem, self.constraints, level, generator)
            return [*map(tuple, rows.tolist())]
        results = [
            infer(
                one.observed(counts=counts),
                law,
                self.q,
                optimum,
                self.constraints,
                level,
                generator,
            )
            for one, optimum in zip(self._kept(), self.optima(), strict=True)
        ]
        return [(first, second) for first, second in self._gather(results)]

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """The data against the fitted law, their quantiles, and the cost along θ2.

        With a path the figure is saved there. Without one it is a pyplot figure, ready to show.
        """
        if self.axis is not None:
            raise ValueError("a plot shows one sample; fit that column by itself")
        return plot_fit(self, self._kept()[0], path)

    def _free_family(self) -> FreeFamily:
        assert self.free is not None
        if not self.family.named:
            raise ValueError("with free parameters this needs a latent that has a name, as 't(5)'")
        family = checked_family(self.h, self.latent, self.q, self.free.bounds)
        assert isinstance(family, FreeFamily)
        return family

    def _kept(self) -> tuple[Evidence, ...]:
        if not self.evidence:
            raise ValueError("a loaded fit does not hold its data; fit the data again for this")
        return self.evidence

    def optima(self) -> list[Optimum]:
        """The results for each sample in turn."""
        fields = [getattr(self, name) for name in Optimum._fields]
        if self.axis is None:
            return [Optimum(*fields)]
        columns = ([None] * len(self.theta1) if f is None else f.tolist() for f in fields)
        return [Optimum(*row) for row in zip(*columns, strict=True)]

    def _gather(self, results: list[Any]) -> Any:
        """Plain numbers for one sample, and otherwise arrays with one entry for each."""
        stacked = np.stack(results, axis=-1)
        return stacked[..., 0].tolist() if self.axis is None else stacked

    def to_dict(self) -> dict[str, Any]:
        """The fit in plain Python types, as `save` stores it."""
        results = {name: np.asarray(getattr(self, name)).tolist() for name in _STORED}
        return storage.encode(results, self.family, self.constraints, self.free)

    @classmethod
    def from_dict(cls, stored: Any) -> "Fit":
        """The inverse of `to_dict`."""
        return replace(cls.from_optima(*storage.decode(stored)), free=storage.decode_free(stored))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fit as JSON. Of existing files, only an earlier fit is replaced."""
        storage.FORMAT.write(self.to_dict(), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Fit":
        """Read what `save` wrote, or what `solve1d --json` printed."""
        return cls.from_dict(storage.FORMAT.read(path))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fit) and self.to_dict() == other.to_dict()

    def __str__(self) -> str:
        return report.describe(self)

    def __reduce__(self) -> tuple[Any, ...]:
        # A family holds closures, which cannot be copied to another process.
        return Fit.from_dict, (self.to_dict(),), {"evidence": self.evidence}


_STORED = (*Optimum._fields, "cost", "n", "q", "axis")


def _frozen(results: tuple[Any, ...]) -> Numbers | None:
    if results[0] is None:
        return None
    array = np.array(results)
    array.flags.writeable = False
    return array
