"""W1 in its dual form, for any way of bounding the critic's slope."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor

from empirical.training.objectives.protocol import Adversarial

if TYPE_CHECKING:
    from empirical.training.settings import Settings


class Wasserstein(Adversarial):
    def __init__(self, settings: "Settings", device: torch.device) -> None:
        super().__init__(settings, device)
        size = settings.batch_size
        self._signs = torch.tensor(
            [-1 / size] * size + [1 / size] * size, dtype=torch.float32, device=device
        )

    def divergence(self, real: Tensor, fake: Tensor) -> Tensor:
        return real.mean(1) - fake.mean(1)

    def generator_loss(self, fake: Tensor) -> Tensor:
        return -fake.mean(1)

    def critic_derivative(self, scores: Tensor) -> Tensor:
        """It is constant, and a small critic's whole step takes about as long as autograd would."""
        return self._signs
