"""The shape that all the modes of a mixture share: Gaussian, or uniform on a ball."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from analytic.arrays import Floats
from analytic.mixtures.centres import positive


@dataclass(frozen=True)
class Gaussian:
    """N(0, σ²I), with σ as its width."""

    width: float
    bounded: ClassVar[bool] = False
    reach: ClassVar[float] = 8.0  # in widths; the mass beyond is below rounding

    def tail_radius(self, mass: float, m: int) -> float:
        from scipy.special import chdtri

        return self.width * math.sqrt(chdtri(m, mass))

    def mean_square(self, m: int) -> float:
        """E|X|², in squared widths."""
        return m

    def line_cdf(self, offsets: Floats) -> Floats:
        from scipy.special import ndtr

        return ndtr(offsets / self.width)

    def to_dict(self) -> dict[str, Any]:
        return {"shape": "gaussian", "sigma": self.width}

    def __str__(self) -> str:
        return f"Gaussian, sigma = {self.width:.6g}"


@dataclass(frozen=True)
class Ball:
    """The uniform law on a ball, with its radius as its width."""

    width: float
    bounded: ClassVar[bool] = True
    reach: ClassVar[float] = 1.0

    def tail_radius(self, mass: float, m: int) -> float:
        return self.width * math.exp(math.log1p(-mass) / m)

    def mean_square(self, m: int) -> float:
        return m / (m + 2)

    def line_cdf(self, offsets: Floats) -> Floats:
        return np.clip((offsets / self.width + 1) / 2, 0, 1)

    def to_dict(self) -> dict[str, Any]:
        return {"shape": "ball", "radius": self.width}

    def __str__(self) -> str:
        return f"uniform on a ball, r = {self.width:.6g}"


Mode = Gaussian | Ball


def mode_of(sigma: float | None, radius: float | None) -> Mode:
    if (sigma is None) == (radius is None):
        raise ValueError(
            "give the modes' width once: sigma for Gaussian modes, or radius for uniform balls"
        )
    return (
        Gaussian(positive(sigma, "sigma")) if radius is None else Ball(positive(radius, "radius"))
    )
