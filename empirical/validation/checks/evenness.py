"""Samples that follow the data one for one, more evenly than draws from the data itself would.

That is how a copy shows in few dimensions, where a little noise hides it from its neighbours.
"""

import math

import numpy as np

from analytic.arrays import Floats
from empirical.neighbours import nearest_neighbours
from empirical.validation.checks.evidence import Evidence
from empirical.validation.findings import Finding, Rank
from empirical.validation.samples import some_rows

# Beyond this many dimensions, noise that hides a copy from its neighbours is not slight.
_FEW_DIMENSIONS = 4
_NEIGHBOURHOOD, _SMALLEST_MODE = 32, 20
# Counts and means must both be too steady, so these two levels multiply.
_STEADY_COUNTS, _STEADY_MEANS, _STEADY_RANKS = 0.05, 0.03, 0.005
# Of the variance that independent or evenly spaced samples give; simulated never to fall so low.
_STEADY_NEARBY = 0.8

# The real and the generated points of each mode.
Pairs = list[tuple[Floats, Floats]]


def check_evenness(evidence: Evidence, rng: np.random.Generator) -> list[Finding]:
    samples = evidence.samples
    is_small = samples.real.size < _SMALLEST_MODE
    if not 0 < len(samples.numbers) <= _FEW_DIMENSIONS or is_small or evidence.may_copy:
        return []
    real, fake = (side.numbers.astype(np.float64) for side in (samples.real, samples.fake))
    cells = evidence.found_cells
    real_modes, fake_modes = (cells.owners[cells.nearest(rows)[0]] for rows in (real, fake))
    pairs = [(real[real_modes == mode], fake[fake_modes == mode]) for mode in np.unique(real_modes)]
    pairs = [pair for pair in pairs if min(map(len, pair)) >= _SMALLEST_MODE]
    if not _follows_in_counts_and_means(pairs):
        is_line = real.shape[1] == 1
        if not (_follows_in_rank(pairs, rng) if is_line else _follows_nearby(real, fake, rng)):
            return []
    message = "the samples follow the data point by point, as only copies do"
    return [Finding("copies", message, rank=Rank.COPIES, symptom_of=frozenset({"copies"}))]


def _follows_in_counts_and_means(pairs: Pairs) -> bool:
    """Counts alone prove nothing, since a conditional generator is given them."""
    from scipy.special import chdtr

    real, fake = np.reshape([[*map(len, pair)] for pair in pairs], (-1, 2)).T
    # Two or three equal parts are the mark of designed data, such as interleaved moons.
    if len(pairs) < 2 or (len(pairs) < 4 and np.ptp(real) <= 1):
        return False
    expected = real * (fake.sum() / real.sum())
    if chdtr(len(pairs) - 1, np.sum((fake - expected) ** 2 / expected)) > _STEADY_COUNTS:
        return False
    scores = []
    for x, y in pairs:
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(y.T)))
        varying = variances > 1e-12
        shift = (y.mean(axis=0) - x.mean(axis=0)) @ axes[:, varying]
        scores += [*len(y) * shift**2 / variances[varying]]
    return bool(scores and chdtr(len(scores), sum(scores)) <= _STEADY_MEANS)


def _follows_in_rank(pairs: Pairs, rng: np.random.Generator) -> bool:
    """Fisher's combination of each mode's Cramér-von Mises statistic, in its lower tail."""
    from scipy.special import gammaincc

    surprises = []
    for x, y in pairs:
        n, m = len(x), len(y)
        # Ties fall in random order, so discrete data behaves as continuous data does.
        shuffled = rng.permutation(n + m)
        order = shuffled[np.r_[x, y][shuffled, 0].argsort(kind="stable")]
        cramer = m * np.mean(np.where(order < n, 1 / n, -1 / m).cumsum() ** 2)
        # That tail is below √(8/π)·exp(−1/(8x)).
        surprises.append(max(1 / (8 * cramer) - math.log(8 / math.pi) / 2, 0))
    return bool(surprises and gammaincc(len(surprises), sum(surprises)) <= _STEADY_RANKS)


def _follows_nearby(real: Floats, fake: Floats, rng: np.random.Generator) -> bool:
    """Whether small neighbourhoods hold the two samples in too steady a proportion.

    Independent samples give the binomial variance, and half of it if one is evenly spaced.
    """
    pooled, share = np.vstack([real, fake]), len(fake) / (len(real) + len(fake))
    if len(pooled) < 30 * _NEIGHBOURHOOD:
        return False
    probes = some_rows(pooled, 2000, rng)
    _, indices = nearest_neighbours(probes, pooled, _NEIGHBOURHOOD, device="cpu")
    variance = np.mean(((indices >= len(real)).mean(axis=1) - share) ** 2) * _NEIGHBOURHOOD
    return bool(variance < _STEADY_NEARBY * min(share, 1 - share) * share * (1 - share))
