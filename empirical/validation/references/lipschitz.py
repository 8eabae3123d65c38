"""The floor for every generator of bounded slope. In one dimension its optimum is a family's."""

import math
from dataclasses import replace

import numpy as np

from analytic import lipschitz_floor, solve_lipschitz, wasserstein1d
from analytic.arrays import Floats
from empirical.validation.references.data import against_data
from empirical.validation.references.reference import Matrices, Reference, caution, optimum_size
from empirical.validation.samples import some_rows

_MOST_ROWS, _REDRAWN_ROWS = 100_000, 1024


def against_lipschitz(
    matrices: Matrices, lipschitz: float, q: int, rng: np.random.Generator
) -> Reference:
    description = f"the least for any generator of slope {lipschitz:g}"
    if matrices.d > 1:
        floor = slope_floor(matrices, lipschitz, q, rng)
        reference = against_data(matrices, q, rng)
        description = f"a lower bound for any generator of slope {lipschitz:g}"
        return replace(reference, kind="lipschitz", description=description, floor=floor)
    real, slope = np.sort(matrices.real[:, 0]), lipschitz / matrices.scales.item()
    best, n = solve_lipschitz(real, slope, q, progress=False), len(real)

    def levels(count: int) -> Floats:
        return (np.arange(count)[:, None] + 0.5) / count

    def redraw(rng: np.random.Generator) -> tuple[Floats, Floats]:
        size, rows = min(n, _MOST_ROWS), best.ppf(levels(_REDRAWN_ROWS))
        refit = solve_lipschitz(real[np.sort(rng.integers(n, size=size))], slope, q, progress=False)
        error = refit.ppf(levels(_REDRAWN_ROWS)) - rows
        return rows, rows + caution(n) * math.sqrt(size / n) * error

    return Reference(
        kind="lipschitz",
        description=description,
        distance=wasserstein1d(real, matrices.fake[:, 0], q),
        floor=best.distance,
        rows=best.ppf(levels(optimum_size(len(matrices.fake), 1))),
        redraw=redraw,
        optimum={"lipschitz": lipschitz},
    )


def slope_floor(matrices: Matrices, lipschitz: float, q: int, rng: np.random.Generator) -> float:
    """Standardising a narrow column steepens a generator, so the least scale sets the bound."""
    rows = some_rows(matrices.real, _MOST_ROWS, rng)
    return lipschitz_floor(rows, lipschitz / matrices.scales.min(), q, rng=rng).distance
