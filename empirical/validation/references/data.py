"""The data as its own reference. The floor is the distance between two real samples."""

import math

import numpy as np

from analytic.arrays import Floats, map_on_threads
from analytic.distances.coupling import even_distance, even_pieces
from analytic.distances.directions import even_blocks
from analytic.distances.sliced import sliced_wasserstein
from empirical.validation.references.reference import MOST_ROWS, Matrices, Reference
from empirical.validation.samples import some_rows

# Over all directions together, and fewer where so many rows make each one precise.
_REDRAWS, _REDRAWN_ROWS = 64, 10**6


def against_data(matrices: Matrices, q: int, rng: np.random.Generator) -> Reference:
    real = some_rows(matrices.real, MOST_ROWS, rng)
    n, m, directions = (
        len(real),
        min(len(matrices.fake), MOST_ROWS),
        even_directions(matrices.d, rng),
    )
    redraws = math.ceil(min(_REDRAWS, _REDRAWN_ROWS / n) / len(directions))
    pieces, seeds = list(even_pieces(n, m)), rng.spawn(len(directions))

    def cost(index: int) -> float:
        ordered = np.sort(real @ directions[index])
        first, second = (
            np.sort(seeds[index].integers(n, size=(redraws, k), dtype=np.int32)) for k in (n, m)
        )
        return float(np.mean(even_distance(ordered[first], ordered[second], pieces, q) ** q))

    floor = float(np.mean(map_on_threads(cost, range(len(directions)))) ** (1 / q))
    distance = sliced_wasserstein(matrices.real, matrices.fake, q, rng=rng).distance
    return Reference("noise", f"sampling noise between {n} and {m} real samples", distance, floor)


def even_directions(d: int, rng: np.random.Generator) -> Floats:
    """Whole orthogonal frames where they fit, since they measure a shift exactly."""
    if d <= 3:
        return even_blocks(1, (1, 16, 32)[d - 1], d, rng)
    return even_blocks(math.ceil(32 / d), min(d, 64), d, rng)
