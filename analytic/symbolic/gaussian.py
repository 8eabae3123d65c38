"""Closed forms for integrals of zⁿ·exp(quadratic)·Φ(linear)·…·Φ(linear), by fixed rules."""

from collections.abc import Iterable
from functools import lru_cache

import sympy as sp

from analytic.symbolic.algebra import expandable, expanded, simplified
from analytic.symbolic.pieces import Piece
from analytic.symbolic.special import Phi, phi, with_erf, z

_MAX_DEGREE = 40


class _NoRule(Exception):
    pass


def closed_form(pieces: Iterable[Piece]) -> sp.Expr | None:
    """The sum of the pieces' integrals, or None if the rules do not cover one of them."""
    try:
        return simplified(with_erf(sp.Add(*(_integral(*piece) for piece in pieces))))
    except _NoRule:
        return None


def _integral(low: sp.Expr, high: sp.Expr, integrand: sp.Expr) -> sp.Expr:
    integrand = integrand.rewrite([sp.sinh, sp.cosh], sp.exp).replace(
        Phi, lambda x: 1 - Phi(-x) if x.coeff(z).is_negative else Phi(x)
    )
    if not expandable(integrand):
        raise _NoRule
    terms = sp.Add.make_args(expanded(integrand))
    return sp.Add(*(_term(low, high, term) for term in terms if term != 0))


def _term(low: sp.Expr, high: sp.Expr, term: sp.Expr) -> sp.Expr:
    constant, degree, exponent, steps = sp.S.One, 0, sp.S.Zero, []
    for factor in sp.Mul.make_args(term):
        base, power = factor.as_base_exp()
        if not factor.has(z):
            constant *= factor
        elif base.is_number and base.is_positive:
            exponent += power * sp.log(base)
        elif not (power.is_Integer and 0 < power <= _MAX_DEGREE):
            raise _NoRule
        elif base == z:
            degree = int(power)
        elif isinstance(base, Phi):
            steps += [_coefficients(base.args[0], 1)] * int(power)
        else:
            raise _NoRule
    c0, c1, c2 = _coefficients(exponent, 2)
    if not c2.is_negative or len(steps) > 4 or (len(steps) > 1 and degree > 8):
        raise _NoRule
    return constant * sp.exp(c0) * _moment(low, high, degree, -2 * c2, c1, tuple(steps))


def _coefficients(expression: sp.Expr, degree: int) -> tuple[sp.Expr, ...]:
    """Those of a polynomial in z, from the constant up."""
    expression = expanded(expression)
    found = tuple(expression.coeff(z, k) for k in range(degree + 1))
    rest = expanded(expression - sum(c * z**k for k, c in enumerate(found)))
    if rest != 0 or any(c.has(z) for c in found):
        raise _NoRule
    return found


_Steps = tuple[tuple[sp.Expr, ...], ...]


@lru_cache(maxsize=4096)
def _moment(low: sp.Expr, high: sp.Expr, n: int, p: sp.Expr, b: sp.Expr, steps: _Steps) -> sp.Expr:
    """∫ zⁿ·w·∏ Φ(c + a·z) over (c, a) in steps, with w = exp(b·z − p·z²/2)."""
    if n == 0:
        return sp.sqrt(2 * sp.pi / p) * sp.exp(b**2 / (2 * p)) * _chance(low, high, p, b, steps)
    # By parts, since p·z·w = b·w − w′.
    rest = z ** (n - 1) * sp.exp(b * z - p * z**2 / 2) * sp.prod(Phi(c + a * z) for c, a in steps)
    at_low, at_high = (sp.S.Zero if x.is_infinite else rest.xreplace({z: x}) for x in (low, high))
    total = at_low - at_high
    if b != 0:
        total += b * _moment(low, high, n - 1, p, b, steps)
    if n > 1:
        total += (n - 1) * _moment(low, high, n - 2, p, b, steps)
    for i, (c, a) in enumerate(steps):
        others = steps[:i] + steps[i + 1 :]
        total += a * phi(c) * _moment(low, high, n - 1, p + a**2, b - a * c, others)
    if not expandable(total):
        raise _NoRule
    return expanded(total / p)


def _chance(low: sp.Expr, high: sp.Expr, p: sp.Expr, b: sp.Expr, steps: _Steps) -> sp.Expr:
    """E[∏ Φ(c + a·Y); low < Y < high] for Y normal with mean b/p and variance 1/p."""
    root = sp.sqrt(p)
    low, high = (x if x.is_infinite else root * x - b / root for x in (low, high))
    standard = [(c + a * b / p, a / root) for c, a in steps]
    if all(step == (0, 1) for step in standard):
        power = len(steps) + 1
        return (Phi(high) ** power - Phi(low) ** power) / power
    whole_line = (low, high) == (-sp.oo, sp.oo)
    if whole_line and len(steps) == 1:
        return Phi(standard[0][0] / sp.sqrt(1 + standard[0][1] ** 2))
    if any(c != 0 for c, _ in standard) or not {low, high} <= {-sp.oo, 0, sp.oo}:
        raise _NoRule
    # What is left is the chance that up to three centred normal variables are all positive.
    vectors = [(a, sp.sqrt(1 + a**2)) for _, a in standard]
    vectors += [] if whole_line else [(1 if low == 0 else -1, 1)]
    if len(vectors) > 3:
        raise _NoRule
    angles = (sp.asin(a * c / (r * s)) for i, (a, r) in enumerate(vectors) for c, s in vectors[:i])
    return (1 + 2 * sum(angles) / sp.pi) / 2 ** len(vectors)
