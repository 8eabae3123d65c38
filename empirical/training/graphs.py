"""Replay a step as a CUDA graph, which spares the host from launching each small kernel."""

from collections.abc import Callable

import torch

# Real steps that come first, so that the libraries make their workspaces outside the capture.
_WARM_UP = 3


class Graphed:
    """Calls `work`, which must read and write only tensors that stay in place."""

    def __init__(self, work: Callable[[], None], device: torch.device) -> None:
        self._work, self._device, self._calls = work, device, 0
        self._stream = torch.cuda.Stream(device)  # type: ignore[no-untyped-call]
        self._graph = torch.cuda.CUDAGraph()

    def __call__(self) -> None:
        self._calls += 1
        with torch.cuda.device(self._device):
            if self._calls <= _WARM_UP:
                self._stream.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(self._stream):
                    self._work()
                torch.cuda.current_stream().wait_stream(self._stream)
                return
            if self._calls == _WARM_UP + 1:
                with torch.cuda.graph(self._graph, stream=self._stream):
                    self._work()
            self._graph.replay()
