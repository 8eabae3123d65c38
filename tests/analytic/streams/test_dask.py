"""Dask arrays, on threads and on a cluster of two worker processes."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest

from analytic import compare_sliced, linear_distance, solve1d, solve_sliced
from analytic.distances.cloud import Cloud
from analytic.distances.dask_cloud import DaskCloud

da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("dask.distributed")
pytestmark = pytest.mark.usefixtures("small_limits")

N = 60_001
CLOUDS = {
    "normal": lambda rng: rng.normal(size=(N, 5)) * [3, 2, 1, 1, 0],
    "heavy tails": lambda rng: rng.standard_t(1.5, (N, 3)),
    "ties": lambda rng: rng.poisson(0.3, (N, 4)),
    "clusters": lambda rng: 1e8 + rng.normal(size=(N, 2)) + 1e4 * rng.integers(0, 2, (N, 1)),
    "sorted": lambda rng: np.sort(rng.gamma(2, size=(N, 3)), axis=0).astype(np.float32),
    "few rows": lambda rng: 1e-99 * rng.normal(size=(40, 3)),
}


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize("n", [50, N])
def test_weights_and_unknown_chunk_sizes(rng, assert_same, n, q):
    data, weights = np.sort(rng.gamma(2, size=n)), rng.random(n)
    x, w = da.from_array(data, chunks=n // 7), da.from_array(weights, chunks=n // 3)
    expected = solve1d(data[data > 1], "relu", q, weights=weights[data > 1])
    filtered = x[x > 1]  # Its first chunk is empty.
    assert_same(solve1d(filtered, "relu", q, weights=w[data > 1]), expected, 1)
    assert_same(solve1d(filtered, "relu", q, weights=weights[data > 1]), expected, 1)
    assert np.isnan(filtered.size)


@pytest.mark.parametrize(("shape", "axis"), [((20_000, 2), 0), ((2, 20_000), -1), ((200, 40), 1)])
@pytest.mark.parametrize("shared", [False, True])
def test_axis(rng, shape, axis, shared):
    data, weights = rng.gamma(2, size=shape), rng.random(shape[axis] if shared else shape)
    x = da.from_array(data, chunks=tuple(length // 3 + 1 for length in shape))
    found, expected = (solve1d(one, "relu", axis=axis, weights=weights) for one in (x, data))
    assert found.theta2 == pytest.approx(expected.theta2, abs=1e-8)


def test_bad_input():
    spoilt = np.ones((N, 2))
    spoilt[54_321, 1] = np.nan
    x = da.from_array(spoilt, chunks=(9000, 1))
    for call, message in [
        (lambda: solve1d(x[:, 1]), "NaN in row 54322"),
        (lambda: solve1d(x, axis=0), "sample at index 1, data has NaN"),
        (lambda: solve_sliced(x, 1), "NaN in row 54322 .*column 2"),
        (lambda: solve1d(x), "axis=0"),
        (lambda: solve1d(x[:, 0] * 1j), "complex"),
        (lambda: solve1d(x[:, 0][x[:, 0] > 1]), "empty"),
        (lambda: solve1d(x[:, 0], weights=x[1:, 0]), f"{N - 1} weights for {N} values"),
        (lambda: solve1d(da.ma.masked_invalid(x[:, 1])), "masked"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            call()


@pytest.mark.parametrize("shape", CLOUDS)
def test_histograms_give_the_sorted_covariances(rng, monkeypatch, shape):
    monkeypatch.setattr("analytic.distances.dask_cloud._JOINED_VALUES", 2**16)
    data = CLOUDS[shape](rng)
    exact, lazy = Cloud.of(data, "x"), DaskCloud.of(da.from_array(data, chunks=(7001, 2)), "x")
    directions = np.vstack([np.eye(exact.d), rng.normal(size=(20, exact.d))]) / exact.unit
    assert lazy.unit == exact.unit
    assert np.allclose(lazy.centre, exact.centre, rtol=1e-14, atol=1e-14 * exact.unit)
    assert np.allclose(lazy.mean_squares(), exact.mean_squares(), atol=0)
    assert np.allclose(lazy.glimpse(9), exact.glimpse(9), atol=1e-9 * exact.unit)
    found, expected = (cloud.normal_covariances(directions) for cloud in (lazy, exact))
    # What the data lacks of being normal is all that the solver takes from these.
    shortfall = exact.project(directions).std(axis=1) - expected
    assert (np.abs(found - expected) <= 5e-3 * shortfall).all()


@pytest.mark.parametrize("shape", ["normal", "ties", "clusters"])
def test_sliced_fits_are_within_a_tenth_of_their_standard_error(rng, passes, shape):
    data = CLOUDS[shape](rng)[:30_000]
    x, rank = da.from_array(data, chunks=7001), min(data.shape[1], 4)
    found, expected = (compare_sliced(one, rank, rng=1) for one in (x, data))
    assert len(passes) <= 10
    for ours, theirs in zip(found.fits, expected.fits, strict=True):
        assert ours.distance == pytest.approx(theirs.distance, abs=theirs.stderr / 10)
    distance, error = linear_distance(data, expected.best.theta, rng=2)
    assert linear_distance(x, expected.best.theta, rng=2)[0] == pytest.approx(
        distance, abs=error / 10
    )


def test_images_with_more_pixels_than_samples(rng):
    data = rng.random((12, 5, 5))
    found, expected = (solve_sliced(x, 2, rng=0) for x in (da.from_array(data, chunks=4), data))
    assert found.distance == pytest.approx(expected.distance, rel=1e-6)


@pytest.fixture
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(
            n_workers=2,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            **options,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize(
    ("fit", "shape"),
    [
        (lambda x: solve1d(x, "relu", 1), (200_000,)),
        (lambda x: solve_sliced(x, 1, rng=0, n_projections=64), (40_000, 2)),
    ],
    ids=["solve1d", "solve_sliced"],
)
def test_killing_a_worker_midway_changes_nothing(client, tmp_path, monkeypatch, fit, shape):
    import dask

    monkeypatch.setattr("analytic.distances.dask_cloud._JOINED_VALUES", 2**14)
    client.wait_for_workers(2, timeout=60)
    workers, log, trigger = (
        [*client.run(os.getpid).values()],
        str(tmp_path / "log"),
        tmp_path / "on",
    )

    def read(chunk, block_id=None):
        """Once armed, the worker dies in the second pass, holding that pass's first results."""
        if block_id[0] == 5 and os.getpid() in workers and trigger.exists():
            with open(log, "a") as file:
                file.write(".")
            if Path(log).read_text() == "..":
                os.kill(os.getpid(), signal.SIGKILL)
        return chunk

    source = da.random.default_rng(0).gamma(2, size=shape, chunks=(shape[0] // 8, *shape[1:]))
    data = source.map_blocks(read, dtype=float)
    on_threads = fit(data)
    with dask.config.set(scheduler=client):
        undisturbed = fit(data)
        trigger.touch()
        disturbed = fit(data)
    assert len({*workers} & {*client.run(os.getpid).values()}) == 1
    assert disturbed.to_dict() == undisturbed.to_dict()
    assert disturbed.distance == pytest.approx(on_threads.distance, rel=1e-9)
    assert disturbed.distance == pytest.approx(fit(source.compute()).distance, rel=1e-6)


def test_deviations_of_very_different_sizes(rng):
    data, scales = rng.normal(size=(900, 3)), np.array([1e100, 0, 1e-100])
    found = DaskCloud.of(da.from_array(data * scales, 200), "data").deviations()
    np.testing.assert_allclose(found, data.std(axis=0) * scales, rtol=1e-12)


def test_nullable_columns_become_floats():
    import pandas as pd

    from analytic.streams.chunked import _plain

    column = pd.Series([1, None], dtype="Int64")
    for frame in column, column.to_frame():
        np.testing.assert_array_equal(_plain(frame).values.ravel(), [1, np.nan], strict=True)


def test_nullable_columns(rng):
    pytest.importorskip("pyarrow")  # which Dask's frames need
    import dask.dataframe as dd
    import pandas as pd

    values = rng.integers(0, 50, (200, 2))
    frame = dd.from_pandas(pd.DataFrame(values, dtype="Int64"), npartitions=3)
    assert solve1d(frame[0]).theta2 == pytest.approx(solve1d(values[:, 0]).theta2)
    assert solve_sliced(frame, 1, rng=0).mean == pytest.approx(values.mean(axis=0))
    with pytest.raises(ValueError, match="NaN"):
        solve1d(frame[0].where(frame[0] > 5))
