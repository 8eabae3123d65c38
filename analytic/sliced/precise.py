"""The determinant objective and its gradient to any number of digits, with mpmath.

The formulas are those of `objective`. Entries may be integers, fractions, decimal strings, floats,
or mpmath or SymPy numbers. A float stands for its exact binary value: write "0.1" for a tenth.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from analytic.inputs import whole_number
from analytic.sliced.objective import refuse_entry, refuse_sigma, require_shape
from analytic.symbolic.reals import Context, Real, context

MAX_DIGITS = 1000
GUARD_DIGITS = 10

Matrix = Any  # an mpmath matrix


def precise_objective(theta: Any, sigma: Any, digits: int = 30) -> Real:
    """J(Θ) as an mpmath number, with `digits` digits of the larger of its two terms."""
    ctx, matrix, sigma = _prepared(theta, sigma, digits)
    squares, _, weights = _spectrum(ctx, matrix, digits + GUARD_DIGITS)
    d = matrix.rows
    value = ctx.fsum(squares) / d - 2 * sigma / ctx.sqrt(d) * ctx.fdot(squares, weights)
    ctx.dps = digits
    return +value


def precise_gradient(theta: Any, sigma: Any, digits: int = 30) -> Matrix:
    """∂J/∂Θ as an mpmath matrix of shape (d, r). At Θ = 0 it is taken as 0."""
    ctx, matrix, sigma = _prepared(theta, sigma, digits)
    _, axes, weights = _spectrum(ctx, matrix, digits + GUARD_DIGITS)
    d = matrix.rows
    pull = axes * ctx.diag(weights) * axes.T * (2 * sigma / ctx.sqrt(d))
    gradient = 2 * matrix / d - (matrix * pull if d >= matrix.cols else pull * matrix)
    ctx.dps = digits
    return gradient.apply(lambda entry: +entry)


def _prepared(theta: Any, sigma: Any, digits: int) -> tuple[Context, Matrix, Real]:
    if whole_number(digits, "digits", 1) > MAX_DIGITS:
        raise ValueError(f"digits must be at most {MAX_DIGITS}, not {digits}")
    # The Gram matrix squares the singular values, and so needs twice the digits.
    ctx = context(2 * digits + 3 * GUARD_DIGITS)
    entries = np.array(theta.tolist() if hasattr(theta, "tolist") else theta, dtype=object)
    require_shape(entries.shape)
    matrix = ctx.matrix(*entries.shape)
    for (row, column), entry in np.ndenumerate(entries):
        if (number := _finite(ctx, entry)) is None:
            refuse_entry(entry, row, column)
        matrix[row, column] = number
    deviation = _finite(ctx, sigma)
    if deviation is None or deviation < 0:
        refuse_sigma(sigma)
    return ctx, matrix, deviation


def _finite(ctx: Context, value: Any) -> Real | None:
    try:
        real = ctx.mpf(ctx.convert(value.evalf(ctx.dps) if hasattr(value, "evalf") else value))
    except (AttributeError, TypeError, ValueError, ZeroDivisionError):
        return None
    return real if ctx.isfinite(real) else None


def _spectrum(ctx: Context, matrix: Matrix, digits: int) -> tuple[list[Real], Matrix, list[Real]]:
    """λ, the singular vectors on the shorter side of Θ, and w. Where λ is 0, w is left at 0."""
    gram = matrix.T * matrix if matrix.rows >= matrix.cols else matrix * matrix.T
    eigenvalues, axes = ctx.eigsy(gram)
    squares = list(eigenvalues)  # in rising order
    total = ctx.fsum(squares)
    shares = [x / total for x in squares if x > total * ctx.mpf(100) ** -digits]
    with ctx.workdps(digits):
        weights = [w / ctx.sqrt(total) for w in _weights(ctx, shares)] if shares else []
    return squares, axes, [ctx.zero] * (len(squares) - len(shares)) + weights


def _weights(ctx: Context, shares: list[Real]) -> list[Real]:
    sums = [ctx.zero] * len(shares)
    for z, width in log_nodes(ctx, 0, -ctx.log(shares[0])):
        factors = [1 + 2 * z * share for share in shares]
        density = width * ctx.sqrt(z / ctx.fprod(factors))
        sums = [total + density / factor for total, factor in zip(sums, factors, strict=True)]
    return [total / ctx.sqrt(ctx.pi) for total in sums]


def log_nodes(ctx: Context, low: Real, high: Real) -> Iterator[tuple[Real, Real]]:
    """The trapezoid rule in u, as pairs of z and its width in log z.

    log z follows u from `low` to `high`, where the integrand bends, and runs off exponentially on
    each side. The tails then take log(digits) in u, where they would take a multiple of digits.
    """
    step, margin, tail = ctx.mpf(3) / ctx.dps, 3, ctx.log(5 * ctx.dps)
    for u in ctx.arange(low - margin - tail, high + margin + tail, step):
        left, right = ctx.exp(low - margin - u), ctx.exp(u - high - margin)
        yield ctx.exp(u - left + right), step * (1 + left + right)
