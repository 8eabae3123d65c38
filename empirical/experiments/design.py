"""What the caller asks of every cross-check, and what a cross-check makes of it."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from analytic.inputs import whole_number
from empirical.experiments.rows import Row, Setting
from empirical.training import Run, Runs, train
from empirical.training.settings import checked_seeds


@dataclass(frozen=True)
class Design:
    """Each case is independent of the others, and can be sent to another process."""

    seeds: tuple[int, ...]
    setting: Setting
    cases: list[Callable[[], Row]]


@dataclass(frozen=True)
class Request:
    quick: bool
    seed: int  # of the data and the measurements, and the first of the training seeds
    seeds: int | Iterable[int] | None
    steps: int | None
    device: str
    checkpoints: Path | None
    progress: bool

    def seeds_or(self, full: int, quick: int) -> tuple[int, ...]:
        seeds = (quick if self.quick else full) if self.seeds is None else self.seeds
        if isinstance(seeds, Iterable):
            return checked_seeds(seeds)
        return checked_seeds(range(self.seed, self.seed + whole_number(seeds, "seeds", 1)))

    def steps_or(self, full: int, quick: int) -> int:
        return self.steps or (quick if self.quick else full)

    def rng(self, *labels: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *labels])

    def train(self, label: str, data: Any, **options: Any) -> Runs:
        """The only way to the trainer. It gets samples and settings, and never a prediction."""
        stem = re.sub(r"[^\w.]+", "-", label)
        file = self.checkpoints and self.checkpoints / f"{stem}.safetensors"
        return train(data, device=self.device, checkpoint=file, progress=self.progress, **options)


def paper_optimiser(haste: int) -> dict[str, Any]:
    """The AdamW of Li, Zhang and Farnia, with its rates times `haste`. They give no batch size."""
    rates = {"generator_rate": haste / 10_000, "critic_rate": haste * 4 / 10_000}
    return {**rates, "betas": (0.5, 0.999), "weight_decay": 1e-4, "decay": 0, "batch_size": 64}


def settings_of(runs: Runs) -> Mapping[str, Any]:
    """Every setting that the trainer used, its defaults included."""
    return {name: value for name, value in asdict(runs[0].settings).items() if value is not None}


def any_diverged(*phases: Iterable[Run]) -> list[bool]:
    return [any(run.diverged for run in runs) for runs in zip(*phases, strict=True)]


def several(value: Any, name: str) -> list[Any]:
    """An option that takes one value or more, without repeats."""
    values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not (distinct := list(dict.fromkeys(values))):
        raise ValueError(f"{name} is empty; give at least one, or leave it out")
    return distinct
