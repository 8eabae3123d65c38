"""Files as data, beside arrays."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from analytic.files import FileSample, open_sample
from analytic.files.cells import is_number
from analytic.streams.samples import Resident, samples_of
from analytic.streams.stream import Stream


def samples_from(
    data: Any, weights: Any, axis: int | None, progress: bool
) -> Iterator[Resident | Stream]:
    """As `samples_of`, and also for a path, a list of paths, or a column from `open_sample`."""
    if isinstance(data, np.ndarray):  # A small fit is quick enough to notice the checks below.
        return samples_of(data, weights, axis)
    paths = data if isinstance(data, list | tuple) and data else [data]
    from_files = all(map(_is_path, paths))
    if not (from_files or isinstance(data, FileSample | Stream)):
        return samples_of(data, weights, axis)
    if weights is not None or axis is not None:
        raise ValueError(
            "weights and axis apply to arrays; for files, pass "
            "analytic.files.open_sample(paths, column=..., weights=...) as the data"
        )
    if from_files:
        data = open_sample(paths, progress=progress)
    values, weights = (data.values, data.weights) if isinstance(data, FileSample) else (data, None)
    return iter([values]) if isinstance(values, Stream) else samples_of(values, weights, None)


def _is_path(entry: Any) -> bool:
    """Numbers that were left as text are a mistake of their own."""
    return isinstance(entry, os.PathLike) or (isinstance(entry, str) and not is_number(entry))
