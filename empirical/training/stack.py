"""Independent networks of one shape, run and optimised together."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from empirical.randomness import seeded, stream
from empirical.training.blueprint import Blueprint
from empirical.training.networks.mlp import Stackable
from empirical.training.settings import MODULE
from empirical.training.state import (
    State,
    assign,
    attributes_of,
    changed_attributes,
    prefixed,
    section,
    tensors_of,
)

# With no ragged end, every weight takes the optimiser's vector path and is rounded alike.
_PADDING = 64


class Stack:
    """Each tensor has a leading axis of members, and all weights share one buffer for AdamW."""

    def __init__(
        self,
        role: str,
        blueprint: Blueprint,
        seeds: Sequence[int],
        nets: Sequence[nn.Module],
        device: torch.device,
    ) -> None:
        self.role, self.device, self._settings = role, device, blueprint.settings
        self.stacked = isinstance(nets[0], Stackable)
        self.supplied = getattr(self._settings, role) == MODULE
        each = [tensors_of(net) for net in nets]
        trained = {name: t for name, t in nets[0].named_parameters() if t.requires_grad}
        # Members that are modules of their own keep their buffers themselves.
        self.tensors = {
            name: torch.stack([own[name].detach() for own in each]).to(device)
            for name in (each[0] if self.stacked else trained)
        }
        self.nets = [net.to(device) for net in (nets[:1] if self.stacked else nets)]
        # Complex weights are pairs of real ones. They come first, to start at even places.
        names = sorted(trained, key=lambda name: not trained[name].is_complex())
        shapes = {name: _real(self.tensors[name]).shape for name in names}
        size = _PADDING * math.ceil(sum(map(math.prod, shapes.values())) / _PADDING)
        zeros = partial(torch.zeros, dtype=torch.float32, device=device)
        self._buffers = [zeros(size) for _ in range(4)]
        self.weights, self.gradients, self._first, self._second = (
            _carve(buffer, shapes) for buffer in self._buffers
        )
        for name, weight in self.weights.items():
            weight.copy_(_real(self.tensors[name]))
            is_complex = trained[name].is_complex()
            self.tensors[name] = torch.view_as_complex(weight) if is_complex else weight
        self._bound: State = {}
        self.bind(self.tensors)
        self.rate, self.updates = zeros(()), zeros(())
        # For users' modules: a label for each member's random numbers, and its first attributes.
        self.streams: list[int] = []
        self._fresh = [attributes_of(blueprint.build(role, s)) for s in seeds if self.supplied]
        self._recurrent = any(isinstance(part, nn.RNNBase) for part in nets[0].modules())

    def bind(self, tensors: State) -> None:
        """Make the modules compute with these tensors."""
        self._bound |= tensors
        each = [tensors_of(net) for net in self.nets]
        for member, own in enumerate(each):
            for name, tensor in tensors.items():
                own[name].data = tensor if self.stacked else tensor[member]
        self._trained = [own[name] for name in self.weights for own in each]

    @torch.no_grad()
    def _reclaim(self) -> None:
        """Take in any weight that a user's module has rebound, as `w.data = renorm(w)` does."""
        rebound = False
        for member, net in enumerate(self.nets if self.supplied else ()):
            for name, weight in net.named_parameters():
                if (
                    name in self._bound
                    and weight.data_ptr() != self._bound[name][member].data_ptr()
                ):
                    self._bound[name][member].copy_(weight)
                    rebound = True
        if rebound:
            self.bind(self._bound)

    def __call__(self, rows: Tensor, shape: tuple[int, ...]) -> Tensor:
        """Each member's outputs for its own rows, which it sees in `shape`: (members, n, size)."""
        if self.stacked:
            return self.nets[0](rows)
        outputs = []
        for member, net in enumerate(self.nets):
            with self._running(member):
                # Batch statistics are then those of one minibatch, all real or all fake.
                batches = torch.split(rows[member].reshape(-1, *shape), self._settings.batch_size)
                outputs.append(torch.cat([net(batch).reshape(len(batch), -1) for batch in batches]))
        return torch.stack(outputs).float()

    def differentiate(self, outputs: Tensor, weights: Tensor | None = None) -> None:
        """Set `gradients` to those of Σ weights·outputs."""
        self._reclaim()
        found = torch.autograd.grad(outputs, self._trained, weights, materialize_grads=True)
        if self.supplied:
            found = tuple(_real(gradient.to_dense().resolve_conj()) for gradient in found)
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

    def finite(self) -> Tensor:
        """For each member, whether its weights and moments are. A buffer may be a mask of -inf."""
        tensors = (*self.weights.values(), *self._first.values(), *self._second.values())
        return torch.stack([t.isfinite().reshape(len(t), -1).all(1) for t in tensors]).all(0)

    def state(self) -> State:
        """All that a checkpoint must hold."""
        self._reclaim()
        return (
            prefixed(self.role, self.tensors | self._held_by_members())
            | prefixed(f"{self.role}.attributes", self._attributes())
            | prefixed(f"{self.role}.first", self._first)
            | prefixed(f"{self.role}.second", self._second)
        )

    def restore(self, state: State) -> None:
        stored = section(state, self.role) | section(state, f"{self.role}.attributes")
        for name, tensor in self.tensors.items():
            tensor.copy_(stored.pop(name))
        for member, net in enumerate(self.nets):
            assign(net, {name: rows[member] for name, rows in stored.items()}, self.device)
        for kind, moments in ("first", self._first), ("second", self._second):
            for name, tensor in moments.items():
                tensor.copy_(state[f"{self.role}.{kind}/{name}"])

    def _held_by_members(self) -> State:
        each = [tensors_of(net) for net in self.nets]
        names = [name for name in each[0] if name not in self.tensors]
        return {name: torch.stack([own[name].detach() for own in each]) for name in names}

    def _attributes(self) -> State:
        """Those that training has changed, where they have one shape in all members."""
        changed = {
            name
            for pair in zip(self.nets, self._fresh, strict=False)
            for name in changed_attributes(*pair)
        }
        each = [attributes_of(net) for net in self.nets if changed]
        return {
            name: torch.stack([own[name].cpu() for own in each])
            for name in sorted(changed)
            if len({own[name].shape if name in own else None for own in each}) == 1
        }

    def _running(self, member: int) -> ExitStack:
        """A user's module gets its member's random numbers, and kernels that training can use."""
        context = ExitStack()
        if self.supplied:
            self.streams[member] = stream(self.streams[member])
            context.enter_context(seeded(self.streams[member], self.device, torch_only=True))
            if self.role == "critic" and self._settings.is_penalised:
                # Fused attention has no second derivative.
                context.enter_context(sdpa_kernel(SDPBackend.MATH))
            if self._recurrent and self.device.type == "cuda":
                # Nor have cuDNN's recurrent layers, which also want their weights in one block.
                context.enter_context(torch.backends.cudnn.flags(enabled=False))
        return context


def _real(tensor: Tensor) -> Tensor:
    return torch.view_as_real(tensor) if tensor.is_complex() else tensor


def _carve(buffer: Tensor, shapes: dict[str, torch.Size]) -> State:
    sizes = [math.prod(shape) for shape in shapes.values()]
    pieces = torch.split(buffer[: sum(sizes)], sizes)
    return {name: piece.view(shapes[name]) for name, piece in zip(shapes, pieces, strict=True)}
