"""The discrete part of a latent: which components the data has, and each one's weight and place.

A continuous generator must leave mass between separated modes. So a mixture is fitted first, by EM,
and the networks learn each component's shape in that component's own coordinates. The search starts
with too many components, so that a small mode has one, and merges the most similar pair (Runnalls,
2007) until the count is the one asked for, or the best by an information criterion.

A row holds numbers and then, for a table, one-hot groups. Within a component the numbers are normal
and the groups independent. That is only where training starts.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import xlogy

from analytic.arrays import Floats, Indices, Numbers, chunks, one_blas_thread

MAX_COMPONENTS = 256
# Up to this many numbers, and in any table, a component has a full covariance. Beyond, one spread.
MOST_WHITENED = 128
_MOST_FOUND, _PARAMETERS_FOR_A_ROW = 96, 4  # These bound the count that the search starts with.
_SEARCHED_ROWS, _SEARCHED_COLUMNS = 10_000, 12
# A component of fewer rows would only repeat them.
_LEAST_ROWS = 5
# In working units. It is about what float32 can resolve, and keeps a point mass's density finite.
_LEAST_VARIANCE = 1e-10
_EM_STEPS_FIRST, _EM_STEPS_AFTER_MERGING, _EM_STEPS_LAST = 10, 2, 30
_CHUNK_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Components:
    """K components of rows with d numbers and c one-hot entries, in working units."""

    weights: Floats  # (K,)
    means: Floats  # (K, d)
    factors: Floats  # (K, d, d), the covariances' Cholesky factors; or (K, 1, 1), the spreads
    shares: Floats  # (K, c), each level's share of its group
    groups: Indices  # the number of levels in each one-hot group

    @property
    def log_heights(self) -> Floats:
        """The log of each weighted density at its mean, up to a constant."""
        spreads = np.broadcast_to(np.diagonal(self.factors, 0, 1, 2), self.means.shape)
        with np.errstate(divide="ignore"):
            return np.log(self.weights) - np.log(spreads).sum(axis=1)

    def local(self, rows: Numbers, component: int) -> Floats:
        """The numbers of these rows in a component's coordinates."""
        offsets = rows[:, : self.means.shape[1]] - self.means[component]
        factor = self.factors[component]
        return offsets / factor if factor.size == 1 else offsets @ np.linalg.inv(factor).T

    def labels(self, rows: Numbers) -> Indices:
        """A component for each row, drawn from its posterior, so that overlaps have no seam."""
        size, rng = self.means.shape[1], np.random.default_rng(0)
        priors, labels = self.log_heights, np.empty(len(rows), np.intp)
        for part in chunks(len(rows), _CHUNK_ROWS):
            scores = priors + rows[part, size:] @ np.log(self.shares).T
            for component in range(len(priors)):
                scores[:, component] -= np.square(self.local(rows[part], component)).sum(1) / 2
            labels[part] = (scores + rng.gumbel(size=scores.shape)).argmax(1)
        return labels

    def weighted_by(self, rows: Numbers) -> "Components":
        counts = np.bincount(self.labels(rows), minlength=len(self.weights))
        return replace(self, weights=counts / len(rows))


def find_components(
    rows: Numbers, groups: Indices, wanted: int | str, *, is_table: bool
) -> Components:
    """`wanted` components, or with "auto" as many as the rows show. The same rows give the same.

    Modes are counted by the Bayesian information criterion. A table has no true count, so there
    it is Akaike's, which aims at the best fit to new rows.
    """
    rng, size = np.random.default_rng(0), rows.shape[1] - int(groups.sum())
    count = wanted if isinstance(wanted, int) else None
    searched = rows[rng.choice(len(rows), min(len(rows), _SEARCHED_ROWS), replace=False)]
    numbers, levels = np.hsplit(searched.astype(np.float64), [size])
    with one_blas_thread():
        search = _Search(_principal(numbers), levels, groups, size if is_table else None)
        memberships = search.run(count, rng)
        if count and len(memberships) < count:
            raise ValueError(
                f"the data has too few distinct rows for components={count}; give fewer, or 'auto'"
            )
        found = _described(
            numbers, levels, groups, memberships, size > MOST_WHITENED and not is_table
        )
        return found.weighted_by(rows)


class _Search:
    """EM on sufficient statistics. A component is one row of sums of the features 1, x, xxᵀ and
    the one-hot entries, so that each step is two matrix products and a merge is an addition."""

    def __init__(
        self, numbers: Floats, levels: Floats, groups: Indices, scores: int | None
    ) -> None:
        """`scores` counts a table's numbers, of which `numbers` may be only the leading part."""
        self._n, self._size = numbers.shape
        squares = (numbers[:, :, None] * numbers[:, None, :]).reshape(self._n, -1)
        self._features = np.hstack([np.ones((self._n, 1)), numbers, squares, levels])
        self._points, self._overall = np.hstack([numbers, levels]), levels.mean(axis=0)
        self._price = math.log(self._n) / 2 if scores is None else 1.0  # of each parameter
        self._fitted = scores or self._size
        self._of_normal = self._fitted * (self._fitted + 3) / 2
        self._of_shares = 1 + int((groups - 1).sum())

    def run(self, count: int | None, rng: np.random.Generator) -> Floats:
        """Each component's share in each row, of shape (K, n)."""
        affordable = _PARAMETERS_FOR_A_ROW * self._n / (self._of_normal + self._of_shares)
        first = math.ceil(min(_MOST_FOUND, 2 * math.sqrt(self._n), affordable))
        first = 1 if count == 1 else max(first, 2 * (count or 0))
        sums, fit = self._improved(self._seeded(first, rng) @ self._features, _EM_STEPS_FIRST)
        best, best_score = sums, -math.inf
        while True:
            score = fit - self._penalty(sums[:, 0])
            is_sound = sums[:, 0].min() >= _LEAST_ROWS or len(sums) == 1
            if count or (is_sound and score > best_score):
                best, best_score = sums, score
            if len(sums) <= (count or 1):
                return self._memberships(self._improved(best, _EM_STEPS_LAST)[0])[0]
            sums, fit = self._improved(self._merged(sums), _EM_STEPS_AFTER_MERGING)

    def _penalty(self, counts: Floats) -> float:
        """A normal law's parameters cost more as its rows near its dimension, as in AICc."""
        inflation = counts / np.maximum(counts - self._fitted - 2, 1)
        normals = self._of_normal * np.maximum(inflation, self._price)
        return float((normals + self._price * self._of_shares).sum())

    def _seeded(self, count: int, rng: np.random.Generator) -> Floats:
        """The cells of k-means++ seeds, which reach far and small modes."""
        gaps, cells = np.full(self._n, np.inf), np.zeros(self._n, np.intp)
        row = int(rng.integers(self._n))
        for cell in range(count):
            offsets = self._points - self._points[row]
            own = np.einsum("ij,ij->i", offsets, offsets)
            cells[own < gaps], gaps = cell, np.minimum(gaps, own)
            if not gaps.any():
                break
            row = rng.choice(self._n, p=gaps / gaps.sum())
        return (cells == np.arange(cell + 1)[:, None]).astype(np.float64)

    def _improved(self, sums: Floats, steps: int) -> tuple[Floats, float]:
        for _ in range(steps):
            memberships, fit = self._memberships(sums)
            sums = memberships @ self._features
            sums = sums[sums[:, 0] > 0.5]
        return sums, fit

    def _parameters(self, sums: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Counts, means, covariances and shares."""
        size = self._size
        counts, firsts, seconds, levels = np.hsplit(sums, np.cumsum([1, size, size**2]))
        means = firsts / counts
        scatter = (seconds / counts).reshape(len(sums), size, size) - means[..., None] * means[
            :, None
        ]
        counts = counts[:, 0]
        return counts, means, _regular(scatter, counts), _smoothed(levels, counts, self._overall)

    def _memberships(self, sums: Floats) -> tuple[Floats, float]:
        """The posteriors, and the log-likelihood up to a constant."""
        counts, means, covariances, shares = self._parameters(sums)
        precisions = np.linalg.inv(covariances)
        pulls = np.einsum("kij,kj->ki", precisions, means)
        offsets = np.log(counts) - (np.linalg.slogdet(covariances)[1] + (pulls * means).sum(1)) / 2
        flat = precisions.reshape(len(sums), -1)
        logs = np.hstack([offsets[:, None], pulls, -flat / 2, np.log(shares)]) @ self._features.T
        top = logs.max(axis=0)
        # The bound spares the products that follow from slow subnormal numbers.
        densities = np.exp(np.maximum(logs - top, -100, out=logs), out=logs)
        totals = densities.sum(axis=0)
        return np.divide(densities, totals, out=densities), float((top + np.log(totals)).sum())

    def _merged(self, sums: Floats) -> Floats:
        """With the pair joined that loses least likelihood, and any tiny component first."""
        left, right = np.triu_indices(len(sums), 1)
        if sums[smallest := sums[:, 0].argmin(), 0] < _LEAST_ROWS:
            right = np.delete(np.arange(len(sums)), smallest)
            left = np.full_like(right, smallest)
        own = self._entropy(sums)
        pair = (self._entropy(sums[left] + sums[right]) - own[left] - own[right]).argmin()
        chosen = [left[pair], right[pair]]
        return np.vstack([np.delete(sums, chosen, axis=0), sums[chosen].sum(axis=0)])

    def _entropy(self, sums: Floats) -> Floats:
        counts, _, covariances, shares = self._parameters(sums)
        return counts * (np.linalg.slogdet(covariances)[1] / 2 - xlogy(shares, shares).sum(axis=1))


def _principal(numbers: Floats) -> Floats:
    """The leading principal components, since the search's work grows as the columns squared."""
    centred = numbers - numbers.mean(axis=0)
    if numbers.shape[1] <= _SEARCHED_COLUMNS:
        return centred
    # Subspace iteration, which needs no matrix of the columns' size squared.
    basis = np.random.default_rng(0).normal(size=(numbers.shape[1], _SEARCHED_COLUMNS))
    for _ in range(8):
        basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    return centred @ basis


def _described(
    numbers: Floats, levels: Floats, groups: Indices, memberships: Floats, is_wide: bool
) -> Components:
    """The components in all the columns."""
    counts = memberships.sum(axis=1)
    means, scatters = memberships @ numbers / counts[:, None], []
    for mean, own, count in zip(means, memberships, counts, strict=True):
        offsets = (numbers - mean) * np.sqrt(own / count)[:, None]
        scatters.append([[np.square(offsets).sum(0).mean()]] if is_wide else offsets.T @ offsets)
    factors = np.linalg.cholesky(_regular(np.array(scatters), counts)).astype(np.float64)
    shares = _smoothed(memberships @ levels, counts, levels.mean(axis=0))
    return Components(counts / counts.sum(), means, factors, shares, groups)


def _regular(scatter: Floats, counts: Floats) -> Floats:
    """Correlations from few rows are shrunk, or any d rows would make a flat component."""
    size = scatter.shape[-1]
    kept = 1 - (size / (size + counts[:, None, None])) ** 2
    return scatter * np.where(np.eye(size, dtype=bool), 1, kept) + _LEAST_VARIANCE * np.eye(size)


def _smoothed(levels: Floats, counts: Floats, overall: Floats) -> Floats:
    """Shares as if each component had one more row, which is the whole table's mean."""
    return (levels + np.maximum(overall, 1 / _SEARCHED_ROWS)) / (counts[:, None] + 1)
