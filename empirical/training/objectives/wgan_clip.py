"""W1 up to a factor, by a critic with clipped weights (Arjovsky et al., 2017)."""

from typing import TYPE_CHECKING

from empirical.training.objectives.protocol import Options
from empirical.training.objectives.wasserstein import Wasserstein
from empirical.training.state import State

if TYPE_CHECKING:
    from empirical.training.settings import Settings


class WganClip(Wasserstein):
    @classmethod
    def defaults(cls, known: Options, size: int) -> Options:
        # Momentum only presses clipped weights against their bounds.
        return super().defaults(known, size) | {"clip": 0.1, "betas": (0.0, 0.99)}

    @classmethod
    def details(cls, settings: "Settings") -> list[str]:
        return [f"weights clipped at {settings.clip:g}"]

    def constrain(self, weights: State) -> None:
        bound = self.settings.clip or 0.0
        for weight in weights.values():
            # Small biases would put every kink of the critic at the data's centre.
            if weight.ndim > 2:
                weight.clamp_(-bound, bound)
