import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse, special, stats

from analytic import (
    LipschitzFit,
    least_lipschitz,
    least_share_between,
    lipschitz_curve,
    lipschitz_floor,
    load_generator,
    sliced_wasserstein,
    solve1d,
    solve_lipschitz,
    solve_relu,
    wasserstein1d,
)
from analytic.laws.sorting import sort_sample
from analytic.networks.lipschitz import ramps

RNG = np.random.default_rng(0)
SAMPLES = {
    "three points": ([0.0, 0.1, 4.0], None),
    "skewed": (RNG.lognormal(size=40), None),
    "weighted ties": (RNG.poisson(2, 30), RNG.random(30) ** 3),
    "zero-inflated": (np.maximum(RNG.normal(size=60), 0), None),
}


def two_points(slope, q):
    """The least cost for ±1, by hand."""
    t, density = 1 / slope, stats.norm.pdf
    mass, drop = special.ndtr(t) - 0.5, density(0) - density(t)
    if q == 1:
        return 2 * (mass - slope * drop)
    return 2 * ((1 + slope**2) * mass - 2 * slope * drop - slope * density(t))


def midpoint_rule(values, weights, count):
    """Nodes z, their masses and the data's quantile at each. No cell straddles a jump."""
    order = np.argsort(values)
    steps = np.cumsum(np.ones(len(order)) if weights is None else weights[order])
    jumps = special.ndtri(steps[:-1] / steps[-1])
    edges = np.union1d(np.linspace(-7, 7, count), jumps)
    z = (edges[1:] + edges[:-1]) / 2
    return z, np.diff(special.ndtr(edges)), np.asarray(values)[order][jumps.searchsorted(z)]


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize("slope", [0.01, 1, 5, 40])
def test_two_points_have_the_closed_form(slope, q):
    assert solve_lipschitz([-1, 1], slope, q).cost == pytest.approx(two_points(slope, q), rel=1e-9)


def test_a_very_steep_ramp_keeps_its_digits():
    limit = 2 * stats.norm.pdf(0) / 3
    assert solve_lipschitz([-1, 1], 1e9).cost == pytest.approx(limit / 1e9, rel=1e-6, abs=0)


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize("slope", [0.5, 1.99, 2, 3])
def test_a_normal_law_lacks_only_spread(slope, q):
    expected = max(2 - slope, 0) * (1 if q == 2 else np.sqrt(2 / np.pi))
    best = solve_lipschitz(stats.norm(3, 2), slope, q)
    assert best.distance == pytest.approx(expected, abs=1e-9)
    assert best([-1, 2]) == pytest.approx(3 + min(slope, 2) * np.array([-1, 2]), abs=1e-3)


@pytest.mark.parametrize(("q", "accuracy"), [(1, 1e-6), (2, 1e-8)])
@pytest.mark.parametrize("slope", [0.3, 2, 100])
def test_a_law_with_a_gap_matches_one_ramp_by_quadrature(slope, q, accuracy):
    from scipy.integrate import quad

    halves = [stats.Uniform(a=-1.1, b=-1), stats.Uniform(a=1, b=1.1)]

    def miss(z):
        return 0.9 + 0.2 * special.ndtr(z) - slope * z

    end = optimize.brentq(miss, 0, 10)
    cost = 2 * quad(lambda z: miss(z) ** q * stats.norm.pdf(z), 0, end, epsabs=1e-13)[0]
    distance = solve_lipschitz(stats.Mixture(halves), slope, q).distance
    assert distance == pytest.approx(cost ** (1 / q), abs=accuracy)


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("slope", [0.4, 3])
def test_q_1_matches_a_linear_programme_with_both_constraints(name, slope):
    values, weights = SAMPLES[name]
    z, mass, target = midpoint_rule(values, weights, 8000)
    rise = sparse.diags([-1.0, 1.0], [0, 1], (len(z) - 1, len(z)))
    both = sparse.hstack([rise, -rise])
    # The variables are how far the generator lies above the target, and how far below.
    limits = optimize.LinearConstraint(both, -np.diff(target), slope * np.diff(z) - np.diff(target))
    least = optimize.milp(1e4 * np.r_[mass, mass], constraints=limits).fun / 1e4
    assert solve_lipschitz(values, slope, 1, weights=weights).cost == pytest.approx(least, abs=3e-5)


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("slope", [0.4, 3])
def test_q_2_matches_a_fine_grid(name, slope):
    values, weights = SAMPLES[name]
    z, mass, target = midpoint_rule(values, weights, 400_000)
    held = mass > 0
    excess, mass = (target - slope * z)[held], mass[held]
    pooled = optimize.isotonic_regression(excess, weights=mass, increasing=False).x
    best = solve_lipschitz(values, slope, weights=weights)
    assert best.cost == pytest.approx(mass @ (pooled - excess) ** 2, abs=5e-9)


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize("name", SAMPLES)
def test_the_generator_has_the_slope_and_attains_the_floor(name, q):
    values, weights = SAMPLES[name]
    best = solve_lipschitz(values, 1.5, q, weights=weights)
    z, mass, target = midpoint_rule(values, weights, 100_000)
    assert mass @ np.abs(best(z) - target) ** q == pytest.approx(best.cost, abs=1e-7)
    rises = np.diff(best(z))
    assert rises.min() >= 0
    assert (rises <= 1.5 * np.diff(z) + 1e-12).all()


def test_bisection_agrees_with_newton(monkeypatch):
    values = SAMPLES["skewed"][0]
    expected = solve_lipschitz(values, 1).distance
    monkeypatch.setattr(ramps, "_MOST_NEWTON_STEPS", 0)
    assert solve_lipschitz(values, 1).distance == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("slope", [0.5, 3, 200])
@pytest.mark.parametrize("kind", ["modes", "heavy", "half rounded"])
def test_the_grid_for_a_large_sample_agrees_with_the_exact_route(kind, slope):
    rng, n = np.random.default_rng(1), 140_000
    values = rng.standard_t(3, n) if kind == "heavy" else rng.normal(size=n)
    if kind == "modes":
        values = values / 20 + rng.choice([-1, 0.5, 1], n)
    elif kind == "half rounded":
        values[::2] = values[::2].round(1)
    cost, _ = ramps.staircase_optimum(sort_sample(values, None), slope, 2)
    best = solve_lipschitz(values, slope)
    assert best.cost == pytest.approx(cost, abs=1e-8 * values.var())
    z, mass, target = midpoint_rule(values, None, 100_000)
    assert mass @ (best(z) - target) ** 2 == pytest.approx(cost, rel=1e-4, abs=1e-7 * values.var())
    assert (np.diff(best.values) <= slope * np.diff(best.knots) + 1e-12).all()


@given(
    st.lists(st.integers(-50, 50), min_size=1, max_size=12),
    st.floats(0.05, 100),
    st.sampled_from([1, 2]),
    st.sampled_from([-1e-40, -1, 3, 1e40]),
)
def test_invariants(values, slope, q, scale):
    values = np.array(values)
    floor = solve_lipschitz(values, slope, q).distance
    moved = solve_lipschitz((values + 1e6) * scale, slope * abs(scale), q).distance
    assert moved / abs(scale) == pytest.approx(floor, rel=1e-6, abs=1e-8)
    distinct, counts = np.unique(values, return_counts=True)
    weighted = solve_lipschitz([*distinct, 7.5], slope, q, weights=[*counts, 0]).distance
    assert weighted == pytest.approx(floor, rel=1e-9)
    # A straight line of this slope is one of the generators.
    assert floor <= wasserstein1d(values, stats.norm(values.mean(), slope), q) + 1e-9


@pytest.mark.parametrize("q", [1, 2])
def test_the_curve_falls_and_is_convex_and_the_least_slope_inverts_it(q):
    values = SAMPLES["skewed"][0]
    curve = lipschitz_curve(values, q=q)
    gradients = np.diff(curve.distance) / np.diff(curve.lipschitz)
    assert gradients.max() < 0
    assert np.diff(gradients).min() > -1e-9
    least = least_lipschitz(values, curve.distance[12], q)
    assert least.lipschitz == pytest.approx(curve.lipschitz[12], rel=1e-7)
    assert least.distance <= curve.distance[12]


def test_the_least_slope_at_its_extremes():
    constant = least_lipschitz([-1, 1], 1.5)
    assert (constant.lipschitz, constant.distance, constant(2)) == (0, 1, 0)
    assert least_lipschitz(stats.norm(0, 3), 1e-6).lipschitz == pytest.approx(3 - 1e-6, abs=1e-8)
    with pytest.raises(ValueError, match="ask for a larger distance"):
        least_lipschitz([-1, 1], 1e-30)


def test_samples_quantiles_and_probabilities_describe_one_law():
    best = solve_lipschitz([-1, 1], 2)
    assert best.ppf([0, 0.6, 1]) == pytest.approx([-1, 2 * special.ndtri(0.6), 1])
    assert best.cdf([-2, -1, 0.5, 1]) == pytest.approx([0, *special.ndtr([-0.5, 0.25]), 1])
    draws = best.sample(100_000, rng=0)
    assert wasserstein1d(draws, [-1, 1], 2) == pytest.approx(best.distance, rel=0.02)
    assert best(np.zeros((4, 1))).shape == (4, 1)


def test_saving_loading_and_plotting(tmp_path):
    best = solve_lipschitz(SAMPLES["zero-inflated"][0], 2)
    best.save(path := tmp_path / "best.json")
    loaded = load_generator(path)
    assert loaded == best == pickle.loads(pickle.dumps(best))
    assert np.array_equal(loaded.sample(9, rng=1), best.sample(9, rng=1))
    assert len(best.plot(tmp_path / "a.svg").axes) == len(loaded.plot(tmp_path / "b.svg").axes) + 1
    solve1d([1, 2]).save(other := tmp_path / "other.json")
    assert load_generator(other) == solve1d([1, 2])
    for damage in {"knots": [1]}, {"values": best.values[::-1].tolist()}, {"distance": "x"}:
        with pytest.raises(ValueError, match="damaged"):
            LipschitzFit.from_dict(best.to_dict() | damage)
    path.write_text(json.dumps({"format": ["x"]}))
    with pytest.raises(ValueError, match="not a saved generator"):
        load_generator(path)


@pytest.mark.parametrize("slope", [0, -1, np.nan, np.inf, "2", None, True, [1]])
def test_a_slope_must_be_one_positive_number(slope):
    for solve in solve_lipschitz, lipschitz_floor:
        with pytest.raises((ValueError, TypeError), match=r"lipschitz must be .*positive"):
            solve([0, 1], slope)


@pytest.mark.parametrize("q", [1, 2])
def test_the_sliced_floor_is_the_mean_over_directions(q):
    lengths = np.cos((np.arange(2000) + 0.5) * np.pi / 4000)
    expected = np.mean(lengths**q * two_points(0.7 / lengths, q)) ** (1 / q)
    floor = lipschitz_floor([[-1, 5], [1, 5]], 0.7, q, rng=0)
    assert floor.distance == pytest.approx(expected, abs=4 * floor.stderr)
    assert 0 < floor.stderr < 1e-3
    assert lipschitz_floor([-1, 1], 0.7, q).cost == pytest.approx(two_points(0.7, q))


def test_a_generator_of_that_slope_is_no_nearer_than_the_sliced_floor():
    rng = np.random.default_rng(2)
    data, made = rng.choice([-1.0, 1.0], (2000, 3)), np.clip(2 * rng.normal(size=(20000, 3)), -1, 1)
    floor = lipschitz_floor(data, 2, n_projections=32, rng=0).distance
    assert 0 < floor < sliced_wasserstein(data, made, n_projections=32, rng=0).distance


@pytest.mark.parametrize("start", [-0.2, 0.9])
def test_one_ramp_attains_the_least_share_between_two_modes(start):
    left, right = special.ndtr(start), special.ndtr(-start - 2 / 5)
    assert least_share_between([left, right], 2, 5) == pytest.approx(1 - left - right)


def test_the_least_share_for_more_modes_or_fewer():
    # Four quadrants, each coordinate with its own ramp.
    attained = 1 - (2 * special.ndtr(-0.1)) ** 2
    assert attained / 2 < least_share_between([1, 1, 1, 1], 2, 10) < attained
    assert least_share_between([3, 0], [1, 1], 2) == least_share_between([1, 1], 0, 2) == 0
    with pytest.raises(ValueError, match="one for each"):
        least_share_between([1, 1], [1, 1, 1], 2)


@pytest.mark.parametrize("df", [1.5, 2, 3])
def test_a_heavy_tail_that_always_outruns_the_slope_gives_a_straight_line(df):
    """The quantiles of t rise faster than the normal's everywhere, so Z itself is the optimum."""
    law, z = stats.t(df, loc=7), np.linspace(-5, 5, 11)
    mean_size = 2 * np.sqrt(df) / ((df - 1) * special.beta(df / 2, 0.5))
    best = solve_lipschitz(law, 1, q=1)
    assert best.distance == pytest.approx(mean_size - np.sqrt(2 / np.pi), rel=1e-6)
    assert best(z) == pytest.approx(7 + z, abs=1e-3)
    if df > 2:
        assert solve_lipschitz(law, 1)(z) == pytest.approx(7 + z, abs=1e-6)


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize("data", [SAMPLES["skewed"][0], [-1, 1], [4.0], stats.gamma(2)])
def test_wasserstein1d_takes_a_network(data, q):
    for fit in solve_lipschitz(data, 1.5, q), solve_relu(data, 3, q):
        assert wasserstein1d(fit, data, q) == pytest.approx(fit.distance, abs=1e-6)
        outputs = fit(special.ndtri((np.arange(10**5) + 0.5) / 10**5))
        assert wasserstein1d([0, 5], fit, 3) == pytest.approx(
            wasserstein1d([0, 5], outputs, 3), rel=1e-3
        )


def test_wasserstein1d_takes_a_network_of_many_knots():
    data = np.random.default_rng(1).lognormal(size=20_000)
    best = solve_lipschitz(data, 1000)
    assert wasserstein1d(best, data, 2) == pytest.approx(best.distance, abs=1e-6)
