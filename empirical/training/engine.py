"""The training step, for every objective, network and device."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from empirical.training.blueprint import Blueprint, State
from empirical.training.draws import Draws
from empirical.training.graphs import Graph
from empirical.training.objectives.adversarial import Adversarial
from empirical.training.objectives.direct import Direct
from empirical.training.randomness import stream
from empirical.training.settings import MODULE
from empirical.training.stack import Stack

_WORK_FOR_THREADS = 2**21


class Engine:
    """Trains members side by side. A member is a seed, or with h one sign of θ2 for a seed."""

    def __init__(
        self,
        data: Tensor,
        blueprint: Blueprint,
        seeds: Sequence[int],
        network: Callable[[str, int], nn.Module],
    ) -> None:
        self.blueprint, self.data, settings = blueprint, data, blueprint.settings
        self.seeds = [seed for seed in seeds for _ in blueprint.signs]

        def stack(role: str) -> Stack:
            nets = [network(role, seed) for seed in self.seeds]
            return Stack(role, nets, settings, data.device)

        self.generator = stack("generator")
        if settings.h:
            signs = torch.tensor(blueprint.signs * len(seeds))
            self.generator.tensors["sign"].copy_(signs.view(-1, 1, 1))
        self.objective = (
            Direct(settings.q)
            if settings.q
            else Adversarial(stack("critic"), settings, blueprint.shape)
        )
        self.stacks = [self.generator, *self.objective.stacks]
        self._draws = Draws(data, blueprint, self.seeds)
        # The user's code may do what a graph cannot hold, such as branch on a value.
        graphed = data.is_cuda and not blueprint.supplied
        self._graph = Graph(data.device) if graphed else None

    def state(self) -> State:
        """The live tensors, each with a leading axis of members."""
        return self.generator.state() | self.objective.state()

    def restore(self, state: State, step: int) -> None:
        for name, tensor in self.state().items():
            tensor.copy_(state[name])
        for stack in self.stacks:
            rounds = self.blueprint.settings.critic_steps if stack.role == "critic" else 1
            stack.updates.fill_(step * (rounds or 0))

    def prepare(self, step: int) -> None:
        """Set everything that depends on the step's number."""
        settings = self.blueprint.settings
        left = (settings.steps - step) / max(settings.decay * settings.steps, 1)
        for stack in self.stacks:
            stack.rate.fill_(getattr(settings, f"{stack.role}_rate") * min(left, 1))
            if getattr(settings, stack.role) == MODULE:
                labels = self.blueprint.phase, step, stack.role
                stack.streams = [stream(seed, *labels) for seed in self.seeds]
        self.objective.prepare(step)

    def advance(self, step: int) -> None:
        self.prepare(step)
        self._draws.load(step)
        if self._graph:
            self._graph.run(self._learn)
        else:
            self._learn()

    @contextmanager
    def suitable_threads(self) -> Iterator[None]:
        """Small steps run on one thread: more gain nothing, and on a busy machine they crawl."""
        weights = sum(each.numel() for stack in self.stacks for each in stack.weights.values())
        small = weights * self.blueprint.settings.batch_size < _WORK_FOR_THREADS
        before = torch.get_num_threads()
        torch.set_num_threads(1 if small else before)
        try:
            yield
        finally:
            torch.set_num_threads(before)

    def generate(self, noise: Tensor) -> Tensor:
        return self.generator(noise, noise.shape[2:])

    @torch.no_grad()
    def _learn(self) -> None:
        batch, size = self._draws.batch(), self.blueprint.settings.batch_size
        # The generator does not change while the critic trains, so one call serves all its steps.
        rehearsal = self.generate(batch.noise[:, :-size]) if batch.noise.shape[1] > size else None
        with torch.enable_grad():
            fake = self.generate(batch.noise[:, -size:])
        self.generator.differentiate(fake, self.objective.gradient(batch, rehearsal, fake.detach()))
        self.generator.update()
