"""The sliced and 1-D Wasserstein costs between two minibatches, with no critic."""

import torch
from torch import Tensor

from empirical.training.blueprint import State
from empirical.training.draws import Batch
from empirical.training.stack import Stack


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
        gaps, order = sorted_gaps(batch.real, fake, batch.directions)
        pulls = (2 * gaps if self._q == 2 else gaps.sign()) / gaps[0].numel()
        return (batch.directions.mT @ torch.empty_like(pulls).scatter_(-1, order, pulls)).mT

    def measure(self, real: Tensor, fake: Tensor, length: float) -> State:
        return {}


def sorted_gaps(real: Tensor, fake: Tensor, directions: Tensor) -> tuple[Tensor, Tensor]:
    """Along each direction, the generated quantiles less the real ones, and who holds each rank."""
    generated, order = (directions @ fake.mT).sort()
    return generated - (directions @ real.mT).sort().values, order
