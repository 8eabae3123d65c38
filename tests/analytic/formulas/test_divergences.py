import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon
from scipy.special import rel_entr

from analytic.formulas.divergences import DIVERGENCES, parse_divergence
from analytic.formulas.numeric import NUMPY
from analytic.mixtures.divergence import divergence_of

DEFINITIONS = {
    "js": lambda p, q: 2 * jensenshannon(p, q) ** 2,
    "reverse-kl": lambda p, q: rel_entr(q, p).sum(),
    "hellinger": lambda p, q: 2 - 2 * np.sqrt(p * q).sum(),
    "neyman": lambda p, q: (q * q / p).sum() - 1,
    "kl": lambda p, q: rel_entr(p, q).sum(),
    "pearson": lambda p, q: (p * p / q).sum() - 1,
    "tv": lambda p, q: np.maximum(p - q, 0).sum(),
}


@pytest.mark.parametrize("name", DIVERGENCES)
def test_each_formula_gives_its_divergence(name, rng):
    p, q = rng.dirichlet(np.ones(6), 2)
    expected = pytest.approx(DEFINITIONS[name](p, q), rel=1e-12)
    assert q @ parse_divergence(name)[1](p / q, NUMPY) == expected
    assert q @ [float(divergence_of(name)(t)) for t in p / q] == expected


@pytest.mark.parametrize(
    "formula",
    [
        "erf(t) + erfc(t/2) + cbrt(t - 2) + sign(t - 1) + floor(t) + ceil(t)",
        "asin(t/9) + acos(t/9) + atan(t) + asinh(t) + acosh(t + 1) + atanh(t/9)",
        "sin(t) + cos(t) + tan(t) + sinh(t) + cosh(t) + tanh(t) + expm1(t) + log1p(t)",
        "max(t, 1)*min(t, pi) + e**-t + (t >= 1) + where(t < 1, log(1 - t), 0.1)",
    ],
)
def test_precise_and_float_arithmetic_agree(formula):
    for t in (0.3, 2.5):
        with np.errstate(invalid="ignore"):
            expected = parse_divergence(formula)[1](np.float64(t), NUMPY)
        assert float(divergence_of(formula)(t)) == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize("text", ["Reverse KL", " reverse_kl "])
def test_names_may_be_spelled_loosely(text):
    assert parse_divergence(text)[0] == "reverse-kl"


@pytest.mark.parametrize(
    ("text", "message"),
    [("jss", "Did you mean 'js'"), ("x*log(x)", "its variable is t"), ("t.real", "not allowed")],
)
def test_refusals(text, message):
    with pytest.raises(ValueError, match=message):
        parse_divergence(text)
