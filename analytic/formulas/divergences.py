"""The named f-divergences ∫Q·f(P/Q), each defined once by a formula in t."""

from analytic.formulas.formula import CONSTANTS, Formula, parse_formula
from analytic.formulas.syntax import MAX_LENGTH, suggestion

DIVERGENCES = {
    # Twice the usual Jensen-Shannon divergence, as in Li, Zhang and Farnia.
    "js": "t*log(2*t/(t + 1)) + log(2/(t + 1))",
    "reverse-kl": "-log(t)",
    "hellinger": "(sqrt(t) - 1)**2",
    "neyman": "(t - 1)**2/t",
    "kl": "t*log(t)",
    "pearson": "(t - 1)**2",
    "tv": "abs(t - 1)/2",
}


def parse_divergence(text: str) -> tuple[str, Formula]:
    """The standard spelling and the formula of an f-divergence's name, or of a formula in t."""
    text = text.strip()
    name = text.lower().replace("_", "-").replace(" ", "-")
    if name in DIVERGENCES:
        return name, parse_formula(DIVERGENCES[name], "t", {})
    is_word = name.replace("-", "").isalpha() and not {"t", *CONSTANTS} & set(name.split("-"))
    if is_word and len(text) <= MAX_LENGTH:
        raise ValueError(
            f"unknown f-divergence {text!r}.{suggestion(text, DIVERGENCES)} "
            f"Give a formula in t, or one of: {', '.join(DIVERGENCES)}"
        )
    return text, parse_formula(text, "t", {})
