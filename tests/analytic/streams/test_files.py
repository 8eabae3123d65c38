"""Files that are streamed, and several files as one sample."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from analytic import solve1d
from analytic.files import open_sample, open_samples, read_sample
from analytic.streams.stream import Stream

N = 40_001


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, small_limits):
    monkeypatch.chdir(tmp_path)


def write(path, **columns):
    if path.endswith(".npy"):
        np.save(path, np.rec.fromarrays([*columns.values()], names=[*columns]))
    else:
        pl.DataFrame(columns, nan_to_null=True).write_parquet(path, row_group_size=7000)
    return path


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize("path", ["a.npy", "a[1].parquet"])
def test_columns_weights_and_missing_cells(rng, assert_same, path, q):
    loss, weights = rng.gamma(2, size=N), rng.integers(0, 5, N)
    loss[:9000], loss[9000::7] = np.nan, -999
    write(path, other=rng.random(N), loss=loss, w=weights)
    options = {"column": "LOSS", "weights": "w", "na": ["-999", "nan"]}
    sample, used = open_sample(path, **options), loss > 0
    assert isinstance(sample.values, Stream)
    assert sample.to_dict() == read_sample(path, **options).to_dict()
    assert sample.skipped == N - used.sum()
    assert_same(
        solve1d(sample, "relu", q), solve1d(loss[used], "relu", q, weights=weights[used]), 1
    )


def test_a_column_that_starts_far_down_is_found(rng):
    late = np.r_[np.full(N - 10, np.nan), rng.random(10)]
    write("a.parquet", empty=np.full(N, np.nan), late=late, name=["text"] * N)
    assert solve1d("a.parquet") == solve1d(late[-10:])


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize("n", [10, N])
def test_several_files_of_any_format_are_one_sample(rng, assert_same, n, q):
    shards = [rng.normal(size=n), rng.poisson(9, n), 30 + rng.pareto(3, n), np.array([1.5, 2.25])]
    np.save("plain.npy", shards[1])
    Path("last.csv").write_text("x\n1.5\nNA\n2.25\n")
    paths = [
        write("first.parquet", x=shards[0]),
        Path("plain.npy"),
        write("empty.parquet", x=np.zeros(0), y=np.zeros(0)),
        write("wider.npy", y=shards[0], x=shards[2]),
        "last.csv",
    ]
    sample = open_sample(paths)
    assert (sample.source, sample.skipped) == ("first.parquet and 4 more files", 1)
    assert_same(solve1d(paths, "relu", q), solve1d(np.concatenate(shards), "relu", q), 10)


def test_all_columns_are_matched_by_name(rng):
    x, y = rng.normal(size=(2, 2, N)) + np.array([0, 7])[:, None, None]
    paths = [write("a.parquet", x=x[0], y=y[0]), write("b.parquet", y=y[1], x=x[1])]
    means = {sample.column: solve1d(sample).theta1 for sample in open_samples(paths)}
    assert means == pytest.approx({"x": x.mean(), "y": y.mean()})


def test_a_small_file_is_read_as_before():
    assert open_sample(write("a.parquet", x=[2.0, 7.5])).values.tolist() == [2, 7.5]


def test_more_files_than_may_be_open_at_once(rng):
    resource = pytest.importorskip("resource")
    data, limits = rng.gamma(2, size=(300, 30)), resource.getrlimit(resource.RLIMIT_NOFILE)
    for index, shard in enumerate(data):
        np.save(f"{index}.npy", shard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, limits[1]))
    try:
        fit = solve1d(sorted(Path().glob("*.npy")))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert fit.theta2 == pytest.approx(solve1d(data.ravel()).theta2)


@pytest.mark.parametrize("n", [100, N])
@pytest.mark.parametrize(
    ("path", "column", "bad", "message"),
    [
        ("b.npy", "x", np.nan, r"b.npy has NaN in row {} "),
        ("b.parquet", "x", np.inf, r"b.parquet: row {}, column 'x': expected a finite number"),
        ("b.parquet", "w", -1, r"b.parquet: row {}, column 'w': expected a finite weight"),
    ],
)
def test_a_fault_names_its_file_and_row(rng, n, path, column, bad, message):
    columns = {"x": rng.normal(size=n), "w": np.ones(n)}
    first = write("a.parquet", **columns)
    columns[column][n - 2] = bad
    with pytest.raises(ValueError, match=message.format(n - 1)):
        solve1d(open_sample([first, write(path, **columns)], weights="w"))


def test_files_that_do_not_go_together(rng):
    write("a.parquet", x=rng.random(N))
    np.save("matrix.npy", rng.random((9, 2)))
    content = Path("a.parquet").read_bytes()
    Path("cut.parquet").write_bytes(content[:-99])
    Path("holed.parquet").write_bytes(content[:150_000] + bytes(100_000) + content[250_000:])
    for data, message in [
        (["a.parquet", write("b.parquet", y=[1.5])], "b.parquet: there is no column 'x'"),
        (["a.parquet", "matrix.npy"], "matrix.npy: several columns"),
        (["a.parquet", "absent.npy"], "absent.npy: cannot be read"),
        ("cut.parquet", "cut off or damaged"),
        ("holed.parquet", "cut off or damaged"),
        (write("nulls.parquet", x=np.full(N, np.nan)), f"all {N} cells of the column are missing"),
    ]:
        with pytest.raises(ValueError, match=message):
            solve1d(data)
    with pytest.raises(ValueError, match="no file was given"):
        open_sample([])
    with pytest.raises(ValueError, match="open_sample"):
        solve1d("a.parquet", weights=np.ones(N))


MEASURE = """
import re, sys, numpy as np
from analytic import solve1d
for data in "big.npy", np.load("big.npy", mmap_mode="r"):
    print(solve1d(data, "relu", 1, progress=False).theta2)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1], "dask" in sys.modules)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory as Linux reports it")
def test_by_default_a_large_file_never_becomes_resident(rng):
    data = rng.gamma(2, size=10**6)
    np.save("big.npy", np.tile(data, 25))
    run = subprocess.run(
        [sys.executable, "-c", MEASURE], capture_output=True, text=True, check=True
    )
    *slopes, kilobytes, has_dask = run.stdout.split()
    Path("big.npy").unlink()
    assert [*map(float, slopes)] == pytest.approx([solve1d(data, "relu", 1).theta2] * 2, abs=1e-9)
    assert int(kilobytes) * 1024 < 0.8 * 25 * data.nbytes
    assert has_dask == "False"
