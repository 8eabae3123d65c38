"""A Monte Carlo test of whether the data comes from the family θ1 + θ2·h(Z)."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from analytic.arrays import Floats, chunks
from analytic.laws.table import Table
from analytic.one_d.inference.evidence import Observations
from analytic.one_d.inference.grid import Grid, graded_levels
from analytic.one_d.problem import Constraints

_MOST_RANKS = 400


@dataclass(frozen=True)
class GoodnessOfFit:
    """A small `pvalue` says that no generator of the family made the data.

    `statistic` is the share of variance that the best of them leaves unexplained.
    """

    statistic: Any
    pvalue: Any
    simulations: int

    def to_dict(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in asdict(self).items()}


def statistic_and_pvalue(
    observed: Observations,
    law: Table,
    constraints: Constraints,
    simulations: int,
    rng: np.random.Generator,
) -> tuple[float, float]:
    """The statistic does not depend on θ, so samples of h(Z) itself give its exact null law."""
    n, sample = observed.size, observed.sample
    if n is None:
        raise ValueError(
            "the test needs equally weighted observations; pass counts=True if the weights count them"
        )
    if n < 3:
        raise ValueError("the test needs at least three observations")
    edges = (
        np.arange(n + 1) if n <= _MOST_RANKS else np.unique(np.rint(n * graded_levels(_MOST_RANKS)))
    )
    # One order statistic stands for each cell, in the data and in every simulation alike.
    ranks = (edges[:-1] + edges[1:] - 1) // 2
    fixed_a = constraints.fixed_a(sample)
    x = sample.quantile((ranks + 0.5) / n) - (fixed_a or 0)
    grids = {sign: Grid.between(edges / n, law, sign) for sign in constraints.signs}
    centred = fixed_a is None
    statistics = {sign: _unexplained(x[None], grid, centred)[0] for sign, grid in grids.items()}
    sign = min(statistics, key=statistics.__getitem__)
    as_extreme = 0
    for part in chunks(simulations, 1000):
        spacings = rng.gamma(
            np.diff(np.r_[-1, ranks, n]), size=(part.stop - part.start, len(ranks) + 1)
        )
        totals = spacings.cumsum(axis=1)
        levels = sign * totals[:, :-1] / totals[:, -1:]
        draws = sign * law.quantile(levels.ravel()).reshape(levels.shape)
        simulated = np.min([_unexplained(draws, grid, centred) for grid in grids.values()], axis=0)
        as_extreme += int(np.count_nonzero(simulated >= statistics[sign] * (1 - 1e-9)))
    return float(statistics[sign]), (1 + as_extreme) / (1 + simulations)


def _unexplained(x: Floats, grid: Grid, centred: bool) -> Floats:
    """For each row, the share of its mean square that the best b ≥ 0 leaves."""
    h = grid.h - grid.mass @ grid.h if centred else grid.h
    if centred:
        x = x - x[:, :1]
        x -= (x @ grid.mass)[:, None]
    b = np.maximum(x @ (grid.mass * h), 0) / (grid.mass @ h**2)
    total = x**2 @ grid.mass
    return (x - b[:, None] * h) ** 2 @ grid.mass / np.where(total > 0, total, 1)
