"""The image networks of Li, Zhang and Farnia: a convolutional generator and an MLP-Mixer critic."""

import math
from itertools import pairwise

from torch import Tensor, nn

from empirical.training.networks.mlp import LEAK

_PATCHES_ACROSS = 4


def image_shape(shape: tuple[int, ...]) -> tuple[int, int, int]:
    """Channels, height and width."""
    if len(shape) not in (2, 3) or (len(shape) == 3 and shape[2] <= 4 < shape[0]):
        raise ValueError(
            "conv and mixer need images of shape (n, height, width) or (n, channels, height, "
            f"width), not samples of shape {shape}; reshape them, or put the channels first"
        )
    channels, height, width = (1, *shape)[-3:]
    return channels, height, width


def conv_generator(latent_dim: int, widths: tuple[int, ...], shape: tuple[int, ...]) -> nn.Module:
    """One block for each width: nearest upsampling, a convolution and batch normalisation."""
    channels, height, width = image_shape(shape)
    shrinks = [2**level for level in range(len(widths), -1, -1)]
    first, *sizes = [(math.ceil(height / by), math.ceil(width / by)) for by in shrinks]
    layers = [
        nn.Linear(latent_dim, widths[0] * math.prod(first)),
        nn.Unflatten(1, (widths[0], *first)),
    ]
    for size, (before, after) in zip(sizes, pairwise((widths[0], *widths)), strict=True):
        layers += [
            nn.Upsample(size),
            nn.Conv2d(before, after, 3, padding=1, bias=False),
            nn.BatchNorm2d(after),
            nn.LeakyReLU(LEAK),
        ]
    return nn.Sequential(*layers, nn.Conv2d(widths[-1], channels, 3, padding=1), nn.Tanh())


class Mixer(nn.Module):
    """An MLP-Mixer with a block for each width.

    It has no layer normalisation and averages its skip connections, so that it is 1-Lipschitz
    when each weight matrix has norm 1.
    """

    def __init__(self, widths: tuple[int, ...], shape: tuple[int, ...]) -> None:
        super().__init__()
        self.shape = channels, height, width = image_shape(shape)
        rows, columns = (math.ceil(side / _PATCHES_ACROSS) for side in (height, width))
        self.pad = nn.ZeroPad2d((0, -width % columns, 0, -height % rows))
        self.patch = rows, columns
        tokens, features = math.ceil(height / rows) * math.ceil(width / columns), widths[0]
        self.embed = nn.Linear(channels * rows * columns, features)
        self.across = nn.ModuleList(_two_layers(tokens, 2 * tokens) for _ in widths)
        self.within = nn.ModuleList(_two_layers(features, hidden) for hidden in widths)
        self.head = nn.Linear(tokens * features, 1)

    def forward(self, images: Tensor) -> Tensor:
        rows, columns = self.patch
        grid = self.pad(images.reshape(-1, *self.shape))
        grid = grid.unflatten(3, (-1, columns)).unflatten(2, (-1, rows))
        x = self.embed(grid.permute(0, 2, 4, 1, 3, 5).flatten(3).flatten(1, 2))
        for across, within in zip(self.across, self.within, strict=True):
            x = x.lerp(across(x.mT).mT, 0.5)
            x = x.lerp(within(x), 0.5)
        return self.head(x.flatten(1))


def _two_layers(size: int, hidden: int) -> nn.Module:
    return nn.Sequential(nn.Linear(size, hidden), nn.LeakyReLU(LEAK), nn.Linear(hidden, size))
