import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import wasserstein_distance

from empirical.models import examine_critic


@pytest.fixture
def shifted(rng):
    data = rng.normal(size=3000)
    return data, data - 1


def test_a_scaled_optimal_critic(shifted):
    report = examine_critic(lambda x: 3 * x + 7, *shifted)
    assert (report.lipschitz, report.estimate, report.w1) == pytest.approx((3, 3, 1), rel=1e-9)
    assert (report.ratio, report.normalised_ratio, report.agreement) == pytest.approx((3, 1, 1))
    assert not report.opposite_sign
    np.testing.assert_allclose(report.slope, 3)
    assert (report.optimal_slope == 1).all()
    assert "3 (300.0% of W_1)" in str(report)


def test_a_critic_that_turns_where_the_distribution_functions_cross(rng):
    half = rng.normal(size=2000)
    narrow = np.concatenate([half, -half])
    report = examine_critic(np.abs, 2 * narrow, narrow)
    assert report.estimate == pytest.approx(wasserstein_distance(2 * narrow, narrow))
    assert report.agreement == pytest.approx(1, abs=1e-4)
    away = np.abs(report.grid) > 0.05
    np.testing.assert_array_equal(report.optimal_slope[away], np.sign(report.grid[away]))
    assert examine_critic(lambda x: x, 2 * narrow, narrow).agreement == pytest.approx(0.5)


def test_agreement_is_weighted_by_the_gap():
    # The gap is 1/2 on (0, 1) and 1 on (1, 4), and the critic is right only on the latter.
    report = examine_critic(lambda x: np.abs(x - 1), [4, 4], [0, 1])
    assert report.agreement == pytest.approx(3 / 3.5, abs=2e-3)


def test_the_opposite_convention_is_named_but_noise_is_not(shifted, rng):
    report = examine_critic(np.negative, *shifted)
    assert report.opposite_sign
    assert (report.ratio, report.agreement) == pytest.approx((-1, 0))
    assert "pass its negative" in str(report)
    assert not examine_critic(np.negative, shifted[0], shifted[0] - 0.01).opposite_sign


@pytest.mark.parametrize(
    ("critic", "constant"),
    [
        (lambda x: np.sin(40 * x), 40),
        (lambda x: np.tanh(5 * x) + 100, 5),
        (lambda x: np.clip(1e4 * (x + 3.3), 0, 1) + x, 1e4 + 1),
    ],
)
def test_known_lipschitz_constants(critic, constant, shifted):
    assert examine_critic(critic, *shifted).lipschitz == pytest.approx(constant, rel=1e-3)


@pytest.mark.parametrize(("offset", "level"), [(0, 0), (0, 1000), (1000, 0)])
@pytest.mark.parametrize("law", ["standard_normal", "standard_cauchy"])
def test_float32_rounding_is_not_taken_for_slope(law, offset, level, rng):
    data, generated = offset + getattr(rng, law)((2, 20_000))
    report = examine_critic(lambda x: (x.astype("f4") - offset) * 0.7 + level, data, generated)
    assert report.lipschitz == pytest.approx(0.7, rel=1e-3)


def test_a_network_against_its_gradient(shifted):
    torch = pytest.importorskip("torch")
    nn = torch.nn
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        layers = [nn.Linear(1, 64), nn.Tanh(), nn.Dropout(), nn.Linear(64, 64), nn.Softplus()]
        critic = nn.Sequential(*layers, nn.Linear(64, 1))
    report = examine_critic(critic, *shifted)
    assert critic.training
    x = torch.tensor(report.grid[:, None], requires_grad=True)
    slope = torch.autograd.grad(critic.double().eval()(x).sum(), x)[0].numpy()[:, 0]
    assert report.lipschitz == pytest.approx(np.abs(slope).max(), rel=2e-3)
    np.testing.assert_allclose(report.slope, slope, atol=5e-3 * report.lipschitz)


samples = st.lists(st.integers(-20, 20), min_size=2, max_size=12, unique=True)


@given(samples, samples, st.floats(-3, 3))
def test_no_critic_beats_w1(data, generated, frequency):
    report = examine_critic(lambda x: np.cos(frequency * x), data, generated)
    assert report.w1 == pytest.approx(wasserstein_distance(data, generated), abs=1e-12)
    assert abs(report.normalised_estimate) <= report.w1 * (1 + 1e-6) + 1e-12
    json.dumps(report.to_dict(), allow_nan=False)


def test_a_flat_critic_and_equal_samples(shifted):
    flat = examine_critic(lambda x: np.full(len(x), 0.1), shifted[0], shifted[1][:777])
    assert (flat.lipschitz, flat.normalised_ratio, flat.agreement) == (0, 0, 0)
    assert not flat.opposite_sign
    equal = examine_critic(np.tanh, [0, 1], [1, 0])
    assert (equal.w1, equal.ratio, equal.agreement) == (0, None, None)
    assert "agreement" not in str(equal)
    with pytest.raises(ValueError, match="read-only"):
        flat.slope[0] = 1


@pytest.mark.parametrize(
    ("critic", "data", "message"),
    [
        (np.tanh, np.eye(3), "1-D samples only"),
        (np.tanh, [0, np.nan], "data has NaN"),
        (np.tanh, [1, 1], "all one value"),
        (lambda x: x * [1, 2], [0, 2], "returns 2 numbers"),
        (lambda x: np.where(x < 2, x, np.nan), [0, 2], "returns nan at 2"),
    ],
)
def test_refusals(critic, data, message):
    with pytest.raises(ValueError, match=message):
        examine_critic(critic, data, [1])
