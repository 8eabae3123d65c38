"""solve1d on 10⁸ values on disk, and on Dask: `python benchmarks/streaming.py [SECTION ...]`.

It writes up to 2 GB at a time to the temporary folder. Peak memory is read as Linux reports it.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import special
from timing import Rows, duration, race, ratio, run_sections

from analytic import compare_sliced, solve1d

N = 10**8
RNG = np.random.default_rng(20270103)
SHAPES: dict[str, Callable[[], Any]] = {
    "gamma": lambda: RNG.gamma(3, size=N),
    "sorted": lambda: np.sort(RNG.gumbel(size=N)),
    "Cauchy": lambda: RNG.standard_cauchy(N),
    "counts": lambda: RNG.negative_binomial(4, 0.3, N),
    "70% zeros": lambda: RNG.weibull(0.8, N) * (RNG.random(N) < 0.3),
    "offset by 10⁹": lambda: 1e9 + RNG.exponential(size=N),
    "outliers at the end": lambda: np.r_[RNG.gamma(3, size=N - 2), 1e9, -1e7],
    "two laws in turn": lambda: np.r_[RNG.normal(size=N // 2), 50 + RNG.pareto(2.5, N // 2)],
    "from the generator": lambda: np.logaddexp(0, RNG.normal(size=N)),
    "exactly symmetric": lambda: np.r_[half := RNG.lognormal(size=N // 2), -half],
}
# The fit runs in a process of its own, whose peak includes Python, its imports and mapped pages.
FIT = """
import json, re, sys, time
from analytic import solve1d
from analytic.files import open_sample
q, rounds, weights, *paths = sys.argv[1:]
times = []
for _ in range(int(rounds)):
    start = time.perf_counter()
    sample = open_sample(paths, weights=weights or None, progress=False)
    fit = solve1d(sample, "softplus", int(q), progress=False)
    times.append(time.perf_counter() - start)
peak = 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(json.dumps([min(times), peak, fit.theta1, fit.theta2, fit.cost]))
"""


def streamed(paths: list[Path], q: int, weights: str = "", rounds: int = 1) -> list[float]:
    command = [sys.executable, "-c", FIT, str(q), str(rounds), weights, *map(str, paths)]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def read_and_sum(paths: list[Path]) -> None:
    """The quickest way for each format: mapping beats `np.load` several times over."""
    if paths[0].suffix == ".parquet":
        pl.scan_parquet(paths).sum().collect()
    else:
        sum(np.load(path, mmap_mode="r").sum() for path in paths)


def compared(paths: list[Path], data: Any, weights: Any = None) -> list[str]:
    """Time and memory for each order, and the largest error in θ or the cost against memory."""
    (reading,) = race(partial(read_and_sum, paths), rounds=3)
    cells, spread = [duration(reading)], data.std(dtype=np.float64)
    for q in 2, 1:
        seconds, peak, *found = streamed(
            paths, q, "" if weights is None else "w", rounds=5 if q == 2 else 1
        )
        time = duration(seconds) + f", {ratio(seconds / reading)}" * (q == 2)
        cells += [time, f"{peak / 1e6:.0f} MB"]
    fit = solve1d(data, "softplus", 1, weights=weights)
    error = np.abs(np.subtract(found, [fit.theta1, fit.theta2, fit.cost])).max() / spread
    return [*cells, f"{error:.0e}"]


def shapes() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        for name, draw in SHAPES.items():
            np.save(path := Path(folder, "data.npy"), data := draw())
            yield [name, *compared([path], data)]


def formats() -> Rows:
    data, weights = SHAPES["gamma"](), RNG.random(N)
    layouts: dict[str, tuple[str, int, Any, Any]] = {
        ".npy, float32": ("npy", 1, data.astype(np.float32), None),
        "100 .npy files": ("npy", 100, data, None),
        "Parquet": ("parquet", 1, data, None),
        "20 Parquet files": ("parquet", 20, data, None),
        "Parquet, weighted": ("parquet", 1, data, weights),
    }
    for name, (suffix, count, values, held) in layouts.items():
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"{index}.{suffix}") for index in range(count)]
            for path, part in zip(paths, np.split(values, count), strict=True):
                if suffix == "npy":
                    np.save(path, part)
                else:
                    pl.DataFrame({"x": part} | ({} if held is None else {"w": held})).write_parquet(
                        path
                    )
            yield [name, *compared(paths, values, held)]


def own_quantiles() -> Rows:
    data = np.logaddexp(0, special.ndtri((np.arange(N) + 0.5) / N))
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "data.npy"), data)
        seconds, peak, theta1, theta2, _ = streamed([path], 1)
    yield [duration(seconds), f"{peak / 1e6:.0f} MB", f"{max(abs(theta1), abs(theta2 - 1)):.0e}"]


def cluster() -> Rows:
    import dask.array as da
    from dask.distributed import Client

    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        rng = da.random.default_rng(0)
        vector = rng.gamma(3, size=N, chunks=N // 32).persist()
        matrix = rng.gamma(3, size=(10**6, 16), chunks=(10**5, 16)).persist()
        jobs = {
            "`solve1d`, 10⁸ values, q = 2": (
                partial(solve1d, h="softplus", progress=False),
                vector,
            ),
            "the same, q = 1": (partial(solve1d, h="softplus", q=1, progress=False), vector),
            "`compare_sliced`, 10⁶ × 16, rank 4": (
                partial(compare_sliced, rank=4, rng=0, progress=False),
                matrix,
            ),
        }
        for name, (job, array) in jobs.items():
            calls = partial(job, array), partial(job, array.compute())
            yield [name, *map(duration, race(*calls, rounds=1))]


COLUMNS = ["read and sum", "q = 2", "peak", "q = 1", "peak", "q = 1 error"]
SECTIONS: dict[str, tuple[Callable[[], Rows], list[str]]] = {
    "shapes": (shapes, ["data in a .npy file", *COLUMNS]),
    "formats": (formats, ["gamma data in", *COLUMNS]),
    "own-quantiles": (own_quantiles, ["q = 1", "peak", "error in θ"]),
    "cluster": (cluster, ["job", "two workers", "in memory"]),
}

if __name__ == "__main__":
    run_sections(SECTIONS)
