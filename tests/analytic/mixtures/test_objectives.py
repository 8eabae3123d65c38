import mpmath
import numpy as np
import ot
import pytest
from scipy import integrate, stats
from scipy.spatial.distance import cdist

from analytic import DIVERGENCES
from analytic.mixtures import certify_descent, cross, ring
from analytic.mixtures.centres import uniform_in_ball
from analytic.mixtures.divergence import divergence_of
from analytic.mixtures.modes import Ball, Gaussian
from analytic.mixtures.quadrature import FDivergence
from analytic.mixtures.transport import ASSIGNMENT, LINE, TRANSPORT, Wasserstein


def column(*values):
    return np.array(values, float)[:, None]


def transport_cost(targets, centres, atoms):
    clouds = [(c[:, None] + atoms).reshape(-1, atoms.shape[1]) for c in (targets, centres)]
    return ot.emd2([], [], cdist(*clouds))


def differences(objective, centres, step):
    nudges = step * np.eye(centres.size).reshape(-1, *centres.shape)
    rises = [
        objective(centres + nudge).value - objective(centres - nudge).value for nudge in nudges
    ]
    return np.reshape(rises, centres.shape) / (2 * step)


@pytest.mark.parametrize("m", [1, 2])
@pytest.mark.parametrize(
    ("f", "exact", "distances"),
    [
        ("kl", lambda d: d * d / 2, [0.01, 3, 40, 5000]),
        ("reverse-kl", lambda d: d * d / 2, [0.01, 3, 40, 5000]),
        ("hellinger", lambda d: -2 * np.expm1(-d * d / 8), [0.01, 3, 5000]),
        ("pearson", lambda d: np.expm1(d * d), [0.01, 3, 20]),
        ("neyman", lambda d: np.expm1(d * d), [0.01, 3, 20]),
        ("t**-2 - 1", lambda d: np.expm1(3 * d * d), [1, 10]),
    ],
)
def test_closed_forms_between_two_gaussians_at_any_distance(f, exact, distances, m):
    divergence = FDivergence(divergence_of(f), np.zeros((1, m)), 0.5)
    for distance in distances:
        found = divergence(np.full((1, m), 0.5 * distance / m**0.5)).value
        assert found == pytest.approx(exact(distance), rel=2e-7)


@pytest.mark.parametrize("name", DIVERGENCES)
def test_mixtures_on_a_line_match_adaptive_quadrature(name):
    f, targets, centres = divergence_of(name), column(0, 3, 4), column(-0.5, 1, 5.5)

    def term(x):
        p, q = (sum(mpmath.npdf(x, c) for c in side[:, 0]) / 3 for side in (targets, centres))
        return float(q * f(p / q))

    expected = integrate.quad(term, -15, 20, limit=200)[0]
    # Total variation has a kink, where the trapezium rule is only of second order.
    tolerance = 2e-4 if name == "tv" else 1e-9
    assert FDivergence(f, targets, 1)(centres).value == pytest.approx(expected, rel=tolerance)


def test_the_papers_five_modes():
    js, centres = FDivergence(divergence_of("js"), cross(), 0.05), np.zeros((5, 2))
    assert js(centres).value == pytest.approx(0.845621, abs=1e-6)
    centres[0, 0] = 0.5
    assert js(centres).value == pytest.approx(0.885892, abs=1e-6)


@pytest.mark.parametrize("f", ["js", "reverse-kl", "hellinger", "neyman", "kl", "pearson"])
@pytest.mark.parametrize("m", [1, 2])
def test_gradients_of_divergences(f, m, rng):
    targets, centres = rng.normal(size=(2, 3, m))
    objective = FDivergence(divergence_of(f), targets, 0.7)
    expected = differences(objective, centres, 1e-5)
    np.testing.assert_allclose(
        objective(centres).gradient, expected, atol=1e-6 * abs(expected).max()
    )


@pytest.mark.parametrize(
    ("mode", "law"), [(Gaussian(0.5), stats.norm(0, 0.5)), (Ball(0.8), stats.uniform(-0.8, 1.6))]
)
def test_w1_on_a_line_matches_scipy(mode, law, rng):
    targets, centres = column(0, 1, 90), column(0.4, 0.7, 30)
    atoms = law.ppf((np.arange(20_000) + 0.5) / 20_000)
    objective = Wasserstein(targets, mode, rng)
    found = objective(centres)
    expected = stats.wasserstein_distance((targets + atoms).ravel(), (centres + atoms).ravel())
    assert found.method == LINE
    assert found.value == pytest.approx(expected, abs=2e-5)
    np.testing.assert_allclose(found.gradient, differences(objective, centres, 0.01), atol=1e-3)


def test_transport_in_the_plane_estimates_the_exact_answer_on_a_line(rng):
    targets, centres = column(0, 4), column(1, 2.5)
    exact = Wasserstein(targets, Gaussian(1), rng)(centres)
    plane = Wasserstein(targets * [1, 0], Gaussian(1), rng)
    draws = [plane(centres * [1, 0]) for _ in range(8)]
    assert draws[0].method == TRANSPORT
    assert np.mean([d.value for d in draws]) == pytest.approx(exact.value, rel=0.05)
    gradient = np.mean([d.gradient for d in draws], axis=0)
    np.testing.assert_allclose(gradient, exact.gradient * [1, 0], atol=0.06)


def test_the_assignment_formula_is_w1_wherever_it_is_used(rng):
    for n, m in rng.integers([2, 2], [7, 4], (40, 2)):
        targets, centres = rng.normal(size=(2, n, m))
        radius = 0.999 * certify_descent(targets, centres, 1).cycle_mean / 4
        found = Wasserstein(targets, Ball(radius), rng)(centres)
        atoms = uniform_in_ball((12, m), rng)
        atoms *= radius / np.linalg.norm(atoms, axis=1, keepdims=True)
        assert found.method == ASSIGNMENT
        assert found.value == pytest.approx(transport_cost(targets, centres, atoms), rel=1e-12)


def test_a_margin_of_four_radii_is_nearly_needed(rng):
    targets, centres = ring(12)[::2], ring(12)[1::2]
    turn = np.array([[np.cos(0.01), -np.sin(0.01)], [np.sin(0.01), np.cos(0.01)]])
    centres = centres @ turn
    found = certify_descent(targets, centres, 1)
    radius = found.cycle_mean / 3.7
    assert transport_cost(targets, centres, ring(48, radius)) < found.cost - 1e-6
    assert Wasserstein(targets, Ball(radius), rng)(centres).method == TRANSPORT


def test_the_best_matching_for_w1_need_not_be_the_best_for_w2():
    targets, centres = np.array([[0, 0], [5, 0]]), np.array([[0, 0], [-3, 4]])
    found = certify_descent(targets, centres, 0.01)
    assert (found.certified, found.assignment.tolist()) == (True, [0, 1])
    assert ot.emd([], [], cdist(targets, centres) ** 2).argmax(axis=1).tolist() == [1, 0]
