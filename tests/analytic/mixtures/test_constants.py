import itertools
import json
import math
import subprocess
import sys

import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy import integrate, special

from analytic.mixtures import (
    constants_overview,
    corollary3_constant,
    cross,
    theorem1_constant,
)
from analytic.mixtures.centres import uniform_in_ball
from analytic.mixtures.constants import KINDS, density_bound

REFERENCE = {
    (3, 2): [
        (1330.21502021, 2660.43004043, 96),
        (3990.64506064, 7981.29012128, 115.2),
        (5320.86008085, 31925.1604851, 76.8),
    ],
    (3, 5): [
        (4788774.07277, 23943870.3638, 6000),
        (89789513.8644, 448947569.322, 7200),
        (14964918977.4, 1.40296115413e12, 14400),
    ],
    (10, 10): [
        (1.30992742201e20, 1.30992742201e21, 838155.403163),
        (7.27737456673e21, 7.27737456673e22, 683648.625410),
        (1.30992742201e30, 7.27737456673e32, 122327527.373),
    ],
}


def all_three(m, n):
    random = theorem1_constant(m, n, centres="random")
    return theorem1_constant(m, n), random, corollary3_constant(m, n)


def values(constants):
    return [getattr(constants, kind) for kind in KINDS]


@pytest.mark.parametrize("size", REFERENCE)
def test_reference_values_are_plain_floats(size):
    for constants, expected in zip(all_three(*size), REFERENCE[size], strict=True):
        assert values(constants) == pytest.approx(expected, rel=1e-11)
        assert {type(value) for value in values(constants)} == {float}
        assert constants.log == pytest.approx(np.log(expected))


def test_nothing_overflows_at_a_thousand():
    fixed, _, corollary = everything = all_three(1000, 1000)
    expected = math.log(6 * 2**1999 * math.factorial(1000) ** 2) + math.log(1000) / 2
    assert fixed.log.printed == pytest.approx(expected, rel=1e-15)
    assert corollary.log.printed == pytest.approx(expected + 1000 * math.log(1000), rel=1e-15)
    assert float(mpmath.log(fixed.printed)) == pytest.approx(expected, rel=1e-15)
    assert type(fixed.sharp) is float
    assert fixed.to_dict()["printed"] is None
    assert 0 < corollary.largest_radius(0.5).printed < mpmath.mpf("1e-8000")
    overview = constants_overview(1000, 1000, radius=1e-20, separation=1, ball=2)
    for result in (*everything, overview):
        json.dumps(result.to_dict(), allow_nan=False)
        assert "inf" not in str(result)


@pytest.mark.parametrize("size", [(3, 2), (4, 3), (7, 9)])
def test_expressions_evaluate_to_the_numbers(size):
    for constants in all_three(*size):
        assert [*map(float, constants.expressions())] == pytest.approx(values(constants), 1e-14)
        assert not any(exact.atoms(sp.Float) for exact in constants.expressions())
        for general, value in zip(
            constants.expressions(general=True), values(constants), strict=True
        ):
            sizes = {s: sp.Integer(getattr(constants, s.name)) for s in general.free_symbols}
            summed = general.subs(sizes)
            assert float(summed.doit()) == pytest.approx(value, rel=1e-13)


@pytest.mark.parametrize("m", [3, 4, 10, 51])
def test_random_centres_cost_the_mean_inverse_distance(m):
    def density(d):  # of the distance between two uniform points of the unit ball
        return m * d ** (m - 1) * special.betainc((m + 1) / 2, 0.5, 1 - d * d / 4)

    expected = integrate.quad(lambda d: density(d) / d, 0, 2, epsrel=1e-12)[0]
    fixed, random, _ = all_three(m, 4)
    assert random.sharp / fixed.sharp == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("m", [3, 4, 8])
def test_density_bound_holds_and_is_attained_in_three_dimensions(m, rng):
    draws, peaks = uniform_in_ball((300_000, m), rng), []
    edge = np.eye(m)[0]
    for first, second in [(edge, 0.999 * edge), (edge, -edge), *uniform_in_ball((3, 2, m), rng)]:
        change = np.linalg.norm(draws - first, axis=1) - np.linalg.norm(draws - second, axis=1)
        scaled = change / np.linalg.norm(first - second)
        peaks.append(np.histogram(scaled, 100, (-1, 1), density=True)[0].max())
    bound = float(density_bound(mpmath, mpmath.mpf(m)))
    assert max(peaks) <= bound
    assert m > 3 or max(peaks) > 0.95 * bound


@pytest.mark.parametrize("n", range(2, 10))
def test_corollary_is_the_union_over_every_occupancy(n):
    unions = np.zeros(n + 1)
    for occupancy in itertools.product(range(3), repeat=n):
        if (random := n - sum(occupancy)) >= 0:
            empty = occupancy.count(0)
            unions[random] += 3 * 4 * 1.2 * empty**3 * (empty - 1)
    assert corollary3_constant(3, n).sharp == pytest.approx(2 / 3 * unions.max(), rel=1e-13)


def test_corollary_needs_no_more_than_four_random_centres():
    n = 150
    unions = [
        sum(math.comb(n, k) * math.comb(n - k, k - j) * k**3 * (k - 1) for k in range(j, n + 1))
        for j in range(n + 1)
    ]
    assert corollary3_constant(3, n).sharp == pytest.approx(9.6 * max(unions), rel=1e-13)


def test_the_printed_constants_are_true_bounds():
    for size in itertools.product([3, 4, 9, 40], [2, 3, 4, 12, 60]):
        assert all(c.sharp < 0.073 * c.printed < c.corrected for c in all_three(*size))


def test_failure_bound_and_largest_radius_are_inverses():
    constants = theorem1_constant(3, 2)
    assert constants.failure_bound(0.002, 2) == pytest.approx((1, 1, 0.096))
    radius = constants.largest_radius(0.9, scale=3).corrected
    assert constants.failure_bound(radius, 3).corrected == pytest.approx(0.1)


def test_overview_names_vacuous_bounds_and_failed_hypotheses():
    overview = constants_overview(3, 2, radius=0.001, separation=1)
    fixed = overview.to_dict()["theorem1"]["fixed"]
    assert fixed["vacuous"] == {"printed": True, "corrected": True, "sharp": False}
    assert fixed["largest_radius"]["sharp"] == pytest.approx(0.05 / 96)
    assert str(overview).count("(vacuous)") == 2
    paper = constants_overview(centres=cross(), sigma=0.05)
    assert "m >= 3" in paper.theorem1_failure
    assert "unbounded" in paper.theorem1_failure
    trapped = {entry["f"]: entry["trapped"] for entry in paper.to_dict()["theorem2"]}
    assert [*trapped.values()] == [True] * 4 + [None] * 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theorem1_constant(2, 5), "m >= 3"),
        (lambda: corollary3_constant(1, 5), "m >= 3"),
        (lambda: theorem1_constant(3, 1), "2 or more"),
        (lambda: theorem1_constant(3.5, 2), "whole number"),
        (lambda: theorem1_constant(3, 10**9), "limit"),
        (lambda: corollary3_constant(3, 10**6), "limit"),
        (lambda: theorem1_constant(3, 2, centres="any"), "'fixed' or 'random'"),
        (lambda: theorem1_constant(3, 2).largest_radius(95), "between 0 and 1"),
        (lambda: constants_overview(3, 2, radius=0), "radius must be positive"),
        (lambda: constants_overview(3, 2, separation=3, ball=1), "do not fit"),
        (lambda: constants_overview(3), "number of modes"),
        (lambda: constants_overview(n=4, centres=cross()), "leave those out"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_constants_import_nothing_heavy():
    code = (
        "import sys; from analytic.mixtures import constants_overview; constants_overview(3, 5); "
        "print({'sympy', 'scipy.optimize', 'matplotlib', 'ot', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
