"""The floor for every generator of bounded slope. In one dimension its optimum is a family's."""

from dataclasses import replace
from functools import partial

import numpy as np

from analytic import lipschitz_floor, solve_lipschitz, wasserstein1d
from empirical.validation.references.data import against_data
from empirical.validation.references.reference import (
    MOST_ROWS,
    Matrices,
    Reference,
    even_rows,
    optimum_size,
    redrawing,
)
from empirical.validation.samples import some_rows

_DIRECTIONS = 64


def against_lipschitz(
    matrices: Matrices, lipschitz: float, q: int, rng: np.random.Generator
) -> Reference:
    if matrices.d > 1:
        description = f"a lower bound for any generator of slope {lipschitz:g}"
        floor, reference = slope_floor(matrices, lipschitz, q, rng), against_data(matrices, q, rng)
        return replace(reference, kind="lipschitz", description=description, floor=floor)
    real, slope = np.sort(matrices.real[:, 0]), lipschitz / matrices.scales.item()
    solve = partial(solve_lipschitz, lipschitz=slope, q=q, progress=False)
    best = solve(real)
    return Reference(
        kind="lipschitz",
        description=f"the least for any generator of slope {lipschitz:g}",
        distance=wasserstein1d(real, matrices.fake[:, 0], q),
        floor=best.distance,
        rows=even_rows(best, optimum_size(len(matrices.fake), 1)),
        redraw=redrawing(real, best, solve),
        optimum={"lipschitz": lipschitz},
    )


def slope_floor(matrices: Matrices, lipschitz: float, q: int, rng: np.random.Generator) -> float:
    """Standardising a narrow column steepens a generator, so the least scale sets the bound."""
    rows, slope = some_rows(matrices.real, MOST_ROWS, rng), lipschitz / matrices.scales.min()
    return lipschitz_floor(rows, slope, q, n_projections=_DIRECTIONS, rng=rng).distance
