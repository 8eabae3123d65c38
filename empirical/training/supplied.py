"""Separate what the caller supplies as code from the options that can be stored as text."""

from collections.abc import Mapping
from typing import Any

from analytic.laws.family import resolve_family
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
        plain["h"] = resolve_family(h, "normal").h
        if not isinstance(h, str):
            supplied["h"] = h
    return supplied, plain
