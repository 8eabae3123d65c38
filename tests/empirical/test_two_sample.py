import json
import tracemalloc
from dataclasses import FrozenInstanceError
from math import comb

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from empirical import two_sample_test
from empirical.two_sample import _contrasts, _Moments, _Permutations, _Scores, permutation_test

LEAST = 1 / 200


def pvalue(x, y, **options):
    return two_sample_test(x, y, rng=0, **options).pvalue


@pytest.mark.parametrize(
    ("n", "draw"),
    [
        (150, lambda rng: rng.standard_normal(300)),
        (5, lambda rng: rng.standard_cauchy((40, 3))),
        (4, lambda rng: rng.standard_normal((8, 20))),
        (20, lambda rng: np.eye(4)[rng.integers(4, size=50)]),
        (30, lambda rng: rng.poisson(0.3, 45)),
    ],
    ids=["normal", "unequal", "wide", "one-hot", "counts"],
)
def test_the_level_holds(rng, n, draw):
    runs = 300
    pvalues = [two_sample_test(*np.split(draw(rng), [n]), rng=rng).pvalue for _ in range(runs)]
    for level in (0.01, 0.05, 0.5):
        assert np.sum(np.array(pvalues) <= level) <= stats.binom.isf(1e-4, runs, level)


def test_pvalues_of_continuous_data_are_uniform(rng):
    """With 4 permutations, each of the five p-values is as likely as another."""
    results = (permutation_test(*rng.random((2, 30, 1)), 4, rng) for _ in range(1000))
    counts = np.bincount([round(5 * result.pvalue) for result in results], minlength=6)
    assert counts[0] == 0
    assert stats.chisquare(counts[1:]).pvalue > 1e-3


@pytest.mark.parametrize(("n", "m"), [(2, 2), (3, 3), (2, 5), (4, 6)])
def test_separated_samples_get_the_pvalue_of_enumeration(n, m):
    exact = (1 + (n == m)) / comb(n + m, n)
    found = pvalue(np.zeros(n), np.ones(m), n_permutations=199_999)
    assert found == pytest.approx(exact, rel=0.15)


def test_binary_data_gets_the_exact_conditional_pvalue():
    x, y = np.arange(40) < 12, np.arange(40) < 20
    exact = stats.fisher_exact([[12, 28], [20, 20]]).pvalue
    assert pvalue(x, y, n_permutations=49_999) == pytest.approx(exact, abs=0.01)


def test_the_location_contrast_is_van_der_waerdens_z(rng, monkeypatch):
    monkeypatch.setattr("empirical.two_sample.BLOCK_VALUES", 64)
    x, y = rng.poisson(3, (70, 1)), rng.poisson(4, (45, 1))
    scores = stats.norm.ppf((stats.rankdata(np.append(x, y)) - 0.5) / 115)
    expected = (scores[:70].mean() - scores[70:].mean()) / scores.std(ddof=1)
    expected /= np.sqrt(1 / 70 + 1 / 45)
    order = rng.permutation(115)
    pool = _Scores.of(x, y, order)
    found = _contrasts(_Moments(pool), pool, _Permutations(order < 70, 3, rng), slice(0, 4))
    assert found[0, 0] == pytest.approx(expected, rel=1e-5)


def correlated(rng, strength):
    """Three hundred rows, in which two distant columns of 60 are correlated."""
    rows = rng.standard_normal((300, 60))
    rows[:, 50] = strength * rows[:, 3] + np.sqrt(1 - strength**2) * rows[:, 50]
    return rows


def checkerboard(rng):
    points = rng.random((1000, 2))
    return points[(6 * points).astype(int).sum(axis=1) % 2 == 0]


def parity(rng):
    """Any two of the three columns are independent."""
    rows = rng.standard_normal((500, 3))
    rows[:, 2] *= np.sign(rows.prod(axis=1))
    return rows


@pytest.mark.parametrize(
    "problem",
    [
        lambda rng: (rng.normal(size=(300, 100)), rng.normal(size=(200, 100)) + np.eye(100)[7]),
        lambda rng: (rng.normal(size=(300, 50)), 0.93 * rng.normal(size=(300, 50))),
        lambda rng: (correlated(rng, 0.9), correlated(rng, 0)),
        lambda rng: (correlated(rng, 0.7), correlated(rng, -0.7)),
        lambda rng: (rng.random((500, 2)), checkerboard(rng)),
        lambda rng: (rng.normal(size=(500, 3)), parity(rng)),
        lambda rng: (rng.normal(size=1000), rng.normal(size=1000).round(1)),
        lambda rng: (rng.normal(size=2000), np.append(rng.normal(size=1960), rng.random(40) + 9)),
        lambda rng: (rng.normal(size=(60, 2048)), rng.normal(size=(60, 2048)) + 0.1),
    ],
    ids=["mean", "scale", "pair", "flip", "board", "parity", "rounded", "strays", "2048"],
)
def test_plain_differences_are_found(rng, problem):
    assert pvalue(*problem(rng)) == LEAST


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(1, 40), st.integers(1, 40), st.integers(1, 6))
def test_units_wild_values_and_constant_columns_do_not_matter(seed, n, m, d):
    rng = np.random.default_rng(seed)
    pool = rng.standard_normal((n + m, d)).round(1)
    pool[0, 0] = 10
    changed = pool * 10.0 ** rng.integers(-3, 30, d) + rng.uniform(-1e6, 1e6, d)
    changed[0, 0] = 1e140
    changed *= rng.choice([-1, 1], d)
    changed = np.column_stack([changed, np.full(n + m, 7.0)])
    result = two_sample_test(pool[:n], pool[n:], rng=seed)
    other = two_sample_test(changed[:n], changed[n:], rng=seed)
    assert other.statistic == pytest.approx(result.statistic, abs=1e-3)
    assert other.pvalue == result.pvalue
    assert LEAST <= result.pvalue <= 1
    assert np.isfinite(result.statistic)


def test_the_order_of_columns_does_not_matter(rng):
    x, y = rng.standard_normal((2, 200, 60))
    order = rng.permutation(60)
    moved = two_sample_test(x[:, order], y[:, order], rng=0)
    assert moved.statistic == pytest.approx(two_sample_test(x, y, rng=0).statistic, abs=1e-3)


@pytest.mark.parametrize("shape", [(2,), (50,), (50, 3), (5, 200)])
def test_constants_and_copies_give_no_evidence(rng, shape):
    assert pvalue(np.ones(shape), np.ones(shape)) == 1
    x = rng.standard_normal(shape)
    assert pvalue(x, x) == 1


def test_a_column_that_is_nearly_always_zero(rng):
    x, y = np.zeros((2, 5000, 2))
    x[0, 0] = y[0, 1] = 1
    assert pvalue(x, y) == 1
    x[:30] = 1
    assert pvalue(x, y) == LEAST


def test_floats_are_compared_at_the_coarser_precision(rng):
    x = rng.integers(1, 5, 500) / 10
    assert pvalue(x, x.astype(np.float32)) == 1
    assert pvalue(np.append(x, 1e100), x.astype(np.float16)) > 0.5


def test_memory_does_not_grow_with_rows_times_permutations(rng):
    x, y = rng.standard_normal((2, 150_000))
    y += 0.03
    tracemalloc.start()
    found = pvalue(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == LEAST
    assert peak < 60e6


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_are_matched_by_name(rng, frame):
    x, y = rng.standard_normal((2, 50, 2)) + np.array([0, 9])
    left = frame({"a": x[:, 0], "b": x[:, 1]})
    found = two_sample_test(left, frame({"b": y[:, 1], "a": y[:, 0]}), rng=1)
    assert found == two_sample_test(x, y, rng=1)
    with pytest.raises(ValueError, match="only x has the column 'b'"):
        two_sample_test(left, frame({"a": y[:, 0], "c": y[:, 1]}))
    with pytest.raises(TypeError, match="y must hold real numbers"):
        two_sample_test(left, frame({"a": [1, 2], "b": ["u", "v"]}))


def test_tensors_and_lists_give_the_arrays_result(rng):
    torch = pytest.importorskip("torch")
    x, y = rng.standard_normal((2, 30, 2))
    found = two_sample_test(torch.tensor(x, requires_grad=True), y.tolist(), rng=1)
    assert found == two_sample_test(x, y, rng=np.random.default_rng(1))


def test_the_result(rng):
    x, y = rng.standard_normal((2, 100))
    x.flags.writeable = False
    result = two_sample_test(x, y + 3, n_permutations=99, rng=0)
    expected = {"statistic": result.statistic, "pvalue": 0.01, "n_permutations": 99}
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == expected
    assert "0.01 (the least" in str(result)
    with pytest.raises(FrozenInstanceError):
        result.pvalue = 1


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        ([1, 2], [1, np.nan], {}, "y has NaN in row 2"),
        ([np.inf, 2], [1, 2], {}, "x has infinity in row 1"),
        ([], [1, 2], {}, "x is empty"),
        (3, [1, 2], {}, "x is a single number"),
        ([[1, 2]], [1, 2], {}, "x has 2 columns and y has 1"),
        ([1, 2], [1, 2], {"n_permutations": 0}, "n_permutations must be a whole number"),
        ([1, 2], [1, 2], {"n_permutations": 10**9}, "the limit is"),
        (
            pd.DataFrame([[1, 2, 3]], columns=[*"aab"]),
            pd.DataFrame([[1, 2, 3]], columns=[*"aba"]),
            {},
            "a column name is repeated",
        ),
    ],
)
def test_bad_input(x, y, options, message):
    with pytest.raises(ValueError, match=message):
        two_sample_test(x, y, **options)
