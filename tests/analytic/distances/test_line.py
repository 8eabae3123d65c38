import math

import mpmath
import numpy as np
import ot
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analytic import solve1d, wasserstein1d

samples = st.lists(st.floats(-100, 100, width=32), min_size=1, max_size=12)
orders = st.sampled_from([1, 1.5, 2, 3, 7])


def by_repetition(x, y, q):
    """Repeating each sample up to a common size leaves a plain matching."""
    gaps = np.sort(np.repeat(x, len(y))) - np.sort(np.repeat(y, len(x)))
    return np.mean(np.abs(gaps) ** q) ** (1 / q)


def against_normal(values, masses, q):
    """mpmath, in z, with a break wherever the integrand has a kink."""
    levels = np.r_[0, np.cumsum(masses)[:-1], 1]
    total = 0
    for value, low, high in zip(
        values, *map(stats.norm.ppf, (levels[:-1], levels[1:])), strict=True
    ):
        breaks = sorted({low, high, *(b for b in (value, -9, -5, 5, 9) if low < b < high)})
        total += mpmath.quad(lambda z, v=value: abs(z - v) ** q * mpmath.npdf(z), breaks)
    return float(total ** (1 / mpmath.mpf(q)))


def test_integers_are_not_truncated():
    assert wasserstein1d([0, 1], [1, 1]) == 0.5
    assert wasserstein1d(np.uint8([0, 255]), np.uint8([255, 255])) == 127.5


@pytest.mark.parametrize("weights", [[0.25, 0.75], [1, 3], [1e300, 3e300], [1e-300, 3e-300]])
def test_weights_follow_their_values_and_are_normalised(weights):
    assert wasserstein1d([3, 0], [0], x_weights=weights) == pytest.approx(0.75, rel=1e-15)
    assert wasserstein1d([0], [3, 0], y_weights=weights) == pytest.approx(0.75, rel=1e-15)


def test_float32_gives_the_float64_result(rng):
    x, y = (rng.standard_normal(n, dtype=np.float32) for n in (10**6, 700_000))
    expected = stats.wasserstein_distance(x.astype(float), y.astype(float))
    assert wasserstein1d(x, y) == pytest.approx(expected, rel=1e-9)


def test_the_distance_is_rooted():
    assert wasserstein1d([0], [3], q=2) == 3


def test_a_row_vector_is_n_samples():
    assert wasserstein1d([[0, 1, 5]], pd.Series([1, 2, 6])) == pytest.approx(1)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_tensor_against_itself(device):
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    x = torch.arange(5.0, device=device, requires_grad=True)
    assert wasserstein1d(x, x, q=2) == 0


@given(samples, samples, orders)
def test_against_brute_force(x, y, q):
    assert wasserstein1d(x, y, q) == pytest.approx(by_repetition(x, y, q), rel=1e-12, abs=1e-30)


@given(samples, samples, samples, orders)
def test_it_is_a_metric(x, y, z, q):
    assert wasserstein1d(x, y, q) == pytest.approx(wasserstein1d(y, x, q), rel=1e-12)
    assert wasserstein1d(x, z, q) <= (wasserstein1d(x, y, q) + wasserstein1d(y, z, q)) * (1 + 1e-12)
    assert wasserstein1d(x, x[::-1] * 2, q) == 0


@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(0, 5)), max_size=9), samples, orders)
def test_counts_are_repetitions(pairs, y, q):
    values, counts = np.array([(3, 1), *pairs]).T
    repeated = np.repeat(values, counts)
    assert wasserstein1d(values, repeated, q, x_weights=counts) == 0
    expected = by_repetition(repeated, y, q)
    assert wasserstein1d(values, y, q, x_weights=counts) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("q", [1, 2, 3.5])
@pytest.mark.parametrize("sizes", [(150_000, 150_000), (150_001, 70_003), (3, 90_000)])
@pytest.mark.parametrize("weighted", [False, True])
def test_large_samples_against_pot(rng, q, sizes, weighted):
    x, y = rng.normal(size=sizes[0]), rng.gamma(2, size=sizes[1]).round(2)
    a, b = (rng.dirichlet(np.ones(n)) if weighted else None for n in sizes)
    expected = ot.wasserstein_1d(x, y, a, b, p=q) ** (1 / q)
    assert wasserstein1d(x, y, q, x_weights=a, y_weights=b) == pytest.approx(expected, rel=1e-9)


def test_weights_follow_values_that_differ_only_in_their_last_bits(rng):
    x = rng.permutation(np.r_[rng.normal(size=90_000), 5 + np.arange(90_000) * 2.0**-50])
    weights, order = rng.integers(1, 4, len(x)), x.argsort()
    assert wasserstein1d(x, x[order].repeat(weights[order]), 2, x_weights=weights) == 0


def test_a_tiny_weight_at_either_end_counts():
    for far in 1e30, -1e30:
        assert wasserstein1d([0, far], [0], x_weights=[1, 1e-30]) == pytest.approx(1, rel=1e-14)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e140])
@pytest.mark.parametrize("q", [2, 500, math.inf])
def test_no_power_overflows(scale, q):
    expected = 4 * scale * ((1 + 0.25**q) / 2) ** (1 / q)
    assert wasserstein1d([0, 0], [scale, 4 * scale], q) == pytest.approx(expected, rel=1e-14, abs=0)


def test_integers_beyond_float64():
    base = 1_700_000_000 * 10**9
    assert wasserstein1d([base, base + 2], [base + 1, base + 5]) == 2


@pytest.mark.parametrize("q", [1, 1.01, 1.5, 2, 3, 10, 40])
def test_a_sample_against_a_law(q):
    values, masses = [-1.2, 0.1, 0.4, 3], np.array([0.1, 0.45, 0.4, 0.05])
    expected = against_normal(values, masses, q)
    assert wasserstein1d(values, stats.norm(), q, x_weights=masses) == pytest.approx(
        expected, 1e-10
    )
    moved = 7 + 2 * np.repeat(values, [2, 9, 8, 1])
    for law in stats.norm(7, 2), stats.Normal(mu=7, sigma=2):
        assert wasserstein1d(law, moved, q) == pytest.approx(2 * expected, rel=1e-10)


@pytest.mark.parametrize("q", [1, 1.5, 2, 4])
def test_two_laws(q):
    moment = 2 ** (q / 2) * math.gamma((q + 1) / 2) / math.sqrt(math.pi)
    assert wasserstein1d(stats.norm(1, 2), stats.norm(1, 5), q) == pytest.approx(
        3 * moment ** (1 / q), rel=1e-10
    )
    assert wasserstein1d(stats.expon(), stats.expon(loc=2), q) == pytest.approx(2, rel=1e-10)
    assert wasserstein1d(stats.t(9), stats.t(9), q) < 1e-12
    coin = stats.bernoulli(0.3)
    assert wasserstein1d(coin, stats.norm(), q) == pytest.approx(
        against_normal([0, 1], [0.7, 0.3], q), rel=1e-10
    )
    assert wasserstein1d(coin, [0, 1], q) == pytest.approx(0.2 ** (1 / q), rel=1e-12)


@pytest.mark.parametrize(("shape", "q"), [(1.8, 1.5), (5, 4), (3.5, 3)])
def test_heavy_tails_are_followed_as_far_as_the_order_needs(shape, q):
    expected = (shape / (shape - q)) ** (1 / q)
    assert wasserstein1d([0], stats.pareto(shape), q) == pytest.approx(expected, rel=1e-9)


def test_the_third_moment_of_a_poisson_law():
    assert wasserstein1d(stats.poisson(3), [0], 3) ** 3 == pytest.approx(57, rel=1e-12)


@pytest.mark.parametrize("h", ["relu", "abs", "sign(z)"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_fit_is_a_law(rng, h, sign):
    data = sign * rng.gamma(2, size=200)
    for q in 1, 2:
        fit = solve1d(data, h, q)
        assert wasserstein1d(data, fit, q) == pytest.approx(fit.distance, rel=1e-10)
        assert wasserstein1d(fit, data, q + 1e-9) == pytest.approx(fit.distance, rel=1e-8)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([0, 1], [0]), {"x_weights": [1, 1, 1]}, "x_weights: there are 3 weights for 2 values"),
        (([0, 1], [0]), {"y_weights": [-1]}, "y_weights"),
        (([0], [1, np.nan]), {}, "y has NaN in row 2"),
        (([-np.inf, 0], [1]), {"x_weights": [1, 1]}, "x has infinity in row 1"),
        (([], [1]), {}, "x is empty"),
        ((np.eye(2), [1]), {}, "use sliced_wasserstein"),
        (([0], [1]), {"q": 0.5}, "q must be"),
        (([0], [1]), {"q": math.nan}, "q must be"),
        (([0], stats.norm()), {"q": math.inf}, "two samples"),
        (([0], stats.norm()), {"y_weights": [1]}, "takes no weights"),
        (([0], stats.cauchy()), {}, "no finite moment of order 1"),
        (([0], stats.t(3)), {"q": 3}, "no finite moment of order 3"),
        (([0], stats.zipf(4.5)), {"q": 4}, "no finite moment of order 4"),
    ],
)
def test_refusals(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        wasserstein1d(*arguments, **options)
