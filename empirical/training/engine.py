"""The training step, for every objective, network and device."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from empirical.training.blueprint import Blueprint, State
from empirical.training.draws import Draws
from empirical.training.graphs import Graphed
from empirical.training.objectives.adversarial import Adversarial
from empirical.training.objectives.direct import Direct
from empirical.training.randomness import stream
from empirical.training.settings import MODULE
from empirical.training.stack import Stack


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
        self._step = Graphed(self._learn, data.device) if graphed else self._learn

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
        self._step()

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
                output = net(torch.zeros(2, *before))
        except (RuntimeError, TypeError, IndexError) as error:
            raise ValueError(f"{task}, but it failed: {error}") from None
        if not isinstance(output, Tensor) or output.numel() != math.prod(wanted):
            raise ValueError(f"{task}, not {getattr(output, 'shape', type(output).__name__)}")
