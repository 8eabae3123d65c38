"""The generator family θ1 + θ2·h(Z), held as the law of h(Z)."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from analytic.arrays import Floats, chunks
from analytic.formulas.activations import parse_activation
from analytic.formulas.numeric import NUMPY
from analytic.laws.latent import Latent, resolve_latent
from analytic.laws.rearrange import direction, rearrange
from analytic.laws.table import Table
from analytic.laws.tabulate import UnusableFunction, tabulate

_REMEMBERED = 32
_PROBES = 192
# Further out than this a table is accurate in probability, but less so in value.
_FAR_TAIL = 1e-9

Function = Callable[[Floats], Any]


@dataclass(frozen=True, eq=False)
class Family:
    h: str
    latent: str
    table: Table
    support: tuple[float, float]
    named: bool  # whether the two names alone rebuild it
    # h(Q_Z) where that is the quantile function, which is so for monotone h only.
    direct: Callable[[Floats], Floats] | None = field(default=None, repr=False)
    # Values of z, spread as the table's cells are, that tell whether a callable has changed.
    probes: Floats | None = field(default=None, repr=False)

    def require_moment(self, q: int) -> None:
        if q == 2 and self.table.variance == np.inf:
            raise ValueError(
                f"h(Z) = {self.h} of a {self.latent} latent has no finite second moment (or none "
                "that floating point can reach), so every W2 is infinite; use q=1 or another h"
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

    if isinstance(expression, sympy.Lambda):
        expression = expression.expr
    variables = sorted(expression.free_symbols, key=str)
    if len(variables) > 1:
        raise ValueError(f"h has the symbols {variables}; substitute numbers for all but one")
    function = sympy.lambdify(variables or [sympy.Dummy()], expression, "scipy", dummify=True)
    return _build(str(expression), function, latent, named=False)


_callables: OrderedDict[Hashable, tuple[Family, bytes]] = OrderedDict()
_callables_lock = threading.Lock()


def _from_callable(function: Function, latent: Latent) -> Family:
    """A callable may read state that changes, so its family is reused only if its values recur."""
    key = (id(getattr(function, "__code__", function)), latent)
    family, values = _callables.get(key, (None, b""))
    if family is None or _probe(function, family) != values:
        name = getattr(function, "__name__", type(function).__name__)
        family = _build(name, function, latent, named=False)
        entry = family, _probe(function, family)
        with _callables_lock:
            _callables[key] = entry
            if len(_callables) > _REMEMBERED:
                _callables.popitem(last=False)
    return family


def _probe(function: Function, family: Family) -> bytes:
    assert family.probes is not None
    return _apply(function, family.probes.copy()).tobytes()


def _apply(function: Function, z: Floats) -> Floats:
    if str(getattr(function, "__module__", "")).partition(".")[0] == "torch":
        function = partial(_on_tensor, function)
    try:
        with np.errstate(all="ignore"):
            values = np.asarray(function(z))
    except (TypeError, ValueError, NameError, RuntimeError) as error:
        raise TypeError(
            f"h failed on a NumPy array ({error}); it must be vectorised, as np.tanh is"
        ) from error
    if values.dtype.kind not in "biuf" or values.shape not in ((), z.shape):
        raise TypeError(
            f"h must return one real number for each z; it gave {values.dtype} of shape "
            f"{values.shape} for shape {z.shape}"
        )
    return values.astype(np.float64, copy=False) if values.ndim else np.full(z.shape, values, float)


def _on_tensor(function: Function, z: Floats) -> Any:
    # PyTorch is loaded already, since the caller has passed one of its functions.
    return function(sys.modules["torch"].from_numpy(z)).detach()


def _through(function: Function, latent: Latent, sense: int, levels: Floats) -> Floats:
    return _apply(function, latent.quantile(sense * levels))


def _build(name: str, function: Function, latent: Latent, *, named: bool) -> Family:
    try:
        tabulated = tabulate(partial(_through, function, latent, 1))
        table = Table(rearrange(tabulated.cells), finite_variance=tabulated.finite_order == 2)
    except UnusableFunction as error:
        raise ValueError(
            f"h(Z) = {name} of a {latent.name} latent {error}; choose another h or latent"
        ) from error
    ends = np.r_[table.cells.start[0], table.cells.end[-1]]
    ends = np.r_[ends, _through(function, latent, 1, np.array([0.0, -0.0]))]
    support = float(np.nanmin(ends)), float(np.nanmax(ends))
    sense = direction(tabulated.cells)
    # A callable is not kept: what it computes later may differ from what was fitted.
    direct = partial(_through, function, latent, sense) if sense and named else None
    inner = (tabulated.levels + tabulated.cells.mass / 3)[1:-1]
    probes = latent.quantile(inner[np.linspace(0, len(inner) - 1, _PROBES).astype(np.intp)])
    return Family(name, latent.name, table, support, named, direct, probes)
