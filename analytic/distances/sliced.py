"""`sliced_wasserstein`: the mean of the 1-D cost over directions."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from analytic.arrays import CHUNK, THREADS, Floats, Indices, Numbers, Seed, chunks
from analytic.distances.cloud import Cloud, in_batches
from analytic.distances.coupling import even_distance, even_pieces, real_order, weighted_distance
from analytic.distances.directions import (
    GROUPS,
    MAX_DIRECTIONS,
    Average,
    draw_directions,
    mean_power_of_coordinate,
    rooted,
)
from analytic.inputs import checked_weights, matched, real_array, require_finite, whole_number
from analytic.laws.sorting import sort_sample
from analytic.progress import progress_bar
from analytic.text import line


@dataclass(frozen=True)
class SlicedDistance:
    """SW_q between two samples.

    Attributes:
        stderr: The error that comes from using finitely many directions, with the samples held
            fixed. It is None for a single direction.
    """

    distance: float
    stderr: float | None
    q: float
    n_projections: int

    @property
    def cost(self) -> float:
        return self.distance**self.q

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __float__(self) -> float:
        return self.distance

    def __str__(self) -> str:
        error = "" if self.stderr is None else f" +/- {self.stderr:.2g}"
        distance = line(f"sliced W{self.q:g}", f"{self.distance:.6g}{error}")
        return f"{distance}\n{line('directions', str(self.n_projections))}"


def sliced_wasserstein(
    x: Any,
    y: Any,
    q: float = 2,
    *,
    n_projections: int = 256,
    projections: Any = None,
    x_weights: Any = None,
    y_weights: Any = None,
    rng: Seed = None,
    progress: bool = False,
) -> SlicedDistance:
    """SW_q = (E W_q(ωᵀx, ωᵀy)^q)^(1/q), over uniform unit directions ω.

    Args:
        x, y: Samples of shapes (n, d) and (m, d). Further axes are flattened.
        q: The order, any finite number from 1.
        n_projections: How many random directions to use, up to ten million.
        projections: Directions to use instead, as the columns of a (d, L) matrix. They are not
            normalised, and the result is the plain mean over them.
        x_weights, y_weights: One non-negative weight for each row.

    Example:
        >>> round(sliced_wasserstein([[0, 0]], [[3, 4]], rng=0).cost, 6)
        12.5
    """
    q, count = real_order(q), whole_number(n_projections, "n_projections", 1, MAX_DIRECTIONS)
    if q == math.inf:
        raise ValueError("q must be finite for a sliced distance")
    pair = _Pair(Cloud.of(x, "x"), Cloud.of(matched(y, x), "y"), x_weights, y_weights, q)
    at_once = THREADS * pair.larger.batch
    if projections is None and pair.x.d == 1:
        return SlicedDistance(pair.unit * float(pair.measure(np.ones((1, 1)))[0, 0]), 0.0, q, 1)
    if projections is None:
        rounds = draw_directions(count, pair.x.d, np.random.default_rng(rng), at_once)
        # For a high q the cost lies in a few directions, and a regression would extrapolate.
        control_means = pair.control_means() if q <= 4 else []
    else:
        given = _checked_projections(projections, pair.x.d)
        count, rounds, control_means = len(given), _in_rounds(given, at_once), []
    # Powers are taken of ratios to the largest distance, so that no q overflows.
    average, largest = Average(control_means), 0.0
    with progress_bar(count, "directions", shown=progress) as bar:
        for directions, groups in rounds:
            distances, *controls = in_batches(pair.measure, directions, pair.larger)
            if distances.max() > largest:
                average.rescale((largest / distances.max()) ** q)
                largest = float(distances.max())
            average.add((distances / (largest or 1)) ** q, controls[: len(control_means)], groups)
            bar.update(len(groups))
    distance, error = rooted(*average.estimate(), q)
    unit = pair.unit * largest
    return SlicedDistance(unit * float(distance), unit * error if count > 1 else None, q, count)


class _Pair:
    """Two samples, measured along directions in a unit that they share."""

    def __init__(self, x: Cloud, y: Cloud, x_weights: Any, y_weights: Any, q: float) -> None:
        if x.d != y.d:
            raise ValueError(
                f"x has {x.d} dimensions and y has {y.d}; pass samples of shapes (n, d) and (m, d)"
            )
        self.x, self.y, self.q = x, y, q
        self.larger = x if x.n >= y.n else y
        self.weights = checked_weights(x_weights, x.n), checked_weights(y_weights, y.n)
        self.unit = max(x.unit, y.unit)
        self.shift = (y.centre - x.centre) / self.unit
        self.heading = self.shift / (math.hypot(*self.shift) or math.inf)
        self.pieces = list(even_pieces(x.n, y.n))

    def control_means(self) -> list[float]:
        spreads = [c.mean_squares().mean() * (c.unit / self.unit) ** 2 for c in (self.x, self.y)]
        shifted = bool(self.shift.any())
        return [*spreads, shifted * mean_power_of_coordinate(self.x.d, self.q)]

    def measure(self, directions: Floats) -> Floats:
        """Rows of the distance, and of the controls: two variances and the shift's power."""
        x, y = (cloud.project(directions / self.unit) for cloud in (self.x, self.y))
        shifts, rows = directions @ self.shift, np.zeros((4, len(directions)))
        for part in chunks(len(directions), max(CHUNK // self.larger.n, 1)):
            for row, values in enumerate((x[part], y[part]), 1):
                rows[row, part] = np.einsum("ij,ij->i", values, values) / values.shape[1]
            y[part] += shifts[part, None]
            rows[0, part] = self._distances(x[part], y[part])
        rows[3] = np.minimum(np.abs(directions @ self.heading), 1) ** self.q
        return rows

    def _distances(self, x: Floats, y: Floats) -> Any:
        if any(weights is not None for weights in self.weights):
            laws = (map(sort_sample, rows, self.weights) for rows in zip(x, y, strict=True))
            return [weighted_distance(first, second, self.q) for first, second in laws]
        x.sort()
        y.sort()
        return even_distance(x, y, self.pieces, self.q)


def _checked_projections(projections: Any, d: int) -> Numbers:
    matrix = real_array(projections, "projections")
    if matrix.ndim != 2 or len(matrix) != d:
        raise ValueError(
            f"projections has shape {matrix.shape}; pass one direction in each column, ({d}, L)"
        )
    require_finite(matrix, "projections")
    return matrix.T


def _in_rounds(directions: Numbers, at_once: int) -> Iterator[tuple[Floats, Indices]]:
    for part in chunks(len(directions), at_once):
        yield directions[part].astype(np.float64), np.arange(part.start, part.stop) % GROUPS
