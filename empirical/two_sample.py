"""A permutation test that two samples come from one law.

Each view turns the pooled rows into features, without seeing which sample a row came from. One
matrix product then gives the difference between the samples' mean features under every permutation.
Sums and maxima of its squares are the views' statistics, and their soft maximum is the test's.
"""

import math
from dataclasses import asdict, dataclass
from typing import Any, Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from analytic.arrays import Floats, Numbers, Seed, chunks
from analytic.inputs import matched, require_finite, sample_matrix, whole_number
from analytic.text import line

MOST_PERMUTATIONS = 10**6
# Each permutation in a batch holds one number for each feature.
BATCH = 1000
# Kernels, pairs and axes are chosen on this many pooled rows, so their cost does not grow.
REFERENCE_ROWS = 4096
# The features or labels of a block of rows hold about this many numbers.
BLOCK_VALUES = 2**21
# Budgets of features, which set the time for each row. The columns share COLUMN_WAVES.
MOST_WAVES, FEWEST_WAVES, COLUMN_WAVES = 32, 4, 256
MOST_PAIR_WAVES = 12
MOST_PRODUCTS = 1024
MOST_AXES = 128
LANDMARKS = 128
# Pairs are sought within groups of this many columns, which keeps the search linear.
PAIRED_COLUMNS = 1024
# The kernel's width is the usual distance from a landmark to its neighbour of this rank.
NEIGHBOUR_RANK = 6
# The share of pooled rows in each tail of a column: stray rows stand out, and are clipped.
TAIL = 0.01
# A value is a point mass if more pooled rows than this hold it, and more than this share. Fewer
# coincide by chance once continuous data is stored in float32.
MASS_ROWS, MASS_SHARE = 2, 0.001
# Features are float32 and of order 1, so a smaller variance is rounding,
LEAST_VARIANCE = 1e-9
# as is an eigenvalue below this share of the largest,
LEAST_EIGENVALUE = 1e-6
# and a difference below this between two statistics.
TIE = 1e-3
# The soft maximum is a likelihood ratio for one statistic being this many deviations high: about
# where a test at level 0.05 over tens of statistics begins to reject.
SHARPNESS = 3.0


@dataclass(frozen=True)
class TwoSampleTest:
    """The result of `two_sample_test`."""

    statistic: float
    pvalue: float
    n_permutations: int

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        pvalue = f"{self.pvalue:.3g}"
        if self.pvalue == 1 / (self.n_permutations + 1):
            pvalue += " (the least that these permutations can give)"
        return "\n".join(
            [
                line("statistic", f"{self.statistic:.3f}"),
                line("p-value", pvalue),
                line("permutations", f"{self.n_permutations:,}"),
            ]
        )


def two_sample_test(
    x: Any, y: Any, *, n_permutations: int = 199, rng: Seed = None
) -> TwoSampleTest:
    """Test whether the independent rows of x and y come from the same law.

    If they do, P(pvalue ≤ α) ≤ α at every sample size. Each pooled column is ranked, or clipped
    and scaled, so units and wild values do not matter.

    Parameters
    ----------
    x, y : arrays, data frames or tensors of shape (n,) or (n, d)
        Finite numbers. The sizes may differ. The columns of two frames are matched by name.
    n_permutations : int
        At most 10⁶. The p-value is a multiple of 1 / (n_permutations + 1).
    rng : int or numpy.random.Generator
        The same one gives the same result.

    Returns
    -------
    TwoSampleTest
        `pvalue`, and `statistic`: a soft maximum of z-scores, larger where the samples differ.

    Examples
    --------
    >>> x, y = np.random.default_rng(0).standard_normal((2, 500, 3))
    >>> two_sample_test(x, 1.3 * y, rng=0).pvalue
    0.005
    """
    n_permutations = whole_number(n_permutations, "n_permutations", 1, MOST_PERMUTATIONS)
    _require_same_names(x, y)
    left, right = sample_matrix(x, "x"), sample_matrix(matched(y, x), "y")
    if left.shape[1] != right.shape[1]:
        raise ValueError(
            f"x has {left.shape[1]} columns and y has {right.shape[1]}; give both the same "
            "columns, with one sample in each row"
        )
    require_finite(left, "x")
    require_finite(right, "y")
    return permutation_test(left, right, n_permutations, rng)


def _at_one_precision(x: Numbers, y: Numbers) -> tuple[Numbers, Numbers]:
    """Floats at the coarser precision, or ranks would tell a float32 0.1 from a float64 one."""
    if not x.dtype.kind == y.dtype.kind == "f":
        return x, y
    coarser = min(x.dtype, y.dtype)
    # A value that overflows still ranks beyond all of the other sample.
    with np.errstate(over="ignore"):
        return x.astype(coarser, copy=False), y.astype(coarser, copy=False)


def _require_same_names(x: Any, y: Any) -> None:
    in_x, in_y = ([*getattr(side, "columns", ())] for side in (x, y))
    if not in_x or not in_y or in_x == in_y:
        return
    if unshared := {*in_x} ^ {*in_y}:
        name = next(name for name in in_x + in_y if name in unshared)
        raise ValueError(
            f"only {'x' if name in in_x else 'y'} has the column {name!r}; give both the same "
            "names, or pass arrays to match columns by position"
        )
    if max(len(in_x), len(in_y)) > len({*in_x}):
        raise ValueError("a column name is repeated, so x and y cannot be matched; rename it")


def permutation_test(x: Numbers, y: Numbers, n_permutations: int, rng: Seed) -> TwoSampleTest:
    """`two_sample_test` without its checks, for finite matrices with the same columns."""
    rng = np.random.default_rng(rng)
    # After this shuffle nothing but `in_x` knows the sides, and any first rows are a random sample.
    order = rng.permutation(len(x) + len(y))
    in_x = order < len(x)
    pool = _Scores.of(*_at_one_precision(x, y), order)
    if pool.columns == 0:
        return TwoSampleTest(0.0, 1.0, n_permutations)

    reference = pool[:REFERENCE_ROWS]
    views: list[_View] = [_Moments(reference), _Waves(reference)]
    if pool.columns > 1:
        views += [_Covariance(reference, rng), _Kernels(reference)]
        if _PairWaves.count_for(pool.columns) >= FEWEST_WAVES:
            views.append(_PairWaves(reference))
    permutations = _Permutations(in_x, n_permutations, rng)
    fused = _fuse([_statistics(view, pool, permutations) for view in views])
    pvalue = np.mean(fused >= fused[0] - TIE)
    return TwoSampleTest(float(fused[0]), float(pvalue), n_permutations)


@dataclass(frozen=True)
class _Scores:
    """The pooled values in forms that have no unit, each as (columns, rows)."""

    uniform: Numbers  # Mid-ranks, on (0, 1).
    normal: Numbers  # Their normal quantiles, centred.
    scaled: Numbers  # Values with clipped tails, on [-1/2, 1/2]. Unlike ranks, they keep gaps.
    on_point_mass: Numbers

    @classmethod
    def of(cls, x: Numbers, y: Numbers, order: Numbers) -> "_Scores":
        """The scores of the pooled rows in this order, without constant columns."""
        from scipy.special import ndtri

        n = len(order)
        uniform, normal, scaled = np.empty((3, x.shape[1], n), np.float32)
        on_point_mass = np.empty(uniform.shape, bool)
        # A mid-rank is a whole number of halves.
        levels = np.arange(1, 2 * n) / (2 * n)
        quantiles = ndtri(levels).astype(np.float32)
        kept = 0
        for part in chunks(x.shape[1], max(BLOCK_VALUES // n, 1)):
            for column in np.concatenate([x[:, part], y[:, part]])[order].T.copy():
                values, index, counts = np.unique(column, return_inverse=True, return_counts=True)
                if len(values) == 1:
                    continue
                halves = (2 * counts.cumsum() - counts - 1)[index]
                uniform[kept], normal[kept] = levels[halves], quantiles[halves]
                normal[kept] -= normal[kept].mean()
                scaled[kept] = _winsorised(values, counts)[index]
                on_point_mass[kept] = (counts > max(MASS_ROWS, MASS_SHARE * n))[index]
                kept += 1
        return cls(uniform[:kept], normal[:kept], scaled[:kept], on_point_mass[:kept])

    @property
    def columns(self) -> int:
        return self.uniform.shape[0]

    def __len__(self) -> int:
        return self.uniform.shape[1]

    def __getitem__(self, rows: slice) -> "_Scores":
        return _Scores(*(form[:, rows] for form in vars(self).values()))


def _winsorised(values: Numbers, counts: Numbers) -> Floats:
    """Sorted values, clipped by at least a row at each end and mapped onto [-1/2, 1/2]."""
    below = counts.cumsum()
    tail = math.ceil(TAIL * below[-1])
    low, high = values[below.searchsorted([tail + 1, below[-1] - tail])].astype(np.float64)
    if low >= high:
        return np.zeros(len(values))
    return (values.astype(np.float64).clip(low, high) - low) / (high - low) - 0.5


class _Permutations:
    """The observed labels, then random rotations of them and of a few shuffles of them.

    A rotation is a slice, so it is far cheaper than a shuffle. The rows are in random order and
    the rotations form a group, so the test stays exact. Shuffles supply what few rows cannot.
    """

    def __init__(self, in_x: Numbers, count: int, rng: np.random.Generator) -> None:
        n = len(in_x)
        share = in_x.mean()
        # Under permutation, these weights give a feature's sum a mean of 0 and its own variance.
        weights = (in_x - share) / np.sqrt(share * (1 - share) * n**2 / (n - 1))
        rings = np.tile(weights.astype(np.float32), (count // n + 1, 1))
        rings[1:] = rng.permuted(rings[1:], axis=1)
        drawn = np.append(0, 1 + rng.choice(rings.size - 1, count, replace=False))
        self.ring, self.turn = np.divmod(drawn, n)
        self.rotations = sliding_window_view(np.tile(rings, 2), n, axis=1)

    def __len__(self) -> int:
        return len(self.ring)

    def weights(self, batch: slice, rows: slice) -> Numbers:
        return self.rotations[self.ring[batch], self.turn[batch], rows]


class _View(Protocol):
    size: int

    def features(self, rows: _Scores) -> Numbers:
        """A new array of shape (size, rows)."""

    def statistics(self, contrasts: Numbers) -> list[Numbers]:
        """From z-scores of shape (size, permutations), values that are large under a difference."""


def _statistics(view: _View, pool: _Scores, permutations: _Permutations) -> Floats:
    """The view's statistics, as (statistics, permutations)."""
    batches = (
        view.statistics(_contrasts(view, pool, permutations, batch))
        for batch in chunks(len(permutations), BATCH)
    )
    return np.hstack([np.array(batch, np.float64) for batch in batches])


def _contrasts(view: _View, pool: _Scores, permutations: _Permutations, batch: slice) -> Numbers:
    """The z-score of each feature's difference in means, as (features, permutations)."""
    contrasts = np.zeros((view.size, batch.stop - batch.start), np.float32)
    sums, squares = np.zeros((2, view.size))
    centre = None
    for rows in chunks(len(pool), max(BLOCK_VALUES // max(contrasts.shape), 1)):
        features = view.features(pool[rows])
        if centre is None:
            centre = features.mean(axis=1, keepdims=True)
        features -= centre
        contrasts += features @ permutations.weights(batch, rows).T
        sums += features.sum(axis=1)
        squares += np.vecdot(features, features)
    variances = squares / len(pool) - (sums / len(pool)) ** 2
    contrasts /= np.sqrt(np.where(variances > LEAST_VARIANCE, variances, np.inf))[:, None]
    return contrasts


def _fuse(views: list[Floats]) -> Floats:
    """The soft maximum of the standardised statistics, with the same weight for each view."""
    ratios = []
    for statistics in views:
        # The cube root of a chi-squared variable is nearly normal (Wilson and Hilferty). TIE keeps
        # the root's steep start, and a statistic that never varies, from magnifying rounding.
        roots = np.cbrt(statistics + TIE)
        deviations = np.maximum(roots.std(axis=1, keepdims=True), TIE)
        scores = (roots - roots.mean(axis=1, keepdims=True)) / deviations
        ratios.append(np.logaddexp.reduce(SHARPNESS * scores) - np.log(len(scores)))
    return (np.logaddexp.reduce(ratios) - np.log(len(ratios))) / SHARPNESS


def _bands(count: int) -> list[slice]:
    """Frequencies k to 2k, for k = 1, 2, 3, 4, 6, 8, 12 and so on, among the first `count`."""
    starts = sorted(base * 2**octave for base in (1, 3) for octave in range(count.bit_length()))
    return [slice(start - 1, 2 * start) for start in starts if 2 * start <= count]


def _spread_or_single(squares: Numbers) -> list[Numbers]:
    """Statistics for a difference that is spread over many features, and for one in a single."""
    return [squares.sum(axis=0), squares.max(axis=0)]


class _Moments:
    """Each column's location, scale, tails and point masses."""

    def __init__(self, reference: _Scores) -> None:
        self.size = 5 * reference.columns

    def features(self, rows: _Scores) -> Numbers:
        tails = rows.uniform < TAIL, rows.uniform > 1 - TAIL
        return np.concatenate([rows.normal, rows.normal**2, *tails, rows.on_point_mass])

    def statistics(self, contrasts: Numbers) -> list[Numbers]:
        location, scale, lower, upper, masses = np.split(contrasts, 5)
        return [
            *_spread_or_single(location**2),
            *_spread_or_single(scale**2),
            # All columns may be too narrow together.
            scale.sum(axis=0) ** 2,
            (lower**2 + upper**2).max(axis=0),
            (masses**2).max(axis=0),
        ]


def _sines(rows: _Scores, count: int) -> Numbers:
    """sin(kπu) less its mean on (0, 1), for k = 1 to `count`, as (k, columns, rows).

    Sines resolve the body of a column, which complements moments: those weigh its ends.
    """
    angles = np.pi * np.arange(1, count + 1, dtype=np.float32)[:, None, None]
    return np.sin(angles * rows.uniform) - (1 - np.cos(angles)) / angles


class _Waves:
    """The shape of each column's density, in bands of frequency, as in Neyman's smooth test."""

    def __init__(self, reference: _Scores) -> None:
        self.count = min(max(COLUMN_WAVES // reference.columns, FEWEST_WAVES), MOST_WAVES)
        self.size = self.count * reference.columns

    def features(self, rows: _Scores) -> Numbers:
        return _sines(rows, self.count).reshape(self.size, -1)

    def statistics(self, contrasts: Numbers) -> list[Numbers]:
        squares = contrasts.reshape(self.count, -1, contrasts.shape[1]) ** 2
        energies = (squares[band].sum(axis=0) for band in _bands(self.count))
        return [value for energy in energies for value in _spread_or_single(energy)]


class _PairWaves:
    """The shape of each pair's copula: products of two columns' waves, in bands of frequency."""

    def __init__(self, reference: _Scores) -> None:
        self.count = self.count_for(reference.columns)
        self.first, self.second = np.triu_indices(reference.columns, 1)
        self.size = self.count**2 * len(self.first)

    @staticmethod
    def count_for(columns: int) -> int:
        return min(math.isqrt(MOST_PRODUCTS // math.comb(columns, 2)), MOST_PAIR_WAVES)

    def features(self, rows: _Scores) -> Numbers:
        waves = _sines(rows, self.count)
        return (waves[:, None, self.first] * waves[:, self.second]).reshape(self.size, -1)

    def statistics(self, contrasts: Numbers) -> list[Numbers]:
        squares = contrasts.reshape(self.count, self.count, -1, contrasts.shape[1]) ** 2
        energies = (squares[band, band].sum(axis=(0, 1)) for band in _bands(self.count))
        return [value for energy in energies for value in _spread_or_single(energy)]


def _covariance(features: Numbers) -> Numbers:
    centred = features - features.mean(axis=1, keepdims=True)
    return centred @ centred.T / centred.shape[1]


def _whitening(features: Numbers) -> Numbers:
    """Rows that map features to their principal components, of unit variance, largest first."""
    variances, axes = np.linalg.eigh(_covariance(features))
    floor = max(LEAST_EIGENVALUE * variances[-1], LEAST_VARIANCE)
    return (axes / np.sqrt(np.where(variances > floor, variances, np.inf))).T[::-1].copy()


def _principal_axes(scores: Numbers, rng: np.random.Generator) -> Numbers:
    if len(scores) <= MOST_AXES:
        return _whitening(scores)
    # One step of subspace iteration leans towards the widest axes.
    sketch = scores @ rng.standard_normal((scores.shape[1], MOST_AXES), np.float32)
    basis = np.linalg.qr(scores @ (scores.T @ sketch)).Q.T
    return _whitening(basis @ scores) @ basis


def _dependent_pairs(scores: Numbers) -> Numbers:
    """The columns of the most dependent pairs in each group of neighbours, as (2, pairs).

    A correlation that differs between the samples shows in the pool: in the columns themselves or,
    if only its sign differs, in their magnitudes.
    """
    pairs = []
    for group in chunks(len(scores), PAIRED_COLUMNS):
        first, second = np.triu_indices(group.stop - group.start, 1)
        signed, unsigned = _correlations(scores[group]), _correlations(np.abs(scores[group]))
        dependence = (signed**2 + unsigned**2)[first, second]
        chosen = np.argsort(-dependence)[:MOST_PRODUCTS]
        pairs.append(group.start + np.array([first[chosen], second[chosen]]))
    return np.hstack(pairs)


def _correlations(features: Numbers) -> Numbers:
    covariance = _covariance(features)
    deviations = np.sqrt(np.maximum(covariance.diagonal(), LEAST_VARIANCE))
    return covariance / np.outer(deviations, deviations)


class _Covariance:
    """Products of two columns, and location and scale along the pooled principal axes."""

    def __init__(self, reference: _Scores, rng: np.random.Generator) -> None:
        self.axes = _principal_axes(reference.normal, rng)
        self.first, self.second = _dependent_pairs(reference.normal)
        self.size = 2 * len(self.axes) + len(self.first)

    def features(self, rows: _Scores) -> Numbers:
        components = self.axes @ rows.normal
        products = rows.normal[self.first] * rows.normal[self.second]
        return np.concatenate([components, components**2, products])

    def statistics(self, contrasts: Numbers) -> list[Numbers]:
        location, scale, products = np.split(contrasts, [len(self.axes), 2 * len(self.axes)])
        return [
            *_spread_or_single(location**2),
            *_spread_or_single(scale**2),
            *_spread_or_single(products**2),
        ]


class _Kernels:
    """Gaussian kernels about some pooled rows, and their principal components, smooth to rough."""

    def __init__(self, reference: _Scores) -> None:
        self.landmarks = reference.scaled[:, :LANDMARKS].T
        count = len(self.landmarks)
        self.size = 2 * count
        between = np.sort(self._squared_distances(reference[:LANDMARKS]), axis=1)
        # Repeated rows are no neighbours, or discrete data would get a width of zero.
        repeats = (between <= TIE * between.mean()).sum(axis=1)
        ranks = np.minimum(repeats + NEIGHBOUR_RANK - 1, count - 1)
        self.variance = max(np.median(between[np.arange(count), ranks]), LEAST_VARIANCE)
        self.components = _whitening(self._kernels(reference))

    def _squared_distances(self, rows: _Scores) -> Numbers:
        points = rows.scaled
        distances = -2 * self.landmarks @ points
        distances += (points**2).sum(axis=0)
        distances += (self.landmarks**2).sum(axis=1, keepdims=True)
        return distances

    def _kernels(self, rows: _Scores) -> Numbers:
        exponents = self._squared_distances(rows)
        exponents /= -2 * self.variance
        # Products of smaller values are subnormal in float32, and many times slower.
        return np.exp(exponents.clip(-30, 0, out=exponents), out=exponents)

    def features(self, rows: _Scores) -> Numbers:
        kernels = self._kernels(rows)
        return np.concatenate([kernels, self.components @ kernels])

    def statistics(self, contrasts: Numbers) -> list[Numbers]:
        local, components = np.split(contrasts**2, 2)
        # Bands of two octaves: in a plane, four times the components reach twice the frequency.
        stops = [2**octave for octave in range(2, len(components).bit_length())]
        bands = [components[stop // 4 - 1 : stop].sum(axis=0) for stop in stops]
        return [*_spread_or_single(local), *bands]
