"""Side-by-side timing, and Markdown tables of the results."""

import statistics
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

Rows = Iterator[list[str]]


def race(
    *contenders: Callable[[], object],
    rounds: int,
    calls: int = 1,
    clock: Callable[[], float] = time.perf_counter,
) -> list[float]:
    """Each contender's best seconds per call. They take turns, so that drift affects all."""
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(rounds + 1):
        for contender, record in zip(contenders, times, strict=True):
            start = clock()
            for _ in range(calls):
                contender()
            record.append((clock() - start) / calls)
    return [min(record[1:]) for record in times]


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """One call's CPU seconds, and its result."""
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def ratio(value: float) -> str:
    return f"{value:.0f}x" if value >= 20 else f"{value:.1f}x" if value >= 0.95 else f"{value:.2f}x"


def span(values: Iterable[float], form: Callable[[float], str] = ratio) -> str:
    """The median, then the least and the greatest."""
    ordered = sorted(values)
    return f"{form(statistics.median(ordered))} ({form(ordered[0])} to {form(ordered[-1])})"


def run_sections(sections: dict[str, tuple[Callable[[], Rows], list[str]]]) -> None:
    """Print the table of each section that the command line names, or else of all."""
    for name in sys.argv[1:] or sections:
        rows, header = sections[name]
        print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
        for row in rows():
            print("| " + " | ".join(row) + " |", flush=True)
