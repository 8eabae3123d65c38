"""Formulas and solvers: the best generator that theory allows. Nothing here needs PyTorch."""

from analytic.formulas.activations import ACTIVATIONS
from analytic.one_d.fit import Fit
from analytic.one_d.solve import solve1d

__all__ = ["ACTIVATIONS", "Fit", "solve1d"]
