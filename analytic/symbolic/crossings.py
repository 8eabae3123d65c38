"""The sign conditions for q = 1 as equations in the points where two quantile functions cross.

With σ the sign of θ1 + θ2·Q_h − Q_X, the conditions are ∫σ = 0 and ∫σ·Q_h = 0, and W₁ is then
−∫σ·Q_X. Each is a sum over the crossings. The numerical solver says how many there are and of what
kind. Everything here is for θ2 > 0 and the data's standard form.
"""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import sympy as sp
from scipy import special

from analytic.arrays import Floats
from analytic.laws.family import Family
from analytic.laws.nodes import graded_nodes, rearranged
from analytic.symbolic.activation import Activation
from analytic.symbolic.algebra import expanded
from analytic.symbolic.cases import with_cases
from analytic.symbolic.gaussian import closed_form
from analytic.symbolic.integral import Quadrature
from analytic.symbolic.laws import Law, u, v
from analytic.symbolic.pieces import Piece, inside, monotone_runs
from analytic.symbolic.precise import compiled
from analytic.symbolic.reals import context
from analytic.symbolic.roots import REACH, solve
from analytic.symbolic.special import Phi, phi, with_phi, z

# Scores this close on either side of a special level tell what happens exactly at it.
_BESIDE = 1e-8
# A tabulated law ends near this score.
_TABULATED = 8.0
_SCANNED_SCORES = 8192


def _student_quantile(nu: float, p: Floats) -> Floats:
    """SciPy's own goes wrong in the far tail."""
    far = -np.sqrt(nu * (1 / special.betaincinv(nu / 2, 0.5, 2 * p) - 1))
    return np.where(p < 1e-9, far, special.stdtrit(nu, p))


_SCIPY = [{"probit": special.ndtri, "Phi": special.ndtr, "stdtrit": _student_quantile}, "scipy"]


class Place(NamedTuple):
    """A level, with the integrals up to it of Q_h and of Q_X."""

    level: sp.Expr
    generated: sp.Expr
    data: sp.Expr


class _Sublevel(NamedTuple):
    """The set on which h is below a value."""

    mass: sp.Expr
    rest: sp.Expr  # 1 − mass, written so that it keeps its digits
    integral: sp.Expr
    heights: list[sp.Expr]  # h at each end of it that is unknown


@dataclass
class Conditions:
    """`zeros` has expressions that vanish. At each meeting (t, x), θ1 + θ2·t = x."""

    law: Law
    h: Activation
    zeros: list[sp.Expr] = field(default_factory=list)
    meetings: list[tuple[sp.Expr, sp.Expr]] = field(default_factory=list)
    guesses: dict[sp.Symbol, float] = field(default_factory=dict)
    cost: sp.Expr = sp.S.Zero

    def __post_init__(self) -> None:
        self._ctx = context(20)
        self._pieces = [*self.h.pieces]
        if self.h.shape.folded:
            self._pieces = [
                p._replace(low=max(p.low, sp.S.Zero)) for p in self._pieces if p.high > 0
            ]
        self._runs = [monotone_runs(self._ctx, [piece]) for piece in self._pieces]
        self._atoms = {float(p.formula): p.formula for p in self._pieces if not p.formula.has(z)}

    @property
    def scores(self) -> list[sp.Symbol]:
        return [symbol for symbol in self.guesses if symbol.name.startswith("z")]

    def find(self, family: Family, a: float, b: float) -> None:
        """Write the equations for the crossings of a + b·h(Z), which is the numerical optimum."""
        w, t, misses = self._scan(family, a, b)
        contact = np.isin(t, [*self._atoms]) & (np.abs(misses) < 1e-10 * b) & self.law.is_discrete
        signs = np.where(contact, 0, np.where(misses > 0, 1, -1))
        changes = np.flatnonzero(np.diff(signs))
        places = [Place(*[sp.S.Zero] * 3)]
        for i in changes:
            share = misses[i] / (misses[i] - misses[i + 1])
            score, height = (float(x[i] + share * (x[i + 1] - x[i])) for x in (w, t))
            if w[i + 1] - w[i] < 3 * _BESIDE:
                places.append(self._at_special_level(score, t[i], t[i + 1]))
            else:
                places.append(self._at_meeting(score, height))
        places.append(Place(sp.S.One, self.h.mean, self.law.mean))
        terms = []
        for i, (low, high) in zip(np.r_[0, changes + 1], pairwise(places), strict=True):
            if signs[i]:
                terms.append([int(signs[i]) * (y - x) for x, y in zip(low, high, strict=True)])
            else:
                # Two atoms coincide, and there ∫σ may be anything that their mass allows.
                atom, x = (
                    self._atoms[t[i]],
                    self._quantile(w[i] + _BESIDE, low.level, 1 - low.level),
                )
                free = self._unknown("s", 0.0)
                terms.append([free, free * atom, free * x])
                self.meetings.append((atom, x))
        self.balance(terms)

    def balance(self, terms: list[list[sp.Expr]]) -> None:
        mass, moment, paired = (expanded(sp.Add(*column)) for column in zip(*terms, strict=True))
        self.zeros[:0], self.cost = [mass, moment], -paired

    def _scan(self, family: Family, a: float, b: float) -> tuple[Floats, Floats, Floats]:
        """Scores w of levels, Q_h at each, and by how much the generator lies above the data."""
        table, nodes = family.table, graded_nodes(_SCANNED_SCORES)
        grid = np.copysign(special.ndtri(np.abs(nodes.levels)), -nodes.levels)
        ends = [
            float(compiled(self._ctx, run.formula, z)(x))
            for runs in self._runs
            for run in runs
            for x in run[:2]
            if abs(x) < REACH
        ]
        levels = np.r_[table.cdf(np.array(ends))[0], [atom[1] for atom in table.atoms]]
        marks = special.ndtri(levels[(levels > 1e-12) & (levels < 1 - 1e-12)])
        marks = np.r_[marks, [_score(level) for level, _ in self.law.quantiles[:-1]]]
        marks = marks[np.unique(marks.round(9), return_index=True)[1]]
        w = np.unique(np.r_[grid[np.abs(grid) < REACH], marks - _BESIDE, marks + _BESIDE])
        with np.errstate(all="ignore"):
            h, (folded, direction) = sp.lambdify(z, self.h.formula, _SCIPY), self.h.shape[:2]
            if direction and folded:
                scores = np.where(
                    direction * w > 0,
                    -special.ndtri(special.ndtr(-np.abs(w)) / 2),
                    np.sqrt(2) * special.erfinv(special.ndtr(-np.abs(w))),
                )
                t = h(scores)
            elif direction:
                t = h(direction * w)
            else:
                far = np.interp(w, grid, rearranged(h(grid)[None], nodes.mass)[0])
                t = np.where(np.abs(w) < _TABULATED, table.quantile(_levels(w)), far)
            for atom in self._atoms:
                t = np.where(np.abs(t - atom) <= 4e-16 * abs(atom), atom, t)
            misses = a + b * t - float_quantiles(self.law, _levels(w))
        return w[np.isfinite(misses)], t[np.isfinite(misses)], misses[np.isfinite(misses)]

    def _at_meeting(self, score: float, height: float) -> Place:
        if height in self._atoms:
            atom, level = self._atoms[height], self._unknown("u", float(special.ndtr(score)))
            place, rest = self._in_atom(height, level, score), 1 - level
        else:
            below = self._sublevel(height)
            atom, rest = self._one_height(below), below.rest
            place = Place(below.mass, below.integral, self._data_integral(score, below.mass, rest))
        self.meetings.append((atom, self._quantile(score, place.level, rest)))
        return place

    def _at_special_level(self, score: float, before: float, after: float) -> Place:
        """The sign changes where the data or h(Z) jumps, or where an atom of h(Z) ends."""
        jumps = [level for level, _ in self.law.quantiles[:-1] if self.law.is_discrete]
        level = next((one for one in jumps if abs(_score(one) - score) < 3 * _BESIDE), None)
        atom = before if before in self._atoms else after if after in self._atoms else None
        if atom is not None and (level is not None or self.law.is_discrete or before != after):
            if abs(after - before) < 1e-5 and not self.law.is_discrete:
                return self._at_meeting(score, atom)
            return self._in_atom(atom, level, score, at_top=atom != after)
        if level is None and after - before < 1e-5:
            return self._at_meeting(score, (before + after) / 2)
        below = self._sublevel((before + after) / 2)
        if below.heights:
            self._one_height(below)
            self.zeros.append(below.mass - level)
        mass = below.mass if level is None else level
        return Place(mass, below.integral, self._data_integral(score, mass, 1 - mass))

    def _in_atom(
        self, height: float, level: sp.Expr | None, score: float, at_top: bool = False
    ) -> Place:
        """Without a level, at one end of the atom."""
        atom, below = self._atoms[height], self._sublevel(height)
        self.zeros += [other - atom for other in below.heights]
        if level is None:
            own = [self._mass(*piece[:2]) for piece in self._pieces if piece.formula == atom]
            level = expanded(below.mass + sp.Add(*own)) if at_top else below.mass
        generated = below.integral + atom * (level - below.mass)
        return Place(level, generated, self._data_integral(score, level, 1 - level))

    def _one_height(self, below: _Sublevel) -> sp.Expr:
        first, *others = below.heights
        self.zeros += [other - first for other in others]
        return first

    def _sublevel(self, height: float) -> _Sublevel:
        masses, integral, heights = {True: sp.S.Zero, False: sp.S.Zero}, sp.S.Zero, []
        for piece, runs in zip(self._pieces, self._runs, strict=True):
            h, roots = compiled(self._ctx, piece.formula - height, z), []
            for low, high, _ in runs:
                margin = (high - low) * 1e-15
                low, high = low + margin, high - margin
                if h(low) * h(high) < 0:
                    roots.append(solve(self._ctx, h, low, high, h(low), h(high)))
            ends = [self._unknown("z", float(root)) for root in roots]
            heights += [piece.formula.xreplace({z: end}) for end in ends]
            numbers = pairwise([float(piece.low), *roots, float(piece.high)])
            for (low, high), where in zip(
                pairwise([piece.low, *ends, piece.high]), numbers, strict=True
            ):
                is_below = bool(
                    h(inside(self._ctx, *map(self._ctx.mpf, where))) < -1e-15 * abs(height)
                )
                masses[is_below] += self._mass(low, high)
                if is_below:
                    integral += self._integral(Piece(low, high, piece.formula))
        return _Sublevel(expanded(masses[True]), expanded(masses[False]), integral, heights)

    def _mass(self, low: sp.Expr, high: sp.Expr) -> sp.Expr:
        mass = Phi(-low) if high == sp.oo else Phi(high) - Phi(low)
        return 2 * mass if self.h.shape.folded else mass

    def _integral(self, piece: Piece) -> sp.Expr:
        integrand = piece.formula * phi(z) * (2 if self.h.shape.folded else 1)
        found = closed_form([piece._replace(formula=integrand)])
        return (
            Quadrature(with_cases(integrand), (z, *piece[:2])) if found is None else with_phi(found)
        )

    def _unknown(self, letter: str, guess: float) -> sp.Symbol:
        count = sum(symbol.name[0] == letter for symbol in self.guesses)
        symbol = sp.Symbol(f"{letter}_{count + 1}", real=True)
        self.guesses[symbol] = guess
        return symbol

    def _quantile(self, score: float, level: sp.Expr, rest: sp.Expr) -> sp.Expr:
        return _band(self.law.quantiles, score).xreplace({u: level, v: rest})

    def _data_integral(self, score: float, level: sp.Expr, rest: sp.Expr) -> sp.Expr:
        return _band(self.law.bands, score).xreplace({u: level, v: rest}) + self.law.mean * level


def float_quantiles(law: Law, levels: Floats) -> Floats:
    """The standard form's quantiles, at levels that are negative where they count from the top."""
    below, above = levels + np.signbit(levels), np.where(np.signbit(levels), -levels, 1 - levels)
    scores = np.copysign(special.ndtri(np.abs(levels)), -levels)
    band = np.searchsorted([_score(level) for level, _ in law.quantiles[:-1]], scores)
    values = np.empty(len(levels))
    for index, (_, formula) in enumerate(law.quantiles):
        chosen = band == index
        values[chosen] = sp.lambdify([u, v], formula, _SCIPY)(below[chosen], above[chosen])
    return values


def _levels(scores: Floats) -> Floats:
    return np.copysign(special.ndtr(-np.abs(scores)), -scores)


def _score(level: sp.Expr) -> float:
    return float(
        special.ndtri(float(level)) if 2 * level <= 1 else -special.ndtri(float(1 - level))
    )


def _band(bands: tuple[tuple[sp.Expr, sp.Expr], ...], score: float) -> sp.Expr:
    return next(formula for level, formula in bands if score <= _score(level))
