"""The scores that papers ask for, each with an interval and with what a perfect generator gets."""

import math
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from types import MappingProxyType
from typing import Any

import numpy as np

from analytic.arrays import Floats, Numbers, Seed, chunks
from analytic.files.moments import read_moments
from analytic.inputs import matched
from analytic.sliced.frechet import Normal, frechet_distance
from analytic.storage import JsonFormat
from analytic.text import line, printable, table
from empirical.features.encoders import Encoder, open_encoder
from empirical.images.reader import holds_images, open_images
from empirical.neighbours import density_coverage

FORMAT = JsonFormat("wgan-theory/scores", 1, "set of scores")
TITLES = {
    "frechet": "Frechet distance",
    "kernel": "kernel distance",
    "density": "density",
    "coverage": "coverage",
}
LEAST_ROWS, NEAREST = 16, 5
_NORMAL_95 = 1.96
MOST_FEATURES = 4096
_KERNEL_BLOCK, _KERNEL_ROWS = 5000, 500
NEIGHBOUR_ROWS = 10_000
_HALVES, _STUDENT_95 = 8, 2.365  # Student's quantile for one degree of freedom fewer
# The perfect Fréchet distance is a mean over as many splits as this many multiplications allow.
_SPLIT_WORK, _MOST_SPLITS = 2e9, 64
_NEGLIGIBLE = 1e-12  # an eigenvalue, as a share of the largest


@dataclass(frozen=True)
class Score:
    """A value, the 95% interval of its mean at these sample sizes, and a perfect generator's."""

    value: float
    low: float
    high: float
    perfect: float

    def __str__(self) -> str:
        return (
            f"{self.value:.4g} ({self.low:.4g} to {self.high:.4g}), where a perfect generator "
            f"gets {self.perfect:.4g}"
        )


@dataclass(frozen=True)
class Scores:
    """Against a mean and a covariance there is only `frechet`, and `n_real` is None.

    Attributes:
        about: The "encoder" and its "preprocessing", if the features came from one.
    """

    frechet: Score
    kernel: Score | None
    density: Score | None
    coverage: Score | None
    precision: float | None
    recall: float | None
    n_real: int | None
    n_generated: int
    d: int
    about: Mapping[str, str]

    def found(self) -> dict[str, Score]:
        return {name: one for name in TITLES if (one := getattr(self, name))}

    def to_dict(self) -> dict[str, Any]:
        scores = {name: asdict(one) for name, one in self.found().items()}
        return FORMAT.stamped({**vars(self), **scores, "about": dict(self.about)})

    def __str__(self) -> str:
        real = "a mean and a covariance" if self.n_real is None else f"{self.n_real} real"
        lines = [line("samples", f"{self.n_generated} generated, {real}, {self.d} features")]
        lines += [line(name, printable(text)) for name, text in self.about.items()]
        rows = [
            {"score": TITLES[name], **{key: f"{x:.4g}" for key, x in asdict(one).items()}}
            for name, one in self.found().items()
        ]
        note = "low to high is a 95% interval. perfect is what real samples get at these sizes."
        return "\n".join([*lines, "", table(rows), note])


def score(
    generated: Any, data: Any, *, encoder: Any = None, rng: Seed = None, progress: bool = True
) -> Scores:
    """The Fréchet distance, the unbiased kernel distance, density and coverage.

    Args:
        generated: Features of shape (m, d), images, or a file or folder of either.
        data: The same for the real side. It may also be `mu` and `sigma`, as `frechet_distance`
            takes them, which give that score alone.
        encoder: Turns images into features: a Hugging Face name, a folder, or a function.
        rng: Seeds the splits behind the intervals and the perfect values.
        progress: Show progress bars.

    Returns:
        `Scores`, in which each score has a `value`, `low`, `high` and `perfect`.

    Example:
        >>> real, fake = np.random.default_rng(0).normal(size=(2, 500, 64))
        >>> found = score(fake, real, rng=0).frechet
        >>> round(found.value), round(found.perfect)
        (4, 4)
    """
    model = None if encoder is None else open_encoder(encoder)
    real = _features(data, model, "data", progress)
    fake = _features(matched(generated, data), model, "generated", progress)
    about = model.about if model else {}
    return score_features(real, fake, np.random.default_rng(rng), about)


def _features(source: Any, encoder: Encoder | None, name: str, progress: bool) -> Normal:
    if isinstance(source, str | os.PathLike):
        source = read_moments(source) or source
    if isinstance(source, tuple | Mapping):
        return Normal.of(source, name)
    if encoder and (holds_images(source) or getattr(source, "ndim", 0) > 2):
        return Normal.of(encoder.features(open_images(source), progress=progress), name)
    if holds_images(source):
        raise ValueError(f"{name} holds images; name an encoder, or validate them without one")
    return Normal.of(source, name)


def score_features(
    real: Normal,
    fake: Normal,
    rng: np.random.Generator,
    about: Mapping[str, str],
    most_rows: int = NEIGHBOUR_ROWS,
) -> Scores:
    """Density and coverage take `most_rows` a side, and the kernel no more in one block."""
    x, y, d = real.rows, fake.rows, len(real.mean)
    if y is None:
        raise ValueError("an interval needs generated samples; for moments, use frechet_distance")
    if min(len(y), len(y if x is None else x)) < LEAST_ROWS or d > MOST_FEATURES:
        raise ValueError(
            f"scores need {LEAST_ROWS} or more samples a side, with at most {MOST_FEATURES} "
            "features; pass one row of features for each sample"
        )
    value, margin = frechet_distance(real, fake), _NORMAL_95 * _frechet_error(real, fake)
    frechet = Score(value, max(value - margin, 0), value + margin, _perfect(real, len(y), rng))
    about = MappingProxyType(dict(about))
    if x is None:
        return Scores(frechet, None, None, None, None, None, None, len(y), d, about)
    first, second = rng.permutation(len(x)), rng.permutation(len(y))
    size = min(_KERNEL_BLOCK, most_rows)
    blocks = min(math.ceil(max(len(x), len(y)) / size), min(len(x), len(y)) // LEAST_ROWS)
    pairs = zip(np.array_split(first, blocks), np.array_split(second, blocks), strict=True)
    values, variances = zip(*(_kernel_distance(x[i], y[j]) for i, j in pairs), strict=True)
    value, margin = float(np.mean(values)), _NORMAL_95 * math.sqrt(sum(variances)) / blocks
    kernel = Score(value, value - margin, value + margin, 0.0)
    near = _neighbour_scores(x[first[:most_rows]], y[second[:most_rows]], rng)
    return Scores(frechet, kernel, *near, len(x), len(y), d, about)


def _frechet_error(real: Normal, fake: Normal) -> float:
    """The delta method. A row z, less its mean, adds ±2 z·(μ₁ − μ₂) + |z|² − z·Tz to the distance.

    T is the optimal map to the other law: G (GᵀΣG)^(−1/2) Gᵀ, where G is that one's factor.
    """
    variance = 0.0
    for own, other in (real, fake), (fake, real):
        if own.rows is None:
            continue
        cross = own.factor.T @ other.factor
        squares, axes = np.linalg.eigh(cross.T @ cross)
        kept = squares > _NEGLIGIBLE * squares.max(initial=0)
        root = other.factor @ (axes[:, kept] / squares[kept] ** 0.25)
        influence = np.empty(len(own.rows))
        for part in chunks(len(own.rows), _KERNEL_BLOCK):
            z = own.rows[part] - own.mean
            spread = np.square(z).sum(axis=1) - np.square(z @ root).sum(axis=1)
            influence[part] = 2 * z @ (own.mean - other.mean) + spread
        variance += influence.var(ddof=1) / len(influence)
    return math.sqrt(variance)


def _perfect(real: Normal, m: int, rng: np.random.Generator) -> float:
    """The mean distance between m more real rows and these.

    It is measured between two parts of the data and between their halves, and carried on as a
    power of 1/n + 1/m. Moments alone are taken as exact, and sampled as a normal law.
    """
    rows, d = real.rows, len(real.mean)
    n = m if rows is None else len(rows)
    repeats = int(np.clip(_SPLIT_WORK / (d**2 * (n + 10 * d)), 1, _MOST_SPLITS))
    if rows is None:
        factor = real.factor
        noises = (rng.standard_normal((m, factor.shape[1])) for _ in range(repeats))
        return float(np.mean([frechet_distance(real, real.mean + z @ factor.T) for z in noises]))
    small = max(n * min(m, n) // (n + min(m, n)), 4)
    means = np.zeros(2)
    for order in (rng.permutation(n) for _ in range(repeats)):
        first, second = order[small:], order[:small]
        means[0] += frechet_distance(rows[first], rows[second]) / repeats
        means[1] += frechet_distance(rows[first[::2]], rows[second[::2]]) / repeats
    # The power is 1 with many more rows than features, and lower with few.
    power = float(np.clip(np.log2(means[1] / means[0]), 0, 1)) if means.all() else 1.0
    return float(means[0] * ((1 / n + 1 / m) / (1 / small + 1 / (n - small))) ** power)


def _kernel_distance(x: Numbers, y: Numbers) -> tuple[float, float]:
    """The unbiased squared MMD of Bińkowski et al. (2018), and the jackknife's variance of it."""
    x, y = x.astype(np.float64), y.astype(np.float64)
    (own_x, _), (own_y, _), (across_x, across_y) = _sums(x, x), _sums(y, y), _sums(x, y)
    value, variance = -2 * across_x.mean() / len(y), 0.0
    for own, across, other in (own_x, across_x, len(y)), (own_y, across_y, len(x)):
        n = len(own)
        value += own.mean() / (n - 1)
        variance += 4 * np.var(own / (n - 2) - across / other, ddof=1) / n
    return float(value), float(variance)


def _sums(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Of the kernel (x·y/d + 1)³ along each axis, leaving out any row's value with itself."""
    rows, columns = np.zeros(len(x)), np.zeros(len(y))
    for part in chunks(len(x), _KERNEL_ROWS):
        start = part.start if x is y else 0  # One triangle of a symmetric matrix is enough.
        kernel = x[part] / x.shape[1] @ y[start:].T + 1
        kernel *= kernel * kernel
        kernel = np.triu(kernel, 1) if x is y else kernel
        rows[part] += kernel.sum(axis=1)
        columns[start:] += kernel.sum(axis=0)
    return (rows + columns, rows + columns) if x is y else (rows, columns)


def _neighbour_scores(
    x: Numbers, y: Numbers, rng: np.random.Generator
) -> tuple[Score, Score, float, float]:
    """Random halves vary about the whole sample's score as that does about its own mean."""
    whole, n, m = density_coverage(x, y, NEAREST), len(x), len(y)
    halves = [
        density_coverage(rng.permutation(x)[::2], rng.permutation(y)[::2], NEAREST)
        for _ in range(_HALVES)
    ]
    # A ball is empty if its centre's k nearest among all the other points are real.
    empty = math.prod((n - i) / (n + m - i) for i in range(1, NEAREST + 1))
    found = []
    for name, most, perfect in ("density", math.inf, 1.0), ("coverage", 1.0, 1 - empty):
        value = getattr(whole, name)
        margin = _STUDENT_95 * float(np.std([getattr(half, name) for half in halves], ddof=1))
        found.append(Score(value, max(value - margin, 0.0), min(value + margin, most), perfect))
    return found[0], found[1], whole.precision, whole.recall
