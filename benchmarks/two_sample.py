"""Power, level and time of `two_sample_test`.

python benchmarks/two_sample.py [published] [others] [level] [speed]
"""

import tracemalloc
from functools import partial

import numpy as np
from scipy.spatial.distance import pdist, squareform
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


def fused_mmd_pvalue(x, y, rng):
    """MMD-FUSE with its default kernels and 199 permutations, for samples of one size."""
    pool, n = np.concatenate([x, y]), len(x)
    signs = np.tile(np.repeat(np.float32([1, -1]), n), (200, 1))
    signs[1:] = rng.permuted(signs[1:], axis=1)
    kernels = {
        "cityblock": lambda scaled: np.exp(-(2**0.5) * scaled),
        "euclidean": lambda scaled: np.exp(-(scaled**2) / 2),
    }
    terms = []
    for metric, kernel in kernels.items():
        condensed = pdist(pool, metric).astype(np.float32)
        low, high = np.quantile(condensed, [0.05, 0.95])
        distances = squareform(condensed)
        np.fill_diagonal(distances, np.inf)
        for width in np.linspace(low / 2, 2 * high, 10, dtype=np.float32):
            gram = kernel(distances / width)
            gram[gram < 1e-15] = 0  # Subnormal products are slow.
            # n(n - 1) times the unbiased MMD².
            contrast = np.vecdot(signs @ gram, signs)
            mmd = contrast * (2 * n - 1) / (2 * n) + gram.sum() / (2 * n)
            terms.append(mmd * np.sqrt(n * (n - 1)) / np.linalg.norm(gram))
    fused = np.logaddexp.reduce(terms)
    return np.mean(fused >= fused[0])


def rejected(problem, runs, pvalue=own_pvalue):
    rngs = map(np.random.default_rng, range(runs))
    return f"{np.mean([pvalue(*problem(rng), rng) <= LEVEL for rng in rngs]):.3g}"


def published():
    for name, (problem, *powers) in PUBLISHED.items():
        for n, power in zip((1000, 2000), powers, strict=True):
            yield [name, f"{n:,}", rejected(partial(problem, n=n), 500), str(power)]


def correlate(y, strength):
    y[:, 1] = strength * y[:, 0] + np.sqrt(1 - strength**2) * y[:, 1]
    return y


def add_factor(y, rng):
    """Correlations of either sign between all columns, whose variances stay 1."""
    loadings = rng.choice([-1, 1], y.shape[1]) * np.sqrt(1 / y.shape[1])
    return y * np.sqrt(1 - loadings**2) + rng.standard_normal((len(y), 1)) * loadings


def first(y):
    return np.arange(y.shape[1]) == 0


CHANGES = {
    "one mean moves by 0.3": lambda y, rng: y + 0.3 * first(y),
    "all means move, by 0.4 in norm": lambda y, rng: (
        y + 0.4 * rng.choice([-1, 1], y.shape[1]) / np.sqrt(y.shape[1])
    ),
    "one deviation grows by 25%": lambda y, rng: y * (1 + 0.25 * first(y)),
    "all deviations grow by 20%/√d": lambda y, rng: y * (1 + 0.2 / np.sqrt(y.shape[1])),
    "two columns correlate by 0.4": lambda y, rng: correlate(y, 0.4),
    "a common factor of variance 1": add_factor,
}


def changed_normal(rng, change, d):
    x, y = rng.standard_normal((2, 300, d))
    return x, change(y, rng)[:, rng.permutation(d)]


def ring(rng, widening):
    angles = rng.integers(8, size=300) * np.pi / 4
    return np.c_[np.cos(angles), np.sin(angles)] + 0.05 * widening * rng.standard_normal((300, 2))


def parabola(rng, noise):
    first = rng.standard_normal(300)
    return np.c_[first, first**2 + noise * rng.standard_normal(300)]


def ripple(rng):
    """A uniform square, and one with a plane wave of random direction, length and phase."""
    angle, phase = rng.uniform(0, 2 * np.pi, 2)
    wave = 2 * np.pi * rng.uniform(1, 4) * np.array([np.cos(angle), np.sin(angle)])
    proposed = rng.random((900, 2))
    kept = rng.uniform(0, 1.6, 900) < 1 + 0.6 * np.cos(proposed @ wave + phase)
    return rng.random((300, 2)), proposed[kept][:300]


SHAPES = {
    "t(4) for a normal of its variance, d = 1": lambda rng: (
        rng.normal(0, 2**0.5, (300, 1)),
        rng.standard_t(4, (300, 1)),
    ),
    "a ring of 8 modes, 40% wider, d = 2": lambda rng: (ring(rng, 1), ring(rng, 1.4)),
    "a parabola, twice as thick, d = 2": lambda rng: (parabola(rng, 0.2), parabola(rng, 0.4)),
    "a random ripple on a square, d = 2": ripple,
}


def others():
    problems = {
        f"{name}, d = {d}": partial(changed_normal, change=change, d=d)
        for name, change in CHANGES.items()
        for d in (10, 100)
    }
    for name, problem in (problems | SHAPES).items():
        yield [name, rejected(problem, 100), rejected(problem, 100, fused_mmd_pvalue)]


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
            "others": (others, ["difference", "ours", "MMD-FUSE"]),
            "level": (level, ["one law", "rejected"]),
            "speed": (speed, ["each sample", "time", "peak memory"]),
        }
    )
