"""An activation as a SymPy expression in z, with its shape and the moments of h(Z)."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import sympy as sp

from analytic.formulas.activations import parse_activation
from analytic.formulas.symbolic import SYMPY, Bounded, bounded, checked, exact
from analytic.laws.family import resolve_family
from analytic.symbolic.algebra import simplified
from analytic.symbolic.cases import with_cases
from analytic.symbolic.gaussian import closed_form
from analytic.symbolic.integral import Quadrature
from analytic.symbolic.pieces import Piece, smooth_pieces
from analytic.symbolic.reals import context
from analytic.symbolic.shape import DIGITS, Shape, find_shape
from analytic.symbolic.special import erfc, phi, with_phi, z


@dataclass(frozen=True)
class Activation:
    name: str
    formula: sp.Expr
    pieces: tuple[Piece, ...]  # smooth, and empty if the cuts between them are not known exactly
    shape: Shape
    mean: sp.Expr
    variance: sp.Expr


def resolve_activation(h: Any) -> Activation:
    if isinstance(h, str):
        name, tree = parse_activation(h)
        # SymPy would write erfc(-x) as 2 - erfc(x), which has no digits left in the lower tail.
        formula = tree(Bounded(z), {**SYMPY, "erfc": bounded(erfc)}).expression
    elif isinstance(h, sp.Expr):
        h = checked(h.expr if isinstance(h, sp.Lambda) else h)
        name, formula = str(h), exact(h).xreplace(dict.fromkeys(h.free_symbols, z))
    else:
        raise TypeError(
            f"h must be a name, a formula in z or a SymPy expression, not {type(h).__name__}; "
            "a callable has no formula to derive with, but solve1d accepts one"
        )
    # The numerical solver knows which h are constant, undefined or too heavy-tailed.
    if resolve_family(h, "normal").table.variance == math.inf:
        raise ValueError(
            f"h(Z) = {name} has no finite second moment (or none that floating point can reach), "
            "so every W2 is infinite; choose another h, or use solve1d for q = 1"
        )
    return _analyse(name, _with_plain_switches(with_phi(formula)))


def _with_plain_switches(formula: sp.Expr) -> sp.Expr:
    return formula.replace(sp.Heaviside, lambda x, *_: (1 + sp.sign(x)) / 2)


@lru_cache(maxsize=64)
def _analyse(name: str, formula: sp.Expr) -> Activation:
    ctx = context(DIGITS)
    pieces = smooth_pieces(ctx, Piece(-sp.oo, sp.oo, formula))
    shape = find_shape(ctx, pieces)
    if formula.has(sp.floor, sp.ceiling) or any(a.high.is_Float for a, _ in pairwise(pieces)):
        pieces = []

    def moment(order: int) -> sp.Expr:
        found = closed_form(Piece(a, b, h**order * phi(z)) for a, b, h in pieces)
        if pieces and found is not None:
            return found
        return Quadrature(with_cases(formula) ** order * phi(z), (z, -sp.oo, sp.oo))

    mean = moment(1) if shape.centre is None else shape.centre
    return Activation(name, formula, tuple(pieces), shape, mean, simplified(moment(2) - mean**2))
