"""E[√a·√b] for two quadratic forms of a random direction, by quadrature instead of sampling.

This is the whole sliced problem when the data is Gaussian, and most of it otherwise. It rests on
√x = ∫(1 − e^(−tx))·t^(−3/2) dt / (2√π): under the weight e^(−t·a) a Gaussian direction is
Gaussian still, with variances 1/(1 + 2tλ).
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analytic.arrays import Floats, chunks


@dataclass(frozen=True)
class RootRule:
    """√x ≈ Σ weight·(1 − e^(−rate·x)) + beyond, for x near 1: the trapezoid rule in log t."""

    rates: Floats
    weights: Floats
    beyond: float

    @classmethod
    def of(cls, step: float, low: float, high: float) -> "RootRule":
        rates = np.exp(np.arange(low, high, step))
        weights = step / (2 * np.sqrt(np.pi * rates))
        # Past either end the terms are a geometric series.
        rest = 1 / math.expm1(step / 2)
        beyond = weights[-1] * rest
        weights[0] *= 1 + rest
        return cls(rates, weights, beyond)

    def expect(self, squares: Floats) -> tuple[Floats, Floats]:
        """E√(Σ squaresᵢ·gᵢ²) for standard normal g, along the last axis, and its gradient."""
        total = np.maximum(squares.sum(axis=-1, keepdims=True), 1e-300)
        grown = (squares / total)[..., None] * (2 * self.rates)
        exponent = np.log1p(grown).sum(axis=-2) / -2
        value = self.beyond - np.expm1(exponent) @ self.weights
        pull = np.exp(exponent) * (self.weights * self.rates)
        gradient = (pull[..., None, :] / (1 + grown)).sum(axis=-1)
        return value * np.sqrt(total[..., 0]), gradient / np.sqrt(total)


# Relative errors are at most 1e-5 and 2e-11.
QUICK, FINE = RootRule.of(0.7, -8, 12), RootRule.of(0.35, -17, 25.5)


@dataclass(frozen=True)
class GaussianPart:
    """G(Θ) = E[√(ωᵀ·diag(variances)·ω)·|Θᵀω|], over unit directions."""

    variances: Floats
    rule: RootRule

    @cached_property
    def _tilts(self) -> tuple[Floats, Floats]:
        """The direction's variances under each weight, and that weight's signed share of G."""
        total, rule = self.variances.sum() or 1.0, self.rule
        grown = np.outer(2 * rule.rates, self.variances / total)
        shares = rule.weights * np.exp(np.log1p(grown).sum(axis=1) / -2)
        kept = shares > 1e-3 * rule.rates[0] ** 1.5
        shares = np.r_[rule.weights.sum() + rule.beyond, -shares[kept]]
        tilts = np.vstack([np.ones(len(self.variances)), 1 / (1 + grown[kept])])
        return tilts, shares * math.sqrt(self.variances.sum()) / len(self.variances)

    def __call__(self, theta: Floats) -> tuple[float, Floats]:
        """G and its gradient."""
        (tilts, shares), value, gradient = self._tilts, 0.0, np.zeros_like(theta)
        for part in chunks(len(shares), max(2**17 // theta.size, 1)):
            tilted = tilts[part, :, None] * theta
            squares, turns = np.linalg.eigh(theta.T @ tilted)
            roots, slopes = self.rule.expect(np.maximum(squares, 0))
            value += float(shares[part] @ roots)
            slopes *= 2 * shares[part, None]
            gradient += (tilted @ (turns * slopes[:, None] @ turns.mT)).sum(axis=0)
        return value, gradient
