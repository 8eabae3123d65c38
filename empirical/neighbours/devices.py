"""Where matrix products run, with the few operations that NumPy and PyTorch spell differently."""

import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from analytic.arrays import Indices, Item, Numbers, Result, blas_libraries, one_blas_thread
from empirical.devices import choose_device

# Multiplications that repay a visit to the GPU, and those that also repay starting PyTorch.
_WORTH_A_VISIT = 10**9
_WORTH_STARTING = 2 * 10**11


@dataclass(frozen=True)
class Device:
    """The processor, through NumPy."""

    xp: Any = np
    name: str = "cpu"
    screens_in_float32: bool = True
    strip_bytes: int = 2**22

    def put(self, array: Numbers) -> Any:
        return self.xp.asarray(array, device=self.name)

    def fetch(self, array: Any) -> Numbers:
        return array

    def kth_smallest(self, matrix: Any, k: int) -> Numbers:
        return np.partition(matrix, k - 1, axis=1)[:, k - 1]

    def columns(self, matrix: Any, which: Indices) -> Any:
        return matrix.take(which, axis=1)

    def pairs(self, mask: Any) -> tuple[Indices, Indices]:
        """The rows and columns at which a matrix is true."""
        return np.divmod(self.fetch(self.xp.where(mask.reshape(-1))[0]), mask.shape[1])

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """Share out the items among BLAS's threads, so that more than products run in parallel."""
        if len(items) < 2:
            yield from map(work, items)
            return
        threads = max((library["num_threads"] for library in blas_libraries().info()), default=1)
        with one_blas_thread(), ThreadPoolExecutor(min(threads, 16)) as pool:
            yield from pool.map(work, items)


@dataclass(frozen=True)
class TorchDevice(Device):
    # TF32 and autocast silently coarsen float32 products, which would void the error bounds.
    screens_in_float32: bool = False
    strip_bytes: int = 2**28

    def fetch(self, array: Any) -> Numbers:
        return array.cpu().numpy()

    def kth_smallest(self, matrix: Any, k: int) -> Numbers:
        return self.fetch(matrix.topk(k, dim=1, largest=False).values[:, -1])

    def columns(self, matrix: Any, which: Indices) -> Any:
        return matrix.index_select(1, self.put(which))

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        return map(work, items)


def device_for(device: Any, multiplications: int) -> Device:
    name = choose_device(
        "cpu" if device == "auto" and not _worth_asking(multiplications) else device
    )
    return Device() if name == "cpu" else TorchDevice(sys.modules["torch"], name)


def _worth_asking(multiplications: int) -> bool:
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_initialized():
        return multiplications >= _WORTH_A_VISIT
    return multiplications >= _WORTH_STARTING and bool(torch or shutil.which("nvidia-smi"))
