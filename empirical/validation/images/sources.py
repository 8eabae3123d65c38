"""The images of a generator or a holdout, in the data's range of values if they are not."""

import math
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from analytic.arrays import Numbers, chunks
from analytic.inputs import real_array
from analytic.progress import progress_bar
from empirical.images import Images, open_images
from empirical.images.reader import RANGES, Range, from_stack, range_text
from empirical.images.stacks import Stack
from empirical.validation.findings import Finding, Rank

_DRAWN_VALUES, _LEAST_DRAWN = 2**23, 256  # at a time
_MOST_SINGLES = 2**26  # Beyond this many values, a model's images are kept in half precision.
# Another range is plainly the one if it brings the pixels' mean and spread within this share of
# the data's spread, and this many times nearer than the data's own range does.
_FITS, _NEARER = 0.5, 3.0
_FARTHEST = 1e30


def drawn_images(
    draw: Callable[[int], tuple[Any, Any]],
    count: int,
    like: tuple[int, ...],
    stack: ExitStack,
    progress: bool,
) -> tuple[Images, Numbers | None]:
    """A model's images and their labels. The images wait in a file that `stack` removes."""
    file, labels = stack.enter_context(tempfile.TemporaryFile()), []  # noqa: SIM115
    dtype = np.dtype(np.float16 if count * math.prod(like) > _MOST_SINGLES else np.float32)
    size = max(_DRAWN_VALUES // math.prod(like) // _LEAST_DRAWN, 1) * _LEAST_DRAWN
    with progress_bar(count, "sampling", shown=progress) as bar:
        for part in chunks(count, size):
            samples, given = draw(part.stop - part.start)
            batch = real_array(samples, "the generator's output")
            from_stack(batch, like)  # Refuses at once what are not images.
            with np.errstate(over="ignore"):
                file.write(batch.astype(dtype, order="C").data)
            labels += [] if given is None else [given]
            bar.update(len(batch))
    stored = Stack(lambda: nullcontext(file), 0, dtype, (count, *batch.shape[1:]))
    return from_stack(stored, like), np.concatenate(labels) if labels else None


def beside(source: Any, real: Images, stated: Range | None = None) -> tuple[Images, list[Finding]]:
    """Picture files have no range of their own choosing, so only two arrays can be at odds."""
    images = open_images(source, real.shape)
    if stated or images.names:
        return replace(images, stated_range=stated or images.range), []
    taken = _likeliest_range(images, real)
    if taken == real.range or real.names:
        return replace(images, stated_range=taken), []
    message = (
        f"the generated values run {range_text(taken)}, and the data's {range_text(real.range)}; "
        "rescale them, or state their range. All else was judged after rescaling"
    )
    return replace(images, stated_range=taken), [Finding("range", message, rank=Rank.KNOWN_MISTAKE)]


def checked_range(stated: Any) -> Range | None:
    if stated is None:
        return None
    ends = real_array(stated, "generated_range").astype(np.float64)
    if ends.shape != (2,) or not -_FARTHEST < ends[0] < ends[1] < _FARTHEST:
        raise ValueError(f"generated_range is the values of black and of white, not {stated!r}")
    return float(ends[0]), float(ends[1])


def _likeliest_range(images: Images, real: Images) -> Range:
    def scaled(mean: float, spread: float, ends: Range) -> tuple[float, float]:
        return (mean - ends[0]) / (ends[1] - ends[0]), spread / (ends[1] - ends[0])

    own, wanted = _moments(images.probe), scaled(*_moments(real.probe), real.range)
    misfits = {ends: math.dist(scaled(*own, ends), wanted) for ends in (real.range, *RANGES)}
    best = min(misfits, key=misfits.__getitem__)
    is_plain = misfits[best] < min(_FITS * wanted[1], misfits[real.range] / _NEARER)
    # A poor generator fits no range well, and its own ends are then the best guide.
    is_own = images.range == best and (real.names or misfits[real.range] > 2 * wanted[1])
    return best if own[1] and (is_plain or is_own) else real.range


def _moments(probe: Numbers) -> tuple[float, float]:
    values = probe[np.isfinite(probe)].astype(np.float64).clip(-_FARTHEST, _FARTHEST)
    return (float(values.mean()), float(values.std())) if values.size else (0.0, 0.0)
