"""An interpreter for an exported graph. Stored names are only ever keys of a dictionary."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from empirical.models.exported.arguments import DEVICE, Values, bind, fill, parse, references
from empirical.models.exported.operators import UnsupportedError, find_operator, train_mode_layer

_KEYWORD = 2
_DEEPEST = 16


@dataclass(frozen=True)
class _Step:
    function: Callable[..., Any]
    arguments: list[Any]
    keywords: dict[str, Any]
    results: Any
    train_mode_layers: set[str]


class Graph:
    """Every operator is checked when the graph is read, before any of it runs."""

    def __init__(self, stored: dict[str, Any], exported_on: str, depth: int = 0) -> None:
        if depth > _DEEPEST:
            raise UnsupportedError(f"its blocks are nested more than {_DEEPEST} deep")
        self._inputs = [parse(each) for each in stored["inputs"]]
        self._outputs = [parse(each) for each in stored["outputs"]]
        self._steps = [_read_step(node, exported_on, depth) for node in stored["nodes"]]
        self.train_mode_layers = {kind for step in self._steps for kind in step.train_mode_layers}
        # Values are dropped after their last use, or a batch would keep every layer's output.
        needed = {DEVICE, *references(self._outputs)}
        self._spent = []
        for step in reversed(self._steps):
            used = set(references([*step.arguments, *step.keywords.values()]))
            self._spent.append(used - needed)
            needed = (needed - set(references(step.results))) | used
        self._spent.reverse()
        if needed - {DEVICE, *references(self._inputs)}:
            raise ValueError("the graph uses a value that it never computes")

    def __call__(self, device: torch.device, *inputs: Any) -> list[Any]:
        values: Values = {DEVICE: device}
        bind(self._inputs, inputs, values)
        for step, spent in zip(self._steps, self._spent, strict=True):
            keywords = {name: fill(each, values) for name, each in step.keywords.items()}
            bind(step.results, step.function(*fill(step.arguments, values), **keywords), values)
            for reference in spent:
                del values[reference]
        return fill(self._outputs, values)


def _read_step(node: dict[str, Any], exported_on: str, depth: int) -> _Step:
    target, inputs = node["target"], node["inputs"]
    if target in _BLOCKS:
        graphs = [each["arg"]["as_graph"]["graph"] for each in inputs if "as_graph" in each["arg"]]
        blocks = [Graph(graph, exported_on, depth + 1) for graph in graphs]
        arguments = [parse(each["arg"]) for each in inputs if "as_graph" not in each["arg"]]
        results = [parse(each) for each in node["outputs"]]
        function = partial(_BLOCKS[target], blocks, exported_on)
        layers = {kind for block in blocks for kind in block.train_mode_layers}
        return _Step(function, [DEVICE, *arguments], {}, results or None, layers)
    operator = find_operator(target)
    results = [parse(each) for each in node["outputs"]]
    arguments = [parse(each["arg"]) for each in inputs if each["kind"] != _KEYWORD]
    keywords = {each["name"]: parse(each["arg"]) for each in inputs if each["kind"] == _KEYWORD}
    layers = {train_mode_layer(target, arguments, keywords)} - {""}
    result = results[0] if len(results) == 1 else results or None
    return _Step(operator, arguments, keywords, result, layers)


def _with_grad_mode(blocks: Sequence[Graph], _: str, device: torch.device, *arguments: Any) -> Any:
    _enabled, *inputs = arguments
    return blocks[0](device, *inputs)


def _with_autocast(
    blocks: Sequence[Graph], home: str, device: torch.device, *arguments: Any
) -> Any:
    device_type, dtype, enabled, _cache, *inputs = arguments
    with torch.autocast(device.type, dtype, enabled=bool(enabled) and device_type == home):
        return blocks[0](device, *inputs)


def _branch(blocks: Sequence[Graph], _: str, device: torch.device, *arguments: Any) -> Any:
    condition, inputs = arguments
    return blocks[0 if condition else 1](device, *inputs)


_BLOCKS: dict[str, Callable[..., Any]] = {
    "torch.ops.higher_order.wrap_with_set_grad_enabled": _with_grad_mode,
    "torch.ops.higher_order.wrap_with_autocast": _with_autocast,
    "torch.ops.higher_order.cond": _branch,
}
