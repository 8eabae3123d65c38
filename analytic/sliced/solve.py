"""`solve_sliced`: linear generators, measured on directions that none was fitted to."""

import math
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from analytic.arrays import Floats, Seed, one_blas_thread
from analytic.distances.dask_cloud import cloud_of
from analytic.distances.directions import MAX_DIRECTIONS
from analytic.inputs import checked_order, real_array, require_finite, whole_number
from analytic.progress import progress_bar
from analytic.sliced import absolute
from analytic.sliced.closed_form import stand_in_optimum
from analytic.sliced.comparison import Comparison
from analytic.sliced.fit import METHODS, SlicedFit
from analytic.sliced.frame import Frame, principal_frame
from analytic.sliced.search import best_generator, first_directions, rescaled
from analytic.sliced.slices import Slices, draw_slices, measure


def solve_sliced(
    data: Any, rank: int, *, method: str = "exact", q: int = 2, **options: Any
) -> SlicedFit:
    """The generator mean + ΘZ, with Θ of shape (d, rank), nearest to the data in SW_q.

    Args:
        data: n samples, as an (n, d) array, data frame or tensor. Further axes are flattened.
        rank: The dimension of Z, from 1 to d.
        method: "exact" minimises the true sliced distance. "surrogate" is the paper's closed form
            on the principal axes, "pca" is r-PCA, and "rescaled-pca" is its best multiple.
        q: The order, 1 or 2. For 1 the exact method fits the mean too.
        options: `rng`, `standardise`, `n_projections`, `tolerance`, `names` and `progress`, as for
            `compare_sliced`.

    Example:
        >>> fit = solve_sliced([[-1, 5], [1, 5]], rank=1, rng=0)
        >>> fit.mean.tolist(), fit.theta.round(4).tolist()
        ([0.0, 5.0], [[0.7979], [0.0]])
    """
    return compare_sliced(data, rank, methods=[method], q=q, **options)[method]


def compare_sliced(
    data: Any,
    rank: int,
    *,
    methods: Sequence[str] = tuple(METHODS),
    q: int = 2,
    rng: Seed = None,
    standardise: bool = False,
    n_projections: int | None = None,
    tolerance: float = 2e-3,
    names: Sequence[str] | None = None,
    progress: bool = True,
) -> Comparison:
    """The generator of each method of `solve_sliced`, all measured on the same fresh directions.

    Args:
        standardise: Measure each column in its standard deviations. Θ stays in the data's units.
        n_projections: How many fresh directions to measure on: by default up to 4,096, and fewer
            for many rows in few dimensions. The limit is ten million.
        tolerance: The share of the least cost that the exact fit may expect to fall short by.
        names: The columns' names, by default those of a data frame.
        progress: Show a progress bar if the work takes over a second.
    """
    rank, q = whole_number(rank, "rank", 1), checked_order(q)
    for method in methods:
        if method not in METHODS:
            raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    if not (isinstance(tolerance, Real) and 0 < float(tolerance) < 1):
        raise ValueError(f"tolerance must lie between 0 and 1, as 0.002 does, not {tolerance!r}")
    cloud = cloud_of(data, "data")
    if rank > cloud.d:
        raise ValueError(f"rank must be from 1 to the data's {cloud.d} dimensions, not {rank}")
    columns = column_names(data, names, cloud.d)
    frame = principal_frame(cloud, np.zeros((cloud.d, rank)), standardise=standardise)
    count = _fresh_count(n_projections, frame)
    fitting, measuring = np.random.default_rng(rng).spawn(2)
    with one_blas_thread(), progress_bar(count, "directions", shown=progress) as bar:

        def draw(more: int) -> Slices:
            bar.total += more
            return Slices.joined([*draw_slices(frame, more, fitting, bar.update)])

        thetas = _generators(frame, rank, methods, draw, tolerance, fitting)
        generators = {
            name: absolute.Linear(theta, np.zeros(frame.p)) for name, theta in thetas.items()
        }
        if q == 2:
            fresh = draw_slices(frame, count, measuring, bar.update)
            distances, gap_bound = measure(frame, [*thetas.values()], fresh)
        else:

            def draw_quantiles(more: int) -> absolute.Quantiles:
                bar.total += more
                return absolute.Quantiles.drawn(frame, more, fitting, bar.update)

            generators = _for_absolute(frame, generators, draw_quantiles, tolerance)
            distances, gap_bound = absolute.measure_absolute(
                frame, [*generators.values()], count, measuring, bar.update
            )
    results = dict(zip(generators, zip(distances, generators.values(), strict=True), strict=True))
    if "exact" in results:
        # Where a simple answer is as good as optimal, sampling noise can put it a hair ahead.
        results["exact"] = min(results.values(), key=lambda result: result[0][0])
    shared = gap_bound, frame.sigma, cloud.n, columns, frame.scales if standardise else None, q
    fits = []
    for method in methods:
        figures, (theta, mean) = results[method]
        centre = frame.mean + frame.generator(mean[:, None])[:, 0]
        fits.append(SlicedFit(method, _tidied(frame, theta), centre, *figures, *shared))
    return Comparison.of(fits, frame)


def linear_distance(
    data: Any,
    theta: Any,
    mean: Any = None,
    *,
    q: int = 2,
    n_projections: int | None = None,
    rng: Seed = None,
) -> tuple[float, float]:
    """SW_q between the data and any generator mean + ΘZ, and its standard error.

    The generator is not sampled. Without `mean`, it has the data's.
    """
    cloud, matrix = cloud_of(data, "data"), real_array(theta, "theta").astype(np.float64)
    centre = cloud.centre if mean is None else real_array(mean, "mean").astype(np.float64)
    if matrix.ndim != 2 or len(matrix) != cloud.d or centre.shape != (cloud.d,):
        raise ValueError(
            f"for data in {cloud.d} dimensions, theta must have shape ({cloud.d}, r) and mean "
            f"({cloud.d},), not {matrix.shape} and {centre.shape}"
        )
    require_finite(matrix, "theta")
    require_finite(centre, "mean")
    if checked_order(q) == 1:
        both = np.c_[matrix, centre - cloud.centre]
        frame = principal_frame(cloud, both)
        both, count = frame.coordinates(both), _fresh_count(n_projections, frame)
        generator, measuring = (
            absolute.Linear(both[:, :-1], both[:, -1]),
            np.random.default_rng(rng).spawn(2)[1],
        )
        return absolute.measure_absolute(
            frame, [generator], count, measuring, lambda _: None
        ).distances[0]
    frame = principal_frame(cloud, matrix)
    count = _fresh_count(n_projections, frame)
    fresh = draw_slices(frame, count, np.random.default_rng(rng).spawn(2)[1], lambda _: None)
    with one_blas_thread():
        ((centred, error),), _ = measure(frame, [frame.coordinates(matrix)], fresh)
    distance = math.hypot(centred, *(centre - cloud.centre) / math.sqrt(cloud.d))
    return distance, error * (centred / distance if distance else 1)


def _generators(
    frame: Frame,
    rank: int,
    methods: Sequence[str],
    draw: Callable[[int], Slices],
    tolerance: float,
    rng: np.random.Generator,
) -> dict[str, Floats]:
    """In the frame's coordinates. The exact fit brings the others along, to be compared with."""
    leading = np.eye(frame.p, rank)
    pca = leading * np.sqrt(frame.variances[:rank])
    scale = stand_in_optimum(frame.d, rank, frame.sigma / frame.unit).scale
    thetas = {"surrogate": scale * leading, "pca": pca}
    if not frame.variances.any():
        return dict.fromkeys(methods, pca)
    if {"rescaled-pca", "exact"} & {*methods}:
        slices = draw(first_directions(frame))
        thetas["rescaled-pca"] = start = rescaled(pca, frame, slices)
        if "exact" in methods:
            return {"exact": best_generator(frame, start, slices, draw, tolerance, rng), **thetas}
    return {method: thetas[method] for method in methods}


def _for_absolute(
    frame: Frame,
    generators: dict[str, absolute.Linear],
    draw: Callable[[int], absolute.Quantiles],
    tolerance: float,
) -> dict[str, absolute.Linear]:
    """Each method's generator for q = 1, from its generator for q = 2."""
    if not frame.variances.any():
        return generators
    found = dict(generators)
    if "surrogate" in found:
        theta, mean = found["surrogate"]
        rank = theta.shape[1]
        scale = stand_in_optimum(frame.d, rank, frame.sigma / frame.unit, 1).scale
        found["surrogate"] = absolute.Linear(scale * np.eye(frame.p, rank), mean)
    if "rescaled-pca" in found:
        quantiles, (theta, mean) = draw(absolute.first_count(frame)), found["rescaled-pca"]
        found["rescaled-pca"] = quantiles.best_between(
            absolute.Linear(0 * theta, mean), found["rescaled-pca"], 2
        )
        if "exact" in found:
            found["exact"] = absolute.best_absolute(
                frame, found["exact"], quantiles, draw, tolerance
            )
    return found


def _tidied(frame: Frame, theta: Floats) -> Floats:
    """Turning Z changes no law: make the columns orthogonal, longest first, and mostly positive."""
    products = theta.T @ theta
    if np.count_nonzero(products) > np.count_nonzero(products.diagonal()):
        theta = theta @ np.linalg.eigh(products)[1][:, ::-1]
    theta = frame.generator(theta)
    largest = theta[np.abs(theta).argmax(axis=0), np.arange(theta.shape[1])]
    return theta * np.sign(largest) + 0.0


def _fresh_count(n_projections: int | None, frame: Frame) -> int:
    if n_projections is None:
        least = max(2 * first_directions(frame), 4 * frame.p)
        return min(max(least, 2**22 // frame.cloud.n), 4096, 1024 * (frame.p - 1) or 2)
    return whole_number(n_projections, "n_projections", 2, MAX_DIRECTIONS)


def column_names(data: Any, names: Any, d: int) -> tuple[str, ...] | None:
    """The names that were given, or else a data frame's own."""
    names = getattr(data, "columns", None) if names is None else names
    if names is not None and len(names) != d:
        raise ValueError(f"there are {len(names)} names for {d} columns; pass one for each")
    return None if names is None else tuple(map(str, names))
