import json

import numpy as np
import pytest
from click.testing import CliRunner

from cli import wgan


def run(line, *more):
    # `landscape` sets this variable; the runner restores it for the other tests.
    return CliRunner(env={"POT_BACKEND_DISABLE_PYTORCH": None}).invoke(wgan, [*line.split(), *more])


def parsed(line, *more):
    result = run(line, *more, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout, parse_constant=pytest.fail)


def test_constants_say_which_bounds_are_vacuous():
    fixed = parsed("constants -m 3 -n 2 -r 0.001 --delta 1")["theorem1"]["fixed"]
    assert fixed["failure_bound"] == pytest.approx({"printed": 1, "corrected": 1, "sharp": 0.096})
    assert "(vacuous)" in run("constants -m 3 -n 2 -r 0.001 --delta 1").stdout


def test_constants_stay_strict_json_beyond_floats():
    fixed = parsed("constants --m 1000 --n 1000")["theorem1"]["fixed"]
    assert (fixed["printed"], round(fixed["log"]["printed"])) == (None, 13215)


def test_constants_name_failed_hypotheses_and_show_formulas():
    text = run("constants --centres cross --sigma 0.05").stdout
    assert all(part in text for part in ("m >= 3", "unbounded", "0.669199", "not apply to tv"))
    text = run("constants -m 3 -n 2 --f js --symbolic").stdout
    assert all(part in text for part in ("factorial(n)**2", "f'' = 1/(t*(t + 1))"))


def test_certify_reads_files_and_inline_numbers(tmp_path):
    np.save(tmp_path / "modes.npy", [(0, 0, 0), (4, 0, 0), (0, 4, 0), (0, 0, 4)])
    line = "certify -r 0.1 --start 1,3,0;1,1,1;0,1,3;3,0,1 --centres"
    certificate = parsed(line, str(tmp_path / "modes.npy"))["theorem1"]["certificate"]
    assert (certificate["certified"], certificate["gap"]) == (True, pytest.approx(0.833159520145))


def test_certify_draws_random_starts_from_its_seed():
    line = "certify --centres ring:5 -m 3 -r 0.001 --starts 500 --seed"
    assert parsed(line, "1") == parsed(line, "1") != parsed(line, "2")


def test_landscape_draws_and_reports(tmp_path):
    found = parsed("landscape --f reverse-kl --plot", str(tmp_path / "a.png"))
    assert round(found["threshold"], 2) == 4.68
    assert (found["w1"]["modes_found"], found["f"]["modes_found"]) == (2, 1)
    assert (tmp_path / "a.png").stat().st_size > 10_000
    assert "3 of 3" in run("landscape --centres 0,4,9 -r 0.2 --start random --decay 0.3").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("constants -m 3", "number of modes"),
        ("constants -m 3 -n 2 --f log(t)", "not define an f-divergence"),
        ("certify --centres 0,0;0,0 -r 1", "duplicate"),
        ("certify --centres cross -r 0", "positive"),
        ("certify --centres cross -r 1 --start ring:4", "shape"),
        ("certify --centres random -r 1", "no file named"),
        ("landscape --centres cross", "width"),
        ("landscape --centres cross --delta 3", "either"),
        ("landscape --plot data.csv", "cannot save a plot"),
    ],
)
def test_mixture_commands_refuse_bad_input(line, message):
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
