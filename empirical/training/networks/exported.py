"""Trained networks as plain modules that work in the data's units."""

import torch
from torch import Tensor, nn

from empirical.training.units import Units


class _InUnits(nn.Module):
    centre: Tensor
    scale: Tensor

    def __init__(self, net: nn.Module, units: Units, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.net, self.shape = net, shape
        for name, values in ("centre", units.centre), ("scale", units.scale):
            self.register_buffer(name, torch.tensor(values, dtype=units.dtype).view(shape))
        self.eval()

    def _run(self, inputs: Tensor) -> Tensor:
        return self.net(inputs.to(next(self.net.parameters()).dtype))


class Generator(_InUnits):
    """Maps standard normal noise of shape (n, latent_dim) to n samples."""

    def __init__(
        self, net: nn.Module, units: Units, shape: tuple[int, ...], latent_dim: int
    ) -> None:
        super().__init__(net, units, shape)
        self.latent_dim = latent_dim

    def forward(self, noise: Tensor) -> Tensor:
        return self.centre + self.scale * self._run(noise).reshape(-1, *self.shape).contiguous()


class Critic(_InUnits):
    """Maps n samples to n scores, which are high where the data outweighs the generator."""

    def __init__(
        self, net: nn.Module, units: Units, shape: tuple[int, ...], gain: float, *, flat: bool
    ) -> None:
        super().__init__(net, units, shape)
        self.gain, self.flat = gain, flat

    def forward(self, samples: Tensor) -> Tensor:
        working = (samples.reshape(-1, *self.shape) - self.centre) / self.scale
        scores = self._run(working.flatten(1) if self.flat else working)
        return self.gain * scores.reshape(-1).to(self.scale.dtype)
