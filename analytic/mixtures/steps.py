"""The two rules by which centres follow a gradient, and when to stop."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from itertools import count

import numpy as np
from scipy.spatial.distance import cdist

from analytic.arrays import Floats
from analytic.mixtures.transport import Evaluation, polar

Objective = Callable[[Floats], Evaluation]
State = tuple[Floats, Evaluation]
Iterates = Iterator[State]

# In widths: the longest move of a line search, which is too short to jump a barrier, and the
# move below which it has converged.
_LONGEST, _SHORTEST = 0.5, 1e-6
_SUFFICIENT, _GROWTH = 0.1, 1.3
# A centre whose move would change the value by less than this share has no usable gradient.
_NOISE = 1e-11
_PARTING = (0.3, 0.1)
_PATIENCE = 100


def scheduled(objective: Objective, centres: Floats, step: float, decay: float) -> Iterates:
    """ν ← ν − α·gradient, with α = step/(1 + t)^decay."""
    for t in count():
        here = objective(centres)
        yield centres, here
        centres = centres - step / (1 + t) ** decay * here.gradient


def searched(objective: Objective, centres: Floats, width: float) -> Iterates:
    """Short moves against the gradient that always lower the value, until none does.

    Each centre has its own length of move, which grows while its gradient keeps its direction.
    So a plateau or a narrow valley is crossed, and not mistaken for a trap.
    """
    state: State | None = (centres, objective(centres))
    while state:
        rest = yield from _downhill(objective, *state, width)
        state = _parted(objective, *rest, width)


def _parted(objective: Objective, centres: Floats, here: Evaluation, width: float) -> State | None:
    """Centres that nearly coincide can rest on a saddle. Spread them, if that lowers the value."""
    together = cdist(centres, centres) < _PARTING[0] * width
    offsets = centres - together @ centres / together.sum(axis=1, keepdims=True)
    if longest := polar(offsets)[0].max():
        for length in _PARTING:
            trial = centres + offsets * (length * width / longest)
            if (there := objective(trial)).value < here.value * (1 - _NOISE):
                return trial, there
    return None


def _downhill(
    objective: Objective, centres: Floats, here: Evaluation, width: float
) -> Generator[State, None, State]:
    moves = np.full(len(centres), _LONGEST)
    yield centres, here
    while True:
        slopes, directions = polar(here.gradient * width)
        lengths = np.where(slopes > _NOISE * here.value, moves, 0)
        if lengths.max() < _SHORTEST:
            return centres, here
        trial = centres - width * lengths[:, None] * directions
        there = objective(trial)
        turned = (polar(there.gradient)[1] * directions).sum(axis=1) < 0
        if there.value < here.value - _SUFFICIENT * (slopes @ lengths):
            moves = np.minimum(moves * np.where(turned, 0.5, _GROWTH), _LONGEST)
            centres, here = trial, there
            yield centres, here
        else:
            blamed = turned & (lengths > _SHORTEST)
            moves = np.where(blamed | ~blamed.any(), moves / 2, moves)


def until_settled(iterates: Iterates, fall: float, decay: float) -> Iterates:
    """Stop once many steps lower the best value by no more than `fall`, which decays as they do."""
    best: deque[float] = deque([np.inf], _PATIENCE + 1)
    for t, (centres, here) in enumerate(iterates):
        yield centres, here
        best.append(min(best[-1], here.value))
        if best[0] - best[-1] <= fall / (1 + t) ** decay:
            return
