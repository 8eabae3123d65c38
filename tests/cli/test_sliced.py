import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from analytic import SlicedFit, solve_sliced


@pytest.fixture
def table(command, rng):
    frame = pd.DataFrame(rng.gamma(2, size=(80, 3)).cumsum(axis=1), columns=["a", "b", "c"])
    frame.loc[3, "c"] = np.nan
    frame.assign(kind="x").to_csv("table.csv", sep=";", decimal=",")
    return frame


def test_the_table_the_plot_and_the_saved_generator(command, table):
    result = command("sliced --data table.csv --rank 2 --standardise --save g.json --plot g.png")
    expected = solve_sliced(table.dropna(), 2, standardise=True, rng=0)
    assert SlicedFit.load("g.json").theta == pytest.approx(expected.theta, abs=1e-6)
    assert "79 used, 1 skipped" in result.stdout
    assert [line.split()[0] for line in result.stdout.splitlines()[-4:]] == [
        "stand-in",
        "r-PCA",
        "r-PCA,",
        "exact",
    ]
    assert f"{expected.distance:#.5g}" in result.stdout.splitlines()[-1]
    assert "'kind' holds no numbers" in result.stderr
    assert Path("g.png").read_bytes().startswith(b"\x89PNG")


def test_chosen_columns_as_json(command, table):
    stored = json.loads(command("sliced --data table.csv --rank 1 --column b,a --json").stdout)
    assert (stored["columns"], stored["n"]) == (["b", "a"], 80)
    assert stored["mean"] == pytest.approx([table.b.mean(), table.a.mean()])
    assert stored["methods"]["exact"]["distance"] == stored["distance"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--rank 4", "from 1 to the data's 3 dimensions"),
        ("--rank 0", "--rank"),
        ("--rank 1 --data table.csv", "reads one file"),
        ("--rank 1 --save table.csv", "not a saved linear generator"),
        ("--rank 1 --plot table.csv", "end the name in"),
        ("--rank 1 --column z", "no column 'z'"),
    ],
)
def test_refusals(command, table, options, message):
    before = Path("table.csv").read_bytes()
    result = command(f"sliced --data table.csv {options}")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert Path("table.csv").read_bytes() == before
