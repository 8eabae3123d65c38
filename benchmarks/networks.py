"""The solvers for networks, against general-purpose optimisers on the same problems."""

from functools import partial
from typing import Any

import numpy as np
from scipy import optimize, sparse, special
from timing import Rows, duration, race, ratio, run_sections, span, timed

from analytic import lipschitz_floor, solve_lipschitz, solve_relu, wasserstein1d


def samples(n: int, rng: np.random.Generator) -> dict[str, Any]:
    z = rng.normal(size=n)
    return {
        "two modes": rng.choice([-1, 1], n) + z / 20,
        "three modes": rng.choice([-3, 0, 2], n, p=[0.2, 0.5, 0.3]) + z / 3,
        "lognormal": np.exp(0.8 * z),
        "gamma": rng.gamma(2, size=n),
        "zero-inflated": (rng.random(n) < 0.6) * rng.gamma(3, size=n),
    }


def against_sort() -> Rows:
    for name, data in samples(10**6, np.random.default_rng(0)).items():
        solvers = (partial(solve_lipschitz, data, slope) for slope in (0.5, 2, 20, 200))
        sort, *times = race(partial(np.sort, data), *solvers, rounds=5)
        (absolute,) = race(partial(solve_lipschitz, data, 2, 1), rounds=1)
        yield [name, duration(sort), span(t / sort for t in times), duration(absolute)]


def bounded_least_squares(data: Any, slope: float) -> float:
    """PEER: the generator's rises from each value's normal score to the next are the variables."""
    n = len(data)
    rises = slope * np.diff(special.ndtri((np.arange(n) + 0.5) / n))
    bounds = np.r_[-np.inf, 0 * rises], np.r_[np.inf, rises]
    return np.sqrt(2 * optimize.lsq_linear(np.tri(n), np.sort(data), bounds).cost / n)


def linear_programme(data: Any, slope: float) -> float:
    """PEER: the variables are how far the generator lies above each value, and how far below."""
    n, gaps = len(data), np.diff(np.sort(data))
    rises = slope * np.diff(special.ndtri((np.arange(n) + 0.5) / n))
    step = sparse.diags([-1.0, 1.0], [0, 1], (n - 1, n))
    limits = optimize.LinearConstraint(sparse.hstack([step, -step]), -gaps, rises - gaps)
    return optimize.milp(np.ones(2 * n), constraints=limits).fun / n


def against_scipy() -> Rows:
    for q, peer, n in (2, bounded_least_squares, 2000), (1, linear_programme, 50_000):
        data = samples(n, np.random.default_rng(0))["three modes"]
        theirs, distance = timed(partial(peer, data, 2))
        ours = min(timed(partial(solve_lipschitz, data, 2, q))[0] for _ in range(5))
        distances = f"{solve_lipschitz(data, 2, q).distance:.5f}, {distance:.5f}"
        yield [str(q), f"{n:,}", duration(ours), duration(theirs), ratio(theirs / ours), distances]


def sliced() -> Rows:
    for n, d in (1000, 2), (10_000, 64):
        data = np.random.default_rng(0).choice([-1.0, 1.0], (n, d))
        data += np.random.default_rng(1).normal(0, 0.05, (n, d))
        times = race(*(partial(lipschitz_floor, data, 1, q) for q in (2, 1)), rounds=1)
        yield [f"{n:,} x {d}", *map(duration, times)]


def adam(data: Any, units: int, steps: int = 2000) -> Any:
    """PEER: ten runs on the exact W₂ between the sample and as many evenly spread outputs."""
    import torch

    target = torch.from_numpy(np.sort((data - data.mean()) / data.std())).float()
    z = torch.from_numpy(special.ndtri((np.arange(len(data)) + 0.5) / len(data))).float()[:, None]
    runs = []
    for seed in range(10):
        torch.manual_seed(seed)
        layers = torch.nn.Linear(1, units), torch.nn.ReLU(), torch.nn.Linear(units, 1)
        network = torch.nn.Sequential(*layers)
        optimiser = torch.optim.Adam(network.parameters(), 0.03)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
        for _ in range(steps):
            loss = (network(z)[:, 0].sort().values - target).square().mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
        runs.append(network)

    def distance(network: Any) -> float:
        """On a million evenly spread outputs, since a run may fit its own few."""
        many = torch.from_numpy(special.ndtri((np.arange(10**6) + 0.5) / 10**6))[:, None]
        with torch.no_grad():
            made = torch.cat([network.double()(part) for part in many.split(10**4)])[:, 0].numpy()
        return wasserstein1d(data, data.mean() + data.std() * made, 2)

    return lambda: min(map(distance, runs))


def against_adam() -> Rows:
    for name, data in samples(2000, np.random.default_rng(0)).items():
        for units in 2, 8, 64:
            theirs, best = timed(partial(adam, data, units))
            ours = min(timed(partial(solve_relu, data, units))[0] for _ in range(3))
            distances = f"{solve_relu(data, units).distance:.5f}", f"{best():.5f}"
            yield [name, str(units), *distances, duration(ours), ratio(theirs / ours)]


if __name__ == "__main__":
    run_sections(
        {
            "sort": (against_sort, ["10⁶ values", "np.sort", "q = 2, in sorts", "q = 1"]),
            "scipy": (against_scipy, ["q", "n", "ours", "SciPy", "ratio", "distances"]),
            "sliced": (sliced, ["data", "q = 2", "q = 1"]),
            "relu": (against_adam, ["data", "units", "our W₂", "Adam's", "our time", "ratio"]),
        }
    )
