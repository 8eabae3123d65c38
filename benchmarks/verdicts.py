"""The validator's verdicts under a known truth: `python benchmarks/verdicts.py [SECTION ...]`.

RUNS in the environment sets the runs per case. Large cases get a tenth or a twentieth as many.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats
from timing import Rows, duration, run_sections

from analytic import solve1d, solve_sliced
from analytic.mixtures.layouts import cross, grid, sample_mixture
from empirical import validate

RUNS = int(os.environ.get("RUNS", "100"))
CENTRES = {
    "2 modes, d = 1": np.array([[-1.0], [1]]),
    "5 modes, d = 2": cross(),
    "25 modes, d = 2": grid(5, 2),
    "25 modes, d = 50": np.random.default_rng(0).normal(size=(25, 50)) / 12,
}
LAWS = {
    "normal, d = 1": lambda n, rng: rng.normal(size=(n, 1)),
    "lognormal, d = 1": lambda n, rng: rng.lognormal(0, 0.75, (n, 1)),
    "Poisson, d = 1": lambda n, rng: rng.poisson(3, (n, 1)),
    "normal, d = 2": lambda n, rng: rng.normal(size=(n, 2)),
    "normal, d = 6": lambda n, rng: rng.normal(size=(n, 6)),
    "skewed, d = 10": lambda n, rng: rng.gamma(2, size=(n, 10)).cumsum(axis=1),
    "normal, d = 50": lambda n, rng: rng.normal(size=(n, 50)),
    **{name: partial(sample_mixture, centres, 0.05) for name, centres in CENTRES.items()},
}
POPULATIONS = {"normal, d = 1": stats.norm(), "lognormal, d = 1": stats.lognorm(0.75)}
CASES: list[tuple[str, dict[str, Any]]] = [
    *((law, {}) for law in LAWS if law != "normal, d = 6"),
    ("normal, d = 1", {"h": "relu"}),
    ("lognormal, d = 1", {"h": "relu"}),
    ("lognormal, d = 1", {"h": "softplus", "q": 1}),
    ("skewed, d = 10", {"rank": 2}),
    ("normal, d = 6", {"rank": 3}),
]


@cache
def correct_generator(case: int) -> Any:
    """The law itself, or the optimum of the family for the law, not for the sample."""
    law, options = CASES[case]
    if "h" in options:
        return solve1d(POPULATIONS[law], **options).sample
    if "rank" in options:
        return solve_sliced(
            LAWS[law](400_000, np.random.default_rng(1)), **options, rng=1, progress=False
        ).sample
    return LAWS[law]


def trial(case: int, n: int, fault: str, seed: int) -> str:
    rng = np.random.default_rng([case, n, seed])
    law, options = CASES[case]
    real, fake = LAWS[law](n, rng), correct_generator(case)(n, rng).reshape(n, -1)
    sigma = np.sqrt(real.var(axis=0).mean())
    if fault == "shift":
        fake = fake + 0.2 * sigma
    elif fault == "stretch":
        fake = fake + (fake - fake.mean(axis=0)) * 0.2 * sigma / np.sqrt(fake.var(axis=0).mean())
    elif fault == "copy":
        fake = rng.permutation(real) + 0.01 * sigma * rng.normal(size=real.shape)
    elif fault:
        centres = CENTRES[law]
        fake = sample_mixture(np.delete(centres, seed % len(centres), axis=0), 0.05, n, rng)
        labels = np.linalg.norm(real[:, None] - centres, axis=2).argmin(axis=1)
        options = {"centres": {"modes": centres}, "labels": {"labels": labels}, "neither": {}}[
            fault
        ]
    return validate(fake, real, **options, scores=False, rng=rng, progress=False).verdict


def rates(case: int, n: int, fault: str = "") -> Counter[str]:
    runs = max(RUNS // (20 if n > 30_000 else 10 if n > 3000 else 1), 1)
    return Counter(pool().map(partial(trial, case, n, fault), range(runs)))


@cache
def pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor()


def percent(counts: Counter[str], verdict: str) -> str:
    return f"{100 * counts[verdict] / counts.total():.0f}"


def label(case: int) -> str:
    law, options = CASES[case]
    return ", ".join([law, *(f"{name} = {value}" for name, value in options.items())])


def correct(sizes: tuple[int, ...]) -> Rows:
    for case in range(len(CASES)):
        results = (rates(case, n) for n in sizes)
        yield [label(case), *(f"{percent(r, 'fail')} / {percent(r, 'pass')}" for r in results)]


def faults() -> Rows:
    for case in range(len(CASES)):
        yield [
            label(case),
            *(percent(rates(case, 3000, f), "fail") for f in ("shift", "stretch", "copy")),
        ]


def missing() -> Rows:
    for case, (law, _) in enumerate(CASES):
        if law.startswith("25 modes"):
            yield [
                law,
                *(percent(rates(case, 3000, f), "fail") for f in ("centres", "labels", "neither")),
            ]


def speed() -> Rows:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for n, d in (1000, 1), (10_000, 2), (50_000, 64):
            real, fake = (sample_mixture(np.eye(d), 0.3, n, rng) for _ in range(2))
            paths = Path(folder, "real.npy"), Path(folder, "fake.npy")
            np.save(paths[0], real)
            np.save(paths[1], fake)
            command = [Path(sys.executable).with_name("wgan"), "validate", "--data", paths[0]]
            start = time.perf_counter()
            subprocess.run([*command, "--generated", paths[1]], capture_output=True)
            middle = time.perf_counter()
            validate(fake, real, progress=False)
            yield [f"{n:,} × {d}", duration(time.perf_counter() - middle), duration(middle - start)]


if __name__ == "__main__":
    run_sections(
        {
            "correct": (
                partial(correct, (40, 300, 3000)),
                ["fail / pass, %", "40", "300", "3,000"],
            ),
            "large": (partial(correct, (20_000, 100_000)), ["fail / pass, %", "20,000", "100,000"]),
            "faults": (faults, ["fail, %", "shifted", "stretched", "copied"]),
            "missing": (missing, ["fail, %", "with centres", "with labels", "with neither"]),
            "speed": (speed, ["samples", "library", "command"]),
        }
    )
