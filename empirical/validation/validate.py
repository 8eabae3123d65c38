"""`validate`: how far a generator is from the best possible one, and what is wrong with it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from analytic.arrays import Seed
from analytic.files import Kind
from empirical.validation.arguments import Settings, checked_centres
from empirical.validation.images.validator import ImageValidator, are_images
from empirical.validation.inputs import Data, Generated
from empirical.validation.report import Validation
from empirical.validation.validator import Validator


def validate(
    generator: Any,
    data: Any,
    *,
    h: Any = None,
    rank: int | None = None,
    lipschitz: float | None = None,
    units: int | None = None,
    q: int = 2,
    tolerance: float = 0.1,
    latent_dim: int | None = None,
    n_samples: int | None = None,
    modes: Any = None,
    labels: Any = None,
    generated_labels: Any = None,
    holdout: Any = None,
    groups: Any = None,
    columns: Sequence[str | int] = (),
    generated_columns: Sequence[str | int] = (),
    ignore: Sequence[str | int] = (),
    types: Mapping[str, Kind] | None = None,
    names: Sequence[str] | None = None,
    layout: Mapping[str, Any] | None = None,
    standardise: bool = False,
    images: bool | None = None,
    encoder: Any = None,
    generated_range: tuple[float, float] | None = None,
    critic: Any = None,
    scores: bool = True,
    rng: Seed = None,
    progress: bool = True,
) -> Validation:
    """Judge a generator by the view of its samples that is furthest from what it should be.

    Args:
        generator: Generated samples in any form that `data` takes; a module or callable of standard
            normal noise (n, latent_dim), and of labels too if it takes them; a fit from `analytic`;
            a run of `train`; or a file that holds one of these.
        data: Real samples: an array of shape (n,) or (n, d), whose further axes are flattened; a
            pandas or polars frame; a mapping of names to columns; or a file. Images may also be
            a folder or a zip archive of pictures.
        h: The generator's family is θ1 + θ2·h(Z), in one dimension.
        rank: Its family is mean + ΘZ with this rank.
        lipschitz: Its slope is at most this. With no family, it is held against the data itself.
        units: The width of a 1-D ReLU network, whose attainable distance is reported too.
        q: The order of the distance, 1 or 2.
        tolerance: The largest gap that passes: standard deviations of a column, or a share of rows.
        latent_dim: The width of a model's noise, where the model does not show it.
        n_samples: How many to draw from a model. By default, from 10,000 to 100,000.
        modes: The centres of the data's modes, one in each row.
        labels: Instead, the class of each real row, or the name of that column. With neither, modes
            are looked for. If the generator has the column too, each class is judged as well.
        generated_labels: The class of each generated row, where that is not a column.
        holdout: Real rows that training never saw, which say how often copies come by chance.
        groups: For each real row the person, series or other group that it belongs to, or the name
            of that column. Rows of one group are not taken as independent.
        columns: The data's columns to judge, by name or number from 1. By default, all.
        generated_columns: The generator's, where they match neither by name nor in order.
        ignore: Columns to leave out.
        types: The kind of any column, by name or number, in place of the one recognised.
        names: The columns' names, by default those of a frame or a file.
        layout: For files, options of `analytic.files.read_table`, such as `na` and `delimiter`.
        standardise: Measure `distance`, and solve a family, in each column's standard deviations.
        images: Whether the data is images. By default, it is if it plainly looks so.
        encoder: For images, also judge the features of this Hugging Face name, folder or function.
        generated_range: The generated images' values of black and white, if not the data's.
        critic: A critic of 1-D samples to examine. It does not affect the verdict.
        scores: Also compute density, coverage and the baseline.
        rng: Seeds all random choices.
        progress: Show progress bars for work that takes over a second.

    Returns:
        A `Validation`, whose `verdict` is "pass", "fail" or "inconclusive".

    Example:
        >>> real, fake = np.random.default_rng(0).normal(size=(2, 4000, 3))
        >>> validate(fake, real, rng=0).verdict
        'pass'
        >>> report = validate(fake * [1, 2, 1], real, rng=0)
        >>> report.causes, report.worst_view
        (['scale'], 'column 2')
    """
    validator = prepare(
        data,
        h=h,
        rank=rank,
        lipschitz=lipschitz,
        units=units,
        q=q,
        tolerance=tolerance,
        modes=modes,
        labels=labels,
        holdout=holdout,
        groups=groups,
        columns=columns,
        ignore=ignore,
        types=types,
        names=names,
        layout=layout,
        standardise=standardise,
        images=images,
        encoder=encoder,
        generated_range=generated_range,
        scores=scores,
        rng=rng,
        progress=progress,
    )
    return validator(
        generator,
        latent_dim=latent_dim,
        n_samples=n_samples,
        critic=critic,
        generated_columns=generated_columns,
        generated_labels=generated_labels,
    )


def prepare(
    data: Any,
    *,
    h: Any = None,
    rank: int | None = None,
    lipschitz: float | None = None,
    units: int | None = None,
    q: int = 2,
    tolerance: float = 0.1,
    modes: Any = None,
    labels: Any = None,
    holdout: Any = None,
    groups: Any = None,
    columns: Sequence[str | int] = (),
    ignore: Sequence[str | int] = (),
    types: Mapping[str, Kind] | None = None,
    names: Sequence[str] | None = None,
    layout: Mapping[str, Any] | None = None,
    standardise: bool = False,
    images: bool | None = None,
    encoder: Any = None,
    generated_range: tuple[float, float] | None = None,
    scores: bool = True,
    rng: Seed = None,
    progress: bool = True,
) -> Validator:
    """The part of `validate` that does not depend on the generator."""
    settings, layout = Settings.of(h, rank, lipschitz, units, q, tolerance), layout or {}
    has_family = h is not None or rank is not None or lipschitz is not None
    if labels is not None and (modes is not None or has_family):
        raise ValueError("labels cannot go with modes or a family; leave out one of them")
    # Noise straight from the caller's seed would copy data that was simulated from that seed.
    seed = int(np.random.default_rng(rng).integers(2**63))
    for_tables = {"h": h, "rank": rank, "lipschitz": lipschitz, "modes": modes, "names": names}
    for_tables |= {"columns": columns or None, "ignore": ignore or None, "types": types or None}
    for_tables |= {"units": units, "standardise": standardise or None}
    for_images = {"encoder": encoder, "generated_range": generated_range}
    if are_images(data, images, for_images, for_tables):
        beside = {"labels": labels, "groups": groups, "holdout": holdout}
        return ImageValidator.of(data, settings, seed, scores, progress, **beside, **for_images)
    real = Data.of(
        data,
        columns=columns,
        ignore=ignore,
        types=types or {},
        names=names,
        labels=labels,
        groups=groups,
        numbers_only=has_family,
        layout=layout,
    )
    numeric = [column.name for column in real.columns if column.kind in ("number", "date")]
    centres = None if modes is None else checked_centres(modes, numeric)
    held = None if holdout is None else Generated.of(holdout, real, "the holdout's rows", layout)
    if held and not (all(held.columns) and len(held.kept)):
        raise ValueError("the holdout lacks some of the data's columns, or has no complete row")
    return Validator(real, settings, centres, held, standardise, scores, seed, progress, layout)
