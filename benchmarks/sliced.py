"""The distances and the exact sliced fit, against POT and SciPy."""

import gzip
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import ot
from scipy import stats
from sklearn import datasets
from timing import Rows, duration, race, ratio, run_sections

from analytic import linear_distance, sliced_wasserstein, solve_sliced, wasserstein1d

IMAGES = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")
RNG = np.random.default_rng(2027)


def line() -> Rows:
    for n, m, weighted in [
        (10**3, 700, False),
        (10**6, 10**6, False),
        (10**6, 700_001, False),
        (10**6, 700_001, True),
    ]:
        x, y = RNG.normal(size=n), RNG.gamma(2, size=m)
        a, b = (RNG.dirichlet(np.ones(size)) if weighted else None for size in (n, m))
        ours, *peers = race(
            partial(wasserstein1d, x, y, x_weights=a, y_weights=b),
            partial(stats.wasserstein_distance, x, y, a, b),
            partial(ot.wasserstein_1d, x, y, a, b),
            partial(ot.emd2_1d, x, y, a, b, metric="cityblock"),
            rounds=5,
            calls=max(10**5 // n, 1),
        )
        label = f"{n:,} and {m:,}" + ", weighted" * weighted
        yield [label, *map(duration, [ours, *peers]), ratio(min(peers) / ours)]


def peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def distance() -> Rows:
    for n, m, d in (300, 250, 5), (40_000, 40_000, 30), (40_000, 31_007, 30):
        x, y = RNG.normal(size=(n, d)), RNG.gamma(2, size=(m, d))
        works = [
            partial(function, x, y, n_projections=100)
            for function in (sliced_wasserstein, ot.sliced_wasserstein_distance)
        ]
        ours, peer = race(*works, rounds=3, calls=max(10**4 // n, 1))
        memory = " against ".join(f"{peak_megabytes(work):.3g} MB" for work in works)
        yield [f"{n:,} and {m:,} × {d}", duration(ours), duration(peer), ratio(peer / ours), memory]


def train_with_pot(data: np.ndarray, rank: int, rate: float) -> np.ndarray:
    """1,000 steps of Adam on batches of 512, with 50 directions and a cosine schedule."""
    import torch

    torch.manual_seed(0)
    torch.set_num_threads(1)  # Quicker than two, at this size.
    rows = torch.tensor(data, dtype=torch.float32)
    theta = (torch.randn(data.shape[1], rank) / rank**0.5).requires_grad_()
    optimiser = torch.optim.Adam([theta], lr=rate)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 1000)
    for _ in range(1000):
        batch, fake = rows[torch.randint(len(rows), (512,))], torch.randn(512, rank) @ theta.T
        optimiser.zero_grad()
        (ot.sliced_wasserstein_distance(fake, batch, n_projections=50) ** 2).backward()
        optimiser.step()
        schedule.step()
    return theta.detach().numpy()


def fit() -> Rows:
    cancer = datasets.load_breast_cancer().data
    problems = {
        "digits": (datasets.load_digits().data, 8),
        "breast cancer, standardised": (cancer / cancer.std(axis=0), 5),
        "mixed lognormals": (RNG.lognormal(size=(40_000, 30)) @ RNG.normal(size=(30, 30)), 6),
    }
    for name, (raw, rank) in problems.items():
        data = (raw - raw.mean(axis=0)) / np.sqrt(raw.var(axis=0).mean())
        judge = partial(linear_distance, data, n_projections=8192, rng=1)
        runs = []
        for rate in 0.01, 0.03, 0.1:
            start = time.perf_counter()
            theta = train_with_pot(data, rank, rate)
            runs.append((time.perf_counter() - start, judge(theta)[0]))
        peer, reached = map(min, zip(*runs, strict=True))
        (ours,) = race(partial(solve_sliced, data, rank, rng=0), rounds=3)
        best = judge(solve_sliced(data, rank, rng=0).theta)[0]
        label = "{}, {:,} × {}, rank {}".format(name, *data.shape, rank)
        yield [
            label,
            f"{best:.4f}",
            f"{reached:.4f}",
            duration(ours),
            duration(peer),
            ratio(peer / ours),
        ]


def images() -> Rows:
    """The whole command, in a process of its own."""
    import resource
    import tempfile

    pixels = np.frombuffer(gzip.decompress(IMAGES.read_bytes()), np.uint8, offset=16)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "images.npy")
        np.save(path, pixels.reshape(-1, 784) / 255)
        command = [Path(sys.executable).with_name("wgan"), "sliced", "--data", path, "--rank", "32"]
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=sys.stderr)
        seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3
    yield ["Fashion-MNIST in float64, rank 32", duration(seconds), f"{peak:.0f} MB"]


def gap() -> Rows:
    """The gap bound over sigma, on 20,000 rows."""
    for d in 4, 16, 64, 256, 1024:
        own = RNG.exponential(size=(20_000, d))
        fits = (
            solve_sliced(data, 1, method="surrogate", n_projections=512, rng=0, progress=False)
            for data in (own, own / 3 + RNG.exponential(size=(20_000, 1)))
        )
        yield [str(d), *(f"{fit.gap_bound / fit.sigma:.3f}" for fit in fits), f"{d**-0.125:.3f}"]


if __name__ == "__main__":
    run_sections(
        {
            "line": (
                line,
                ["sizes", "ours", "SciPy", "`ot.wasserstein_1d`", "`ot.emd2_1d`", "speed-up"],
            ),
            "distance": (distance, ["sizes", "ours", "POT", "speed-up", "peak memory"]),
            "fit": (fit, ["data", "our SW₂", "POT's SW₂", "ours", "POT", "speed-up"]),
            "images": (images, ["data", "time", "peak resident memory"]),
            "gap": (gap, ["d", "independent", "one common factor", "d^(−1/8)"]),
        }
    )
