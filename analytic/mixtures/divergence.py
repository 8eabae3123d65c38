"""An f-divergence's generator in 60-digit arithmetic, where neither tail overflows or cancels."""

import copyreg
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import mpmath

from analytic.formulas.divergences import parse_divergence
from analytic.formulas.formula import FUNCTIONS, Backend, Formula

MP = mpmath.MPContext()
MP.dps = 60
# mpmath would work for ever on exp(exp(exp(99))), so larger arguments count as infinite.
_HUGE = MP.ldexp(1, 400)
_SETTLED = MP.mpf("1e-30")


def _unpickled(parts: tuple[int, ...]) -> Any:
    return MP.make_mpf(parts)


# A private context's numbers have a class that pickle cannot find by its name.
copyreg.pickle(MP.mpf, lambda number: (_unpickled, (number._mpf_,)))


def _capped(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda x: function(x if abs(x) < _HUGE else MP.sign(x) * MP.inf)


def _power(base: Any, exponent: Any) -> Any:
    if abs(exponent) < 1e6:
        return base**exponent
    return _FUNCTIONS["exp"](exponent * MP.log(base))


_GROWING = ("exp", "expm1", "sin", "cos", "tan", "sinh", "cosh", "tanh", "erf", "erfc")
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _capped(getattr(MP, name)) for name in _GROWING},
    "abs": abs,
    "cbrt": lambda x: MP.sign(x) * MP.cbrt(abs(x)),
    "max": max,
    "min": min,
    "where": lambda condition, a, b: a if condition else b,
}


def _lifted(operation: Callable[..., Any]) -> Callable[..., "_Real"]:
    """Outside its domain an operation gives NaN, as in NumPy, so that `where` can discard it."""

    def apply(*operands: "_Real") -> "_Real":
        try:
            value = operation(*(operand.value for operand in operands))
        except ZeroDivisionError:
            value = MP.nan
        return _Real(MP.nan if isinstance(value, MP.mpc) else value)

    return apply


@dataclass(slots=True)
class _Real:
    value: Any

    __add__ = _lifted(operator.add)
    __sub__ = _lifted(operator.sub)
    __mul__ = _lifted(operator.mul)
    __truediv__ = _lifted(operator.truediv)
    __pow__ = _lifted(_power)
    __neg__ = _lifted(operator.neg)
    __pos__ = _lifted(operator.pos)
    __lt__ = _lifted(operator.lt)
    __le__ = _lifted(operator.le)
    __gt__ = _lifted(operator.gt)
    __ge__ = _lifted(operator.ge)


_PRECISE: Backend = {
    **{name: _lifted(_FUNCTIONS.get(name) or getattr(MP, name)) for name in FUNCTIONS},
    "number": lru_cache(lambda value: _Real(MP.mpf(str(value + 0)))),
    "pi": _Real(+MP.pi),
    "e": _Real(+MP.e),
}


@dataclass(frozen=True, eq=False)
class Divergence:
    name: str
    formula: Formula

    def __call__(self, t: Any) -> Any:
        return MP.mpf(self.formula(_Real(MP.mpf(t)), _PRECISE).value)

    @cached_property
    def slope(self) -> Any:
        """The limit of f(t)/t, as t is squared again and again; infinite if it never settles."""
        t, previous = MP.ldexp(1, 128), MP.nan
        for _ in range(20):
            ratio = self(t) / t
            if MP.isfinite(ratio) and abs(ratio - previous) <= _SETTLED * self.scale:
                return ratio if abs(ratio) > _SETTLED * self.scale else MP.zero
            t, previous = t * t, ratio
        return MP.inf

    @cached_property
    def scale(self) -> Any:
        """A typical size of f, so that tolerances are the same for every multiple of it."""
        return (abs(self(0.25)) + abs(self(0.5))) or abs(self(4))


def divergence_of(f: Any) -> Divergence:
    """The divergence that a name or a formula in t stands for."""
    if not isinstance(f, str):
        raise TypeError(f"f must be a name such as 'js' or a formula in t, not {type(f).__name__}")
    return _parsed(f)


@lru_cache
def _parsed(text: str) -> Divergence:
    return Divergence(*parse_divergence(text))
