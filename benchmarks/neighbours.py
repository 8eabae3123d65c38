"""Density and coverage: python benchmarks/neighbours.py [prdc] [large] [awkward] [gpu]"""

import contextlib
import io
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
from timing import Rows, duration, race, ratio, run_sections

from empirical.neighbours import density_coverage


def normal_samples(n: int, d: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((2, n, d))


def against_prdc() -> Rows:
    from prdc import compute_prdc

    def quiet_prdc(real: np.ndarray, fake: np.ndarray) -> dict[str, float]:
        with contextlib.redirect_stdout(io.StringIO()):
            return compute_prdc(real, fake, 5)

    cases = [(1000, 64, "f8"), (10**4, 64, "f8"), (1000, 2048, "f4")]
    for n, d, dtype in [*cases, (10**4, 2, "f8")]:
        real, fake = normal_samples(n, d).astype(dtype)
        ours = partial(density_coverage, real, fake, device="cpu")
        times = race(ours, partial(quiet_prdc, real, fake), rounds=1)
        label = f"{n:,} x {d}, {np.dtype(dtype)}"
        yield [label, *map(duration, times), ratio(times[1] / times[0])]


def time_and_memory(n: int, d: int) -> list[str]:
    real, fake = normal_samples(n, d)
    start = time.perf_counter()
    density_coverage(real, fake, device="cpu")
    seconds = time.perf_counter() - start
    kilobytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return [f"{n:,} x {d}", duration(seconds), f"{kilobytes / 1024:.0f} MB"]


def large() -> Rows:
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
        yield from pool.map(time_and_memory, [50_000, 10**5, 10**5], [64, 1, 2])


def awkward() -> Rows:
    samples = normal_samples(10**4, 64)
    centres = samples[0, np.arange(10**4) % 25]
    cases = {
        "zeros and ones": samples > 1,
        "fakes shrunk into most of the real balls": samples * [[[1]], [[0.3]]],
        "25 clusters, 10⁹ widths apart": samples + 1e9 * centres,
    }
    for name, (real, fake) in cases.items():
        yield [name, duration(*race(partial(density_coverage, real, fake, device="cpu"), rounds=1))]


def gpu() -> Rows:
    for n, d in [(10**4, 64), (50_000, 64), (20_000, 2048)]:
        real, fake = normal_samples(n, d)
        runs = [partial(density_coverage, real, fake, device=name) for name in ("cuda", "cpu")]
        on_gpu, on_cpu = race(*runs, rounds=1)
        yield [f"{n:,} x {d}", duration(on_gpu), duration(on_cpu), str(runs[0]() == runs[1]())]


if __name__ == "__main__":
    run_sections(
        {
            "prdc": (against_prdc, ["each sample", "ours", "prdc", "speed-up"]),
            "large": (large, ["each sample", "time", "peak memory"]),
            "awkward": (awkward, ["10,000 x 64", "time"]),
            "gpu": (gpu, ["each sample", "GPU", "CPU", "equal"]),
        }
    )
