"""Laws to simulate from, and faults to plant in them, each with its true cause."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from analytic.mixtures.layouts import grid, ring, sample_mixture

Rng = np.random.Generator


def series(rng: Rng, n: int, d: int, phi: float) -> Any:
    """n independent AR(1) series of variance 1."""
    rows = rng.normal(size=(n, d))
    for t in range(1, d):
        rows[:, t] = phi * rows[:, t - 1] + np.sqrt(1 - phi**2) * rows[:, t]
    return rows


def windows(rng: Rng, n: int, d: int, phi: float = 0.95) -> Any:
    return np.lib.stride_tricks.sliding_window_view(series(rng, 1, n + d - 1, phi)[0], d)


def curved(rng: Rng, n: int, d: int) -> Any:
    """A thin two-dimensional surface."""
    mixing = np.random.default_rng(d).normal(size=(3, d))
    return np.sin(2 * rng.random((n, 2)) @ mixing[:2] + mixing[2]) + 0.01 * rng.normal(size=(n, d))


def clusters(rng: Rng, n: int, d: int, without: int = 0, sigma: float = 0.05) -> Any:
    centres = grid(5, 2) if d == 2 else np.random.default_rng(d).normal(size=(12, d))
    return sample_mixture(centres[without:], sigma, n, rng)


LAWS: dict[str, Callable[[Rng, int, int], Any]] = {
    "normal": lambda rng, n, d: rng.normal(size=(n, d)),
    "skewed": lambda rng, n, d: rng.lognormal(0, 1, (n, d)) * rng.lognormal(0, 0.3, (n, 1)),
    "zero-inflated": lambda rng, n, d: (
        rng.lognormal(5, 1, (n, d)) * (rng.random((n, d)) < np.geomspace(0.2, 0.005, d))
    ),
    "rounded": lambda rng, n, d: rng.poisson(np.geomspace(3, 0.2, d), (n, d)),
    "heavy-tailed": lambda rng, n, d: rng.standard_t(1.5, (n, d)),
    "one-hot": lambda rng, n, d: np.eye(d + 1)[np.minimum(rng.zipf(1.5, n) - 1, d), :d],
    "curved": curved,
    "clusters": clusters,
}


@cache
def real_tables() -> dict[str, Any]:
    """Tables that scikit-learn and statsmodels bundle."""
    from sklearn.datasets import load_breast_cancer, load_digits
    from statsmodels import datasets

    return {
        "digits": load_digits().data,
        "breast cancer": load_breast_cancer().data,
        "RAND health": datasets.randhie.load_pandas().data,
        "Fair's survey": datasets.fair.load_pandas().data,
    }


class Fault(NamedTuple):
    real: Any
    fake: Any
    causes: tuple[str, ...]  # any of these is the right first cause
    column: int | None = None  # which must be named, from 0


def _in_column(law: str, d: int, change: Callable[[Any, Rng], Any], *causes: str) -> Any:
    def plant(rng: Rng, n: int) -> Fault:
        real, fake = (LAWS[law](rng, n, d).astype(float) for _ in range(2))
        column = 0 if law in ("zero-inflated", "rounded") else int(rng.integers(d))
        fake[:, column] = change(fake[:, column], rng)
        return Fault(real, fake, causes, column)

    return plant


def _some(values: Any, share: float, others: Any) -> Any:
    return np.where(np.arange(len(values)) < share * len(values), others, values)


def _correlation(rng: Rng, n: int, wanted: float, found: float, d: int) -> Fault:
    real, fake = rng.normal(size=(2, n, d))
    for rows, rho in (real, wanted), (fake, found):
        rows[:, 1] = rho * rows[:, 0] + np.sqrt(1 - rho**2) * rows[:, 1]
    return Fault(real, fake, ("dependence",), 1)


def _hidden(rng: Rng, n: int, d: int, values: Any) -> Fault:
    real, fake = rng.normal(size=(2, n, d))
    fake[:, 0] = values
    turn = np.linalg.qr(np.c_[rng.choice([-1, 1], d), rng.normal(size=(d, d - 1))])[0].T
    return Fault(real, fake @ turn, ("direction",))


def _rule(rng: Rng, n: int, d: int) -> Fault:
    real, fake = rng.normal(size=(2, n, d))
    real[:, 2] = np.abs(real[:, 2]) * np.sign(real[:, 0] * real[:, 1])
    return Fault(real, fake, ("dependence",), 2)


def _bend(rng: Rng, n: int, d: int) -> Fault:
    real, fake = rng.normal(size=(2, n, d))
    real[:, 1] += 0.7 * real[:, 0] ** 2
    fake[:, 1] += 0.7 * rng.normal(size=n) ** 2
    return Fault(real, fake, ("dependence",), 1)


def _copied(rng: Rng, n: int, d: int, share: float, noise: float) -> Fault:
    real, fake = LAWS["skewed"](rng, n, d), LAWS["skewed"](rng, n, d)
    count = round(share * n)
    fake[:count] = real[:count] + noise * rng.normal(size=(count, d))
    return Fault(real, fake, ("copies",))


def _bridged(rng: Rng, n: int) -> Fault:
    real, fake, other = (sample_mixture(ring(8, 2), 0.05, n, rng) for _ in range(3))
    along = _some(np.zeros(n), 0.08, rng.random(n))[:, None]
    return Fault(real, fake + along * (other - fake), ("between",))


def _wild(rng: Rng, n: int) -> Fault:
    real = np.r_[-9999, rng.normal(size=n - 1)]
    return Fault(real[:, None], rng.normal(0.5, 1, (n, 1)), ("location",), 0)


def _shell(rng: Rng, n: int, d: int) -> Fault:
    real, fake = rng.normal(size=(2, n, d))
    return Fault(real * np.sqrt(d) / np.linalg.norm(real, axis=1, keepdims=True), fake, ("joint",))


def _pair(real: Callable[..., Any], fake: Callable[..., Any], *causes: str) -> Any:
    return lambda rng, n: Fault(real(rng, n), fake(rng, n), causes)


FAULTS: dict[str, Callable[[Rng, int], Fault]] = {
    "1 of 100 shifted by 0.3": _in_column("normal", 100, lambda x, rng: x + 0.3, "location"),
    "1 of 100 stretched by 1.3": _in_column("normal", 100, lambda x, rng: 1.3 * x, "scale"),
    "1 of 20 skewed ones negated": _in_column("skewed", 20, lambda x, rng: -x, "location"),
    "1 of 20 heavy-tailed ones stuck": _in_column("heavy-tailed", 20, lambda x, rng: 0, "scale"),
    "1 of 50 given heavy tails": _in_column(
        "normal", 50, lambda x, rng: x * rng.exponential(0.71, len(x)), "shape"
    ),
    "2% of 1 of 20 impossible": _in_column(
        "skewed", 20, lambda x, rng: _some(x, 0.02, -1), "support"
    ),
    "a spike at 0 smeared, in 1 of 10": _in_column(
        "zero-inflated", 10, lambda x, rng: np.where(x, x, rng.exponential(5, len(x))), "support"
    ),
    "counts raised by 1, in 1 of 10": _in_column("rounded", 10, lambda x, rng: x + 1, "location"),
    "a shift beside a real -9999": _wild,
    "a correlation of 0.6 lost, in 100": lambda rng, n: _correlation(rng, n, 0.6, 0, 100),
    "a correlation of 0.5 flipped, in 2": lambda rng, n: _correlation(rng, n, 0.5, -0.5, 2),
    "white noise for AR(0.4), 24 steps": _pair(
        lambda rng, n: series(rng, n, 24, 0.4), lambda rng, n: series(rng, n, 24, 0), "dependence"
    ),
    "a bend lost, in 30": lambda rng, n: _bend(rng, n, 30),
    "a rule of three lost, in 20": lambda rng, n: _rule(rng, n, 20),
    "a hidden direction wide, in 64": lambda rng, n: _hidden(rng, n, 64, 1.6 * rng.normal(size=n)),
    "a hidden direction binary, in 16": lambda rng, n: _hidden(rng, n, 16, rng.choice([-1, 1], n)),
    "a shell filled in, in 30": lambda rng, n: _shell(rng, n, 30),
    "1 of 25 modes dropped": _pair(
        lambda rng, n: clusters(rng, n, 2), lambda rng, n: clusters(rng, n, 2, 1), "modes"
    ),
    "1 of 12 modes dropped, in 30": _pair(
        lambda rng, n: clusters(rng, n, 30), lambda rng, n: clusters(rng, n, 30, 1), "modes"
    ),
    "modes blurred": _pair(
        lambda rng, n: clusters(rng, n, 2), lambda rng, n: clusters(rng, n, 2, 0, 0.4), "between"
    ),
    "modes collapsed": _pair(
        lambda rng, n: clusters(rng, n, 2),
        lambda rng, n: clusters(rng, n, 2, 0, 0.005),
        "diversity",
    ),
    "8% on bridges between modes": _bridged,
    "10 rows copied": lambda rng, n: _copied(rng, n, 8, 10 / n, 0),
    "3% copied with noise": lambda rng, n: _copied(rng, n, 8, 0.03, 0.01),
}
