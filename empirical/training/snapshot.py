"""Training as it stood at a recorded step: what checkpoints hold and processes exchange."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from empirical.training.blueprint import Blueprint
from empirical.training.runs import Run, Runs
from empirical.training.state import State

DIVERGED, HEALTHY = "diverged_at", -1


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Every tensor is on the CPU and has a leading axis of members.

    Those under "history/" have a second axis, with a place for each record. A member that has
    diverged keeps the weights of its last healthy record.
    """

    step: int
    tensors: State

    def members(self, chosen: slice) -> "Snapshot":
        return Snapshot(self.step, {name: rows[chosen] for name, rows in self.tensors.items()})

    @staticmethod
    def joined(parts: Sequence["Snapshot"]) -> "Snapshot":
        """The members of all the parts. A metric that a part never recorded is NaN there."""
        tensors = {}
        for name, like in {n: t for part in parts for n, t in part.tensors.items()}.items():
            tensors[name] = torch.cat(
                [
                    part.tensors[name]
                    if name in part.tensors
                    else like.new_full((len(part.tensors[DIVERGED]), *like.shape[1:]), torch.nan)
                    for part in parts
                ]
            )
        return Snapshot(parts[0].step, tensors)

    def run(self, blueprint: Blueprint, seed: int, member: int) -> Run:
        state = {name: rows[member] for name, rows in self.tensors.items()}
        at = int(state.pop(DIVERGED))
        return Run(seed, self.step, None if at == HEALTHY else at, blueprint, state)

    def runs(self, blueprint: Blueprint, seeds: Sequence[int]) -> Runs:
        """Of each seed's members, the healthy one with the least measured distance."""
        each = len(blueprint.signs)
        return Runs(
            min(
                (self.run(blueprint, seed, each * place + branch) for branch in range(each)),
                key=lambda run: (run.diverged, run.distance),
            )
            for place, seed in enumerate(seeds)
        )
