"""Array types, and the chunking that keeps long computations in the cache."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any, TypeVar, Union

import numpy as np
from numpy.typing import NDArray

from analytic.process import SharedSetting

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Numbers = NDArray[Any]
Seed = Union[int, "np.random.Generator", None]

EPS = float(np.finfo(np.float64).eps)
CHUNK = 2**16
THREADS = min(os.cpu_count() or 1, 4)
_BLAS_ROW = 8192

Item = TypeVar("Item")
Result = TypeVar("Result")


def chunks(length: int, size: int = CHUNK) -> Iterator[slice]:
    """Consecutive slices that cover `range(length)`."""
    return (slice(start, min(start + size, length)) for start in range(0, length, size))


def dot(left: Floats, right: Floats) -> float:
    """The inner product, kept off the BLAS threads, which cost more to wake than they save."""
    if len(left) <= _BLAS_ROW:
        return float(left.dot(right))
    whole = len(left) - len(left) % _BLAS_ROW
    rows = np.vecdot(left[:whole].reshape(-1, _BLAS_ROW), right[:whole].reshape(-1, _BLAS_ROW))
    return float(rows.sum() + left[whole:].dot(right[whole:]))


def map_on_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`map`, in order, for NumPy work that releases the interpreter lock."""
    if len(items) < 2:
        return [work(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(len(items), THREADS)) as pool:
        return list(pool.map(work, items))


_BLAS_THREADS = SharedSetting()


def one_blas_thread() -> AbstractContextManager[None]:
    """For products on our own threads, and for small ones, which BLAS's threads only slow."""
    return _BLAS_THREADS.held(_blas_limit(blas_libraries()))


@cache
def _blas_limit(libraries: Any) -> Callable[[], AbstractContextManager[Any]]:
    @contextmanager
    def limited() -> Iterator[None]:
        """May end on another thread than it began on.

        threadpoolctl ignores all other threads until the one that set a limit has left a `with`
        block of its own, so each end has such a block.
        """
        limit = libraries.limit(limits=1)
        with libraries.limit(limits=1):
            pass
        try:
            yield
        finally:
            with limit:
                pass

    return limited


def blas_libraries() -> Any:
    return _find_blas("scipy.linalg" in sys.modules)


@cache
def _find_blas(with_scipy: bool) -> Any:
    """Finding them takes milliseconds. SciPy loads one of its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
