"""Intervals and the test under known truths: `python benchmarks/calibration.py [SECTION ...]`."""

from functools import cache, partial
from typing import Any

import numpy as np
from scipy import special, stats
from timing import Rows, duration, race, ratio, run_sections

from analytic import solve1d

# A name, the data's law, and h.
LIGHT = [
    ("normal, identity (right)", stats.norm(1, 2), "identity"),
    ("half-normal, abs (right)", stats.halfnorm(), "abs"),
    ("uniform, identity", stats.uniform(), "identity"),
    ("gamma(3), ReLU", stats.gamma(3), "relu"),
    ("beta(5, 2), softplus", stats.beta(5, 2), "softplus"),
    ("Poisson(4), identity", stats.poisson(4), "identity"),
    ("normal, ReLU (signs tied)", stats.norm(), "relu"),
]
HEAVY = [
    ("lognormal, exp (right)", stats.lognorm(1), "exp"),
    ("lognormal, identity", stats.lognorm(1), "identity"),
    ("Student t(3), identity", stats.t(3), "identity"),
    ("Pareto(3), ReLU", stats.pareto(3), "relu"),
]


def covered(law: Any, h: str, q: int, n: int, repeats: int) -> str:
    truth, rng, hits = solve1d(law, h, q), np.random.default_rng([q, n]), np.zeros(2)
    theta = np.array([truth.theta1, truth.theta2])
    for _ in range(repeats):
        low, high = solve1d(law.rvs(n, random_state=rng), h, q).confidence_interval(rng=rng)
        hits += (low <= theta) & (theta <= high)
    return "{:.1f}, {:.1f}".format(*(100 * hits / repeats))


def coverage(q: int, sizes: dict[int, int]) -> Rows:
    for name, law, h in LIGHT + HEAVY:
        yield [name, *(covered(law, h, q, n, repeats) for n, repeats in sizes.items())]


def rejections(h: str, draw: Any, n: int, repeats: int) -> str:
    rng = np.random.default_rng(n)
    pvalues = [
        solve1d(draw(rng, n), h).goodness_of_fit(simulations=199, rng=rng).pvalue
        for _ in range(repeats)
    ]
    return f"{100 * np.mean(np.less_equal(pvalues, 0.05)):.1f}"


def test() -> Rows:
    for name, h, draw in [
        ("normal, identity (right)", "identity", lambda g, n: g.normal(3, 2, n)),
        ("1 − ReLU(Z), ReLU (right)", "relu", lambda g, n: 1 - np.maximum(g.normal(size=n), 0)),
        ("lognormal, exp (right)", "exp", lambda g, n: g.lognormal(size=n)),
        ("sin Z, `sin(z)` (right)", "sin(z)", lambda g, n: np.sin(g.normal(size=n))),
        ("Student t(5), identity", "identity", lambda g, n: g.standard_t(5, n)),
        ("exponential, exp", "exp", lambda g, n: g.exponential(size=n)),
    ]:
        yield [name, *(rejections(h, draw, n, 2000) for n in (20, 200, 5000))]


@cache
def relu_weights(n: int) -> Any:
    levels = np.maximum(np.arange(n + 1) / n, 0.5)
    areas = np.diff(-stats.norm.pdf(special.ndtri(levels)))
    return (areas - areas.mean()) / (0.5 - 0.5 / np.pi)


def theta2(x: Any, axis: int) -> Any:
    """The quickest statistic that a user could write: θ2 alone, for Case I only, vectorised."""
    return np.sort(x, axis=axis) @ relu_weights(x.shape[-1])


def both(x: Any) -> Any:
    fit = solve1d(x, "relu")
    return fit.theta1, fit.theta2


def speed() -> Rows:
    for n in 100, 1000, 5000:
        data = np.random.default_rng(n).gamma(3, size=n)
        resample = partial(stats.bootstrap, (data,), n_resamples=1000, rng=0)
        (ours,) = race(solve1d(data, "relu").confidence_interval, rounds=5, calls=20)
        peers = race(
            partial(resample, both, vectorized=False),
            partial(resample, theta2),
            partial(resample, theta2, method="percentile"),
            rounds=3,
        )
        yield [f"{n:,}", duration(ours), *(f"{duration(t)}, {ratio(t / ours)}" for t in peers)]


SECTIONS: dict[str, tuple[Any, list[str]]] = {
    "q2": (
        partial(coverage, 2, dict.fromkeys([20, 50, 200, 1000], 5000)),
        ["data, h", "n = 20", "50", "200", "1,000"],
    ),
    "q1": (partial(coverage, 1, {30: 400, 1000: 1000}), ["data, h", "n = 30", "1,000"]),
    "test": (test, ["data, h", "n = 20", "200", "5,000"]),
    "speed": (
        speed,
        ["n", "interval", "bootstrap of solve1d", "vectorised", "vectorised, percentile"],
    ),
}

if __name__ == "__main__":
    run_sections(SECTIONS)
