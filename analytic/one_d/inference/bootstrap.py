"""Intervals for q = 1, from a bootstrap of the quantile function on a grid of levels.

When the family is right the estimate is not asymptotically normal, and when it is wrong its
variance needs densities. Resampling serves both, and on a grid its cost does not grow with n.
"""

import numpy as np

from analytic.arrays import Floats, chunks
from analytic.laws.table import Table
from analytic.one_d.inference.evidence import Observations, Spread
from analytic.one_d.inference.grid import Grid, graded_levels

_CELLS = 128
_RESAMPLES = 999
# A larger sample is resampled as if it had this size, so that its noise still spans grid cells.
LARGEST_SIZE = 4096
_FURTHEST_SCORE = 2.6
_HALVINGS = 13


def absolute_spreads(
    observed: Observations,
    law: Table,
    optima: dict[int, Floats],
    lead: float,
    fixed_a: float | None,
    level: float,
    rng: np.random.Generator,
) -> dict[int, Spread]:
    """The spread for the first sign, and for the second unless its `lead` in W1 rules it out."""
    shrink = np.sqrt(min(1, LARGEST_SIZE / observed.effective_size))
    edges = graded_levels(_CELLS)
    grids = {sign: Grid.between(edges, law, sign) for sign in optima}
    middles = next(iter(grids.values())).middles
    # The first row is the sample itself.
    x = observed.sample.quantile(
        np.vstack([middles, resampled_levels(middles, observed, shrink, rng)])
    )
    tails, stretch = widened_tails(level, observed.effective_size)
    spreads: dict[int, Spread] = {}
    distances = []
    for sign, optimum in optima.items():
        a, b = optimum * [1, sign]
        distances.append(grids[sign].distances(x, np.full(len(x), a), np.full(len(x), b)))
        if spreads:
            change = (distances[1] - distances[0])[1:] - (distances[1] - distances[0])[0]
            if lead + stretch * shrink * np.quantile(change, tails[0]) > 0:
                break
        parts = [_solve(grids[sign], x[part], b, fixed_a) for part in chunks(len(x), 100)]
        solved = np.hstack(parts) * [[1], [sign]]
        moves = shrink * (solved[:, 1:] - solved[:, :1])
        ends = optimum + stretch * np.quantile(moves, tails, axis=1, method="weibull")
        spreads[sign] = Spread(moves.std(axis=1, ddof=1), *ends)
    return spreads


def widened_tails(level: float, size: float) -> tuple[Floats, float]:
    """Hesterberg's expanded percentiles: for a bootstrap, what Student's t is for a mean.

    Those too far out for the resamples are reached by stretching the furthest that they resolve.
    """
    from scipy.special import ndtr, stdtrit

    score = -np.sqrt(size / (size - 1)) * stdtrit(size - 1, (1 - level) / 2)
    resolved = min(score, _FURTHEST_SCORE)
    return ndtr([-resolved, resolved]), max(score / _FURTHEST_SCORE, 1)


def resampled_levels(
    levels: Floats, observed: Observations, shrink: float, rng: np.random.Generator
) -> Floats:
    """Where these levels of a resample lie in the sample: a Dirichlet process."""
    edges = np.r_[0, levels, 1]
    squares = np.interp(
        edges, np.r_[0, observed.mass.cumsum()], np.r_[0, observed.squares.cumsum()]
    )
    scale = np.maximum(np.diff(squares) / np.diff(edges), 1e-12) / shrink**2
    totals = rng.gamma(np.diff(edges) / scale, scale, (_RESAMPLES, len(scale))).cumsum(axis=1)
    return totals[:, :-1] / totals[:, -1:]


def _solve(grid: Grid, x: Floats, guess: float, fixed_a: float | None) -> Floats:
    """The best (a, b) for each row, by bisection on W1's slope in log b."""
    centre = x[:, _CELLS // 2] if fixed_a is None else np.full(len(x), fixed_a)
    # No optimum is more than twice as spread out as the data.
    high = (
        2
        * grid.distances(x, centre, 0 * centre)
        / (np.abs(grid.h - grid.h[_CELLS // 2]) @ grid.mass)
    )
    low = smallest = np.minimum(high, guess or np.inf) / 100
    for _ in range(_HALVINGS):
        b = np.sqrt(low * high)
        _, slope = grid.best_locations(x, b, fixed_a)
        low, high = np.where(slope < 0, b, low), np.where(slope < 0, high, b)
    b = np.where(low > smallest, np.sqrt(low * high), 0)
    return np.array([grid.best_locations(x, b, fixed_a)[0], b])
