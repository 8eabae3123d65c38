"""A generator with a discrete part in its latent, around a plain network.

The first entry of the noise picks a component, and the next pick a level in each one-hot group. The
network sees the component and the rest of the noise. Critics see *local* rows: the numbers in their
component's coordinates, the groups, and the component as a last group. A narrow mode then shows as
clearly as a wide one.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from empirical.training.components import Components

_MOST_LOGIT = 30.0


def local_rows(components: Components, rows: Tensor) -> Tensor:
    """Rows in working units, as a critic sees them."""
    values, size = rows.numpy(force=True), components.means.shape[1]
    labels, count = components.labels(values), len(components.weights)
    local = np.hstack([values, labels[:, None] == np.arange(count)], dtype=np.float32)
    for component in range(count):
        local[labels == component, :size] = components.local(values[labels == component], component)
    return torch.from_numpy(local).to(rows.device)


class Conditioning(nn.Module):
    """Tensors may have leading axes of members. Inside, samples are columns, as in `Mlp`."""

    ends: Tensor
    means: Tensor
    factors: Tensor
    log_heights: Tensor
    log_shares: Tensor
    membership: Tensor
    starts: Tensor

    def __init__(self, components: Components) -> None:
        super().__init__()
        self.count, self.size = components.means.shape
        groups = components.groups
        of_level = np.repeat(np.arange(len(groups)), groups)
        inner = np.cumsum(components.weights)[:-1].clip(0, 1)
        constants = {
            "ends": torch.special.ndtri(torch.tensor([0, *inner, 1], dtype=torch.float64))[:, None],
            "means": components.means,
            "factors": components.factors,
            "log_heights": components.log_heights,
            "log_shares": np.log(components.shares).T,
            "membership": of_level[:, None] == np.arange(len(groups)),
            "starts": (np.diff(of_level, prepend=-1) > 0)[:, None],
        }
        for name, values in constants.items():
            self.register_buffer(name, torch.as_tensor(values).float().contiguous())

    def generate(self, net: Callable[[Tensor], Tensor], noise: Tensor) -> Tensor:
        """Local rows."""
        numbers, logits, picked = self.heads(net, noise)
        if not logits.shape[-2]:
            return torch.cat([numbers, picked], -2).mT
        return torch.cat([numbers, self.levels(logits, noise), picked], -2).mT

    def heads(
        self, net: Callable[[Tensor], Tensor], noise: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The local numbers, the levels' logits, and the one-hot component, as columns."""
        first, free = noise.mT[..., :1, :], noise.mT[..., 1 + self.membership.shape[1] :, :]
        picked = ((first >= self.ends[:-1]) & (first < self.ends[1:])).to(noise.dtype)
        output = net(torch.cat([free, picked], -2).mT).mT
        numbers, logits = output[..., : self.size, :], output[..., self.size :, :]
        if free.shape[-2] >= self.size:
            # The network learns only how a component differs from a normal law.
            numbers = numbers + free[..., : self.size, :]
        return numbers, logits + self.log_shares @ picked, picked

    def probabilities(self, logits: Tensor) -> Tensor:
        """A softmax within each group."""
        odds = logits.clamp(-_MOST_LOGIT, _MOST_LOGIT).exp()
        return odds / (self.membership @ (self.membership.T @ odds))

    def levels(self, logits: Tensor, noise: Tensor) -> Tensor:
        """One-hot draws, by each group's quantile function, with their probabilities' gradient."""
        chances, groups = self.probabilities(logits), self.membership.shape[1]
        fixed = chances.detach()
        # Each group's chances add up to 1, so one running sum serves them all.
        before = fixed.cumsum(-2).roll(1, -2)
        places = torch.arange(groups, device=noise.device)[:, None]
        drawn = self.membership @ (torch.special.ndtr(noise.mT[..., 1 : 1 + groups, :]) + places)
        reached = torch.maximum((before <= drawn).to(fixed.dtype), self.starts)
        return reached - (reached - self.starts).roll(-1, -2) + (chances - fixed)

    def working(self, local: Tensor) -> Tensor:
        """Local rows in working units."""
        numbers, picked = local[..., : self.size], local[..., -self.count :]
        placed = picked @ self.means
        for component, factor in enumerate(self.factors):
            spread = numbers * factor if factor.numel() == 1 else numbers @ factor.T
            placed = placed + picked[..., component, None] * spread
        return torch.cat([placed, local[..., self.size : -self.count]], -1)

    def likeliest_local(self, rows: Tensor) -> Tensor:
        """Rows in working units as local ones, each in its most probable component."""
        offsets, levels = rows[:, : self.size] - self.means[:, None], rows[:, self.size :]
        inverses = torch.linalg.inv(self.factors)
        each = offsets * inverses if self.factors[0].numel() == 1 else offsets @ inverses.mT
        scores = self.log_heights + levels @ self.log_shares - each.square().sum(2).T / 2
        picked = nn.functional.one_hot(scores.argmax(1), self.count).to(rows.dtype)
        return torch.cat([torch.einsum("nk,knd->nd", picked, each), levels, picked], 1)


class Conditional(nn.Module):
    """A trained network with its conditioning: from noise to rows in working units."""

    def __init__(self, net: nn.Module, components: Components) -> None:
        super().__init__()
        self.net, self.conditioning = net, Conditioning(components)

    def forward(self, noise: Tensor) -> Tensor:
        return self.conditioning.working(self.conditioning.generate(self.net, noise))


class ConditionalCritic(Conditional):
    """From rows in working units to scores."""

    def forward(self, rows: Tensor) -> Tensor:
        return self.net(self.conditioning.likeliest_local(rows))
