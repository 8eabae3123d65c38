"""The certificates beside the plain way to get them from SciPy, and the three commands."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from timing import Rows, duration, race, ratio, run_sections

from analytic.arrays import Floats
from analytic.mixtures import certified_probability, certify_descent
from analytic.mixtures.centres import uniform_in_ball

COMMANDS = [
    "constants -m 3 -n 5 -r 1e-5 --delta 1",
    "constants -m 1000 -n 1000",
    "constants -m 2 -n 5 --f 1-t**0.3",
    "certify --centres cross -m 3 -r 1e-4",
    "landscape --plot picture.png",
    "landscape --centres cross --sigma 0.05 --plot picture.png",
]


def gap_by_solving_again(targets: Floats, start: Floats) -> float:
    """Murty's method: forbid each matched pair in turn."""
    distances = cdist(targets, start)
    best = linear_sum_assignment(distances)
    others = []
    for pair in zip(*best, strict=True):
        kept, distances[pair] = distances[pair], np.inf
        others.append(distances[linear_sum_assignment(distances)].sum())
        distances[pair] = kept
    return (min(others) - distances[best].sum()) / len(targets)


def gaps_one_by_one(targets: Floats, count: int) -> list[float]:
    starts = uniform_in_ball((count, *targets.shape), np.random.default_rng(0))
    return [gap_by_solving_again(targets, start) for start in starts]


def compared(name: str, ours: Callable[[], object], theirs: Callable[[], object]) -> list[str]:
    mine, plain = race(ours, theirs, rounds=2)
    return [name, duration(mine), duration(plain), ratio(plain / mine)]


def certificates() -> Rows:
    rng = np.random.default_rng(0)
    for n in (5, 20, 100, 500):
        pair = rng.normal(size=(2, n, 3))
        ours, theirs = partial(certify_descent, *pair, 1e-3), partial(gap_by_solving_again, *pair)
        yield compared(f"one start, n = {n}", ours, theirs)
    for n, count in ((5, 20_000), (25, 2000)):
        targets = uniform_in_ball((n, 3), rng)
        ours = partial(certified_probability, targets, 1e-4, ball=1, starts=count, rng=0)
        yield compared(f"{count:,} starts, n = {n}", ours, partial(gaps_one_by_one, targets, count))


def processor_time(command: str, folder: str) -> float:
    """Start-up included. Unlike the time on the clock, it holds on a busy machine."""
    line, before = [Path(sys.executable).with_name("wgan"), *command.split()], os.times()
    subprocess.run(line, cwd=folder, check=True, capture_output=True)
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def commands() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        for command in COMMANDS:
            best = min(processor_time(command, folder) for _ in range(3))
            yield [f"`wgan {command}`", duration(best)]


if __name__ == "__main__":
    run_sections(
        {
            "certificates": (
                certificates,
                ["task", "this library", "SciPy, n + 1 solves", "ratio"],
            ),
            "commands": (commands, ["command", "processor time"]),
        }
    )
