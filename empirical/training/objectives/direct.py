"""The sliced and 1-D Wasserstein costs between two minibatches, with no critic."""

import numpy as np
import torch
from torch import Tensor

from empirical.training.draws import Batch
from empirical.training.stack import Stack
from empirical.training.state import State


class Direct:
    def __init__(self, q: int) -> None:
        self._q = q
        self.stacks: list[Stack] = []

    def state(self) -> State:
        return {}

    def prepare(self, step: int) -> None:
        """Nothing here changes with time."""

    def gradient(self, batch: Batch, rehearsal: Tensor | None, fake: Tensor) -> Tensor:
        """The cost's gradient with respect to the generated samples."""
        generated = batch.directions @ fake.mT
        order = _order(generated)
        gaps = generated.gather(-1, order) - ascending(batch.directions @ batch.real.mT)
        pulls = (2 * gaps if self._q == 2 else gaps.sign()) / gaps[0].numel()
        return (batch.directions.mT @ torch.empty_like(pulls).scatter_(-1, order, pulls)).mT

    def measure(self, real: Tensor, fake: Tensor, length: float) -> State:
        return {}


# On a CPU, NumPy's vectorised sorts are several times faster than PyTorch's.
def ascending(values: Tensor) -> Tensor:
    return values.sort().values if values.is_cuda else torch.from_numpy(np.sort(values.numpy()))


def _order(values: Tensor) -> Tensor:
    return values.argsort() if values.is_cuda else torch.from_numpy(values.numpy().argsort())
