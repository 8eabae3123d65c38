"""The last resort: all of a stream's values in order, one window of them in each pass."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from analytic.laws.sample import Sample, weight_steps
from analytic.laws.sorting import as_floats
from analytic.streams.census import Block
from analytic.streams.groups import HIGH, LOW, WEIGHT, Cuts, Scale
from analytic.streams.outliner import Outliner
from analytic.streams.stream import joined

WINDOW = 3 * 2**20


def sorted_windows(outliner: Outliner) -> Iterator[Sample]:
    """Consecutive parts of the sample, each with the levels that it has in the whole."""
    stream, pilot = outliner.stream, outliner.pilot
    size = WINDOW // 2 if stream.census.weighing else WINDOW
    marks = pilot[:: max(len(pilot) * size // len(stream), 1)]
    # Each mark is a window too, so that no tie can overfill one.
    points = np.union1d(marks, np.nextafter(marks, np.inf))
    outline = outliner.between(Cuts(points, *np.full((2, len(points) + 1), [[True], [False]])))
    atoms, weight = outline.atoms, outline.groups[WEIGHT]

    def window(index: int, low: float, high: float) -> Sample:
        values, weights = np.array([low]), None
        if low < high:
            within = partial(_within, outliner.scale, low, high)
            values, weights = Scale(0, outliner.scale.heaviest).ordered(stream.fold(within, joined))
        values -= atoms.origin - outliner.scale.base
        values /= atoms.unit
        masses = np.zeros(len(values) + 3)
        masses[0], masses[-2] = weight[:index].sum(), weight[index + 1 :].sum()
        masses[1:-2] = 1 if weights is None else weights
        masses[1:-2] *= weight[index] / masses[1:-2].sum()
        steps, upper_half = weight_steps(masses)
        return Sample(values, steps[1:-1], upper_half - 1, atoms.origin, atoms.unit)

    for index, (low, high) in enumerate(outline.groups[[LOW, HIGH]].T):
        yield window(index, low, high)


def _within(scale: Scale, low: float, high: float, blocks: Iterator[Block]) -> Block:
    parts = []
    for block in blocks:
        values = as_floats(block.values, scale.base) if scale.base else block.values
        chosen = np.flatnonzero((values >= low) & (values <= high))
        parts.append(block._replace(values=values).rows(chosen))
    return joined(parts)
