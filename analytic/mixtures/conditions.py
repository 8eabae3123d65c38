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
    "strongly_convex": "f is strongly convex on (0, s] for some s > 1",
}
_THEOREM = ("zero_at_one", "convex", "strictly_convex", "finite_slope")


@dataclass(frozen=True)
class Condition:
    holds: bool
    detail: str = ""
    symbolic: bool = False  # settled by SymPy, and not only at a few hundred points


@dataclass(frozen=True)
class Conditions:
    """The first two make f a divergence, and Theorem 2 needs the first four.

    The last two are the paper's Conditions I and II for a strongly mode-seeking divergence.
    """

    f: str
    zero_at_one: Condition
    convex: Condition
    strictly_convex: Condition
    finite_slope: Condition
    strongly_convex: Condition
    precise_slope: Any = field(repr=False)

    @property
    def slope(self) -> float:
        """The limit of f(t)/t."""
        return float(self.precise_slope)

    @property
    def theorem_applies(self) -> bool:
        return self.failure is None

    @property
    def strongly_mode_seeking(self) -> bool:
        return self.theorem_applies and self.strongly_convex.holds

    @property
    def failure(self) -> str | None:
        """The first hypothesis that fails, in words."""
        for name in _THEOREM:
            if not (condition := getattr(self, name)).holds:
                return f"it needs that {_STATEMENTS[name]}, but {condition.detail}"
        return None

    def require_divergence(self) -> None:
        if not (self.zero_at_one.holds and self.convex.holds):
            raise ValueError(f"{self.f!r} does not define an f-divergence: {self.failure}")

    def require_theorem(self) -> None:
        self.require_divergence()
        if not self.theorem_applies:
            raise ValueError(
                f"Theorem 2 does not apply to {self.f!r}: {self.failure}. "
                "It does apply to js, reverse-kl, hellinger and neyman"
            )

    def to_dict(self) -> dict[str, Any]:
        return {
            "f": self.f,
            "theorem_applies": self.theorem_applies,
            "strongly_mode_seeking": self.strongly_mode_seeking,
            "slope": finite(self.slope),
            **{name: asdict(getattr(self, name)) for name in _STATEMENTS},
        }

    def __str__(self) -> str:
        seeking = "strongly" if self.strongly_mode_seeking else "not strongly"
        lines = [line("f", f"{printable(self.f)} ({seeking} mode-seeking)")]
        for name, statement in _STATEMENTS.items():
            condition = getattr(self, name)
            how = "symbolically" if condition.symbolic else "numerically"
            label = f"{'holds' if condition.holds else 'fails'} {how}"
            lines.append(line(label, ": ".join(filter(None, [statement, condition.detail]))))
        return "\n".join(lines)


@lru_cache
def screen(f: Divergence) -> Conditions:
    """Check the hypotheses on a grid from 1e-12 to 1e12."""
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
        _unless(_flat_points(f, sorted(below)[:-1]), "its curvature vanishes"),
        f.slope,
    )


def slope_condition(limit: str | None, *, symbolic: bool = False) -> Condition:
    detail = "f(t)/t grows without bound" if limit is None else f"the limit is {limit}"
    return Condition(limit is not None, detail, symbolic)


def _flat_points(f: Divergence, below_one: list[Any]) -> list[Any]:
    """Where f'' is zero, or tends to zero, on (0, 1] and just beyond."""

    def curvature(t: Any) -> Any:
        step = t * 1e-12 if t > 1e-6 else t / 4
        return (f(t - step) - 2 * f(t) + f(t + step)) / step**2

    near, nearer = MP.ldexp(1, -20), MP.ldexp(1, -36)
    ends = [(0, near, nearer), (1, 1 - near, 1 - nearer), (1, 1 + near, 1 + nearer)]
    fading = [end for end, far, close in ends if not curvature(close) > 0.9 * curvature(far)]
    least = 1e-20 * f.scale
    return fading or [t for t in [*below_one[20:], 1 + near] if not curvature(t) > least]


def _unless(witnesses: list[Any], fault: str) -> Condition:
    if not witnesses:
        return Condition(True)
    return Condition(False, f"{fault} near t = {float(witnesses[len(witnesses) // 2]):.3g}")
