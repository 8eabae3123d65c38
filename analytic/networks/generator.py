"""What a fitted network can do, whichever way it was found."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from analytic.arrays import Floats, Seed
from analytic.distances.quadrature import Continuous
from analytic.inputs import checked_order, real_array, whole_number
from analytic.laws.sample import Sample
from analytic.networks.spline import Spline
from analytic.one_d.inference.evidence import Evidence
from analytic.one_d.storage import finite_number
from analytic.storage import JsonFormat, Location

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, kw_only=True)
class Generator(ABC):
    """A piecewise linear function g of one standard normal Z, and its distance W_q to the data."""

    FORMAT: ClassVar[JsonFormat]

    distance: float
    q: int
    n: int | None
    # The data's law, for plots. A loaded generator has none.
    evidence: Evidence | None = field(default=None, repr=False)

    @property
    @abstractmethod
    def spline(self) -> Spline: ...

    @property
    def cost(self) -> float:
        return self.distance**self.q

    def __call__(self, z: Any) -> Any:
        """g(z), in the shape of z."""
        return self.spline(real_array(z, "z").astype(np.float64))[()]

    def sample(self, n: int, rng: Seed = None) -> Floats:
        """n draws of g(Z)."""
        return self.spline(np.random.default_rng(rng).standard_normal(whole_number(n, "n", 0)))

    def ppf(self, u: Any) -> Any:
        """The quantiles of g(Z)."""
        u = real_array(u, "u").astype(np.float64)
        if not ((u >= 0) & (u <= 1)).all():
            raise ValueError("u must lie between 0 and 1")
        return self.spline.quantile(u.ravel()).reshape(u.shape)[()]

    def cdf(self, x: Any) -> Any:
        """P(g(Z) ≤ x), atoms included."""
        x = real_array(x, "x").astype(np.float64)
        if np.isnan(x).any():
            raise ValueError("x has NaN; remove or replace such values")
        return self.spline.cdf(x.ravel()).reshape(x.shape)[()]

    def law(self) -> Sample | Continuous:
        """The law of g(Z), as the distances take it."""
        return self.spline.law()

    @abstractmethod
    def plot(self, path: Location | None = None) -> "Figure": ...

    @abstractmethod
    def cells(self) -> dict[str, str]:
        """One row of a table of fits."""

    def to_dict(self) -> dict[str, Any]:
        """The generator in plain Python types, as `save` stores it."""
        shared = {"distance": self.distance, "cost": self.cost, "q": self.q, "n": self.n}
        return self.FORMAT.stamped(shared | self._encoded())

    @classmethod
    def from_dict(cls, stored: Any) -> Self:
        """The inverse of `to_dict`."""
        with cls.FORMAT.decoding(stored):
            return cls(
                distance=finite_number(stored["distance"]),
                q=checked_order(stored["q"]),
                n=None if stored["n"] is None else whole_number(stored["n"], "n", 1),
                **cls._decoded(stored),
            )

    def save(self, path: Location) -> None:
        """Write the generator as JSON. Of existing files, only one of its kind is replaced."""
        self.FORMAT.write(self.to_dict(), path)

    @classmethod
    def load(cls, path: Location) -> Self:
        """Read what `save` wrote, or what `solve1d --json` printed."""
        return cls.from_dict(cls.FORMAT.read(path))

    @abstractmethod
    def _encoded(self) -> dict[str, Any]:
        """The subclass's own fields, in plain Python types."""

    @classmethod
    @abstractmethod
    def _decoded(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """The subclass's own fields, checked."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Generator) and self.to_dict() == other.to_dict()

    def __reduce__(self) -> tuple[Any, ...]:
        # A spline may hold a family, which cannot be copied to another process.
        return self.from_dict, (self.to_dict(),), {"evidence": self.evidence}


def frozen_vectors(*lists: Any) -> list[Floats]:
    """Read-only vectors of finite numbers, all of one length."""
    rows = np.array(lists, dtype=np.float64)
    if rows.ndim != 2 or not rows.size or not np.isfinite(rows).all():
        raise ValueError("its lists must be equally long, and hold finite numbers")
    rows.flags.writeable = False
    return list(rows)
