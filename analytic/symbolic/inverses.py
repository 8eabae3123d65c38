"""Inverse distribution functions at any precision, polished from SciPy's 16 digits."""

from collections.abc import Callable
from functools import partial

from scipy import special

from analytic.symbolic import normal
from analytic.symbolic.reals import Context, Function, Real


def probit(ctx: Context, p: Real) -> Real:
    if p > 0.5:
        return -probit(ctx, 1 - p)
    if p <= 0:
        return -ctx.inf
    start = ctx.mpf(special.ndtri_exp(float(ctx.log(p))))
    return _polish(ctx, start, p, partial(normal.cdf, ctx), lambda x: (ctx.npdf(x), -x))


def gammaincinv(ctx: Context, k: Real, p: Real) -> Real:
    """The x below which the gamma law has mass p ≤ 1/2."""
    start = special.gammaincinv(float(k), float(p))
    start = start if start > 1e-30 else (p * ctx.gamma(k + 1)) ** (1 / k)
    return _gamma_inverse(ctx, k, p, start, 1)


def gammainccinv(ctx: Context, k: Real, p: Real) -> Real:
    """The x above which the gamma law has mass p ≤ 1/2."""
    return _gamma_inverse(ctx, k, p, special.gammainccinv(float(k), max(float(p), 1e-300)), -1)


def _gamma_inverse(ctx: Context, k: Real, p: Real, start: Real, sign: int) -> Real:
    def mass(x: Real) -> Real:
        return sign * ctx.gammainc(k, *((0, x) if sign > 0 else (x, ctx.inf)), regularized=True)

    def slopes(x: Real) -> tuple[Real, Real]:
        return x ** (k - 1) * ctx.exp(-x) / ctx.gamma(k), (k - 1) / x - 1

    return _polish(ctx, ctx.mpf(start), sign * p, mass, slopes) if p > 0 else ctx.nan


def betaincinv(ctx: Context, a: Real, b: Real, p: Real) -> Real:
    """The x below which the beta law has mass p."""
    if p <= 0:
        return ctx.zero
    if p > special.betainc(float(a), float(b), 0.75) and p > 1e-6:  # the series is slow near 1
        return 1 - betaincinv(ctx, b, a, 1 - p)
    total = ctx.beta(a, b)
    start = (p * a * total) ** (1 / a)
    if start > 1e-12:
        start = ctx.mpf(special.betaincinv(float(a), float(b), float(p)))

    def mass(x: Real) -> Real:
        return x**a * (1 - x) ** b * ctx.hyp2f1(a + b, 1, a + 1, x) / (a * total)

    def slopes(x: Real) -> tuple[Real, Real]:
        return x ** (a - 1) * (1 - x) ** (b - 1) / total, (a - 1) / x - (b - 1) / (1 - x)

    return _polish(ctx, start, p, mass, slopes)


def _polish(
    ctx: Context, x: Real, p: Real, mass: Function, slopes: Callable[[Real], tuple[Real, Real]]
) -> Real:
    """Halley's method for mass(x) = p. `slopes` gives the density and its log-derivative."""
    for _ in range(20):
        miss = mass(x) - p
        density, bend = slopes(x)
        x -= miss / (density - miss * bend / 2)
        if abs(miss / p) ** 3 < ctx.eps:  # each step triples the digits
            return x
    raise ctx.NoConvergence


def student_quantile(ctx: Context, nu: Real, p: Real) -> Real:
    """The x below which Student's law has mass p."""
    if p < 0.25:
        return -ctx.sqrt(nu * (1 / betaincinv(ctx, nu / 2, ctx.mpf(0.5), 2 * p) - 1))
    share = betaincinv(ctx, ctx.mpf(0.5), nu / 2, abs(2 * p - 1))
    return ctx.sign(2 * p - 1) * ctx.sqrt(nu * share / (1 - share))
