"""The generator family θ1 + θ2·h(Z), held as the law of h(Z)."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from analytic.arrays import Floats, chunks
from analytic.formulas.activations import parse_activation
from analytic.formulas.numeric import NUMPY
from analytic.laws.callables import Function, apply, identity_of, require_elementwise
from analytic.laws.latent import Latent, resolve_latent
from analytic.laws.rearrange import direction, rearrange
from analytic.laws.table import Table
from analytic.laws.tabulate import UnusableFunction, tabulate

_REMEMBERED = 32
_PROBES = 128
_BULK = np.r_[np.arange(1, 256, 2), np.arange(-255, 0, 2)] / 512
# Further out than this a table is accurate in probability, but less so in value.
_FAR_TAIL = 1e-9


@dataclass(frozen=True, eq=False)
class Family:
    h: str
    latent: str
    table: Table
    support: tuple[float, float]
    named: bool  # whether the two names alone rebuild it
    # h(Q_Z) where that is the quantile function, which is so for monotone h only.
    direct: Callable[[Floats], Floats] | None = field(default=None, repr=False)
    # Values of z, spread evenly and as the cells are, that tell whether a callable has changed.
    probes: Floats | None = field(default=None, repr=False)

    def require_moment(self, q: int) -> None:
        if q == 2 and self.table.variance == np.inf:
            raise ValueError(
                f"h(Z) = {self.h} of a {self.latent} latent has no finite second moment, or "
                "overflows or is undefined before that converges; use q=1 or another h"
            )

    def quantile(self, levels: Floats) -> Floats:
        """The quantiles of h(Z), right out to the levels 0.0 and -0.0 at its two ends."""
        values = self.table.quantile(levels)
        far = np.abs(levels) < _FAR_TAIL
        if self.direct and far.any():
            direct = self.direct(levels[far])
            values[far] = np.where(np.isfinite(direct), direct, values[far])
        values[levels == 0] = np.where(np.signbit(levels[levels == 0]), *self.support[::-1])
        return values

    def cdf(self, x: Floats, theta1: Floats, theta2: Floats) -> Floats:
        """P(θ1 + θ2·h(Z) ≤ x), for values of θ2 that share one sign."""
        sign = np.sign(theta2[0])
        table = self.table if sign > 0 else self._reflected
        with np.errstate(over="ignore"):
            t = (x - theta1) / np.abs(theta2)
        # An atom counts from the very float that `ppf` and `sample` give for it.
        for atom, _, _ in table.atoms:
            reached = x >= theta1 + np.abs(theta2) * atom
            t = np.where(reached, np.maximum(t, atom), np.minimum(t, np.nextafter(atom, -np.inf)))
        below = [table.cdf(t[part])[0] for part in chunks(len(t), 4096)]
        return np.where(t >= table.cells.end[-1], 1, np.clip(np.concatenate(below), 0, 1))

    @cached_property
    def _reflected(self) -> Table:
        return self.table.rescaled(0, -1)


def resolve_family(h: Any, latent: Any) -> Family:
    """The family for an activation's name, a formula, a SymPy expression or a callable."""
    source = resolve_latent(latent)
    if isinstance(h, str):
        return _from_text(h, source)
    if hasattr(h, "free_symbols"):
        return _from_sympy(h, source)
    if callable(h):
        return _from_callable(h, source)
    raise TypeError(
        f"h must be a name, a formula, a SymPy expression or a callable, not {type(h).__name__}"
    )


@lru_cache(maxsize=_REMEMBERED)
def _from_text(text: str, latent: Latent) -> Family:
    name, formula = parse_activation(text)
    return _build(name, lambda z: formula(z, NUMPY), latent, named=latent.named)


@lru_cache(maxsize=_REMEMBERED)
def _from_sympy(expression: Any, latent: Latent) -> Family:
    import sympy

    if isinstance(expression, sympy.Lambda | sympy.FunctionClass):
        expression = expression(sympy.Symbol("z"))
    if expression.has(sympy.Derivative, sympy.Integral):
        raise ValueError("h has an unevaluated derivative or integral; call .doit() on it first")
    variables = sorted(expression.free_symbols, key=str)
    if len(variables) > 1:
        raise ValueError(f"h has the symbols {variables}; substitute numbers for all but one")
    function = sympy.lambdify(variables or [sympy.Dummy()], expression, "scipy", dummify=True)
    return _build(str(expression), function, latent, named=False)


_callables: OrderedDict[Hashable, tuple[Family, bytes]] = OrderedDict()
_callables_lock = threading.Lock()


def _from_callable(function: Function, latent: Latent) -> Family:
    """State can change out of sight too, so a family is reused only if the values recur."""
    key = identity_of(function), latent
    family, values = _callables.get(key, (None, b""))
    if family is None or _probe(function, family) != values:
        name = getattr(function, "__name__", type(function).__name__)
        require_elementwise(function, latent.quantile(_BULK))
        family = _build(name, function, latent, named=False)
        entry = family, _probe(function, family)
        with _callables_lock:
            _callables[key] = entry
            if len(_callables) > _REMEMBERED:
                _callables.popitem(last=False)
    return family


def _probe(function: Function, family: Family) -> bytes:
    assert family.probes is not None
    return apply(function, family.probes.copy()).tobytes()


def _through(function: Function, latent: Latent, sense: int, levels: Floats) -> Floats:
    return apply(function, latent.quantile(sense * levels))


def _support(function: Function, latent: Latent, table: Table) -> tuple[float, float]:
    """The least and greatest value of h(Z), which the table stops short of."""
    reached = np.r_[table.cells.start[0], table.cells.end[-1]]
    z = latent.quantile(np.array([0.0, -0.0, 0.5]))
    # Where h is NaN at infinity, as z³ − z is, its values very far out decide.
    far = np.outer(np.sign(z[np.isinf(z)]), np.geomspace(1e40, 1e50, 9)).ravel()
    values = reached
    for points in z, far:
        # A sound h may still raise out here, as math.sin does at infinity.
        with suppress(TypeError):
            values = np.r_[values, apply(function, points)]
    values[np.abs(values) > 1e6 * np.abs(reached).max()] *= np.inf
    return float(np.nanmin(values)), float(np.nanmax(values))


def _build(name: str, function: Function, latent: Latent, *, named: bool) -> Family:
    try:
        tabulated = tabulate(partial(_through, function, latent, 1))
        table = Table(rearrange(tabulated.cells), finite_variance=tabulated.finite_order == 2)
    except UnusableFunction as error:
        raise ValueError(
            f"h(Z) = {name} of a {latent.name} latent {error}; choose another h or latent"
        ) from error
    support = _support(function, latent, table)
    sense = direction(tabulated.cells)
    # A callable is not kept: what it computes later may differ from what was fitted.
    direct = partial(_through, function, latent, sense) if sense and named else None
    inner = (tabulated.levels + tabulated.cells.mass / 3)[1:-1]
    inner = inner[np.linspace(0, len(inner) - 1, _PROBES).astype(np.intp)]
    probes = None if named else latent.quantile(np.r_[inner, _BULK])
    return Family(name, latent.name, table, support, named, direct, probes)
