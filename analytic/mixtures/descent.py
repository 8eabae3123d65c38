"""Gradient descent on a mixture's centres, under W₁ or an f-divergence."""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from analytic.arrays import Floats, Seed
from analytic.inputs import whole_number
from analytic.mixtures.centres import (
    distinct_centres,
    enclosing_radius,
    frozen,
    matching_start,
    positive,
    uniform_in_ball,
)
from analytic.mixtures.divergence import divergence_of
from analytic.mixtures.lattice import MAX_SPAN
from analytic.mixtures.modes import Mode, mode_of
from analytic.mixtures.quadrature import FDivergence
from analytic.mixtures.steps import Iterates, Objective, scheduled, searched, until_settled
from analytic.mixtures.transport import Wasserstein
from analytic.progress import progress_bar
from analytic.text import line, printable

MAX_MODES, MAX_STORED = 500, 10**8
_MOST_STEPS = 100_000
# A fall that counts as none: a share of what one centre's step gains, or of the size of f.
_W1_FALL, _F_FALL = 0.1, 1e-6
# In widths. Coincident centres have equal gradients for ever, unless something parts them.
_JITTER = 1e-3


@dataclass(frozen=True, eq=False)
class Descent:
    objective: str
    targets: Floats
    mode: Mode
    path: Floats  # (steps + 1, n, m)
    values: Floats
    solvers: tuple[tuple[str, int], ...]  # each method, and the iterates that it evaluated
    settled: bool  # it stopped because the value had ceased to fall, not at the limit on steps

    @property
    def centres(self) -> Floats:
        return self.path[-1]

    @property
    def error(self) -> float:
        """The longest distance in the least-squares matching of final centres to modes."""
        distances = cdist(self.targets, self.centres)
        return float(distances[linear_sum_assignment(distances**2)].max())

    @property
    def modes_found(self) -> int:
        """How many modes end with a centre of their own within one width."""
        near = cdist(self.targets, self.centres) <= self.mode.width * (1 + 1e-6)
        return int(near[linear_sum_assignment(near, maximize=True)].sum())

    def to_dict(self) -> dict[str, Any]:
        return {
            "objective": self.objective,
            "mode": self.mode.to_dict(),
            "steps": len(self.path) - 1,
            "solvers": dict(self.solvers),
            **{name: getattr(self, name) for name in ("settled", "modes_found", "error")},
            **{name: getattr(self, name).tolist() for name in ("targets", "centres", "values")},
            "path": self.path.tolist(),
        }

    def __str__(self) -> str:
        ending = "no longer falling at" if self.settled else "stopped at"
        found = f"{self.modes_found} of {len(self.targets)}, within {self.mode.width:.3g}"
        return "\n".join(
            [
                line(
                    "descent under",
                    f"{printable(self.objective)}, {ending} step {len(self.path) - 1}",
                ),
                line("value", f"from {self.values[0]:.6g} to {self.values[-1]:.6g}"),
                line("modes found", f"{found}; the furthest is off by {self.error:.3g}"),
                line(
                    "evaluated by", ", ".join(f"{name} ({times})" for name, times in self.solvers)
                ),
            ]
        )


def descend(
    targets: Any,
    start: Any = "collapsed",
    objective: str = "w1",
    *,
    radius: float | None = None,
    sigma: float | None = None,
    step: float | None = None,
    decay: float = 0.0,
    steps: int | None = None,
    transport: bool = False,
    rng: Seed = 0,
    progress: bool = False,
) -> Descent:
    """Iterate ν ← ν − αₜ·∇d(P, Q), with αₜ = step/(1 + t)^decay.

    `start` is (n, m), "collapsed" (all on the first target) or "random". `objective` is "w1" or an
    f-divergence. Under W₁ `step` defaults to n times the width, the most that Theorem 1 allows,
    and `transport` has POT evaluate even certified iterates. Under an f-divergence the default is
    a line search. Without `steps`, descent goes on until the value ceases to fall.
    """
    centres, mode = distinct_centres(targets, "targets"), mode_of(sigma, radius)
    if len(centres) > MAX_MODES:
        raise ValueError(f"there are {len(centres)} targets; the limit for descent is {MAX_MODES}")
    if isinstance(decay, bool) or not isinstance(decay, Real) or not 0 <= decay <= 1:
        raise ValueError(f"decay must be from 0 to 1, so that steps sum to infinity, not {decay!r}")
    generator = np.random.default_rng(rng)
    first = _first_centres(start, centres, mode.width, generator)
    room = MAX_STORED // centres.size - 1
    limit = min(_MOST_STEPS, room) if steps is None else whole_number(steps, "steps", 0)
    if limit > room:
        raise ValueError(f"the path would hold over {MAX_STORED:,} numbers; take fewer steps")
    step = None if step is None else positive(step, "step")
    if isinstance(objective, str) and objective.strip().lower() in ("w1", "wasserstein"):
        name, step = "w1", step or len(centres) * mode.width
        fall = _W1_FALL * step / len(centres) ** 2
        evaluate: Objective = Wasserstein(centres, mode, generator, transport=transport)
    elif mode.bounded:
        raise ValueError("an f-divergence has no useful gradient on uniform balls; give sigma")
    else:
        f = divergence_of(objective)
        name, fall = f.name, _F_FALL * float(f.scale)
        evaluate = FDivergence(f, centres, mode.width)
    if step is not None:
        iterates = scheduled(evaluate, first, step, float(decay))
    elif decay:
        raise ValueError("decay needs a step; without one an f-divergence uses a line search")
    else:
        iterates = searched(evaluate, first, mode.width)
    if steps is None:
        iterates = until_settled(iterates, fall, float(decay))
    path, values, solvers = _recorded(islice(iterates, limit + 1), steps, name, mode, progress)
    return Descent(name, frozen(centres), mode, path, values, solvers, len(path) <= limit)


def _first_centres(start: Any, targets: Floats, width: float, rng: "np.random.Generator") -> Floats:
    if not isinstance(start, str):
        first = matching_start(start, targets)
    elif start == "collapsed":
        first = np.tile(targets[0], (len(targets), 1))
    elif start == "random":
        first = enclosing_radius(targets, None) * uniform_in_ball(targets.shape, rng)
    else:
        raise ValueError(f"start must be centres, 'collapsed' or 'random', not {start!r}")
    _check_span(np.vstack([targets, first]), width, "shift the centres or widen the modes")
    coincident = (cdist(first, first) == 0).sum(axis=1, keepdims=True) > 1
    return first + coincident * _JITTER * width * uniform_in_ball(first.shape, rng)


def _check_span(centres: Floats, width: float, remedy: str) -> None:
    if not np.abs(centres).max() <= MAX_SPAN * width:
        raise ValueError(f"a centre is over {MAX_SPAN:g} widths from the origin; {remedy}")


def _recorded(
    iterates: Iterates, steps: int | None, name: str, mode: Mode, progress: bool
) -> tuple[Floats, Floats, tuple[tuple[str, int], ...]]:
    path: list[Floats] = []
    values, solvers = [], Counter[str]()
    with progress_bar(steps, "descent", shown=progress) as bar:
        for centres, (value, _, solver) in iterates:
            if not math.isfinite(value):
                remedy = "take a smaller step" if path else "start nearer the modes, or widen them"
                raise ValueError(f"{name!r} overflows after {len(path)} steps; {remedy}")
            _check_span(centres, mode.width, "take a smaller step")
            path.append(centres)
            values.append(value)
            solvers[solver] += 1
            bar.update()
    return frozen(path), frozen(values), tuple(solvers.items())
