"""The training step, for every objective, network and device."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import cast

import torch
from torch import Tensor, nn

from analytic.process import SharedSetting
from empirical.randomness import stream
from empirical.training.blueprint import Blueprint
from empirical.training.draws import Draws
from empirical.training.game import Game
from empirical.training.graphs import Graph
from empirical.training.networks.conditional import Conditioning, local_rows
from empirical.training.objectives import OBJECTIVES
from empirical.training.objectives.protocol import Adversarial, Cost
from empirical.training.stack import Stack
from empirical.training.state import State

_WORK_FOR_THREADS = 2**21
# A larger temporary tensor goes back to the system when freed, and its pages fault in again.
_REUSED_NUMBERS = 2**15
# A new thread inherits the count that was last set in any, so the first to train notes the usual.
_THREAD_COUNT = SharedSetting()


def _usual_threads() -> AbstractContextManager[int]:
    return nullcontext(torch.get_num_threads())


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
            return Stack(role, blueprint, self.seeds, nets, data.device)

        self.generator = stack("generator")
        if settings.h:
            signs = torch.tensor(blueprint.signs * len(seeds))
            self.generator.tensors["sign"].copy_(signs.view(-1, 1, 1))
        self._objective = OBJECTIVES[settings.objective](settings, data.device)
        self.stacks, self.game = [self.generator], None
        if isinstance(self._objective, Adversarial):
            self.game = Game(self._objective, stack("critic"), blueprint.shape)
            self.stacks.append(self.game.stack)
        self.rows, self._conditioning = data, None  # the data as the objective sees it
        if blueprint.components:
            self.rows = local_rows(blueprint.components, data)
            self._conditioning = Conditioning(blueprint.components).to(data.device)
        self._draws = Draws(self.rows, blueprint, self.seeds)
        activations = max(settings.widths or (1,)) * settings.batch_size
        has_limit = self.generator.stacked and not data.is_cuda
        batches = (
            max(_REUSED_NUMBERS // activations, 1) if has_limit else settings.critic_steps or 1
        )
        self._rows_at_once = batches * settings.batch_size
        # The user's code may do what a graph cannot hold, such as branch on a value.
        graphed = data.is_cuda and not blueprint.supplied
        self._graph = Graph(data.device) if graphed else None

    def state(self) -> State:
        """The tensors, each with a leading axis of members."""
        stacks = {name: rows for stack in self.stacks for name, rows in stack.state().items()}
        return stacks | (self.game.state() if self.game else {})

    def restore(self, state: State, step: int) -> None:
        for name, tensor in self.game.state().items() if self.game else ():
            tensor.copy_(state[name])
        for stack in self.stacks:
            stack.restore(state)
            rounds = self.blueprint.settings.critic_steps if stack.role == "critic" else 1
            stack.updates.fill_(step * (rounds or 0))

    def prepare(self, step: int) -> None:
        """Set everything that depends on the step's number."""
        settings = self.blueprint.settings
        for stack in self.stacks:
            stack.rate.fill_(getattr(settings, f"{stack.role}_rate") * settings.rate_share(step))
            if stack.supplied:
                labels = self.blueprint.phase, step, stack.role
                stack.streams = [stream(seed, *labels) for seed in self.seeds]
        if self.game:
            self.game.prepare(step)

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
        with _THREAD_COUNT.held(_usual_threads) as usual:
            torch.set_num_threads(1 if small else usual)
            try:
                yield
            finally:
                torch.set_num_threads(usual)

    def generate(self, noise: Tensor) -> Tensor:
        """Samples as the objective sees them."""
        net = partial(self.generator, shape=noise.shape[2:])
        return self._conditioning.generate(net, noise) if self._conditioning else net(noise)

    def working(self, samples: Tensor) -> Tensor:
        """Such samples in working units."""
        return self._conditioning.working(samples) if self._conditioning else samples

    @torch.no_grad()
    def _learn(self) -> None:
        batch, size = self._draws.batch(), self.blueprint.settings.batch_size
        if self.game:
            # The generator does not change meanwhile, so one call can serve several critic steps.
            parts = torch.split(batch.noise[:, :-size], self._rows_at_once, 1)
            self.game.train_critic(batch, torch.cat([*map(self.generate, parts)], 1))
        with torch.enable_grad():
            fake = self.generate(batch.noise[:, -size:])
            if self.game:
                self.generator.differentiate(fake, self.game.gradient(fake.detach()))
            else:
                losses = cast(Cost, self._objective).loss(batch.real, fake, batch.directions)
                self.generator.differentiate(losses.sum())
        self.generator.update()
