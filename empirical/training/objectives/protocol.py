"""What an objective states: a cost between two minibatches, or the losses of a critic's game.

It needs no derivatives, since autograd supplies them. Every tensor has a leading axis of members,
and a loss is one number for each member.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import torch
from torch import Tensor

from empirical.training.state import State

if TYPE_CHECKING:
    from empirical.training.settings import Settings

Options = dict[str, Any]


class Objective:
    def __init__(self, settings: "Settings", device: torch.device) -> None:
        self.settings = settings

    @classmethod
    def defaults(cls, known: Options, size: int) -> Options:
        """Each option that applies, with its default, for samples of `size` numbers."""
        return {}

    @classmethod
    def details(cls, settings: "Settings") -> list[str]:
        """Its options in words, for a report."""
        return []


class Cost(Objective, ABC):
    """An objective with no critic."""

    @classmethod
    def defaults(cls, known: Options, size: int) -> Options:
        return {"batch_size": 512}

    @abstractmethod
    def loss(self, real: Tensor, fake: Tensor, directions: Tensor) -> Tensor:
        """From two minibatches (members, n, size), and `projections` random unit directions."""


class Adversarial(Objective, ABC):
    """A game in which the critic raises `divergence` less `penalty`. Scores are (members, n).

    The three derivatives may be overridden, where that is faster or more stable.
    """

    is_potential: ClassVar[bool] = True  # whether scores are lengths, or else log density ratios
    is_penalised: ClassVar[bool] = False  # whether `penalty` applies
    is_normalised: ClassVar[bool] = False  # whether the critic's matrices are held to norm 1

    @classmethod
    def defaults(cls, known: Options, size: int) -> Options:
        return {"critic_steps": 5, "batch_size": 64}

    @classmethod
    def gain(cls, settings: "Settings", step: int) -> float:
        """The factor on a normalised critic's scores."""
        return 1.0

    @abstractmethod
    def divergence(self, real: Tensor, fake: Tensor) -> Tensor:
        """The critic's estimate, from its scores."""

    @abstractmethod
    def generator_loss(self, fake: Tensor) -> Tensor:
        """From the scores of generated samples."""

    def penalty(self, slopes: Tensor) -> Tensor:
        """Before its weight, from the critic's gradients (members, n, size) between the samples."""
        raise NotImplementedError

    def constrain(self, weights: State) -> None:
        """Change the critic's weights in place, after each of its steps."""

    def critic_derivative(self, scores: Tensor) -> Tensor:
        """Of the critic's loss. The first half of the scores are real."""
        return _derivative(lambda both: -self.divergence(*both.chunk(2, 1)), scores)

    def generator_derivative(self, fake: Tensor) -> Tensor:
        return _derivative(self.generator_loss, fake)

    def penalty_derivative(self, slopes: Tensor, weight: float) -> Tensor:
        return weight * _derivative(self.penalty, slopes)


def _derivative(loss: Callable[[Tensor], Tensor], at: Tensor) -> Tensor:
    with torch.enable_grad():
        at = at.detach().requires_grad_()
        return torch.autograd.grad(loss(at).sum(), at)[0]
