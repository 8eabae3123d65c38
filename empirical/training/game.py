"""A critic's training under any adversarial objective, and the gradient that it gives."""

import torch
from torch import Tensor, nn

from empirical.training.critics import AnyCritic, Derivative, MlpCritic
from empirical.training.draws import Batch
from empirical.training.objectives.protocol import Adversarial
from empirical.training.spectral import SpectralNorm
from empirical.training.stack import Stack
from empirical.training.state import State


class Game:
    def __init__(self, objective: Adversarial, stack: Stack, shape: tuple[int, ...]) -> None:
        batch_norm = nn.modules.batchnorm._BatchNorm
        if (objective.is_penalised or objective.is_normalised) and any(
            isinstance(module, batch_norm) for module in stack.nets[0].modules()
        ):
            raise ValueError(
                "batch normalisation makes a score depend on the other samples, so the critic's "
                "slope cannot be controlled; remove it, or with wgan-gp use nn.LayerNorm"
            )
        if objective.is_normalised and any(each.is_complex() for each in stack.tensors.values()):
            raise ValueError("spectral normalisation needs a critic with real weights; use wgan-gp")
        self.stack, self._objective, self._settings = stack, objective, objective.settings
        self._spectral = SpectralNorm(stack) if objective.is_normalised else None
        self._critic = (MlpCritic if self._settings.critic == "mlp" else AnyCritic)(stack, shape)
        self._gain = torch.ones_like(stack.rate)

    def state(self) -> State:
        return self._spectral.state() if self._spectral else {}

    def prepare(self, step: int) -> None:
        if self._spectral:
            self._gain.fill_(self._objective.gain(self._settings, step))

    def train_critic(self, batch: Batch, fake: Tensor) -> None:
        """A step for each minibatch in `fake`."""
        size = self._settings.batch_size
        # Each is (members, columns, critic steps, batch), the order that the MLP critic wants.
        parts = [torch.unflatten(rows.mT, -1, (-1, size)) for rows in (batch.real, fake)]
        if self._objective.is_penalised:
            blend = batch.blend.view(len(fake), 1, -1, size)
            parts.append((parts[1] - parts[0]).mul_(blend).add_(parts[0]))
        by_score = self._through_gain(self._objective.critic_derivative)
        for points in torch.cat(parts, -1).unbind(2):
            if self._spectral:
                self._spectral.normalise(iterate=True)
            self._critic.differentiate(points.mT, 2 * size, by_score, self._penalty_derivative)
            if self._spectral:
                self._spectral.pull_back()
            self.stack.update()
            self._objective.constrain(self.stack.weights)

    def gradient(self, fake: Tensor) -> Tensor:
        """Of the generator's loss, with respect to these samples."""
        if self._spectral:
            self._spectral.normalise(iterate=False)
        return self._critic.probe(fake, self._through_gain(self._objective.generator_derivative))[1]

    def measure(self, real: Tensor, fake: Tensor, length: float) -> State:
        """What the critic makes of two samples. `length` converts to the data's units."""
        if self._spectral:
            self._spectral.normalise(iterate=False)
        (real_scores, slopes), (fake_scores, fake_slopes) = (
            self._critic.probe(points, torch.ones_like) for points in (real, fake)
        )
        divergence = self._objective.divergence(self._gain * real_scores, self._gain * fake_scores)
        steepest = self._gain * slopes.norm(dim=-1).amax(1)
        if self._objective.is_potential:
            measured = {"divergence": divergence.double() * length, "slope": steepest}
        else:
            measured = {"divergence": divergence, "slope": steepest.double() / length}
        if self._objective.is_penalised:
            measured["penalty"] = self._objective.penalty(torch.cat([slopes, fake_slopes], 1))
        return measured

    def _through_gain(self, derivative: Derivative) -> Derivative:
        if not self._spectral:
            return derivative
        return lambda scores: self._gain * derivative(self._gain * scores)

    def _penalty_derivative(self, slopes: Tensor) -> Tensor:
        return self._objective.penalty_derivative(slopes, self._settings.penalty_weight or 0)
