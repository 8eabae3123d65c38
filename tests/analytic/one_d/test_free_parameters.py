import json
import pickle

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

from analytic import Fit, derive, rank_activations, solve1d

LOGNORMAL, G_AND_H = "exp(theta3*z)", "expm1(theta3*z)/theta3*exp(theta4*z**2/2)"
Z = np.random.default_rng(0).normal(size=400)


class GAndH(stats.rv_continuous):
    def _ppf(self, u, sign=1):
        z = sign * special.ndtri(u)
        return np.expm1(0.4 * z) / 0.4 * np.exp(0.15 * z * z / 2)

    def _isf(self, u):
        return self._ppf(u, -1)

    def _logpdf(self, x):
        z = np.linspace(-38, 38, 20001)
        values = np.expm1(0.4 * z) / 0.4 * np.exp(0.15 * z * z / 2)
        return np.interp(x, values, stats.norm.logpdf(z) - np.log(np.gradient(values, z)))

    def _cdf(self, x):
        return np.full(np.shape(x), np.nan)


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize(
    ("law", "h", "shape"),
    [
        (stats.lognorm(1.3, 2, 3), LOGNORMAL, [1.3]),
        (stats.johnsonsu(-1.2, 1.4, 2, 3), "sinh((z - theta3)/theta4)", [-1.2, 1.4]),
        (stats.johnsonsb(0.7, 0.6, 2, 3), "sigmoid((z - theta3)/theta4)", [0.7, 0.6]),
        (GAndH()(2, 3), G_AND_H, [0.4, 0.15]),
    ],
    ids=["lognormal", "Johnson SU", "Johnson SB", "g-and-h"],
)
def test_a_law_of_the_family_is_recovered(law, h, shape, q):
    fit = solve1d(law, h, q)
    assert [fit.theta1, fit.theta2, *fit.parameters.values()] == pytest.approx(
        [2, 3, *shape], abs=1e-8
    )
    assert fit.distance < 1e-7
    assert fit.at_bound == fit.at_infinity == fit.redundant == ()


def test_an_h_that_folds_and_one_that_jumps():
    assert solve1d(stats.ncx2(1, 1.44), "(z + theta3)**2").parameters == pytest.approx(
        {"theta3": 1.2}
    )
    step = solve1d([0, 0, 0, 0, 1], "z > theta3", 1)
    assert step.parameters["theta3"] == pytest.approx(special.ndtri(0.8))
    assert step.redundant == ()


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize("options", [{}, {"theta1": 0.5}, {"sign": -1}], ids=str)
def test_no_plain_formula_nearby_or_far_off_is_nearer(q, options):
    data, weights = np.random.default_rng(1).gamma(2, size=(2, 60))

    def plain(value):
        return solve1d(data, f"softplus(z - {value})", q, weights=weights, **options).distance

    fit = solve1d(
        data, "softplus(z - theta3)", q, weights=weights, bounds={"theta3": (-4, 4)}, **options
    )
    best = fit.parameters["theta3"]
    rivals = np.r_[best - 1e-2, best + 1e-2, np.linspace(-4, 4, 7)].clip(-4, 4)
    assert fit.distance <= min(map(plain, rivals)) * (1 + 1e-9)
    assert fit.distance == solve1d(data, fit.formula, q, weights=weights, **options).distance


def test_the_search_is_global_where_a_descent_from_one_is_not():
    z = special.ndtri((np.arange(2000) + 0.5) / 2000)
    data, h = z + 0.18 * np.sin(5 * z), "z + theta3*sin(theta4*z)"
    local = optimize.least_squares(lambda p: z + p[0] * np.sin(p[1] * z) - data, [1, 1]).x
    assert abs(local[1] - 5) > 1
    assert solve1d(data, h).parameters == pytest.approx({"theta3": 0.18, "theta4": 5}, abs=5e-3)


@settings(max_examples=5)
@given(st.sampled_from([-1e30, -1, 1e-30, 7]), st.floats(-100, 100), st.floats(0.2, 1))
def test_the_shape_ignores_location_and_scale(scale, shift, sigma):
    data = np.exp(sigma * Z)
    plain, moved = solve1d(data, LOGNORMAL), solve1d((data + shift) * scale, LOGNORMAL)
    assert moved.parameters == pytest.approx(plain.parameters, rel=1e-5)
    assert moved.theta2 == pytest.approx(scale * plain.theta2, rel=1e-4)


@pytest.mark.parametrize(
    ("data", "h", "bounds", "finding", "names"),
    [
        (stats.lognorm(1), LOGNORMAL, {"theta3": (0, 0.5)}, "at_bound", ("theta3",)),
        (stats.gamma(2), "(1 + theta3*z)**2.5", None, "at_bound", ("theta3",)),
        (stats.norm(), LOGNORMAL, None, "at_infinity", ("theta2",)),
        ([-1, 1], "tanh(theta3*z)", None, "at_infinity", ("theta3",)),
        (stats.lognorm(0.5), "tanh(theta3*z + theta4)", None, "at_infinity", ("theta2", "theta4")),
        (stats.lognorm(0.5), "exp(theta3*z + theta4)", None, "redundant", ("theta4",)),
        (stats.lognorm(0.5), "exp(theta3*theta5*z)", None, "redundant", ("theta5",)),
        (stats.lognorm(0.5), "theta3*relu(z)", None, "redundant", ("theta3",)),
    ],
)
def test_findings(data, h, bounds, finding, names):
    fit = solve1d(data, h, bounds=bounds)
    assert {name: fit.to_dict()[name] for name in ("at_bound", "at_infinity", "redundant")} == {
        "at_bound": [],
        "at_infinity": [],
        "redundant": [],
        finding: [*names],
    }
    assert ", ".join(names) + ":" in str(fit)


def test_a_factor_is_not_redundant_when_theta1_cannot_shift():
    fit = solve1d(stats.norm(3, 2), "z + theta3", theta1=0)
    assert (fit.parameters["theta3"], fit.redundant) == (pytest.approx(1.5), ())


def test_storing_and_sympy(tmp_path):
    x, theta3 = sympy.symbols("x theta3")
    fit = solve1d(np.exp(Z / 2), sympy.exp(theta3 * x), bounds={"theta3": (None, 0)})
    assert fit.formula == f"exp({fit.parameters['theta3']} * z)"
    assert -0.6 < fit.parameters["theta3"] < -0.4
    fit.save(path := tmp_path / "fit.json")
    assert Fit.load(path) == fit == pickle.loads(pickle.dumps(fit))
    assert np.array_equal(Fit.load(path).sample(5, 0), fit.sample(5, 0))
    for damage in {"parameters": {"theta3": 1}}, {"parameters": {}}, {"redundant": ["x"]}:
        with pytest.raises(ValueError, match="damaged"):
            Fit.from_dict(json.loads(path.read_text()) | damage)


def test_errors_match_the_spread_of_fresh_fits_and_exceed_those_of_a_fixed_shape():
    rng, h = np.random.default_rng(2), "tanh(theta3*z)"
    fits = [solve1d(np.tanh(0.8 * rng.normal(size=500)), h) for _ in range(40)]
    spread = np.std([[fit.theta1, fit.theta2, *fit.parameters.values()] for fit in fits], axis=0)
    errors = np.mean([fit.errors_and_interval(0.95, False, 0)[0] for fit in fits[:4]], axis=0)
    assert errors == pytest.approx(spread, rel=0.35)
    low, high = fits[0].parameter_intervals()["theta3"]
    assert low < 0.8 < high
    assert len(fits[0].confidence_interval()[0]) == 2
    with pytest.raises(ValueError, match="theta3 is redundant"):
        solve1d(Z, "theta3*z").confidence_interval()


def test_p_values_are_even_when_the_family_is_right_and_small_when_it_is_wrong():
    rng = np.random.default_rng(3)
    fits = [solve1d(-np.exp(0.5 * rng.normal(size=100)), LOGNORMAL) for _ in range(24)]
    pvalues = [fit.goodness_of_fit(simulations=49, rng=rng).pvalue for fit in fits]
    assert stats.kstest(pvalues, "uniform").pvalue > 0.01
    assert solve1d(rng.random(300), LOGNORMAL).goodness_of_fit(simulations=99).pvalue == 0.01


def test_a_parameter_must_earn_its_place_in_a_ranking():
    normal = rank_activations(Z, [LOGNORMAL, "identity"])
    assert [fit.h for fit in normal] == ["identity", LOGNORMAL]
    assert normal[1].distance < normal[0].distance
    assert rank_activations(np.exp(Z / 2), ["identity", "exp", LOGNORMAL])[0].h == LOGNORMAL
    counts = np.random.default_rng(0).poisson(3, 1000)
    assert rank_activations(counts, ["identity", LOGNORMAL])[0].h == LOGNORMAL


@pytest.mark.parametrize(
    ("h", "options", "cause"),
    [
        ("theta3*z + theta7", {}, "at most four"),
        ("theta2*z", {}, "outside h"),
        ("theta3", {}, "constant or undefined"),
        ("log(theta3*z)", {}, "constant or undefined"),
        (LOGNORMAL, {"bounds": {"theta3": (2, 1)}}, "in order"),
        (LOGNORMAL, {"bounds": {"theta3": 1}}, "pair"),
        (LOGNORMAL, {"bounds": [(0, 1)]}, "mapping"),
        (LOGNORMAL, {"bounds": {"theta4": (0, 1)}}, "no such parameter"),
        ("relu", {"bounds": {"theta3": (0, 1)}}, "no such parameter"),
        (LOGNORMAL, {"axis": 0}, "one by one"),
    ],
)
def test_refusals(h, options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        solve1d([[1], [2], [4]], h, **options)


def test_derive_asks_for_numbers():
    with pytest.raises(ValueError, match="theta3 is a free parameter"):
        derive(LOGNORMAL)


def test_a_pole_between_the_nodes_does_not_end_the_search():
    """On the grid, a power below -1/2 seems best here, though h(Z) then has no variance."""
    data = np.r_[np.zeros(900), np.geomspace(2, 20, 95), np.full(5, 100)]
    fit = solve1d(data, "z*abs(z)**theta3")
    by_hand = min(solve1d(data, f"z*abs(z)**{power}").distance for power in (0, 1, 2, 3, 4))
    assert fit.distance <= by_hand
