"""A Monte Carlo test of whether the data comes from the family θ1 + θ2·h(Z)."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from analytic.arrays import Floats, chunks
from analytic.laws.table import Table
from analytic.one_d.inference.evidence import COUNTS_HINT, Observations
from analytic.one_d.inference.grid import Grid, graded_ranks
from analytic.one_d.problem import Constraints

# From rows of order statistics, their grid, weights and the sign of θ2, to each row's least misfit.
Refit = Callable[[Floats, Grid, Floats, int], Floats]
_REFITTED_RANKS = 128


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
    refit: Refit | None = None,
) -> tuple[float, float]:
    """Two measures of misfit, neither of which depends on θ: samples of h(Z) give their exact law.

    The share of variance left unexplained looks mostly at the tails. The same share, with each
    quantile weighted by its precision, looks mostly at the bulk. The more extreme one decides.
    With free parameters in h, each simulation is fitted again by `refit`, and the law is close.
    """
    n, sample = observed.size, observed.sample
    if n is None:
        raise ValueError(f"the test needs equally weighted observations{COUNTS_HINT}")
    if n < 3:
        raise ValueError("the test needs at least three observations")
    edges = graded_ranks(n, _REFITTED_RANKS) if refit else graded_ranks(n)
    # One order statistic stands for each cell, in the data and in every simulation alike.
    ranks = (edges[:-1] + edges[1:] - 1) // 2
    fixed_a = constraints.fixed_a(sample)
    x = sample.quantile((ranks[None] + 0.5) / n) - (fixed_a or 0)
    grids = [Grid.between(edges / n, law, sign) for sign in constraints.signs]
    weights = [[grid.mass, _precisions(grid, n)] for grid in grids]
    measure = refit or (lambda rows, grid, w, _: _unexplained(rows, grid.h, w, fixed_a is None))

    def misfits(rows: Floats) -> Floats:
        """By sign, measure and row."""
        sides = zip(grids, weights, constraints.signs, strict=True)
        return np.array([[measure(rows, grid, w, sign) for w in ws] for grid, ws, sign in sides])

    own = misfits(x)
    sign, measures = constraints.signs[own[:, 0, 0].argmin()], [own.min(axis=0)]
    for part in chunks(simulations, 256 if refit else 40):
        shape = part.stop - part.start, len(ranks) + 1
        totals = rng.gamma(np.diff(np.r_[-1, ranks, n]), size=shape).cumsum(axis=1)
        levels = sign * totals[:, :-1] / totals[:, -1:]
        draws = sign * law.quantile(levels.ravel()).reshape(levels.shape)
        measures.append(misfits(draws).min(axis=0))
    # For the data and each simulation: how many are at least as extreme, by each measure.
    places = [len(m) - np.sort(m).searchsorted(m * (1 - 1e-9)) for m in np.hstack(measures)]
    scores = np.min(places, axis=0) + np.max(places, axis=0) / (simulations + 2)
    return float(measures[0][0, 0]), float(np.mean(scores <= scores[0]))


def _precisions(grid: Grid, n: int) -> Floats:
    """Weights that fall as the variance of each order statistic rises, bounded at atoms."""
    levels = grid.middles
    wobble = np.sqrt(levels * (1 - levels) / n)
    spread = np.interp(levels + wobble, levels, grid.h) - np.interp(levels - wobble, levels, grid.h)
    weights = grid.mass / (0.1 + spread / (grid.mass @ spread)) ** 2
    return weights / weights.sum()


def _unexplained(x: Floats, h: Floats, weights: Floats, centred: bool) -> Floats:
    """For each row, the share of its weighted mean square that the best b ≥ 0 leaves."""
    if centred:
        x, h = x - x[:, :1], h - weights @ h
        x -= (x @ weights)[:, None]
    b = np.maximum(x @ (weights * h), 0) / (weights @ h**2)
    total = x**2 @ weights
    return (x - b[:, None] * h) ** 2 @ weights / np.where(total > 0, total, 1)
