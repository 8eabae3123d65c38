"""Theorem 2's hypotheses on f, and the search for a point at which one fails."""

from dataclasses import asdict, dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Any

from analytic.mixtures.divergence import MP, Divergence
from analytic.mixtures.reporting import finite
from analytic.text import line, printable

_ROUNDING = MP.mpf("1e-45")
_STATEMENTS = {
    "zero_at_one": "f(1) = 0",
    "convex": "f is convex for t > 0",
    "strictly_convex": "f is strictly convex on (0, 1)",
    "finite_slope": "f(t)/t has a finite limit",
}


@dataclass(frozen=True)
class Condition:
    holds: bool
    detail: str = ""
    symbolic: bool = False  # settled by SymPy, and not only at a few hundred points


@dataclass(frozen=True)
class Conditions:
    """The first two make f a divergence. The last two are the paper's mode-seeking conditions."""

    f: str
    zero_at_one: Condition
    convex: Condition
    strictly_convex: Condition
    finite_slope: Condition
    precise_slope: Any = field(repr=False)

    @property
    def slope(self) -> float:
        """The limit of f(t)/t."""
        return float(self.precise_slope)

    @property
    def mode_seeking(self) -> bool:
        """Whether Theorem 2 applies."""
        return self.failure is None

    @property
    def failure(self) -> str | None:
        """The first hypothesis that fails, in words."""
        for name, statement in _STATEMENTS.items():
            if not (condition := getattr(self, name)).holds:
                return f"it needs that {statement}, but {condition.detail}"
        return None

    def require_divergence(self) -> None:
        if not (self.zero_at_one.holds and self.convex.holds):
            raise ValueError(f"{self.f!r} does not define an f-divergence: {self.failure}")

    def require_mode_seeking(self) -> None:
        self.require_divergence()
        if not self.mode_seeking:
            raise ValueError(
                f"Theorem 2 does not apply to {self.f!r}: {self.failure}. "
                "It does apply to js, reverse-kl, hellinger and neyman"
            )

    def to_dict(self) -> dict[str, Any]:
        return {
            "f": self.f,
            "mode_seeking": self.mode_seeking,
            "slope": finite(self.slope),
            **{name: asdict(getattr(self, name)) for name in _STATEMENTS},
        }

    def __str__(self) -> str:
        lines = [line("f", printable(self.f))]
        for name, statement in _STATEMENTS.items():
            condition = getattr(self, name)
            how = "symbolically" if condition.symbolic else "numerically"
            label = f"{'holds' if condition.holds else 'fails'} {how}"
            lines.append(line(label, ": ".join(filter(None, [statement, condition.detail]))))
        return "\n".join(lines)


@lru_cache
def screen(f: Divergence) -> Conditions:
    """Check the hypotheses on a grid from 1e-12 to 1e12. A failure found here is real."""
    below = {MP.ldexp(1, -k) for k in range(1, 41)} | {MP.mpf(k) / 64 for k in range(1, 65)}
    grid = sorted(below | {1 / t for t in below})
    values = [f(t) for t in grid]
    undefined = [t for t, value in zip(grid, values, strict=True) if not MP.isfinite(value)]
    if undefined:
        raise ValueError(
            f"{f.name!r} is not a finite real number at t = {float(undefined[-1]):.6g}; "
            "f must be defined for every t > 0"
        )
    slopes = [(b - a) / (t - s) for (s, a), (t, b) in pairwise(zip(grid, values, strict=True))]
    concave, straight = [], []
    for t, (left, right) in zip(grid[1:], pairwise(slopes), strict=False):
        noise = _ROUNDING * (f.scale + abs(left) + abs(right))
        if right - left < -noise:
            concave.append(t)
        if right - left <= noise and t < 1:
            straight.append(t)
    at_one = f(1)
    return Conditions(
        f.name,
        Condition(True)
        if abs(at_one) <= 1e-14 * f.scale
        else Condition(False, f"f(1) = {float(at_one):.15g}; subtract that from the formula"),
        _unless(concave, "it bends downwards"),
        _unless(straight, "it bends downwards" if concave and concave[0] < 1 else "it is linear"),
        slope_condition(MP.nstr(f.slope, 12) if MP.isfinite(f.slope) else None),
        f.slope,
    )


def slope_condition(limit: str | None, *, symbolic: bool = False) -> Condition:
    detail = "f(t)/t grows without bound" if limit is None else f"the limit is {limit}"
    return Condition(limit is not None, detail, symbolic)


def _unless(witnesses: list[Any], fault: str) -> Condition:
    if not witnesses:
        return Condition(True)
    return Condition(False, f"{fault} near t = {float(witnesses[len(witnesses) // 2]):.3g}")
