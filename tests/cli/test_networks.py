import json

import numpy as np
import pytest

from analytic import load_generator, solve_lipschitz


@pytest.fixture(autouse=True)
def table(tmp_path):
    (tmp_path / "x.csv").write_text("a,b\n-1,2\n1,2\n")


def test_the_floor_is_printed_and_saved_with_its_curve(command):
    result = command("solve1d --data x.csv --column a --lipschitz 5 --q 1 --curve --json --save g")
    printed = json.loads(result.stdout)
    assert printed["distance"] == pytest.approx(0.0795235546)
    assert np.interp(1, *map(printed["curve"].get, ["lipschitz", "distance"])) == pytest.approx(
        0.3687463804
    )
    assert load_generator("g") == solve_lipschitz([-1, 1], 5, 1)


def test_the_least_slope_for_each_column(command):
    rows = command("solve1d --data x.csv --all-columns --within 0.230404476").stdout.splitlines()
    assert [row.split()[3] for row in rows[-2:]] == ["5", "0"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--lipschitz 0", "--lipschitz must be positive"),
        ("--within nan", "--within must be positive"),
        ("--lipschitz 1 --within 1", "cannot be combined with --within"),
        ("--lipschitz 1 --h identity", "cannot be combined with --h"),
        ("--lipschitz 1 --latent uniform", "normal latent only"),
        ("--curve", "needs --lipschitz"),
    ],
)
def test_refusals(command, options, cause):
    result = command(f"solve1d --data absent.csv {options}")
    assert result.exit_code == 2
    assert cause in result.stderr


def test_a_relu_network_is_printed_and_saved(command):
    assert "not a floor" in command("solve1d --data x.csv --column a --units 2 --save g").stdout
    assert load_generator("g")([-1, 1]) == pytest.approx([-1, 1], abs=1e-4)
    assert command("solve1d --data x.csv --column a --units 65").exit_code == 2
