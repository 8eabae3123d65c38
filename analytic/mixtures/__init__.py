"""Mixtures of equal modes: when W₁ descent finds them all, and when an f-divergence is trapped."""

from typing import TYPE_CHECKING

from analytic.exports import on_first_use

if TYPE_CHECKING:
    from analytic.mixtures.assessment import Assessment, assess_mixture
    from analytic.mixtures.barrier import Separation, theorem2_constant
    from analytic.mixtures.certificate import Certificate, certify_descent
    from analytic.mixtures.chance import Chance, certified_probability
    from analytic.mixtures.comparison import Comparison, compare_descents
    from analytic.mixtures.conditions import Conditions
    from analytic.mixtures.constants import Constants, corollary3_constant, theorem1_constant
    from analytic.mixtures.descent import Descent, descend
    from analytic.mixtures.landscape import Landscape, two_centre_landscape
    from analytic.mixtures.layouts import cross, grid, ring, sample_mixture
    from analytic.mixtures.overview import Overview, constants_overview
    from analytic.mixtures.proofs import check_divergence
    from analytic.mixtures.sources import read_centres
    from analytic.mixtures.threshold import trapping_threshold

_MODULES = {
    "Assessment": "assessment",
    "assess_mixture": "assessment",
    "Separation": "barrier",
    "theorem2_constant": "barrier",
    "Certificate": "certificate",
    "certify_descent": "certificate",
    "Chance": "chance",
    "certified_probability": "chance",
    "Comparison": "comparison",
    "compare_descents": "comparison",
    "Conditions": "conditions",
    "Constants": "constants",
    "corollary3_constant": "constants",
    "theorem1_constant": "constants",
    "Descent": "descent",
    "descend": "descent",
    "Landscape": "landscape",
    "two_centre_landscape": "landscape",
    "cross": "layouts",
    "grid": "layouts",
    "ring": "layouts",
    "sample_mixture": "layouts",
    "Overview": "overview",
    "constants_overview": "overview",
    "check_divergence": "proofs",
    "read_centres": "sources",
    "trapping_threshold": "threshold",
}
__all__ = [
    "Assessment",
    "Certificate",
    "Chance",
    "Comparison",
    "Conditions",
    "Constants",
    "Descent",
    "Landscape",
    "Overview",
    "Separation",
    "assess_mixture",
    "certified_probability",
    "certify_descent",
    "check_divergence",
    "compare_descents",
    "constants_overview",
    "corollary3_constant",
    "cross",
    "descend",
    "grid",
    "read_centres",
    "ring",
    "sample_mixture",
    "theorem1_constant",
    "theorem2_constant",
    "trapping_threshold",
    "two_centre_landscape",
]
__getattr__ = on_first_use(__name__, _MODULES)
