import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

import cli
from analytic import Fit, solve1d

DATA = [0.5, 1.25, 1.25, 2, 3.75, 8.5, 21]
TABLE = "id, Loss ,count\n" + "".join(f"{i},{x},{i + 2}\n" for i, x in enumerate([*DATA, "NA"]))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("samples.npy", DATA)
    Path("table.csv").write_text(TABLE)


def run(*arguments, stdin=None):
    return CliRunner().invoke(cli.wgan, ["solve1d", *arguments], input=stdin)


def test_the_report():
    lines = run("--h", "relu", "--data", "table.csv", "--column", "LOSS").stdout.splitlines()
    report = {line[:20].strip(): line[20:] for line in lines}
    fit = solve1d(DATA, "relu")
    assert report["data"] == "table.csv, column 'Loss'"
    assert report["rows"] == "7 used, 1 missing cell skipped"
    printed = [float(report[name]) for name in ("theta1", "theta2", "distance W2")]
    assert printed == pytest.approx([fit.theta1, fit.theta2, fit.distance], rel=1e-9)
    assert report["case"].startswith("I ")
    assert report["variance explained"] == f"{1 - fit.cost / np.var(DATA):.2%}"


def test_a_tie_is_reported():
    assert "not unique" in run("--data", "samples.npy").stdout


def test_every_option_reaches_the_solver():
    options = "--h z^2 --q 1 --latent t(5) --theta1 22 --sign negative --save fit.json --json"
    result = run("--data", "table.csv", "--weights", "count", *options.split())
    expected = solve1d(DATA, "z^2", 1, weights=range(2, 9), latent="t(5)", theta1=22, sign=-1)
    printed = json.loads(result.stdout)
    assert Fit.from_dict(printed) == Fit.load("fit.json") == expected
    assert printed["input"]["missing_skipped"] == 1


def test_standard_input_and_notes():
    result = run("--data", "-", "--json", "--na=-1", stdin="Claims\n\nloss\n0,5\n-1\n2\n")
    assert json.loads(result.stdout)["theta1"] == pytest.approx(1.25)
    assert "decimal mark" in result.stderr


def test_a_distribution():
    assert "expon(loc=1, scale=3)" in run("--dist", "expon(1, 3)").stdout
    printed = json.loads(run("--dist", "norm(1.5, 2)", "--q", "1", "--json").stdout)
    assert (printed["theta1"], printed["theta2"]) == pytest.approx((1.5, 2), abs=1e-9)


def test_intervals_and_the_test():
    options = ["--data", "samples.npy", "--confidence", "0.9", "--test", "--seed", "5", "--q", "1"]
    printed, fit = json.loads(run(*options, "--json").stdout), solve1d(DATA, q=1)
    ends = tuple(tuple(printed["interval"][end]) for end in ("low", "high"))
    assert ends == fit.confidence_interval(0.9, rng=5)
    assert printed["goodness_of_fit"] == fit.goodness_of_fit(rng=5).to_dict()
    assert "theta2, 95%" in run("--data", "samples.npy", "--confidence").stdout


def test_ranking_saves_and_draws_the_best():
    options = "--h identity --h exp --h abs --save best.json --plot best.png"
    rows = run("--data", "samples.npy", *options.split()).stdout.splitlines()[-3:]
    order = sorted(["identity", "exp", "abs"], key=lambda h: solve1d(DATA, h).distance)
    assert [row.split()[0] for row in rows] == order
    assert Fit.load("best.json").h == order[0]
    assert Path("best.png").stat().st_size > 10_000


def test_all_columns_with_all_activations():
    assert run("--data", "table.csv", "--all-columns").stdout.splitlines()[-2].split()[:3] == [
        "Loss",
        "7",
        "1",
    ]
    fits = json.loads(run("--data", "table.csv", "--all-columns", "--h", "all", "--json").stdout)[
        "fits"
    ]
    assert [fit["input"]["column"] for fit in fits] == ["Loss"] * 13 + ["count"] * 13
    assert Fit.from_dict(fits[-1]) == solve1d(range(2, 10), fits[-1]["h"])


def test_derive():
    def derive(*options):
        return CliRunner().invoke(cli.wgan, ["derive", *options])

    uniform = "--dist", "uniform(0, 1)"
    assert "0.28209479177387814347403972578" in derive(*uniform, "--digits", "50").stdout
    assert r"\sqrt{\pi}" in derive(*uniform, "--latex").stdout
    assert len(derive("--h", "relu", "--steps").stdout) > len(derive("--h", "relu").stdout) > 0
    assert "theta2" in json.loads(derive(*uniform, "--json").stdout)
    assert derive("--dist", "open('x')").exit_code == 2


def test_constant_data_is_valid():
    assert json.loads(run("--data", "-", "--json", stdin="4\n4\n").stdout)["theta2"] == 0


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        ("--data nan.npy", None, "NaN in row 2"),
        ("--data complex.npy", None, "complex"),
        ("--data objects.npy", None, "object"),
        ("--data short.npy", None, "cut off"),
        ("--data absent.npy", None, "absent.npy"),
        ("--data table.csv", None, "'Loss', 'count'"),
        ("--data -", "", "empty"),
        ("--data -", "x\n1\n2..5\n3\n", "line 3"),
        ("--data - --weights w", "x,w\n5,1\n2,-1\n", "line 3"),
        ("--data - --weights w", "x,w\n5,0\n2,0\n", "all weights are zero"),
        ("--data samples.npy --h rleu", None, "Did you mean 'relu'"),
        ("--data samples.npy --h 0*z", None, "constant"),
        ("--data samples.npy --h exp(z^2/4)", None, "no finite second moment"),
        ("--data samples.npy --h z.real", None, "not allowed"),
        ("", None, "either --data or --dist"),
        ("--dist cauchy --q 1", None, "no finite mean"),
        ("--dist __import__('os')", None, "no distribution"),
        ("--dist norm --confidence", None, "no sampling error"),
        ("--dist norm --column x", None, "reads no file"),
        ("--data table.csv --all-columns --plot a.png", None, "for one column"),
        ("--data samples.npy --plot samples.npy", None, "end the name in"),
        ("--data samples.npy --plot absent/fit.png", None, "cannot write"),
        ("--data samples.npy --q 3", None, "--q"),
        ("--data samples.npy --theta1 nan", None, "theta1"),
        ("--data samples.npy --save samples.npy", None, "not a saved fit"),
        ("--data samples.npy --save absent/fit.json", None, "cannot write"),
    ],
)
def test_bad_input_exits_2_with_the_cause(arguments, stdin, message):
    np.save("nan.npy", [1, np.nan])
    np.save("complex.npy", [1j])
    np.save("objects.npy", np.array([1, None]))
    Path("short.npy").write_bytes(Path("samples.npy").read_bytes()[:-4])
    result = run(*arguments.split(), "--json", stdin=stdin)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_the_main_job_imports_nothing_heavy():
    script = (
        f"import sys; sys.path.insert(0, {str(Path(cli.__file__).parent)!r}); import cli\n"
        "cli.solve1d('--h gelu --data table.csv --column loss'.split(), standalone_mode=False)\n"
        "print(*sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    heavy = {b"torch", b"empirical", b"scipy", b"sympy", b"pandas", b"matplotlib"}
    assert not heavy & set(result.stdout.split())


def test_free_parameters_with_bounds_in_a_ranking(command, tmp_path):
    np.save(tmp_path / "x.npy", stats.lognorm(0.7).ppf(np.arange(1, 500) / 500))
    line = "solve1d --data x.npy --h identity --h exp(theta3*z) --h theta3*z --confidence"
    best, *_ = json.loads(command(f"{line} --bound theta3=:0.45 --json").stdout)["fits"]
    assert best["parameters"]["theta3"] < 0 < best["theta2"]
    assert len(best["interval"]["low"]) == 3
    assert "theta3 = 0.45, theta3 at a bound" in command(f"{line} --bound theta3=0:0.45").stdout
    for bound in "theta3=1", "theta3=a:b", "theta3=2:1", "theta4=0:1":
        assert command(f"{line} --bound {bound}").exit_code == 2
