"""Every constant for one size of mixture, with what it implies for a given width of mode."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from analytic.formulas.divergences import DIVERGENCES
from analytic.latex import aligned, number, words
from analytic.mixtures.barrier import checked_sizes
from analytic.mixtures.centres import (
    distinct_centres,
    enclosing_radius,
    fraction,
    positive,
    spacings,
)
from analytic.mixtures.constants import (
    KINDS,
    TITLES,
    Constants,
    Versions,
    corollary3_constant,
    dimension_failure,
    theorem1_constant,
)
from analytic.mixtures.modes import mode_of
from analytic.mixtures.reporting import finite, short
from analytic.mixtures.traps import Traps, traps_for
from analytic.text import line, table

UNBOUNDED = "it needs modes of bounded support, and Gaussian modes are unbounded"


@dataclass(frozen=True)
class Guarantee:
    """One of the bounds on W₁ descent, at the user's r and scale where they gave them."""

    constants: Constants
    scale: float | None
    failure: Versions | None
    probability: float
    largest_radius: Versions  # a multiple of the scale, if that is not given
    expressions: Versions | None

    def to_dict(self) -> dict[str, Any]:
        def each(versions: Versions | None, form: Any) -> dict[str, Any] | None:
            return versions and dict(zip(KINDS, map(form, versions), strict=True))

        return self.constants.to_dict() | {
            "scale": self.scale,
            "failure_bound": each(self.failure, float),
            "vacuous": each(self.failure, lambda bound: bound >= 1),
            "probability": self.probability,
            "largest_radius": each(self.largest_radius, lambda radius: finite(radius) or None),
            "expressions": each(self.expressions, str),
        }

    def __str__(self) -> str:
        unit = "" if self.scale else "/delta" if self.constants.setting == "fixed" else "/R"
        rows = [{"": kind, "C": short(getattr(self.constants, kind))} for kind in KINDS]
        for index, row in enumerate(rows):
            if self.failure:
                bound = self.failure[index]
                row["failure at most"] = "1 (vacuous)" if bound >= 1 else short(bound)
            wanted = f"largest r{unit} for {100 * self.probability:.10g}% success"
            row[wanted] = short(self.largest_radius[index])
        formulas = zip(KINDS, self.expressions or (), strict=False)
        exact = [line(kind, f"C = {expression}") for kind, expression in formulas]
        return "\n".join([TITLES[self.constants.setting], table(rows), *exact])

    def latex_lines(self) -> Iterator[str]:
        import sympy as sp

        title = TITLES[self.constants.setting].partition(":")[0]
        scale = r"\delta" if self.constants.setting == "fixed" else "R"
        yield rf"{words(title)} &\quad \Pr({words('failure')}) \le C \, r / {scale}"
        for index, kind in enumerate(KINDS):
            sides = [sp.latex(self.expressions[index])] if self.expressions else []
            sides.append(number(short(getattr(self.constants, kind))))
            text = f"C_{{{words(kind)}}} &= {' = '.join(sides)}"
            if self.failure:
                text += rf", \quad \Pr({words('failure')}) \le {number(short(self.failure[index]))}"
            yield text


@dataclass(frozen=True)
class Overview:
    m: int
    n: int
    theorem1_failure: str | None
    guarantees: tuple[Guarantee, ...]
    traps: Traps
    symbolic: bool

    def to_dict(self) -> dict[str, Any]:
        return {
            "m": self.m,
            "n": self.n,
            "mode": self.traps.mode.to_dict(),
            "theorem1": {
                "failed_hypothesis": self.theorem1_failure,
                **{entry.constants.setting: entry.to_dict() for entry in self.guarantees},
            },
            "theorem2": [entry.to_dict() for entry in self.traps.entries],
        }

    def __str__(self) -> str:
        parts = [f"n = {self.n} modes in m = {self.m} dimensions"]
        if self.theorem1_failure:
            parts.append(f"Theorem 1 and Corollary 3 do not apply: {self.theorem1_failure}")
        parts += [*map(str, self.guarantees), str(self.traps)]
        checks = [entry.conditions for entry in self.traps.entries]
        parts += [str(check) for check in checks if self.symbolic or check.f not in DIVERGENCES]
        return "\n\n".join(parts)

    def latex(self) -> str:
        """An `aligned` block, to put inside an equation. It needs only amsmath."""
        lines = [rf"{words('size')} &\quad m = {self.m}, \quad n = {self.n}"]
        if self.theorem1_failure:
            reasons = [] if self.m >= 3 else [r"m \ge 3"]
            reasons += [words("bounded modes")] if UNBOUNDED in self.theorem1_failure else []
            needs = words(" and ").join(reasons)
            lines.append(
                rf"{words('Theorem 1')} &\quad {words('does not apply: it needs ')} {needs}"
            )
        for guarantee in self.guarantees:
            lines += guarantee.latex_lines()
        return aligned([*lines, *self.traps.latex_lines()])

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"


def constants_overview(
    m: int | None = None,
    n: int | None = None,
    *,
    centres: Any = None,
    radius: float | None = None,
    sigma: float | None = None,
    separation: float | None = None,
    ball: float | None = None,
    probability: float = 0.95,
    f: Any = (),
    symbolic: bool = False,
) -> Overview:
    """Theorem 1, Corollary 3, and Theorem 2 for each of `f` (by default the whole catalogue).

    Modes are balls of `radius` or Gaussians of `sigma`; without either, Theorem 2 takes σ = 1.
    `separation` is δ and `ball` is R; `centres` gives those, m and n at once. `symbolic` adds
    formulas, and proofs of the hypotheses on f.
    """
    if centres is not None:
        if n is not None or separation is not None:
            raise ValueError("the centres fix n and the separation; leave those out")
        targets = distinct_centres(centres, "centres")
        m, n = checked_sizes(targets.shape[1], len(targets))
        separation, ball = float(spacings(targets).min()), enclosing_radius(targets, ball)
    elif m is None or n is None:
        raise ValueError("give the dimension m and the number of modes n, or else the centres")
    m, n = checked_sizes(m, n)
    mode = mode_of(1.0 if radius is None and sigma is None else sigma, radius)
    separation = None if separation is None else positive(separation, "separation")
    ball = None if ball is None else positive(ball, "ball")
    if separation and ball and separation > 2 * ball * (1 + 1e-12):
        raise ValueError(f"centres {separation:g} apart do not fit in a ball of radius {ball:g}")
    probability = fraction(probability, "probability")

    def guarantee(constants: Constants, scale: float | None) -> Guarantee:
        failure = constants.failure_bound(radius, scale) if radius and scale else None
        largest = constants.largest_radius(probability, scale or 1.0)
        expressions = constants.expressions(general=True) if symbolic else None
        return Guarantee(constants, scale, failure, probability, largest, expressions)

    failure, guarantees = theorem1_failure(m, bounded=sigma is None), []
    if failure is None:
        guarantees = [
            guarantee(theorem1_constant(m, n), separation),
            guarantee(theorem1_constant(m, n, centres="random"), ball),
            guarantee(corollary3_constant(m, n), ball),
        ]
    traps = traps_for(f, m, n, mode, separation, symbolic=symbolic)
    return Overview(m, n, failure, tuple(guarantees), traps, symbolic)


def theorem1_failure(m: int, *, bounded: bool) -> str | None:
    return "; ".join(filter(None, [dimension_failure(m), None if bounded else UNBOUNDED])) or None
