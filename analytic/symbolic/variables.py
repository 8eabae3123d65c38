"""From a sympy.stats variable to its law."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

import sympy as sp
from sympy.stats.frv import SingleFiniteDistribution
from sympy.stats.rv import RandomSymbol

from analytic.formulas.symbolic import exact
from analytic.latex import Phrase
from analytic.symbolic.laws import CONTINUOUS, Law, u, v
from analytic.symbolic.special import as_latex

_MAX_ATOMS = 64
# SymPy works out the gamma function of a whole number, and mpmath's series grow as long.
_SHAPES = {"Gamma": [0], "ChiSquared": [0], "Beta": [0, 1], "StudentT": [0], "Weibull": [1]}
MAX_SHAPE = 1000
_NO_VARIANCE = ("Cauchy", "Levy", "LogCauchy")
_INFINITE = "so every distance is infinite"


def resolve_variable(data: Any, q: int = 2) -> tuple[Phrase, Law]:
    """The name and the law of a + b·X, for a sympy.stats variable X with a moment of order q."""
    variables = data.atoms(RandomSymbol) if isinstance(data, sp.Expr) else set()
    if not variables:
        raise TypeError(
            f"data must be a sympy.stats variable, such as Normal('X', 0, 1), not "
            f"{type(data).__name__}; solve1d takes samples and SciPy distributions"
        )
    variable, x = variables.pop(), sp.Dummy()
    line = exact(data.xreplace({variable: x}))
    slope, offset = line.diff(x), line.xreplace({x: sp.S.Zero})
    distribution = getattr(variable.pspace, "distribution", None)
    if variables or slope.has(x) or not isinstance(distribution, sp.Basic):
        raise ValueError("data must be a + b*X for one sympy.stats variable X with a named law")
    name, law = _standard(distribution)
    if law.tail_index is not None:
        law = replace(law, positive=(law.tail_index - q, *law.positive))
    law = law.negated().placed(offset, -slope) if slope.is_negative else law.placed(offset, slope)
    text = str(line.xreplace({x: sp.Symbol(name.text)}))
    require_positive(text, law.positive)
    return Phrase(text, as_latex(line, {x: name.latex})), law


def require_positive(name: str, expressions: Iterable[sp.Expr]) -> None:
    if any(expression.is_positive is False for expression in expressions):
        raise ValueError(
            f"{name} has a parameter out of range, or no finite second moment (first, for q = 1), "
            f"{_INFINITE}. Scales and shapes must be positive, and a tail index above q"
        )


def _standard(distribution: Any) -> tuple[Phrase, Law]:
    family = type(distribution).__name__.removesuffix("Distribution") or "F"
    if any(parameter.has(RandomSymbol) for parameter in distribution.args):
        raise ValueError(f"the parameters of {family} must be numbers or symbols, not random")
    if isinstance(distribution, SingleFiniteDistribution):
        family = family.removesuffix("DistributionHandmade")
        return _named(family, distribution.args), _finite(distribution)
    if family in _NO_VARIANCE:
        raise ValueError(f"{family} has no finite second moment, nor a mean, {_INFINITE}")
    if family not in CONTINUOUS:
        raise ValueError(
            f"derive has no quantile integral for {family}; it has them for laws on finitely many "
            f"values and for {', '.join(CONTINUOUS)}. solve1d takes any SciPy distribution"
        )
    parameters = [exact(parameter) for parameter in distribution.args]
    least, most = sp.Rational(1, 100), MAX_SHAPE
    shapes = [parameters[i] for i in _SHAPES.get(family, ())]
    if any(shape.is_number and not least <= shape <= most for shape in shapes):
        raise ValueError(f"a shape of {family} must be from {least} to {most}; use solve1d")
    return _named(family, parameters), CONTINUOUS[family](*parameters)


def _named(family: str, parameters: Sequence[sp.Expr]) -> Phrase:
    latex = rf"\operatorname{{{family}}}\left({', '.join(map(as_latex, parameters))}\right)"
    return Phrase(f"{family}({', '.join(map(str, parameters))})", latex)


def _finite(distribution: Any) -> Law:
    if any(parameter.free_symbols for parameter in distribution.args):
        raise ValueError("a discrete law needs numbers as its parameters; substitute them first")
    too_many = ValueError(f"a discrete law may have {_MAX_ATOMS} values; use solve1d for more")
    names = distribution._argnames
    if any(getattr(distribution, n) > 1000 for n in ("n", "N", "k", "sides") if n in names):
        raise too_many
    table = exact(distribution).dict
    masses = {x: p for x, p in table.items() if p != 0}
    if len(masses) > _MAX_ATOMS:
        raise too_many
    if len(masses) < 2 or not all(sp.S(x).is_real and sp.S(x).is_number for x in masses):
        raise ValueError("a discrete law needs at least two values, all of them real numbers")
    values = sorted(masses)
    weights = [masses[x] / sum(masses.values()) for x in values]
    if not all(weight.is_Rational for weight in weights):
        raise ValueError("a discrete law needs fractions or decimals as its probabilities")
    mean = sum(x * p for x, p in zip(values, weights, strict=True))
    atoms = [(sp.expand(x - mean), p) for x, p in zip(values, weights, strict=True)]
    levels, totals = accumulate(weights), accumulate(x * p for x, p in atoms)
    bands = [
        (level, -x * v if level == 1 else sp.expand(total + x * (u - level)))
        for (x, _), level, total in zip(atoms, levels, totals, strict=True)
    ]
    symmetric = atoms == [(-x, p) for x, p in reversed(atoms)]
    quantiles = tuple(zip(accumulate(weights), map(sp.S, values), strict=True))
    return Law(mean, sum(p * x**2 for x, p in atoms), tuple(bands), quantiles, symmetric)
