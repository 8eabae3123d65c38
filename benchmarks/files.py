"""`read_table` beside `pandas.read_csv`, in CPU time and in memory.

Usage: python benchmarks/files.py [time] [memory]
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from timing import Rows, duration, ratio, run_sections

from analytic.files import read_table

# The peak resident memory of a fresh process, beyond what it held after reading a small file.
_PEAK = """
import re, sys
from {} as read
def kilobytes(name):
    return int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
read(sys.argv[1])
before = kilobytes("VmRSS")
read(sys.argv[2])
print(1024 * (kilobytes("VmHWM") - before))
"""


def tables(n: int) -> Iterator[tuple[str, pl.DataFrame, dict[str, str]]]:
    """Each table's name, its rows, and how it is written."""
    rng = np.random.default_rng(0)
    numbers = pl.DataFrame(rng.normal(size=(n, 20)).round(6))
    yield "8 numbers", numbers[:, :8], {}
    yield "20 numbers", numbers, {}
    words = {f"w{i}": np.char.add("level ", rng.choice([*"abcdefgh"], n)) for i in range(8)}
    counts = {f"n{i}": rng.poisson(30, n) for i in range(6)}
    mixed = pl.DataFrame(counts | words)
    yield "6 counts, 8 categories", mixed, {}
    mixed = mixed[:, 3:9].with_columns(
        id=pl.Series(rng.permutation(n)),
        x=pl.Series(np.where(rng.random(n) < 0.1, np.nan, numbers[:, 0]), nan_to_null=True),
        paid=pl.Series(rng.random(n) < 0.5),
        day=pl.Series(np.datetime64("2020-01-01") + rng.integers(1500, size=n)),
    )
    yield (
        "10 of all types, quoted, with NA",
        mixed,
        {"quote_style": "non_numeric", "null_value": "NA"},
    )


def cpu_time(read: Callable[[Path], object], path: Path) -> float:
    """Summed over threads, since both readers use all cores."""
    start = time.process_time()
    read(path)
    return time.process_time() - start


def times() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        for n in 10**3, 10**6:
            for name, frame, style in tables(n):
                frame.write_csv(path, **style)
                rounds = range(4 if n > 10**3 else 300)
                pairs = [
                    [cpu_time(read, path) for read in (read_table, pd.read_csv)] for _ in rounds
                ]
                ours, theirs = np.min(pairs, axis=0)
                yield [name, f"{n:,}", duration(ours), duration(theirs), ratio(theirs / ours)]


def memory() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        for name, frame, style in tables(10**6):
            frame.head(1000).write_csv(small, **style)
            frame.write_csv(large, **style)
            size = 8 * frame.height * frame.width
            peaks = [
                int(subprocess.check_output([sys.executable, "-c", _PEAK.format(r), small, large]))
                for r in ("analytic.files import read_table", "pandas import read_csv")
            ]
            yield [name, f"{size / 1e6:.0f} MB", *(ratio(peak / size) for peak in peaks)]


if __name__ == "__main__":
    run_sections(
        {
            "time": (times, ["CSV file", "rows", "`read_table`", "pandas", "speed-up"]),
            "memory": (memory, ["CSV file", "table", "peak of `read_table`", "peak of pandas"]),
        }
    )
