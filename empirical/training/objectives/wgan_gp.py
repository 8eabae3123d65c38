"""W1, by a critic with a gradient penalty (Gulrajani et al., 2017)."""

from typing import TYPE_CHECKING

from torch import Tensor

from empirical.training.objectives.protocol import Options
from empirical.training.objectives.wasserstein import Wasserstein

if TYPE_CHECKING:
    from empirical.training.settings import Settings


class WganGp(Wasserstein):
    is_penalised = True

    @classmethod
    def defaults(cls, known: Options, size: int) -> Options:
        # A heavy two-sided penalty stops the critic's slope from changing sign.
        weight = 0.1 if known.get("penalty") == "two-sided" else 10.0
        return super().defaults(known, size) | {"penalty": "one-sided", "penalty_weight": weight}

    @classmethod
    def details(cls, settings: "Settings") -> list[str]:
        return [f"{settings.penalty} penalty of weight {settings.penalty_weight:g}"]

    def penalty(self, slopes: Tensor) -> Tensor:
        return (self._norms(slopes) - 1).square().mean((1, 2))

    def penalty_derivative(self, slopes: Tensor, weight: float) -> Tensor:
        """Autograd would give NaN at a slope of zero."""
        norms = self._norms(slopes)
        return slopes * (norms - 1).div_(norms).mul_(2 * weight / slopes.shape[1])

    def _norms(self, slopes: Tensor) -> Tensor:
        least = 1.0 if self.settings.penalty == "one-sided" else 1e-12
        return (slopes * slopes).sum(-1, keepdim=True).sqrt().clamp(min=least)
