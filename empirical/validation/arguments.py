"""The arguments of `validate`, checked before any work is done."""

import os
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from analytic import Fit
from analytic.arrays import Floats, Indices, Numbers
from analytic.distances.cloud import Cloud
from analytic.inputs import (
    checked_order,
    matched,
    real_array,
    require_finite,
    sample_matrix,
    whole_number,
)
from analytic.laws.family import resolve_family
from analytic.sliced.fit import SlicedFit
from analytic.sliced.solve import column_names
from analytic.text import printable
from empirical.models import draw

MOST_MODES = 10_000


def checked_data(data: Any, names: Sequence[str] | None) -> tuple[Cloud, tuple[str, ...] | None]:
    values = sample_matrix(data, "data")
    # One sample of anything cannot be validated against, so this is a row vector.
    cloud = Cloud.of(values.T if len(values) == 1 else values, "data")
    return cloud, column_names(data, names, cloud.d) if len(values) > 1 else None


def checked_settings(
    d: int, h: Any, rank: Any, q: Any, tolerance: Any, critic: Any
) -> tuple[int, float]:
    q = checked_order(q)
    if not (isinstance(tolerance, Real) and 1e-3 <= float(tolerance) <= 10):
        raise ValueError(
            f"tolerance is in standard deviations of the data, from 0.001 to 10, not {tolerance!r}"
        )
    if h is not None and rank is not None:
        raise ValueError("h and rank name two families; give one of them")
    for name, value in ("h", h), ("a critic", critic):
        if value is not None and d > 1:
            raise ValueError(f"{name} is for 1-D data, and this has {d} columns; choose one column")
    if h is not None:
        resolve_family(h, "normal").require_moment(q)
    if rank is not None and whole_number(rank, "rank", 1) > d:
        raise ValueError(f"rank must be from 1 to the data's {d} dimensions, not {rank}")
    if rank is not None and q == 1:
        raise ValueError("the best linear generator is known for q = 2 only; leave out q or rank")
    return q, float(tolerance)


def checked_modes(
    modes: Any, labels: Any, data: Cloud, *, solved: bool
) -> tuple[Floats | None, tuple[list[str], Indices] | None]:
    """The centres, or else the classes' names with the class of each row."""
    if labels is not None:
        if modes is not None or solved:
            raise ValueError("labels cannot go with modes, h or rank; leave out one of them")
        return None, _classes(labels, data.n)
    if modes is None:
        return None, None
    centres = real_array(modes, "modes").astype(np.float64)
    if data.d == 1 and centres.size == max(centres.shape, default=1):
        centres = centres.reshape(-1, 1)
    centres = sample_matrix(np.atleast_2d(centres), "modes")
    if centres.shape[1] != data.d or len(centres) > MOST_MODES:
        raise ValueError(
            f"modes has shape {np.shape(modes)}; pass up to {MOST_MODES} centres as (k, {data.d})"
        )
    require_finite(centres, "modes")
    if len(np.unique(centres, axis=0)) < len(centres):
        raise ValueError("modes holds the same centre twice; give each once")
    return centres, None


def _classes(labels: Any, n: int) -> tuple[list[str], Indices]:
    values = np.asarray(labels.cpu() if hasattr(type(labels), "cpu") else labels).squeeze()
    if values.shape != (n,):
        raise ValueError(f"labels has shape {values.shape}; pass one for each of the {n} real rows")
    classes, indices = np.unique(
        values.astype(str) if values.dtype == object else values, return_inverse=True
    )
    if len(classes) > min(MOST_MODES, n // 2):
        raise ValueError(
            f"labels has {len(classes)} classes for {n} rows; pass classes, not values"
        )
    names = [f"{name:g}" if isinstance(name, float) else str(name) for name in classes.tolist()]
    return [printable(name)[:60] for name in names], indices


def generated(
    generator: Any,
    data: Any,
    cloud: Cloud,
    count: int,
    latent_dim: int | None,
    family_dim: int | None,
    rng: np.random.Generator,
    progress: bool,
) -> Numbers:
    """The generator's samples as (m, d), in the order of the data's columns."""
    count = whole_number(count, "n_samples", 1)
    if hasattr(type(generator), "generator"):  # A run of `train`.
        generator = generator.generator
    if isinstance(generator, Fit | SlicedFit):
        generator = generator.sample(count, rng)
    elif isinstance(generator, str | os.PathLike | dict) or _is_model(generator):
        generator = draw(
            generator,
            count,
            latent_dim=latent_dim,
            likely_dim=family_dim,
            rng=rng,
            progress=progress,
        )
    rows = sample_matrix(matched(generator, data), "the generator's samples")
    rows = rows.T if cloud.d == 1 == len(rows) else rows
    if rows.shape[1] != cloud.d:
        raise ValueError(
            f"the generator's samples have {rows.shape[1]} columns and the data has {cloud.d}; "
            "pass shapes (m, d) and (n, d), or choose the columns"
        )
    return rows


def _is_model(generator: Any) -> bool:
    return callable(generator) or hasattr(type(generator), "graph_module")
