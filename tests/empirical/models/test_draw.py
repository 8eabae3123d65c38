import random
import subprocess
import sys
from collections import OrderedDict

import numpy as np
import pytest

from empirical.models import draw

WITHOUT_TORCH = """
import sys
sys.modules["torch"] = None
from empirical.models import draw, examine_critic
from empirical.neighbours import density_coverage
x = draw(lambda z: 2 * z, 300, latent_dim=9, rng=0)
print(x.shape, density_coverage(x, x).coverage, examine_critic(abs, x[:, 0], x[:, 1]).w1 > 0)
"""


def test_nothing_needs_torch():
    output = subprocess.check_output([sys.executable, "-c", WITHOUT_TORCH], text=True)
    assert output == "(300, 9) 1.0 True\n"


@pytest.mark.parametrize("n", [1, 256, 257, 20_001])
def test_noise_is_fresh_in_every_batch(n):
    samples = draw(lambda z: z, n, latent_dim=2, rng=0)
    assert samples.shape == (n, 2)
    assert len(np.unique(samples)) == 2 * n


def test_noise_is_standard_normal():
    from scipy.stats import kstest

    assert kstest(draw(lambda z: z[:, 0], 20_000, latent_dim=3, rng=0)[:, 0], "norm").pvalue > 0.01


def test_global_randomness_follows_the_seed_and_is_put_back():
    def generator(z):
        return np.random.normal(size=z.shape) + random.random()  # noqa: NPY002

    def states():
        return random.getstate(), str(np.random.get_state())  # noqa: NPY002

    before = states()
    first, again, other = (draw(generator, 9, latent_dim=1, rng=seed) for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).all()
    assert states() == before


def test_output_of_another_framework_and_a_declared_width():
    class Array:
        def __init__(self, values):
            self.values = values

        def __array__(self, dtype=None, copy=None):
            return self.values

    class Generator:
        latent_dim = 6

        def __call__(self, z):
            return Array(z.reshape(-1, 2, 3))

    expected = draw(lambda z: z, 300, latent_dim=6, rng=0)
    np.testing.assert_array_equal(draw(Generator(), 300, rng=0), expected)


def test_a_reused_output_buffer_is_copied():
    buffer = np.empty((10_000, 1))
    samples = draw(lambda z: np.negative(z, out=buffer[: len(z)]), 999, latent_dim=1, rng=0)
    np.testing.assert_array_equal(samples, -draw(lambda z: z, 999, latent_dim=1, rng=0))


def test_a_container_of_one_array_is_opened():
    for generator in (lambda z: (z,), lambda z: [z], lambda z: {"sample": z}):
        assert draw(generator, 7, latent_dim=2).shape == (7, 2)


def test_nan_is_passed_through():
    samples = draw(lambda z: np.where(z > 0, z, np.nan), 1000, latent_dim=1, rng=0)
    assert 400 < np.isnan(samples).sum() < 600


@pytest.mark.parametrize(
    ("generator", "options", "error", "message"),
    [
        (np.tanh, {}, ValueError, "pass latent_dim"),
        (np.tanh, {"latent_dim": 0}, ValueError, "latent_dim must be a whole number"),
        (np.tanh, {"latent_dim": 10**9}, ValueError, "beyond the limit"),
        (lambda z: z @ np.eye(3), {"latent_dim": 2}, ValueError, "pass the right latent_dim"),
        (lambda z: z[:5], {"latent_dim": 2}, ValueError, "one row for each"),
        (lambda z: (z, z), {"latent_dim": 2}, TypeError, "returns a tuple of 2"),
        (lambda z: None, {"latent_dim": 2}, TypeError, "must hold real numbers"),
        (OrderedDict(weight=np.eye(2)), {}, TypeError, "state dict.*torch.export.save"),
        (np.eye(2), {}, TypeError, "of type ndarray"),
        (OrderedDict, {}, TypeError, "a class"),
    ],
)
def test_refusals(generator, options, error, message):
    with pytest.raises(error, match=message):
        draw(generator, 10, **options)
