"""Numbers for strict JSON and for text, including those beyond the range of a float."""

import math
from typing import Any


def finite(value: Any) -> float | None:
    """The value as a float, or None where JSON has no number for it."""
    return float(value) if value is not None and math.isfinite(value) else None


def short(value: Any) -> str:
    """Six digits of a float or an mpmath number."""
    if isinstance(value, float):
        return f"{value:.6g}"
    import mpmath

    return mpmath.nstr(value, 6)


def promise(failure: float) -> str:
    """What a bound on the probability of failure says about success."""
    if failure >= 1:
        return "vacuous: it promises nothing"
    if failure < 1e-4:
        return f"success >= 1 - {failure:.3g}"
    return f"success >= {math.floor((1 - failure) * 1e4 + 1e-9) / 1e4:.4f}"
