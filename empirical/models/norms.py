"""A proven bound on the slope of a stack of standard layers, in eval mode."""

import math
from typing import Any

import torch
from torch import nn
from torch.nn.utils.parametrize import type_before_parametrizations

# The greatest derivative of each, rounded up.
_FIXED: dict[type, float] = {
    **dict.fromkeys([nn.Identity, nn.Flatten, nn.Unflatten, nn.Dropout, nn.Dropout2d], 1.0),
    **dict.fromkeys([nn.ReLU, nn.ReLU6, nn.Hardtanh, nn.Tanh, nn.Softsign], 1.0),
    nn.Sigmoid: 0.25,
    nn.SiLU: 1.1,
    nn.GELU: 1.13,
}
_CONVOLUTIONS = (nn.Conv1d, nn.Conv2d, nn.ConvTranspose1d, nn.ConvTranspose2d)


@torch.no_grad()
def slope_bound(model: Any) -> float | None:
    """The product of the layers' operator norms, or None if any part could do something else."""
    if not isinstance(model, nn.Module) or model._forward_hooks or model._forward_pre_hooks:
        return None
    if "forward" in vars(model):
        return None
    if type(model).forward is nn.Sequential.forward and isinstance(model, nn.Sequential):
        bounds = [bound for layer in model if (bound := slope_bound(layer)) is not None]
        return math.prod(bounds) if len(bounds) == len(model) else None
    return _layer_bound(model)


def _layer_bound(layer: Any) -> float | None:
    kind = type_before_parametrizations(layer)
    if kind is nn.Linear:
        return float(torch.linalg.matrix_norm(layer.weight.double(), 2))
    if kind in _CONVOLUTIONS and layer.padding_mode == "zeros":
        # A convolution is a sum of shifts, each followed by one matrix.
        matrices = layer.weight.double().flatten(2).permute(2, 0, 1)
        return float(torch.linalg.matrix_norm(matrices, 2).sum())
    if kind in (nn.BatchNorm1d, nn.BatchNorm2d) and layer.running_var is not None:
        gain = layer.weight.abs() if layer.affine else 1
        return float((gain / (layer.running_var.double() + layer.eps).sqrt()).max())
    if kind in (nn.LeakyReLU, nn.ELU):
        return max(1.0, abs(layer.negative_slope if kind is nn.LeakyReLU else layer.alpha))
    return _FIXED.get(kind)
