"""The processes that torchrun starts. Each trains some of the seeds, and all get every result."""

import atexit
import os
from typing import Any

import torch
from torch import distributed


def is_main_process() -> bool:
    """Whether this process should print and write: it is alone, or has rank 0 under torchrun."""
    return not _launched() or os.environ["RANK"] == "0"


def _launched() -> bool:
    return distributed.is_available() and distributed.is_torchelastic_launched()


class Team:
    def __init__(self) -> None:
        self.rank, self.size = 0, 1
        if _launched():
            if not distributed.is_initialized():
                # Only results travel, and they are on the CPU.
                distributed.init_process_group("gloo")
                atexit.register(distributed.destroy_process_group)
            self.rank, self.size = distributed.get_rank(), distributed.get_world_size()

    def share(self, count: int) -> range:
        """This process's places among `count` seeds. It is empty if there are too few."""
        return range(-(-count * self.rank // self.size), -(-count * (self.rank + 1) // self.size))

    def gather(self, own: Any) -> list[Any]:
        """What every process passed, in order of rank. It returns once all have called it."""
        everyone = [own] * self.size
        if self.size > 1:
            distributed.all_gather_object(everyone, own)
        return everyone


def choose_device(name: Any) -> torch.device:
    """Under torchrun, the processes of a machine take its GPUs in turn."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.device(name)
    except (RuntimeError, TypeError):
        device = None
    if device is None or device.type not in ("cpu", "cuda"):
        raise ValueError(f"device must be 'auto', 'cpu', 'cuda' or like 'cuda:1', not {name!r}")
    if device.type == "cpu":
        return device
    count = torch.cuda.device_count()
    if (device.index or 0) >= count:
        raise ValueError(f"device is {name!r}, but PyTorch sees {count} GPUs; use device='auto'")
    if device.index is not None:
        return device
    own = int(os.environ["LOCAL_RANK"]) % count if _launched() else torch.cuda.current_device()
    return torch.device("cuda", own)
