"""Theorem 2 across several divergences: each one's separation, or the hypothesis that fails."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from analytic.formulas.divergences import DIVERGENCES
from analytic.latex import number, words
from analytic.mixtures.barrier import Separation, conditions_of, separation_for
from analytic.mixtures.conditions import Conditions
from analytic.mixtures.divergence import divergence_of
from analytic.mixtures.modes import Mode
from analytic.mixtures.reporting import short
from analytic.text import printable, table


@dataclass(frozen=True)
class Trap:
    conditions: Conditions
    constant: Separation | None
    trapped: bool | None  # at the user's separation; False means not proved

    def to_dict(self) -> dict[str, Any]:
        return {
            **(self.constant.to_dict() if self.constant else {"f": self.conditions.f}),
            "failed_hypothesis": self.conditions.failure,
            "trapped": self.trapped,
            "conditions": self.conditions.to_dict(),
        }


@dataclass(frozen=True)
class Traps:
    mode: Mode
    separation: float | None
    entries: tuple[Trap, ...]

    def __str__(self) -> str:
        rows, refused = [], []
        for entry in self.entries:
            if entry.constant is None:
                name, failure = printable(entry.conditions.f), entry.conditions.failure
                refused.append(f"Does not apply to {name}: {failure}")
                continue
            found = entry.constant
            numbers = {"C, exact tail": found.separation, "C, Chebyshev": found.chebyshev}
            row = {"f": found.f, "kappa": short(found.kappa)} | {
                title: short(value) for title, value in numbers.items()
            }
            if self.separation:
                row[f"delta = {self.separation:.6g}"] = "trapped" if entry.trapped else "unknown"
            rows.append(row)
        title = f"Theorem 2: a collapsed start is trapped if delta > C (modes {self.mode})"
        return "\n".join([title, *([table(rows)] if rows else []), *refused])

    def latex_lines(self) -> Iterator[str]:
        trapped = words("a collapsed start is trapped if ")
        width = r"\sigma" if "sigma" in self.mode.to_dict() else "r"
        width += f" = {number(short(self.mode.width))}"
        yield rf"{words('Theorem 2')} &\quad {trapped} \delta > C, \quad {width}"
        for entry in self.entries:
            name, found = words(entry.conditions.f), entry.constant
            if found is None:
                yield rf"{name} &\quad {words('does not meet the hypotheses')}"
                continue
            values = {r"\kappa": found.kappa, "C": found.separation}
            values[f"C_{{{words('Chebyshev')}}}"] = found.chebyshev
            parts = (f"{symbol} = {number(short(value))}" for symbol, value in values.items())
            yield rf"{name} &\quad " + r", \quad ".join(parts)


def traps_for(
    f: Any, m: int, n: int, mode: Mode, separation: float | None, *, symbolic: bool = False
) -> Traps:
    entries = []
    for divergence in map(divergence_of, [f] if isinstance(f, str) else f or DIVERGENCES):
        conditions = conditions_of(divergence, symbolic=symbolic)
        conditions.require_divergence()
        constant = separation_for(divergence, m, n, mode) if conditions.theorem_applies else None
        trapped = separation > constant.separation if separation and constant else None
        entries.append(Trap(conditions, constant, trapped))
    return Traps(mode, separation, tuple(entries))
