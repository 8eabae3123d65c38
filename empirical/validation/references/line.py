"""The optimum of θ1 + θ2·h(Z) as the reference."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from analytic import Fit, solve1d, wasserstein1d
from analytic.arrays import Floats
from empirical.validation.references.reference import (
    MOST_ROWS,
    Doubt,
    Matrices,
    Reference,
    even_rows,
    optimum_size,
    redrawing,
)
from empirical.validation.samples import some_rows

# The other sign of θ2 is tied unless it loses by this many standard errors.
_CLEAR_LEAD = 3
_TIE_REDRAWS = 40


class _Generated:
    """A sorted sample, to which fits are compared by the means of as many quantile cells."""

    def __init__(self, ordered: Floats) -> None:
        self.ordered = ordered
        self._cells: dict[str, Floats] = {}

    def distance(self, fit: Fit, q: int) -> float:
        if fit.formula not in self._cells:
            self._cells[fit.formula] = fit.family.table.cell_means(len(self.ordered))
        cells = self._cells[fit.formula]
        row = fit.theta1 + fit.theta2 * (cells if fit.theta2 >= 0 else cells[::-1])
        return float(np.mean(np.abs(self.ordered - row) ** q) ** (1 / q))


def against_line(
    matrices: Matrices, h: Any, q: int, tolerance: float, rng: np.random.Generator
) -> Reference:
    real = np.sort(matrices.real[:, 0])
    fake = _Generated(np.sort(some_rows(matrices.fake, MOST_ROWS, rng)[:, 0]))
    best, scale = solve1d(real, h, q), matrices.scales.item()
    law, count = best.family.table, optimum_size(len(matrices.fake), 1)

    own_sign = 1 if best.case == "I" else -1
    nearest, sign, doubt, lookalikes = best, own_sign, None, {}
    other, own = solve1d(real, h, q, sign=-own_sign), solve1d(fake.ordered, h, q)
    is_flipped = law.asymmetry and own.theta2 * own_sign < 0
    if is_flipped and fake.distance(other, q) < fake.distance(best, q):
        if not _is_tie(real, best, other, h, rng):
            lookalikes["sign"] = (
                f"theta2 has the wrong sign: the generator's is about {own.theta2 * scale:.4g}, "
                f"and the optimum's is {best.theta2 * scale:.4g}"
            )
        else:
            nearest, sign = other, -own_sign
            if other.distance > best.distance + tolerance:
                reason = "theta2 has the worse sign, but the data is too small to be sure of that"
                doubt = Doubt(reason, even_rows(best, count))
    if q == 1 and not nearest.unique:
        nearest = _nearest_of_equals(nearest, real, fake)
    if not lookalikes and law.variance < math.inf:
        rival = solve1d(real, h, 3 - q)
        is_nearer = fake.distance(rival, q) < fake.distance(nearest, q) / 2
        if is_nearer and fake.distance(rival, 1) < tolerance:
            hint = ", which is what a WGAN critic trains towards" if q == 2 else ""
            lookalikes["order"] = f"this is the q = {3 - q} optimum{hint}, not that for q = {q}"

    def refit(sample: Floats) -> Fit:
        fit = solve1d(sample, h, q, sign=sign)
        is_optimal = not nearest.unique and fit.score(real) <= nearest.distance + 1e-9
        return nearest if is_optimal else fit

    shown = best if doubt else nearest
    theta = {
        "theta1": matrices.restored(np.array([shown.theta1])).item(),
        "theta2": float(shown.theta2 * scale),
    }
    theta |= {name: value for name, value in shown.parameters.items() if name not in theta}
    values = ", ".join(f"{value:.6g}" for value in theta.values())
    return Reference(
        kind="family",
        description=f"the least for h = {best.h}, at theta = ({values})",
        distance=wasserstein1d(real, matrices.fake[:, 0], q),
        floor=best.distance,
        rows=even_rows(nearest, count),
        redraw=redrawing(real, nearest, refit),
        doubt=doubt,
        lookalikes=lookalikes,
        optimum={"h": best.h, **theta},
    )


def _theta(fit: Fit) -> Floats:
    return np.array([fit.theta1, fit.theta2])


def _is_tie(real: Floats, best: Fit, other: Fit, h: Any, rng: np.random.Generator) -> bool:
    """Whether sampling noise in the data could make up what the other sign loses."""
    n, size, sign = len(real), min(len(real), MOST_ROWS), 1 if best.case == "I" else -1

    def lead(winner: Fit, loser: Fit) -> float:
        # As a share, since an outlier scales both distances and leaves the winner as it was.
        return (loser.distance - winner.distance) / (loser.distance + winner.distance + 1e-9)

    redrawn = (real[np.sort(rng.integers(n, size=size))] for _ in range(_TIE_REDRAWS))
    leads = [lead(*(solve1d(x, h, best.q, sign=s) for s in (sign, -sign))) for x in redrawn]
    return bool(lead(best, other) <= _CLEAR_LEAD * np.std(leads) * math.sqrt(size / n) + 1e-9)


def _nearest_of_equals(fit: Fit, real: Floats, fake: _Generated) -> Fit:
    """For q = 1 a whole set of θ can be optimal. Slide within it towards the generator."""
    from scipy.optimize import minimize

    def moved(theta: Floats) -> Fit:
        return replace(fit, theta1=float(theta[0]), theta2=float(theta[1]))

    def penalised(theta: Floats) -> float:
        return moved(theta).score(real) + 1e-3 * fake.distance(moved(theta), 1)

    simplex = _theta(fit) + 0.1 * np.array([[0, 0], [1, 0], [0, 1]])
    options = {"initial_simplex": simplex, "xatol": 1e-3, "fatol": 1e-7}
    nearest = moved(minimize(penalised, _theta(fit), method="Nelder-Mead", options=options).x)
    return nearest if nearest.score(real) <= fit.distance + 1e-5 else fit
