"""The normal distribution function. Integrals need it at every node, and mpmath's is slow."""

import math
from functools import lru_cache

from mpmath import libmp

from analytic.symbolic.reals import Context, Real

_KNOTS_PER_UNIT = 16


def cdf(ctx: Context, x: Real) -> Real:
    """Φ(x), with full relative accuracy in the lower tail."""
    if x > 0:
        return 1 - cdf(ctx, -x)
    if not x > -40:
        return ctx.ncdf(x) if x > -1e4 else ctx.exp(x * ctx.inf)
    bits = (ctx.prec // 64 + 2) * 64
    knot = round(float(x) * _KNOTS_PER_UNIT)
    exponent, coefficients = _taylor(knot, bits)
    offset = ctx.to_fixed(x, bits) - (knot << bits) // _KNOTS_PER_UNIT
    total = 0
    for coefficient in coefficients:
        total = (total * offset >> bits) + coefficient
    return ctx.mpf((total, exponent))


@lru_cache(maxsize=8192)
def _taylor(knot: int, bits: int) -> tuple[int, list[int]]:
    """Φ's series at a knot, highest power first, as integers that share one power of two."""
    precision = bits + 20
    x = libmp.from_rational(-knot, _KNOTS_PER_UNIT, precision)
    square = libmp.mpf_shift(libmp.mpf_mul(x, x), -1)
    tail = libmp.mpf_shift(libmp.mpf_erfc(libmp.mpf_sqrt(square, precision), precision), -1)
    root = libmp.mpf_sqrt(libmp.mpf_shift(libmp.mpf_pi(precision), 1), precision)
    density = libmp.mpf_div(libmp.mpf_exp(libmp.mpf_neg(square), precision), root, precision)
    shift = bits + math.ceil((knot / _KNOTS_PER_UNIT) ** 2 / math.log(4))
    series = [libmp.to_fixed(value, shift) for value in (tail, density)]
    # Φ″ = −x·Φ′ gives each coefficient from the last two. Offsets are at most 2⁻⁵.
    while (abs(series[-1]) + abs(series[-2])).bit_length() > 5 * len(series):
        n = len(series) - 2
        step = knot * (n + 1) * series[-1] // _KNOTS_PER_UNIT + n * series[-2]
        series.append(-step // ((n + 1) * (n + 2)))
    return -shift, series[::-1]
