"""Free parameters inside h: `python benchmarks/parameters.py [SECTION ...]`."""

from functools import partial
from typing import Any

import numpy as np
import ot
from scipy import optimize, special
from timing import Rows, duration, ratio, run_sections, timed

from analytic import Fit, solve1d

# A name, h as a formula and as a function, its true parameters, and the peer's bounds on them.
FAMILIES: list[tuple[str, str, Any, list[float], list[tuple[float, float]]]] = [
    ("lognormal", "exp(theta3*z)", lambda z, a: np.exp(a * z), [0.6], [(0, 2)]),
    (
        "tanh",
        "tanh(theta3*z + theta4)",
        lambda z, a, b: np.tanh(a * z + b),
        [1.2, 0.5],
        [(0, 5), (-3, 3)],
    ),
    (
        "Johnson SU",
        "sinh((z - theta3)/theta4)",
        lambda z, a, b: np.sinh((z - a) / b),
        [0.5, 1.5],
        [(-3, 3), (0.5, 5)],
    ),
]


def evolution(data: Any, h: Any, bounds: list[tuple[float, float]], q: int) -> Any:
    """PEER: every parameter by differential evolution, with both samples sorted beforehand."""
    n, data = len(data), np.sort(data)
    z = special.ndtri((np.arange(n) + 0.5) / n)

    def cost(theta: Any) -> float:
        made = theta[0] + theta[1] * h(z, *theta[2:])
        return ot.wasserstein_1d(data, made, p=q, require_sort=False)

    return optimize.differential_evolution(cost, [(-5, 5), (0, 10), *bounds], rng=0).x


def speed() -> Rows:
    solve1d([0, 1, 3], "exp(theta3*z)")
    for name, formula, h, truth, bounds in FAMILIES:
        data = 1 + 2 * h(np.random.default_rng(0).normal(size=100_000), *truth)
        for q in 2, 1:
            ours, fit = timed(partial(solve1d, data, formula, q))
            theirs, (theta1, theta2, *shape) = timed(partial(evolution, data, h, bounds, q))
            rival = solve1d(data, lambda z, h=h, shape=shape: h(z, *shape), q)
            distance = Fit.from_dict(rival.to_dict() | {"theta1": theta1, "theta2": theta2}).score(
                data
            )
            times = duration(ours), duration(theirs), ratio(theirs / ours)
            yield [name, str(q), *times, f"{fit.distance:.7f}", f"{distance:.7f}"]


def calibration(repeats: int = 200) -> Rows:
    for name, formula, h, shape, _ in FAMILIES:
        for q, n in (2, 200), (2, 10_000), (1, 1000):
            rng, truth, hits, pvalues = np.random.default_rng([q, n]), [1, 2, *shape], [], []
            for _ in range(repeats):
                fit = solve1d(1 + 2 * h(rng.normal(size=n), *shape), formula, q)
                pvalues.append(fit.goodness_of_fit(simulations=99, rng=rng).pvalue)
                if not fit.at_infinity:
                    low, high = np.array([*fit.parameter_intervals(rng=rng).values()]).T
                    hits.append((low <= truth) & (truth <= high))
            covered = ", ".join(f"{share:.0f}" for share in 100 * np.mean(hits, axis=0))
            yield [
                name,
                str(q),
                f"{n:,}",
                covered,
                f"{100 * np.mean(np.less_equal(pvalues, 0.05)):.1f}",
            ]


if __name__ == "__main__":
    run_sections(
        {
            "speed": (speed, ["family", "q", "ours", "SciPy", "ratio", "our W_q", "SciPy's W_q"]),
            "calibration": (calibration, ["family", "q", "n", "covered, %", "rejected, %"]),
        }
    )
