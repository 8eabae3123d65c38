import copy
import dataclasses
import json

import numpy as np
import ot
import pytest
import sympy
from scipy import stats

from analytic import Fit, solve1d

DATA = np.array([0.5, 1.25, 1.25, 2, 3.75, 8.5, 21])
LEVELS = np.array([0, 1e-8, 0.01, 0.3, 0.5, 0.9, 1 - 1e-8, 1])


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("h", "law"),
    [
        ("identity", stats.norm()),
        ("exp", stats.lognorm(1)),
        ("abs", stats.chi(1)),
        ("(z - 1)^2", stats.ncx2(1, 1)),
    ],
)
def test_quantiles_and_cdf(h, law, sign):
    fit = solve1d(DATA, h, sign=sign)
    quantiles = fit.theta1 + fit.theta2 * (law.ppf if sign > 0 else law.isf)(LEVELS)
    assert fit.ppf(LEVELS) == pytest.approx(quantiles, rel=1e-10, abs=1e-10)
    assert fit.cdf(quantiles[2:-2]) == pytest.approx(LEVELS[2:-2], abs=1e-11)
    assert fit.cdf([-np.inf, np.inf]).tolist() == [0, 1]
    assert isinstance(fit.ppf(0.5), float)


def test_quantiles_far_out():
    fit = solve1d(DATA)
    assert fit.ppf(1e-200) == pytest.approx(stats.norm.ppf(1e-200, fit.theta1, fit.theta2))


@pytest.mark.parametrize(("sign", "below", "through"), [(1, 0, 0.5), (-1, 0.5, 1)])
def test_the_cdf_jumps_at_the_atom(sign, below, through):
    fit = solve1d(DATA, "relu", sign=sign)
    assert fit.ppf(0.5 - sign / 4) == fit.theta1
    around = [np.nextafter(fit.theta1, -np.inf), fit.theta1]
    assert fit.cdf(around) == pytest.approx([below, through], abs=1e-12)


def test_both_atoms_of_hardtanh_are_included():
    fit = solve1d(DATA / 3, "hardtanh")
    assert fit.cdf(fit.ppf([0.01, 0.99])) == pytest.approx([stats.norm.cdf(-1), 1], abs=1e-10)


@pytest.mark.parametrize("q", [1, 2])
def test_constant_data_gives_a_point_mass(q):
    fit = solve1d([0.1] * 5, "gelu", q)
    assert (fit.theta1, fit.theta2, fit.distance, fit.case, fit.unique) == (0.1, 0, 0, "I", True)
    assert fit.ppf([0, 1]).tolist() == fit.sample(2).tolist() == [0.1, 0.1]
    assert fit.cdf([0, 0.1]).tolist() == [0, 1]
    assert fit.score([3.1]) == pytest.approx(3)


def test_draws_follow_the_generator(rng):
    fit = solve1d(-DATA, "silu")
    z = rng.normal(size=20000)
    direct = fit.theta1 + fit.theta2 * z / (1 + np.exp(-z))
    assert stats.ks_2samp(fit.sample(20000, rng=1), direct).pvalue > 0.001
    assert np.array_equal(fit.sample(5, rng=7), fit.sample(5, rng=np.random.default_rng(7)))


@pytest.mark.parametrize("q", [1, 2])
def test_score_against_pot(rng, q):
    fit, new, weights = solve1d(-DATA, "tanh(z)^2"), rng.normal(size=30), rng.random(30)
    h = np.tanh(stats.norm.ppf((np.arange(200_000) + 0.5) / 200_000)) ** 2
    cost = ot.wasserstein_1d(new, fit.theta1 + fit.theta2 * h, weights / weights.sum(), p=q)
    assert fit.score(new, weights=weights, q=q) ** q == pytest.approx(cost, rel=1e-6)


@pytest.mark.parametrize("q", [1, 2])
def test_axis_fits_each_column(rng, q):
    matrix, weights = rng.gamma(2, size=(50, 3)) * [1, -2, 0], rng.random((50, 3))
    fit = solve1d(matrix, "relu", q, weights=weights, axis=0)
    each = [solve1d(x, "relu", q, weights=w) for x, w in zip(matrix.T, weights.T, strict=True)]
    assert fit.theta2.tolist() == [one.theta2 for one in each]
    assert fit.case.tolist() == ["I", "II", "I"]
    assert fit.ppf(0.9) == pytest.approx([one.ppf(0.9) for one in each], rel=1e-14)
    assert fit.cdf(-1) == pytest.approx([one.cdf(-1) for one in each], rel=1e-14)
    assert fit.score(matrix, weights=weights) == pytest.approx(fit.distance)
    assert fit.sample(4, rng=0).shape == (4, 3)
    assert len(str(fit).splitlines()) == 5
    shared = solve1d(matrix.T, "relu", q, weights=weights[:, 0], axis=-1)
    assert shared.theta2[0] == each[0].theta2


def test_a_fit_is_immutable():
    with pytest.raises(dataclasses.FrozenInstanceError):
        solve1d(DATA).theta1 = 0
    with pytest.raises(ValueError, match="read-only"):
        solve1d(np.c_[DATA, DATA], axis=0).theta1[0] = 0


def test_printing_keeps_the_digits_of_a_large_offset():
    assert "1000000000005.464" in str(solve1d(1e12 + DATA))


@pytest.mark.parametrize(
    "options",
    [
        {"h": "relu"},
        {"h": "z^3 - z", "q": 1, "theta1": 0, "sign": 1},
        {"h": lambda z: np.sin(z) + np.maximum(z, 0)},
        {"h": sympy.Abs(sympy.Symbol("x")), "latent": stats.Normal(mu=1, sigma=2)},
        {"latent": stats.gamma(2, scale=3)},
        {"latent": stats.t(1.5), "q": 1},
        {"axis": 0, "q": 1},
        {"axis": 0},
    ],
)
def test_save_and_load(tmp_path, options):
    fit = solve1d(np.c_[DATA, -DATA] if "axis" in options else DATA, **options)
    fit.save(tmp_path / "fit.json")
    loaded = Fit.load(tmp_path / "fit.json")
    assert loaded == fit == copy.deepcopy(fit)
    assert str(loaded) == str(fit)
    assert np.array_equal(loaded.sample(9, rng=0), fit.sample(9, rng=0))
    assert np.array_equal(loaded.ppf(LEVELS[:, None]), fit.ppf(LEVELS[:, None]))


VERSION_1 = {
    **{"format": "wgan-theory/fit1d", "version": 1, "h": "relu", "latent": "uniform"},
    **{"theta1": 1.0, "theta2": 2.0, "distance": 0.5, "case": "I", "unique": True},
    **{"variance_explained": 0.75, "residuals": None, "cost": 0.25, "n": 7, "q": 2, "axis": None},
    **{"fixed_theta1": None, "fixed_sign": None},
}
VERSION_1_LAW = {
    "cells": {"mass": [1.0], "start": [0.0], "end": [1.0], "shape": [[0.0], [1.0], *[[0.0]] * 7]},
    "finite_variance": True,
    "support": [0.0, 1.0],
}


@pytest.mark.parametrize("stored", [VERSION_1, VERSION_1 | {"h": "mine", "law": VERSION_1_LAW}])
def test_format_version_1_opens_whole(stored):
    fit = Fit.from_dict(stored)
    assert fit.ppf(0.25) == pytest.approx(1.5)
    assert fit.to_dict().items() >= stored.items()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[1, 2", "cannot read"),
        ("[" * 100_000, "cannot read"),
        ("[]", "not a saved fit"),
        (json.dumps(VERSION_1 | {"version": 99}), "version 99"),
        (json.dumps(VERSION_1 | {"theta1": "1"}), "damaged"),
        (json.dumps(VERSION_1 | {"theta1": float("nan")}), "damaged"),
        (json.dumps(VERSION_1 | {"h": "__import__('os').getcwd()"}), "not allowed"),
        (json.dumps(VERSION_1 | {"law": {"cells": {}}}), "damaged"),
        (json.dumps({k: v for k, v in VERSION_1.items() if k != "n"}), "lacks the field 'n'"),
    ],
    ids=range(9),
)
def test_a_damaged_file_is_refused(tmp_path, text, message):
    (tmp_path / "fit.json").write_text(text)
    with pytest.raises(ValueError, match=message):
        Fit.load(tmp_path / "fit.json")


def test_save_replaces_only_an_earlier_fit(tmp_path):
    solve1d(DATA).save(tmp_path / "fit.json")
    solve1d(DATA, "abs").save(tmp_path / "fit.json")
    assert Fit.load(tmp_path / "fit.json").h == "abs"
    (tmp_path / "data.csv").write_text("1\n2\n")
    with pytest.raises(ValueError, match="is not a saved fit"):
        solve1d(DATA).save(tmp_path / "data.csv")
    assert (tmp_path / "data.csv").read_text() == "1\n2\n"
    assert len(list(tmp_path.iterdir())) == 2
