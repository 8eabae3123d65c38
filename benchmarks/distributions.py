"""Distributions as data, and the paper's own method for q = 1 as a baseline."""

import itertools
import time
from functools import partial
from typing import Any

import numpy as np
from scipy import special, stats
from timing import Rows, duration, race, run_sections, span

from analytic import ACTIVATIONS, solve1d


def kernel_sgd_baseline(data: Any, rng: np.random.Generator) -> Any:
    """BASELINE, not part of the product: the method of Huang, Lin et al., for h = identity.

    F is a Gaussian kernel estimate, and SGD with momentum drives the sign conditions to zero. The
    slides give no settings. These are Scott's bandwidth, and a step that decays linearly to zero.
    """
    steps, bandwidth = 2000, data.std(ddof=1) * len(data) ** -0.2
    # On a grid, the estimate costs O(n) instead of O(n²).
    grid = np.linspace(data.min(), data.max(), 256)
    cdf = [special.ndtr((point - data) / bandwidth).mean() for point in grid]
    scores = special.ndtri(np.interp(data, grid, cdf))
    theta, velocity = np.array([0.0, 1.0]), np.zeros(2)
    for step, batch in enumerate(rng.integers(len(data), size=(steps, 128))):
        signs = np.sign(theta[0] + theta[1] * scores[batch] - data[batch])
        velocity = 0.9 * velocity + [signs.mean(), (signs * scores[batch]).mean()]
        theta -= 0.01 * (1 - step / steps) * velocity
    return theta


def baseline() -> Rows:
    rng = np.random.default_rng(1)
    for n in 10**2, 10**3, 10**4, 10**5:
        samples = rng.normal(1.5, 2, (40, n))
        row = [f"{n:,}"]
        for method in (
            partial(kernel_sgd_baseline, rng=rng),
            lambda x: solve1d(x, q=1).optima()[0][:2],
        ):
            start = time.perf_counter()
            errors = np.array([method(x) for x in samples]) - [1.5, 2]
            seconds = (time.perf_counter() - start) / len(samples)
            row += ["{:.3f}, {:.3f}".format(*np.sqrt((errors**2).mean(axis=0))), duration(seconds)]
        yield row


def laws() -> Rows:
    # A shape never seen before, so that each call tabulates its law afresh.
    fresh = (1 + 1e-6 * count for count in itertools.count())
    for name, make in {
        "normal": lambda: stats.Normal(mu=next(fresh), sigma=2),
        "lognormal": lambda: stats.lognorm(next(fresh)),
        "gamma": lambda: stats.gamma(2 * next(fresh)),
        "beta": lambda: stats.beta(2 * next(fresh), 5),
        "Student t(3)": lambda: stats.t(3 * next(fresh)),
        "Poisson(20)": lambda: stats.poisson(20 * next(fresh)),
        "Zipf(4)": lambda: stats.zipf(4 * next(fresh)),
        "two normals": lambda: stats.Mixture([stats.Normal(mu=-3), stats.Normal(mu=next(fresh))]),
    }.items():
        calls = [[lambda h=h, q=q, m=make: solve1d(m(), h, q) for h in ACTIVATIONS] for q in (2, 1)]
        yield [name, *(span(race(*order, rounds=2), duration) for order in calls)]


if __name__ == "__main__":
    run_sections(
        {
            "laws": (laws, ["data", "q = 2", "q = 1"]),
            "baseline": (baseline, ["n", "baseline's error", "time", "solve1d's error", "time"]),
        }
    )
