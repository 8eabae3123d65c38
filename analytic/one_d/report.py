"""A fit as text."""

import math
from typing import TYPE_CHECKING

from analytic.text import line, printable

if TYPE_CHECKING:
    from analytic.one_d.fit import Fit

_CASE_MEANINGS = {"I": "theta2 >= 0", "II": "theta2 <= 0"}
_MOST_ROWS = 40


def describe(fit: "Fit") -> str:
    lines = [
        line(
            "generator",
            f"theta1 + theta2 * h(Z), h = {printable(fit.h)}, Z ~ {printable(fit.latent)}",
        )
    ]
    return "\n".join(lines + (_one(fit) if fit.axis is None else _many(fit)))


def _one(fit: "Fit") -> list[str]:
    fixed_theta1 = "" if fit.constraints.theta1 is None else " (fixed)"
    fixed_sign = ", as required" if len(fit.constraints.signs) == 1 else ""
    lines = [
        line("theta1", _location(fit.theta1, abs(fit.theta2)) + fixed_theta1),
        line("theta2", f"{fit.theta2:.10g}"),
        line("case", f"{fit.case} ({_CASE_MEANINGS[fit.case]}{fixed_sign})"),
        line(f"distance W{fit.q}", f"{fit.distance:.10g}"),
        line("variance explained", _share(fit.variance_explained)),
    ]
    if fit.residuals:
        lines.append(line("sign residuals", "{:.1e}, {:.1e}".format(*fit.residuals)))
    if not fit.unique:
        lines.append(line("not unique", "another (theta1, theta2) is just as close to the data"))
    return lines


def _many(fit: "Fit") -> list[str]:
    row = "{:>6}  {:>17}  {:>17}  {:>4}  {:>17}  {:>9}  {}".format
    lines = [row("sample", "theta1", "theta2", "case", f"distance W{fit.q}", "explained", "unique")]
    count = len(fit.theta1)
    shares = [None] * count if fit.variance_explained is None else fit.variance_explained
    for i in range(min(count, _MOST_ROWS)):
        theta = _location(fit.theta1[i], abs(fit.theta2[i])), f"{fit.theta2[i]:.10g}"
        distance, unique = f"{fit.distance[i]:.10g}", "yes" if fit.unique[i] else "no"
        lines.append(row(i, *theta, fit.case[i], distance, _share(shares[i]), unique))
    return lines + [f"... and {count - _MOST_ROWS} more"] * (count > _MOST_ROWS)


def _location(value: float, scale: float) -> str:
    """Enough digits that a large offset does not hide where the generator sits."""
    hidden = math.log10(abs(value) / scale) - 3 if scale and abs(value) > 1e3 * scale else 0
    return f"{value:.{min(10 + math.ceil(hidden), 16) if scale else 16}g}"


def _share(share: float | None) -> str:
    return "undefined" if share is None else f"{share:.2%}"
