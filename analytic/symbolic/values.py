"""From exact expressions to numbers."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import sympy as sp

from analytic.formulas.symbolic import checked, exact
from analytic.latex import Phrase
from analytic.symbolic.special import as_latex
from analytic.symbolic.system import Root
from analytic.symbolic.variables import MAX_SHAPE, require_positive

_MAX_DIGITS = 1000


def checked_digits(digits: Any) -> None:
    if not isinstance(digits, Integral) or not 1 <= int(digits) <= _MAX_DIGITS:
        raise ValueError(f"digits must be a whole number, 1 to {_MAX_DIGITS}, not {digits!r}")


def with_parameters(
    formulas: sp.Tuple,
    given: Mapping[Any, Any] | None,
    law: Phrase | None,
    positive: Iterable[sp.Expr],
) -> tuple[dict[sp.Symbol, sp.Expr], Phrase | None]:
    """The exact value of each symbol in the formulas, and the law's name with those values."""
    values = _parameter_values(formulas, given or {})
    require_positive(law.text if law else "the data", (x.xreplace(values) for x in positive))
    if law and values:
        text = ", ".join(f"{name} = {value}" for name, value in values.items())
        latex = r",\ ".join(f"{as_latex(name)} = {as_latex(x)}" for name, x in values.items())
        law = Phrase(f"{law.text} at {text}", rf"{law.latex} \text{{ at }} {latex}")
    return values, law


def _parameter_values(formulas: sp.Tuple, given: Mapping[Any, Any]) -> dict[sp.Symbol, sp.Expr]:
    by_name = {str(name): value for name, value in given.items()}
    ordered = sorted(formulas.free_symbols, key=str)
    if missing := [str(symbol) for symbol in ordered if str(symbol) not in by_name]:
        raise ValueError(
            f"the result has no numerical value until {', '.join(missing)} "
            f"{'has one' if len(missing) == 1 else 'have values'}; give data with numbers as its "
            f"parameters, or call evalf(digits, subs={{'{missing[0]}': ...}})"
        )
    values = {}
    for symbol in ordered:
        value = by_name[str(symbol)]
        if not isinstance(value, Real | sp.Expr) or getattr(value, "free_symbols", None):
            raise TypeError(f"the value of {symbol} must be a real number, not {value!r}")
        values[symbol] = checked(exact(sp.S(value)))
        if symbol.is_positive and not values[symbol].is_positive:
            raise ValueError(f"{symbol} must be positive, not {value}")
    if any(abs(call.args[0].xreplace(values)) > 2 * MAX_SHAPE for call in formulas.atoms(sp.gamma)):
        raise ValueError(f"a shape parameter is beyond {MAX_SHAPE}; use solve1d")
    return values


def evaluated(expression: sp.Expr, digits: int) -> sp.Float:
    """The number, or 0 if its terms still cancel with many more digits."""
    spare = 40 if expression.has(sp.Integral, Root) else 2000
    value = expression.evalf(digits + 3, maxn=digits + spare)
    if not value.is_Number or not value.is_finite:
        raise ValueError("the result is not a finite real number; check the data's parameters")
    return sp.Float(value if value.is_comparable else 0, digits)


def sign_of(lead: sp.Expr) -> int | None:
    """The sign of an expression, or None if it has parameters."""
    if lead.free_symbols:
        return None
    return int(sp.sign(evaluated(lead, 3)))
