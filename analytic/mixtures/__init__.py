"""Mixtures of equal modes: when W₁ descent finds them all, and when an f-divergence is trapped."""

from typing import TYPE_CHECKING

from analytic.exports import on_first_use

if TYPE_CHECKING:
    from analytic.mixtures.barrier import Separation, theorem2_constant
    from analytic.mixtures.certificate import Certificate, certify_descent
    from analytic.mixtures.conditions import Conditions
    from analytic.mixtures.constants import Constants, corollary3_constant, theorem1_constant
    from analytic.mixtures.layouts import cross, grid, ring, sample_mixture
    from analytic.mixtures.proofs import check_divergence

_MODULES = {
    "Separation": "barrier",
    "theorem2_constant": "barrier",
    "Certificate": "certificate",
    "certify_descent": "certificate",
    "Conditions": "conditions",
    "Constants": "constants",
    "corollary3_constant": "constants",
    "theorem1_constant": "constants",
    "cross": "layouts",
    "grid": "layouts",
    "ring": "layouts",
    "sample_mixture": "layouts",
    "check_divergence": "proofs",
}
__all__ = [
    "Certificate",
    "Conditions",
    "Constants",
    "Separation",
    "certify_descent",
    "check_divergence",
    "corollary3_constant",
    "cross",
    "grid",
    "ring",
    "sample_mixture",
    "theorem1_constant",
    "theorem2_constant",
]
__getattr__ = on_first_use(__name__, _MODULES)
