import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import sqrtm

from analytic import frechet_distance, lqg_optimum


def moments(rows):
    return rows.mean(axis=0), np.cov(rows.T)


def test_it_is_the_textbook_formula_from_every_form_of_input(rng, tmp_path):
    x, y = rng.normal(size=(2, 300, 20)) @ rng.normal(size=(2, 20, 20)) + [[[0]], [[1]]]
    (a, first), (b, second) = moments(x), moments(y)
    expected = (a - b) @ (a - b) + np.trace(first + second - 2 * sqrtm(first @ second).real)
    np.savez(tmp_path / "stats.npz", mu=a, sigma=first)
    np.save(tmp_path / "rows.npy", x)
    for form in x, x.tolist(), (a, first), {"mu": a, "sigma": first}, *tmp_path.iterdir():
        assert frechet_distance(form, y) == pytest.approx(expected, rel=1e-10)
        assert frechet_distance(y, form) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize(("n", "m", "decay"), [(4, 5, 1), (4, 30, 1), (30, 30, 1e-9), (30, 30, 0)])
def test_singular_and_ill_conditioned_covariances_against_60_digits(rng, n, m, decay):
    x, y = (rng.normal(size=(size, 8)) * decay ** np.linspace(0, 1, 8) for size in (n, m))
    with mpmath.workdps(60):
        f, g = (mpmath.matrix((z - z.mean(axis=0)) / np.sqrt(len(z) - 1)) for z in (x, y))
        roots = (mpmath.sqrt(abs(value)) for value in mpmath.eigsy(f * g.T * g * f.T)[0])
        spread = sum(mpmath.mnorm(z, "f") ** 2 for z in (f, g)) - 2 * sum(roots)
    expected = float(spread) + np.square(x.mean(axis=0) - y.mean(axis=0)).sum()
    assert frechet_distance(x, y) == pytest.approx(expected, rel=1e-8)
    assert frechet_distance(moments(x), moments(y)) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("decay", [0.5, 1.0, 2.0])
def test_wide_features_against_a_closed_form(rng, decay):
    """Covariances with the same axes are as far apart as their deviations along them."""
    axes = np.linalg.qr(rng.normal(size=(300, 300)))[0]
    first = np.arange(300.0, 0, -1) ** -decay
    second = first * rng.uniform(0.8, 1.25, 300)
    for basis in axes, np.eye(300):
        x, y = ((np.zeros(300), basis * own**2 @ basis.T) for own in (first, second))
        assert frechet_distance(x, y) == pytest.approx(np.square(first - second).sum(), rel=1e-8)
        assert 0 <= frechet_distance(x, x) < 1e-11


@given(st.integers(2, 12), st.integers(1, 12), st.floats(-60, 60), st.integers(0, 99))
def test_a_shift_costs_its_square_at_any_rank_and_scale(n, d, power, seed):
    scale, x = 10**power, np.random.default_rng(seed).normal(size=(n, d))
    assert 0 <= frechet_distance(scale * x, scale * x) <= 1e-12 * scale**2
    assert frechet_distance(scale * x, scale * (x + 2)) == pytest.approx(4 * d * scale**2, rel=1e-9)


def test_r_pca_is_as_far_as_its_own_cost(rng):
    mean, covariance = moments(rng.normal(size=(40, 6)))
    best = lqg_optimum(covariance, 2)
    found = frechet_distance((mean, covariance), (mean, best.theta @ best.theta.T))
    assert found == pytest.approx(best.cost, rel=1e-10)


def test_constants_and_a_singular_covariance_in_single_precision(rng):
    assert frechet_distance([1, 1], [3, 3, 3]) == 4
    x, y = rng.normal(size=(2, 30, 100))
    stored = tuple(part.astype(np.float32) for part in moments(x))
    assert frechet_distance(stored, y) == pytest.approx(frechet_distance(x, y), rel=1e-5)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (np.ones((5, 3)), "3 and 2 columns"),
        (np.ones((1, 2)), "one row"),
        ([[0, 1], [np.nan, 1]], "NaN in row 2"),
        (([0, 0], np.eye(3)), "sigma of"),
        (([0, 0], [[1, 0.5], [0, 1]]), "no covariance"),
        (([0, 0], [[1, 2], [2, 1]]), "negative eigenvalue"),
    ],
)
def test_refusals(x, message):
    with pytest.raises(ValueError, match=message):
        frechet_distance(x, [[0, 1], [1, 0], [2, 2]])
