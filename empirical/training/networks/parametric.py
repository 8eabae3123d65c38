"""The generators that theory describes. Each starts at a random point, whatever the data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from analytic.arrays import Floats
from analytic.formulas.activations import parse_activation
from analytic.laws.callables import apply
from empirical.training.backend import evaluate
from empirical.training.networks.mlp import Dense, Stackable
from empirical.training.units import Units

_GRID = 4096
_parsed = lru_cache(parse_activation)


def normal_grid(count: int) -> Tensor:
    """The standard normal's quantiles at the middles of `count` equal shares."""
    return torch.special.ndtri((torch.arange(count, dtype=torch.float64) + 0.5) / count)


@dataclass(frozen=True)
class Activation:
    """h on tensors. It has no weights and acts on noise, so no gradient passes through it."""

    h: str | Callable[[Floats], Any]

    def __call__(self, z: Tensor) -> Tensor:
        if isinstance(self.h, str):
            return evaluate(_parsed(self.h)[1], z)
        values = apply(self.h, z.detach().cpu().numpy().ravel().astype(np.float64))
        return torch.tensor(values, device=z.device).view(z.shape)

    @cached_property
    def moments(self) -> tuple[float, float]:
        """Roughly the mean and the standard deviation of h(Z)."""
        if not self._quantiles.std() > 0:
            raise ValueError("h(Z) varies too rarely for a minibatch to show it; choose another h")
        return float(self._quantiles.mean()), float(self._quantiles.std())

    @cached_property
    def symmetric(self) -> bool:
        """Whether the two signs of θ2 give the same family of laws."""
        mean, spread = self.moments
        return bool(
            (self._quantiles + self._quantiles.flip(0) - 2 * mean).abs().max() < 1e-5 * spread
        )

    @cached_property
    def _quantiles(self) -> Tensor:
        return self(normal_grid(_GRID)).sort().values


class Parametric(Stackable):
    def describe(self, units: Units) -> dict[str, Floats]:
        """The parameters, in the data's units."""
        raise NotImplementedError


class Affine(Parametric):
    """θ1 + θ2·h(z), with θ2 held to one sign. Standardising h(z) uncouples the two parameters."""

    sign: Tensor

    def __init__(self, h: Activation) -> None:
        super().__init__()
        self.h, (self.mean, self.spread) = h, h.moments
        self.offset = nn.Parameter(torch.empty(1, 1).uniform_(-1, 1))
        self.size = nn.Parameter(torch.empty(1, 1).uniform_(0.1, 0.5))
        self.register_buffer("sign", torch.ones(1, 1))

    def forward(self, z: Tensor) -> Tensor:
        standard = ((self.h(z.double()) - self.mean) / self.spread).to(z.dtype)
        return self.offset + self.sign * self.size.abs() * standard

    def describe(self, units: Units) -> dict[str, Floats]:
        offset, slope = (
            tensor.double().numpy(force=True)[..., 0, 0] * units.scale[0]
            for tensor in (self.offset, self.sign * self.size.abs())
        )
        theta2 = slope / self.spread
        return {"theta1": units.centre[0] + offset - theta2 * self.mean, "theta2": theta2}


class Linear(Parametric):
    """mean + Θz."""

    def __init__(self, rank: int, size: int) -> None:
        super().__init__()
        self.layer = Dense(rank, size)

    def forward(self, z: Tensor) -> Tensor:
        return self.layer(z.mT).mT

    def describe(self, units: Units) -> dict[str, Floats]:
        return {
            "mean": units.centre + units.scale * self.layer.bias.numpy(force=True),
            "theta": units.scale[:, None] * self.layer.weight.numpy(force=True),
        }


class Mixture(Parametric):
    """Equally likely centres, picked by z's first entry, plus σ times the rest of z."""

    def __init__(self, centres: Tensor, sigma: float | None) -> None:
        super().__init__()
        self.centres = nn.Parameter(centres)
        self.sigma = nn.Parameter(torch.full((1, 1), 0.1 if sigma is None else sigma))
        self.sigma.requires_grad = sigma is None

    def forward(self, z: Tensor) -> Tensor:
        count = self.centres.shape[-2]
        picked = (torch.special.ndtr(z[..., :1]) * count).floor().clamp(max=count - 1)
        chosen = (picked == torch.arange(count, device=z.device)).to(z.dtype)
        return chosen @ self.centres + self.sigma * z[..., 1:]

    def describe(self, units: Units) -> dict[str, Floats]:
        return {
            "centres": units.centre + units.scale * self.centres.numpy(force=True),
            "sigma": np.array(units.length * abs(self.sigma.item())),
        }
