"""Samples from a generator of any framework."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from analytic.arrays import Floats, Indices, Numbers, Seed
from analytic.inputs import whole_number
from analytic.progress import progress_bar
from empirical.models.calling import Caller, borrowed

_WIDEST_NOISE = 2**22


def draw(
    generator: Any,
    n: int,
    *,
    latent_dim: int | None = None,
    likely_dim: int | None = None,
    labels: Indices | None = None,
    rng: Seed = None,
    progress: bool = False,
    flatten: bool = True,
) -> Numbers:
    """n samples, each flattened to a row, from a model of standard normal noise (n, latent_dim).

    The generator is a torch module, an exported program, a file that `load_model` opens, or a
    function of arrays or tensors. A module runs in eval mode, and is left as it was found.
    `likely_dim` stands in for `latent_dim` where the generator does not show its own.
    `labels`, n whole numbers, are its second argument: as they are, or else one-hot.
    Without `flatten`, each sample keeps the shape that the model gives it.
    """
    n, batches = whole_number(n, "n", 1), []
    with progress_bar(n, "sampling", shown=progress) as bar:
        for batch in draw_batches(generator, n, latent_dim, likely_dim, labels, rng):
            batches.append(batch.reshape(len(batch), -1) if flatten else batch)
            bar.update(len(batch))
    return np.concatenate(batches)


def draw_batches(
    generator: Any,
    n: int,
    latent_dim: int | None = None,
    likely_dim: int | None = None,
    labels: Indices | None = None,
    rng: Seed = None,
) -> Iterator[Numbers]:
    """The samples of `draw` a few at a time, in the shape that the generator gives them."""
    source = np.random.default_rng(rng)
    with borrowed(generator, "generator", int(source.integers(2**63))) as caller:
        width = noise_width(caller, latent_dim, likely_dim)
        hint = f"If its noise does not have {width} columns, pass the right latent_dim"
        conditional = None if labels is None else _Conditional(caller.model, labels)
        caller.model = conditional or caller.model

        def noise(start: int, size: int) -> Floats:
            if conditional:
                conditional.start = start
            return source.standard_normal((size, width))

        for batch in caller.batches(n, noise, hint):
            yield batch.reshape(len(batch), *caller.shape)


@dataclass
class _Conditional:
    """A model of noise and labels, as a model of noise."""

    model: Any
    labels: Indices
    start: int = 0  # the first label of the next batch

    def __call__(self, noise: Any) -> Any:
        labels = self.labels.take(self.start + np.arange(len(noise)), mode="wrap")
        one_hot = (labels[:, None] == np.arange(self.labels.max() + 1)).astype(np.float64)
        if hasattr(noise, "new_tensor"):
            labels, one_hot = noise.new_tensor(labels).long(), noise.new_tensor(one_hot)
        try:
            return self.model(noise, labels)
        except (RuntimeError, ValueError, IndexError):
            with suppress(RuntimeError, ValueError, IndexError):
                return self.model(noise, one_hot)
            raise


def train_mode_note(generator: Any) -> str | None:
    """A sentence for the diagnosis of a generator that was exported in train mode, or else None.

    The generator is anything that `validate` takes, with any model file already loaded.

    Example:
        >>> train_mode_note(lambda z: z) is None
        True
    """
    if not sys.modules.get("torch"):
        return None
    from empirical.models.tensors import train_mode_layers

    if not (layers := train_mode_layers(generator)):
        return None
    return (
        f"the model was exported in train mode, with its {' and '.join(sorted(layers))} active; "
        "unless that is meant, call model.eval() and export it again"
    )


def noise_width(caller: Caller, latent_dim: int | None, likely_dim: int | None) -> int:
    width = (caller.width or likely_dim) if latent_dim is None else latent_dim
    if width is None:
        raise ValueError(
            "cannot tell how many columns of noise the generator takes; pass latent_dim"
        )
    width = whole_number(width, "latent_dim", 1)
    if caller.width_is_certain and width != caller.width:
        raise ValueError(
            f"the generator was exported for latent_dim={caller.width}, not {width}; leave it out"
        )
    if width > _WIDEST_NOISE:
        raise ValueError(f"latent_dim={width} is beyond the limit of {_WIDEST_NOISE}")
    return width
