"""An unevaluated integral that `float`, `sympy.N` and `evalf` get right."""

import math
import time
from functools import lru_cache
from itertools import pairwise
from typing import Any

import sympy as sp
from mpmath.libmp import NoConvergence, prec_to_dps

from analytic.symbolic.cases import with_piecewise
from analytic.symbolic.levels import PANEL_EDGES, Levels, Psi, PsiAbove
from analytic.symbolic.pieces import Piece, smooth_pieces
from analytic.symbolic.precise import compiled, number
from analytic.symbolic.quadrature import Panel, Unsettled, integrate
from analytic.symbolic.reals import Context, context
from analytic.symbolic.roots import REACH
from analytic.symbolic.special import z

_SECONDS_PER_DIGIT = 0.75
_MAX_DIGITS = 200


class Quadrature(sp.Integral):  # type: ignore[misc]
    """SymPy's own quadrature knows nothing of kinks or tails, and is wrong without warning."""

    def doit(self, **hints: Any) -> "Quadrature":
        """No closed form was found, and SymPy's search for one may never end."""
        return self

    def _eval_is_zero(self) -> None:
        return None

    def _eval_is_extended_real(self) -> bool:
        return True

    def _eval_is_finite(self) -> bool:
        return True

    def _eval_evalf(self, prec: int) -> sp.Float | None:
        if self.free_symbols:
            return None
        best = _best_so_far(self)
        if best["digits"] <= prec_to_dps(prec):
            digits = prec_to_dps(prec) + 12  # SymPy tends to come back for a few more
            # Its assumptions swallow the error and ask again, so a failure is remembered too.
            value = _evaluate(self, digits) if digits < best["failed"] else None
            if value is None:
                best["failed"] = min(best["failed"], digits)
                raise ValueError(
                    "an integral in the result is too rough, too costly or too heavy-tailed to "
                    "work out to the digits needed; ask for fewer, or use solve1d"
                )
            best.update(value=value, digits=digits)
        return sp.Float(best["value"], precision=prec) if best["value"] else sp.S.Zero


@lru_cache(maxsize=1024)
def _best_so_far(integral: Quadrature) -> dict[str, Any]:
    return {"digits": 0, "failed": _MAX_DIGITS}


def _evaluate(integral: Quadrature, digits: int) -> sp.Float | None:
    deadline = time.monotonic() + _SECONDS_PER_DIGIT * digits
    make_panels = _level_panels if integral.has(Psi) else _latent_panels
    target, guard = digits, 8
    while target <= _MAX_DIGITS and guard <= 4 * target + 50:
        ctx = context(target + guard)
        try:
            panels, left_out = make_panels(ctx, integral)
            value, size = integrate(ctx, panels, target, left_out, deadline)
        except Unsettled:
            guard += guard + target
            continue
        except (TimeoutError, NoConvergence):
            break
        if abs(value) * 10 ** (target - digits + 2) >= size:
            return sp.Float(str(value), digits)
        if target > digits:
            return sp.S.Zero  # its parts still cancel with twice the digits
        target += math.ceil(-ctx.log10(abs(value) / size + ctx.mpf(10) ** -digits))
    return None


def _latent_panels(ctx: Context, integral: Quadrature) -> tuple[list[Panel], Any]:
    """The panels of an integral over z, and the size of what lies beyond the reach."""
    variable, *limits = integral.limits[0]
    panels, left_out = [], ctx.zero
    whole = Piece(limits[0], limits[1], with_piecewise(integral.function).xreplace({variable: z}))
    for piece in smooth_pieces(ctx, whole):
        f = compiled(ctx, piece.formula, z)
        ends = number(ctx, piece.low), number(ctx, piece.high)
        low, high = (ctx.mpf(min(max(end, -REACH), REACH)) for end in ends)
        left_out += sum(abs(f(x)) for x in (low, high) if abs(x) == REACH and ctx.isfinite(f(x)))
        edges = [low, *(ctx.mpf(x) for x in PANEL_EDGES if low < x < high), high]
        panels += [Panel(a, b, f) for a, b in pairwise(edges) if a < b]
    return panels, left_out


def _level_panels(ctx: Context, integral: Quadrature) -> tuple[list[Panel], Any]:
    """The same for an integral over the values t of h(Z)."""
    t, h = next(iter(integral.atoms(Psi))).args
    levels = Levels(ctx, with_piecewise(h(z)))
    # With h out of the way, the only cases left are the bands of the data's law.
    name = sp.Dummy()
    integrand = with_piecewise(integral.function.xreplace({h: name}))
    known = {
        Psi(t, name): lambda x: levels.masses(x)[0],
        PsiAbove(t, name): lambda x: levels.masses(x)[1],
    }
    f = compiled(ctx, integrand, t, known)
    switches = [side for test in integrand.atoms(sp.Rel) for side in test.args if side.is_number]
    edges = levels.breaks([number(ctx, p) for p in switches])
    left_out = (edges[-1] - edges[0]) * ctx.sqrt(levels.unseen)  # by Cauchy-Schwarz
    panels = [Panel(a, b, f) for a, b in pairwise(edges) if b - a > 100 * ctx.eps * abs(a)]
    return panels, left_out
