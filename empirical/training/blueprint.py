"""All that is needed to build a run's networks."""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from analytic.formulas.parameters import free_parameters
from empirical.randomness import seeded, stream
from empirical.training.components import Components
from empirical.training.networks.images import Mixer, conv_generator
from empirical.training.networks.mlp import Mlp
from empirical.training.networks.parametric import Activation, Affine, Linear, Mixture, Shaped
from empirical.training.settings import MODULE, Settings
from empirical.training.state import State, assign, buffer_slots, section, tensors_of
from empirical.training.tables.encoding import Encoding
from empirical.training.tables.schema import Schema
from empirical.training.units import Units


@dataclass(frozen=True, eq=False)
class Blueprint:
    settings: Settings
    shape: tuple[int, ...]  # of one sample
    units: Units
    phase: int
    # What no file can hold: the user's generator and critic, and an h that is not text.
    supplied: Mapping[str, Any]
    components: Components | None = None
    schema: Schema | None = None  # if the data's columns had names or types
    encoding: Encoding | None = None  # if the samples are a table's encoded rows

    @property
    def signs(self) -> tuple[int, ...]:
        """A seed trains one member for each: both signs of θ2 where they differ, or just one."""
        differ = self.settings.h and (self.free_parameters or not self._activation.symmetric)
        return (1, -1) if differ else (1,)

    @property
    def free_parameters(self) -> tuple[str, ...]:
        is_text = self.settings.h and "h" not in self.supplied
        return free_parameters(str(self.settings.h)) if is_text else ()

    def build(self, role: str, seed: int) -> nn.Module:
        """The untrained "generator" or "critic" of a seed, in working units."""
        with seeded(stream(seed, role)):
            if getattr(self.settings, role) == MODULE:
                net = _own_copy(self.supplied[role], role)
                if any(map(nn.parameter.is_lazy, tensors_of(net).values())):
                    self.try_out(net.eval(), role)
                return net.train()
            return (self._generator() if role == "generator" else self._critic()).float()

    def restore(self, role: str, seed: int, state: State) -> nn.Module:
        """That network with the stored weights."""
        net, stored = self.build(role, seed), section(state, role)
        attributes = section(state, f"{role}.attributes")
        weights = {name: weight.shape for name, weight in net.named_parameters()}
        buffers = {name for name, _ in net.named_buffers()}
        # A buffer may change its shape in training, or start as None.
        if (
            weights != {name: stored[name].shape for name in stored if name in weights}
            or not buffers <= stored.keys() <= {*weights, *buffer_slots(net)}
            or not {name.rpartition(".")[0] for name in attributes} <= {*dict(net.named_modules())}
        ):
            raise ValueError(f"the stored weights do not fit this {role}; pass the one trained")
        assign(net, stored | attributes, torch.device("cpu"))
        return net

    def try_out(self, net: nn.Module, role: str) -> None:
        """Refuse a user's network that cannot take its input, or gives the wrong outputs."""
        ends = {"generator": ((self.settings.latent_dim,), self.shape), "critic": (self.shape, ())}
        given, wanted = ((2, *shape) for shape in ends[role])
        task = f"your {role} must map shape {given} to a tensor of shape {wanted}"
        try:
            output = net(torch.zeros(given, dtype=torch.float32))
        except (RuntimeError, TypeError, IndexError) as error:
            raise ValueError(f"{task}, but it failed: {error}") from None
        if not isinstance(output, Tensor) or output.numel() != math.prod(wanted):
            raise ValueError(f"{task}, not {getattr(output, 'shape', type(output).__name__)}")

    @cached_property
    def _activation(self) -> Activation:
        return Activation(self.supplied.get("h", self.settings.h))

    def _generator(self) -> nn.Module:
        settings, size = self.settings, math.prod(self.shape)
        match settings.generator:
            case "affine":
                return Shaped(str(settings.h)) if self.free_parameters else Affine(self._activation)
            case "linear":
                return Linear(settings.latent_dim, size)
            case "mixture":
                sigma = settings.sigma and settings.sigma / self.units.length
                return Mixture(self._centres(size), sigma)
            case "conv":
                return conv_generator(settings.latent_dim, settings.widths or (), self.shape)
        if not self.components:
            return Mlp(settings.latent_dim, *settings.widths or (), size)
        free = settings.latent_dim - 1 - len(self.components.groups)
        net = Mlp(free + len(self.components.weights), *settings.widths or (), size)
        # Training starts from the fitted mixture.
        for tensor in net.layers[-1].parameters():
            nn.init.zeros_(tensor)
        return net

    def _centres(self, size: int) -> Tensor:
        if isinstance(self.settings.centres, int):
            return 0.5 * torch.randn(self.settings.centres, size)
        centres = np.array(self.settings.centres)
        if centres.shape[1] != size:
            raise ValueError(f"centres has {centres.shape[1]} columns, and the data {size}")
        return torch.from_numpy((centres - self.units.centre) / self.units.scale)

    def _critic(self) -> nn.Module:
        widths = self.settings.critic_widths or ()
        if self.settings.critic == "mixer":
            return Mixer(widths, self.shape)
        labels = len(self.components.weights) if self.components else 0
        return Mlp(math.prod(self.shape) + labels, *widths, 1)


def _own_copy(source: nn.Module | Callable[[], nn.Module], role: str) -> nn.Module:
    wanted = f"the {role} must be a module, or a function of no arguments that returns one"
    try:
        net = source if isinstance(source, nn.Module) else source()
    except TypeError as error:
        raise TypeError(f"{wanted}: {error}") from error
    if not isinstance(net, nn.Module):
        raise TypeError(f"{wanted}; this gave {type(net).__name__}")
    if not any(parameter.requires_grad for parameter in net.parameters()):
        raise ValueError(f"your {role} has no parameters to train")
    # The older spectral and weight norms keep a computed weight, which cannot be copied as it is.
    computed = (
        value for part in net.modules() for value in (*vars(part).values(), *part.buffers(False))
    )
    detached = {id(x): x.detach().clone() for x in computed if isinstance(x, torch.Tensor)}
    net = copy.deepcopy(net, detached).cpu().float()
    for tensor in tensors_of(net).values():
        if tensor.is_complex():
            tensor.data = tensor.data.to(torch.complex64)
    return net
