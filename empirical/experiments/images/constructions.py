"""Make two modes of equal size out of one set of images, or out of two."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from analytic.arrays import Numbers

CONSTRUCTIONS = ("invert", "grey", "two-source")
_LUMINANCE = (0.299, 0.587, 0.114)  # ITU-R BT.601
_LEAST, _MOST_HELD_OUT = 40, 2500  # of each mode


@dataclass(frozen=True, eq=False)
class Modes:
    """Each array is (2, n, channels, size, size): the first mode's images, then the second's."""

    train: Numbers
    held_out: Numbers

    @property
    def distance(self) -> float:
        """The root mean square distance between an image of one mode and one of the other."""
        first, second = self.train[:, :_MOST_HELD_OUT].astype(np.float64)
        apart = first.mean(axis=0) - second.mean(axis=0)
        return float(np.sqrt(np.sum(apart**2 + first.var(axis=0) + second.var(axis=0))))


def make_modes(construction: str, images: Tensor, second: Tensor | None) -> Modes:
    """The images come in random order. No image is in both modes, or in both parts of one."""
    if second is None:
        first, second = images[::2], images[1::2]
        second = -second if construction == "invert" else _grey(second)
    else:
        first = images
    count = min(len(first), len(second))
    if count < _LEAST:
        raise ValueError(f"a mode would have {count} images; give enough for {_LEAST} in each")
    both = np.stack(np.broadcast_arrays(first[:count].numpy(), second[:count].numpy()))
    if (both == both[0, 0]).all():
        raise ValueError("all the images are the same, so there are no modes to tell apart")
    held = min(count // 5, _MOST_HELD_OUT)
    return Modes(np.ascontiguousarray(both[:, held:]), np.ascontiguousarray(both[:, :held]))


def pooled(modes: Numbers) -> Numbers:
    return modes.reshape(-1, *modes.shape[2:])


def _grey(images: Tensor) -> Tensor:
    if images.shape[1] == 1:
        raise ValueError(
            "the grey construction needs colour images, and these are all grey; use invert"
        )
    return (images * torch.tensor(_LUMINANCE).view(3, 1, 1)).sum(1, keepdim=True)
