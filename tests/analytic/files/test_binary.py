import datetime
import gzip
import io
import os
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest

from analytic.files import formats, read_matrix, read_sample, read_table


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def npy(array):
    return written(lambda file: np.save(file, array))


def npz(**arrays):
    return written(lambda file: np.savez_compressed(file, **arrays))


def parquet(metadata=None, **columns):
    return written(lambda file: pl.DataFrame(columns).write_parquet(file, metadata=metadata))


def xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return written(book.save)


X = [0.5, 4.0, 2.0]
FILES = {
    "npy": npy(X),
    "npz": npz(x=X, seed=3),
    "parquet": parquet(x=X),
    "feather": written(pl.DataFrame({"x": X}).write_ipc),
    "gzip": gzip.compress(b"x\n0.5\n4\n2\n"),
    "xlsx": xlsx(data=[[x] for x in X]),
}


@pytest.mark.parametrize("dtype", ["f4", ">f8", "i2"])
@pytest.mark.parametrize("shape", [(3,), (3, 1), (1, 3)])
def test_npy_is_mapped_and_keeps_its_type(read, dtype, shape):
    values = read(npy(np.array([5, 4, 2], dtype).reshape(shape))).values
    assert isinstance(values, np.memmap)
    assert (values.dtype, values.tolist()) == (dtype, [5, 4, 2])


def test_columns_of_arrays(read):
    matrix = np.array([[5, 1], [4, 3], [2, 1]])
    sample = read(npy(matrix), weights="2")
    assert (sample.values.tolist(), sample.weights.tolist()) == ([5, 4, 2], [1, 3, 1])
    records = np.array([("a", 0.5), ("b", 4)], dtype=[("site", "U1"), ("x", "f8")])
    assert read(npy(records)).values.tolist() == [0.5, 4]
    assert read(npz(m=matrix, x=X), column="m:2").values.tolist() == [1, 3, 1]
    assert read(npz(x=X, settings={"a": 1})).column == "x"
    with pytest.raises(ValueError, match="2 weights for 3 values"):
        read(npz(x=X, w=[1, 2]), weights="w")


def test_nan_in_an_array_is_not_missing(read):
    assert np.isnan(read(npy([1, np.nan])).values[1])
    sample = read(npy(np.float32([1, -99.9, 2])), na=["-99.9", "1e300"])
    assert (sample.values.tolist(), sample.skipped) == ([1, 2], 1)
    with pytest.raises(ValueError, match=r"row 3 \(index 2\)"):
        read(npy([1, -200, np.nan]), na=["-200"])


@pytest.mark.parametrize(
    ("array", "message"),
    [
        ([1j, 2], "complex"),
        (np.array([1, None]), "objects"),
        (np.array(["2024-01-01"], "M8[D]"), "datetime"),
        (np.zeros((2, 2, 2)), r"shape \(2, 2, 2\)"),
        ([], "no rows"),
    ],
)
@pytest.mark.parametrize("save", [npy, lambda array: npz(x=array)])
def test_unusable_arrays(read, save, array, message):
    with pytest.raises((TypeError, ValueError), match=message) as refusal:
        read(save(array))
    assert "pickle" not in str(refusal.value)


def test_parquet(read):
    content = parquet(
        metadata={"pandas": '{"index_columns": ["key"]}'},
        key=[7, 3, 9, 4],
        day=[datetime.date(2024, 1, 1)] * 4,
        flag=[True] * 4,
        tags=[[1], [2, 3]] * 2,
        x=[0.5, None, np.nan, 2],
    )
    sample = read(content)
    assert (sample.column, sample.values.tolist(), sample.skipped) == ("x", [0.5, 2], 2)
    with pytest.raises(ValueError, match="row 2, column 'x'"):
        read(parquet(x=[1.0, np.inf]))


def test_xlsx_keeps_every_digit_and_finds_the_table(read):
    day = datetime.date(2024, 1, 1)
    cells = [1e-20, "#N/A", 0.1234567890123456, None, "2.5"]
    rows = [["Claims"], [], [None, "day", "ok", "x"], *([None, day, True, x] for x in cells)]
    sample = read(xlsx(notes=[["Read me"]], data=rows))
    assert (sample.values.tolist(), sample.skipped) == ([1e-20, 0.1234567890123456, 2.5], 2)
    assert sample.notes[:2] == ("read sheet 'data'", "skipped 2 rows above the table")
    with pytest.raises(ValueError, match="row 9, column 'x': '1o'"):
        read(xlsx(data=[*rows, [None, day, True, "1o"]]))


def test_xlsx_tells_numbers_from_text(read):
    content = xlsx(data=[["x"], ["0,5"], ["21.000"], [1.234]])
    assert read(content).values.tolist() == [0.5, 21000, 1.234]


def test_a_code_matches_a_narrow_float(read):
    sample = read(parquet(x=np.float32([1, -999.9, 2])), na=["-999.9"])
    assert (sample.values.tolist(), sample.skipped) == ([1, 2], 1)


def test_parquet_columns_of_other_types_do_no_harm(read):
    content = parquet(
        period=pl.Series([600, 601, 602]).ext.to(pl.Extension("pandas.period", pl.Int64)),
        uuid=[bytes([255 - i] * 16) for i in range(3)],
        never=pl.Series([0, 1, 2**31 - 1], dtype=pl.Int32).cast(pl.Date),
        flag=[True, None, False],
        x=X,
    )
    assert read(content, column="x").values.tolist() == X
    assert read(content, column="flag").values.tolist() == [1, 0]


@pytest.mark.parametrize("dtype", [pl.List(pl.Float32), pl.Array(pl.Float64, 2)])
def test_a_list_column_is_a_matrix(tmp_path, dtype):
    path = tmp_path / "data"
    path.write_bytes(parquet(z=pl.Series([[1, 2], None, [3, 5]], dtype=dtype), y=X))
    assert read_matrix(path).names == ("z:1", "z:2", "y")
    assert read_matrix(path, columns="z").values.tolist() == [[1, 2], [3, 5]]


def test_a_structured_array_with_many_fields(read):
    records = np.ones(3, [(f"a_long_name_{i}", "f8") for i in range(500)])
    assert read(npy(records), column="500").values.tolist() == [1, 1, 1]


def test_threads_leave_standard_error_alone(tmp_path, monkeypatch):
    (tmp_path / "data").write_bytes(FILES["parquet"])
    monkeypatch.delattr(os, "dup2")
    with ThreadPoolExecutor(4) as pool:
        samples = [*pool.map(read_sample, [tmp_path / "data"] * 16)]
    monkeypatch.undo()
    assert [sample.values.tolist() for sample in samples] == [X] * 16


def test_a_sheet_counts_its_columns_from_a(read):
    content = xlsx(data=[[], [None, "x", "y"], [None, 5, 7], [None, 3, 1]])
    assert read(content, column="2").values.tolist() == [5, 3]


def test_new_errors_and_formatted_empty_cells_in_a_sheet(read):
    book = openpyxl.Workbook()
    for cell in "x", 5, "#SPILL!", 3:
        book.active.append([cell])
    book.active["A3"].data_type = "e"
    book.active["XFD10000"].number_format = "0.0"
    sample = read(written(book.save))
    assert (sample.values.tolist(), sample.skipped) == ([5, 3], 1)


def test_other_things_are_called_by_their_names(read):
    with zipfile.ZipFile(tensor := io.BytesIO(), "w") as archive:
        archive.writestr("x/data.pkl", b"")
    for content, name in [
        (b"\x08\x0a\x12\x07pytorch:3\n\x0c\n", "ONNX"),
        (tensor.getvalue(), "PyTorch"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n", "Git LFS"),
    ]:
        with pytest.raises(ValueError, match=name):
            read(content)


def test_a_sheet_of_words_is_a_table_only_where_none_has_numbers(tmp_path):
    path, words = tmp_path / "data", [["About"], ["Claims by site"], ["Ask us"]]
    path.write_bytes(xlsx(notes=words, data=[["x"], [5], [3]]))
    assert read_table(path).names == read_matrix(path, keep_invalid=True).names == ("x",)
    path.write_bytes(xlsx(notes=words))
    assert read_table(path).names == ("About",)


def test_several_sheets(read):
    content = xlsx(first=[["x"], [1]], second=[["y"], [2]])
    with pytest.raises(ValueError, match="'first', 'second'; choose one with --sheet"):
        read(content)
    for options in [{"sheet": "Second"}, {"sheet": "2"}, {"column": "y"}]:
        assert read(content, **options).values.tolist() == [2]


def test_size_limits(read, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = 1
    with pytest.raises(ValueError, match="stray cells"):
        read(written(book.save))
    monkeypatch.setattr(formats, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(ValueError, match="unpacks to over"):
        read(npz(x=np.zeros(1000)))


@pytest.mark.parametrize("kind", FILES)
def test_truncated_files(read, kind):
    for size in (10, len(FILES[kind]) // 2, len(FILES[kind]) - 1):
        with pytest.raises(ValueError, match="cut off or damaged"):
            read(FILES[kind][:size])


@pytest.mark.parametrize("content", [*FILES.values(), b"PAR1\n0.5\n4\n2\n"], ids=[*FILES, "text"])
def test_standard_input(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    sample = read_sample("-")
    assert (sample.source, sample.values.tolist()) == ("standard input", X)


def test_files_that_are_not_read(read, tmp_path):
    with pytest.raises(ValueError, match=r"absent\.csv: cannot be read"):
        read_sample(tmp_path / "absent.csv")
    with pytest.raises(ValueError, match="directory"):
        read_sample(tmp_path)
    with pytest.raises(ValueError, match="never loaded"):
        read(b"\x80\x04K\x01.")
    with pytest.raises(ValueError, match="compressed"):
        read(b"BZh91AY&SY")


def test_arrays_need_no_heavy_imports(tmp_path):
    (tmp_path / "x.npy").write_bytes(FILES["npy"])
    script = (
        "import sys; from analytic.files import *; read_sample(sys.argv[1]); "
        "read_matrix(sys.argv[1]); as_table(read_table(sys.argv[1]).columns[0].values);"
        "assert not {'polars', 'pandas', 'scipy', 'fastexcel'} & {*sys.modules}"
    )
    command = [sys.executable, "-c", script, *tmp_path.iterdir()]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[3])
