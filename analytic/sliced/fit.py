"""A fitted linear generator, and its stored form."""

import math
import os
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from analytic.arrays import Floats, Seed
from analytic.inputs import checked_order, whole_number
from analytic.storage import JsonFormat
from analytic.text import line

# Each method, and what reports call it.
METHODS = {
    "surrogate": "stand-in",
    "pca": "r-PCA",
    "rescaled-pca": "r-PCA, rescaled",
    "exact": "exact",
}
FORMAT = JsonFormat("wgan-theory/sliced", 1, "linear generator")


@dataclass(frozen=True, eq=False)
class SlicedFit:
    """The generator mean + ΘZ, for standard normal Z.

    Attributes:
        theta: Shape (d, rank), in the data's units.
        distance: The true SW_q to the data, whatever the method; `cost` is its q-th power.
        stderr: The error in `distance` that comes from using finitely many directions.
        gap_bound: For every Θ, the paper's stand-in distance is within this of the true one.
        sigma: The root of E|X − E X|²/d.
        scales: If the data was standardised, what each column was divided by. The four figures
            above are then in those units.
    """

    method: str
    theta: Floats = field(repr=False)
    mean: Floats = field(repr=False)
    distance: float
    stderr: float
    gap_bound: float
    sigma: float
    n: int
    columns: tuple[str, ...] | None = field(repr=False)
    scales: Floats | None = field(repr=False)
    q: int = 2

    def __post_init__(self) -> None:
        for array in self.theta, self.mean, self.scales:
            if array is not None:
                array.flags.writeable = False

    @property
    def cost(self) -> float:
        return self.distance**self.q

    @property
    def rank(self) -> int:
        return self.theta.shape[1]

    latent_dim = rank

    @property
    def variance_explained(self) -> float | None:
        """1 − SW₂²/σ²: the share of a single point's cost that the generator saves."""
        if self.q == 1:
            return None
        return 1 - (self.distance / self.sigma) ** 2 if self.sigma else 1.0

    def __call__(self, noise: Any) -> Floats:
        """The samples for noise of shape (n, rank)."""
        return np.asarray(noise) @ self.theta.T + self.mean

    def sample(self, n: int, rng: Seed = None) -> Floats:
        shape = whole_number(n, "n", 0), self.rank
        return self(np.random.default_rng(rng).standard_normal(shape))

    def to_dict(self) -> dict[str, Any]:
        """The fit in plain Python types, as `save` stores it."""
        stored = {one.name: getattr(self, one.name) for one in fields(self)}
        stored |= {name: stored[name].tolist() for name in ("theta", "mean")}
        if self.q == 2:
            del stored["q"]
        stored["columns"] = self.columns and [*self.columns]
        stored["scales"] = None if self.scales is None else self.scales.tolist()
        return FORMAT.stamped({**stored, "cost": self.cost, "rank": self.rank})

    @classmethod
    def from_dict(cls, stored: Any) -> "SlicedFit":
        """The inverse of `to_dict`."""
        with FORMAT.decoding(stored):
            theta, mean = (np.array(stored[name], dtype=np.float64) for name in ("theta", "mean"))
            scales = stored["scales"] and np.array(stored["scales"], dtype=np.float64)
            columns = stored["columns"] and tuple(map(str, stored["columns"]))
            distance, stderr, gap_bound, sigma = (
                float(stored[name]) for name in ("distance", "stderr", "gap_bound", "sigma")
            )
            shapes = {np.shape(part) for part in (mean, scales, columns) if part is not None}
            if theta.ndim != 2 or shapes != {theta.shape[:1]}:
                raise ValueError("theta, mean, columns and scales must have one row per dimension")
            if not math.isfinite(theta.sum() + mean.sum() + distance + stderr + gap_bound + sigma):
                raise ValueError("its numbers must be finite")
            if stored["method"] not in METHODS:
                raise ValueError(f"method must be one of {', '.join(METHODS)}")
            figures = distance, stderr, gap_bound, sigma
            return cls(
                stored["method"],
                theta,
                mean,
                *figures,
                int(stored["n"]),
                columns,
                scales,
                checked_order(stored.get("q", 2)),
            )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fit as JSON. Of existing files, only an earlier such fit is replaced."""
        FORMAT.write(self.to_dict(), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "SlicedFit":
        """Read what `save` wrote, or what `wgan sliced --json` printed."""
        return cls.from_dict(FORMAT.read(path))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SlicedFit) and self.to_dict() == other.to_dict()

    def heading(self) -> str:
        """What all methods' fits to one data set share."""
        units = "" if self.scales is None else " (columns standardised)"
        return "\n".join(
            [
                line("generator", f"mean + Theta Z, d = {len(self.mean)}, rank = {self.rank}"),
                line("sigma", f"{self.sigma:.6g}{units}"),
                line("gap bound", f"{self.gap_bound:.4g}"),
            ]
        )

    def explained(self) -> dict[str, str]:
        """The line or the cell for `variance_explained`, if it has a value."""
        share = self.variance_explained
        return {} if share is None else {"variance explained": f"{share:.2%}"}

    def __str__(self) -> str:
        return "\n".join(
            [
                self.heading(),
                line("method", METHODS[self.method]),
                line(f"distance SW{self.q}", f"{self.distance:.6g} +/- {self.stderr:.2g}"),
                *(line(*pair) for pair in self.explained().items()),
            ]
        )
