"""The settings of `validate`, checked before any work is done, and the draws from a model."""

import inspect
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from analytic.arrays import Floats
from analytic.files import as_table
from analytic.files.names import has_names
from analytic.inputs import checked_order, real_array, require_finite, sample_matrix, whole_number
from analytic.networks.arguments import positive_number
from analytic.networks.loading import is_saved_generator, load_generator
from analytic.networks.relu.fit import MAX_UNITS
from analytic.one_d.free.family import checked_family
from empirical.models import draw, load_model, model_kind
from empirical.validation.inputs import Data

MOST_MODES = 10_000
MOST_VALUES = 10**9  # that a model is asked for
# By default: enough rows to resolve a twentieth of the tolerance, within these limits.
_USUAL_DRAWS, _MOST_DRAWS, _MOST_DEFAULT_VALUES = 100_000, 2 * 10**6, 5 * 10**7


@dataclass(frozen=True)
class Settings:
    h: Any
    rank: int | None
    lipschitz: float | None
    units: int | None
    q: int
    tolerance: float

    @classmethod
    def of(
        cls, h: Any, rank: Any, lipschitz: Any, units: Any, q: Any, tolerance: Any
    ) -> "Settings":
        q = checked_order(q)
        if not (isinstance(tolerance, Real) and 1e-3 <= float(tolerance) <= 10):
            raise ValueError(
                "tolerance is in standard deviations of the data, from 0.001 to 10, not "
                f"{tolerance!r}"
            )
        families = {"h": h, "rank": rank, "lipschitz": lipschitz}
        if len(given := [name for name, value in families.items() if value is not None]) > 1:
            raise ValueError(f"{given[0]} and {given[1]} name two families; give one of them")
        if h is not None:
            checked_family(h, "normal", q)
        rank = None if rank is None else whole_number(rank, "rank", 1)
        slope = None if lipschitz is None else positive_number(lipschitz, "lipschitz")
        units = None if units is None else whole_number(units, "units", 1, MAX_UNITS)
        return cls(h, rank, slope, units, q, float(tolerance))

    def check_width(self, d: int, critic: Any) -> None:
        for name, value in ("h", self.h), ("units", self.units), ("a critic", critic):
            if value is not None and d > 1:
                raise ValueError(
                    f"{name} is for 1-D data, and this has {d} columns; choose one column"
                )
        if self.rank is not None and self.rank > d:
            raise ValueError(f"rank must be from 1 to the data's {d} dimensions, not {self.rank}")

    def draws(self, n_samples: Any, n: int, d: int) -> int:
        if n_samples is not None:
            return whole_number(n_samples, "n_samples", 1, MOST_VALUES // d)
        most = min(max(_USUAL_DRAWS, math.ceil(1000 / self.tolerance**2)), _MOST_DRAWS)
        # Draws in one dimension are cheap, and against an exact optimum they are the only noise.
        is_exact = self.h is not None or (self.lipschitz is not None and d == 1)
        count = most if is_exact else min(max(n, most // 10), most)
        return min(count, max(_MOST_DEFAULT_VALUES // d, _USUAL_DRAWS // 10))


def checked_centres(modes: Any, names: Sequence[str]) -> Floats:
    """With a column for each of these, matched by name if the centres have the same names."""
    d = len(names)
    if isinstance(modes, Mapping) or hasattr(type(modes), "columns"):
        table = as_table(
            modes, types=dict.fromkeys(map(str, getattr(modes, "columns", modes)), "number")
        )
        is_named = has_names(table.names, names)
        modes = np.array(
            [c.values for c in ([*map(table.__getitem__, names)] if is_named else table.columns)]
        ).T
    centres = real_array(modes, "modes").astype(np.float64)
    if d == 1 and centres.size == max(centres.shape, default=1):
        centres = centres.reshape(-1, 1)
    centres = sample_matrix(np.atleast_2d(centres), "modes")
    if centres.shape[1] != d or len(centres) > MOST_MODES:
        raise ValueError(
            f"modes has shape {np.shape(modes)}; pass up to {MOST_MODES} centres as (k, {d})"
        )
    require_finite(centres, "modes")
    if len(np.unique(centres, axis=0)) < len(centres):
        raise ValueError("modes holds the same centre twice; give each once")
    return centres


def opened(generator: Any) -> Any:
    """The model or the fit that a file holds. Anything else is returned as it is."""
    if not isinstance(generator, str | os.PathLike):
        return generator
    if model_kind(generator) == "checkpoint":
        from empirical.models.loading import load_run

        return load_run(generator)
    if model_kind(generator):
        return load_model(generator)
    return load_generator(generator) if is_saved_generator(generator) else generator


def model_of(generator: Any) -> Any:
    """The function of noise that a generator is or has, or None for samples."""
    model = generator.generator if hasattr(type(generator), "generator") else generator
    return model if callable(model) or hasattr(type(model), "graph_module") else None


def drawn(
    generator: Any,
    data: Data,
    count: int,
    latent_dim: int | None,
    likely_dim: int | None,
    rng: np.random.Generator,
    progress: bool,
    flatten: bool = True,
) -> tuple[Any, Any]:
    """The generator's samples, and the labels that it was given, if it takes any."""
    model = model_of(generator)
    sample = getattr(type(generator), "sample", None)
    if callable(sample) and "rng" in inspect.signature(sample).parameters:
        return generator.sample(count, rng=rng), None
    is_state = isinstance(generator, dict) and any(
        hasattr(type(value), "detach") and value.ndim > 1 for value in generator.values()
    )
    if model is None and not is_state:
        return generator, None
    options = {"latent_dim": latent_dim, "likely_dim": likely_dim, "progress": progress}
    options["flatten"] = flatten
    second = _second_parameter(model)
    if second and second.default is second.empty and not data.classes:
        raise ValueError(f"the generator takes {second.name!r} besides its noise; pass labels")
    if not (second and data.classes):
        return draw(generator if model is None else model, count, rng=rng, **options), None  # type: ignore[arg-type]
    rows = rng.integers(data.n, size=count)
    column, given = data.classes.column, data.classes.codes
    samples = draw(model, count, labels=given[rows], rng=rng, **options)  # type: ignore[arg-type]
    return samples, np.array(column.display(rows.tolist()))


def _second_parameter(model: Any) -> inspect.Parameter | None:
    """The one that takes labels: it is required, or None by default."""
    try:
        parameters = [*inspect.signature(getattr(model, "forward", model)).parameters.values()]
    except (TypeError, ValueError):
        return None
    if len(parameters) < 2 or parameters[1].kind is not parameters[1].POSITIONAL_OR_KEYWORD:
        return None
    default = parameters[1].default
    return parameters[1] if default is None or default is parameters[1].empty else None
