"""Text to a syntax tree of bounded size. Nothing here or downstream executes the text."""

import ast
from collections.abc import Iterable

from analytic.process import without_warnings

MAX_LENGTH = 1000
MAX_DEPTH = 50


def parse_expression(text: str) -> ast.expr:
    """Parse one expression, reading `^` as a power."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"the formula has {len(text)} characters; the limit is {MAX_LENGTH}")
    too_deep = ValueError(f"the formula is nested too deeply; the limit is {MAX_DEPTH} levels")
    try:
        with without_warnings():
            tree = ast.parse(text.strip().replace("^", "**").replace("−", "-"), mode="eval").body
    except (RecursionError, MemoryError):
        raise too_deep from None
    except (SyntaxError, ValueError) as error:
        if "too many nested" in str(error):
            raise too_deep from None
        raise ValueError(
            f"cannot read {text!r} as a formula; check its brackets and write products with *"
        ) from None
    level: list[ast.AST] = [tree]
    for _ in range(MAX_DEPTH + 1):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise too_deep
    return tree


def suggestion(name: str, known: Iterable[str]) -> str:
    """A clause that offers the known name nearest to a mistyped one, or nothing."""
    from difflib import get_close_matches

    nearest = get_close_matches(name.lower(), list(known), n=1, cutoff=0.5)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""
