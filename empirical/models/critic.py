"""A 1-D critic f against the optimal one.

E f(data) - E f(generated) = ∫ f'(x) D(x) dx, where D = F_generated - F_data. So among critics
with |f'| ≤ 1, the slope sign(D) is best, and it attains W_1 = ∫ |D| dx.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any

import numpy as np

from analytic.arrays import Floats
from analytic.inputs import require_finite, vector
from analytic.text import line
from empirical.models.calling import Caller, borrowed
from empirical.models.lipschitz import lipschitz_constant

_CELLS = 512
# How many standard errors below zero an estimate must be to show the opposite convention.
_BEYOND_NOISE = 3
# This many samples are scored twice, and must agree within this share of the scores' range.
_PROBED, _STEADY = 128, 1e-4


@dataclass(frozen=True, eq=False)
class CriticReport:
    """`slope` and `optimal_slope` belong to the points of `grid`.

    `agreement` is the share of ∫ |D| dx on which the slope has the optimal sign.
    """

    lipschitz: float
    estimate: float
    stderr: float
    w1: float
    agreement: float | None
    opposite_sign: bool
    grid: Floats = field(repr=False)
    slope: Floats = field(repr=False)
    optimal_slope: Floats = field(repr=False)

    @property
    def normalised_estimate(self) -> float:
        """The estimate of the critic rescaled to be 1-Lipschitz, which is at most W_1."""
        return self.estimate / self.lipschitz if self.lipschitz else 0.0

    @property
    def ratio(self) -> float | None:
        return self.estimate / self.w1 if self.w1 else None

    @property
    def normalised_ratio(self) -> float | None:
        return self.normalised_estimate / self.w1 if self.w1 else None

    def to_dict(self) -> dict[str, Any]:
        derived = ["normalised_estimate", "ratio", "normalised_ratio"]
        names = [each.name for each in fields(self)] + derived
        return {name: np.asarray(getattr(self, name)).tolist() for name in names}

    def __str__(self) -> str:
        def of_w1(share: float | None, words: str = "of W_1") -> str:
            return "" if share is None else f" ({share:.1%} {words})"

        lines = [
            line("Lipschitz constant", f"{self.lipschitz:.4g}"),
            line("exact W_1", f"{self.w1:.4g}"),
            line("critic's estimate", f"{self.estimate:.4g}{of_w1(self.ratio)}"),
            line(
                "  over Lipschitz", f"{self.normalised_estimate:.4g}{of_w1(self.normalised_ratio)}"
            ),
        ]
        if self.agreement is not None:
            lines.append(line("slope agreement", f"{self.agreement:.1%}"))
        if self.opposite_sign:
            lines.append(
                "The critic is higher on generated samples than on the data. If your loss uses "
                "that sign convention, pass its negative."
            )
        return "\n".join(lines)


def examine_critic(critic: Any, data: Any, generated: Any) -> CriticReport:
    """Compare a critic of 1-D samples, which should be high on the data, with the optimal one.

    The critic is anything that `draw` takes, and is left as it was found.
    """
    real, fake = _sorted_sample(data, "data"), _sorted_sample(generated, "generated")
    pooled = np.unique(np.concatenate([real, fake]))
    if len(pooled) < 2:
        raise ValueError("data and generated are all one value, so no slope can be measured")
    edges = _cell_edges(pooled)
    knots = np.union1d(pooled, edges)
    with borrowed(critic, "critic", seed=0) as caller:
        if caller.width_is_certain and caller.width != 1:
            raise ValueError(f"the critic takes {caller.width} numbers a sample; it must take one")
        evaluate = partial(_scores, caller)
        scores = evaluate(knots)
        _require_pointwise(evaluate, knots)
        lipschitz = lipschitz_constant(evaluate, knots, scores)

    on_real, on_fake = (scores[np.searchsorted(knots, sample)] for sample in (real, fake))
    estimate = float(on_real.mean() - on_fake.mean())
    stderr = math.sqrt(on_real.var() / len(real) + on_fake.var() / len(fake))
    at_edges = np.searchsorted(knots, edges)
    slope = np.diff(scores[at_edges]) / np.diff(edges)
    areas = (_cdf(fake, knots[:-1]) - _cdf(real, knots[:-1])) * np.diff(knots)
    rising, falling = (np.add.reduceat(np.maximum(a, 0), at_edges[:-1]) for a in (areas, -areas))
    w1 = float(rising.sum() + falling.sum())
    agreeing = float(rising[slope > 0].sum() + falling[slope < 0].sum())
    arrays = (edges[:-1] + np.diff(edges) / 2, slope, np.sign(rising - falling))
    for array in arrays:
        array.flags.writeable = False
    agreement = min(agreeing / w1, 1.0) if w1 else None
    opposite = w1 > 0 and estimate < -_BEYOND_NOISE * stderr and lipschitz > 0
    return CriticReport(lipschitz, estimate, stderr, w1, agreement, opposite, *arrays)


def _require_pointwise(evaluate: Callable[[Floats], Floats], knots: Floats) -> None:
    """A score that changes with the rest of its batch, or by chance, has no slope to measure."""
    batch = knots[np.linspace(0, len(knots) - 1, 2 * _PROBED).astype(int)]
    first, second = evaluate(batch), evaluate(np.minimum(batch, batch[_PROBED]))
    if np.abs(first - second)[:_PROBED].max() > _STEADY * np.ptp(first):
        raise ValueError(
            "the critic gives one sample different scores in different batches, as batch "
            "normalisation or dropout does in train mode; call its eval() before you wrap or "
            "export it"
        )


def _sorted_sample(data: Any, name: str) -> Floats:
    values = vector(data, name, "a critic is examined on 1-D samples only").astype(np.float64)
    require_finite(values, name)
    return np.sort(values)


def _cdf(ordered: Floats, points: Floats) -> Floats:
    return np.searchsorted(ordered, points, side="right") / len(ordered)


def _cell_edges(pooled: Floats) -> Floats:
    """Halfway between equal widths and equal masses, so that neither bulk nor tails are missed."""
    quantiles = np.quantile(pooled, np.linspace(0, 1, 33), method="nearest")
    position = np.linspace(0, 1, 33) + (quantiles - pooled[0]) / (pooled[-1] - pooled[0])
    return np.unique(np.interp(np.linspace(0, 2, _CELLS + 1), position, quantiles))


def _scores(caller: Caller, points: Floats) -> Floats:
    def rows(start: int, size: int) -> Floats:
        return points.take(np.arange(start, start + size), mode="wrap")[:, None]

    hint = "It must take a column of numbers"
    scores = np.concatenate(list(caller.batches(len(points), rows, hint)))
    if scores.shape[1] != 1:
        raise ValueError(
            f"the critic returns {scores.shape[1]} numbers a sample; it must return one"
        )
    if (bad := ~(np.abs(scores[:, 0].astype(np.float64)) <= 1e150)).any():
        where = int(bad.argmax())
        raise ValueError(
            f"the critic returns {scores[where, 0]} at {points[where]:g}; "
            "it must be finite over the range of the samples"
        )
    return scores[:, 0].astype(np.float64)
