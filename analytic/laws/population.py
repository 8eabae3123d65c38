"""A SciPy distribution as the data."""

from typing import Any

import numpy as np

from analytic.inputs import LARGEST_VALUE
from analytic.laws import distributions
from analytic.laws.curve import Curve, DataLaw
from analytic.laws.family import resolve_family
from analytic.laws.lattice import SINGLY, lattice_atoms
from analytic.laws.sample import Sample, weight_steps
from analytic.laws.tabulate import InfiniteMean, UnusableFunction


def population_law(distribution: Any) -> tuple[DataLaw | None, int]:
    """The distribution's law, and its highest finite moment up to 2. Without a mean it has none."""
    distributions.checked_support(distribution)
    standard, location, scale = distributions.standardised(distribution)
    if not (abs(location) <= LARGEST_VALUE and scale <= LARGEST_VALUE):
        raise ValueError(f"the distribution's loc and scale must be at most {LARGEST_VALUE:g}")
    if distributions.is_discrete(standard):
        return _discrete(standard, location)
    try:
        table = resolve_family("identity", standard).table
    except ValueError as error:
        if isinstance(error.__cause__, InfiniteMean):
            return None, 0
        if isinstance(error.__cause__, UnusableFunction):
            raise ValueError(f"the distribution's quantile function {error.__cause__}") from None
        raise
    return Curve(table, location, scale), 2 if table.variance < np.inf else 1


def _discrete(distribution: Any, location: float) -> tuple[Sample, int]:
    family, precision = getattr(distribution, "dist", distribution), 0.0
    if hasattr(family, "xk"):
        values, masses, order = family.xk.astype(np.float64), family.pk, 2
    else:
        inverse = distribution.ppf if hasattr(distribution, "ppf") else distribution.icdf
        lower, median, upper = inverse(np.array([0.25, 0.5, 0.75])).tolist()
        if not np.isfinite(upper - lower + median):
            raise ValueError("SciPy cannot compute this distribution's quartiles; fit a sample")
        support = distributions.checked_support(distribution)
        values, masses, order = lattice_atoms(distribution.pmf, support, median, upper - lower)
        location += median
        if upper - lower > SINGLY:
            # Grouping the bulk moves it a little, which must not break a tie between the signs.
            precision = 1e-9 * (upper - lower) / (abs(location) + upper - lower)
    if order and not abs(masses.sum() - 1) < 1e-6:
        raise ValueError(
            f"the distribution's probabilities add up to {masses.sum():.9g} where they were "
            "followed; pass its values as the data, and its probabilities as weights"
        )
    held = masses > 0
    return Sample(
        values[held], *weight_steps(np.r_[masses[held], 0.0]), origin=location, precision=precision
    ), order
