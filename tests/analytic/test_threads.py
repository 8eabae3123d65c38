"""Calls from several threads give the serial results, and leave the process as it was."""

from threadpoolctl import threadpool_limits

from analytic.arrays import blas_libraries, one_blas_thread


def blas_threads():
    return {library["num_threads"] for library in blas_libraries().info()}


def test_blas_gets_its_threads_back_when_the_last_of_overlapping_holders_leaves():
    with threadpool_limits(2, "blas"):
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() == {1}
        second.__exit__(None, None, None)
        assert blas_threads() == {2}
