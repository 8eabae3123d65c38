"""Calls from several threads give the serial results, and leave the process as it was."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from scipy import stats
from threadpoolctl import threadpool_limits

from analytic import solve1d, solve_sliced
from analytic.arrays import blas_libraries, one_blas_thread
from analytic.process import without_warnings


def blas_threads():
    return {library["num_threads"] for library in blas_libraries().info()}


@pytest.fixture
def two_blas_threads():
    """Set as at a program's start, when no thread has a limit of threadpoolctl's open."""
    earlier = threadpool_limits(2, "blas")
    with threadpool_limits(2, "blas"):
        pass
    yield
    with earlier:
        pass


@pytest.mark.usefixtures("two_blas_threads")
def test_blas_gets_its_threads_back_when_the_last_of_overlapping_holders_leaves():
    first, second = one_blas_thread(), one_blas_thread()
    with ThreadPoolExecutor(1) as other:
        first.__enter__()
        other.submit(second.__enter__).result()
        first.__exit__(None, None, None)
        assert blas_threads() == {1}
        other.submit(second.__exit__, None, None, None).result()
    assert blas_threads() == {2}
    with one_blas_thread():
        assert blas_threads() == {1}


def test_only_the_quiet_thread_is_silenced():
    with without_warnings(), ThreadPoolExecutor(1) as pool:
        warnings.warn("expected", stacklevel=1)
        with pytest.raises(UserWarning):
            pool.submit(warnings.warn, "another thread's").result()


@pytest.mark.usefixtures("two_blas_threads")
def test_solvers_on_four_threads(rng):
    data = rng.gamma(2, size=(300, 3))

    def solve(shape):
        return solve1d(stats.gamma(shape), "relu").theta2, solve_sliced(data, 2, rng=0).distance

    solve(1)  # imports add filters of their own
    before = [*warnings.filters], blas_threads()
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(solve, range(2, 10)))
    assert ([*warnings.filters], blas_threads()) == before
    assert together == list(map(solve, range(2, 10)))
