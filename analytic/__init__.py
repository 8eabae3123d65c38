"""Formulas and solvers: the best generator that theory allows. Nothing here needs PyTorch."""

from typing import TYPE_CHECKING

from analytic.exports import on_first_use
from analytic.formulas.activations import ACTIVATIONS
from analytic.formulas.divergences import DIVERGENCES
from analytic.one_d.fit import Fit
from analytic.one_d.ranking import Ranking, rank_activations
from analytic.one_d.solve import solve1d

if TYPE_CHECKING:
    from analytic.distances.line import wasserstein1d
    from analytic.distances.sliced import sliced_wasserstein
    from analytic.mixtures import (
        certify_descent,
        corollary3_constant,
        theorem1_constant,
        theorem2_constant,
    )
    from analytic.networks.lipschitz.bounds import least_share_between, lipschitz_floor
    from analytic.networks.lipschitz.fit import LipschitzFit
    from analytic.networks.lipschitz.solve import least_lipschitz, lipschitz_curve, solve_lipschitz
    from analytic.networks.loading import load_generator
    from analytic.networks.relu.fit import ReluFit
    from analytic.networks.relu.solve import solve_relu
    from analytic.sliced.closed_form import stand_in_optimum
    from analytic.sliced.fit import SlicedFit
    from analytic.sliced.frechet import frechet_distance
    from analytic.sliced.lqg import lqg_optimum
    from analytic.sliced.objective import sliced_objective, sliced_objective_gradient
    from analytic.sliced.precise import precise_gradient, precise_objective
    from analytic.sliced.solve import compare_sliced, linear_distance, solve_sliced
    from analytic.sliced.symbolic import (
        determinant_derivative,
        symbolic_gradient,
        symbolic_objective,
    )
    from analytic.symbolic import derive

_MODULES = {
    "derive": "symbolic",
    "wasserstein1d": "distances.line",
    "sliced_wasserstein": "distances.sliced",
    "sliced_objective": "sliced.objective",
    "sliced_objective_gradient": "sliced.objective",
    "precise_objective": "sliced.precise",
    "precise_gradient": "sliced.precise",
    "symbolic_objective": "sliced.symbolic",
    "symbolic_gradient": "sliced.symbolic",
    "determinant_derivative": "sliced.symbolic",
    "stand_in_optimum": "sliced.closed_form",
    "solve_sliced": "sliced.solve",
    "compare_sliced": "sliced.solve",
    "linear_distance": "sliced.solve",
    "SlicedFit": "sliced.fit",
    "frechet_distance": "sliced.frechet",
    "lqg_optimum": "sliced.lqg",
    "solve_lipschitz": "networks.lipschitz.solve",
    "lipschitz_curve": "networks.lipschitz.solve",
    "least_lipschitz": "networks.lipschitz.solve",
    "LipschitzFit": "networks.lipschitz.fit",
    "lipschitz_floor": "networks.lipschitz.bounds",
    "least_share_between": "networks.lipschitz.bounds",
    "solve_relu": "networks.relu.solve",
    "ReluFit": "networks.relu.fit",
    "load_generator": "networks.loading",
    "theorem1_constant": "mixtures",
    "corollary3_constant": "mixtures",
    "theorem2_constant": "mixtures",
    "certify_descent": "mixtures",
}
__all__ = [
    "ACTIVATIONS",
    "DIVERGENCES",
    "Fit",
    "LipschitzFit",
    "Ranking",
    "ReluFit",
    "SlicedFit",
    "certify_descent",
    "compare_sliced",
    "corollary3_constant",
    "derive",
    "determinant_derivative",
    "frechet_distance",
    "least_lipschitz",
    "least_share_between",
    "linear_distance",
    "lipschitz_curve",
    "lipschitz_floor",
    "load_generator",
    "lqg_optimum",
    "precise_gradient",
    "precise_objective",
    "rank_activations",
    "sliced_objective",
    "sliced_objective_gradient",
    "sliced_wasserstein",
    "solve1d",
    "solve_lipschitz",
    "solve_relu",
    "solve_sliced",
    "stand_in_optimum",
    "symbolic_gradient",
    "symbolic_objective",
    "theorem1_constant",
    "theorem2_constant",
    "wasserstein1d",
]
__getattr__ = on_first_use(__name__, _MODULES)
