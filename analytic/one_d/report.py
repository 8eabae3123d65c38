"""A fit as text."""

import math
from typing import TYPE_CHECKING

from analytic.one_d.problem import Optimum
from analytic.text import line, printable, table

if TYPE_CHECKING:
    from analytic.one_d.fit import Fit

_CASE_MEANINGS = {"I": "theta2 >= 0", "II": "theta2 <= 0"}
_MOST_ROWS = 40
_FINDINGS = {
    "at_bound": ("at a bound", "one of yours, or the edge of where h is defined"),
    "at_infinity": ("at infinity", "the optimum is a limit, and these values are close to it"),
    "redundant": ("redundant", "the other parameters do the same"),
}


def describe(fit: "Fit") -> str:
    lines = [generator(fit.h, fit.latent)]
    if fit.axis is None:
        return "\n".join(lines + _details(fit))
    optima = fit.optima()
    rows = [{"sample": str(i)} | cells(one, fit.q) for i, one in enumerate(optima[:_MOST_ROWS])]
    more = len(optima) - len(rows)
    return "\n".join([*lines, table(rows), *[f"... and {more} more"] * bool(more)])


def generator(h: str | None, latent: str) -> str:
    named = f", h = {printable(h)}" if h else ""
    return line("generator", f"theta1 + theta2 * h(Z){named}, Z ~ {printable(latent)}")


def cells(optimum: Optimum, q: int, digits: int = 6) -> dict[str, str]:
    """One row of a table of fits."""
    share = optimum.variance_explained
    return {
        "theta1": _location(optimum.theta1, abs(optimum.theta2), digits),
        "theta2": f"{optimum.theta2:.{digits}g}",
        "case": optimum.case,
        f"distance W{q}": f"{optimum.distance:.{digits}g}",
        "variance explained": "undefined" if share is None else f"{share:.2%}",
        "unique": "yes" if optimum.unique else "no",
    }


def free_cells(fit: "Fit", adjusted: float) -> dict[str, str]:
    """What a table of fits adds to each row if any h has free parameters."""
    parts = [f"{name} = {value:.6g}" for name, value in fit.parameters.items()]
    for field, (label, _) in _FINDINGS.items():
        parts += [f"{name} {label}" for name in getattr(fit, field)]
    return {"adjusted": f"{adjusted:.6g}", "parameters": ", ".join(parts) or "-"}


def interval(low: float, high: float, error: float) -> str:
    ends = (_location(end, high - low, 5) for end in (low, high))
    return "{} to {}".format(*ends) + f" (s.e. {error:.3g})"


def _details(fit: "Fit") -> list[str]:
    rows = cells(fit.optima()[0], fit.q, digits=10)
    del rows["unique"]
    outer = {name: rows.pop(name) for name in ("theta1", "theta2")}
    rows = outer | {name: f"{value:.10g}" for name, value in fit.parameters.items()} | rows
    if fit.constraints.theta1 is not None:
        rows["theta1"] += " (fixed)"
    required = ", as required" if len(fit.constraints.signs) == 1 else ""
    rows["case"] += f" ({_CASE_MEANINGS[fit.case]}{required})"
    if fit.residuals:
        rows["sign residuals"] = "{:.1e}, {:.1e}".format(*fit.residuals)
    if fit.free:
        rows["fitted h"] = printable(fit.formula)
    for field, (label, meaning) in _FINDINGS.items():
        if names := getattr(fit, field):
            rows[label] = f"{', '.join(names)}: {meaning}"
    if not fit.unique:
        varied = ", ".join(["theta1", "theta2", *fit.parameters])
        rows["not unique"] = f"another ({varied}) is just as close to the data"
    return [line(label, text) for label, text in rows.items()]


def _location(value: float, scale: float, digits: int) -> str:
    """Enough digits that a large offset does not hide where the generator sits."""
    hidden = math.log10(abs(value) / scale) - 1 if scale and abs(value) > 100 * scale else 0
    return f"{value:.{min(digits + math.ceil(hidden), 16) if scale else 16}g}"
