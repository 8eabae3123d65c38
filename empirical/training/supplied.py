"""Separate what the caller supplies as code from the options that can be stored as text."""

from collections.abc import Mapping
from typing import Any

from analytic.formulas.parameters import free_parameters
from analytic.one_d.free.family import checked_family
from empirical.training.settings import MODULE


def checked_supplied(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The user's networks and callable h, and the options with names in their places."""
    supplied, plain = {}, dict(options)
    for role in "generator", "critic":
        source = options.get(role)
        if isinstance(source, Mapping):
            raise TypeError(
                f"{role} is a state dict, which holds weights but no network; build the module, "
                "call its load_state_dict with this, and pass the module"
            )
        if callable(source):
            supplied[role], plain[role] = source, MODULE
        elif source == MODULE:
            raise ValueError(f"pass your {role} itself: a module, or a function that builds one")
    if plain.get("latent_dim") is None and hasattr(supplied.get("generator"), "latent_dim"):
        plain["latent_dim"] = supplied["generator"].latent_dim
    if (h := options.get("h")) is not None:
        if hasattr(h, "free_symbols"):
            h = _formula_text(h)
        plain["h"] = checked_family(h, "normal", 1).h
        if not isinstance(h, str):
            supplied["h"] = h
    return supplied, plain


def _formula_text(expression: Any) -> str:
    """As text, a SymPy expression can run on a GPU and go into a checkpoint."""
    import sympy

    z = sympy.Symbol("z")
    if isinstance(expression, sympy.Lambda | sympy.FunctionClass):
        expression = expression(z)
    variables = [one for one in expression.free_symbols if not free_parameters(str(one))]
    if len(variables) > 1:
        raise ValueError("h has several symbols; substitute numbers for all but one")
    return str(expression.xreplace(dict.fromkeys(variables, z)))
