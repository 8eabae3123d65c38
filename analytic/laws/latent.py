"""The law of the generator's input Z."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np

from analytic.arrays import Floats
from analytic.formulas.numeric import elementwise
from analytic.laws import distributions
from analytic.laws.quantiles import quantile_function


@dataclass(frozen=True, eq=False)
class Latent:
    name: str
    quantile: Callable[[Floats], Floats]  # of levels, with 0.0 and -0.0 for the two ends
    named: bool = True  # whether `name` alone rebuilds it


_inverse_normal = elementwise(NormalDist().inv_cdf)


def _normal_quantile(levels: Floats) -> Floats:
    lower = np.full(len(levels), -np.inf)
    lower[levels != 0] = _inverse_normal(np.abs(levels[levels != 0]))
    return np.where(np.signbit(levels), 0 - lower, lower)


_BUILT_IN = {
    "normal": Latent("normal", _normal_quantile),
    "uniform": Latent("uniform", lambda levels: levels + np.signbit(levels)),
}


def resolve_latent(latent: Any) -> Latent:
    """The latent for a name, for text such as "t(5)", or for a SciPy distribution."""
    if isinstance(latent, str):
        return _from_text(latent)
    if not distributions.is_distribution(latent):
        raise TypeError(
            "latent must be 'normal', 'uniform' or a continuous SciPy distribution, "
            f"not {type(latent).__name__}"
        )
    text = distributions.distribution_text(latent)
    return _from_text(text) if text else _from_object(latent)


@lru_cache(maxsize=64)
def _from_text(text: str) -> Latent:
    if built_in := _BUILT_IN.get(text.strip().lower()):
        return built_in
    return Latent(text.strip(), _continuous_quantile(distributions.parse_distribution(text)))


@lru_cache(maxsize=64)
def _from_object(distribution: Any) -> Latent:
    name = type(getattr(distribution, "dist", distribution)).__name__
    return Latent(name, _continuous_quantile(distribution), named=False)


def _continuous_quantile(distribution: Any) -> Callable[[Floats], Floats]:
    if distributions.is_discrete(distribution):
        raise ValueError("the latent is discrete; use a continuous one, with a step function as h")
    return quantile_function(distribution)
