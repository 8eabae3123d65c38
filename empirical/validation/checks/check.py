"""The answer to one question, and the test that all counts are put to."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Check:
    """`passed` is False only for a fault that is both beyond noise and large enough to matter."""

    passed: bool
    message: str

    def __bool__(self) -> bool:
        return self.passed


def too_few(count: Any, size: int, expected: Any, expected_size: int) -> Any:
    """The p-value that `count` in `size` is lower than `expected` in `expected_size`."""
    from scipy.special import bdtr

    share = size / max(size + expected_size, 1)
    return bdtr(count, np.add(count, expected), share)
