import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analytic import ACTIVATIONS, solve1d

samples = st.lists(st.integers(-400, 400), min_size=1, max_size=25).map(lambda x: np.array(x) / 8)
activations = st.sampled_from([*ACTIVATIONS, "sin(z)", "floor(z)", "-z^3"])
orders = st.sampled_from([1, 2])


def close(value):
    return pytest.approx(value, rel=1e-9, abs=1e-9)


@given(samples, activations, orders, st.sampled_from([0, 3, -(2**40)]), st.integers(-200, 200))
def test_shift_scale_and_reflection(data, h, q, shift, exponent):
    scale = (-2.0) ** exponent
    fit, moved = solve1d(data, h, q), solve1d((data + shift) * scale, h, q)
    # At the largest shift, leads under its rounding of 1e-4 count as ties.
    assert moved.distance / abs(scale) == pytest.approx(
        fit.distance, abs=1e-3 if shift < 0 else 1e-9
    )
    if fit.unique and moved.unique:
        assert moved.theta2 / scale == pytest.approx(fit.theta2, rel=1e-6, abs=1e-6)


@given(samples, activations, orders, st.data())
def test_counts_as_weights_equal_repeated_values(data, h, q, more):
    counts = more.draw(
        st.lists(st.integers(0, 3), min_size=len(data), max_size=len(data)).filter(any)
    )
    weighted, repeated = solve1d(data, h, q, weights=counts), solve1d(data.repeat(counts), h, q)
    assert weighted.distance == close(repeated.distance)
    assert weighted.case == repeated.case


@given(samples, activations, orders, st.floats(-2, 2), st.floats(-2, 2))
def test_no_other_theta_is_closer(data, h, q, step1, step2):
    fit = solve1d(data, h, q)
    assert fit.score(data) == close(fit.distance)
    for theta2 in fit.theta2 + step2, -fit.theta2 + step2:
        other = dataclasses.replace(fit, theta1=fit.theta1 + step1, theta2=theta2)
        assert other.score(data) >= fit.distance - 1e-9


@given(samples, activations, orders)
def test_the_free_fit_is_the_better_of_the_two_signs(data, h, q):
    fits = [solve1d(data, h, q, sign=sign) for sign in (1, -1)]
    assert fits[0].theta2 >= 0 >= fits[1].theta2
    assert solve1d(data, h, q).distance == close(min(fit.distance for fit in fits))


@given(samples, activations, orders)
def test_fixing_theta1_at_its_optimum_changes_nothing(data, h, q):
    fit = solve1d(data, h, q)
    assert solve1d(data, h, q, theta1=fit.theta1).distance == close(fit.distance)


@given(samples, activations)
def test_w1_is_at_most_w2(data, h):
    assert solve1d(data, h, 1).distance <= solve1d(data, h, 2).distance + 1e-9
