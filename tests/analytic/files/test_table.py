import datetime as dt
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from analytic.files import as_table, read_table

NAN = np.nan
N = 60
JAN_31 = dt.datetime(2024, 1, 31, tzinfo=dt.UTC).timestamp()


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, **options):
        (tmp_path / "data").write_text(content, "utf-8")
        return read_table(tmp_path / "data", **options)

    return write_and_read


def assert_same(table, other):
    assert (table.n, table.named, table.names) == (other.n, other.named, other.names)
    for one, two in zip(table.columns, other.columns, strict=True):
        assert (one.name, one.kind, one.levels) == (two.name, two.kind, two.levels)
        assert_array_equal(one.values, two.values, strict=True)
    assert table.display(range(table.n)) == other.display(range(other.n))


def with_gaps(cells):
    return [None if i % 7 == 3 else cell for i, cell in enumerate(cells)]


MIXED = pl.DataFrame(
    {
        "row": range(N),
        "code": [f"C{i:06}" for i in range(N)],
        "x": with_gaps([np.inf, *(i / 8 for i in range(1, N))]),
        "grade": with_gaps([3, 10, 4] * 20),
        "band": with_gaps(["<=50K", ">50K", "none", 'a, "b"'] * 15),
        "paid": with_gaps([True, False] * 30),
        "day": with_gaps([dt.date(2024, 1, 31) + dt.timedelta(i) for i in range(N)]),
        "at": [dt.datetime(2024, 1, 31) + dt.timedelta(seconds=1.5 * i) for i in range(N)],
        "remark": with_gaps([f"call number {i},\nno answer" for i in range(N)]),
        "empty": [None] * N,
    }
)
KINDS = ["key", "key", "number", "number", "category", "boolean", "date", "date", "text", "number"]


def from_source(source, frame, path, **options):
    if source == "polars":
        return as_table(frame, **options)
    if source == "mapping":
        return as_table(frame.to_dict(as_series=False), **options)
    if source == "pandas":
        frame.write_csv(path)
        loaded = pd.read_csv(path)
        return as_table(loaded, **options)
    if source == "pandas csv":
        pd.DataFrame(frame.to_dict(as_series=False)).to_csv(path)
    else:
        getattr(frame, f"write_{source}")(path)
    return read_table(path, **options)


SOURCES = ["csv", "parquet", "ipc", "ndjson", "pandas", "pandas csv", "mapping"]


@pytest.mark.usefixtures("both_text_routes")
@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("types", [{}, dict.fromkeys(["row", "grade", "paid", "day"], "category")])
def test_every_source_gives_the_same_table(tmp_path, source, types):
    frame = MIXED.with_columns(pl.col("x").replace(np.inf, 0)) if source == "ndjson" else MIXED
    table = from_source(source, frame, tmp_path / "data", types=types)
    assert_same(table, as_table(frame, types=types))


def test_the_values_of_each_kind():
    table = as_table(MIXED)
    assert [column.kind for column in table.columns] == KINDS
    assert table["band"].levels == ("<=50K", ">50K", 'a, "b"', "none")
    top = [column.values[:4] for column in table.columns[2:8]]
    assert_array_equal(top[:2], [[np.inf, 0.125, 0.25, NAN], [3, 10, 4, NAN]])
    assert_array_equal(top[2:4], [[0, 1, 3, NAN], [1, 0, 1, NAN]])
    assert_array_equal(np.array(top[4:]) - JAN_31, [[0, 86400, 172800, NAN], [0, 1.5, 3, 4.5]])
    assert table.display([2])[0] == [
        *("2", "C000002", "0.25", "4", "none", "true", "2024-02-02", "2024-01-31 00:00:03"),
        *("call number 2,\nno answer", ""),
    ]
    assert as_table(MIXED, types={"grade": "category"})["grade"].levels == ("10", "3", "4")


@settings(
    max_examples=15,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(
        st.tuples(
            st.floats(allow_nan=False) | st.none(),
            st.sampled_from(["a", "b c", 'd"', "e,f", "g\nh", "é", "?", None]),
            st.booleans() | st.none(),
            st.dates(dt.date(1700, 1, 1), dt.date(2200, 1, 1)) | st.none(),
        ),
        min_size=1,
        max_size=30,
    )
)
def test_any_rows_survive_a_csv(tmp_path, rows):
    frame = pl.DataFrame(rows, ["x", "level", "flag", "day"], orient="row")
    assert_same(from_source("csv", frame, tmp_path / "data"), as_table(frame))


def test_the_types_that_only_pandas_has():
    frame = pd.DataFrame(
        {
            "count": pd.array([3, None], "Int64"),
            "flag": pd.array([True, None], "boolean"),
            "level": pd.Categorical(["b", None], ["z", "b"]),
            "at": pd.to_datetime(["2024-01-31 01:00+01:00", None]),
            "month": pd.PeriodIndex(["1970-02", None], freq="M"),
            "wait": pd.to_timedelta([90, None], "s"),
        },
        index=pd.Index([0.5, NAN], name="depth"),
    )
    table = as_table(frame)
    firsts = [0.5, 3, 1, 0, JAN_31, 31 * 86400, 90]
    assert_array_equal([c.values for c in table.columns], [[first, NAN] for first in firsts])
    assert table["level"].levels == ("b",)
    assert as_table(frame["count"]).names[1:] == as_table(pl.Series("count", [3])).names


@pytest.mark.parametrize("source", ["parquet", "ndjson", "mapping", "pandas csv"])
def test_an_embedding_is_numbered_columns(tmp_path, source):
    frame = pl.DataFrame({"z": [[0.5, 2.0], None, [4.0, -1e-9]], "y": [7, 1, 3]})
    table = from_source(source, frame, tmp_path / "data")
    assert table.names == ("z:1", "z:2", "y")
    assert_array_equal(table["z:2"].values, [2, NAN, -1e-9])


@pytest.mark.parametrize(
    ("cell", "seconds"),
    [
        *((cell, 0) for cell in ["31/01/2024", "1/31/24", "31.01.2024", "2024/1/31"]),
        *((cell, 0) for cell in ["31 Jan 2024", "January 31, 2024", "31-JAN-24", "2024年1月31日"]),
        ("2024-01-31T02:00:00.25+01:00", 3600.25),
        ("2024-01-31 00:01:00Z", 60),
        ("Wed, 31 Jan 2024 00:00:05 GMT", 5),
        ("1/31/2024 1:30 PM", 48600),
        ("2024-02", 86400),
    ],
)
def test_dates_as_people_write_them(cell, seconds):
    (column,) = as_table({"when": [cell, "", "2024-01-31"]}).columns
    assert column.kind == "date"
    assert_array_equal(column.values - JAN_31, [seconds, NAN, 0])


RNG = np.random.default_rng(0)
SUBSET = RNG.permutation(30_000)[:3000]


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("a", np.arange(1001, 1021), "key"),
        ("a", SUBSET + 1, "key"),
        ("a", RNG.permutation(4000)[:3000] + 15_000_000, "key"),
        ("a", SUBSET + 100_001, "key"),
        ("SK_ID_CURR", SUBSET[:50] * 31, "key"),
        ("a", [f"10.0.{i // 256}.{i % 256}" for i in SUBSET], "key"),
        ("CustomerID", SUBSET * 7919 + 10**9, "key"),
        ("a", [str(uuid.UUID(bytes=RNG.bytes(16))) for _ in range(600)], "key"),
        ("a", [RNG.bytes(4).hex() for _ in range(600)], "key"),
        ("a", [f"user{i}@example.org" for i in SUBSET], "key"),
        ("a", [f"{i} Mill Lane" for i in SUBSET], "text"),
        ("id", RNG.normal(size=3000), "number"),
        ("store_id", SUBSET % 50, "number"),
        ("a", SUBSET * 7919 + 10**9, "number"),
        ("a", np.unique(RNG.lognormal(9, 1, 5000).round()), "number"),
        ("a", RNG.choice(np.arange(50_000, 200_000), 5000, replace=False), "number"),
        ("a", [f"{i / 8} kg" for i in SUBSET], "number"),
        ("a", [f"{i // 60}:{i % 60:02}" for i in range(1440)], "number"),
        ("id", np.datetime64("2000-01-01") + SUBSET, "date"),
        ("a", [f"town {i}" for i in RNG.integers(3000, size=5000)], "category"),
        ("a", ["0", "1", "2", "3+"] * 9, "category"),
        ("a", [f"V{i}" if i % 9 == 0 else str(i) for i in SUBSET % 300], "category"),
        ("a", ["north", "south", "east"], "category"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_keys_are_known_by_their_contents(name, cells, kind):
    assert as_table({name: cells}).columns[0].kind == kind


def test_an_array_has_no_keys(tmp_path):
    array = np.arange(120).reshape(2, 60).T
    np.save(tmp_path / "a.npy", array)
    table = as_table(array)
    assert ([c.kind for c in table.columns], table.named) == (["number"] * 2, False)
    assert_array_equal([c.values for c in table.columns], array.T)
    assert_same(table, read_table(tmp_path / "a.npy"))
    records = np.rec.fromarrays([array[:, 0], ["p", "q"] * 30], names="a,b")
    assert [c.kind for c in as_table(records).columns] == ["key", "category"]


def test_generated_columns_follow_the_real_ones(read):
    content = "id,day,zip,ok,x\n7,31/01/2024,007,true,1\n9,01/02/2024,A1,false,2\n"
    real = read(content, types={"zip": "category"})
    content = "X,ID,day,zip,ok\n,7,01/02/2024,007,1.0\n,7,01/02/2024,12,0\n"
    for fake in read(content, like=real), read(content, like=real, types={"absent": "key"}):
        assert [c.kind for c in fake.columns] == ["number", "key", "date", "category", "boolean"]
        assert fake.display([0]) == [["", "7", "2024-02-01", "007", "true"]]
    assert as_table({"zip": [7.0, 12.0]}, like=real)["zip"].levels == ("007", "12")
    unnamed = as_table(np.array([[1, NAN, 7, 1, 5]] * 2), like=real)
    assert [c.kind for c in unnamed.columns] == [c.kind for c in real.columns]


def test_a_table_without_numbers(read):
    table = read("Survey\n\ntown;answer\nNew York;yes\nRome; ?\n;\nRome;no\n")
    assert table.display(range(table.n)) == [["New York", "yes"], ["Rome", ""], ["Rome", "no"]]
    assert read("town\nNew York\nRoute 66\nUr\n")["town"].levels == ("New York", "Route 66", "Ur")


def test_what_is_left_out_or_doubtful_is_noted(read):
    table = read(",day,x\n0,01/02/2024,5\n1,03/04/2024,-999\n2,05/06/2024,7\n")
    assert table.names == ("day", "x")
    for note, words in zip(table.notes, ["column 1", "month first", "--na=-999"], strict=True):
        assert words in note


@pytest.mark.parametrize(
    ("last", "options", "message"),
    [
        ("2024-01-31,1.5x", {}, "line 602, column 'x': '1.5x' is not a number"),
        ("2024-02-30,1.5", {}, "line 602, column 'day': '2024-02-30' is not a date"),
        ("2024-01-31,1", {"types": {"x": "boolean"}}, "line 2, column 'x': '0.5' is not true or"),
        ("#ff0000,red", {}, "line 602 starts with #"),
        ("2024-01-31,1", {"types": {"x": "float"}}, "one of number, category"),
        ("2024-01-31,1", {"types": {"y": "text"}}, "no column 'y'"),
    ],
)
@pytest.mark.usefixtures("both_text_routes")
def test_refusals(read, last, options, message):
    with pytest.raises(ValueError, match=message):
        read("day,x\n" + "2024-01-31,0.5\n" * 600 + last, **options)


def test_whole_numbers_that_were_drawn_are_never_keys():
    rng = np.random.default_rng(1)
    for n in 12, 100, 2000:
        uniform = {f"u{i}": rng.integers(n * 2**i, size=n) for i in range(16)}
        skewed = {f"s{i}": rng.lognormal(i, 1, n).round() for i in range(16)}
        assert {column.kind for column in as_table(uniform | skewed).columns} == {"number"}


def test_measurements_with_many_faults_are_not_set_aside():
    cells = [f"<{i / 7:.3f}" if i % 10 == 9 else f"{i / 7:.3f}" for i in range(300)]
    with pytest.raises(ValueError, match=r"row 10, column 'x': '<1\.286' is not a number"):
        as_table({"x": cells})


def test_empty_rows_are_spacers_only_in_real_data_with_a_full_column(read):
    content = "a,b\n5,p\n,\n7,\n"
    real = read(content)
    assert (real.n, real.notes) == (2, ("skipped 1 row of nothing but gaps",))
    assert read(content, like=real).n == 3
    assert read(content + ",q\n").n == 4


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("x,x,y\n5,6,7\n3,2,1\n", ("x", "x.1", "y")),
        ("0,1,label\n.5,.2,a\n.7,.1,b\n.1,.1,a\n", ("0", "1", "label")),
        ("y,0,1\n5,3,4\n6,1,1\n", ("y", "0", "1")),
    ],
)
def test_names_are_those_that_pandas_reads(read, tmp_path, content, names):
    assert read(content).names == tuple(pd.read_csv(tmp_path / "data")) == names


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(("separator", "comma"), [(",", False), (";", True), ("\t", False)])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_what_first_appears_in_a_late_block(tmp_path, separator, comma, newline):
    n = 900
    frame = pl.DataFrame(
        {
            "x": [None if i > 700 and i % 2 else i / 8 for i in range(n)],
            "rooms": ["3+" if i > 800 else str(i % 3) for i in range(n)],
            "note": [None if i % 5 else 'a "b"\n\n# c' for i in range(n)],
        }
    )
    style = {"separator": separator, "decimal_comma": comma, "line_terminator": newline}
    frame.write_csv(tmp_path / "data", null_value="N/A", **style)
    assert_same(read_table(tmp_path / "data"), as_table(frame))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("[0.5, 1.25, null]", [[0.5, 1.25, NAN]]),
        ("[\n 0.5,\n 1.25\n]\n", [[0.5, 1.25]]),
        ("[[1.5, 2], [3, NaN]]", [[1.5, 3], [2, NAN]]),
        ("[1.5, 2]\r\n[3, 4]\r\n", [[1.5, 3], [2, 4]]),
        ('[["b", 2], ["a", null]]', [[1, 0], [2, NAN]]),
        ("[kg],[m]\n1.5,2\n3,4\n", [[1.5, 3], [2, 4]]),
        (
            'x,y\n" $1,200.00 ",1.5\n $-   ,2\n $(4.50),7\n$3.00,1\n',
            [[1200, 0, -4.5, 3], [1.5, 2, 7, 1]],
        ),
        ("k,x,y\na,1,1\nb,1,0\nc,3,1\nAll,5,2\n", [[0, 1, 2], [1, 1, 3], [1, 0, 1]]),
        ("term,y\n" + "30 days,1\n30 days,1\nnever,1\n" * 2, [[0, 0, 1] * 2, [1] * 6]),
        ('d\n0:00:01\n"1 day, 1:00:00"\n25:30:00\n-0:00:02\n', [[1, 90000, 91800, -2]]),
    ],
)
def test_json_lists_accounts_margins_and_durations(read, content, expected):
    assert_array_equal([column.values for column in read(content).columns], expected)


@pytest.mark.parametrize("content", ["[[1, 2], [3]]", "[[1, 2], [3, 4"])
def test_broken_json_lists_are_refused(read, content):
    with pytest.raises(ValueError, match="JSON"):
        read(content)


@pytest.mark.parametrize("seconds", [[1, 90000, -5, 3.5, NAN, 7], [86400, -172800, 0, 259200]])
@pytest.mark.parametrize("others", [{}, {"x": 1.5}])
def test_durations_are_seconds_in_a_frame_and_in_its_csv(read, seconds, others):
    frame = pd.DataFrame({"wait": pd.to_timedelta(seconds, unit="s"), **others})
    for table in as_table(frame), read(frame.to_csv(index=False, na_rep="NaT")):
        assert_array_equal(table["wait"].values, seconds)
    assert_array_equal(as_table(frame["wait"].to_numpy()).columns[0].values, seconds)


def test_a_lone_row_is_one_row_of_a_table_that_wide(read, tmp_path):
    like, row = as_table(np.eye(3)), np.array([[0.5, 2, 7]])
    np.save(path := tmp_path / "row.npy", row)
    for table in as_table(row, like=like), read_table(path, like=like), read("0.5,2,7", like=like):
        assert table.display([0]) == [["0.5", "2", "7"]]
    assert as_table(row).n == as_table(row.T, like=like).n == 3


def test_a_run_of_years_is_a_header_unless_the_cells_below_are_alike(read):
    assert read("site,2019,2020\na,1.5,2\nb,3,4\n").names == ("site", "2019", "2020")
    assert read("a,2019,2020\nb,1987,2003\nc,2011,2015\n").n == 3
    assert read("site,x,y\na,2019,2020\nb,1.5,2\nc,3,4\n").n == 3


@pytest.mark.parametrize("freq", ["M", "D", "h"])
def test_periods_are_dates_in_parquet_as_in_a_frame(tmp_path, freq):
    periods = pd.period_range("1969-11-30", periods=4, freq=freq)
    stored = pl.Extension("pandas.period", pl.Int64, f'{{"freq": "{freq}"}}')
    pl.Series("p", periods.asi8).ext.to(stored).to_frame().write_parquet(tmp_path / "data")
    assert_same(read_table(tmp_path / "data"), as_table(pd.DataFrame({"p": periods})))
