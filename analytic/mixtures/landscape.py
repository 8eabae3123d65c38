"""The loss over both centres of a two-mode mixture on a line, under W₁ and an f-divergence."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from analytic.arrays import Floats, Seed
from analytic.mixtures.barrier import conditions_of, theorem2_constant
from analytic.mixtures.centres import frozen, positive
from analytic.mixtures.comparison import compare_descents
from analytic.mixtures.descent import Descent
from analytic.mixtures.divergence import divergence_of
from analytic.mixtures.lattice import nodes_near
from analytic.mixtures.modes import Gaussian
from analytic.mixtures.quadrature import FDivergence
from analytic.mixtures.threshold import trapping_threshold
from analytic.text import line, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_SEPARATION = 200  # in σ
_POINTS = 121


@dataclass(frozen=True, eq=False)
class Landscape:
    """The modes are at 0 and `separation`. Surfaces are indexed by (ν₁, ν₂), each along `axis`."""

    separation: float
    sigma: float
    w1: Descent
    f: Descent
    threshold: float | None  # measured
    proved: float | None  # Theorem 2's separation
    failed_hypothesis: str | None

    @property
    def axis(self) -> Floats:
        margin = max(self.separation / 3, 2 * self.sigma)
        return np.linspace(-margin, self.separation + margin, _POINTS)

    @cached_property
    def w1_surface(self) -> Floats:
        mode, spacing = Gaussian(self.sigma), self.sigma / 8
        x = nodes_near(self.axis[:, None], mode.reach * self.sigma, spacing)[:, 0]
        data = mode.line_cdf(x - self.w1.targets).mean(axis=0)
        halves = mode.line_cdf(x - self.axis[:, None]) / 2
        return frozen([spacing * np.abs(data - half - halves).sum(axis=1) for half in halves])

    @cached_property
    def f_surface(self) -> Floats:
        divergence = FDivergence(divergence_of(self.f.objective), self.f.targets, self.sigma)
        return frozen(divergence.surface(self.axis))

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        from analytic.mixtures.plot import plot_surfaces

        return plot_surfaces(
            self.axis, [(self.w1, self.w1_surface), (self.f, self.f_surface)], path
        )

    def to_dict(self) -> dict[str, Any]:
        names = ("separation", "sigma", "threshold", "proved", "failed_hypothesis")
        fields = {name: getattr(self, name) for name in names}
        return fields | {"w1": self.w1.to_dict(), "f": self.f.to_dict()}

    def __str__(self) -> str:
        lines = [line("modes", f"at 0 and {self.separation:.6g}, {self.w1.mode}")]
        if self.threshold is None:
            name = printable(self.f.objective)
            lines += [line("Theorem 2", f"does not apply to {name}: {self.failed_hypothesis}")]
        else:
            lines += [
                line("trap begins at", f"separation {self.threshold:.4g} (measured)"),
                line("Theorem 2", f"proves it beyond {self.proved:.4g}"),
            ]
        return "\n\n".join(["\n".join(lines), str(self.w1), str(self.f)])


def two_centre_landscape(
    separation: float | None = None,
    f: str = "js",
    *,
    sigma: float = 1.0,
    start: Any = "collapsed",
    step: float | None = None,
    decay: float = 0.0,
    steps: int | None = None,
    rng: Seed = 0,
) -> Landscape:
    """Descend under W₁ and `f`, as `compare_descents` does, and measure where the trap begins.

    The separation defaults to 10σ.
    """
    sigma = positive(sigma, "sigma")
    separation = 10 * sigma if separation is None else positive(separation, "separation")
    if separation > MAX_SEPARATION * sigma:
        raise ValueError(
            f"the separation is {separation / sigma:g} sigma, and the limit for a landscape is "
            f"{MAX_SEPARATION}; descent between given centres has no such limit"
        )
    failure = conditions_of(divergence_of(f)).failure
    # Theorem 1's largest step would leave the path hopping a whole σ about the optimum.
    step = sigma / 5 if step is None else step
    under_w1, under_f = compare_descents(
        [0, separation], start, f, sigma=sigma, step=step, decay=decay, steps=steps, rng=rng
    ).descents
    threshold = None if failure else trapping_threshold(f, sigma=sigma)
    proved = None if failure else theorem2_constant(f, 1, 2, sigma=sigma).separation
    return Landscape(separation, sigma, under_w1, under_f, threshold, proved, failure)
