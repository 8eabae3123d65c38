"""Refusals of networks that could not train, made before any memory or time is spent."""

import math
import os
from itertools import pairwise
from typing import cast

import torch

from empirical.randomness import seeded
from empirical.training.blueprint import Blueprint
from empirical.training.settings import MODULE
from empirical.training.state import assign, attributes_of, changed_attributes, tensors_of

MAX_NUMBERS = 2**31
# In float32: a weight, its gradient and two moments, the first network, and two records of three.
_BYTES_FOR_A_WEIGHT = 4 * 11
_TRIAL_ROWS = 4


def check_size(blueprint: Blueprint, seeds: int) -> None:
    """A rough count, which treats every built-in network as dense."""
    settings, size = blueprint.settings, math.prod(blueprint.shape)
    layers = [settings.latent_dim, *(settings.widths or ()), size, *(settings.critic_widths or ())]
    weights = sum(map(math.prod, pairwise(layers)))
    rows = settings.batch_size * (settings.critic_steps or 1)
    numbers = seeds * (weights + rows * (sum(layers) + (settings.projections or 0)))
    if settings.generator == MODULE:
        return
    advice = "use fewer seeds, smaller widths or a smaller batch_size"
    if numbers > MAX_NUMBERS:
        raise ValueError(
            f"the weights and activations of a step come to {numbers:.1e} numbers, and the limit "
            f"is {MAX_NUMBERS:.1e}; {advice}"
        )
    needed = seeds * weights * _BYTES_FOR_A_WEIGHT
    if settings.generator != "conv" and needed > (memory := _machine_memory()):
        raise ValueError(
            f"the weights need about {needed / 1e9:.0f} GB with their optimiser and records, and "
            f"the limit is this machine's {memory / 1e9:.0f} GB; {advice}"
        )


def _machine_memory() -> float:
    if not hasattr(os, "sysconf"):
        return math.inf
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def check_modules(blueprint: Blueprint, seed: int) -> None:
    for role in "generator", "critic":
        if getattr(blueprint.settings, role) == MODULE:
            with seeded(seed):
                blueprint.try_out(blueprint.build(role, seed).eval(), role)
                _check_state_is_kept(blueprint, role, seed)


def _check_state_is_kept(blueprint: Blueprint, role: str, seed: int) -> None:
    """Refuse a module that would come back from training as a different function."""
    used, rebuilt = blueprint.build(role, seed), blueprint.build(role, seed)
    shape = (blueprint.settings.latent_dim,) if role == "generator" else blueprint.shape
    rows = torch.randn(_TRIAL_ROWS, *shape, dtype=torch.float32)
    used(rows)
    attributes = attributes_of(used)
    changed = {name: attributes[name] for name in changed_attributes(used, attributes_of(rebuilt))}
    assign(rebuilt, tensors_of(used) | changed, rows.device)

    def outputs(net: torch.nn.Module) -> torch.Tensor:
        with seeded(seed):
            return cast(torch.Tensor, net.eval()(rows))

    first = outputs(used)
    # One that differs from itself has a source of noise of its own, and cannot be compared.
    if not torch.allclose(first, outputs(rebuilt)) and torch.equal(first, outputs(used)):
        raise ValueError(
            f"your {role} changes something as it runs that a run cannot keep, such as an entry "
            "of a list or a dict; hold it in a buffer, with register_buffer"
        )
