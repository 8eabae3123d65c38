"""Every search against brute force, on data chosen to break a screen."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from empirical.neighbours import density_coverage, nearest_neighbours, scores, search
from empirical.neighbours.blocked import BlockedSearch
from empirical.neighbours.devices import Device, TorchDevice
from empirical.neighbours.screen import Screen
from empirical.neighbours.tree import TreeSearch


def squares_between(x, y):
    return np.array([((y - point) ** 2).sum(axis=1) for point in x])


def brute_scores(real, fake, k):
    real_radii, fake_radii = (np.sort(squares_between(x, x))[:, k] for x in (real, fake))
    cross = squares_between(real, fake)
    inside = cross <= real_radii[:, None]
    return {
        "precision": inside.any(axis=0).mean(),
        "recall": (cross <= fake_radii).any(axis=1).mean(),
        "density": inside.sum() / (k * len(fake)),
        "coverage": inside.any(axis=1).mean(),
    }


def assert_exact(real, fake, k):
    assert density_coverage(real, fake, k).to_dict().items() >= brute_scores(real, fake, k).items()
    for points, skip_self in ((fake, False), (real, True)):
        squares = squares_between(points, real)
        if skip_self:
            np.fill_diagonal(squares, np.inf)
        distances, indices = nearest_neighbours(points, real, k, skip_self=skip_self)
        np.testing.assert_array_equal(indices, np.argsort(squares, kind="stable")[:, :k])
        np.testing.assert_array_equal(distances, np.sqrt(np.sort(squares)[:, :k]))


def clusters(count, apart, spread=1.0):
    def make(rng, n, d):
        centres = np.random.default_rng(1).normal(size=(count, d)) * apart
        return centres[rng.integers(count, size=n)] + spread * rng.normal(size=(n, d))

    return make


def with_outliers(size):
    return lambda rng, n, d: rng.normal(size=(n, d)) * np.where(np.arange(n) % 97, 1, size)[:, None]


def normal(rng, n, d):
    return rng.normal(size=(n, d))


KINDS = {
    "normal": normal,
    "integers": lambda rng, n, d: rng.integers(-9, 9, (n, d)).astype(float),
    "bits": lambda rng, n, d: (rng.random((n, d)) < 0.1).astype(float),
    "tenths": lambda rng, n, d: 1e3 + rng.integers(0, 12, (n, d)) / 10,
    "repeats": lambda rng, n, d: normal(np.random.default_rng(1), 90, d)[rng.integers(90, size=n)],
    "offset": lambda rng, n, d: 1e12 + normal(rng, n, d),
    "far clusters": clusters(3, 1e3),
    "very far clusters": clusters(3, 1e10),
    "many clusters": clusters(11, 1.0, 1e-9),
    "outliers": with_outliers(1e8),
    "huge outliers": with_outliers(1e140),
    "all scales": lambda rng, n, d: normal(rng, n, d) * 10.0 ** rng.uniform(-30, 12, (n, 1)),
}


@pytest.fixture(params=["numpy", "torch", "cuda", "tree"])
def dimensions(request, monkeypatch):
    """Force one search, in several strips, and give a dimension that suits it."""
    device = Device(strip_bytes=2**18)
    if request.param in ("torch", "cuda"):
        torch = pytest.importorskip("torch")
        if request.param == "cuda" and not torch.cuda.is_available():
            pytest.skip("needs a GPU")
        device = TorchDevice(torch, request.param.replace("torch", "cpu"), strip_bytes=2**20)

    def choose(pairs, dimensions, name, bar):
        return TreeSearch(bar) if request.param == "tree" else BlockedSearch(device, bar)

    for module in (scores, search):
        monkeypatch.setattr(module, "choose_search", choose)
    return 2 if request.param == "tree" else 12


@pytest.mark.parametrize("kind", KINDS)
def test_two_samples_of_one_kind(kind, dimensions, rng):
    assert_exact(KINDS[kind](rng, 450, dimensions), KINDS[kind](rng, 401, dimensions), 3)


@pytest.mark.parametrize("spread", [0, 1e-15, 1e-7, 0.3])
def test_a_collapsed_sample_on_either_side(spread, dimensions, rng):
    wide, narrow = normal(rng, 200, dimensions), clusters(2, 0.3, spread)(rng, 230, dimensions)
    assert_exact(wide, narrow, 5)
    assert_exact(narrow, wide, 5)


def test_a_copy_lies_on_the_edge_of_every_ball(dimensions, rng):
    real = normal(rng, 300, dimensions)
    assert_exact(real, real[::-1], 5)
    assert density_coverage(real, real).density == 6 / 5


@pytest.mark.parametrize("k", [1, 20, 199])
def test_any_k_below_n(k, dimensions, rng):
    assert_exact(normal(rng, 200, dimensions), normal(rng, 210, dimensions), k)


def test_samples_that_are_far_apart(dimensions, rng):
    assert_exact(normal(rng, 200, dimensions), 1e9 + normal(rng, 200, dimensions), 2)


@pytest.mark.parametrize("d", [1, 2, 3, 300])
def test_the_search_that_is_chosen_by_default(d, rng):
    n = 150 if d > 3 else 700
    assert_exact(normal(rng, n, d).round(2), normal(rng, n, d).round(2), 5)


@given(st.data(), st.integers(1, 4), st.integers(1, 3), st.sampled_from([1, 0.1, 1e100]))
def test_small_lattices(data, d, k, step):
    shapes = st.tuples(st.integers(k + 1, 30), st.just(d))
    real, fake = (data.draw(arrays(int, shapes, elements=st.integers(-3, 3))) for _ in range(2))
    assert_exact(real * float(step), fake * float(step), k)


@pytest.mark.parametrize("rough", [True, False])
@pytest.mark.parametrize("d", [1, 7, 500])
@pytest.mark.parametrize("kind", KINDS)
def test_the_screens_margins_hold_for_every_pair(kind, d, rough, rng):
    x, y = KINDS[kind](rng, 40, d), KINDS[kind](rng, 50, d)
    screen = Screen(x, y, y[1], Device(), rough=rough)
    estimates, squares = screen.estimates(slice(None))[:, :50], squares_between(x, y)
    for norms in (screen.row_norms[:, None], screen.column_norms):
        low, high = screen.bounds(squares, norms)
        assert ((low < estimates) & (estimates <= high)).all()
        assert (squares <= screen.greatest_square(estimates, norms)).all()
