"""Values that come from elsewhere: quadrature over sublevel sets, closed forms, and NIST."""

import csv
from dataclasses import replace
from math import pi, sqrt
from pathlib import Path

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from analytic import solve1d

SAMPLES = [
    ([0.3, 1.1, 1.1, 2.0, 4.7, 9.5, -0.4], [1, 2, 1, 3, 1, 0.5, 1]),
    ([-31.0, -8.5, 2.0, 6.25, 7.0, 9.0, 9.5, 10.0, 10.5], None),
    ([0, 0, 0, 0, 0, 0, 0, 1, 1, 3, 12], None),
    ([-2, -1, 0, 1, 2], None),
]
TABLE = Path(__file__).with_name("reference_optima.csv").read_text().splitlines()


@pytest.mark.parametrize("row", list(csv.DictReader(TABLE)), ids=lambda r: r["sample"] + r["h"])
def test_tabulated_optima(row):
    data, weights = SAMPLES[int(row["sample"])]
    fit = solve1d(data, row["h"], weights=weights)
    expected = [float(row[name]) for name in ("theta1", "theta2", "w2")]
    assert [fit.theta1, fit.theta2, fit.distance] == approx(expected, abs=1e-9)
    assert fit.unique == bool(int(row["unique"]))
    assert fit.case == ("I" if expected[1] >= 0 else "II")
    fit = solve1d(data, row["h"], q=1, weights=weights)
    assert fit.distance == approx(float(row["w1"]), abs=1e-7)
    assert fit.residuals == approx((0, 0), abs=1e-10)


def test_two_points():
    fit = solve1d([-1, 1])
    assert (fit.theta1, fit.theta2, fit.cost) == approx((0, sqrt(2 / pi), 1 - 2 / pi), abs=1e-14)
    assert fit.variance_explained == approx(2 / pi, abs=1e-14)


def test_even_grid_against_a_uniform_latent():
    # Each value sits in the middle of its own stretch of U(0, 1).
    n = 1000
    data = (np.arange(n) + 0.5) / n
    assert solve1d(data, latent="uniform").theta2 == approx(1 - 1 / n**2, abs=1e-14)
    uniform = replace(solve1d(data, q=1, latent="uniform"), theta1=0, theta2=1)
    assert uniform.score(data) == approx(1 / (4 * n), abs=1e-14)


def test_uniform_data_in_the_limit():
    fit = solve1d((np.arange(10**5) + 0.5) / 10**5)
    expected = 0.5, 1 / (2 * sqrt(pi)), 1 / 12 - 1 / (4 * pi)
    assert (fit.theta1, fit.theta2, fit.cost) == approx(expected, abs=1e-9)


def numerical_accuracy_set(prefix):
    """NIST's NumAcc2 to NumAcc4: one value, then 500 pairs a tenth below and above it."""
    return [float(prefix + digit) for digit in [".2", *[".1", ".3"] * 500]]


@pytest.mark.parametrize(
    ("data", "mean", "deviation", "tolerance"),
    [
        ([10000001, 10000003, 10000002], 10000002, 1, 1e-14),
        (numerical_accuracy_set("1"), 1.2, 0.1, 1e-14),
        # Float64 stores these values to 6e-11 and 1e-9.
        (numerical_accuracy_set("1000000"), 1000000.2, 0.1, 1e-9),
        (numerical_accuracy_set("10000000"), 10000000.2, 0.1, 1e-8),
    ],
)
def test_nist_certified_values(data, mean, deviation, tolerance):
    fit, n = solve1d(data), len(data)
    assert fit.theta1 == approx(mean, rel=1e-15)
    assert sqrt((fit.theta2**2 + fit.cost) * n / (n - 1)) == approx(deviation, rel=tolerance)


@pytest.mark.parametrize("q", [1, 2])
@pytest.mark.parametrize("h", ["relu", "exp", "gelu"])
@pytest.mark.parametrize("prefix", ["1", "1000000", "10000000", "-77777777"])
def test_rounded_symmetric_data_is_a_tie_at_any_offset(prefix, h, q):
    fit = solve1d(numerical_accuracy_set(prefix), h, q)
    assert (fit.case, fit.unique) == ("I", False)
