"""The data, and the change of units under which one set of rates suits all data."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from analytic.arrays import Floats, Numbers, chunks
from analytic.inputs import real_array, require_finite
from empirical.training.settings import MODULE, PARAMETRIC, Settings, one_of

KINDS = ("auto", "shared", "columns", "range", "none")
# A table this narrow, whose spreads differ this much, is taken to mix units. Pixels do not.
_TABLE_COLUMNS, _MIXED_SPREADS = 50, 5.0
# A value is wild beyond this many widths of the middle 90%. More than this share may be a mode.
_WILD, _RARE = 20, 0.005
_CHUNK_VALUES = 2**20


@dataclass(frozen=True, eq=False)
class Units:
    """A sample is `centre + scale * working`. Both have one entry for each flattened column."""

    centre: Floats
    scale: Floats

    @property
    def length(self) -> float:
        """What turns a 1-Lipschitz critic of working units into one of the data's units."""
        return float(self.scale.min())

    @property
    def dtype(self) -> torch.dtype:
        """float32, unless that would lose the samples' variation or their range."""
        roomy = (self.scale > 1e-20) & (self.scale < 1e20) & (abs(self.centre) < 100 * self.scale)
        return torch.float32 if roomy.all() else torch.float64

    def working(self, matrix: Numbers) -> Tensor:
        """The rows in working units, as float32. A single column comes back sorted."""
        result = np.empty(matrix.shape, np.float32)
        with np.errstate(over="ignore"):
            for part in _parts(matrix):
                result[part] = (matrix[part] - self.centre) / self.scale
        low, high = result.min(axis=0), result.max(axis=0)
        if not (size := max(-low.min(), high.max())) < 1e15 or (high - low).max() < 1e-4 * size:
            raise ValueError(
                "in these units the data is too large for float32, or varies too little for its "
                "size; use units='shared', or centre and rescale it"
            )
        if matrix.shape[1] == 1:
            result.sort(axis=0)
        return torch.from_numpy(result)


def checked_data(data: Any, name: str) -> tuple[Numbers, tuple[int, ...]]:
    """One flattened sample in each row, and the shape of a sample."""
    array = real_array(data, name)
    if array.ndim == 1 or (array.ndim == 2 and len(array) == 1):
        array = array.reshape(-1, 1)
    if array.ndim == 0 or len(array) < 2:
        raise ValueError(f"{name} has one sample; at least two are needed")
    matrix = array.reshape(len(array), -1)
    require_finite(matrix, name)
    return matrix, array.shape[1:]


def tamed(matrix: Numbers, settings: Settings) -> Numbers:
    """The data with wild outliers drawn in. One would flatten the bulk and swamp the critic.

    A W1 optimum depends only on which side of the generator such a point lies. A W2 optimum
    depends on how far, and a flexible generator may have to learn a far mode, so those stay.
    """
    if settings.q == 2 or matrix.shape[1] > _TABLE_COLUMNS:
        return matrix
    glimpse = matrix[:: len(matrix) // 20_000 + 1].astype(np.float64)
    low, high = np.quantile(glimpse, [0.05, 0.95], axis=0)
    reach = np.where(low < high, _WILD * (high - low), np.inf)
    low, high = low - reach, high + reach
    wild = sum(
        ((matrix[part] < low) | (matrix[part] > high)).any(axis=1).sum() for part in _parts(matrix)
    )
    is_mode = not settings.h and wild > _RARE * len(matrix)
    return matrix if is_mode or not wild else matrix.clip(low, high)


def choose_units(choice: Any, matrix: Numbers, shape: tuple[int, ...], generator: str) -> Units:
    """`choice` is one of `KINDS`, or other data, which is then measured in place of `matrix`."""
    if not isinstance(choice, str):
        matrix, other = checked_data(choice, "units")
        if other != shape:
            raise ValueError(f"units has samples of shape {other}, and the data {shape}")
        choice = "auto"
    kind, size = one_of(choice, "units", KINDS), math.prod(shape)
    if kind == "auto":
        # A user's generator may end in a squashing function that suits the data as it is.
        kind = {MODULE: "none", "conv": "range"}.get(generator, "auto")
    if kind == "none":
        return Units(np.zeros(size), np.ones(size))
    low, high = matrix.min(axis=0).astype(np.float64), matrix.max(axis=0).astype(np.float64)
    if (low == high).all():
        raise ValueError("all the samples are equal, so there is no spread to learn")
    if kind == "range":
        middle, radius = (high.max() + low.min()) / 2, (high.max() - low.min()) / 2
        return Units(np.full(size, middle), np.full(size, radius))

    mean, reach = matrix.mean(axis=0, dtype=np.float64), (high - low).max()
    squares = sum((((matrix[part] - mean) / reach) ** 2).sum(axis=0) for part in _parts(matrix))
    spreads = np.where(low < high, np.sqrt(squares / len(matrix)), 0.0)
    least = spreads[spreads > 0].min()
    # The best generator of a small family depends on the metric, so there it must not change.
    mixed = generator == "mlp" and size <= _TABLE_COLUMNS and spreads.max() > _MIXED_SPREADS * least
    if kind == "columns" or (kind == "auto" and mixed):
        return Units(mean, reach * np.maximum(spreads, least))
    # Adam moves a weight by about its rate, so no weight's target may lie far beyond 1.
    spread = spreads.max() if generator in PARAMETRIC else np.sqrt(np.mean(spreads**2))
    return Units(mean, np.full(size, reach * spread))


def _parts(matrix: Numbers) -> list[slice]:
    return list(chunks(len(matrix), max(_CHUNK_VALUES // matrix.shape[1], 1)))
