"""Replay a step as a CUDA graph, which spares the host from launching each small kernel."""

from collections.abc import Callable

import torch

# Real steps that come first, so that the libraries make their workspaces outside the capture.
_WARM_UP = 3


class Graph:
    def __init__(self, device: torch.device) -> None:
        self._device, self._calls = device, 0
        self._stream = torch.cuda.Stream(device)  # type: ignore[no-untyped-call]
        self._graph = torch.cuda.CUDAGraph()

    def run(self, work: Callable[[], None]) -> None:
        """`work` is the same each time, and its inputs and results are tensors that stay in place.

        Keeping it would make a cycle, and collecting that in a later capture would spoil it.
        """
        self._calls += 1
        with torch.cuda.device(self._device):
            if self._calls <= _WARM_UP:
                self._stream.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(self._stream):
                    work()
                torch.cuda.current_stream().wait_stream(self._stream)
                return
            if self._calls == _WARM_UP + 1:
                with torch.cuda.graph(self._graph, stream=self._stream):
                    work()
            self._graph.replay()
