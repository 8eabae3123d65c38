import pytest

pytestmark = pytest.mark.usefixtures("both_text_routes")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("", "7 3 9"),
        ("rownames", "7 3 9"),
        ("Unnamed: 0", "7 3 9"),
        ("id", "1 2 3"),
        ("site", "a1 b2 c3"),
        ("day", "2024-01-31 1/31/2024 31.01.2024"),
        ("time", "10:30 11:00 11:30"),
        ("empty", "NA NA NA"),
    ],
)
def test_columns_that_cannot_be_the_data(read, name, cells):
    rows = (f"{cell},{x}" for cell, x in zip(cells.split(), [0.5, 4, 2], strict=True))
    sample = read("\n".join([f"{name},x", *rows]))
    assert (sample.column, sample.values.tolist()) == ("x", [0.5, 4, 2])


@pytest.mark.parametrize("cells", ["3 five 4", "$3 $5 $4", "3% 5% 4%"])
def test_a_column_with_typos_or_units_stays_a_candidate(read, cells):
    with pytest.raises(ValueError, match="could be the data: 'x', 'y'; choose one with --column"):
        read("x,y\n" + "".join(f"{cell},0.5\n" for cell in cells.split()))


def test_counting_numbers_are_data_only_when_they_are_no_identifier(read):
    assert read("site,x\na,1\nb,2\nc,3\n").values.tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match="none of the columns"):
        read("site,id\na,1\nb,2\nc,3\n")


def test_names_and_numbers(read):
    content = "a, Loss ,b,b\n4,5,6,7\n1,2,3,9\n"
    assert read(content, column=" LOSS").column == "Loss"
    assert read(content, column="4").values.tolist() == [7, 9]
    with pytest.raises(ValueError, match="did you mean 'Loss'"):
        read(content, column="los")
    with pytest.raises(ValueError, match="columns 3, 4 are all named 'b'"):
        read(content, column="b")
    with pytest.raises(ValueError, match="from 1 to 4"):
        read(content, column="0")


def test_control_characters_are_escaped(read):
    with pytest.raises(ValueError, match=r"'\\x1b\[31mred'"):
        read("\x1b[31mred,y\n4,5\n1,2\n")


def test_weights_stay_with_their_values(read):
    sample = read("x,w\n0.5,1\nNA,7\n,\nNA,\n4,0\n2,3\n", weights="W")
    assert sample.values.tolist() == [0.5, 4, 2]
    assert sample.weights.tolist() == [1, 0, 3]
    assert (sample.column, sample.weights_column, sample.skipped) == ("x", "w", 2)


@pytest.mark.parametrize("weight", ["", "NA", "-1", "inf", "heavy", "999"])
def test_a_bad_weight_names_its_line(read, weight):
    with pytest.raises(ValueError, match="line 4, column 'w'"):
        read(f"x,w\n0.5,1\nNA,1\n4,{weight}\n2,3\n", weights="w", na=["999"])


def test_an_unnamed_index_is_not_the_data_even_beside_an_empty_column(read):
    with pytest.raises(ValueError, match="none of the columns"):
        read(",loss\n0,\n1,\n2,\n")


def test_a_title_directly_above_an_unnamed_index(read):
    assert read("Claims,\n,loss\n0,5\n1,2.5\n2,7\n").values.tolist() == [5, 2.5, 7]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,x\np,1\nq,2\nSubtotal,3\nr,6\nSubtotal,6\nTotal,9\n", "line 7.*subtotals"),
        ("order,x\n#1001,5\n#1002,6\nA3,7\nA4,9\n", "line 2 starts with #"),
        ("0\n100.5\n101.25\n107.5\n", "may be a value"),
    ],
)
def test_rows_that_may_not_be_data_are_not_guessed_at(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("above", "below", "more"),
    [
        ("", "Total,9\nCount,3\n", []),
        ("", "Mean,3\nSD,2.6\n", []),
        ("Total,9\n", "", []),
        ("", "SD,2.6\n", [2.6]),
        ("", "SD,4\nTotal,13\n", [4]),
        ("", "Mean,7\n", [7]),
        ("", "Total,5\n", [5]),
    ],
)
def test_only_arithmetic_makes_a_row_a_summary(read, above, below, more):
    assert read(f"a,x\n{above}p,1\nq,2\nr,6\n{below}").values.tolist() == [1, 2, 6, *more]


def test_a_fault_below_a_leading_total_names_its_line(read):
    with pytest.raises(ValueError, match="line 4, column 'w'"):
        read("a,x,w\nTotal,9,\np,1,1\nq,2,-1\nr,6,1\n", weights="w")


@pytest.mark.parametrize(
    ("cells", "code"),
    [("3 -999 5 4", "-999"), ("647 -200 2040", "-200"), ("3 9999 5", "9999")]
    + [(cells, None) for cells in ("-150 -200 90", "20 99 75", "3 -5 4")],
)
def test_a_likely_code_for_a_gap_is_pointed_out(read, cells, code):
    notes = read("\n".join(["x", *cells.split()])).notes
    assert [note.split("--na=")[1] for note in notes] == ([code] if code else [])


def test_the_column_names_that_pandas_makes_up(read):
    assert read("0\n100.5\n101.25\n107.0\n").values.tolist() == [100.5, 101.25, 107]
    assert read("0,1\n.5,2.5\n.7,1.5\n.1,3.5\n", column="1").values.tolist() == [2.5, 1.5, 3.5]
    for column, count in ("0", 3), ("1", 4):
        assert len(read("0\n100.5\n101.25\n107.5\n", column=column).values) == count
    assert len(read("0\n" + "1.5\n" * 50 + "2\n").values) == 52
    assert read("0\n1.5\n0\n2.5\n").values.tolist() == [0, 1.5, 0, 2.5]
