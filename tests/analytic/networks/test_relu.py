import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

from analytic import ReluFit, load_generator, solve1d, solve_relu, wasserstein1d

RNG = np.random.default_rng(0)
SAMPLES = {
    "modes": RNG.choice([-3, 0, 2], 300) + RNG.normal(size=300) / 4,
    "skewed": RNG.exponential(size=300),
    "zero-inflated": (RNG.random(300) < 0.6) * RNG.gamma(3, size=300),
}
Z = special.ndtri((np.arange(120_000) + 0.5) / 120_000)


def by_weights(network, z):
    hidden = np.maximum(np.outer(z, network.hidden_weights) + network.hidden_biases, 0)
    return hidden @ network.output_weights + network.output_bias


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize(("name", "units"), [("modes", 4), ("skewed", 2), ("zero-inflated", 24)])
def test_the_weights_attain_the_distance(name, units, q):
    network = solve_relu(SAMPLES[name], units, q)
    values = by_weights(network, Z)
    assert network.hidden_weights.shape == (units,)
    assert network(Z) == pytest.approx(values, abs=1e-7)
    assert wasserstein1d(SAMPLES[name], values, q) == pytest.approx(network.distance, rel=3e-3)
    assert network.ppf([0.2, 0.7]) == pytest.approx(np.quantile(values, [0.2, 0.7]), abs=1e-3)


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize(
    ("law", "units"),
    [(stats.norm(3, 2), 1), (stats.halfnorm(), 2), (stats.bernoulli(0.3), 2)],
    ids=["a line", "a fold", "a step"],
)
def test_a_law_that_the_width_can_make_is_reached(law, units, q):
    assert solve_relu(law, units, q).distance < 2e-3


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize("name", SAMPLES)
def test_one_unit_is_as_good_as_the_search_over_a_shifted_relu(name, q):
    shifted = solve1d(SAMPLES[name], "relu(z - theta3)", q).distance
    assert solve_relu(SAMPLES[name], 1, q).distance == pytest.approx(shifted, rel=2e-3)


@pytest.mark.parametrize("name", SAMPLES)
def test_it_is_as_near_as_quasi_newton_runs_on_the_weights(name):
    data, z, rng = np.sort(SAMPLES[name]).repeat(2), Z[100::200], np.random.default_rng(1)

    def cost(flat):
        w, b, v = flat[1:].reshape(3, 4)
        hidden = np.maximum(np.outer(z, w) + b, 0)
        misses = hidden @ v + flat[0]
        misses[misses.argsort()] -= data
        active = (misses * [z, z**0]) @ (hidden > 0) * v
        return misses @ misses / 2, np.r_[misses.sum(), *active, misses @ hidden]

    def distance(flat):
        w, b, v = flat[1:].reshape(3, 4)
        return wasserstein1d(data, np.maximum(np.outer(Z, w) + b, 0) @ v + flat[0], 2)

    ends = [
        optimize.minimize(cost, x, jac=True, options={"maxiter": 150})
        for x in rng.normal(size=(4, 13))
    ]
    assert solve_relu(data, 4).distance <= 1.01 * min(distance(end.x) for end in ends)


@pytest.mark.parametrize("q", [1, 2])
def test_a_rare_value_is_neither_skipped_nor_left_out_of_the_distance(q):
    data, weights = [0, 1], [1 - 1e-5, 1e-5]
    constant = 1e-5 ** (1 / q)
    assert constant / 4 < solve_relu(data, 1, q, weights=weights).distance < 1.001 * constant
    assert 0 < solve_relu(data, 2, q, weights=weights).distance < constant / 100


def test_a_smooth_law_is_approached_as_the_square_of_the_width():
    narrow, wide = (solve_relu(stats.lognorm(0.5), units).distance for units in (16, 64))
    assert 12 < narrow / wide < 20


@settings(max_examples=8)
@given(
    st.lists(st.integers(-50, 50), min_size=1, max_size=8),
    st.sampled_from([1, 3, 12]),
    st.sampled_from([1, 2]),
    st.sampled_from([2.0**-140, 4, 2.0**140]),
)
def test_invariants(values, units, q, scale):
    values = np.array(values)
    distance = solve_relu(values, units, q).distance
    assert distance <= 1.001 * solve1d(values, "relu", q).distance + 1e-3
    moved = solve_relu((values + 1e6) * scale, units, q).distance / scale
    assert moved == pytest.approx(distance, rel=0.05, abs=0.01)


def test_saving_loading_and_plotting(tmp_path):
    network = solve_relu(SAMPLES["skewed"], 2)
    network.save(path := tmp_path / "network.json")
    assert load_generator(path) == network == pickle.loads(pickle.dumps(network))
    assert np.array_equal(load_generator(path).sample(5, 0), network.sample(5, 0))
    assert "not a floor" in str(network)
    assert network.plot(tmp_path / "network.svg").axes
    for damage in {"hidden_weights": [2, 1]}, {"output_weights": [1]}, {"output_bias": None}:
        with pytest.raises(ValueError, match="damaged"):
            ReluFit.from_dict(network.to_dict() | damage)


@pytest.mark.parametrize("units", [0, 65, 2.5, "2", True])
def test_the_width_is_a_whole_number_up_to_64(units):
    with pytest.raises(ValueError, match="units"):
        solve_relu([0, 1], units)
