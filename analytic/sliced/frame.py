"""The data in its principal axes, where its covariance is diagonal."""

import math
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np

from analytic.arrays import EPS, Floats, one_blas_thread
from analytic.distances.cloud import Cloud
from analytic.distances.dask_cloud import DaskCloud

# The eigenproblem of this size takes several gigabytes.
MOST_AXES = 16_384
_THREADED_FROM = 2**32


@dataclass(frozen=True)
class Frame:
    """p orthonormal axes whose span holds the centred data. A coordinate of 1 is `unit` long.

    The unit gives the p coordinates a mean variance of 1, unless the data is one point.
    """

    axes: Floats  # (d, p)
    variances: Floats  # (p,), largest first
    unit: float
    mean: Floats  # (d,)
    scales: Floats  # (d,): what each column was divided by
    cloud: Cloud | DaskCloud
    to_cloud: Floats  # takes rows of p coordinates to directions for `cloud`

    @property
    def p(self) -> int:
        return len(self.variances)

    @property
    def d(self) -> int:
        return len(self.mean)

    @property
    def sigma(self) -> float:
        """The root of E|X − E X|²/d."""
        return self.unit * math.sqrt(self.variances.sum() / self.d)

    def coordinates(self, theta: Floats) -> Floats:
        return self.axes.T @ (theta / self.scales[:, None]) / self.unit

    def generator(self, coordinates: Floats) -> Floats:
        return self.axes @ coordinates * self.unit * self.scales[:, None]


def principal_frame(cloud: Cloud | DaskCloud, spare: Floats, *, standardise: bool = False) -> Frame:
    """With fewer rows than columns, the axes span just the rows and the columns of `spare`."""
    needed = min(cloud.d, cloud.n + spare.shape[1])
    if needed > MOST_AXES:
        raise ValueError(
            f"the data has {cloud.n} rows of {cloud.d} columns, and the smaller number may be at "
            f"most {MOST_AXES}; use fewer rows or columns"
        )
    mean, scales, unit = cloud.centre, np.ones(cloud.d), cloud.unit
    if standardise:
        spreads = cloud.deviations()
        scales, unit = np.where(spreads > 0, spreads, 1), 1.0
    factors, span = 1 / (scales * unit), None
    if needed < cloud.d:
        rows = np.vstack([block * factors for _, block in cloud.blocks()] + [spare.T / scales])
        span, triangle = np.linalg.qr(rows.T)
        cloud = Cloud(triangle[:, : cloud.n].T.copy(), np.zeros(needed), 1.0)
        factors = np.ones(needed)
    with nullcontext() if cloud.n * cloud.d**2 > _THREADED_FROM else one_blas_thread():
        variances, axes = _eigenpairs(cloud.covariance(factors))
    spread = math.sqrt(variances.mean()) or 1.0
    to_cloud = axes.T * (factors / spread)
    axes = axes if span is None else span @ axes
    return Frame(axes, variances / spread**2, unit * spread, mean, scales, cloud, to_cloud)


def _eigenpairs(covariance: Floats) -> tuple[Floats, Floats]:
    """Largest first. Constant columns come last and unmixed, so that a fit leaves them constant."""
    varying = covariance.diagonal() > 0
    count, size = int(varying.sum()), len(varying)
    variances, axes = np.zeros(size), np.zeros((size, size))
    values, vectors = np.linalg.eigh(covariance[np.ix_(varying, varying)])
    # With their signs fixed, the order of the columns does not change the directions drawn.
    vectors *= np.where((vectors**3).sum(axis=0) < 0, -1, 1)
    variances[:count], axes[varying, :count] = values[::-1], vectors[:, ::-1]
    axes[np.flatnonzero(~varying), np.arange(count, size)] = 1
    variances[variances <= count * EPS * variances[0]] = 0
    return variances, axes
