import json
import math
import tracemalloc

import numpy as np
import ot
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analytic import sliced_wasserstein, wasserstein1d


def unit_columns(rng, d, count):
    directions = rng.standard_normal((d, count))
    return directions / np.linalg.norm(directions, axis=0)


def pair(rng, d, n=60, m=45):
    return rng.normal(size=(n, d)) * np.geomspace(3, 0.3, d), rng.exponential(size=(m, d))


def test_given_directions():
    result = sliced_wasserstein([[0, 0]], [[3, 4]], projections=np.eye(2))
    assert result.distance == pytest.approx(math.sqrt(12.5), rel=1e-15)
    assert result.cost == pytest.approx(12.5)


@pytest.mark.parametrize("q", [1, 2, 3.5])
@pytest.mark.parametrize("sizes", [(50, 50), (50, 31), (20_000, 9_001)])
@pytest.mark.parametrize("weighted", [False, True])
def test_against_pot(rng, q, sizes, weighted):
    x, y = pair(rng, 4, *sizes)
    a, b = (rng.dirichlet(np.ones(n)) if weighted else None for n in sizes)
    directions = unit_columns(rng, 4, 19)
    expected = ot.sliced_wasserstein_distance(x, y, a, b, p=q, projections=directions)
    result = sliced_wasserstein(x, y, q, projections=directions, x_weights=a, y_weights=b)
    assert result.distance == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize(("d", "q"), [(2, 2), (3, 1), (10, 2), (40, 2)])
def test_the_standard_error_is_calibrated_and_below_that_of_independent_directions(rng, d, q):
    x, y = pair(rng, d)
    truth = sliced_wasserstein(x, y, q, projections=unit_columns(rng, d, 150_000))
    runs = [sliced_wasserstein(x, y, q, n_projections=128, rng=seed) for seed in range(200)]
    distances, errors = np.array([[run.distance, run.stderr] for run in runs]).T
    spread = distances.std()
    assert abs(distances.mean() - truth.distance) < 4 * truth.stderr + spread / 3
    assert 0.8 < np.sqrt(np.mean(errors**2)) / spread < 1.3
    assert spread < 0.5 * truth.stderr * math.sqrt(150_000 / 128)


@pytest.mark.parametrize("q", [1, 2, 3])
def test_a_shift_is_exact(rng, q):
    x = rng.normal(size=(30, 3))
    result = sliced_wasserstein(x, x + np.array([2, 3, 6]), q, rng=0)
    # In three dimensions a coordinate of a direction is uniform.
    assert result.distance == pytest.approx(7 / (q + 1) ** (1 / q), rel=1e-9)
    assert result.stderr < 1e-8


@given(st.integers(1, 5), st.sampled_from([1e-180, 0.3, 1e130]), st.sampled_from([1, 2, 300]))
def test_scaling(d, scale, q):
    x, y = pair(np.random.default_rng(d), d)
    expected = scale * sliced_wasserstein(x, y, q, rng=1).distance
    result = sliced_wasserstein(scale * x, scale * y, q, rng=1)
    assert result.distance == pytest.approx(expected, rel=1e-6, abs=0)


def test_offsets_and_number_formats_change_nothing(rng):
    x, y = rng.integers(0, 200, (50, 3)), rng.integers(50, 256, (40, 3))
    expected = sliced_wasserstein(x, y, rng=0).distance
    for change in np.uint8, np.float32, lambda values: values + 1e13:
        result = sliced_wasserstein(change(x), change(y), n_projections=256, rng=0)
        assert result.distance == pytest.approx(expected, rel=1e-6)


def test_a_sample_against_itself(rng):
    x = rng.normal(size=(5, 30))
    result = sliced_wasserstein(x, x)
    assert (result.distance, result.stderr) == (0, 0)
    assert sliced_wasserstein(np.ones((4, 2)), np.ones((3, 2))).distance == 0


def test_one_dimension_needs_one_direction(rng):
    x, y = pair(rng, 1)
    result = sliced_wasserstein(x.ravel(), y)
    assert (result.distance, result.stderr) == (pytest.approx(wasserstein1d(x, y, 2)), 0)


def test_images_are_flattened_and_inputs_are_kept(rng):
    x, y = rng.random((20, 4, 4)), rng.random((20, 16))
    before = x.copy()
    assert sliced_wasserstein(x, y, rng=3) == sliced_wasserstein(x.reshape(20, 16), y, rng=3)
    assert np.array_equal(x, before)


def test_the_result_prints_and_is_strict_json(rng):
    x, y = pair(rng, 3)
    for count in 1, 50:
        result = sliced_wasserstein(x, y, n_projections=count)
        assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["n_projections"] == count
        assert ("+/-" in str(result)) == (count > 1)


def test_memory_does_not_grow_with_the_directions(rng):
    x, y = pair(rng, 8, 500, 400)
    peaks = []
    for count in 2_000, 20_000:
        tracemalloc.start()
        sliced_wasserstein(x, y, n_projections=count)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    # Whether the threads' peaks coincide is a matter of chance.
    assert peaks[1] < 2.5 * peaks[0]


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (np.zeros((4, 3)), {}, "x has 2 dimensions and y has 3"),
        ([[0, 0], [0, np.nan]], {}, r"y has NaN in row 2 \(index 1\), column 2"),
        (np.eye(2), {"projections": np.ones((5, 2))}, r"each column, \(2, L\)"),
        (np.eye(2), {"projections": [[np.nan], [1]]}, "projections has NaN"),
        (np.eye(2), {"n_projections": 0}, "n_projections"),
        (np.eye(2), {"q": math.inf}, "finite"),
        (np.eye(2), {"y_weights": [1]}, "1 weights for 2 values"),
    ],
)
def test_refusals(y, options, message):
    with pytest.raises(ValueError, match=message):
        sliced_wasserstein(np.eye(2), y, **options)


@pytest.mark.parametrize("q", [4, 8, 30])
def test_a_high_order_never_collapses_to_zero(rng, q):
    x, y = rng.normal(size=(100, 30)), rng.exponential(size=(100, 30))
    x[:, 0] *= 5
    y[:, -1] *= 4
    lower = sliced_wasserstein(x, y, 2, rng=0).distance
    assert (
        min(sliced_wasserstein(x, y, q, n_projections=64, rng=i).distance for i in range(60))
        > 0.7 * lower
    )


def test_data_frames_are_matched_by_name(rng):
    frame = pd.DataFrame(rng.normal([0, 5], size=(20, 2)), columns=["a", "b"])
    assert sliced_wasserstein(frame, frame[["b", "a"]]).distance < 1e-14
