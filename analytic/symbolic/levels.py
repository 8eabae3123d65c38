"""The distribution function Ψ of h(Z) for any h, by measuring its sublevel sets."""

from bisect import bisect_left
from functools import lru_cache
from itertools import pairwise
from typing import Any

import sympy as sp

from analytic.symbolic import normal
from analytic.symbolic.pieces import Piece, Run, monotone_runs, smooth_pieces
from analytic.symbolic.precise import compiled
from analytic.symbolic.reals import Context, Real
from analytic.symbolic.roots import GRID, REACH, solve
from analytic.symbolic.special import z

PANEL_EDGES = (-20, -10, -4, 0, 4, 10, 20)


class Psi(sp.Function):  # type: ignore[misc]
    """Psi(t, h) is P(h(Z) ≤ t), with h a Lambda."""

    is_real = True
    forms = ("Psi({})", r"\Psi\left({}\right)")

    def _eval_evalf(self, prec: int) -> None:
        """Only an integral over t evaluates it."""

    def _sympystr(self, printer: Any) -> str:
        return self.forms[0].format(self.args[0])

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        call = self.forms[1].format(printer._print(self.args[0]))
        return call if exp is None else f"{call}^{{{exp}}}"


class PsiAbove(Psi):
    """1 − Psi, measured directly so that the upper tail keeps its digits."""

    forms = ("(1 - Psi({}))", r"\left(1 - \Psi\left({}\right)\right)")


class _Branch:
    """The inverse of h on one monotone run."""

    def __init__(self, ctx: Context, run: Run) -> None:
        self.ctx, self.low, self.high = ctx, run.low, run.high
        self.h = compiled(ctx, run.formula, z)
        self.mass = self._mass(run.low, run.high)
        # Points crowd towards the ends, where h may turn and the secants need a tight bracket.
        self.has_pole = not (ctx.isfinite(self.h(run.low)) and ctx.isfinite(self.h(run.high)))
        depth = ctx.prec // 3 - 3 if self.has_pole else ctx.prec // 6
        gaps = [(run.high - run.low) / 8**k for k in range(1, depth)]
        points = [run.low, run.high, *(ctx.mpf(x) for x in GRID[::10] if run.low < x < run.high)]
        points += [run.low + gap for gap in gaps] + [run.high - gap for gap in gaps]
        table = [(value, x) for x in sorted(points) if ctx.isfinite(value := self.h(x))]
        self.rising = table[0][0] <= table[-1][0]
        self.table = table if self.rising else table[::-1]
        self.ends = self.table[0][0], self.table[-1][0]

    def _mass(self, a: Real, b: Real) -> Real:
        a, b = (-b, -a) if a > 0 else (a, b)  # Φ has most digits below zero
        return normal.cdf(self.ctx, b) - normal.cdf(self.ctx, a)

    def cuts(self) -> list[Real]:
        """The values at its ends, and some between if it is a tail that grows for long."""
        inner = [self.h(self.ctx.mpf(x)) for x in PANEL_EDGES if self.low + 2 < x < self.high - 2]
        far, near = self.ends[:: -1 if (self.high > -self.low) == self.rising else 1]
        return [far, near, *(t for t in inner if 4 * abs(far - t) > abs(t - near))]

    def masses(self, t: Real) -> tuple[Real, Real]:
        """The run's probability with h ≤ t, and with h > t."""
        if not self.ends[0] < t < self.ends[1]:
            return (self.mass, 0) if t >= self.ends[1] else (0, self.mass)
        index = bisect_left(self.table, t, key=lambda row: row[0])
        (a, fa), (b, fb) = sorted((x, value - t) for value, x in self.table[index - 1 : index + 1])
        root = solve(self.ctx, lambda x: self._miss(x, t), a, b, fa, fb)
        self.table.insert(index, (t, root))
        left, right = abs(self._mass(self.low, root)), abs(self._mass(root, self.high))
        return (left, right) if self.rising else (right, left)

    def _miss(self, x: Real, t: Real) -> Real:
        miss = self.h(x) - t
        return miss if abs(miss) > 4 * self.ctx.eps * abs(t) else 0


class Levels:
    def __init__(self, ctx: Context, h: sp.Expr) -> None:
        runs = monotone_runs(ctx, smooth_pieces(ctx, Piece(-sp.oo, sp.oo, h)))
        self.ctx = ctx
        self.branches = sorted((_Branch(ctx, run) for run in runs), key=lambda b: -b.mass)
        self.masses = lru_cache(maxsize=1)(self._masses)
        # The probability of the z at which h is not followed.
        has_pole = any(branch.has_pole for branch in self.branches)
        self.unseen = 1e6 * ctx.eps if has_pole else ctx.ncdf(-REACH)

    def _masses(self, t: Real) -> tuple[Real, Real]:
        """P(h(Z) ≤ t) and P(h(Z) > t)."""
        below = above = self.ctx.zero
        for branch in self.branches:
            if branch.mass < self.ctx.eps * min(below, above):
                break
            more_below, more_above = branch.masses(t)
            below, above = below + more_below, above + more_above
        return below / (below + above), above / (below + above)

    def breaks(self, probabilities: list[Real]) -> list[Real]:
        """The range of h, cut where Ψ is not smooth and where it crosses each probability."""
        values = {
            t for branch in self.branches if branch.mass > self.ctx.eps for t in branch.cuts()
        }
        everything = [end for branch in self.branches for end in branch.ends]
        edges = sorted({*values, min(everything), max(everything)})
        crossings = (self._crossing(p, *band) for p in probabilities for band in pairwise(edges))
        return sorted(edges + [t for t in crossings if t is not None])

    def _crossing(self, p: Real, low: Real, high: Real) -> Real | None:
        def miss(t: Real) -> Real:
            return self.masses(t)[0] - p

        gap = 8 * self.ctx.eps * (abs(low) + abs(high))  # steps over an atom at either end
        ends = low + gap, high - gap
        misses = [miss(t) for t in ends]
        return solve(self.ctx, miss, *ends, *misses) if misses[0] < 0 < misses[1] else None
