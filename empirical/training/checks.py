"""Refusals of networks that could not train, made before any memory or time is spent."""

import math
import os
from itertools import pairwise

from empirical.randomness import seeded
from empirical.training.blueprint import Blueprint
from empirical.training.settings import MODULE

MAX_NUMBERS = 2**31
# In float32: a weight, its gradient and two moments, the first network, and two records of three.
_BYTES_FOR_A_WEIGHT = 4 * 11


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
