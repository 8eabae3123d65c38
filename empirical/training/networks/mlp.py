"""Multilayer perceptrons whose weights may have a leading axis of independent networks."""

from itertools import pairwise

import torch
from torch import Tensor, nn

LEAK = 0.2


class Stackable(nn.Module):
    """Maps (..., n, inputs) to (..., n, outputs), where ... is any leading axis of its weights."""


class Dense(nn.Linear):
    def forward(self, rows: Tensor) -> Tensor:
        # With the samples along the last axis in memory, thin layers run up to ten times faster.
        return (self.weight @ rows.mT + self.bias.unsqueeze(-1)).mT


class Mlp(Stackable):
    def __init__(self, *sizes: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Dense(*pair) for pair in pairwise(sizes))

    def forward(self, rows: Tensor) -> Tensor:
        *hidden, last = self.layers
        for layer in hidden:
            rows = torch.nn.functional.leaky_relu(layer(rows), LEAK)
        return last(rows)
