"""The determinant objective, its integrand and its gradient as SymPy expressions.

Θ holds numbers or SymPy expressions. A float stands for its exact binary value.
"""

from itertools import pairwise
from typing import Any

import numpy as np
import sympy as sp
from mpmath.libmp import prec_to_dps

from analytic.sliced.objective import refuse_entry, refuse_sigma, require_shape
from analytic.sliced.precise import GUARD_DIGITS, log_nodes
from analytic.symbolic.precise import compiled, number
from analytic.symbolic.reals import context

MAX_SIDE = 4  # of the shorter side of Θ; a determinant's terms grow factorially

_FEW_SYMBOLS = 4  # Multiplying out shortens a formula in so few.
_Z = sp.Dummy("z", positive=True)


class DeterminantIntegral(sp.Integral):  # type: ignore[misc]
    """SymPy's own quadrature takes seconds here, and does not know where det(A) bends."""

    def _eval_evalf(self, prec: int) -> sp.Float | None:
        if self.free_symbols:
            return None
        ctx, (z,) = context(prec_to_dps(prec) + GUARD_DIGITS), self.variables
        bases = [x.base for x in self.function.atoms(sp.Pow) if x.exp < 0 and x.base.has(z)]
        # The ratios of a determinant's coefficients enclose its roots, z = −d/(2λ).
        series = (sp.Poly(base, z).coeffs() for base in bases)
        bends = [ctx.log(abs(number(ctx, b / a))) for terms in series for a, b in pairwise(terms)]
        nodes = log_nodes(ctx, min(bends, default=0), max(bends, default=0))
        integrand = compiled(ctx, self.function, z)
        return sp.Float(ctx.fsum(x * width * integrand(x) for x, width in nodes), precision=prec)


def determinant_derivative(theta: Any, z: sp.Symbol) -> sp.Expr:
    """∂/∂z det(A)^(−1/2) = −½ det(A)^(−3/2) Tr[adj(A)·(2/d)Σ], with A = I + (2z/d)Σ and Σ = ΘΘᵀ.

    The adjugate is that of all of A. Printed without its `I +`, it is 0 for any rank below d.
    """
    return _derivative(_covariance(_checked_theta(theta)), z)


def symbolic_objective(theta: Any, sigma: Any) -> sp.Expr:
    """J(Θ): in closed form up to rank 2 and for equal singular values, or else with an integral."""
    covariance, sigma = _covariance(_checked_theta(theta)), _checked_sigma(sigma)
    trace, rank = covariance.trace(), _rank(covariance)
    if _has_equal_eigenvalues(covariance, rank):
        mean_length = sp.sqrt(trace) * _chi_ratio(rank)
    elif rank == 2:
        gap = sp.sqrt(sp.factor(2 * (covariance**2).trace() - trace**2))  # between the eigenvalues
        mean_length = sp.sqrt((trace + gap) / sp.pi) * sp.elliptic_e(2 * gap / (trace + gap))
    else:
        mean_length = -_integral(_derivative(covariance, _Z))
    return trace - 2 * sigma * mean_length


def symbolic_gradient(theta: Any, sigma: Any) -> sp.Matrix:
    """∂J/∂Θ = (2/d)Θ − (2σ/(d√π)) ∫ z^(−1/2) det(A)^(−3/2) adj(A) Θ dz.

    It is in closed form for equal singular values, as at rank 1. At Θ = 0 it is taken as 0.
    """
    matrix, sigma = _checked_theta(theta), _checked_sigma(sigma)
    covariance = _covariance(matrix)
    rank = _rank(covariance)
    if rank == 0:
        return sp.zeros(*matrix.shape)
    if _has_equal_eigenvalues(covariance, rank):
        pull = matrix * _chi_ratio(rank) / sp.sqrt(covariance.trace())
    else:
        determinant, adjugate = _determinant_and_adjugate(covariance, _Z)
        turned = matrix * adjugate if matrix.rows >= matrix.cols else adjugate * matrix
        pull = turned.applyfunc(lambda x: _integral(x / determinant ** sp.Rational(3, 2)))
    return 2 * (matrix - sigma * pull) / matrix.rows


def _covariance(matrix: sp.Matrix) -> sp.Matrix:
    """Σ/d, or ΘᵀΘ/d if that is smaller. They share their non-zero eigenvalues, and so det(A)."""
    gram = matrix.T * matrix if matrix.rows >= matrix.cols else matrix * matrix.T
    return gram / matrix.rows


def _determinant_and_adjugate(covariance: sp.Matrix, z: sp.Symbol) -> tuple[sp.Expr, sp.Matrix]:
    """det(A) and adj(A) in powers of z, by the Faddeev-LeVerrier recurrence.

    They stop at the rank. The further terms of adj(A) vanish on multiplying by Σ or Θ.
    """
    identity = sp.eye(covariance.rows)
    determinant, adjugate, term = sp.S.One, 0 * identity, identity
    for k in range(1, _rank(covariance) + 1):
        adjugate += term * (2 * z) ** (k - 1)
        product = covariance * term
        if len(product.free_symbols) <= _FEW_SYMBOLS:
            product = product.expand()
        coefficient = product.trace() / k
        determinant += coefficient * (2 * z) ** k
        term = coefficient * identity - product
    return determinant, adjugate


def _derivative(covariance: sp.Matrix, z: sp.Symbol) -> sp.Expr:
    determinant, adjugate = _determinant_and_adjugate(covariance, z)
    return -(adjugate * covariance).trace() / determinant ** sp.Rational(3, 2)


def _integral(integrand: sp.Expr) -> sp.Expr:
    """(1/√π) ∫ z^(−1/2) integrand dz."""
    if integrand == 0:
        return sp.S.Zero
    return DeterminantIntegral(integrand / sp.sqrt(_Z), (_Z, 0, sp.oo)) / sp.sqrt(sp.pi)


def _at_some_point(covariance: sp.Matrix) -> sp.Matrix:
    """With a number for each symbol, to rule out special cases without multiplying out."""
    symbols = sorted(covariance.free_symbols, key=str)
    return covariance.xreplace({x: sp.Integer(sp.prime(i + 1)) ** 3 for i, x in enumerate(symbols)})


def _rank(covariance: sp.Matrix) -> int:
    """The rank for general values of any symbols."""
    is_full = _at_some_point(covariance).to_DM().rank() == covariance.rows
    return covariance.rows if is_full else covariance.to_DM().rank()


def _has_equal_eigenvalues(covariance: sp.Matrix, rank: int) -> bool:
    """Whether the non-zero ones are equal, which is when Cauchy-Schwarz is tight."""
    cases = _at_some_point(covariance), covariance
    return all(sp.expand(rank * (x**2).trace() - x.trace() ** 2) == 0 for x in cases)


def _chi_ratio(rank: int) -> sp.Expr:
    """E χ_r / √r."""
    half = sp.Rational(rank, 2)
    return sp.gamma(half + sp.S.Half) / sp.gamma(half) / sp.sqrt(half) if rank else sp.S.Zero


def _checked_theta(theta: Any) -> sp.Matrix:
    entries = np.array(theta.tolist() if hasattr(theta, "tolist") else theta, dtype=object)
    require_shape(entries.shape)
    if min(entries.shape) > MAX_SIDE:
        raise ValueError(
            f"theta has shape {entries.shape}, but a formula needs d or r to be at most "
            f"{MAX_SIDE}; use sliced_objective or precise_objective"
        )
    matrix = sp.zeros(*entries.shape)
    for (row, column), entry in np.ndenumerate(entries):
        if (expression := _real(entry)) is None:
            refuse_entry(repr(entry), row, column)
        matrix[row, column] = expression
    return matrix


def _checked_sigma(sigma: Any) -> sp.Expr:
    expression = _real(sigma)
    if expression is None or expression.is_negative:
        refuse_sigma(repr(sigma))
    return expression


def _real(value: Any) -> sp.Expr | None:
    """The value as an exact expression, unless it cannot be a real number. Text is not parsed."""
    try:
        expression = sp.sympify(value, strict=True)
    except sp.SympifyError:
        return None
    if not isinstance(expression, sp.Expr) or expression is sp.nan or expression.is_real is False:
        return None
    return expression.xreplace({x: sp.Rational(x) for x in expression.atoms(sp.Float)})
