"""The best linear generator of a given rank as the reference."""

import math

import numpy as np

from analytic.arrays import Floats
from analytic.distances.cloud import Cloud, normal_scores
from analytic.distances.sliced import sliced_wasserstein
from analytic.sliced.fit import METHODS
from analytic.sliced.frame import principal_frame
from analytic.sliced.solve import compare_sliced, linear_distance
from empirical.validation.references.data import even_directions
from empirical.validation.references.reference import (
    Doubt,
    Matrices,
    Reference,
    caution,
    optimum_size,
)
from empirical.validation.samples import some_rows

_MOST_ROWS, _REDRAWN_ROWS = 20_000, 256
# The sliced distance hardly sees a narrow column, and solutions from other seeds differ there by up
# to 0.07 of the shared unit. So columns narrower than this are judged in that unit.
_NARROW = 0.4


class _Axes:
    """The data's leading principal axes, and how far sampling noise leaves them open."""

    def __init__(self, real: Floats, rank: int) -> None:
        frame = principal_frame(Cloud.of(real, "data"), np.zeros((real.shape[1], rank)))
        self.real, self.rank = real, rank
        self.axes = frame.axes[:, : max(2 * rank + 16, 128)]
        self.scores = real @ self.axes
        self.variances = np.square(self.scores).mean(axis=0)
        self.tied = self.axes[:, self._tied_at_the_rank()]

    def _tied_at_the_rank(self) -> slice:
        """The axes whose variances noise alone could have set apart, on both sides of the rank."""
        r, variances, n = self.rank, np.maximum(self.variances, 1e-24), len(self.real)
        if r >= len(variances):
            return slice(0)
        pair = self.scores[:, r - 1 : r + 1] / np.sqrt(variances[r - 1 : r + 1])
        error = math.sqrt(max(np.var(pair**2, axis=0).mean() / 2, 1) / n)
        steps = -np.diff(np.log(variances))
        if steps[r - 1] > 8 * error:
            return slice(0)
        low, high = r - 1, r + 1
        while True:
            # The eigenvalues of k tied axes spread over about 4·√k errors.
            width = math.log(variances[low] / variances[high - 1])
            room = min(8 * error, (4 * math.sqrt(high - low) + 4) * error - width)
            below = steps[low - 1] if low else math.inf
            above = steps[high - 1] if high < len(variances) else math.inf
            if min(below, above) > max(room, 2 * error / math.sqrt(high - low)):
                return slice(low, high)
            low, high = (low - 1, high) if below < above else (low, high + 1)

    def turned(self, theta: Floats, towards: Floats) -> Floats:
        """Θ, turned within the tied axes to lie as the columns of `towards` do."""
        own = self.tied.T @ theta
        if not len(own):
            return theta
        source, target = (np.linalg.eigh(a @ a.T)[1] for a in (own, self.tied.T @ towards))
        outside = towards - self.tied @ (self.tied.T @ towards)
        # An eigenvector's sign matters only for how it goes with the other axes.
        links = (target.T @ self.tied.T @ towards) @ outside.T @ theta
        signs = np.where(np.vecdot(links, source.T @ own) < 0, -1, 1)
        return theta + self.tied @ ((target * signs) @ source.T @ own - own)

    def redrawn(self, theta: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The mean and Θ of a bootstrap sample, with Θ moving as that sample's r-PCA does."""
        n, r = len(self.real), self.rank
        weights = np.bincount(rng.integers(n, size=n), minlength=n) / n
        values, vectors = np.linalg.eigh(self.scores.T * weights @ self.scores)
        pca = vectors[:, ::-1][:, :r] * np.sqrt(np.maximum(values[::-1][:r], 0))
        spreads = np.sqrt(self.variances[:r])
        left, _, right = np.linalg.svd(pca[:r].T * spreads)
        change = pca @ left @ right - np.eye(len(values), r) * spreads
        loadings = self.axes[:, :r].T @ theta / np.maximum(spreads, 1e-6)[:, None]
        wider = 1 if len(self.tied.T) else caution(n)
        return caution(n) * (weights @ self.real), theta + wider * self.axes @ change @ loadings


def against_linear(
    matrices: Matrices,
    rank: int,
    q: int,
    tolerance: float,
    rng: np.random.Generator,
    *,
    progress: bool,
) -> Reference:
    real, fake = matrices.real, some_rows(matrices.fake, _MOST_ROWS, rng)
    seed = int(rng.integers(2**63))
    fits = compare_sliced(real, rank, q=q, rng=seed, progress=progress)
    best, axes = fits["exact"], _Axes(real, rank)
    directions = even_directions(matrices.d, rng)
    projected, cells = (
        np.sort(directions @ (fake - best.mean).T),
        len(fake) * normal_scores(len(fake)),
    )

    def gap_to(theta: Floats) -> float:
        spreads = np.linalg.norm(directions @ theta, axis=1)
        return float(np.sqrt(np.square(projected - np.outer(spreads, cells)).mean()))

    def rows(theta: Floats) -> Floats:
        count = optimum_size(len(matrices.fake), matrices.d)
        return best.mean + _balanced_noise(count, rank, rng) @ theta.T

    def redraw(rng: np.random.Generator) -> tuple[Floats, Floats]:
        mean, truth = axes.redrawn(best.theta, rng)
        nearest, noise = axes.turned(best.theta, truth), _balanced_noise(_REDRAWN_ROWS, rank, rng)
        return noise @ nearest.T, mean + noise @ _aligned(truth, nearest).T

    # A thin factor of the generator's covariance, on the data's axes.
    values, vectors = np.linalg.eigh(np.atleast_2d(np.cov((fake @ axes.axes).T, ddof=0)))
    spread = axes.axes @ vectors * np.sqrt(np.maximum(values, 0))
    theta, doubt = axes.turned(best.theta, spread), None
    if gap_to(theta) >= gap_to(best.theta):
        theta = best.theta
    elif linear_distance(real, theta, best.mean, q=q, rng=seed)[0] > best.distance + tolerance / 2:
        reason = "the generator spans worse axes, but the data is too small to be sure of that"
        doubt = Doubt(reason, rows(best.theta))
    gaps = {name: gap_to(axes.turned(fits[name].theta, spread)) for name in ("pca", "surrogate")}
    closest, lookalikes = min(gaps, key=lambda name: gaps[name]), {}
    if gaps[closest] < min(gap_to(theta) / 2, tolerance):
        lookalikes["objective"] = (
            f"this is the {METHODS[closest]} generator, not the sliced optimum"
        )
    return Reference(
        kind="family",
        description=f"the least for a linear generator of rank {rank}",
        distance=sliced_wasserstein(real, matrices.fake, q, n_projections=512, rng=rng).distance,
        floor=best.distance,
        rows=rows(theta),
        redraw=redraw,
        doubt=doubt,
        narrow=_NARROW,
        lookalikes=lookalikes,
        optimum={
            "mean": matrices.restored(best.mean).tolist(),
            "theta": (matrices.scales[:, None] * (best.theta if doubt else theta)).tolist(),
        },
    )


def _aligned(theta: Floats, target: Floats) -> Floats:
    """Θ is fixed only up to a rotation of the noise. This one is nearest to the target."""
    left, _, right = np.linalg.svd(theta.T @ target)
    return theta @ left @ right


def _balanced_noise(count: int, rank: int, rng: np.random.Generator) -> Floats:
    noise = rng.standard_normal((count, rank))
    return (noise - noise.mean(axis=0)) / noise.std(axis=0)
