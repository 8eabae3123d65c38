import numpy as np
import pytest


@pytest.fixture(autouse=True)
def seeded_torch():
    pytest.importorskip("torch").manual_seed(0)


@pytest.fixture
def train():
    """`train` on the CPU, with no progress bar."""
    from functools import partial

    from empirical import train

    return partial(train, device="cpu", progress=False)


@pytest.fixture
def skewed(rng):
    return rng.lognormal(0, 0.5, 5000)


@pytest.fixture
def two_modes(rng):
    return rng.choice([-1.0, 1.0], (4000, 1)) * [1, 0.5] + 0.1 * rng.normal(size=(4000, 2))


@pytest.fixture
def images(rng):
    return rng.integers(0, 256, (40, 3, 7, 10), dtype=np.uint8)


@pytest.fixture
def same():
    """Whether two runs agree in every weight and record, to the last bit."""

    def check(left, right):
        return left.state.keys() == right.state.keys() and all(
            np.array_equal(left.state[name], right.state[name], equal_nan=True)
            for name in left.state
        )

    return check
