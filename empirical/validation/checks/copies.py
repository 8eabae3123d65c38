"""Copies of the data, which every distance rewards."""

import numpy as np

from analytic.arrays import Floats, Indices
from empirical.neighbours import nearest_neighbours
from empirical.validation.checks.check import Check, too_few
from empirical.validation.samples import Samples, some_rows

# A sample sits on a real point if it is within one of these shares of that point's own spacing.
_CLOSENESS = np.array([1 / 2, 1 / 6, 1 / 30, 1e-3])[:, None]
_FALSE_ALARMS = 1e-4
_MOST_EXAMINED = 5000
# Independent samples have a Cramér-von Mises statistic below this 3 times in 1,000.
_TOO_EVEN = 0.02


def check_copies(samples: Samples, tolerance: float, rng: np.random.Generator) -> Check:
    """Real points sit on each other too, when they are discrete. Only an excess counts."""
    real, n = samples.real, len(samples.real)
    if n < 4:
        return Check(True, "too little data to tell")
    fake = some_rows(samples.fake, min(n // 2, _MOST_EXAMINED), rng)
    probes = rng.choice(n, min(n, _MOST_EXAMINED), replace=False)
    distances, indices = nearest_neighbours(fake, real)
    near, hosts = distances[:, 0], indices[:, 0]
    on_real = near < _CLOSENESS * _others(real, hosts, hosts)[0]
    # A generator with an atom hits one real point many times, which is no memory of the data.
    copied = np.array([len(np.unique(hosts[row])) for row in on_real])
    near, hosts = _others(real, probes, probes)
    usual = (near < _CLOSENESS * _others(real, hosts, probes)[0]).sum(axis=1)
    excess = copied / len(fake) - usual / len(probes)
    # Real points sit on each other in pairs, which halves the evidence.
    unlikely = too_few(-(-usual // 2), len(probes), copied // 2, len(fake)) <= _FALSE_ALARMS
    if (guilty := unlikely & (excess > tolerance / 4)).any():
        worst = int(np.argmax(excess * guilty))
        return Check(
            False,
            f"{on_real[worst].mean():.0%} of the samples are copies or near copies of the data, "
            f"where {usual[worst] / len(probes):.0%} of real points are of each other",
        )
    if min(n, len(samples.fake)) >= 20 and _unevenness(real, samples.fake, rng) < _TOO_EVEN:
        return Check(False, "the samples follow the data point by point, as only copies do")
    return Check(True, "the samples lie no nearer to real points than real points do")


def _others(real: Floats, rows: Indices, excluded: Indices) -> tuple[Floats, Indices]:
    """The nearest real point to each of these rows, other than itself and its excluded one."""
    distances, indices = nearest_neighbours(real[rows], real, 3)
    first = ((indices != rows[:, None]) & (indices != excluded[:, None])).argmax(axis=1)
    return distances[np.arange(len(rows)), first], indices[np.arange(len(rows)), first]


def _unevenness(real: Floats, fake: Floats, rng: np.random.Generator) -> float:
    """In few dimensions, noise hides a copy from its neighbours but not from the ranks."""
    n, m, statistics = len(real), len(fake), []
    for direction in rng.standard_normal((min(real.shape[1], 4), real.shape[1])):
        values = np.r_[real @ direction, fake @ direction]
        # Ties fall in random order, so discrete data behaves as continuous data does.
        shuffled = rng.permutation(n + m)
        order = shuffled[values[shuffled].argsort(kind="stable")]
        difference = np.where(order < n, 1 / n, -1 / m).cumsum()
        statistics.append(n * m / (n + m) * np.mean(difference**2))
    return float(np.mean(statistics))
