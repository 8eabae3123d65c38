import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from analytic import solve1d
from empirical import PROBLEMS


@pytest.fixture
def validate(command, rng):
    def frame(n, kinds):
        kind = rng.choice(kinds, n)
        x, y = rng.normal(size=(2, n))
        return pd.DataFrame({"kind": kind, "x": x + 9 * (kind == "far"), "y": 3 + y})

    frame(2000, ["far", "near"]).to_csv("real.csv")
    frame(2000, ["far", "near"])[["y", "kind", "x"]].to_csv("good.csv", index=False)
    np.save("collapsed.npy", frame(2000, ["near"])[["x", "y"]])
    np.save("few.npy", frame(30, ["far", "near"])[["x", "y"]])
    return lambda options: command(f"validate --no-scores {options}")


@pytest.mark.parametrize(
    ("name", "code", "verdict"),
    [("good.csv", 0, "pass"), ("collapsed.npy", 1, "fail"), ("few.npy", 3, "inconclusive")],
)
def test_exit_codes(validate, name, code, verdict):
    result = validate(f"--generated {name} --data real.csv --json --ignore kind")
    assert (result.exit_code, json.loads(result.stdout)["verdict"]) == (code, verdict)


def test_modes_by_label_and_by_centre(validate):
    Path("centres.csv").write_text("y,x\n3,0\n3,9\n")
    np.save("labels.npy", pd.read_csv("real.csv").kind == "far")
    for options, index in [
        ("--label-column kind", 0),
        ("--labels labels.npy", 1),
        ("--modes centres.csv", 1),
        ("--modes 9,3;0,3", 0),
    ]:
        result = validate(f"--generated collapsed.npy --data real.csv --json {options}")
        assert json.loads(result.stdout)["missing_modes"] == [index]


def test_labels_stay_with_their_rows_when_some_are_dropped(validate):
    frame = pd.read_csv("real.csv", index_col=0)
    frame.loc[::3, "y"] = np.nan
    frame.to_csv("gaps.csv")
    result = validate("--generated collapsed.npy --data gaps.csv --label-column kind --json")
    far, near = json.loads(result.stdout)["modes"]
    assert (far["centre"], near["centre"]) == (
        pytest.approx([9, 3], abs=0.3),
        pytest.approx([0, 3], abs=0.3),
    )


def test_a_nan_written_as_an_empty_cell_fails(validate):
    frame = pd.read_csv("good.csv")
    frame.loc[5] = np.nan
    frame.to_csv("nan.csv", index=False)
    result = validate("--generated nan.csv --data real.csv --html page.html --plot plot.png")
    assert result.exit_code == 1
    assert "1 of 2000 samples hold NaN" in result.stdout
    assert "1 of 2000 samples hold NaN" in Path("page.html").read_text()


def test_one_column_against_a_saved_fit(validate):
    solve1d(pd.read_csv("real.csv").x, "tanh").save("fit.json")
    assert validate("--generated fit.json --data real.csv --column x --h tanh").exit_code == 0
    assert validate("--generated good.csv --data real.csv --column y").exit_code == 0


def test_an_exported_model_a_critic_and_a_state_dict(validate):
    torch = pytest.importorskip("torch")
    model = torch.nn.Linear(1, 1)
    torch.nn.init.constant_(model.weight, 2)
    torch.nn.init.constant_(model.bias, 1.5)
    torch.export.save(torch.export.export(model, (torch.ones(500, 1),)), "model.pt2")
    result = validate("--generated model.pt2 --problem normal --critic model.pt2")
    assert result.exit_code == 0
    assert "Lipschitz constant 2;" in result.stdout
    torch.save(model.state_dict(), "weights.pt")
    result = validate("--generated weights.pt --problem normal")
    assert result.exit_code == 2
    assert "state dict" in result.stderr
    assert "torch.export" in result.stderr


def test_a_problem_is_saved_exactly_and_overwrites_nothing(command):
    assert len(command("problem").stdout.splitlines()) == len(PROBLEMS)
    assert command("problem ring --save ring.csv").exit_code == 0
    assert np.array_equal(np.loadtxt("ring.csv", delimiter=","), PROBLEMS["ring"].data())
    assert "exists and is not" in command("problem grid --save ring.csv").stderr
    assert (
        "copies" in command("validate --problem ring --generated ring.csv --no-scores").stdout[:60]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--generated good.csv", "either --data or --problem"),
        ("--generated good.csv --problem cube", "no problem 'cube'"),
        ("--generated nothing.npy --data real.csv", "nothing.npy: cannot be read"),
        ("--generated good.csv --data real.csv --h relu", "choose one column"),
        ("--generated good.csv --data real.csv --html real.csv", "end the name in .html"),
        ("--generated good.csv --data real.csv --run 1", "--run chooses"),
        ("--generated few.npy --data real.csv --column x", "2 columns and the data has 1"),
        ("--generated good.csv --data real.csv --label-column x --column x", "same column"),
    ],
)
def test_refusals(validate, options, message):
    result = validate(options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_centre_with_a_missing_cell_is_refused_not_dropped(validate):
    Path("centres.csv").write_text("x,y\n0,3\n9,\n")
    result = validate("--generated collapsed.npy --data real.csv --modes centres.csv")
    assert result.exit_code == 2
    assert "modes has NaN in row 2" in result.stderr


def test_a_checkpoint_is_validated_for_its_own_family_and_order(command, rng):
    pytest.importorskip("torch")
    data = rng.lognormal(0, 0.5, 5000)
    np.save("data.npy", data)
    command("train --data data.npy --h relu --seeds 2 --device cpu --checkpoint run.safetensors")
    validate = "validate --generated run.safetensors --data data.npy --no-scores --json"
    report = json.loads(command(f"{validate} --run 1").stdout)
    assert (report["verdict"], report["q"], report["optimum"]["h"]) == ("pass", 1, "relu")
    assert report["floor"] == pytest.approx(solve1d(data, "relu", q=1).distance)
    assert "seeds 0, 1" in command(validate).stderr


def test_a_lacking_column_fails_and_options_settle_the_columns(validate):
    pd.read_csv("good.csv").drop(columns="kind").to_csv("lacking.csv", index=False)
    result = validate("--generated lacking.csv --data real.csv")
    assert (result.exit_code, "lacks the column kind" in result.stdout) == (1, True)
    result = validate("--generated lacking.csv --data real.csv --group-column kind --type y=key")
    assert "y (a key), kind (the groups)" in result.stdout
    assert (
        "in the data too"
        in validate("--generated good.csv --data real.csv --holdout real.csv").stderr
    )


def test_compare_prints_each_format(validate, command):
    compare = "compare --data real.csv --ignore kind collapsed.npy good.csv"
    assert json.loads(command(f"{compare} --json").stdout)["order"] == ["good.csv", "collapsed.npy"]
    assert command(f"{compare} --csv").stdout.splitlines()[1].startswith("1,good.csv,pass,")
    assert command(f"{compare} --latex").stdout.startswith(r"\begin{tabular}")
    assert "given twice" in command(f"{compare} good.csv").stderr
