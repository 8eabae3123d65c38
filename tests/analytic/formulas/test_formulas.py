import numpy as np
import pytest
from scipy import special

from analytic import ACTIVATIONS
from analytic.formulas.activations import parse_activation
from analytic.formulas.numeric import NUMPY

Z = np.linspace(-6, 6, 49)


def evaluate(text, z=Z):
    return parse_activation(text)[1](z, NUMPY)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations_are_pytorchs(name):
    torch = pytest.importorskip("torch")
    function = getattr(torch.nn.functional, name, None) or getattr(torch, name, torch.clone)
    assert evaluate(name) == pytest.approx(function(torch.tensor(Z)).numpy(), abs=1e-14)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("z^3 - 2*z", Z**3 - 2 * Z),
        ("-z^2", -(Z**2)),
        (" Leaky-ReLU ", np.where(Z > 0, Z, Z / 100)),
        ("relu(z - 1) + Abs(Z)", np.maximum(Z - 1, 0) + np.abs(Z)),
        ("erf(z/2) * arctan(pi*z)", special.erf(Z / 2) * np.arctan(np.pi * Z)),
        ("(z > 0) - (z <= -1)", (Z > 0) * 1 - (Z <= -1)),
        ("z if z > 1 else e", np.where(Z > 1, Z, np.e)),
        ("where(z < 0, 0.2*z, z)", np.where(Z < 0, 0.2 * Z, Z)),
        ("z - exp(z)", Z - np.exp(Z)),
    ],
)
def test_formulas(text, expected):
    assert evaluate(text) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rleu", "Did you mean 'relu'"),
        ("sin", r"Did you mean 'sin\(z\)'"),
        ("sinn(z)", "Did you mean 'sin'"),
        ("x**2", "its variable is z"),
        ("2z", "write products with"),
        ("", "cannot read"),
        ("z\0", "cannot read"),
        ("max(z)", "takes 2"),
        ("z.real", "not allowed"),
        ("z[0]", "not allowed"),
        ("'z'", "not allowed"),
        ("1j*z", "not allowed"),
        ("1e999*z", "not allowed"),
        ("(lambda: z)()", "not allowed"),
        ("open('x')", "unknown function"),
        ("0 < z < 1", "one comparison"),
        ("z+" * 600 + "z", "limit is 1000"),
        ("a" * 2000, "limit is 1000"),
        ("-" * 900 + "z", "too deeply"),
        ("(" * 400 + "z" + ")" * 400, "too deeply"),
        ("sin(" * 60 + "z" + ")" * 60, "too deeply"),
    ],
    ids=lambda text: text[:20].replace("\0", "nul"),
)
def test_refusals(text, message):
    with pytest.raises(ValueError, match=message):
        parse_activation(text)


def test_a_formula_is_never_executed(tmp_path):
    with pytest.raises(ValueError, match="not allowed"):
        parse_activation(f"__import__('pathlib').Path({str(tmp_path / 'ran')!r}).touch()")
    assert not list(tmp_path.iterdir())


def test_a_tower_of_powers_overflows_at_once():
    with np.errstate(over="ignore"):
        assert evaluate("9**9**9**9") == np.inf
