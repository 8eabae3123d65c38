"""The generators that theory describes. Each starts at a random point, whatever the data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from analytic.arrays import Floats
from analytic.formulas.activations import parse_activation
from analytic.formulas.parameters import free_parameters
from analytic.laws.callables import apply
from empirical.training.backend import evaluate
from empirical.training.networks.mlp import Dense, Stackable
from empirical.training.units import Units

_GRID, _SHAPE_GRID = 4096, 256
_STARTS = (0.5, 0.1, 2.0, 10.0, -0.5)
# How many times more h may vary out to |z| = 6 than out to 2.
_WILDEST = 50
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
        return _thetas(self, units, self.mean, self.spread)


class Shaped(Parametric):
    """θ1 + θ2·h(z; θ3, …), with θ2 held to one sign. h is standardised at each shape."""

    sign: Tensor
    grid: Tensor

    def __init__(self, h: str) -> None:
        super().__init__()
        self.names = free_parameters(h)
        self.h = h
        self.offset = nn.Parameter(torch.empty(1, 1).uniform_(-1, 1))
        self.size = nn.Parameter(torch.empty(1, 1).uniform_(0.1, 0.5))
        self.shape = nn.Parameter(
            torch.tensor(sound_start(h)) * torch.empty(1, len(self.names)).uniform_(0.9, 1.1)
        )
        self.register_buffer("sign", torch.ones(1, 1))
        self.register_buffer("grid", normal_grid(_SHAPE_GRID)[:, None])

    def _h(self, z: Tensor) -> Tensor:
        values = torch.split(self.shape.double(), 1, dim=-1)
        return evaluate(
            _parsed(self.h, self.names)[1], z.double(), dict(zip(self.names, values, strict=True))
        )

    def _moments(self) -> tuple[Tensor, Tensor]:
        return torch.std_mean(self._h(self.grid), dim=-2, keepdim=True)

    def forward(self, z: Tensor) -> Tensor:
        spread, mean = self._moments()
        return self.offset + self.sign * self.size.abs() * ((self._h(z) - mean) / spread).to(
            z.dtype
        )

    def describe(self, units: Units) -> dict[str, Floats]:
        spread, mean = (moment.numpy(force=True)[..., 0, 0] for moment in self._moments())
        shape = np.moveaxis(self.shape.double().numpy(force=True)[..., 0, :], -1, 0)
        return _thetas(self, units, mean, spread) | dict(zip(self.names, shape, strict=True))


def _thetas(net: Affine | Shaped, units: Units, mean: Any, spread: Any) -> dict[str, Floats]:
    offset, slope = (
        tensor.double().numpy(force=True)[..., 0, 0] * units.scale[0]
        for tensor in (net.offset, net.sign * net.size.abs())
    )
    theta2 = slope / spread
    return {"theta1": units.centre[0] + offset - theta2 * mean, "theta2": theta2}


@lru_cache
def sound_start(h: str) -> tuple[float, ...]:
    """Plain values of h's free parameters around which h(Z) has a variance, and no wild tail."""
    names = free_parameters(h)
    formula, z = _parsed(h, names)[1], torch.linspace(-6, 6, 49, dtype=torch.float64)
    for start in product(_STARTS, repeat=len(names)):
        rows = [
            evaluate(
                formula,
                z,
                {name: z.new_tensor(share * x) for name, x in zip(names, start, strict=True)},
            )
            for share in (0.9, 1.1)
        ]
        if all(
            row.isfinite().all()
            and row.std() > 0
            and row.std() < _WILDEST * row[z.abs() <= 2].std()
            for row in rows
        ):
            return start
    raise ValueError(
        f"h = {h} is constant, undefined or too heavy-tailed wherever its free parameters could "
        f"start, which is near {', '.join(map(str, _STARTS))}; write it to suit one of those"
    )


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
