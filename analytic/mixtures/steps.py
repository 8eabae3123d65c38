"""The two rules by which centres follow a gradient."""

from collections.abc import Callable, Iterator

import numpy as np

from analytic.arrays import Floats
from analytic.mixtures.transport import Evaluation

Objective = Callable[[Floats], Evaluation]
Iterates = Iterator[tuple[Floats, Evaluation]]

# In widths: the longest move of a line search, which is too short to jump a barrier, and the
# move below which it has converged.
_LONGEST, _SHORTEST = 0.5, 1e-6
_SUFFICIENT = 0.25


def scheduled(objective: Objective, centres: Floats, rates: Floats) -> Iterates:
    """ν ← ν − α·gradient, for each of the rates."""
    here = objective(centres)
    yield centres, here
    for rate in rates:
        centres = centres - rate * here.gradient
        here = objective(centres)
        yield centres, here


def searched(objective: Objective, centres: Floats, width: float) -> Iterates:
    """Steepest descent with backtracking, until no step lowers the value.

    Moves are measured in widths, not gradients, so a plateau is crossed instead of being mistaken
    for a trap.
    """
    here, move = objective(centres), _LONGEST
    yield centres, here
    while move > _SHORTEST and here.gradient.any():
        direction = here.gradient / np.abs(here.gradient).max()
        shift = direction * (move * width / np.linalg.norm(direction, axis=1).max())
        there = objective(centres - shift)
        if there.value < here.value - _SUFFICIENT * (here.gradient * shift).sum():
            centres, here, move = centres - shift, there, min(2 * move, _LONGEST)
            yield centres, here
        else:
            move /= 2
