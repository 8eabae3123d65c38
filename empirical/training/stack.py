"""Independent networks of one shape, run and optimised together."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial

import torch
from torch import Tensor, nn

from empirical.training.blueprint import State, prefixed, tensors_of
from empirical.training.networks.mlp import Stackable
from empirical.training.randomness import seeded, stream
from empirical.training.settings import Settings

# With no ragged end, every weight takes the optimiser's vector path and is rounded alike.
_PADDING = 64


class Stack:
    """Each tensor has a leading axis of members, and all weights share one buffer for AdamW."""

    def __init__(
        self, role: str, nets: Sequence[nn.Module], settings: Settings, device: torch.device
    ) -> None:
        self.role, self.device, self._settings = role, device, settings
        self.stacked = isinstance(nets[0], Stackable)
        self.nets = [net.to(device) for net in (nets[:1] if self.stacked else nets)]
        each = [tensors_of(net) for net in nets]
        self.tensors = {
            name: torch.stack([own[name].detach().cpu() for own in each]).to(device)
            for name in each[0]
        }
        shapes = {name: self.tensors[name].shape for name, t in each[0].items() if t.requires_grad}
        size = _PADDING * math.ceil(sum(map(math.prod, shapes.values())) / _PADDING)
        zeros = partial(torch.zeros, dtype=torch.float32, device=device)
        self._buffers = [zeros(size) for _ in range(4)]
        self.weights, self.gradients, self._first, self._second = (
            _carve(buffer, shapes) for buffer in self._buffers
        )
        for name, weight in self.weights.items():
            self.tensors[name] = weight.copy_(self.tensors[name])
        self.bind(self.tensors)
        self._trained = [tensors_of(net)[name] for name in shapes for net in self.nets]
        self.rate, self.updates = zeros(()), zeros(())
        # Set for users' modules, which may draw random numbers: one label for each member.
        self.streams: list[int] | None = None

    def bind(self, tensors: State) -> None:
        """Make the modules compute with these tensors."""
        for member, net in enumerate(self.nets):
            own = tensors_of(net)
            for name, tensor in tensors.items():
                own[name].data = tensor if self.stacked else tensor[member]

    def __call__(self, rows: Tensor, shape: tuple[int, ...]) -> Tensor:
        """Each member's outputs for its own rows, which it sees in `shape`: (members, n, size)."""
        if self.stacked:
            return self.nets[0](rows)
        outputs = []
        for member, net in enumerate(self.nets):
            with self._own_stream(member):
                # Batch statistics are then those of one minibatch, all real or all fake.
                batches = torch.split(rows[member].reshape(-1, *shape), self._settings.batch_size)
                outputs.append(torch.cat([net(batch).reshape(len(batch), -1) for batch in batches]))
        return torch.stack(outputs)

    def differentiate(self, outputs: Tensor, weights: Tensor | None = None) -> None:
        """Set `gradients` to those of Σ weights·outputs."""
        found = torch.autograd.grad(outputs, self._trained, weights, materialize_grads=True)
        views = self.gradients.values()
        targets = list(views) if self.stacked else [row for view in views for row in view]
        torch._foreach_copy_(targets, found)

    def update(self) -> None:
        """One AdamW step. torch.optim would add more overhead than this step has work."""
        weights, gradients, first, second = self._buffers
        beta1, beta2 = self._settings.betas
        torch._fused_adamw_(
            *([weights], [gradients], [first], [second], [], [self.updates.add_(1)]),
            lr=self.rate,
            beta1=beta1,
            beta2=beta2,
            weight_decay=self._settings.weight_decay,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )

    def train(self, mode: bool) -> None:
        for net in self.nets:
            net.train(mode)

    def state(self) -> State:
        """The live tensors that a checkpoint must hold."""
        return (
            prefixed(self.role, self.tensors)
            | prefixed(f"{self.role}.first", self._first)
            | prefixed(f"{self.role}.second", self._second)
        )

    def _own_stream(self, member: int) -> AbstractContextManager[None]:
        if self.streams is None:
            return nullcontext()
        self.streams[member] = stream(self.streams[member])
        return seeded(self.streams[member], self.device)


def _carve(buffer: Tensor, shapes: dict[str, torch.Size]) -> State:
    sizes = [math.prod(shape) for shape in shapes.values()]
    pieces = torch.split(buffer[: sum(sizes)], sizes)
    return {name: piece.view(shapes[name]) for name, piece in zip(shapes, pieces, strict=True)}
