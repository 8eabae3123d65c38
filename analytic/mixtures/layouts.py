"""The standard arrangements of modes in the plane, and samples from a Gaussian mixture."""

from typing import Any

import numpy as np

from analytic.arrays import Floats, Seed
from analytic.inputs import checked_weights, whole_number
from analytic.mixtures.centres import points, positive


def ring(n: int, radius: float = 1.0) -> Floats:
    """n distinct centres, evenly spaced on a circle about the origin. Shape (n, 2)."""
    angles = np.linspace(0, 2 * np.pi, whole_number(n, "n", 1), endpoint=False)
    return positive(radius, "radius") * np.column_stack([np.cos(angles), np.sin(angles)])


def grid(side: int, spacing: float = 1.0) -> Floats:
    """A square lattice about the origin. Shape (side², 2)."""
    steps = np.arange(whole_number(side, "side", 1)) - (side - 1) / 2
    lattice = np.stack(np.meshgrid(steps, steps, indexing="ij"), axis=-1)
    return positive(spacing, "spacing") * lattice.reshape(-1, 2)


def cross(spacing: float = 1.0) -> Floats:
    """The five centres of Li, Zhang and Farnia: the origin first, then its neighbours."""
    return positive(spacing, "spacing") * np.array([[0.0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])


def sample_mixture(
    centres: Any, sigma: float, n: int, rng: Seed = None, weights: Any = None
) -> Floats:
    """n independent draws from Σ wᵢ·N(centreᵢ, σ²I), of shape (n, m). Weights default to equal."""
    means, sigma, n = points(centres, "centres"), positive(sigma, "sigma"), whole_number(n, "n", 1)
    shares = checked_weights(weights, len(means))
    if shares is not None:
        shares = shares.astype(np.float64) / shares.max()
        shares /= shares.sum()
    generator = np.random.default_rng(rng)
    chosen = generator.choice(len(means), size=n, p=shares)
    return means[chosen] + sigma * generator.standard_normal((n, means.shape[1]))
