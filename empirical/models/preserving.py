"""Running torch modules so that afterwards nothing shows that they ran."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import nn


@contextmanager
def in_eval_mode(model: nn.Module) -> Iterator[None]:
    with ExitStack() as undo:
        _remember(model, undo, set())
        for module in model.modules():
            # A frozen TorchScript module has no mode.
            if hasattr(module, "training"):
                undo.callback(setattr, module, "training", module.training)
        if hasattr(model, "training"):
            undo.callback(_switch, model, model.training)
            _switch(model, False)
        yield


@contextmanager
def restoring_whatever_runs() -> Iterator[list[nn.Module]]:
    """For a function that hides its modules. The list fills with those that it calls."""
    called: list[nn.Module] = []
    seen: set[int] = set()
    thread = threading.get_ident()
    with ExitStack() as undo:

        def notice(module: nn.Module, _: Any) -> None:
            if id(module) not in seen and threading.get_ident() == thread:
                called.append(module)
                _remember(module, undo, seen)

        undo.enter_context(nn.modules.module.register_module_forward_pre_hook(notice))
        yield called


def _switch(module: nn.Module, training: bool) -> None:
    """Through `train`, which a module may override, and which an exported one refuses."""
    try:
        module.train(training)
    except NotImplementedError:
        module.training = training
        for child in module.children():
            _switch(child, training)


def _remember(model: nn.Module, undo: ExitStack, seen: set[int]) -> None:
    for module in model.modules():
        if id(module) in seen:
            continue
        seen.add(id(module))
        # A forward pass may rebind an attribute, as the older spectral norm does with `weight`.
        for table in (vars(module), module._parameters, module._buffers):
            if isinstance(table, dict):
                undo.callback(_refill, table, dict(table))
            for _, tensor in table.items():
                if torch.is_tensor(tensor) and id(tensor) not in seen:
                    seen.add(id(tensor))
                    _remember_tensor(tensor, undo)


def _remember_tensor(tensor: torch.Tensor, undo: ExitStack) -> None:
    if nn.parameter.is_lazy(tensor):
        raise ValueError("the model has lazy layers with no weights yet; train or load it first")
    if tensor.layout == torch.strided and not tensor.is_meta:
        undo.callback(_put_back, tensor, tensor.data, tensor.data.to("cpu", copy=True))


def _refill(table: dict[str, Any], contents: dict[str, Any]) -> None:
    for name in table.keys() - contents.keys():
        del table[name]
    table.update(contents)


def _put_back(tensor: torch.Tensor, storage: torch.Tensor, values: torch.Tensor) -> None:
    # Writing through `.data` leaves a backward pass that is still pending valid.
    if not torch.equal(storage.cpu(), values):
        storage.copy_(values)
    if tensor.data_ptr() != storage.data_ptr():
        tensor.data = storage
