"""Free parameters in a formula for h: which it has, and the formula with numbers in their place."""

import ast
import re
from collections.abc import Mapping

from analytic.formulas.syntax import parse_expression

PARAMETERS = ("theta3", "theta4", "theta5", "theta6")
_NAME = re.compile(r"\btheta\d+\b", re.IGNORECASE)


def free_parameters(text: str) -> tuple[str, ...]:
    """Those of PARAMETERS that the formula names, in order."""
    names = {name.lower() for name in _NAME.findall(text)}
    if outer := sorted(names & {"theta1", "theta2"}):
        raise ValueError(
            f"{outer[0]} belongs to the generator theta1 + theta2*h(z), outside h; "
            "name the parameters inside h theta3, theta4 and so on"
        )
    if unknown := sorted(names - {*PARAMETERS}):
        raise ValueError(
            f"h may have at most four free parameters, {', '.join(PARAMETERS)}; "
            f"rename {unknown[0]}, or give it a number"
        )
    return tuple(sorted(names))


def with_values(text: str, values: Mapping[str, float]) -> str:
    """The formula in z alone. Each number is written with all of its digits."""

    class Substitution(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            value = values.get(node.id.lower())
            return node if value is None else parse_expression(repr(float(value)))

    return ast.unparse(Substitution().visit(parse_expression(text)))
