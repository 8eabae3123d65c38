import dataclasses
import gzip
import io
import json
import struct

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal

from analytic.files import formats, read_matrix, read_samples

NAN, INF = np.nan, np.inf
X = np.array([[0.5, 7, -1], [4, 3.25, 9], [2, 8, 6.5], [1.5, -2, 3]])
IMAGES = np.arange(24, dtype="u1").reshape(4, 2, 3)


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, **options):
        path = tmp_path / "data"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_matrix(path, **options)

    return write_and_read


def written(write, *arguments, **options):
    buffer = io.BytesIO()
    write(buffer, *arguments, **options)
    return buffer.getvalue()


def npy(array):
    return written(np.save, array)


def npz(**named):
    return written(np.savez, **named)


def idx_file(array, code=8):
    return struct.pack(f">2xBB{array.ndim}I", code, array.ndim, *array.shape) + array.tobytes()


def frame(values):
    return pd.DataFrame(values).add_prefix("x")


WRITERS = {
    "pandas": lambda x: frame(x).to_csv(index=False),
    "pandas with its index": lambda x: frame(x).to_csv(),
    "decimal commas": lambda x: frame(x).to_csv(index=False, sep=";", decimal=","),
    "savetxt": lambda x: written(np.savetxt, x),
    "parquet": lambda x: written(pl.DataFrame(x, orient="row").write_parquet),
    "xlsx": lambda x: written(frame(x).to_excel, index=False),
}


@pytest.mark.usefixtures("both_text_routes")
class TestTables:
    @pytest.mark.parametrize("kind", WRITERS)
    def test_rows_stay_aligned(self, read, kind):
        gaps = X.copy()
        gaps[0, 1] = gaps[2, 2] = NAN
        matrix = read(WRITERS[kind](gaps))
        assert_array_equal(matrix.values, X[[1, 3]])
        assert (matrix.skipped, matrix.shape, matrix.named) == (2, (3,), kind != "savetxt")

    @pytest.mark.parametrize("kind", WRITERS)
    @pytest.mark.parametrize(
        ("where", "value"),
        [((1, 2), NAN), ((3, 0), -INF), (0, NAN), (2, NAN), (np.s_[:, 1], NAN)],
    )
    def test_invalid_cells_can_be_kept(self, read, kind, where, value):
        generated = X.copy()
        generated[where] = value
        matrix = read(WRITERS[kind](generated), keep_invalid=True)
        assert_array_equal(matrix.values, generated)
        assert matrix.skipped == 0

    # A sheet ends at its last filled cell.
    @pytest.mark.parametrize("kind", [kind for kind in WRITERS if kind != "xlsx"])
    @pytest.mark.parametrize(
        "rows",
        [[[NAN] * 3] * 4, [[NAN]] * 4, [[5, 7], [3, 2], [NAN, NAN]], [[NAN], [0.5], [4], [NAN]]],
    )
    def test_the_output_of_a_diverged_generator_is_kept(self, read, kind, rows):
        assert_array_equal(read(WRITERS[kind](np.array(rows)), keep_invalid=True).values, rows)

    def test_a_blank_line_is_not_a_row_of_nan(self, read):
        values = read("a,b\n\n5,7\n\n,\n3,-9\n\n", keep_invalid=True, na=["-9"]).values
        assert_array_equal(values, [[5, 7], [NAN, NAN], [3, NAN]])

    def test_only_data_columns_are_read(self, read):
        matrix = read(
            ",n,user_id,site,heat index,y\n7,1,52,a,80,.5\n3,2,17,b,95,4\n9,3,33,c,71,2\n"
        )
        assert matrix.names == ("heat index", "y")
        assert matrix.notes == (
            "column 1 only labels the rows",
            "column 'n' only counts the rows",
            "column 'user_id' only identifies the rows",
            "column 'site' holds no numbers",
        )

    @pytest.mark.parametrize(
        ("columns", "first_row"),
        [
            (["c", "A"], [7, 5]),
            ([3, 1], [7, 5]),
            ("c, a", [7, 5]),
            (["3-5", "a"], [7, 8, 9, 5]),
            (["5,2-3"], [9, 6, 7]),
            (["a,b"], [8]),
            (["1-2"], [9]),
        ],
    )
    def test_names_numbers_lists_and_ranges(self, read, columns, first_row):
        matrix = read('a,b,c,"a,b",1-2\n5,6,7,8,9\n3,3,3,3,3\n', columns=columns)
        assert matrix.values[0].tolist() == first_row

    def test_a_wide_table_whose_last_column_starts_late(self, read):
        values = np.random.default_rng(0).normal(size=(70, 300))
        values[:60, -1] = NAN
        matrix = read(frame(values).to_csv())
        assert_array_equal(matrix.values, values[60:])
        assert matrix.skipped == 60

    def test_numbers_as_names_and_as_data(self, read):
        years = read("site,2019,2020,2021\na,5,6,7\nb,3,1,2\n", columns=["2020-2021"])
        assert (years.names, years.values.tolist()) == (("2020", "2021"), [[6, 7], [1, 2]])
        bare = read("2,3;4;5\n1,5;7;8\n", columns=["2,3"])
        assert (bare.names, bare.values.tolist()) == (("2", "3"), [[4, 5], [7, 8]])

    def test_dates_as_serial_numbers_are_not_a_coordinate(self, read):
        assert read("date,x,y\n40909,5,7\n40916,3,1\n").names == ("x", "y")

    def test_a_gap_outside_the_chosen_columns_drops_nothing(self, read):
        assert read("a,b,c\n5,,7\n3,1,2\n", columns="a,c").values.tolist() == [[5, 7], [3, 2]]

    @pytest.mark.parametrize("total", ["Total,13,12", ",13,12", "Total,,12", "All,13,12"])
    def test_totals_count_the_incomplete_rows(self, read, total):
        matrix = read(f"site,x,y\na,5,3\nb,2,NA\nc,4,8\nd,2,1\n{total}\n")
        assert (matrix.values.tolist(), matrix.skipped) == ([[5, 3], [4, 8], [2, 1]], 1)
        assert "left out the last row, which holds the total" in matrix.notes

    @pytest.mark.parametrize(
        ("content", "columns", "message"),
        [
            ("a,b\n5,7\n3,inf\n", (), "line 3, column 'b': expected a finite number"),
            ("a,b\n5,7\n3,1o\n", (), "line 3, column 'b': '1o' is not a number.*--na"),
            ("a,b\n5,\n,7\n", (), "each of the 2 rows has a missing cell.*--column"),
            ("a,b\n5,7\n3,1\n", ["a", "1"], "column 'a' is asked for more than once"),
            ("a,b\n5,7\n3,1\n", ["1-3"], "no column '3'"),
            ("a,b\n5,7\n3,1\n", ["2-1"], "no column '2-1'"),
            ("a,b\n5,7\n3,1\n", ["1-999999999"], "no column '1-999999999'"),
            ("s,id\np,1\nq,2\n", (), "other than row labels; choose one with --column"),
        ],
    )
    def test_refusals(self, read, content, columns, message):
        with pytest.raises(ValueError, match=message):
            read(content, columns=columns)

    @settings(
        max_examples=25,
        derandomize=True,
        deadline=None,
        suppress_health_check=[
            HealthCheck.function_scoped_fixture,
            HealthCheck.differing_executors,
        ],
    )
    @given(arrays(float, array_shapes(min_dims=2, max_dims=2), elements=st.floats(3, 1e300)))
    def test_columns_agree_with_the_reader_of_one(self, read, tmp_path, values):
        matrix = read(frame(values).to_csv(index=False))
        assert_array_equal(matrix.values, values)
        assert_array_equal(matrix.values.T, [s.values for s in read_samples(tmp_path / "data")])


def test_the_result(read):
    matrix = read("a,b\n5,7\nNA,2\n3,1\n")
    assert json.loads(json.dumps(matrix.to_dict()))["columns"] == ["a", "b"]
    assert "2: 'a', 'b'" in matrix.describe()
    assert "2 used, 1 skipped" in str(matrix)
    with pytest.raises(ValueError, match="read-only"):
        matrix.values[0, 0] = 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        matrix.skipped = 0


@pytest.mark.parametrize(
    ("stored", "flat", "sample"),
    [
        ((12,), (12, 1), (1,)),
        ((1, 12), (12, 1), (1,)),
        ((4, 3), (4, 3), (3,)),
        ((2, 1, 2, 3), (2, 6), (1, 2, 3)),
        ((1, 4, 3), (1, 12), (4, 3)),
    ],
)
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_npy_stays_mapped(read, stored, flat, sample, dtype):
    matrix = read(npy(np.arange(12, dtype=dtype).reshape(stored)))
    assert_array_equal(matrix.values, np.arange(12, dtype=dtype).reshape(flat), strict=True)
    assert matrix.values.filename is not None
    assert (matrix.shape, matrix.named, matrix.names[-1]) == (sample, False, str(flat[1]))


def test_every_column_of_an_array_is_data(read):
    array = np.array([[0, 5, NAN], [1, 5, INF], [2, 5, -9]])
    assert_array_equal(read(npy(array)).values, array)
    assert_array_equal(read(npy(array), columns="3,1").values, array[:, [2, 0]])
    assert read(npy(array), columns="1-2").values.filename is not None
    coded = read(npy(array), na=["nan", "-9"])
    assert (coded.values.tolist(), coded.skipped) == ([[1, 5, INF]], 2)


def test_npz(read):
    labelled = npz(labels=[3, 1, 4, 1], images=IMAGES, seed=0)
    matrix = read(labelled)
    assert_array_equal(matrix.values, IMAGES.reshape(4, 6), strict=True)
    assert (matrix.shape, matrix.notes) == ((2, 3), ("read the array 'images', and not 'labels'",))
    assert read(labelled, columns="2-3").values[1].tolist() == [7, 8]
    assert read(labelled, columns="images:2,labels").values[1].tolist() == [7, 1]
    several = npz(train=X, test=X[:2])
    assert_array_equal(read(several, columns=["Test"]).values, X[:2])
    assert_array_equal(read(several, columns=["test", "2-3"]).values, X[:2, 1:])
    assert_array_equal(read(npz(a=X[:, 0], b=X[:, 1])).values, X[:, :2])


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        (npz(train=X, test=X), (), r"'train' \(4, 3\), 'test' \(4, 3\); name one with --column"),
        (npz(train=X, test=X), ["tset"], "did you mean 'test'"),
        (npz(a=[5, 3, 9], b=[4, 2]), (), "'b' has 2 rows but 'a' has 3"),
        (npy(X * 1j), (), "complex"),
        (npy(np.array([[1, None]])), (), "objects"),
        (npy(np.empty((0, 3))), (), "no rows"),
        (idx_file(IMAGES)[:-1], (), "IDX file is cut off"),
        (idx_file(IMAGES)[:9], (), "IDX file is cut off"),
        (idx_file(IMAGES) + b"\0", (), "IDX file is cut off or damaged"),
        (gzip.compress(idx_file(IMAGES))[:-3], (), "gzip file is cut off"),
        (npz(mu=X[0], sigma=np.cov(X.T)), (), "FID, and no samples"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_arrays(read, content, columns, message):
    with pytest.raises((TypeError, ValueError), match=message):
        read(content, columns=columns)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(("code", "dtype"), [(8, "u1"), (11, "i2"), (13, "f4")])
def test_idx(read, pack, code, dtype):
    matrix = read(pack(idx_file(IMAGES.astype(f">{dtype}"), code)))
    assert_array_equal(matrix.values, IMAGES.reshape(4, 6).astype(dtype), strict=True)
    assert "from samples of 2 x 3" in matrix.describe()


def test_idx_size_limit(read, monkeypatch):
    monkeypatch.setattr(formats, "MAX_UNPACKED_BYTES", 23)
    with pytest.raises(ValueError, match="unpacks to over"):
        read(gzip.compress(idx_file(IMAGES)))
