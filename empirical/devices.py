"""Which device a name stands for. PyTorch is imported only to ask about a GPU."""

import os
import re
from importlib.util import find_spec
from typing import Any


def choose_device(device: Any) -> str:
    """Either "cpu" or "cuda:N". Under torchrun, a machine's processes take its GPUs in turn."""
    match = re.fullmatch(r"(auto|cpu|cuda)(?::(\d+))?", str(device))
    if not match:
        raise ValueError(f"device must be 'auto', 'cpu', 'cuda' or like 'cuda:1', not {device!r}")
    kind, index = match.groups()
    count = 0 if kind == "cpu" else _usable_gpus()
    if not count and kind != "cuda":
        return "cpu"
    if int(index or 0) >= count:
        raise ValueError(
            f"device={device!r} needs PyTorch and that GPU, and PyTorch sees {count} GPUs; "
            "use device='auto'"
        )
    import torch

    if index is None:
        launched = "TORCHELASTIC_RUN_ID" in os.environ
        index = int(os.environ["LOCAL_RANK"]) % count if launched else torch.cuda.current_device()
    return f"cuda:{int(index)}"


def _usable_gpus() -> int:
    if not find_spec("torch"):
        return 0
    import torch

    # `device_count` alone also counts a GPU whose driver cannot be used.
    return torch.cuda.device_count() if torch.cuda.is_available() else 0
