"""An exported graph and its weights, as an ordinary module."""

from dataclasses import dataclass
from typing import Any

import torch

from empirical.models.exported.graph import Graph


@dataclass(frozen=True)
class Signature:
    """The input that a model was exported for."""

    shape: tuple[int, ...]  # of one sample
    batch_sizes: tuple[int, int | None]  # the least and the most
    example: torch.Tensor  # empty, with the input's dtype and device


class ExportedModel(torch.nn.Module):
    """It computes what was exported, in the mode of the export, whatever `training` says."""

    example: torch.Tensor

    def __init__(
        self, graph: Graph, inputs: list[Any], place: int, outputs: list[int], signature: Signature
    ) -> None:
        """`inputs` are the graph's, with the caller's at `place`. `outputs` picks the caller's."""
        super().__init__()
        self._graph, self._place, self._outputs, self._exported = graph, place, outputs, signature
        self.train_mode_layers = graph.train_mode_layers
        self._literals = [None if torch.is_tensor(each) else each for each in inputs]
        self.register_buffer("example", signature.example)
        for index, each in enumerate(inputs):
            if torch.is_tensor(each):
                self.register_buffer(f"input_{index}", each)

    @property
    def signature(self) -> Signature:
        return Signature(self._exported.shape, self._exported.batch_sizes, self.example)

    def forward(self, batch: torch.Tensor) -> Any:
        inputs = [self._buffers.get(f"input_{i}", each) for i, each in enumerate(self._literals)]
        inputs[self._place] = batch
        results = self._graph(self.example.device, *inputs)
        outputs = tuple(results[index] for index in self._outputs)
        return outputs[0] if len(outputs) == 1 else outputs
