"""The Fréchet distance: the squared W₂ between the normal laws fitted to two samples.

It is |μ₁ − μ₂|² + tr Σ₁ + tr Σ₂ − 2 Σ sᵢ, where the sᵢ are the singular values of F₁ᵀF₂ for any
factors with FFᵀ = Σ. So no square root of a matrix is needed, and nothing can be complex.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from analytic.arrays import EPS, Floats, Numbers, chunks
from analytic.files.moments import read_samples_or_moments
from analytic.inputs import matched, real_array, require_finite, sample_matrix

MOST_COLUMNS = 16_384  # of a covariance, which then takes 2 GiB
_CHUNK_VALUES = 2**22
# The squares of the sᵢ come several times sooner than they do, which matters from this width on.
_WIDE = 256
# They are used if rounding each by ε times the largest would cost less than this share of the
# distance. Pivoting grades the matrix, and the true loss was then under 1e-8 in every trial.
_ACCURACY = 1e-4
_PANEL = 16  # columns that LAPACK reduces at once. With no room for a panel it is far slower.
_ROUNDING = 1e-4  # how far a stored covariance may be from being one, as a share of its size


@dataclass(frozen=True, eq=False)
class Normal:
    """A normal law, fitted to `rows` unless it was given by its moments."""

    mean: Floats
    rows: Numbers | None = None
    given: Floats | None = None

    @classmethod
    def of(cls, source: Any, name: str) -> "Normal":
        """From samples, from `mu` and `sigma` in a pair or a mapping, or from a file of either."""
        if isinstance(source, Normal):
            return source
        if isinstance(source, str | os.PathLike):
            source = read_samples_or_moments(source)
        if isinstance(source, Mapping) and {"mu", "sigma"} <= {*source}:
            source = source["mu"], source["sigma"]
        if isinstance(source, tuple) and [*map(np.ndim, source[:3])] == [1, 2]:
            return cls._from_moments(source[0], source[1], name)
        rows = sample_matrix(source, name)
        require_finite(rows, name)
        if len(rows) < 2:
            raise ValueError(f"{name} has one row, and a covariance needs two or more")
        if min(rows.shape) > MOST_COLUMNS:
            raise ValueError(f"{name} has {rows.shape[1]} columns; the limit is {MOST_COLUMNS}")
        return cls(rows.mean(axis=0, dtype=np.float64), rows)

    @classmethod
    def _from_moments(cls, mu: Any, sigma: Any, name: str) -> "Normal":
        mean, matrix = (real_array(x, name).astype(np.float64, copy=False) for x in (mu, sigma))
        if matrix.shape != 2 * mean.shape:
            raise ValueError(f"{name} has mu of shape {mean.shape} and sigma of {matrix.shape}")
        require_finite(mean, f"mu of {name}")
        require_finite(matrix, f"sigma of {name}")
        probe = np.cos(np.arange(len(mean)))
        if np.abs(matrix @ probe - probe @ matrix).max() > _ROUNDING * matrix.trace():
            raise ValueError(f"sigma of {name} is no covariance; pass numpy.cov(features.T)")
        return cls(mean, given=matrix)

    @property
    def is_wide(self) -> bool:
        return self.rows is not None and len(self.rows) <= len(self.mean)

    @cached_property
    def covariance(self) -> Floats:
        if self.rows is None:
            assert self.given is not None
            return self.given
        from scipy.linalg.blas import dsyrk

        n, d = self.rows.shape
        upper = np.zeros((d, d), order="F")
        for part in chunks(n, max(_CHUNK_VALUES // d, 1)):
            upper = dsyrk(1 / (n - 1), (self.rows[part] - self.mean).T, 1, upper, overwrite_c=True)
        return upper + np.triu(upper, 1).T

    @cached_property
    def factor(self) -> Floats:
        """F, of shape (d, rank): the centred rows if they are few, or else by pivoted Cholesky."""
        if self.rows is not None and self.is_wide:
            return (self.rows - self.mean).T / np.sqrt(len(self.rows) - 1)
        from scipy.linalg.lapack import dpstrf

        # Columns are brought to one scale, so that a narrow one is not taken for rounding.
        scales = np.sqrt(np.abs(self.covariance.diagonal()))
        scales[scales == 0] = 1
        lower, pivots, rank, _ = dpstrf(self.covariance / scales / scales[:, None], lower=True)
        factor = scales[:, None] * np.tril(lower)[pivots.argsort(), :rank]
        trace = self.covariance.trace()
        if self.rows is None and abs(np.vdot(factor, factor) - trace) > _ROUNDING * trace:
            return _clipped_factor(self.covariance)
        return factor


def frechet_distance(x: Any, y: Any) -> float:
    """The squared W₂ between the normal laws fitted to two samples, as FID is.

    Covariances divide by n − 1 and may be singular. The result is never negative or complex.

    Args:
        x, y: Samples of shape (n, d); `mu` and `sigma` as a pair or in a mapping; or a file that
            holds either, such as the .npz of an FID tool.

    Returns:
        The distance, in the squared units of the samples.

    Example:
        >>> round(frechet_distance(([0, 0], np.eye(2)), ([3, 0], 4 * np.eye(2))), 12)
        11.0
    """
    first, second = Normal.of(x, "x"), Normal.of(matched(y, x), "y")
    if len(first.mean) != len(second.mean):
        raise ValueError(
            f"the two sides have {len(first.mean)} and {len(second.mean)} columns; pass features "
            "from one encoder"
        )
    shift = float(np.square(first.mean - second.mean).sum())
    if len(first.mean) >= _WIDE and not (first.is_wide or second.is_wide):
        quick = _by_eigenvalues(first.covariance, second.covariance, shift)
        if quick is not None:
            return quick
    f, g = first.factor, second.factor
    singular = np.linalg.svd(f.T @ g, compute_uv=False)
    return shift + max(float(np.square(f).sum() + np.square(g).sum() - 2 * singular.sum()), 0.0)


def _by_eigenvalues(first: Floats, second: Floats, shift: float) -> float | None:
    """From those of LᵀΣ₂L, with LLᵀ = Σ₁. None where that fails, or would be too coarse."""
    from scipy.linalg import lapack

    traces = float(first.trace() + second.trace())
    if not traces > 0:
        return None
    lower, pivots, _, failed = lapack.dpstrf(first.T / traces, lower=True, overwrite_a=True)
    if failed:
        return None
    ordered = second[pivots - 1].take(pivots - 1, axis=1).T / traces
    product, _ = lapack.dsygst(ordered, lower, itype=2, lower=True, overwrite_a=True)
    work = (_PANEL + 2) * len(product)
    squares, _, failed = lapack.dsyev(product, False, True, lwork=work, overwrite_a=True)
    if failed or squares[0] <= 0:
        return None
    roots = np.sqrt(squares)
    distance = shift + traces * max(1 - 2 * float(roots.sum()), 0.0)
    error = traces * EPS * squares[-1] * np.linalg.norm(1 / roots)
    return distance if error <= _ACCURACY * distance else None


def _clipped_factor(covariance: Floats) -> Floats:
    """For a singular covariance that rounding has left slightly indefinite."""
    values, vectors = np.linalg.eigh(covariance)
    if values[0] < -_ROUNDING * values[-1]:
        raise ValueError("sigma has a negative eigenvalue; pass numpy.cov(features.T)")
    return vectors * np.sqrt(np.maximum(values, 0))
