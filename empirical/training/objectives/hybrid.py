"""An f-GAN whose critic has spectral normalisation and a scale, as in Li, Zhang and Farnia."""

from typing import TYPE_CHECKING

import numpy as np

from empirical.training.objectives.f_gan import FGan
from empirical.training.objectives.protocol import Options

if TYPE_CHECKING:
    from empirical.training.settings import Settings


class Hybrid(FGan):
    is_normalised = True

    @classmethod
    def defaults(cls, known: Options, size: int) -> Options:
        return super().defaults(known, size) | {"lipschitz": 5.0}

    @classmethod
    def details(cls, settings: "Settings") -> list[str]:
        scales = " to ".join(f"{scale:g}" for scale in settings.lipschitz or ())
        return [*super().details(settings), f"scale {scales}"]

    @classmethod
    def gain(cls, settings: "Settings", step: int) -> float:
        """It moves geometrically through the values given."""
        scales = settings.lipschitz or (1.0,)
        if len(scales) == 1:
            return scales[0]
        knots = np.linspace(0, max(settings.steps, 1), len(scales))
        return float(np.exp(np.interp(step, knots, np.log(scales))))
