"""The game between a critic and the generator, for Wasserstein GANs, f-GANs and their hybrid."""

import numpy as np
import torch
from torch import Tensor, nn

from empirical.training.critics import AnyCritic, MlpCritic
from empirical.training.draws import Batch
from empirical.training.objectives.variational import FAKE, REAL, Variational
from empirical.training.settings import Settings
from empirical.training.spectral import SpectralNorm
from empirical.training.stack import Stack
from empirical.training.state import State


class Wasserstein:
    """The terms of E_P[v] − E_Q[v], in the form of `Variational`."""

    def term(self, scores: Tensor, side: int) -> Tensor:
        return scores

    def slope(self, scores: Tensor, side: int) -> Tensor:
        return torch.ones_like(scores)


def lipschitz_scale(settings: Settings, step: int) -> float:
    """The factor on the critic's output. It moves geometrically through the values given."""
    scales = settings.lipschitz or (1.0,)
    if len(scales) == 1:
        return scales[0]
    knots = np.linspace(0, max(settings.steps, 1), len(scales))
    return float(np.exp(np.interp(step, knots, np.log(scales))))


def slope_excess(slopes: Tensor, penalty: str | None) -> tuple[Tensor, Tensor]:
    """What the penalty squares, and the norm of each sample's slope, held away from zero."""
    norms = (slopes * slopes).sum(-1, keepdim=True).sqrt_()
    norms.clamp_(min=1.0 if penalty == "one-sided" else 1e-12)
    return norms - 1, norms


class Adversarial:
    def __init__(self, stack: Stack, settings: Settings, shape: tuple[int, ...]) -> None:
        batch_norm = nn.modules.batchnorm._BatchNorm
        if settings.objective in ("wgan-gp", "hybrid") and any(
            isinstance(module, batch_norm) for module in stack.nets[0].modules()
        ):
            raise ValueError(
                "batch normalisation makes a score depend on the other samples, so the critic's "
                "slope cannot be controlled; remove it, or with wgan-gp use nn.LayerNorm"
            )
        if settings.lipschitz and any(tensor.is_complex() for tensor in stack.tensors.values()):
            raise ValueError("spectral normalisation needs a critic with real weights; use wgan-gp")
        self.stacks, self._stack, self._settings = [stack], stack, settings
        self._spectral = SpectralNorm(stack) if settings.lipschitz else None
        self._critic = (MlpCritic if settings.critic == "mlp" else AnyCritic)(stack, shape)
        self._dual = Variational(settings.f, stack.device) if settings.f else Wasserstein()
        self._gain = torch.ones_like(stack.rate)
        size = settings.batch_size
        self._signs = torch.tensor([-1 / size] * size + [1 / size] * size).to(self._gain)

    def state(self) -> State:
        return self._spectral.state() if self._spectral else {}

    def prepare(self, step: int) -> None:
        if self._spectral:
            self._gain.fill_(lipschitz_scale(self._settings, step))

    def gradient(self, batch: Batch, rehearsal: Tensor | None, fake: Tensor) -> Tensor:
        """Train the critic on `rehearsal`, then give the generator's loss's gradient at `fake`."""
        assert rehearsal is not None
        size = self._settings.batch_size
        # Each is (members, columns, critic steps, batch), the order that the MLP critic wants.
        parts = [torch.unflatten(rows.mT, -1, (-1, size)) for rows in (batch.real, rehearsal)]
        if self._settings.penalty:
            blend = batch.blend.view(len(fake), 1, -1, size)
            parts.append((parts[1] - parts[0]).mul_(blend).add_(parts[0]))
        for points in torch.cat(parts, -1).unbind(2):
            self._train_critic(points.mT)
        if self._spectral:
            self._spectral.normalise(iterate=False)
        return self._critic.probe(fake, self._generator_derivative)[1]

    def measure(self, real: Tensor, fake: Tensor, length: float) -> State:
        """What the critic makes of two samples. `length` converts to the data's units."""
        if self._spectral:
            self._spectral.normalise(iterate=False)
        (real_scores, slopes), (fake_scores, fake_slopes) = (
            self._critic.probe(points, torch.ones_like) for points in (real, fake)
        )
        divergence = self._dual.term(self._gain * real_scores, REAL).mean(1)
        divergence -= self._dual.term(self._gain * fake_scores, FAKE).mean(1)
        steepest = self._gain * slopes.norm(dim=-1).amax(1)
        if self._settings.f:
            return {"divergence": divergence, "slope": steepest.double() / length}
        measured = {"divergence": divergence.double() * length, "slope": steepest}
        if self._settings.penalty:
            excess, _ = slope_excess(torch.cat([slopes, fake_slopes], 1), self._settings.penalty)
            measured["penalty"] = excess.square().mean((1, 2))
        return measured

    def _train_critic(self, points: Tensor) -> None:
        if self._spectral:
            self._spectral.normalise(iterate=True)
        scored = 2 * self._settings.batch_size
        self._critic.differentiate(
            points, scored, self._critic_derivative, self._penalty_derivative
        )
        if self._spectral:
            self._spectral.pull_back()
        self._stack.update()
        if clip := self._settings.clip:
            for weight in self._stack.weights.values():
                # Small biases would put every kink of the critic at the data's centre.
                if weight.ndim > 2:
                    weight.clamp_(-clip, clip)

    def _critic_derivative(self, scores: Tensor) -> Tensor:
        if not self._settings.f:
            return self._signs
        real, fake = (self._gain * scores).chunk(2, 1)
        slopes = torch.cat([self._dual.slope(real, REAL), self._dual.slope(fake, FAKE)], 1)
        return slopes.mul_(self._gain * self._signs)

    def _penalty_derivative(self, slopes: Tensor) -> Tensor:
        excess, norms = slope_excess(slopes, self._settings.penalty)
        weight = 2 * (self._settings.penalty_weight or 0) / self._settings.batch_size
        return slopes * excess.div_(norms).mul_(weight)

    def _generator_derivative(self, scores: Tensor) -> Tensor:
        side = FAKE if self._settings.loss == "minimax" else REAL
        return self._dual.slope(self._gain * scores, side).mul_(self._gain / -scores.shape[1])
