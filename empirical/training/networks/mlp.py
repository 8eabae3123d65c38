"""Multilayer perceptrons whose weights may have a leading axis of independent networks."""

from itertools import pairwise

import torch
from torch import Tensor, nn

LEAK = 0.2


class Stackable(nn.Module):
    """Maps (..., n, inputs) to (..., n, outputs), where ... is any leading axis of its weights."""


class Dense(nn.Linear):
    """Takes samples as columns, since thin layers then run up to ten times faster."""

    def forward(self, columns: Tensor) -> Tensor:
        return (self.weight @ columns).add_(self.bias.unsqueeze(-1))


class Mlp(Stackable):
    def __init__(self, *sizes: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Dense(*pair) for pair in pairwise(sizes))

    def forward(self, rows: Tensor) -> Tensor:
        *hidden, last = self.layers
        columns = rows.mT
        for layer in hidden:
            columns = torch.nn.functional.leaky_relu_(layer(columns), LEAK)
        return last(columns).mT
