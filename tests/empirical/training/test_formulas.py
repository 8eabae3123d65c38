from types import SimpleNamespace

import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from analytic import ACTIVATIONS, DIVERGENCES
from analytic.formulas.activations import parse_activation
from analytic.formulas.divergences import parse_divergence
from analytic.formulas.formula import FUNCTIONS
from analytic.formulas.numeric import NUMPY

torch = pytest.importorskip("torch")
from empirical.training.backend import evaluate  # noqa: E402
from empirical.training.draws import stratify  # noqa: E402
from empirical.training.objectives.f_gan import FAKE, REAL, FGan  # noqa: E402

CPU = torch.device("cpu")
OTHERS = ["where(z > 0.1, pi, e*z)", "min(z, 1) + 2**z", "3"]
OTHERS += [f"{name}(z)" for name, arity in FUNCTIONS.items() if arity == 1]


def test_the_torch_back_end_agrees_with_numpy():
    z = np.linspace(-30, 30, 241)
    for text in [*ACTIVATIONS, *OTHERS]:
        formula = parse_activation(text)[1]
        with np.errstate(all="ignore"):
            expected = formula(z, NUMPY)
        found = evaluate(formula, torch.from_numpy(z))
        np.testing.assert_allclose(found, expected, rtol=1e-12, err_msg=text)


def f_gan(f):
    return FGan(SimpleNamespace(f=f, loss="minimax"), CPU)


@pytest.mark.parametrize("f", [name for name in DIVERGENCES if name != "tv"] + ["t**1.5 - t"])
def test_slopes_match_symbolic_derivatives(f):
    t = sp.Symbol("t", positive=True)
    curvature = sp.simplify(sp.sympify(DIVERGENCES.get(f, f), {"t": t}).diff(t, 2))
    v = np.linspace(-25, 25, 101)
    for side, power in (REAL, 1), (FAKE, 2):
        exact = sp.lambdify(t, t**power * curvature)(np.exp(v))
        found = f_gan(f).slope(torch.tensor(v, dtype=torch.float32), side)
        np.testing.assert_allclose(found, np.clip(exact, 0, np.exp(10)), rtol=3e-3, atol=1e-12)


@pytest.mark.parametrize("f", [*DIVERGENCES, "max(t - 2, 0) + (t - 1)**2"])
def test_the_log_density_ratio_attains_the_divergence(f):
    formula, dual, x = parse_divergence(f)[1], f_gan(f), np.linspace(-9, 9, 20001)
    p, q = stats.norm(0.5).pdf(x), stats.norm.pdf(x)
    exact = integrate.trapezoid(q * formula(p / q, NUMPY), x)

    def bound(scores):
        scores = torch.tensor(scores, dtype=torch.float32)
        real, fake = (dual.term(scores, side).numpy() for side in (REAL, FAKE))
        return integrate.trapezoid(p * real - q * fake, x)

    ratio = np.log(p / q)
    assert max(bound(0.5 * ratio), bound(ratio + 0.3), bound(ratio) - 1e-4) < exact
    if f in DIVERGENCES:
        # Total variation's best critic is a step.
        assert bound(ratio * (1e3 if f == "tv" else 1)) == pytest.approx(exact, rel=1e-3)


@pytest.mark.parametrize("f", DIVERGENCES)
def test_slopes_stay_finite_at_any_score(f):
    scores, dual = torch.tensor([-1e30, -1e4, -90, 0, 90, 1e4, 1e30]), f_gan(f)
    for side in REAL, FAKE:
        assert dual.slope(scores, side).isfinite().all()
        assert dual.slope(torch.tensor([torch.nan]), side).isnan().all()


@pytest.mark.parametrize("f", ["sqrt(t) - 1", "t - 1", "t**2", "log(t - 1)"])
def test_a_formula_that_is_no_divergence_is_refused(f, train, skewed):
    with pytest.raises(ValueError, match="must be convex"):
        train(skewed, objective="f-gan", f=f)


@given(st.lists(st.floats(0, 1), min_size=2, max_size=40))
def test_stratified_levels_fill_each_share_symmetrically(uniform):
    levels, size = stratify(torch.tensor(uniform, dtype=torch.float64)).numpy(), len(uniform)
    assert (abs(levels * size - np.arange(size) - 0.5) <= 0.5 + 1e-12).all()
    assert 0 < levels.min() <= levels.max() < 1
    np.testing.assert_allclose((levels + levels[::-1])[: size // 2], 1)
