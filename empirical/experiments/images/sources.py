"""The images that an experiment trains on, as (n, 1 or 3, size, size) from -1 to 1."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from empirical.images import read_images

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")


def fashion_mnist() -> Path:
    if not FASHION_MNIST.is_file():
        raise ValueError(
            f"Fashion-MNIST is not at {FASHION_MNIST}; install Debian's dataset-fashion-mnist "
            "package, or give your own images with --data"
        )
    return FASHION_MNIST


def source_name(source: Any) -> str:
    if not isinstance(source, str | os.PathLike):
        return "an array"
    return "Fashion-MNIST" if Path(source) == FASHION_MNIST else Path(source).resolve().name


def training_images(
    source: Any, size: int, limit: int, rng: np.random.Generator, progress: bool = False
) -> Tensor:
    """At most `limit` images in random order, each cut to its central square and resized."""
    images = read_images(source, size, limit, rng=rng, progress=progress)
    if not np.ptp(images) and len(images) > 1:
        raise ValueError("every pixel has the same value, so there are no images to learn")
    return 2 * torch.from_numpy(images) - 1
