"""How far two samples are apart in one view, and how far chance alone would put them."""

import math
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from analytic.arrays import Floats

# The real and the generated sample's effective number of independent rows.
Sizes = tuple[float, float]

# Quantile functions are compared by their means over these cells, which are finest in the tails.
# The distances are then lower bounds, within 1% for smooth laws.
_LEVELS = np.sin(np.linspace(0, math.pi / 2, 65)) ** 2
_MASSES = np.diff(_LEVELS)
_REPLICATES = 128
# The bootstrap has too short a tail where a spread rests on about this few rows. It is the least
# that held the level for flags and zero-inflated columns with 2 to 50 values that are not 0.
_FEW_CARRIERS = 30


@dataclass(frozen=True)
class Difference:
    """One or more lower bounds on a distance. The first is W₁ or total variation.

    Attributes:
        observed: Each bound, between the two samples.
        mean, deviation: Of each bound's square, between two samples of one law.
    """

    observed: Floats
    mean: Floats
    deviation: Floats

    def limit(self, level: float) -> Floats:
        """What chance exceeds with this probability.

        A squared distance is a weighted sum of χ² terms. One term has the longest tail of them all.
        """
        return np.sqrt(self.mean + self.stderr**2 * (_squared_normal_quantile(level) - 1))

    @property
    def stderr(self) -> Floats:
        """Of a distance that is well above chance."""
        return np.sqrt(self.deviation / math.sqrt(2))

    @property
    def unbiased(self) -> Floats:
        return np.sqrt(np.maximum(self.observed**2 - self.mean, 0))

    def beyond(self, level: float) -> Floats:
        return np.sqrt(np.maximum(self.observed**2 - self.limit(level) ** 2, 0))

    def widened(self, replicates: Floats) -> "Difference":
        """With a further source of chance, of which each row of `replicates` is one draw."""
        squares = np.square(replicates)
        return Difference(
            self.observed, self.mean + squares.mean(axis=0), self.deviation + squares.std(axis=0)
        )


def transport(x: Floats, y: Floats, sizes: Sizes, q: int, step: float = math.inf) -> Difference:
    """The `bounds` between two sorted samples, and a bootstrap of both from the pooled values."""
    pooled = np.sort(np.concatenate([x, y]), kind="stable")
    drawn = _cell_means(pooled, _redrawn_levels(*(float(f"{size:.2g}") for size in sizes)))
    squares = np.square(bounds(drawn[0], drawn[1], q, step))
    observed = bounds(quantile_means(x), quantile_means(y), q, step)
    pooled -= pooled.mean()
    pooled *= pooled
    # The spread rests on about n/kurtosis rows.
    carriers = (
        sum(sizes) * pooled.mean() ** 2 / max(np.square(pooled, dtype=np.float64).mean(), 1e-300)
    )
    caution = 1 + _FEW_CARRIERS / max(carriers, 1) * np.array([0, 1, 1])
    return Difference(observed, squares.mean(axis=0), caution * squares.std(axis=0))


def bounds(x: Floats, y: Floats, q: int, step: float) -> Floats:
    """Three lower bounds on W_q, from `quantile_means`: W₁, the moments' distance, and W₂.

    W₂ is the sharpest and the noisiest. It leaves out the first `step` of each move, since between
    whole numbers a share ε would count as √ε; with an infinite step it is not used.
    """
    gaps = np.abs(x - y)
    (x_mean, x_spread), (y_mean, y_spread) = moments(x), moments(y)
    absolute, shift = gaps @ _MASSES, np.abs(x_mean - y_mean)
    if q == 1:
        return np.stack([absolute, shift, 0 * shift], axis=-1)
    square = (gaps * np.maximum(gaps - step, 0)) @ _MASSES
    return np.stack([absolute, np.hypot(shift, x_spread - y_spread), np.sqrt(square)], axis=-1)


def separation(x: Floats, y: Floats, sizes: Sizes) -> Difference:
    """The most by which the share of y above a threshold exceeds that of x.

    This one-sided Kolmogorov-Smirnov distance is a lower bound on total variation. Under chance its
    square is at most exponential.
    """
    x, y = np.sort(x), np.sort(y)
    lead = x.searchsorted(y) / len(x) - y.searchsorted(y) / len(y)
    mean = np.array([(1 / sizes[0] + 1 / sizes[1]) / 2])
    return Difference(np.array([max(lead.max(), 0.0)]), mean, mean)


def quantile_means(ordered: Floats) -> Floats:
    return _cell_means(ordered, _LEVELS)


def moments(means: Floats) -> tuple[Floats, Floats]:
    """The mean and the standard deviation, from `quantile_means`."""
    mean = means @ _MASSES
    return mean, np.sqrt(np.square(means - mean[..., None]) @ _MASSES)


def parts_of_distance(
    x: Floats, y: Floats, noise: Floats | float = 0.0, q: int = 2, step: float = 0.0
) -> dict[str, float]:
    """The difference between `quantile_means` in location, in scale, and in shape.

    The shape is what is left beyond `noise`, once the wider sample has the other's mean and spread.
    """
    (x_mean, x_spread), (y_mean, y_spread) = moments(x), moments(y)
    least = min(float(x_spread), float(y_spread))
    x, y = ((z - z @ _MASSES) * least / (s or 1) for z, s in ((x, x_spread), (y, y_spread)))
    shape = math.sqrt(max((bounds(x, y, q, step) ** 2 - np.square(noise)).max(), 0))
    shift, stretch = abs(float(x_mean - y_mean)), abs(float(x_spread - y_spread))
    return {"location": shift, "scale": stretch, "shape": shape}


def worst_level(x: Floats, y: Floats) -> tuple[float, int]:
    """The quantile level that adds most to W₂ between `quantile_means`, and its cell."""
    cell = int(np.argmax(np.square(x - y) * _MASSES))
    return float(_LEVELS[cell : cell + 2].mean()), cell


def _cell_means(ordered: Floats, levels: Floats) -> Floats:
    places = levels * len(ordered)
    below = np.minimum(places.astype(np.intp), len(ordered) - 1)
    if levels.ndim == 1 and np.diff(below).all():  # A few sums are quicker than every one.
        before = np.r_[0, np.add.reduceat(ordered, below, dtype=np.float64)[:-1].cumsum()]
    else:
        before = ordered.cumsum(dtype=np.float64)[below] - ordered[below]
    integrals = before + (places - below) * ordered[below]
    return np.diff(integrals) / np.diff(places)


@lru_cache(maxsize=64)
def _redrawn_levels(n: float, m: float) -> Floats:
    """Where the cells of a sample fall in its law: uniform order statistics, so Dirichlet."""
    shapes = np.multiply.outer([n, m], _MASSES)[:, None]
    widths = np.random.default_rng(0).gamma(shapes, size=(2, _REPLICATES, len(_MASSES)))
    # No cell is so narrow that its mean is lost to rounding.
    widths += 1e-7 * widths.sum(axis=-1, keepdims=True) + 1e-300
    ends = np.insert(widths.cumsum(axis=-1), 0, 0, axis=-1)
    return ends / ends[..., -1:]


@lru_cache(maxsize=64)
def _squared_normal_quantile(level: float) -> float:
    return NormalDist().inv_cdf(level / 2) ** 2
