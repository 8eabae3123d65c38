"""The family θ1 + θ2·h(Z; θ3, …), and what a fit says of its parameters."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from analytic.arrays import Floats
from analytic.formulas.activations import parse_activation
from analytic.formulas.formula import Backend, Formula
from analytic.formulas.numeric import NUMPY
from analytic.formulas.parameters import PARAMETERS, free_parameters, with_values
from analytic.laws.family import Family, resolve_family
from analytic.laws.latent import resolve_latent

# The least and the greatest value of each parameter that has any, with None for an open end.
Bounds = Mapping[str, tuple[float | None, float | None]]


class FreeParameters(NamedTuple):
    """The parameters inside h at the optimum. The last three fields list names."""

    h: str
    values: dict[str, float]
    bounds: dict[str, tuple[float | None, float | None]]
    at_bound: tuple[str, ...] = ()
    at_infinity: tuple[str, ...] = ()
    redundant: tuple[str, ...] = ()

    @property
    def fitted(self) -> int:
        """How many of them widen the family."""
        held = {name for name, (low, high) in self.bounds.items() if low == high}
        return len(self.values.keys() - held - {*self.redundant})


@dataclass(frozen=True)
class FreeFamily:
    h: str
    names: tuple[str, ...]
    formula: Formula
    latent: Any
    bounds: dict[str, tuple[float | None, float | None]]

    def values(self, z: Floats, points: Floats) -> Floats:
        """h at each z, in one row for each row of parameters."""
        backend = {**_backend(), **dict(zip(self.names, points.T[:, :, None], strict=True))}
        return np.broadcast_to(self.formula(z, backend), (len(points), len(z)))

    def at(self, point: Floats) -> Family:
        """The plain family, with these values put in."""
        values = dict(zip(self.names, point.tolist(), strict=True))
        return resolve_family(with_values(self.h, values), self.latent)

    def box(self) -> Floats:
        """A row of lower bounds, and one of upper bounds."""
        pairs = (self.bounds.get(name, (None, None)) for name in self.names)
        ends = np.array([*pairs], dtype=np.float64).T
        return np.where(np.isnan(ends), [[-np.inf], [np.inf]], ends)


def checked_family(
    h: Any, latent: Any, q: int, bounds: Bounds | None = None
) -> Family | FreeFamily:
    """The family for any h that `solve1d` takes, refused if it is known to have no W_q."""
    text = _as_text(h)
    names = free_parameters(text)
    if not names:
        family = resolve_family(h, latent)
        family.require_moment(q)
        return family
    resolve_latent(latent)
    name, formula = parse_activation(text, names)
    own = {key: ends for key, ends in checked_bounds(bounds).items() if key in names}
    return FreeFamily(name, names, formula, latent, own)


def require_bounded_names(bounds: Bounds | None, families: list[Family | FreeFamily]) -> None:
    """A bound on a parameter that no formula has is a slip of the pen."""
    known = {name for one in families if isinstance(one, FreeFamily) for name in one.names}
    if strays := sorted(checked_bounds(bounds).keys() - known):
        raise ValueError(f"there is a bound on {strays[0]}, but h has no such parameter")


def checked_bounds(bounds: Any) -> dict[str, tuple[float | None, float | None]]:
    if bounds is None:
        return {}
    if not isinstance(bounds, Mapping):
        raise TypeError(f"bounds must be a mapping such as {{'theta3': (0, 2)}}, not {bounds!r}")
    checked = {}
    for key, ends in bounds.items():
        if (name := str(key).lower()) not in PARAMETERS:
            raise ValueError(f"bounds are for {', '.join(PARAMETERS)}, not for {key!r}")
        if np.shape(ends) != (2,) or not all(e is None or isinstance(e, Real) for e in ends):
            raise TypeError(f"the bounds on {name} must be a pair of numbers or None, not {ends!r}")
        low = -math.inf if ends[0] is None else float(ends[0])
        high = math.inf if ends[1] is None else float(ends[1])
        if not (low <= high and low < math.inf and high > -math.inf):
            raise ValueError(f"the bounds on {name} must be (low, high) in order, not {ends!r}")
        if math.isfinite(low) or math.isfinite(high):
            checked[name] = low if low > -math.inf else None, high if high < math.inf else None
    return checked


def _as_text(h: Any) -> str:
    """A formula as it stands, or a SymPy expression with free parameters as a formula."""
    if isinstance(h, str):
        return h
    symbols = getattr(h, "free_symbols", None)
    if not isinstance(symbols, set) or not any(free_parameters(str(one)) for one in symbols):
        return ""
    import sympy

    if isinstance(h, sympy.Lambda):
        h, symbols = h.expr, h.expr.free_symbols
    variables = sorted((one for one in symbols if not free_parameters(str(one))), key=str)
    if len(variables) > 1:
        raise ValueError(f"h has the symbols {variables}; name the free ones theta3, theta4, ...")
    return str(h.xreplace(dict.fromkeys(variables, sympy.Symbol("z"))))


@cache
def _backend() -> Backend:
    """A search evaluates h at millions of points, which pays for importing SciPy's erf."""

    def from_scipy(name: str) -> Any:
        def function(x: Floats) -> Floats:
            from scipy import special

            return getattr(special, name)(x)

        return function

    return {**NUMPY, "erf": from_scipy("erf"), "erfc": from_scipy("erfc")}
