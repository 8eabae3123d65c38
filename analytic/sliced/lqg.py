"""The unsliced linear-quadratic-Gaussian problem, whose optimum is r-PCA (Feizi et al.)."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from analytic.arrays import Floats
from analytic.inputs import real_array, require_finite, whole_number
from analytic.laws.sorting import format_precision
from analytic.text import line


@dataclass(frozen=True, eq=False)
class LqgOptimum:
    theta: Floats = field(repr=False)  # (d, rank)
    distance: float  # W₂, not sliced
    unique: bool  # whether no other ΘΘᵀ is as good

    @property
    def cost(self) -> float:
        return self.distance**2

    def to_dict(self) -> dict[str, Any]:
        figures = {"distance": self.distance, "cost": self.cost, "unique": self.unique}
        return {"theta": self.theta.tolist(), **figures}

    def __str__(self) -> str:
        generator = "Theta Z, d = {}, rank = {}".format(*self.theta.shape)
        return f"{line('generator', generator)}\n{line('distance W2', f'{self.distance:.10g}')}"


def lqg_optimum(covariance: Any, rank: int) -> LqgOptimum:
    """The Θ of shape (d, rank) that minimises W₂(N(0, covariance), ΘZ).

    Its columns are the leading eigenvectors times the roots of their eigenvalues, and W₂² is the
    sum of the other eigenvalues.

    Example:
        >>> lqg_optimum([[9, 0, 0], [0, 16, 0], [0, 0, 100]], rank=1).distance
        5.0
    """
    given, rank = real_array(covariance, "covariance"), whole_number(rank, "rank", 1)
    if given.ndim != 2 or given.shape[0] != given.shape[1]:
        raise ValueError(
            f"covariance has shape {given.shape}; pass a square matrix, such as numpy.cov(data.T)"
        )
    require_finite(given, "covariance")
    if rank > len(given):
        raise ValueError(f"rank must be from 1 to the {len(given)} dimensions, not {rank}")
    matrix = given.astype(np.float64)
    values, vectors = np.linalg.eigh((matrix + matrix.T) / 2)
    rounding = 16 * len(matrix) * max(format_precision(given), 2.0**-53) * np.abs(values).max()
    if np.abs(matrix - matrix.T).max() > rounding or values[0] < -rounding:
        raise ValueError(
            "covariance must be symmetric with no negative eigenvalue; for samples, pass "
            "numpy.cov(data.T)"
        )
    values = np.r_[np.maximum(values[::-1], 0), 0]
    theta = vectors[:, ::-1][:, :rank] * np.sqrt(values[:rank])
    theta.flags.writeable = False
    unique = values[rank] <= rounding or values[rank - 1] - values[rank] > rounding
    return LqgOptimum(theta, math.sqrt(values[rank:].sum()), bool(unique))
