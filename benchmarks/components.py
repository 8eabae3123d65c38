"""How often `train(components="auto")` passes the validator, and what it does to data of one mode.

python benchmarks/components.py [problems] [mixtures] [one-mode]
"""

import time

import numpy as np
import torch
from timing import Rows, duration, run_sections

from empirical import PROBLEMS, train, validate

SEEDS, SIZE = 20, 20_000


def timed(data: np.ndarray, seed: int, components: str | None = "auto") -> tuple:
    start = time.process_time()
    (run,) = train(data, components=components, seeds=[seed], device="cpu", progress=False)
    return run, time.process_time() - start


def row(name: str, results: list[tuple]) -> list[str]:
    reports, seconds = zip(*results, strict=True)
    passes = sum(report.verdict == "pass" for report in reports)
    worst = max(report.gap for report in reports)
    return [name, f"{passes} of {len(reports)}", f"{worst:.3f}", duration(max(seconds))]


def problems() -> Rows:
    """Each seed has its own training sample too, since seeds on one sample share its components."""
    for name in "cross", "ring", "grid":
        runs = [timed(PROBLEMS[name].data(rng=100 + seed), seed) for seed in range(SEEDS)]
        yield row(name, [(PROBLEMS[name].validate(run, rng=0), spent) for run, spent in runs])


def random_mixture(rng: np.random.Generator, skewed: bool) -> np.ndarray:
    """3 to 12 modes in 1 to 5 dimensions, whose weights and widths vary tenfold and more."""
    count, size = rng.integers(3, 13), rng.integers(1, 6)
    weights, widths = 10 ** rng.uniform(-1.3, 0, count), 10 ** rng.uniform(-1.7, -0.5, count)
    labels = rng.choice(count, 2 * SIZE, p=weights / weights.sum())
    shapes = rng.normal(size=(count, size, size)) * widths[:, None, None] / np.sqrt(size)
    noise = rng.exponential(size=(2 * SIZE, size)) if skewed else rng.normal(size=(2 * SIZE, size))
    return rng.uniform(-5, 5, (count, size))[labels] + np.einsum(
        "nij,nj->ni", shapes[labels], noise
    )


def mixtures() -> Rows:
    for name, skewed in ("random mixtures", False), ("the same, with skewed modes", True):
        results = []
        for seed in range(SEEDS):
            data, held = np.split(random_mixture(np.random.default_rng(seed), skewed), 2)
            run, spent = timed(data, seed)
            results.append((validate(run, held, rng=0), spent))
        yield row(name, results)


def one_mode() -> Rows:
    z = np.random.default_rng(0).normal(size=(2 * SIZE, 8))
    laws = {
        "normal, 8 columns": z.cumsum(axis=1),
        "lognormal": np.exp(0.5 * z[:, 0]),
        "banana": np.column_stack([z[:, 0], z[:, 0] ** 2 + 0.3 * z[:, 1]]),
        "Student's t(4), 3 columns": z[:, :3] / np.sqrt(np.mean(z[:, 4:] ** 2, 1, keepdims=True)),
    }
    for name, law in laws.items():
        runs = [timed(law[:SIZE], 0, components)[0] for components in (None, "auto")]
        reports = [validate(run, law[SIZE:], rng=0) for run in runs]
        gaps = [f"{report.gap:.3f}, {report.verdict}" for report in reports]
        yield [name, *gaps, str(runs[1].settings.components)]


if __name__ == "__main__":
    torch.set_num_threads(1)
    header = ["data", "passes", "largest gap", "longest time"]
    run_sections(
        {
            "problems": (problems, header),
            "mixtures": (mixtures, header),
            "one-mode": (one_mode, ["data", "gap, plain", "gap, auto", "components"]),
        }
    )
