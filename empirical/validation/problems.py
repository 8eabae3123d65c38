"""Problems whose answer is known, for testing other people's training code."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np

from analytic.arrays import Floats, Seed
from analytic.inputs import whole_number
from analytic.mixtures import layouts
from analytic.storage import Output
from analytic.text import line
from empirical.validation.assertion import assert_valid
from empirical.validation.report import Validation
from empirical.validation.validate import validate

SIZE = 20_000
# Samples carry no mark of who wrote them, so no earlier file is recognised.
DATA_FILE = Output("data file", (".npy", ".csv"))


@dataclass(frozen=True)
class Problem:
    """Train the generator that `task` describes on `data()`, then validate it here."""

    name: str
    task: str
    _draw: Callable[..., Floats] = field(repr=False)
    options: Mapping[str, Any] = field(repr=False)  # for `validate`

    def data(self, n: int = SIZE, rng: Seed = 0) -> Floats:
        """Samples of shape (n, d). With the defaults, these are what a verdict is reached on."""
        return self._draw(n=whole_number(n, "n", 1), rng=np.random.default_rng(rng))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `data()` to a new .npy or .csv file."""
        with DATA_FILE.writing(path) as file:
            if Path(path).suffix.lower() == ".npy":
                np.save(file, self.data())
            else:
                np.savetxt(file, self.data(), "%.17g", ",")

    def __str__(self) -> str:
        return line(self.name, self.task)

    def validate(self, generator: Any, **options: Any) -> Validation:
        return validate(generator, self.data(), **{**self.options, **options})

    def assert_solved(self, generator: Any, **options: Any) -> Validation:
        """Raise AssertionError, with the diagnosis, unless the generator passes."""
        __tracebackhide__ = True
        return assert_valid(generator, self.data(), **{**self.options, **options})


def _normal(n: int, rng: np.random.Generator) -> Floats:
    return rng.normal(1.5, 2, (n, 1))


def _lognormal(n: int, rng: np.random.Generator) -> Floats:
    return rng.lognormal(0, 0.5, (n, 1))


def _left_skewed(n: int, rng: np.random.Generator) -> Floats:
    return 3 - rng.gamma(2, 0.5, (n, 1))


def _correlated(n: int, rng: np.random.Generator) -> Floats:
    steps = rng.gamma(4, 0.5, (n, 8)) - 2
    return steps.cumsum(axis=1) / 2


def _mixture(name: str, layout: str, centres: Floats, sigma: float) -> Problem:
    task = f"any generator, on {len(centres)} Gaussians {layout}"
    return Problem(name, task, partial(layouts.sample_mixture, centres, sigma), {"modes": centres})


# The 1-D problems have q = 1, since that is what a critic minimises.
PROBLEMS: Mapping[str, Problem] = MappingProxyType(
    {
        problem.name: problem
        for problem in (
            Problem("normal", "theta1 + theta2*Z under W1", _normal, {"h": "identity", "q": 1}),
            Problem(
                "lognormal", "theta1 + theta2*relu(Z) under W1", _lognormal, {"h": "relu", "q": 1}
            ),
            Problem(
                "left-skewed",
                "theta1 + theta2*relu(Z) under W1, where theta2 is negative",
                _left_skewed,
                {"h": "relu", "q": 1},
            ),
            Problem(
                "linear",
                "mean + Theta Z of rank 2 in 8 dimensions, under sliced W2",
                _correlated,
                {"rank": 2},
            ),
            _mixture("cross", "in a cross", layouts.cross(), 0.05),
            _mixture("ring", "on a ring", layouts.ring(8, 2), 0.05),
            _mixture("grid", "on a grid", layouts.grid(5, 2), 0.05),
        )
    }
)


def find_problem(name: str) -> Problem:
    if name not in PROBLEMS:
        raise ValueError(f"there is no problem {name!r}; choose one of {', '.join(PROBLEMS)}")
    return PROBLEMS[name]
