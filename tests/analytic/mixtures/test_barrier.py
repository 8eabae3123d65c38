import json

import numpy as np
import pytest
from scipy import optimize, special, stats
from sympy.utilities.iterables import partitions

from analytic import DIVERGENCES
from analytic.mixtures import check_divergence, theorem2_constant
from analytic.mixtures.barrier import exit_bound, start_bound
from analytic.mixtures.conditions import screen
from analytic.mixtures.divergence import divergence_of
from analytic.mixtures.quadrature import FDivergence

# Normalised by hand, so that each decreases and is o(t).
NORMALISED = {
    "js": lambda t: np.log(4) - np.log1p(t) - special.xlog1py(t, 1 / t),
    "reverse-kl": lambda t: -np.log(t),
    "hellinger": lambda t: 2 - 2 * np.sqrt(t),
    "neyman": lambda t: 1 / t - 1,
}
CONDITIONS = ("zero_at_one", "convex", "strictly_convex", "finite_slope", "strongly_convex")


@pytest.mark.parametrize(
    ("f", "m", "n", "kappa", "exact", "chebyshev"),
    [
        ("js", 1, 2, 0.0416948452040, 8.1462124619, 19.589295090),
        ("js", 2, 5, 0.00370586709316, 13.383976108, 92.924464977),
        ("reverse-kl", 3, 3, 0.0318691686464, 11.875338006, 38.809250136),
        ("hellinger", 3, 5, 0.00126673007278, 15.882269841, 194.66083330),
    ],
)
def test_reference_values(f, m, n, kappa, exact, chebyshev):
    found = theorem2_constant(f, m, n, sigma=0.5)
    expected = (kappa, exact / 2, chebyshev / 2)
    assert (found.kappa, found.separation, found.chebyshev) == pytest.approx(expected, rel=1e-10)
    assert json.loads(json.dumps(found.to_dict()))["mode"] == {"shape": "gaussian", "sigma": 0.5}


def test_uniform_balls():
    found = theorem2_constant("js", 2, 5, radius=2)
    assert (found.separation, found.chebyshev) == pytest.approx(
        (2 * 3.99258138634, 2 * 46.4622324884)
    )


@pytest.mark.parametrize("f", NORMALISED)
@pytest.mark.parametrize("n", [2, 7, 1000])
def test_kappa_is_the_root_of_the_margin(f, n):
    def margin(kappa, big_f=NORMALISED[f]):
        w = (1 - kappa) / n
        rest = (n - 1) * w
        cells = rest * big_f(1 / (n - 1)) + w * big_f(kappa / w) + kappa * big_f(rest / kappa)
        return cells - big_f(1 / n)

    root = optimize.brentq(margin, 1e-30, 1 / (n * n - n + 1), xtol=1e-300)
    found = theorem2_constant(f, 4, n)
    assert found.kappa == pytest.approx(root, rel=1e-9, abs=0)
    assert stats.chi(4).sf(found.separation / 4) == pytest.approx(root, rel=1e-9, abs=0)


@pytest.mark.parametrize("f", NORMALISED)
def test_full_collapse_is_the_worst_start(f):
    for n in (3, 5):
        worst = theorem2_constant(f, 1, n).separation
        for parts in partitions(n, m=n - 1):
            counts = [a for a, times in parts.items() for _ in range(times)]
            separation = theorem2_constant(
                f, 1, n, counts=counts + [0] * (n - len(counts))
            ).separation
            assert separation == worst if len(counts) == 1 else separation < worst


def test_the_two_bounds_at_reference_values():
    js, collapse = divergence_of("js"), ((0, 1), (1, 1), (2, 1))
    assert float(start_bound(js, collapse)) == pytest.approx(0.287682072452, rel=1e-11)
    assert float(exit_bound(js, collapse, 0.001)) == pytest.approx(0.449403031633, rel=1e-11)


@pytest.mark.parametrize("f", NORMALISED)
def test_exit_bound_holds_for_any_leak_of_mass_between_cells(f, rng):
    """Cells 0-2 are the modes' balls and cell 3 is the outside. Centres began as (2, 1, 0)."""
    kappa, draws = 0.02, 20_000
    bound = float(exit_bound(divergence_of(f), ((0, 1), (1, 1), (2, 1)), kappa))

    def component(home):
        return (1 - kappa) * home + kappa * rng.dirichlet([0.15] * 4, draws)

    cells = np.eye(4)
    data = sum(map(component, cells[:3])) / 3 + 1e-15
    for staying in ([0, 1], [0, 0]):
        homes = [cells[i] + rng.beta(0.1, 1, (draws, 1)) * (cells[3] - cells[i]) for i in staying]
        model = sum(map(component, [*homes, cells[3]])) / 3 + 1e-15
        assert (model * NORMALISED[f](data / model)).sum(axis=1).min() >= bound


@pytest.mark.parametrize("f", NORMALISED)
def test_real_mixtures_must_climb_to_leave(f, rng):
    found = theorem2_constant(f, 2, 3)
    side = 1.0001 * found.separation
    targets = side * np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
    divergence = FDivergence(divergence_of(f), targets, 1.0)
    assert divergence(np.zeros((3, 2))).value <= found.start_bound
    for angle in np.linspace(0, np.pi / 3, 4):
        leaving = found.separation / 2 * np.array([np.cos(angle), np.sin(angle)])
        centres = np.vstack([rng.normal(0, 0.05, (2, 2)), leaving])
        assert divergence(centres).value > found.start_bound


@pytest.mark.parametrize(
    ("formula", "name"),
    [
        ("t*log(t) - (t + 1)*log((t + 1)/2)", "js"),
        ("1e-40*(t - 1 - log(t))", "reverse-kl"),
        ("1 - t**0.5", "hellinger"),
        ("3/t - 3 - 7*(t - 1)", "neyman"),
    ],
)
def test_a_formula_for_the_same_divergence_gives_the_same_constant(formula, name):
    expected = theorem2_constant(name, 2, 4).kappa
    assert theorem2_constant(formula, 2, 4).kappa == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("f", DIVERGENCES)
def test_sympy_settles_the_catalogue_and_agrees_with_the_screen(f):
    proved, screened = check_divergence(f), screen(divergence_of(f))
    for name in CONDITIONS:
        assert getattr(proved, name).symbolic
        assert getattr(proved, name).holds == getattr(screened, name).holds
    assert proved.slope == screened.slope
    assert proved.theorem_applies == proved.strongly_mode_seeking == (f in NORMALISED)
    json.dumps(proved.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("f", "failing", "slope"),
    [
        ("1 - t**0.37", [], 0),
        ("(t - 1)**2/(t + 1)", [], 1),
        ("log(cosh(t - 1))", [], 1),
        ("max(1 - t, 0)**2", ["strongly_convex"], 0),
        ("where(t < 1, (1 - t)**4, 2*(t - 1))", ["strongly_convex"], 2),
        ("where(t < 1, t**3 - 1, 3*(t - 1))", ["strongly_convex"], 3),
        ("max(0.5 - t, 0)**2", ["strictly_convex", "strongly_convex"], 0),
        ("t**1.0001 - 1", ["finite_slope"], np.inf),
        ("(t - 1)*log(t)", ["finite_slope"], np.inf),
        ("1/t - 1 + erfc(t + 3) - erfc(4)", [], 0),
        ("max(t**1e5, t**-11) - 1", ["finite_slope"], np.inf),
        ("1/t", ["zero_at_one"], 0),
        ("where(t < 1, -log(t), log(t))", ["convex", "strongly_convex"], 0),
    ],
)
def test_hypotheses_of_formulas(f, failing, slope):
    for conditions in (check_divergence(f), screen(divergence_of(f))):
        assert [name for name in CONDITIONS if not getattr(conditions, name).holds] == failing
        assert conditions.slope == pytest.approx(slope)


def test_what_sympy_cannot_settle_is_labelled():
    assert "holds numerically   f is convex" in str(
        check_divergence("max(-log(t), 0.5*(1 - t**2))")
    )


@pytest.mark.parametrize(
    ("f", "message"),
    [
        ("kl", "finite limit"),
        ("pearson", "finite limit"),
        ("tv", "strictly convex on"),
        ("log(t)", "is convex"),
        ("1 - log(t)", r"f\(1\) = 1; subtract"),
        ("sqrt(t - 1)", "every t > 0"),
        ("exp(exp(exp(t)))", "not a finite"),
        ("1 - t**0.999", "no useful separation"),
        ("helinger", "Did you mean 'hellinger'"),
    ],
)
def test_a_failed_hypothesis_is_named(f, message):
    with pytest.raises(ValueError, match=message):
        theorem2_constant(f, 1, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sigma": 0}, "sigma must be positive"),
        ({"radius": -1}, "radius must be positive"),
        ({"sigma": 2, "radius": 1}, "width once"),
        ({"counts": [1, 1, 1]}, "leave a mode empty"),
        ({"counts": [3, 0]}, "3 centres on 3 modes"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        theorem2_constant("js", 1, 3, **options)
