"""The optimum of θ1 + θ2·h(Z) as the reference."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from analytic import Fit, solve1d, wasserstein1d
from analytic.arrays import Floats
from analytic.distances.coupling import even_pieces
from analytic.laws.table import Table
from analytic.progress import progress_bar
from empirical.validation.references.contrast import (
    ABSOLUTE,
    DISTANCE,
    REPLICATES,
    Doubt,
    Reference,
    caution,
    contrast,
    rooted,
)
from empirical.validation.samples import Samples, some_rows

# The other sign of θ2 is tied unless it loses by this many standard errors.
_CLEAR_LEAD = 3


class _Family:
    """Generators of one family, each as the means of its m quantile cells."""

    def __init__(self, law: Table, m: int, q: int) -> None:
        self.law, self.m, self.q = law, m, q
        self.cells = law.cell_means(m)

    def row(self, theta: Floats) -> Floats:
        return theta[0] + theta[1] * (self.cells if theta[1] >= 0 else self.cells[::-1])

    def versus(self, ordered: Floats, theta: Floats) -> Floats:
        return rooted(
            contrast(ordered, self.row(theta), even_pieces(self.m, self.m), self.q), self.q
        )

    def draw(self, theta: Floats, rng: np.random.Generator) -> Floats:
        values = theta[0] + theta[1] * self.law.quantile(np.sort(rng.random(self.m)))
        return values if theta[1] >= 0 else values[::-1]


def against_line(
    samples: Samples,
    h: Any,
    q: int,
    tolerance: float,
    most: int,
    rng: np.random.Generator,
    *,
    progress: bool,
) -> Reference:
    real, fake = np.sort(samples.real[:, 0]), np.sort(some_rows(samples.fake, most, rng)[:, 0])
    best = solve1d(real, h, q)
    family, n = _Family(best.family.table, len(fake), q), len(real)

    def gap_to(fit: Fit) -> float:
        return float(family.versus(fake, _theta(fit))[DISTANCE])

    own_sign = 1 if best.case == "I" else -1
    nearest, sign, doubt, lookalikes = best, own_sign, None, {}
    other, own = solve1d(real, h, q, sign=-own_sign), solve1d(fake, h, q)
    if family.law.asymmetry and own.theta2 * own_sign < 0 and gap_to(other) < gap_to(best):
        if not _is_tie(real, best, other, h, most, rng):
            lookalikes["sign"] = (
                f"theta2 has the wrong sign: the generator's is about "
                f"{own.theta2 * samples.scales.item():.4g}, and the optimum's is "
                f"{best.theta2 * samples.scales.item():.4g}"
            )
        else:
            nearest, sign = other, -own_sign
            if other.distance > best.distance + tolerance:
                reason = "theta2 has the worse sign, but the data is too small to be sure of that"
                doubt = Doubt(reason, family.versus(fake, _theta(best)))
    if q == 1 and not nearest.unique:
        nearest = _nearest_of_equals(nearest, real, fake, family)
    if not lookalikes and family.law.variance < math.inf:
        rival = solve1d(real, h, 3 - q)
        apart = family.versus(fake, _theta(rival))
        if apart[DISTANCE] < gap_to(nearest) / 2 and apart[ABSOLUTE] < tolerance:
            hint = ", which is what a WGAN critic trains towards" * (q == 2)
            lookalikes["order"] = f"this is the q = {3 - q} optimum{hint}, not that for q = {q}"
    theta = _theta(nearest)

    def simulate() -> Floats:
        contrasts, size = [], min(n, most)
        with progress_bar(REPLICATES, "the data's own noise", shown=progress) as bar:
            for _ in range(REPLICATES):
                redrawn = real[np.sort(rng.integers(n, size=size))]
                refit = solve1d(redrawn, h, q, sign=sign)
                is_optimal = not nearest.unique and refit.score(real) <= nearest.distance + 1e-9
                error = caution(n) * (_theta(refit) - theta) * (not is_optimal)
                moved = theta + error * rng.choice([-1, 1]) * math.sqrt(size / n)
                contrasts.append(family.versus(family.draw(moved, rng), theta))
                bar.update()
        return np.array(contrasts)

    shown = _theta(best if doubt else nearest)
    theta1, theta2 = samples.restored(shown[:1]).item(), shown[1] * samples.scales.item()
    return Reference(
        kind="family",
        description=f"the least for h = {best.h}, at theta = ({theta1:.6g}, {theta2:.6g})",
        distance=wasserstein1d(real, samples.fake[:, 0], q),
        floor=best.distance,
        observed=family.versus(fake, theta),
        sampling=np.array(
            [family.versus(family.draw(theta, rng), theta) for _ in range(REPLICATES)]
        ),
        simulate=simulate,
        margins=(family.m**-0.5, (1 / n + 1 / family.m) ** 0.5),
        rows=nearest.sample(max(family.m, min(n, most)), rng)[:, None],
        doubt=doubt,
        lookalikes=lookalikes,
        optimum={"h": best.h, "theta1": theta1, "theta2": float(theta2)},
    )


def _theta(fit: Fit) -> Floats:
    return np.array([fit.theta1, fit.theta2])


def _is_tie(
    real: Floats, best: Fit, other: Fit, h: Any, most: int, rng: np.random.Generator
) -> bool:
    """Whether sampling noise in the data could make up what the other sign loses."""
    n, size, sign = len(real), min(len(real), most), 1 if best.case == "I" else -1

    def lead(winner: Fit, loser: Fit) -> float:
        # As a share, since an outlier scales both distances and leaves the winner as it was.
        return (loser.distance - winner.distance) / (loser.distance + winner.distance + 1e-9)

    redrawn = (real[np.sort(rng.integers(n, size=size))] for _ in range(40))
    leads = [lead(*(solve1d(x, h, best.q, sign=s) for s in (sign, -sign))) for x in redrawn]
    return bool(lead(best, other) <= _CLEAR_LEAD * np.std(leads) * math.sqrt(size / n) + 1e-9)


def _nearest_of_equals(fit: Fit, real: Floats, fake: Floats, family: _Family) -> Fit:
    """For q = 1 a whole set of θ can be optimal. Slide within it towards the generator."""
    from scipy.optimize import minimize

    def moved(theta: Floats) -> Fit:
        return replace(fit, theta1=float(theta[0]), theta2=float(theta[1]))

    def penalised(theta: Floats) -> float:
        return moved(theta).score(real) + 1e-3 * family.versus(fake, theta)[DISTANCE]

    simplex = _theta(fit) + 0.1 * np.array([[0, 0], [1, 0], [0, 1]])
    options = {"initial_simplex": simplex, "xatol": 1e-3, "fatol": 1e-7}
    nearest = moved(minimize(penalised, _theta(fit), method="Nelder-Mead", options=options).x)
    return nearest if nearest.score(real) <= fit.distance + 1e-5 else fit
