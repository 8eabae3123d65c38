"""The processes that torchrun starts. Each trains some of the seeds, and all get every result."""

import atexit
import os
from datetime import timedelta
from functools import cache
from typing import Any

from torch import distributed

# A process with fewer seeds waits for the others, and PyTorch would give up after 30 minutes.
# This is about the most that fits 32 bits of milliseconds. torchrun ends a job if a process dies.
_PATIENCE = timedelta(days=24)


def is_main_process() -> bool:
    """Whether this process should print and write: it is alone, or has rank 0 under torchrun."""
    return not _launched() or os.environ["RANK"] == "0"


def _launched() -> bool:
    return distributed.is_available() and distributed.is_torchelastic_launched()


@cache
def _patient_group(world: Any) -> Any:
    """A group of our own within the default one, which may be the user's and keeps its timeout."""
    return distributed.new_group(backend="gloo", timeout=_PATIENCE)


class Team:
    def __init__(self) -> None:
        self.rank, self.size = 0, 1
        if _launched():
            if not distributed.is_initialized():
                # Only results travel, and they are on the CPU.
                distributed.init_process_group("gloo", timeout=_PATIENCE)
                atexit.register(distributed.destroy_process_group)
            self._group = _patient_group(distributed.group.WORLD)
            self.rank, self.size = distributed.get_rank(), distributed.get_world_size()

    def share(self, count: int) -> range:
        """This process's places among `count` seeds. It is empty if there are too few."""
        return range(-(-count * self.rank // self.size), -(-count * (self.rank + 1) // self.size))

    def gather(self, own: Any) -> list[Any]:
        """What every process passed, in order of rank. It returns once all have called it."""
        everyone = [own] * self.size
        if self.size > 1:
            distributed.all_gather_object(everyone, own, self._group)
        return everyone
