"""Minibatches. Those of a step depend on the seed, the phase and the step, and on nothing else."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from empirical.randomness import stream
from empirical.training.blueprint import Blueprint

# Draws are made for a block of steps at a time, of about this many numbers for each member.
_BLOCK_NUMBERS, _BLOCK_STEPS = 2**16, 50


class Batch(NamedTuple):
    """One step's inputs. Each has a leading axis of members."""

    real: Tensor  # a minibatch for each critic step, or just one
    noise: Tensor  # a minibatch for each critic step, and one for the generator's
    blend: Tensor  # where between a real and a fake sample the penalty applies
    directions: Tensor


class Draws:
    """`load` fills tensors that stay in place, and `batch` reads them, as a CUDA graph requires."""

    def __init__(self, data: Tensor, blueprint: Blueprint, seeds: Sequence[int]) -> None:
        settings = blueprint.settings
        self._data, self._seeds, self._phase = data, seeds, blueprint.phase
        self._size, rounds = settings.batch_size, settings.critic_steps or 0
        self._stratified = data.shape[1] == settings.latent_dim == 1
        count = max(rounds, 1) * self._size
        self._shapes = [
            (count,),
            ((rounds + 1) * self._size, settings.latent_dim),
            (count if settings.is_penalised else 0,),
            (settings.projections or 0, data.shape[1]),
        ]
        numbers = sum(map(math.prod, self._shapes))
        self._steps = min(max(_BLOCK_NUMBERS // numbers, 1), _BLOCK_STEPS)
        self._source = torch.Generator(data.device)
        self._number, self._block = 0, self._draw(0)
        self._current = [part[:, 0].clone() for part in self._block]

    def load(self, step: int) -> None:
        number, offset = divmod(step, self._steps)
        if number != self._number:
            self._number, self._block = number, self._draw(number)
        for current, part in zip(self._current, self._block, strict=True):
            current.copy_(part[:, offset])

    def batch(self) -> Batch:
        rows, *rest = self._current
        return Batch(torch.nn.functional.embedding(rows, self._data), *rest)

    def _draw(self, number: int) -> list[Tensor]:
        rows, noise, blend, directions = (
            self._data.new_empty(len(self._seeds), self._steps, *shape) for shape in self._shapes
        )
        levels = torch.empty_like(noise[..., 0] if self._stratified else rows, dtype=torch.float64)
        for member, seed in enumerate(self._seeds):
            source = self._source.manual_seed(stream(seed, self._phase, number))
            levels[member].uniform_(generator=source)
            blend[member].uniform_(generator=source)
            directions[member].normal_(generator=source)
            if not self._stratified:
                noise[member].normal_(generator=source)
        if self._stratified:
            levels = stratify(torch.unflatten(levels, -1, (-1, self._size))).flatten(-2)
            noise[..., 0] = torch.special.ndtri(levels)
        rows = (levels[..., : rows.shape[-1]] * len(self._data)).long()
        directions = torch.nn.functional.normalize(directions, dim=-1)
        return [rows.clamp_(max=len(self._data) - 1), noise, blend, directions]


def stratify(uniform: Tensor) -> Tensor:
    """One level in each of the last axis's equal shares of (0, 1), placed symmetrically.

    In one dimension the data and the noise are both read at these levels. Each sample keeps its
    law, and for a monotone generator of either direction, equal ranks in the two minibatches have
    equal levels. The loss on sorted minibatches then has none of its usual bias.
    """
    size = uniform.shape[-1]
    ranks = torch.arange(size, device=uniform.device)
    within = torch.where(2 * ranks < size, uniform, 1 - uniform.flip(-1))
    return ((ranks + within) / size).clamp_(1e-15, 1 - 1e-15)
