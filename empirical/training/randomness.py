"""Random streams that belong to one seed, so that its result does not depend on the others."""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b

import torch

CPU = torch.device("cpu")


def stream(*labels: int | str) -> int:
    """A seed for PyTorch. Any change of label gives an unrelated one."""
    return int.from_bytes(blake2b(repr(labels).encode(), digest_size=7).digest())


@contextmanager
def seeded(seed: int, device: torch.device = CPU) -> Iterator[None]:
    """Seed the global generator, which modules draw on, and give it back as it was."""
    cuda = device.type == "cuda"
    source = torch.cuda.default_generators[device.index] if cuda else torch.default_generator
    before = source.get_state()
    source.manual_seed(seed)
    try:
        yield
    finally:
        source.set_state(before)
