"""The sheets of images that the page and the plot show."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from analytic.arrays import Indices, Numbers
from empirical.images.pyramid import in_bytes, shrunk
from empirical.neighbours import nearest_neighbours
from empirical.validation.images.regions import Region
from empirical.validation.images.survey import Frame, Survey
from empirical.validation.pictures import Sheet
from empirical.validation.samples import Samples

_ACROSS, _LONGEST, _GAP = 12, 128, 2
_GRID, _FEW, _MOST_KINDS = 4 * _ACROSS, 2 * _ACROSS, 6
_RANKED, _NEIGHBOURS = 10_000, 3


def gallery(
    real: Survey,
    fake: Survey,
    judged: Sequence[Samples],
    lost: Mapping[str, Indices],
    invented: Region | None,
    copies: Mapping[str, Any] | None,
) -> tuple[Sheet, ...]:
    """`lost` has the real rows of each missing mode, and `judged` the tables of the same images."""
    first = judged[0]
    wanted: list[tuple[str, str, Survey, Indices]] = [
        ("Real images", "", real, real.judged[first.real.rows[:_GRID]]),
        ("Generated images", "", fake, fake.judged[first.fake.rows[:_GRID]]),
        (
            "The least realistic samples",
            "Those furthest from any real image.",
            fake,
            fake.judged[_least_realistic(judged)],
        ),
    ]
    for name, rows in [*lost.items()][:_MOST_KINDS]:
        note = "Real images of a kind that the generator seldom makes."
        wanted.append((f"Missing: {name}", note, real, real.judged[rows[:_FEW]]))
    if invented:
        note = "Generated images of a kind that the data hardly has."
        wanted.append(("Invented", note, fake, fake.judged[invented.rows[:_FEW]]))
    sheets = [Sheet(title, note, _tiled(_read(side, rows))) for title, note, side, rows in wanted]
    if copies:
        rows, sources = (np.array(copies[name][: 2 * _FEW]) for name in ("rows", "sources"))
        pairs = np.stack([_read(fake, rows), _read(real, sources)], axis=1)
        names = (
            f"{fake.images.name(row)} copies {real.images.name(source)}"
            for row, source in zip(rows[:_ACROSS].tolist(), sources.tolist(), strict=False)
        )
        note = f"Each generated image is to the left of its original: {'; '.join(names)}."
        sheets.append(Sheet("Suspected copies", note, _tiled(np.concatenate([*pairs]))))
    return tuple(sheets)


def _least_realistic(judged: Sequence[Samples]) -> Indices:
    """By the distance to the nearest real images, in the table where that stands out most."""
    rows, scores = judged[0].fake.rows[:_RANKED], []
    for samples in judged:
        real = samples.reduced(samples.real.numbers[:_RANKED])
        fake = samples.reduced(samples.fake.numbers[:_RANKED])
        distances = nearest_neighbours(fake, real, min(_NEIGHBOURS, len(real)), device="cpu")[0]
        low, middle, high = np.quantile(distances.mean(axis=1), [0.25, 0.5, 0.75])
        scores.append((distances.mean(axis=1) - middle) / (high - low or 1))
    return rows[np.argsort(-np.max(scores, axis=0), kind="stable")[:_FEW]]


def _read(survey: Survey, rows: Indices) -> Numbers:
    distinct, places = np.unique(rows, return_inverse=True)
    frame = Frame((3, *shrunk(survey.mean, _LONGEST).shape[1:]), 1.0)
    batches = survey.images.batches(distinct)
    images = [in_bytes(frame.fitted(shrunk(batch.clip(0, 1), _LONGEST))) for batch in batches]
    return np.concatenate(images)[places]


def _tiled(images: Numbers) -> Numbers:
    """(height, width, 3), with white between the images."""
    padding = (0, -len(images) % _ACROSS), (0, 0), (0, _GAP), (0, _GAP)
    padded = np.pad(images, padding, constant_values=255)
    _, channels, height, width = padded.shape
    grid = padded.reshape(-1, _ACROSS, channels, height, width).transpose(0, 3, 1, 4, 2)
    return grid.reshape(-1, _ACROSS * width, channels)[:-_GAP, :-_GAP]
