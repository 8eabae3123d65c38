"""The optimum of θ1 + θ2·h(Z) as the reference."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from analytic import Fit, solve1d, wasserstein1d
from analytic.arrays import Floats
from analytic.laws.table import Table
from empirical.validation.references.reference import (
    Doubt,
    Matrices,
    Reference,
    caution,
    optimum_size,
)
from empirical.validation.samples import some_rows

# The other sign of θ2 is tied unless it loses by this many standard errors.
_CLEAR_LEAD = 3
_MOST_ROWS, _REDRAWN_ROWS = 100_000, 1024


class _Family:
    """A family's generators beside a sorted sample, each as the means of its quantile cells."""

    def __init__(self, law: Table, ordered: Floats) -> None:
        self.law, self.ordered, self.cells = law, ordered, law.cell_means(len(ordered))

    def distance(self, theta: Floats, q: int) -> float:
        row = theta[0] + theta[1] * (self.cells if theta[1] >= 0 else self.cells[::-1])
        return float(np.mean(np.abs(self.ordered - row) ** q) ** (1 / q))

    def rows(self, theta: Floats, count: int) -> Floats:
        """Evenly spaced quantiles, which keep point masses and have less noise than draws."""
        return (theta[0] + theta[1] * self.law.quantile((np.arange(count) + 0.5) / count))[:, None]


def against_line(
    matrices: Matrices, h: Any, q: int, tolerance: float, rng: np.random.Generator
) -> Reference:
    real = np.sort(matrices.real[:, 0])
    fake = np.sort(some_rows(matrices.fake, _MOST_ROWS, rng)[:, 0])
    best, scale = solve1d(real, h, q), matrices.scales.item()
    family, count = _Family(best.family.table, fake), optimum_size(len(matrices.fake), 1)

    def gap_to(fit: Fit) -> float:
        return family.distance(_theta(fit), q)

    own_sign = 1 if best.case == "I" else -1
    nearest, sign, doubt, lookalikes = best, own_sign, None, {}
    other, own = solve1d(real, h, q, sign=-own_sign), solve1d(fake, h, q)
    if family.law.asymmetry and own.theta2 * own_sign < 0 and gap_to(other) < gap_to(best):
        if not _is_tie(real, best, other, h, rng):
            lookalikes["sign"] = (
                f"theta2 has the wrong sign: the generator's is about {own.theta2 * scale:.4g}, "
                f"and the optimum's is {best.theta2 * scale:.4g}"
            )
        else:
            nearest, sign = other, -own_sign
            if other.distance > best.distance + tolerance:
                reason = "theta2 has the worse sign, but the data is too small to be sure of that"
                doubt = Doubt(reason, family.rows(_theta(best), count))
    if q == 1 and not nearest.unique:
        nearest = _nearest_of_equals(nearest, real, family)
    if not lookalikes and family.law.variance < math.inf:
        rival = solve1d(real, h, 3 - q)
        if gap_to(rival) < gap_to(nearest) / 2 and family.distance(_theta(rival), 1) < tolerance:
            hint = ", which is what a WGAN critic trains towards" if q == 2 else ""
            lookalikes["order"] = f"this is the q = {3 - q} optimum{hint}, not that for q = {q}"
    theta, n, size = _theta(nearest), len(real), min(len(real), _MOST_ROWS)

    def redraw(rng: np.random.Generator) -> tuple[Floats, Floats]:
        refit = solve1d(real[np.sort(rng.integers(n, size=size))], h, q, sign=sign)
        is_optimal = not nearest.unique and refit.score(real) <= nearest.distance + 1e-9
        error = 0 if is_optimal else caution(n) * math.sqrt(size / n) * (_theta(refit) - theta)
        return family.rows(theta, _REDRAWN_ROWS), family.rows(theta + error, _REDRAWN_ROWS)

    shown = _theta(best if doubt else nearest)
    theta1, theta2 = matrices.restored(shown[:1]).item(), float(shown[1] * scale)
    return Reference(
        kind="family",
        description=f"the least for h = {best.h}, at theta = ({theta1:.6g}, {theta2:.6g})",
        distance=wasserstein1d(real, matrices.fake[:, 0], q),
        floor=best.distance,
        rows=family.rows(theta, count),
        redraw=redraw,
        doubt=doubt,
        lookalikes=lookalikes,
        optimum={"h": best.h, "theta1": theta1, "theta2": theta2},
    )


def _theta(fit: Fit) -> Floats:
    return np.array([fit.theta1, fit.theta2])


def _is_tie(real: Floats, best: Fit, other: Fit, h: Any, rng: np.random.Generator) -> bool:
    """Whether sampling noise in the data could make up what the other sign loses."""
    n, size, sign = len(real), min(len(real), _MOST_ROWS), 1 if best.case == "I" else -1

    def lead(winner: Fit, loser: Fit) -> float:
        # As a share, since an outlier scales both distances and leaves the winner as it was.
        return (loser.distance - winner.distance) / (loser.distance + winner.distance + 1e-9)

    redrawn = (real[np.sort(rng.integers(n, size=size))] for _ in range(40))
    leads = [lead(*(solve1d(x, h, best.q, sign=s) for s in (sign, -sign))) for x in redrawn]
    return bool(lead(best, other) <= _CLEAR_LEAD * np.std(leads) * math.sqrt(size / n) + 1e-9)


def _nearest_of_equals(fit: Fit, real: Floats, family: _Family) -> Fit:
    """For q = 1 a whole set of θ can be optimal. Slide within it towards the generator."""
    from scipy.optimize import minimize

    def moved(theta: Floats) -> Fit:
        return replace(fit, theta1=float(theta[0]), theta2=float(theta[1]))

    def penalised(theta: Floats) -> float:
        return moved(theta).score(real) + 1e-3 * family.distance(theta, 1)

    simplex = _theta(fit) + 0.1 * np.array([[0, 0], [1, 0], [0, 1]])
    options = {"initial_simplex": simplex, "xatol": 1e-3, "fatol": 1e-7}
    nearest = moved(minimize(penalised, _theta(fit), method="Nelder-Mead", options=options).x)
    return nearest if nearest.score(real) <= fit.distance + 1e-5 else fit
