"""Exact nearest neighbours, and the scores built on them. PyTorch is needed only for a GPU."""

from empirical.neighbours.scores import DensityCoverage, density_coverage
from empirical.neighbours.search import nearest_neighbours

__all__ = ["DensityCoverage", "density_coverage", "nearest_neighbours"]
