"""The sliced Wasserstein cost between two minibatches."""

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from empirical.training.objectives.protocol import Cost, Options

if TYPE_CHECKING:
    from empirical.training.settings import Settings


class Sliced(Cost):
    @classmethod
    def defaults(cls, known: Options, size: int) -> Options:
        is_line = size == 1 and "components" not in known
        return super().defaults(known, size) | {"q": 2, "projections": 1 if is_line else 32}

    @classmethod
    def details(cls, settings: "Settings") -> list[str]:
        return [f"q = {settings.q}"]

    def loss(self, real: Tensor, fake: Tensor, directions: Tensor) -> Tensor:
        generated = directions @ fake.mT
        partners = torch.empty_like(generated).scatter_(
            -1, _order(generated.detach()), ascending(directions @ real.mT)
        )
        gaps = generated - partners
        return (gaps.square() if self.settings.q == 2 else gaps.abs()).mean((1, 2))


# On a CPU, NumPy's vectorised sorts are several times faster than PyTorch's.
def ascending(values: Tensor) -> Tensor:
    return values.sort().values if values.is_cuda else torch.from_numpy(np.sort(values.numpy()))


def _order(values: Tensor) -> Tensor:
    return values.argsort() if values.is_cuda else torch.from_numpy(values.numpy().argsort())
