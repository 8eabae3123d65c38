"""What input a torch model takes, read from its exported signature or its first layer."""

import sys
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import torch
from torch import nn

from analytic.arrays import Floats
from empirical.models.exported.module import ExportedModel, Signature
from empirical.models.exported.operators import train_mode_layer

_TRANSPOSED = (nn.ConvTranspose1d, nn.ConvTranspose2d, nn.ConvTranspose3d)
_CONVOLUTIONS = (*_TRANSPOSED, nn.Conv1d, nn.Conv2d, nn.Conv3d)


def module_of(model: Any) -> nn.Module | None:
    """The module that a model is, or whose method it is."""
    owner = getattr(model, "__self__", model)
    return owner if isinstance(owner, nn.Module) else None


def is_exported_module(model: Any) -> bool:
    """Whether it is what `ExportedProgram.module` gives."""
    return isinstance(model, torch.fx.GraphModule) and hasattr(model, "range_constraints")


def call_exported(model: Any, batch: torch.Tensor) -> Any:
    """With the batch in its place among the constant and keyword arguments of the export."""
    inputs = [batch if torch.is_tensor(each) else each for each in _exported_inputs(model)]
    arguments, keywords = model._in_spec.unflatten(inputs)
    return model(*arguments, **keywords)


def train_mode_layers(model: Any) -> set[str]:
    """The kinds of layer that an export has fixed in train mode."""
    if isinstance(model, torch.export.ExportedProgram):
        model = model.graph_module
    layers = set()
    for module in model.modules() if isinstance(model, nn.Module) else ():
        if isinstance(module, ExportedModel):
            layers |= module.train_mode_layers
        elif isinstance(module, torch.fx.GraphModule):
            layers |= {
                train_mode_layer(str(n.target), n.args, n.kwargs) for n in module.graph.nodes
            }
    return layers - {""}


def _exported_inputs(model: Any) -> list[Any]:
    return [node.meta.get("val") for node in model.graph.find_nodes(op="placeholder")]


def signature_of(model: Any) -> Signature | None:
    if isinstance(model, ExportedModel):
        return model.signature
    if not is_exported_module(model):
        return None
    inputs = [each for each in _exported_inputs(model) if torch.is_tensor(each)]
    if len(inputs) != 1:
        raise ValueError(
            f"the exported program takes {len(inputs)} inputs, not one tensor; "
            "pass a function that supplies the others"
        )
    batch, *shape = (size if isinstance(size, int) else size.node.hint for size in inputs[0].shape)
    sizes = (batch, batch)
    if not isinstance(size := inputs[0].shape[0], int) and size.node.expr.is_Symbol:
        limits = model.range_constraints[size.node.expr]
        sizes = (max(int(limits.lower), 1), int(min(limits.upper, sys.maxsize)))
    device = next(chain(model.parameters(), model.buffers(), inputs)).device
    return Signature(tuple(shape), sizes, torch.empty(0, dtype=inputs[0].dtype, device=device))


def example_of(model: nn.Module) -> torch.Tensor:
    """A tensor with the dtype and device of the model's input."""
    if signature := signature_of(model):
        return signature.example
    tensors = chain(model.parameters(), model.buffers())
    return next((each for each in tensors if each.is_floating_point()), torch.empty(0))


def first_width(model: nn.Module) -> int | None:
    layer = _first_layer(model)
    if isinstance(layer, nn.Linear):
        return layer.in_features
    return layer.in_channels if isinstance(layer, _TRANSPOSED) else None


def tensor_forms(model: nn.Module) -> Iterator[Any]:
    """Functions from a matrix to what the model may take, the likeliest first."""
    example, layer = example_of(model), _first_layer(model)
    if signature := signature_of(model):
        shapes = [signature.shape]
    elif isinstance(layer, _CONVOLUTIONS):
        shapes = [(-1, *[1] * len(layer.kernel_size)), (-1,)]
    else:
        shapes = [(-1,), (-1, 1, 1)]
    return (partial(_as_tensor, example, shape) for shape in shapes)


def guessed_forms(called: list[nn.Module]) -> Iterator[Any]:
    """As `tensor_forms`, for a function. `called` grows as each failed guess reaches a module."""
    if not called:
        yield partial(_as_tensor, torch.empty(0), (-1,))
    if called:
        yield from tensor_forms(nn.ModuleList(called) if len(called) > 1 else called[0])
        return
    yield partial(_as_tensor, torch.empty(0, dtype=torch.float64), (-1,))
    if torch.cuda.is_initialized():  # type: ignore[no-untyped-call]
        for dtype in (torch.float32, torch.float64):
            yield partial(_as_tensor, torch.empty(0, dtype=dtype, device="cuda"), (-1,))


def _first_layer(model: nn.Module) -> nn.Module | None:
    """The first that has weights. A parametrised layer keeps them in a submodule."""
    for module in model.modules():
        if isinstance(module, (nn.Linear, *_CONVOLUTIONS)) or [*module.parameters(recurse=False)]:
            return module
    return None


def _as_tensor(example: torch.Tensor, shape: tuple[int, ...], rows: Floats) -> torch.Tensor:
    return torch.from_numpy(rows).to(example.device, example.dtype).reshape(len(rows), *shape)
