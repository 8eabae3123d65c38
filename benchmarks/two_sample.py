"""Power, level and time of `two_sample_test`.

python benchmarks/two_sample.py [published] [others] [level] [speed]
"""

import tracemalloc
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist
from timing import duration, race, run_sections

from empirical import two_sample_test

LEVEL = 0.05


def four_modes(rng, n):
    """Unit normals at (±20, ±20). In the second sample, one has deviation 1.3."""
    centres = rng.choice([-20.0, 20.0], (2, n, 2))
    noise = rng.standard_normal((2, n, 2))
    noise[1, (centres[1] > 0).all(axis=1)] *= 1.3
    return centres + noise


def bump(u):
    inside = np.abs(u) < 1
    return inside * np.exp(-1 / (1 - np.where(inside, u, 0) ** 2))


def perturbed_uniform(rng, n, d, amplitude):
    """The uniform law on the cube, and one with a wave of random sign in each orthant."""
    signs = rng.choice([-1, 1], (2,) * d)
    proposed = rng.random((3 * n, d))
    cell = (2 * proposed).astype(int)
    t = 2 * proposed - cell - 1
    waves = np.prod(np.e * (bump(4 * t + 3) - bump(4 * t + 1)), axis=1)
    density = 1 + amplitude * signs[tuple(cell.T)] * waves
    return rng.random((n, d)), proposed[rng.uniform(0, 1 + amplitude, 3 * n) < density][:n]


# MMD-FUSE's power at 1,000 and 2,000 a side (Biggs, Schrab and Gretton, 2023).
PUBLISHED = {
    "four modes, one wider": (four_modes, 0.38, 0.765),
    "perturbed uniform, d = 1": (partial(perturbed_uniform, d=1, amplitude=0.2), 0.43, 0.79),
    "perturbed uniform, d = 2": (partial(perturbed_uniform, d=2, amplitude=0.4), 0.43, 0.805),
}


def own_pvalue(x, y, rng):
    return two_sample_test(x, y, rng=rng).pvalue


def energy_pvalue(x, y, rng):
    """The energy test, with 199 permutations."""
    pool = np.concatenate([x, y])
    signs = np.tile(np.repeat([1 / len(x), -1 / len(y)], [len(x), len(y)]), (200, 1))
    signs[1:] = rng.permuted(signs[1:], axis=1)
    energies = -np.vecdot(signs @ cdist(pool, pool), signs)
    return np.mean(energies >= energies[0])


def rejected(problem, runs, pvalue=own_pvalue):
    rngs = map(np.random.default_rng, range(runs))
    return f"{np.mean([pvalue(*problem(rng), rng) <= LEVEL for rng in rngs]):.3f}"


def published():
    for name, (problem, *powers) in PUBLISHED.items():
        for n, power in zip((1000, 2000), powers, strict=True):
            yield [name, f"{n:,}", rejected(partial(problem, n=n), 500), str(power)]


def correlate(y, strength):
    y[:, 1] = strength * y[:, 0] + np.sqrt(1 - strength**2) * y[:, 1]
    return y


def add_factor(y, rng):
    """Correlations of either sign between all columns, whose variances stay 1."""
    loadings = rng.choice([-1, 1], y.shape[1]) * np.sqrt(0.8 / y.shape[1])
    return y * np.sqrt(1 - loadings**2) + rng.standard_normal((len(y), 1)) * loadings


def first(y):
    return np.arange(y.shape[1]) == 0


CHANGES = {
    "one mean moves by 0.25": lambda y, rng: y + 0.25 * first(y),
    "all means move, by 0.3 in norm": lambda y, rng: (
        y + 0.3 * rng.choice([-1, 1], y.shape[1]) / np.sqrt(y.shape[1])
    ),
    "one deviation grows by 20%": lambda y, rng: y * (1 + 0.2 * first(y)),
    "all deviations grow by 15%/√d": lambda y, rng: y * (1 + 0.15 / np.sqrt(y.shape[1])),
    "two columns correlate by 0.3": lambda y, rng: correlate(y, 0.3),
    "a common factor of variance 0.8": add_factor,
}


def changed_normal(rng, change, d):
    x, y = rng.standard_normal((2, 500, d))
    return x, change(y, rng)[:, rng.permutation(d)]


def others():
    for name, change in CHANGES.items():
        problems = [partial(changed_normal, change=change, d=d) for d in (10, 100)]
        tests = own_pvalue, energy_pvalue
        yield [name, *(rejected(problem, 100, test) for problem in problems for test in tests)]


NULLS = {
    "normal, 1,000 and 1,000 × 1": (1000, lambda rng: rng.standard_normal(2000)),
    "Cauchy, 20 and 300 × 3": (20, lambda rng: rng.standard_cauchy((320, 3))),
    "one-hot, 100 and 100 × 8": (100, lambda rng: np.eye(8)[rng.integers(8, size=200)]),
    "normal, 10 and 10 × 50": (10, lambda rng: rng.standard_normal((20, 50))),
}


def level():
    for name, (n, draw) in NULLS.items():
        yield [name, rejected(lambda rng, n=n, draw=draw: np.split(draw(rng), [n]), 2000)]


def speed():
    for n, d in [
        (1000, 1),
        (3000, 2),
        (3000, 10),
        (3000, 100),
        (3000, 2048),
        (10**6, 1),
        (10**6, 2),
    ]:
        x, y = np.random.default_rng(0).standard_normal((2, n, d))
        test = partial(two_sample_test, x, y, rng=0)
        (seconds,) = race(test, rounds=5 if n * d < 10**6 else 1)
        tracemalloc.start()
        test()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield [f"{n:,} × {d:,}", duration(seconds), f"{peak / 1e6:.0f} MB"]


if __name__ == "__main__":
    run_sections(
        {
            "published": (published, ["problem", "each sample", "ours", "MMD-FUSE"]),
            "others": (others, ["change", "ours, d = 10", "energy", "ours, d = 100", "energy"]),
            "level": (level, ["one law", "rejected"]),
            "speed": (speed, ["each sample", "time", "peak memory"]),
        }
    )
