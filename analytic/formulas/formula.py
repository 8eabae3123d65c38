"""A formula as a tree of allowed operations, which any array library can evaluate."""

import ast
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from analytic.formulas.syntax import parse_expression, suggestion

# What a back end must provide: these functions, these constants, and "number" for literals.
Backend = Mapping[str, Any]
FUNCTIONS = {
    **dict.fromkeys(["exp", "expm1", "log", "log1p", "sqrt", "cbrt", "abs", "sign"], 1),
    **dict.fromkeys(["sin", "cos", "tan", "asin", "acos", "atan", "floor", "ceil"], 1),
    **dict.fromkeys(["sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "erf", "erfc"], 1),
    "max": 2,
    "min": 2,
    "where": 3,
}
CONSTANTS = ("pi", "e")

_SYNONYMS = {"ln": "log", "maximum": "max", "minimum": "min"} | {
    f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")
}
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_COMPARISONS: dict[type, Callable[..., Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}

Formula = Callable[[Any, Backend], Any]


def parse_formula(
    text: str, variable: str, named: Mapping[str, Formula], parameters: tuple[str, ...] = ()
) -> Formula:
    """Check `text` against the allow-list. It may call the `named` formulas as functions.

    The back end must hold a value for each of the `parameters`, as it does for the constants.
    """
    return _Builder(variable, named, parameters).build(parse_expression(text))


def _applied(operation: Callable[..., Any], *operands: Formula) -> Formula:
    return lambda x, backend: operation(*(operand(x, backend) for operand in operands))


def _called(name: str, *operands: Formula) -> Formula:
    return lambda x, backend: backend[name](*(operand(x, backend) for operand in operands))


def _number(value: float) -> Formula:
    return lambda x, backend: backend["number"](value)


@dataclass(frozen=True)
class _Builder:
    variable: str
    named: Mapping[str, Formula]
    parameters: tuple[str, ...]

    def build(self, node: ast.expr) -> Formula:
        match node:
            case ast.Constant(value=int() | float() as value) if abs(value) < 1e308:
                return _number(value)
            case ast.Name(id=name):
                return self._name(name)
            case ast.BinOp(left, op, right) if type(op) in OPERATORS:
                return _applied(OPERATORS[type(op)], self.build(left), self.build(right))
            case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
                return _applied(OPERATORS[type(op)], self.build(operand))
            case ast.Compare():
                return _called("where", self._condition(node), _number(1), _number(0))
            case ast.IfExp(test, body, orelse):
                return self._call("where", [test, body, orelse])
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return self._call(_SYNONYMS.get(name.lower(), name.lower()), arguments)
        raise ValueError(
            f"{ast.unparse(node)!r} is not allowed in a formula; use {self.variable}, numbers, "
            f"+ - * / **, and functions such as exp({self.variable})"
        )

    def _name(self, name: str) -> Formula:
        if name.lower() == self.variable:
            return lambda x, backend: x
        if name.lower() in (*CONSTANTS, *self.parameters):
            return lambda x, backend: backend[name.lower()]
        raise ValueError(f"unknown name {name!r} in the formula; its variable is {self.variable}")

    def _condition(self, node: ast.expr) -> Formula:
        match node:
            case ast.Compare(left, [op], [right]) if type(op) in _COMPARISONS:
                return _applied(_COMPARISONS[type(op)], self.build(left), self.build(right))
        raise ValueError(f"{ast.unparse(node)!r} must be one comparison, with <, <=, > or >=")

    def _call(self, name: str, arguments: list[ast.expr]) -> Formula:
        arity = FUNCTIONS.get(name, 1 if name in self.named else None)
        if arity is None:
            known = sorted({*FUNCTIONS, *self.named})
            raise ValueError(
                f"unknown function {name!r}.{suggestion(name, known)} "
                f"A formula may call: {', '.join(known)}"
            )
        if len(arguments) != arity:
            raise ValueError(f"{name} takes {arity} argument(s), not {len(arguments)}")
        if name == "where":
            return _called(name, self._condition(arguments[0]), *map(self.build, arguments[1:]))
        if name in FUNCTIONS:
            return _called(name, *map(self.build, arguments))
        outer, inner = self.named[name], self.build(arguments[0])
        return lambda x, backend: outer(inner(x, backend), backend)
