"""The named activations, each defined once by a formula in z."""

import re

from analytic.formulas.formula import CONSTANTS, FUNCTIONS, Formula, parse_formula
from analytic.formulas.parameters import free_parameters
from analytic.formulas.syntax import MAX_LENGTH, suggestion

# Written so that none overflows or cancels far from zero.
ACTIVATIONS = {
    "identity": "z",
    "relu": "max(z, 0)",
    "leaky_relu": "max(z, z/100)",
    "elu": "max(z, 0) + expm1(min(z, 0))",
    "hardtanh": "min(max(z, -1), 1)",
    "sigmoid": "1/(1 + exp(-z))",
    "tanh": "tanh(z)",
    "softplus": "max(z, 0) + log1p(exp(-abs(z)))",
    "exp": "exp(z)",
    "abs": "abs(z)",
    "square": "z**2",
    "gelu": "z*erfc(-z/sqrt(2))/2",
    "silu": "z/(1 + exp(-z))",
}
_FORMULAS = {name: parse_formula(text, "z", {}) for name, text in ACTIVATIONS.items()}
_BY_LETTERS = {name.replace("_", ""): name for name in ACTIVATIONS}
_BY_LETTERS |= {"linear": "identity", "swish": "silu"}


def parse_activation(text: str, parameters: tuple[str, ...] = ()) -> tuple[str, Formula]:
    """The standard spelling and the formula of an activation's name, or of a formula in z.

    It may have those free `parameters` that the caller is ready to give values to.
    """
    text = text.strip()
    if unbound := [name for name in free_parameters(text) if name not in parameters]:
        raise ValueError(
            f"{unbound[0]} is a free parameter, and here h must be a formula in z alone; give it "
            "a number, as the `formula` of a fit by solve1d does"
        )
    letters = re.sub(r"[-_ ](?=[a-z]{2})", "", text.lower())
    if letters in _BY_LETTERS:
        return _BY_LETTERS[letters], _FORMULAS[_BY_LETTERS[letters]]
    if (
        letters.isidentifier()
        and letters not in ("z", *CONSTANTS, *parameters)
        and len(text) <= MAX_LENGTH
    ):
        hint = f" Did you mean '{letters}(z)'?" if letters in FUNCTIONS else ""
        raise ValueError(
            f"unknown activation {text!r}.{hint or suggestion(text, ACTIVATIONS)} "
            f"Give a formula in z, or one of: {', '.join(ACTIVATIONS)}"
        )
    return text, parse_formula(text, "z", _FORMULAS, parameters)
