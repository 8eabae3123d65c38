"""The constants of Theorem 1 and Corollary 3: as printed, corrected, and sharp.

Each is written once, for either mpmath or SymPy. Neither overflows.
"""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import mpmath

from analytic.mixtures.barrier import checked_sizes
from analytic.mixtures.centres import fraction, positive
from analytic.mixtures.divergence import MP
from analytic.mixtures.reporting import finite, short
from analytic.text import line

KINDS = ("printed", "corrected", "sharp")
TITLES = {
    "fixed": "Theorem 1, fixed centres: failure probability <= C r/delta",
    "random": "Theorem 1, random centres: failure probability <= C r/R",
    "collapsed": "Corollary 3, partly collapsed starts: failure probability <= C r/R",
}
# Corollary 3's union is largest for at most this many random centres; see docs/theorems.md.
_WORST_RANDOM = 4
_MAX_COLLAPSED = 20_000


class Versions(NamedTuple):
    printed: Any
    corrected: Any
    sharp: Any


@dataclass(frozen=True)
class Constants:
    """Each version is a float, or an mpmath number if it is beyond the range of one."""

    setting: str  # a key of TITLES
    m: int
    n: int
    printed: Any
    corrected: Any
    sharp: Any
    log: Versions = field(repr=False)  # natural logarithms, always floats

    def expressions(self, *, general: bool = False) -> Versions:
        """Exact SymPy numbers, or with `general`, expressions in the symbols m and n."""
        import sympy as sp

        m, n = sp.symbols("m n", integer=True, positive=True)
        if not general:
            m, n = sp.Integer(self.m), sp.Integer(self.n)
        return _versions(sp, self.setting, m, n)

    def failure_bound(self, radius: float, scale: float) -> Versions:
        """min(1, C·radius/scale), where 1 says nothing. The scale is δ if fixed, or else R."""
        ratio = MP.mpf(positive(radius, "radius")) / positive(scale, "scale")
        return Versions(*(float(min(1, getattr(self, kind) * ratio)) for kind in KINDS))

    def largest_radius(self, probability: float, scale: float = 1.0) -> Versions:
        """The widest modes for which success is at least this probable."""
        allowed = MP.mpf(1 - fraction(probability, "probability")) * positive(scale, "scale")
        return Versions(*(_plain(allowed / getattr(self, kind)) for kind in KINDS))

    def to_dict(self) -> dict[str, Any]:
        values = {kind: finite(getattr(self, kind)) for kind in KINDS}
        sizes = {"setting": self.setting, "m": self.m, "n": self.n}
        return {**sizes, **values, "log": self.log._asdict()}

    def __str__(self) -> str:
        rows = [line(kind, short(getattr(self, kind))) for kind in KINDS]
        return "\n".join([f"{TITLES[self.setting]}, m = {self.m}, n = {self.n}", *rows])


def theorem1_constant(m: int, n: int, *, centres: str = "fixed") -> Constants:
    """C such that W₁ descent from a random start fails with probability at most C·r/δ.

    With `centres="random"` the targets are uniform on the ball too, and the bound is C·r/R.

    Example:
        >>> theorem1_constant(3, 2).sharp
        96.0
    """
    if centres not in ("fixed", "random"):
        raise ValueError(f"centres must be 'fixed' or 'random', not {centres!r}")
    return _constants(centres, m, n)


def corollary3_constant(m: int, n: int) -> Constants:
    """C such that, except with probability C·r/R, no start with at most two centres on a mode
    is trapped under W₁.
    """
    return _constants("collapsed", m, n)


def dimension_failure(m: int) -> str | None:
    return None if m >= 3 else f"it needs dimension m >= 3, and m is {m}"


def density_bound(lib: Any, m: Any) -> Any:
    """δ times the greatest density of |ν − μ₁| − |ν − μ₂| is at most this, for uniform ν."""
    return 8 * m * lib.gamma(m / 2) / (3 * lib.sqrt(lib.pi) * lib.gamma((m - 1) / 2))


def _mean_inverse_distance(lib: Any, m: Any) -> Any:
    """E[1/|μ₁ − μ₂|] for two uniform points of the unit ball."""
    above = lib.gamma(m / 2) * lib.gamma(m / 2 + 1)
    return m * 2 ** (m - 1) * above / ((m - 1) * lib.sqrt(lib.pi) * lib.gamma((2 * m + 1) / 2))


def _versions(lib: Any, setting: str, m: Any, n: Any) -> Versions:
    printed = 6 * 2 ** (2 * m - 1) * lib.sqrt(m) * lib.factorial(n) ** 2
    unit = 3 * density_bound(lib, m)
    if setting == "fixed":
        return Versions(printed, n * printed, unit * n**3 * (n - 1))
    averaged = printed * n**2 * m / (2 * (m - 1))
    unit *= _mean_inverse_distance(lib, m)
    if setting == "random":
        return Versions(averaged, n * averaged, unit * n**3 * (n - 1))
    return Versions(n**n * printed, n**n * n * averaged, 2 * unit * _worst_union(lib, n) / 3)


def _worst_union(lib: Any, n: Any) -> Any:
    """The sum of k³(k − 1) over the ways to leave k modes empty and to double d of the others."""
    randoms = range(_WORST_RANDOM + 1)
    if getattr(n, "is_Symbol", False):
        d = lib.Symbol("d", integer=True, nonnegative=True)
        terms = [
            lib.binomial(n, j + d) * lib.binomial(n - j - d, d) * (j + d) ** 3 * (j + d - 1)
            for j in randoms
        ]
        sums = [lib.Sum(term, (d, 0, lib.floor((n - j) / 2))) for j, term in enumerate(terms)]
        return lib.Max(*sums, evaluate=False)
    return max(_union(int(n), j) for j in randoms)


def _union(n: int, random: int) -> int:
    total, ways = 0, math.comb(n, random)
    for doubled in range((n - random) // 2 + 1):
        empty, single = random + doubled, n - random - 2 * doubled
        total += ways * empty**3 * (empty - 1)
        ways = ways * single * (single - 1) // ((empty + 1) * (doubled + 1))
    return total


def _constants(setting: str, m: Any, n: Any) -> Constants:
    m, n = checked_sizes(m, n)
    if failure := dimension_failure(m):
        raise ValueError(
            f"Theorem 1 does not apply: {failure}. A start can be certified in any dimension"
        )
    if setting == "collapsed" and n > _MAX_COLLAPSED:
        raise ValueError(f"n is {n}; the limit for Corollary 3 is {_MAX_COLLAPSED:,}")
    values = _versions(MP, setting, MP.mpf(m), MP.mpf(n))
    printed, corrected, sharp = map(_plain, values)
    logs = Versions(*(float(MP.log(value)) for value in values))
    return Constants(setting, m, n, printed, corrected, sharp, logs)


def _plain(value: Any) -> Any:
    return float(value) if 2.3e-308 < float(value) < math.inf else mpmath.mpf(value)
