"""Run a cross-check's cases, here or in several processes."""

import os
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing import get_context, parent_process
from threading import Thread

import torch
from threadpoolctl import threadpool_limits

from analytic.progress import progress_bar
from empirical.experiments.rows import Row


def run_cases(cases: Sequence[Callable[[], Row]], jobs: int, progress: bool) -> list[Row]:
    with progress_bar(len(cases), "cases", shown=progress) as bar:
        if jobs == 1:
            return [(case(), bar.update())[0] for case in cases]
        # A forked process cannot use CUDA.
        pool = ProcessPoolExecutor(min(jobs, len(cases)), get_context("spawn"), _prepare)
        try:
            futures = [pool.submit(case) for case in cases]
            for future in as_completed(futures):
                future.result()
                bar.update()
        finally:
            pool.shutdown(cancel_futures=True)
    return [future.result() for future in futures]


def _prepare() -> None:
    # Ctrl-C should end a worker, and not just move it on to its next case.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    torch.set_num_threads(1)
    threadpool_limits(1)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed has no chance to stop its workers."""
    if parent := parent_process():
        parent.join()
        os._exit(0)
