"""Seeds for independent streams, and for the global generators that users' models draw on."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from hashlib import blake2b
from threading import RLock
from typing import Any

import numpy as np

# A model cannot be handed a generator of its own, so threads take turns at the global ones.
_TURN = RLock()


def stream(*labels: int | str) -> int:
    """A seed. Any change of label gives an unrelated one."""
    return int.from_bytes(blake2b(repr(labels).encode(), digest_size=7).digest())


@contextmanager
def seeded(seed: int, device: Any = None, *, torch_only: bool = False) -> Iterator[None]:
    """Seed `random`, NumPy and PyTorch, and give them back as they were. One thread at a time.

    PyTorch is seeded on the CPU and on `device`, or else on the GPU in use. Unlike
    `torch.manual_seed`, this wakes no other. The other two take longer than a small forward pass,
    so `torch_only` leaves them alone.
    """
    with _TURN, ExitStack() as undo:
        if not torch_only:
            undo.callback(random.setstate, random.getstate())
            undo.callback(np.random.set_state, np.random.get_state(legacy=False))  # noqa: NPY002
            random.seed(seed)
            np.random.seed(seed % 2**32)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            undo.callback(torch.set_rng_state, torch.get_rng_state())
            torch.default_generator.manual_seed(seed)
            if device is None and torch.cuda.is_initialized():
                device = torch.device("cuda", torch.cuda.current_device())
            if device is not None and device.type != "cpu":
                backend = torch.get_device_module(device)
                undo.callback(backend.set_rng_state, backend.get_rng_state(device), device)
                backend.set_rng_state(torch.Generator(device).manual_seed(seed).get_state(), device)
        yield
