"""What a network holds, as named tensors, and how to put that back into a fresh one.

A user's `forward` may replace a buffer or keep a running value in a plain attribute, so this
state is always read from the module as it is now.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

State = dict[str, Tensor]


def section(state: Mapping[str, Tensor], name: str) -> State:
    """The entries whose keys start with "name/", without that prefix."""
    prefix = name + "/"
    return {key.removeprefix(prefix): state[key] for key in state if key.startswith(prefix)}


def prefixed(name: str, state: Mapping[str, Tensor]) -> State:
    return {f"{name}/{key}": value for key, value in state.items()}


def tensors_of(net: nn.Module) -> State:
    return dict(net.named_parameters()) | dict(net.named_buffers())


def buffer_slots(net: nn.Module) -> list[str]:
    """The names of the buffers, and of those that are None so far."""
    modules = net.named_modules()
    return [f"{path}.{name}".removeprefix(".") for path, each in modules for name in each._buffers]


def attributes_of(net: nn.Module) -> State:
    """The tensors, arrays and numbers that are neither parameters nor buffers."""
    found = {}
    for prefix, module in net.named_modules():
        for name, value in vars(module).items():
            if isinstance(value, int | float | np.number | np.ndarray) and name != "training":
                array = np.array(value)
                value = torch.from_numpy(array) if array.dtype.kind in "bif" else None
            if isinstance(value, Tensor) and value.layout == torch.strided:
                found[f"{prefix}.{name}".removeprefix(".")] = value.detach()
    return found


def changed_attributes(net: nn.Module, fresh: State) -> list[str]:
    return [
        name
        for name, value in attributes_of(net).items()
        if name not in fresh or not torch.equal(value.cpu(), fresh[name])
    ]


def assign(net: nn.Module, state: State, device: torch.device) -> None:
    """Tensors that fit are filled in place, since a stack or a CUDA graph may hold them."""
    tensors = tensors_of(net)
    for name, value in state.items():
        tensor = tensors.get(name)
        if tensor is not None and (tensor.shape, tensor.dtype) == (value.shape, value.dtype):
            tensor.data.copy_(value)
        # NaN stands for an attribute that only another process's seeds changed.
        elif not value.isnan().all():
            path, _, attribute = name.rpartition(".")
            module = net.get_submodule(path)
            setattr(module, attribute, _like(getattr(module, attribute, None), value, device))


def _like(old: Any, value: Tensor, device: torch.device) -> Any:
    """A number that became a tensor in training, as `0.9 * 0.0 + x.mean(0)` does, stays one."""
    if isinstance(old, np.ndarray):
        return value.numpy().copy()
    is_number = not value.ndim and value.dtype in (torch.bool, torch.int64, torch.float64)
    return value.item() if is_number and not torch.is_tensor(old) else value.to(device, copy=True)
