"""The 1-D optimum as exact expressions.

SymPy's `integrate` and `simplify` can run for ever, so nothing here calls them: closed forms come
from a fixed set of rules, and what those leave is an integral that evaluates itself.
"""

from analytic.symbolic.absolute import AbsoluteDerivation
from analytic.symbolic.derivation import derive
from analytic.symbolic.parsing import parse_random_variable
from analytic.symbolic.result import Derivation

__all__ = ["AbsoluteDerivation", "Derivation", "derive", "parse_random_variable"]
