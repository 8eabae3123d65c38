"""Every choice that decides a training run, and the values that each may take."""

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, fields
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from analytic.formulas.divergences import parse_divergence
from analytic.formulas.syntax import suggestion
from analytic.inputs import checked_order, real_array, require_finite, whole_number
from empirical.training.components import MAX_COMPONENTS
from empirical.training.objectives import OBJECTIVES
from empirical.training.objectives.protocol import Adversarial

PARAMETRIC = ("affine", "linear", "mixture")  # each weight of these moves the samples directly
GENERATORS = ("mlp", *PARAMETRIC, "conv")
CRITICS = ("mlp", "mixer")
MODULE = "module"  # the kind of a network that the user supplies
MAX_SEEDS, MAX_RECORDS, MAX_LAYERS, MAX_SIZE, MAX_STEPS = 4096, 10_000, 64, 65_536, 10**9


@dataclass(frozen=True)
class Settings:
    """The options of `train`, with the defaults filled in. None marks one that does not apply."""

    objective: str
    f: str | None
    loss: str | None
    penalty: str | None
    penalty_weight: float | None
    clip: float | None
    lipschitz: tuple[float, ...] | None
    q: int | None
    projections: int | None

    generator: str
    h: str | None
    latent_dim: int
    widths: tuple[int, ...] | None
    centres: int | tuple[tuple[float, ...], ...] | None
    sigma: float | None
    critic: str | None
    critic_widths: tuple[int, ...] | None

    steps: int
    batch_size: int
    critic_steps: int | None
    generator_rate: float
    critic_rate: float | None
    betas: tuple[float, float]
    weight_decay: float
    decay: float
    record_every: int

    components: int | str | None = None  # "auto" only until they are found

    def __post_init__(self) -> None:
        for field in fields(self):
            if (value := getattr(self, field.name)) is not None:
                object.__setattr__(self, field.name, checked(field.name, value))
        if self.steps > MAX_RECORDS * self.record_every:
            raise ValueError(f"the limit is {MAX_RECORDS} records; raise record_every")

    @property
    def game(self) -> type[Adversarial] | None:
        """The objective's class, if it has a critic."""
        kind = OBJECTIVES[self.objective]
        return kind if issubclass(kind, Adversarial) else None

    @property
    def is_penalised(self) -> bool:
        return bool(self.game and self.game.is_penalised)

    def rate_share(self, step: float) -> float:
        """The share of the learning rates that is left at a step."""
        return min((self.steps - step) / max(self.decay * self.steps, 1), 1)

    @property
    def recorded_steps(self) -> list[int]:
        return [*range(0, self.steps, self.record_every), self.steps]


def checked(name: str, value: Any) -> Any:
    """The option's value in its standard form."""
    return _CHECKS[name](value, name)


def checked_seeds(seeds: Any) -> tuple[int, ...]:
    if not isinstance(seeds, Iterable) or isinstance(seeds, str):
        raise TypeError(f"seeds must be a sequence, such as [3] or range(20), not {seeds!r}")
    chosen = tuple(
        whole_number(seed, "a seed", 0)
        for seed, _ in zip(seeds, range(MAX_SEEDS + 1), strict=False)
    )
    if not 0 < len(chosen) <= MAX_SEEDS or len(set(chosen)) < len(chosen):
        raise ValueError(f"seeds must hold 1 to {MAX_SEEDS} numbers, all different")
    return chosen


def one_of(value: Any, name: str, among: Collection[str]) -> str:
    if not isinstance(value, str) or value not in among:
        raise ValueError(
            f"unknown {name} {value!r}.{suggestion(str(value), among)} "
            f"Choose one of: {', '.join(among)}"
        )
    return value


def _count(value: Any, name: str, least: int = 1, most: int = MAX_SIZE) -> int:
    return whole_number(value, name, least, most)


def _real(value: Any, name: str, allowed: Callable[[float], bool], words: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not allowed(float(value)):
        raise ValueError(f"{name} must be a number {words}, not {value!r}")
    return float(value)


_positive = partial(_real, allowed=lambda x: 0 < x < 1e30, words="above 0 and below 1e30")
_not_negative = partial(_real, allowed=lambda x: 0 <= x < 1e30, words="from 0 to below 1e30")
_beta = partial(_real, allowed=lambda x: 0 <= x < 1, words="from 0 to below 1")


def _several(value: Any, name: str, each: Callable[[Any, str], Any], sizes: range) -> Any:
    items = list(value) if isinstance(value, list | tuple | np.ndarray) else [value]
    if len(items) not in sizes:
        count = sizes[0] if len(sizes) == 1 else f"{sizes[0]} to {sizes[-1]}"
        raise ValueError(f"{name} takes {count} numbers, not {len(items)}")
    return tuple(each(item, name) for item in items)


def _centres(value: Any, name: str) -> Any:
    if np.isscalar(value):
        return _count(value, name)
    matrix = real_array(value, name).astype(np.float64)
    require_finite(matrix, name)
    return tuple(map(tuple, matrix.reshape(len(matrix), -1).tolist()))


def _components(value: Any, name: str) -> int | str:
    if isinstance(value, str) and value != "auto":
        raise ValueError(f"components must be a count or 'auto', not {value!r}")
    return value if isinstance(value, str) else _count(value, name, most=MAX_COMPONENTS)


def _divergence(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"f must be a name or a formula in t, not {type(value).__name__}")
    return parse_divergence(value)[0]


_widths = partial(_several, each=_count, sizes=range(1, MAX_LAYERS + 1))
_CHECKS: dict[str, Callable[[Any, str], Any]] = {
    "objective": partial(one_of, among=OBJECTIVES),
    "f": _divergence,
    "loss": partial(one_of, among=("non-saturating", "minimax")),
    "penalty": partial(one_of, among=("one-sided", "two-sided")),
    "penalty_weight": _not_negative,
    "clip": _positive,
    "lipschitz": partial(_several, each=_positive, sizes=range(1, MAX_RECORDS + 1)),
    "q": lambda value, name: checked_order(value),
    "projections": _count,
    "generator": partial(one_of, among=(*GENERATORS, MODULE)),
    "h": lambda value, name: str(value),
    "latent_dim": _count,
    "widths": _widths,
    "components": _components,
    "centres": _centres,
    "sigma": partial(_real, allowed=lambda x: 0 <= x < math.inf, words="that is 0 or more"),
    "critic": partial(one_of, among=(*CRITICS, MODULE)),
    "critic_widths": _widths,
    "steps": partial(_count, least=0, most=MAX_STEPS),
    "batch_size": partial(_count, least=2),
    "critic_steps": partial(_count, most=1000),
    "generator_rate": _not_negative,
    "critic_rate": _not_negative,
    "betas": partial(_several, each=_beta, sizes=range(2, 3)),
    "weight_decay": _not_negative,
    "decay": partial(_real, allowed=lambda x: 0 <= x <= 1, words="from 0 to 1"),
    "record_every": partial(_count, most=MAX_STEPS),
}
OPTIONS = tuple(_CHECKS)
