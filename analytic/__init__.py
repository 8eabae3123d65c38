"""Formulas and solvers: the best generator that theory allows. Nothing here needs PyTorch."""

from typing import TYPE_CHECKING, Any

from analytic.formulas.activations import ACTIVATIONS
from analytic.one_d.fit import Fit
from analytic.one_d.ranking import Ranking, rank_activations
from analytic.one_d.solve import solve1d

if TYPE_CHECKING:
    from analytic.symbolic import derive

__all__ = ["ACTIVATIONS", "Fit", "Ranking", "derive", "rank_activations", "solve1d"]


def __getattr__(name: str) -> Any:
    # SymPy takes longer to import than solve1d takes to run.
    if name == "derive":
        from analytic.symbolic import derive

        return derive
    raise AttributeError(f"module 'analytic' has no attribute {name!r}")
