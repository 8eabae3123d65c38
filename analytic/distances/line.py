"""`wasserstein1d`: read each side as a law, and take the quickest exact route between the two."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from analytic.arrays import CHUNK, Numbers, Result, map_on_threads
from analytic.distances.coupling import even_distance, even_pieces, real_order, weighted_distance
from analytic.distances.quadrature import Continuous, integrated_distance, no_moment
from analytic.inputs import checked_weights, vector
from analytic.laws import distributions
from analytic.laws.curve import Curve
from analytic.laws.latent import resolve_latent
from analytic.laws.population import population_law
from analytic.laws.sample import Sample
from analytic.laws.sorting import integer_base, sort_sample, sorted_floats
from analytic.one_d.fit import Fit
from analytic.one_d.moments import law_moments
from analytic.one_d.quadratic import quadratic_distance
from analytic.one_d.w1.solver import absolute_distance


class _Given(NamedTuple):
    values: Numbers
    weights: Numbers | None
    name: str


@runtime_checkable
class _Network(Protocol):
    """A generator of `analytic.networks`, which builds on this package."""

    def law(self) -> Sample | Continuous: ...


def wasserstein1d(
    x: Any, y: Any, q: float = 1, *, x_weights: Any = None, y_weights: Any = None
) -> float:
    """W_q = (∫|Q_x(u) − Q_y(u)|^q du)^(1/q), exactly for the samples as given.

    Args:
        x, y: Each a sample of any size, a SciPy distribution, or the result of `solve1d`,
            `solve_lipschitz` or `solve_relu`.
        q: The order, any number from 1. Between samples it may be infinite.
        x_weights, y_weights: One non-negative weight for each value. They need not add up to 1.

    Example:
        >>> wasserstein1d([3, 0], [0], x_weights=[1, 3])
        0.75
    """
    q = real_order(q)
    given = (x, x_weights, "x"), (y, y_weights, "y")
    samples = [_checked(*side) for side in given if not _is_law(side[0])]
    if len(samples) == 2:
        return _between_samples(*_without_shared_base(*samples), q)
    sides: list[Sample | Continuous] = [sort_sample(*sample) for sample in samples]
    sides += [_law(*side, q) for side in given if _is_law(side[0])]
    first, second = sorted(sides, key=lambda side: isinstance(side, Continuous))
    if isinstance(second, Sample):
        assert isinstance(first, Sample)
        return weighted_distance(first, second, q)
    if q not in (1, 2):
        return integrated_distance(first, second, q)
    data, curve = first if isinstance(first, Sample) else first.curve, second.curve
    generator = curve.table, curve.origin, curve.unit
    if q == 1:
        return float(absolute_distance(data, *generator))
    *_, exact = law_moments(data, curve.table)
    return float(quadratic_distance(exact, *generator))


def _between_samples(x: _Given, y: _Given, q: float) -> float:
    def both(sort: Callable[[_Given], Result]) -> list[Result]:
        large = min(len(x.values), len(y.values)) > CHUNK
        return map_on_threads(sort, [x, y]) if large else [sort(x), sort(y)]

    if x.weights is None and y.weights is None:
        first, second = both(lambda side: sorted_floats(side.values, side.name))
        return float(even_distance(first, second, even_pieces(len(first), len(second)), q))
    first_law, second_law = both(lambda side: sort_sample(*side))
    return weighted_distance(first_law, second_law, q)


def _is_law(side: Any) -> bool:
    return isinstance(side, Fit | _Network) or distributions.is_distribution(side)


def _checked(data: Any, weights: Any, name: str) -> _Given:
    values = vector(data, name, "pass one column, or use sliced_wasserstein")
    try:
        return _Given(values, checked_weights(weights, len(values)), name)
    except ValueError as error:
        raise ValueError(f"{name}_weights: {error}") from None


def _without_shared_base(x: _Given, y: _Given) -> tuple[_Given, _Given]:
    """Integers such as nanosecond times are moved together, to where float64 tells them apart."""
    x_base, y_base = integer_base(x.values), integer_base(y.values)
    if x_base * y_base <= 0 or abs(x_base - y_base) >= 2**62:
        return x, y
    moved = (y.values - y_base).astype(np.int64) + (y_base - x_base)
    return x._replace(values=x.values - x_base), y._replace(values=moved)


def _law(source: Any, weights: Any, name: str, q: float) -> Sample | Continuous:
    if weights is not None:
        raise ValueError(f"{name} is a distribution, which takes no weights; omit {name}_weights")
    if q == math.inf:
        raise ValueError(f"an infinite q needs two samples, and {name} is a distribution")
    if isinstance(source, Fit):
        return _fitted_law(source, name, q)
    if isinstance(source, _Network):
        return source.law()
    law, finite_order = population_law(source)
    if law is None or finite_order < min(int(q), 2):
        raise ValueError(f"{name}: {no_moment(q)}")
    if isinstance(law, Curve):
        return Continuous(law, resolve_latent(distributions.standardised(source)[0]).quantile)
    if q not in (1, 2) and np.isinf(source.support()).any() and not _tail_has_ended(law, q):
        raise ValueError(f"{name}: {no_moment(q)}")
    return law


def _fitted_law(fit: Fit, name: str, q: float) -> Sample | Continuous:
    if fit.axis is not None:
        raise ValueError(f"{name} holds a fit for each column; fit one column by itself")
    if fit.theta2 == 0:
        return Sample(np.array([fit.theta1]))
    fit.family.require_moment(min(int(q), 2))
    sign, table, direct = np.sign(fit.theta2), fit.family.table, fit.family.direct
    curve = Curve(table if sign > 0 else table.rescaled(0, -1), fit.theta1, abs(fit.theta2))
    return Continuous(curve, direct and (lambda levels: sign * direct(sign * levels)))


def _tail_has_ended(atoms: Sample, q: float) -> bool:
    """Whether the outer half of the atoms' range adds nothing to their moment of order q."""
    reach = np.abs(atoms.values) / (np.abs(atoms.values).max() or 1)
    shares = atoms.masses(slice(0, len(reach))) * reach**q
    outer = reach > 0.5
    # Masses that underflow end a tail abruptly, at values that still matter.
    return bool(shares[outer].sum() <= 1e-10 * shares.sum() or len(reach) < 32)
