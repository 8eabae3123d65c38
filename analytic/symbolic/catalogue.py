"""The catalogue of closed forms. `python -m analytic.symbolic.catalogue` prints the page."""

from collections.abc import Iterator

import sympy as sp

from analytic.symbolic.derivation import derive
from analytic.symbolic.parsing import parse_random_variable
from analytic.symbolic.report import FIELDS
from analytic.symbolic.result import Derivation

LAWS = (
    "normal(mu, sigma)",
    "uniform(a, b)",
    "exponential(lambda)",
    "laplace(mu, s)",
    "logistic(mu, s)",
    "lognormal(mu, sigma)",
    "rademacher",
)
ACTIVATIONS = ("identity", "relu", "leaky_relu", "abs", "square", "exp")

_INTRODUCTION = """# Catalogue of closed forms

The optimum for q = 2 and a standard normal Z, as [`derive`](derive.md) gives it. This page is the
output of `python -m analytic.symbolic.catalogue`, and each entry is tested against `solve1d`.

The parameters are those of `sympy.stats`. `rademacher` is −1 or 1 with equal chances. A tie means
that the opposite sign of θ2 is just as good. Where the table says "integral", `derive` finds no
closed form, and returns an integral that `evalf` works out.
"""


def entries() -> Iterator[tuple[str, str, Derivation]]:
    for law in LAWS:
        for h in ACTIVATIONS:
            yield law, h, derive(h, parse_random_variable(law))


def is_closed(result: Derivation) -> bool:
    return not any(getattr(result, field).has(sp.Integral) for field in FIELDS)


def page() -> str:
    results = {(law, h): result for law, h, result in entries()}
    rows = [["data", *(f"`{h}`" for h in ACTIVATIONS)], ["---"] * (len(ACTIVATIONS) + 1)]
    sections = []
    for law in LAWS:
        closed = {h: results[law, h] for h in ACTIVATIONS if is_closed(results[law, h])}
        rows.append([f"`{law}`", *("closed" if h in closed else "integral" for h in ACTIVATIONS)])
        sections += [f"## {law}\n"] * bool(closed) + [_entry(result) for result in closed.values()]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return "\n".join([_INTRODUCTION, table, *sections])


def _entry(result: Derivation) -> str:
    formulas = "".join(f"{field:<6} = {getattr(result, field)}\n" for field in FIELDS)
    tie = "" if result.unique else ", a tie"
    return f"**`{result.h}`**: Case {result.case}{tie}.\n\n```text\n{formulas}```\n"


if __name__ == "__main__":
    print(page(), end="")
