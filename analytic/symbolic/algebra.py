"""Expanding and tidying, where the work can be bounded beforehand."""

import math

import sympy as sp

from analytic.symbolic.special import Special

_MAX_TERMS = 300
_MAX_OPERATIONS = 400


def expanded(expression: sp.Expr) -> sp.Expr:
    return sp.expand(expression, power_exp=False, power_base=False, log=False)


def expandable(expression: sp.Expr) -> bool:
    return _term_count(expression) <= _MAX_TERMS


def _term_count(node: sp.Expr) -> int:
    """A bound on the number of terms that expanding would make."""
    counts = [_term_count(operand) for operand in node.args]
    if node.is_Add:
        return sum(counts)
    if node.is_Pow and node.exp.is_Rational:
        power = min(math.ceil(abs(node.exp)), _MAX_TERMS)
        return math.comb(min(counts[0], _MAX_TERMS + 1) + power - 1, power)
    if node.is_Function:  # stays one term, however many its argument has
        return 1 if max(counts) <= _MAX_TERMS else max(counts)
    return math.prod(counts)


def simplified(expression: sp.Expr) -> sp.Expr:
    """The shortest of a few equal forms. One multiplies everything out, so that terms cancel."""
    names = {part: sp.Dummy() for part in expression.atoms(sp.Integral, Special)}
    plain = expression.xreplace(names)
    if sp.count_ops(plain) > _MAX_OPERATIONS:
        return expression
    forms = [_one_fraction(plain), sp.Add(*map(_one_fraction, sp.Add.make_args(plain)))]
    forms.append(sp.factor_terms(forms[-1]))
    if expandable(plain) and all(map(expandable, fraction := plain.as_numer_denom())):
        numerator, denominator = (sp.factor_terms(expanded(part)) for part in fraction)
        forms.append(numerator / denominator)
    best = min(forms, key=sp.count_ops)
    best = sp.powsimp(best, deep=True, combine="exp") if best.has(sp.exp) else best
    return best.xreplace({name: part for part, name in names.items()})


def _one_fraction(expression: sp.Expr) -> sp.Expr:
    return sp.factor_terms(sp.together(expression))
