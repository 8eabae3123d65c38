"""`derive`: put the moments of h(Z) and of the data into the stationary point."""

from typing import Any

import sympy as sp

from analytic.inputs import checked_order
from analytic.latex import Phrase
from analytic.laws.family import resolve_family
from analytic.symbolic import absolute
from analytic.symbolic import stationarity as general
from analytic.symbolic.activation import Activation, resolve_activation
from analytic.symbolic.algebra import simplified
from analytic.symbolic.covariance import covariances
from analytic.symbolic.laws import Law
from analytic.symbolic.result import Derivation, Moments
from analytic.symbolic.variables import resolve_variable


def derive(h: Any, data: Any = None, q: int = 2) -> Any:
    """The θ that minimises W_q between the data and θ1 + θ2·h(Z), Z standard normal, exactly.

    Args:
        h: An activation's name, a formula in z, or a SymPy expression in one symbol.
        data: A `sympy.stats` variable, whose parameters may be symbols. Without it, the result is
            in terms of the data's mean and variance and the covariances c₊ and c₋.
        q: The order. For 1, a shape parameter of the data must be a number.

    Returns:
        A `Derivation`, or for q = 1 an `AbsoluteDerivation`, with `theta1`, `theta2` and `cost`.

    Example:
        >>> from sympy.stats import Uniform
        >>> derive("identity", Uniform("X", 0, 1)).theta2
        1/(2*sqrt(pi))
    """
    q, activation = checked_order(q), resolve_activation(h)
    if data is None:
        return _for_any_data(activation) if q == 2 else absolute.for_any_data(activation)
    name, law = resolve_variable(data, q)
    if q == 2:
        return _for_law(activation, name, law)
    if found := absolute.for_law(activation, resolve_family(h, "normal"), name, law):
        return found
    same, remark = _for_law(activation, name, law), "the family holds the data's own law"
    fields = same.theta1, same.theta2, sp.S.Zero, same.case, same.unique, activation, name
    return absolute.AbsoluteDerivation(*fields, positive=law.positive, remark=remark)


def _for_law(activation: Activation, name: Phrase, law: Law) -> Derivation:
    plus, minus = covariances(law, activation)
    moments = Moments(
        activation.mean,
        activation.variance,
        law.location + law.scale * law.mean,
        law.scale**2 * law.variance,
        law.scale * plus,
        law.scale * minus,
    )
    lead = _known_lead(law, activation)
    if lead is None:
        lead = _lead(plus, minus)
    return Derivation.at(activation, name, moments, lead, law.positive)


def _for_any_data(h: Activation) -> Derivation:
    minus = -general.c_plus if h.shape.symmetric else general.c_minus
    moments = Moments(h.mean, h.variance, general.mean_x, general.var_x, general.c_plus, minus)
    return Derivation.at(h, None, moments, _lead(general.c_plus, minus), (general.var_x,))


def _known_lead(law: Law, h: Activation) -> sp.Expr | None:
    """The sign of c₊ + c₋, where the shapes of the two laws settle it.

    It is half the covariance of Q(u) + Q(1 − u) for the data and for h(Z), and two functions that
    both grow towards the tails have a positive covariance.
    """
    if law.symmetric or h.shape.symmetric:
        return sp.S.Zero
    return sp.Integer(law.skew * h.shape.skew) or None


def _lead(plus: sp.Expr, minus: sp.Expr) -> sp.Expr:
    test = general.stationary_point().case_test
    return simplified(test.xreplace({general.c_plus: plus, general.c_minus: minus}))
