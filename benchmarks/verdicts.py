"""The validator's verdicts under a known truth: `python benchmarks/verdicts.py [SECTION ...]`.

RUNS in the environment sets the runs in each cell, and FIRST_SEED where their seeds start.
"""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import table_faults
from planted import FAULTS, LAWS, real_tables, series, windows
from scipy import stats
from timing import Rows, duration, race, run_sections

import empirical
from analytic import solve1d, solve_sliced
from analytic.mixtures.layouts import sample_mixture

RUNS = int(os.environ.get("RUNS", "100"))
FIRST_SEED = int(os.environ.get("FIRST_SEED", "1000"))
validate = partial(empirical.validate, scores=False, progress=False)


def streams(runs: int = RUNS) -> list[np.random.Generator]:
    return [np.random.default_rng(seed) for seed in range(FIRST_SEED, FIRST_SEED + runs)]


def percent(count: int, total: int) -> str:
    return f"{100 * count / total:.0f}"


def rates(pair: Callable[[Any], Any], runs: int = RUNS, **options: Any) -> str:
    """The percentages that fail and that pass, of generated and real samples from `pair`."""
    verdicts = Counter(validate(*pair(rng), rng=rng, **options).verdict for rng in streams(runs))
    return f"{percent(verdicts['fail'], runs)} / {percent(verdicts['pass'], runs)}"


def twice(law: Callable[..., Any], n: int, d: int) -> Callable[[Any], Any]:
    return lambda rng: (law(rng, n, d), law(rng, n, d))


def correct(shapes: list[tuple[int, int]], runs: int = RUNS) -> Rows:
    for name, law in LAWS.items():
        yield [name, *(rates(twice(law, n, d), runs) for n, d in shapes)]


def awkward() -> Rows:
    for name, table in real_tables().items():
        rows = np.asarray(table, float)
        half = min(len(rows) // 2, 5000)

        def split(rng: Any, rows: Any = rows, half: int = half) -> Any:
            return rng.permutation(rows)[: 2 * half].reshape(2, half, -1)

        yield [f"halves of {name}, {half:,} × {rows.shape[1]}", rates(split)]
    repeated = twice(LAWS["normal"], 3000, 4)
    yield [
        "1,000 × 4 real rows, three times each",
        rates(lambda rng: (repeated(rng)[0], repeated(rng)[1][:1000].repeat(3, axis=0))),
    ]
    yield ["overlapping windows of AR(0.95) on both sides", rates(twice(windows, 5000, 24))]
    yield [
        "the same, against independent series",
        rates(lambda rng: (series(rng, 5000, 24, 0.95), windows(rng, 5000, 24))),
    ]


@cache
def optimum(name: str) -> tuple[Callable[..., Any], Any, dict[str, Any]]:
    """A law, the best generator of a family for that law and not for a sample, and the options."""
    if "rank" not in name:
        options = {"h": "relu"} if "relu" in name else {"h": "softplus", "q": 1}
        law = stats.lognorm(0.75) if "lognormal" in name else stats.norm()
        return lambda rng, n: law.rvs(n, random_state=rng), solve1d(law, **options), options

    def draw(rng: Any, n: int) -> Any:
        return rng.gamma(2, size=(n, 10)).cumsum(axis=1)

    return draw, solve_sliced(draw(np.random.default_rng(1), 400_000), 2, rng=1), {"rank": 2}


def families() -> Rows:
    for name in "normal, relu", "lognormal, relu", "lognormal, softplus, q = 1", "skewed, rank 2":
        draw, best, options = optimum(name)

        def pair(n: int, shift: float, rng: Any, draw: Any = draw, best: Any = best) -> Any:
            real = draw(rng, n)
            return best.sample(n, rng) + shift * real.std(axis=0), real

        cases = (40, 0), (300, 0), (5000, 0), (5000, 0.3)
        yield [name, *(rates(partial(pair, n, shift), **options) for n, shift in cases)]


def planted() -> Rows:
    for name, plant in FAULTS.items():
        failed = named = 0
        for rng in streams():
            fault = plant(rng, 5000)
            report = validate(fault.fake, fault.real, rng=rng)
            if report.verdict == "fail":
                first, failed = report.findings[0], failed + 1
                is_placed = fault.column is None or str(fault.column + 1) in first.columns
                named += first.check in fault.causes and is_placed
        yield [name, percent(failed, RUNS), percent(named, RUNS)]


def one_column() -> Rows:
    """One column of a law is off by three tolerances. The widest table gets a fifth of the runs."""
    for d, runs in (1, RUNS), (200, RUNS), (2048, max(RUNS // 5, 1)):
        named = Counter[str]()
        for index, rng in enumerate(streams(runs)):
            law = [*LAWS][index % 2]
            (fake, real), column = twice(LAWS[law], 5000, d)(rng), rng.integers(d)
            fake[:, column] += 0.3 * real[:, column].clip(max=np.quantile(real, 0.99)).std()
            report = validate(fake, real, rng=rng)
            named["fail"] += report.verdict == "fail"
            named["first"] += [f.columns for f in report.findings[:1]] == [(str(column + 1),)]
        yield [f"{d:,}", str(runs), percent(named["fail"], runs), percent(named["first"], runs)]


def tables() -> Rows:
    names, seeds = [*table_faults.tables()], range(FIRST_SEED, FIRST_SEED + RUNS)

    def pair(name: str, rng: Any) -> Any:
        return table_faults.halves(name, rng.integers(2**31))[::-1]

    yield ["", *names]
    yield ["held-out rows: fail / pass", *(rates(partial(pair, name)) for name in names)]
    caught: dict[str, Counter[str]] = {}
    for name in names:
        for seed in seeds[: max(RUNS // 5, 1)]:
            for fault, make, real, columns in table_faults.planted(name, seed):
                report = validate(make(), real, rng=seed)
                first = report.findings[0] if report.findings else None
                wanted = "copies" if "copied" in fault else "dependence"
                is_right = first and (
                    columns & {*first.columns} if columns else first.check == wanted
                )
                caught.setdefault(fault, Counter())[name] += bool(is_right)
    for fault, counts in caught.items():
        yield [fault, *(percent(counts[name], max(RUNS // 5, 1)) for name in names)]


def speed() -> Rows:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for n, d in (1000, 1), (5000, 20), (100_000, 4), (50_000, 64), (5000, 2048), (10**6, 20):
            real, fake = (sample_mixture(np.eye(d)[:8], 0.3, n, rng) for _ in range(2))
            paths = Path(folder, "real.npy"), Path(folder, "fake.npy")
            np.save(paths[0], real)
            np.save(paths[1], fake)
            command = [Path(sys.executable).with_name("wgan"), "validate", "--data", paths[0]]
            times = race(
                partial(validate, fake, real),
                partial(validate, fake, real, scores=True),
                partial(subprocess.run, [*command, "--generated", paths[1]], capture_output=True),
                rounds=5 if n * d < 10**6 else 1,
            )
            yield [f"{n:,} × {d:,}", *map(duration, times)]


SMALL = [(40, 1), (40, 5), (300, 1), (300, 20), (5000, 1), (5000, 3), (5000, 20)]
WIDE = [(5000, 200)]
LARGE = [(100_000, 4), (5000, 2048)]


def header(shapes: list[tuple[int, int]]) -> list[str]:
    return ["fail / pass, %", *(f"{n:,} × {d:,}" for n, d in shapes)]


if __name__ == "__main__":
    run_sections(
        {
            "correct": (partial(correct, SMALL), header(SMALL)),
            "wide": (partial(correct, WIDE), header(WIDE)),
            "large": (partial(correct, LARGE, max(RUNS // 25, 1)), header(LARGE)),
            "awkward": (awkward, ["a correct generator", "fail / pass, %"]),
            "families": (families, ["fail / pass, %", "40", "300", "5,000", "5,000, shifted 0.3"]),
            "planted": (planted, ["fault", "fails, %", "first cause right, %"]),
            "column": (one_column, ["columns", "runs", "fails, %", "named first, %"]),
            "tables": (tables, ["caught and named first, %", *[""] * 4]),
            "speed": (speed, ["samples", "verdict", "with scores", "command"]),
        }
    )
