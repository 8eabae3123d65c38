"""Formulas and solvers: the best generator that theory allows. Nothing here needs PyTorch."""

from analytic.exports import on_first_use
from analytic.formulas.activations import ACTIVATIONS
from analytic.formulas.divergences import DIVERGENCES
from analytic.one_d.fit import Fit
from analytic.one_d.ranking import Ranking, rank_activations
from analytic.one_d.solve import solve1d

_MODULES = {
    "derive": "symbolic",
    "wasserstein1d": "distances.line",
    "sliced_wasserstein": "distances.sliced",
    "sliced_objective": "sliced.objective",
    "sliced_objective_gradient": "sliced.objective",
    "stand_in_optimum": "sliced.closed_form",
    "solve_sliced": "sliced.solve",
    "compare_sliced": "sliced.solve",
    "linear_distance": "sliced.solve",
    "SlicedFit": "sliced.fit",
    "lqg_optimum": "sliced.lqg",
    "theorem1_constant": "mixtures",
    "corollary3_constant": "mixtures",
    "theorem2_constant": "mixtures",
    "certify_descent": "mixtures",
}
__all__ = ["ACTIVATIONS", "DIVERGENCES", "Fit", "Ranking", "rank_activations", "solve1d"]
__getattr__ = on_first_use(__name__, _MODULES)
