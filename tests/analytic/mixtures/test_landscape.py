import json

import numpy as np
import pytest
from scipy import ndimage

from analytic.mixtures import compare_descents, cross, trapping_threshold, two_centre_landscape
from analytic.mixtures.divergence import divergence_of
from analytic.mixtures.modes import Gaussian
from analytic.mixtures.quadrature import FDivergence
from analytic.mixtures.transport import Wasserstein

THRESHOLDS = {"js": 5.200675035, "reverse-kl": 4.676552835, "hellinger": 5.583050905}


def flood_reaches_optimum(f, separation):
    axis = separation * np.arange(-20, 101) / 80
    surface = FDivergence(divergence_of(f), np.array([[0], [separation]]), 1).surface(axis)
    regions, _ = ndimage.label(surface <= surface[20, 20], np.ones((3, 3)))
    return regions[20, 20] == regions[20, 100]


@pytest.mark.parametrize("f", THRESHOLDS)
def test_reference_thresholds(f):
    assert trapping_threshold(f, sigma=2) == pytest.approx(2 * THRESHOLDS[f], abs=1e-7)


@pytest.mark.parametrize("f", [*THRESHOLDS, "neyman"])
def test_flood_fill_agrees_with_the_threshold(f):
    assert flood_reaches_optimum(f, trapping_threshold(f) - 0.02)
    assert not flood_reaches_optimum(f, trapping_threshold(f) + 0.02)


def test_total_variation_has_no_barrier():
    tv = FDivergence(divergence_of("tv"), np.array([[0.0], [9]]), 1)
    values = [tv(np.array([[0], [place]])).value for place in np.linspace(0, 9, 30)]
    assert (np.diff(values) < 0).all()


def test_surfaces_are_the_losses_that_descent_follows(rng):
    found = two_centre_landscape(3, "hellinger", sigma=0.3)
    assert (found.w1.modes_found, found.f.modes_found) == (2, 1)
    assert (found.threshold, found.proved) == pytest.approx((0.3 * 5.583050905, 0.3 * 8.98493902))
    w1 = Wasserstein(found.w1.targets, Gaussian(0.3), rng)
    hellinger = FDivergence(divergence_of("hellinger"), found.f.targets, 0.3)
    for i, j in rng.integers(len(found.axis), size=(10, 2)):
        centres = found.axis[[i, j], None]
        assert found.w1_surface[i, j] == pytest.approx(w1(centres).value, abs=3e-4)
        assert found.f_surface[i, j] == pytest.approx(hellinger(centres).value, abs=1e-8)
    json.dumps(found.to_dict(), allow_nan=False)


def test_a_divergence_outside_the_theorem_has_no_threshold():
    found = two_centre_landscape(f="kl")
    assert (found.threshold, found.f.modes_found) == (None, 2)
    assert "does not apply to kl" in str(found)


@pytest.mark.parametrize(
    ("make", "titles"),
    [
        (lambda: two_centre_landscape(), ["W1: 2 of 2", "js: 1 of 2"]),
        (lambda: two_centre_landscape(40, "neyman"), ["W1: 2 of 2", "neyman: 1 of 2"]),
        (lambda: compare_descents(cross(), sigma=0.05), ["W1: 5 of 5", "js: 1 of 5"]),
        (lambda: compare_descents([0, 1, 3], radius=0.1), ["W1: 3 of 3"]),
    ],
)
def test_pictures(make, titles, tmp_path):
    figure = make().plot(tmp_path / "picture.png")
    shown = [axes.get_title() for axes in figure.axes if axes.get_title()]
    assert shown == [f"{title} modes found" for title in titles]
    assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("separation", "message"), [(0, "positive"), (1000, "limit")])
def test_refusals(separation, message):
    with pytest.raises(ValueError, match=message):
        two_centre_landscape(separation)
