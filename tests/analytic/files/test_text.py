import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.usefixtures("both_text_routes")

VALUES = [0.5, 1250.25, -2.0, 8.0]
PROSE = """File Name:  Beam.dat

Data:       Observed, 1989
            1    Response     : y
            0    Predictors
            4    Observations
Sample Mean       ybar:  314.1875

Data: Y
---------
"""
FORMS = {
    "bare": "0.5\n1250.25\n-2\n8",
    "one line": "0.5 1250.25 -2 8\n",
    "one line with commas": "0.5, 1250.25, -2, 8\n",
    "name with spaces and a comma": "annual loss, EUR\n0.5\n1250.25\n-2\n8\n\n\n",
    "prose above": PROSE + "   0.5\n1250.25\n  -2\n   8\n",
    "savetxt": "# made today\n# id loss\n0.0e0 5e-1\n1.0e0 1.25025e3\n2.0e0 -2e0\n3.0e0 8e0\n",
    "aligned": " id     loss\n  1      0.5\n  2  1250.25\n  3\t-2\n  4        8 \n",
    "R write.table": '"site" "loss"\n"1" "a b" 0.5\n"2" "c" 1250.25\n"3" "d" -2\n"4" "e" 8\n',
    "tabs": "site\tloss\nNew York\t0.5\nRome, IT\t1250.25\n\t-2\nOslo\t8\n",
    "pipes": "site|loss\na|0.5\nb|1250.25\nc|-2\nd|8\n",
    "semicolons": "\ufeffsep=;\r\nid;loss\r\n0;0,5\r\n1;1250,25\r\n2;-2\r\n3;8\r\n\r\n",
    "old Mac": "loss\r0.5\r1250.25\r-2\r8\r",
    "decimal commas": "loss\n0,5\n1250,25\n-2\n8\n",
    "decimal commas without header": "0,5\n1250,25\n-2\n8\n",
    "decimal commas and spaces": "1 0,5\n2 1250,25\n3 -2,0\n4 8,0\n",
    "thousands points": "id;loss\n1;0,5\n2;1.250,25\n3;-2\n4;8\n",
    "thousands commas": 'id,loss\n1,0.5\n2,"1,250.25"\n3,-2\n4,8\n',
    "typography": "loss\n０.５\n1\u00a0250.25\n−2\n+8\n",
    "quotes": '"site","loss"\n"a\n# b","0.5"\n"size 5"" c","1250.25"\nsize 5" d, "-2"\ne,8\n',
    "trailing delimiters": "id,loss\n1,0.5,\n2,1250.25,\n3,-2,\n4,8,\n,,\n",
    "title": "Claims, 2024\n\nid,loss\n1,0.5\n\n2,1250.25\n# checked\n3,-2\n4,8\n",
    "padded title": "Claims,,\nRows,4,\nid,site,loss\n1,a,0.5\n2,b,1250.25\n3,c,-2\n4,d,8\n",
    "pandas defaults": ",0\n0,0.5\n1,1250.25\n2,-2\n3,8\n",
    "R row names": '"loss"\n"site a" 0.5\n"b" 1250.25\n"c" -2\n"d" 8\n',
    "currency": 'a,loss\np,US$0.50\nq,"US$1,250.25"\nr,(US$2.00)\ns,US$8\n',
    "euros": "a;loss\np;0,50 €\nq;1.250,25 €\nr;-2 €\ns;8 €\n",
    "trailing minus": "loss\n0.5\n1250.25\n2-\n8\n",
    "name like a number": "O2\n0.5\n1250.25\n-2\n8\n",
    "comment inside a cell": 'x,a\n0.5,"b\n#1,5\nc"\n1250.25,d\n-2,d\n8,d\n',
    "JSON in a fence": '```json\n[{"x": 0.5}, {"x": 1250.25},\r{"x": -2}, {"x": 8}]\n```\n',
    "decimal commas, spaces and words": "0,5 ab\n1250,25 cd\n-2,0 ab\n8,0 cd\n",
    "commas and spaces without header": "1, 0.5\n2, 1250.25\n3, -2\n4, 8\n",
    "percent": "loss\n0.5%\n1250.25%\n-2%\n8 %\n",
    "units beside": "loss\n0.5 kg\n1250.25 kg\n-2 kg\n8 kg\n",
    "row of units": "a,loss\n,kg\np,0.5\nq,1250.25\nr,-2\ns,8\n",
    "text with digits": "a,b,x\n<=50K,18-24,0.5\n>50K,25-34,1250.25\n>50K,65+,-2\n>50K,9th,8\n",
    "JSON Lines": '{"x": 0.5}\n{"x": NaN}\n{"x": 1250.25}\n{"x": -2, "a": "NaN"}\n{"x": 8}\n',
    "total": "id,loss\n1,0.5\n2,1250.25\n3,-2\n4,8\nTotal,1256.75\n",
    "total and note": "site,loss\na,0.5\nb,1250.25\nc,-2\nd,8\nSum:,1256.8\nSource: us,\n",
    "total without label": "site,loss\na,0.5\nb,1250.25\nc,-2\nd,8\n,1256.75\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_give_the_same_sample(read, form):
    assert read(FORMS[form]).values.tolist() == VALUES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Größe", "é", "€", "°C", "loss – net"])
def test_encodings(read, encoding, name):
    sample = read(f"{name}\n0.5\n2\n".encode(encoding))
    assert (sample.column, sample.values.tolist()) == (name, [0.5, 2])


def test_another_encoding_is_named(read):
    content = "地域,損失\n北海道,0.5\n青森県,2\n".encode("cp932")
    assert read(content, encoding="cp932").column == "損失"
    for options in {}, {"encoding": "ascii"}, {"encoding": "klingon"}:
        with pytest.raises(ValueError, match="--encoding"):
            read(content, **options)


def test_missing_cells_are_counted_and_blank_rows_are_not(read):
    content = "id,x\n1,0.5\n2,NA\n\n3,\n4, n/a \n5,-200.0\n6,?\n#N/A,#N/A\n8,NaN\n9,2\n,\n"
    sample = read(content, column="x", na=["-200", "?"])
    assert (sample.values.tolist(), sample.skipped) == ([0.5, 2], 7)


def test_a_gap_in_a_single_column_is_a_missing_cell(read):
    sample = read('x\nNA\n1\n\n""\n5\n\n')
    assert (sample.values.tolist(), sample.skipped) == ([1, 5], 3)


def test_notes(read):
    assert read(FORMS["title"]).notes == (
        "skipped 2 lines above the table",
        "skipped 1 comment line in the table",
        "column 'id' only counts the rows",
    )
    sample = read("3\n4\n5\n12\n")
    assert sample.values.tolist() == [3, 4, 5, 12]
    assert "sum of the others" in sample.notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x\n1\n2..5\n3\n", r"line 3, column 'x': '2..5' is not a number"),
        ("x\nabc\n2\n3\n", r"line 2.*'abc'"),
        ("O.5\n2\n3\n", r"line 1: 'O.5'"),
        ("0.5x\n2\n3\n", r"line 1: '0.5x'"),
        ("site,x\na,five\nb,2\n", r"line 2.*'five'"),
        ('Title\n\nsite,x\n"a\nb",1\nc,1_0\nd,4\n', r"line 6.*'1_0'"),
        ("0.5 1.2x 3\n", r"line 1, field 2"),
        ("x\n1.5\n2,5\n3.5\n", r"line 3.*decimal mark"),
        ("x\n1\n\n-inf\n", r"line 4.*finite"),
        ("x\n1\n1e999\n", r"line 3.*finite"),
        ("site,x\na,1\nb,2\nc", r"line 4 has 1 field but the table has 2.*cut off"),
        ("id,x\n1,5\n2,25\n3", r"line 4 has 1 field"),
        ("site,x\na,1\nb,2,5\nc,3\n", r"line 3 has 3 fields"),
        ('x,site\n1,a\n5,b\n3,"c', r"line 4 has a quote"),
        ('x\n1\n"', r"line 3 has a quote"),
        ('site x\na  5\nb  "7', r"line 3 has a quote"),
        ('x\n"1\n2\n', r"line 2 has a quote"),
        ("a,b\n1.5,2,3\n4,5,6\n", r"header on line 1 has 2 names but the rows have 3"),
        ("a,b,c\n1,2\n3,4\n", r"header on line 1 has 3 names"),
        ("id,x\n1,0,5\n2,1,25\n", r"header on line 1 has 2 names"),
        ("x\n$1.50\n€2.50\n$3\n", r"line 3.*'€2.50' is not a number in '\$'"),
        ('{"x": [1, 2], "y": [3, 4]}', "one object"),
        ("x\n1\n2\n".encode("utf-16-le"), "--encoding"),
        pytest.param('{"a":' * 500 + "1" + "}" * 500, "nested over 32 deep", id="deep JSON"),
        ("", "empty"),
        ("\n \n", "empty"),
        ("id,x\n", "no numbers"),
        ("\0" * 100, "neither text"),
    ],
)
def test_refusals(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "options", "values"),
    [
        ("x\n1,234\n950\n", {"decimal": "."}, [1234, 950]),
        ("x\n1,234\n950\n", {"decimal": ","}, [1.234, 950]),
        ("site;x\na;1.234\nb;950\n", {"decimal": ","}, [1234, 950]),
        ("0,5\n1,25\n", {"decimal": ","}, [0.5, 1.25]),
        ("0,5\n1,25\n", {"delimiter": ","}, [5, 25]),
        ("0,5\n1,25\n", {"column": "2"}, [5, 25]),
        ("Title\nloss\n1\n5\n", {"column": "loss"}, [1, 5]),
        ("site,2019,2020\na,1,2\nb,5,7\n", {"column": "2020"}, [2, 7]),
    ],
)
def test_an_ambiguous_file_needs_an_option(read, content, options, values):
    with pytest.raises(ValueError, match=r"--decimal|--column|heading"):
        read(content)
    assert read(content, **options).values.tolist() == values


def test_other_columns_settle_the_decimal_mark(read):
    assert read("x;y\n1,234;0,5\n7;1\n", column="x").values.tolist() == [1.234, 7]


def test_a_category_is_not_a_summary(read):
    assert read("rating,x\naverage,4\ngood,9\naverage,5\n").values.tolist() == [4, 9, 5]


@pytest.mark.parametrize(
    ("row", "message"),
    [("c,1.5x,d", "line 1002, column 'x'"), ("c,2", "line 1002 has 2"), ("c,2,d,e", "1002 has 4")],
)
def test_a_fault_far_below_the_head(read, small_blocks, row, message):
    rows = 'a,0.5,"b, c"\n' * 1000
    with pytest.raises(ValueError, match=message):
        read(f"site,x,note\n{rows}{row}\n{rows}")


def test_a_column_that_starts_below_the_head_is_a_candidate(read):
    with pytest.raises(ValueError, match="'x', 'y'"):
        read("x,y\n" + "0.5,\n" * 1000 + "0.5,2\n")


@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    values=st.lists(st.floats(allow_infinity=False), min_size=1, max_size=12).filter(
        lambda values: not np.isnan(values).all()
    ),
    style=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", "|."]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    quote=st.sampled_from(["", '"']),
    encoding=st.sampled_from(["utf-8", "utf-16", "cp1252"]),
)
def test_round_trip_is_exact(read, values, style, newline, quote, encoding):
    delimiter, decimal = style
    rows = [("site", "é"), *(("a", f"{value:.17e}".replace(".", decimal)) for value in values)]
    lines = (delimiter.join(quote + cell + quote for cell in row) for row in rows)
    sample = read(newline.join(lines).encode(encoding))
    assert sample.values.tolist() == [value for value in values if not np.isnan(value)]
    assert (sample.column, sample.skipped) == ("é", np.isnan(values).sum())
