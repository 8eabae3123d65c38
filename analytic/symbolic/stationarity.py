"""The optimum for any data and any h, solved from the objective's stationarity conditions."""

from functools import cache
from typing import NamedTuple

import sympy as sp

theta1, theta2 = sp.symbols("theta1 theta2", real=True)
mean_x, mean_h, c, c_plus, c_minus = sp.symbols("mu_X mu_h c c_plus c_minus", real=True)
var_x, var_h = sp.symbols("V_X V_h", positive=True)


class Stationary(NamedTuple):
    """One sign of θ2, on which the data and h(Z) are paired with the covariance c."""

    objective: sp.Expr
    gradient: tuple[sp.Expr, sp.Expr]
    theta1: sp.Expr
    theta2: sp.Expr
    cost: sp.Expr
    saving: sp.Expr  # the least cost with c₋, less that with c₊
    case_test: sp.Expr  # has the sign of the saving


@cache
def stationary_point() -> Stationary:
    x, h = sp.symbols("x h", real=True)
    expectations = {
        sp.S.One: 1,
        x: mean_x,
        h: mean_h,
        x**2: var_x + mean_x**2,
        h**2: var_h + mean_h**2,
        x * h: c + mean_x * mean_h,
    }
    terms = sp.Poly((x - theta1 - theta2 * h) ** 2, x, h).terms()
    objective = sp.expand(sum(k * expectations[x**i * h**j] for (i, j), k in terms))
    gradient = objective.diff(theta1), objective.diff(theta2)
    (solved,) = sp.solve(gradient, [theta1, theta2], dict=True)
    cost = sp.expand(objective.subs(solved))
    saving = sp.factor(cost.subs(c, c_minus) - cost.subs(c, c_plus))
    # c₊ ≥ 0 ≥ c₋, which fixes the signs of all factors but one.
    signed = {c_plus: sp.Dummy(positive=True), c_minus: sp.Dummy(negative=True)}
    signs = {factor: sp.sign(factor.subs(signed)) for factor in saving.as_ordered_factors()}
    test = sp.prod(sign if sign.is_Integer else factor for factor, sign in signs.items())
    location, scale = sp.expand(solved[theta1]), solved[theta2]
    return Stationary(objective, gradient, location, scale, cost, saving, test)


@cache
def sign_conditions() -> tuple[sp.Eq, sp.Eq]:
    """The stationarity conditions for q = 1 and θ2 ≥ 0."""
    u = sp.Symbol("u", positive=True)
    data, generator = (sp.Function(name, real=True)(u) for name in ("Q_X", "Q_h"))
    miss = theta1 + theta2 * generator - data
    first, second = (sp.Integral(abs(miss).diff(theta), (u, 0, 1)) for theta in (theta1, theta2))
    return sp.Eq(first, 0, evaluate=False), sp.Eq(second, 0, evaluate=False)
