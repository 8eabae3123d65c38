"""Descent under W₁ beside descent under an f-divergence, from the same start."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from analytic.arrays import Seed
from analytic.mixtures.centres import distinct_centres
from analytic.mixtures.descent import Descent, descend
from analytic.mixtures.divergence import divergence_of
from analytic.mixtures.modes import mode_of
from analytic.text import line

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Comparison:
    w1: Descent
    f: Descent | None

    @property
    def descents(self) -> tuple[Descent, ...]:
        return (self.w1, self.f) if self.f else (self.w1,)

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Each centre's track: over the steps in one dimension, else in the first two."""
        from analytic.mixtures.plot import plot_tracks

        return plot_tracks(self.descents, path)

    def to_dict(self) -> dict[str, Any]:
        return {"w1": self.w1.to_dict(), "f": self.f and self.f.to_dict()}

    def __str__(self) -> str:
        n, m = self.w1.targets.shape
        mixture = line("mixture", f"n = {n} modes in m = {m} dimensions, {self.w1.mode}")
        return "\n\n".join([mixture, *map(str, self.descents)])


def compare_descents(
    targets: Any,
    start: Any = "collapsed",
    f: str | None = None,
    *,
    radius: float | None = None,
    sigma: float | None = None,
    step: float | None = None,
    decay: float = 0.0,
    steps: int | None = None,
    rng: Seed = 0,
    progress: bool = False,
) -> Comparison:
    """Descend under W₁, with `step` and `decay`, and under `f` with a line search.

    Without an `f`, it is JS where that can be integrated: on Gaussian modes in m ≤ 2.
    """
    centres = distinct_centres(targets, "centres")
    if f is None and not mode_of(sigma, radius).bounded and centres.shape[1] <= 2:
        f = "js"
    seed = int(np.random.default_rng(rng).integers(2**63))
    shared: dict[str, Any] = {"radius": radius, "sigma": sigma, "steps": steps, "rng": seed}
    under_f = (
        None
        if f is None
        else descend(centres, start, divergence_of(f).name, progress=progress, **shared)
    )
    under_w1 = descend(centres, start, step=step, decay=decay, progress=progress, **shared)
    return Comparison(under_w1, under_f)
