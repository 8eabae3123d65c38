"""Every public function and command: `python benchmarks/everything.py [functions | commands]`.

Each row runs in a process of its own, on data that nothing was tuned to. Linux only, for memory.
"""

import io
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
from timing import Rows, duration, ratio, run_sections
from workloads import COMMANDS, FUNCTIONS, write_inputs


def resident_megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1e3


def best_time(work: Callable[[], object]) -> float:
    """The best of up to 200 calls, as many as start within a second, and two if they are short."""
    times: list[float] = []
    while (sum(times) < 1 and len(times) < 200) or (len(times) < 2 and sum(times) < 10):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def function_row(index: int) -> list[str]:
    job, cells = FUNCTIONS[index], []
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()),
    ):
        for size in job.small, job.large:
            arguments = job.arguments(size, np.random.default_rng(size))
            if size == job.small:
                for work in filter(None, [job.ours, job.peer]):
                    work(*arguments)  # Imports and tables are paid for once.
            Path("/proc/self/clear_refs").write_text("5")
            before = resident_megabytes("VmRSS")
            ours = best_time(lambda: job.ours(*arguments))  # noqa: B023
            extra = resident_megabytes("VmHWM") - before
            peer = job.peer and best_time(lambda: job.peer(*arguments))  # noqa: B023
            cells += [f"{size:,}", duration(ours) + (f" ({ratio(peer / ours)})" if peer else "")]
        arguments = job.arguments(max(job.large // 10, job.small), np.random.default_rng(1))
        growth = ours / best_time(lambda: job.ours(*arguments))
    tenfold = ratio(growth) if job.large >= 10 * job.small else ""
    return [job.label, job.peer_name, *cells, tenfold, f"{extra:.0f} MB"]


def functions() -> Rows:
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        yield from pool.map(function_row, range(len(FUNCTIONS)))


def run_command(line: str) -> tuple[float, float]:
    """Seconds, and peak resident megabytes."""
    start = time.perf_counter()
    command = [Path(sys.executable).with_name("wgan"), *line.split()]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 3):
        raise RuntimeError(f"wgan {line} exited with {process.returncode}")
    return time.perf_counter() - start, usage.ru_maxrss / 1e3


def commands() -> Rows:
    for line, small, large in COMMANDS:
        results = {}
        for size in sorted({small, max(large // 10, small), large}):
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                # A child's peak memory starts from its parent's, so the inputs are made elsewhere.
                writer = multiprocessing.Process(target=write_inputs, args=(line, size))
                writer.start()
                writer.join()
                results[size] = run_command(line.format(n=size))
        cells = [text for n in (small, large) for text in (f"{n:,}", duration(results[n][0]))]
        tenfold = ratio(results[large][0] / results[large // 10][0]) if large >= 10 * small else ""
        yield [f"`{line.format(n='n')}`", *cells, tenfold, f"{results[large][1]:.0f} MB"]


if __name__ == "__main__":
    sizes = ["small n", "time", "large n", "time", "growth"]
    run_sections(
        {
            "functions": (functions, ["function", "peer", *sizes, "extra memory"]),
            "commands": (commands, ["wgan", *sizes, "peak memory"]),
        }
    )
