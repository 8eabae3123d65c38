"""Refusals of networks that could not train, made before any memory or time is spent."""

import math
from itertools import pairwise

import torch
from torch import Tensor

from empirical.training.blueprint import Blueprint
from empirical.training.settings import MODULE

MAX_NUMBERS = 2**31


def check_size(blueprint: Blueprint, seeds: int) -> None:
    """A rough count, which treats every built-in network as dense."""
    settings, size = blueprint.settings, math.prod(blueprint.shape)
    layers = [settings.latent_dim, *(settings.widths or ()), size, *(settings.critic_widths or ())]
    weights = sum(map(math.prod, pairwise(layers)))
    rows = settings.batch_size * (settings.critic_steps or 1)
    numbers = seeds * (weights + rows * (sum(layers) + (settings.projections or 0)))
    if settings.generator != MODULE and numbers > MAX_NUMBERS:
        raise ValueError(
            f"the weights and activations of a step come to {numbers:.1e} numbers, and the limit "
            f"is {MAX_NUMBERS:.1e}; use fewer seeds, smaller widths or a smaller batch_size"
        )


def check_modules(blueprint: Blueprint, seed: int) -> None:
    """Refuse a user's network that cannot take its input or gives the wrong number of outputs."""
    settings, shape = blueprint.settings, blueprint.shape
    ends = {"generator": ((settings.latent_dim,), shape), "critic": (shape, ())}
    for role, (before, after) in ends.items():
        if getattr(settings, role) != MODULE:
            continue
        net, wanted = blueprint.build(role, seed).eval(), (2, *after)
        task = f"your {role} must map shape {(2, *before)} to a tensor of shape {wanted}"
        try:
            with torch.random.fork_rng([]):
                output = net(torch.zeros(2, *before, dtype=torch.float32))
        except (RuntimeError, TypeError, IndexError) as error:
            raise ValueError(f"{task}, but it failed: {error}") from None
        if not isinstance(output, Tensor) or output.numel() != math.prod(wanted):
            raise ValueError(f"{task}, not {getattr(output, 'shape', type(output).__name__)}")
