"""A checkpoint, a saved fit or an exported model, as batches of samples."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from analytic.arrays import Numbers
from analytic.networks.loading import is_saved_generator, load_generator
from analytic.text import printable
from empirical.models import load_model, model_kind, train_mode_note
from empirical.models.loading import load_run
from empirical.models.sampling import draw_batches

if TYPE_CHECKING:
    import polars as pl

_NUMBERS_IN_A_BATCH = 2**18


@dataclass(frozen=True)
class Source:
    batches: Callable[[int, np.random.Generator], Iterator[Numbers]]  # of n samples in all
    names: Sequence[str] = ()
    schema: Any = None  # a run's, if it has one
    notes: tuple[str, ...] = ()

    def frame(self, batch: Numbers, first: int) -> "pl.DataFrame":
        """A batch with the data's names and types. `first` rows came before it."""
        import polars as pl

        rows = batch.reshape(len(batch), -1)
        if self.schema:
            return self.schema.polars(rows.T, first)
        names = self.names or [str(number) for number in range(1, rows.shape[1] + 1)]
        return pl.DataFrame(rows, schema=[*names], orient="row")


def open_source(model: Any, run: int | None, latent_dim: int | None) -> Source:
    is_file = isinstance(model, str | os.PathLike)
    kind = model_kind(model) if is_file else None
    if run is not None and kind != "checkpoint":
        raise ValueError("run chooses a seed from a checkpoint; leave it out")
    if is_file:
        model = _opened(model, kind, run)
    if not hasattr(model, "sample"):
        note = train_mode_note(model)
        return Source(partial(_drawn, model, latent_dim), notes=(note,) if note else ())
    if latent_dim is not None:
        raise ValueError("a run or a fit knows its own latent_dim; leave it out")
    if hasattr(model, "blueprint"):
        return _of_run(model)
    return Source(partial(_sampled, model), getattr(model, "columns", None) or ())


def _opened(path: str | os.PathLike[str], kind: str | None, run: int | None) -> Any:
    if kind == "checkpoint":
        return load_run(path, run)
    if kind or not os.path.isfile(path):
        return load_model(path)
    if is_saved_generator(path):
        return load_generator(path)
    raise ValueError(
        f"{printable(str(path))} is not an intact checkpoint, saved fit or torch.export file"
    )


def _of_run(run: Any) -> Source:
    if run.diverged:
        raise ValueError(
            f"the run with seed {run.seed} diverged at step {run.diverged_at}; choose another, or "
            "train again with lower rates"
        )
    schema, steps = run.blueprint.schema, run.settings.steps
    names = [str(heading.name) for heading in schema.headings] if schema else []
    notes = (f"training stopped at step {run.step} of {steps}",) if run.step < steps else ()
    return Source(run.batches, names, schema, notes)


def _drawn(model: Any, latent_dim: int | None, n: int, rng: Any) -> Iterator[Numbers]:
    return draw_batches(model, n, latent_dim=latent_dim, rng=rng)


def _sampled(fit: Any, n: int, rng: np.random.Generator) -> Iterator[Numbers]:
    size = max(_NUMBERS_IN_A_BATCH // math.prod(np.shape(fit.sample(1, rng=0))), 1)
    for first in range(0, n, size):
        yield np.asarray(fit.sample(min(size, n - first), rng=rng))
