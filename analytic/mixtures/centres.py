"""Checks on a mixture's centres and lengths, and the geometry that every result needs."""

from numbers import Real
from typing import Any

import numpy as np

from analytic.arrays import Floats
from analytic.inputs import LARGEST_VALUE, require_finite, sample_matrix

# The certificate takes n³ steps.
MAX_CENTRES = 2000


def positive(value: Any, name: str) -> float:
    """A length or a step, small and large enough for its square to be a float."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a positive number, not {value!r}")
    if not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be positive and finite, not {value}")
    if not 1 / LARGEST_VALUE <= float(value) <= LARGEST_VALUE:
        raise ValueError(f"{name} is {value}; rescale it to between 1e-150 and 1e150")
    return float(value)


def fraction(value: Any, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < 1:
        raise ValueError(f"{name} must lie strictly between 0 and 1, such as 0.95, not {value!r}")
    return float(value)


def frozen(values: Any) -> Any:
    """A read-only copy, for a result to hold."""
    array = np.array(values)
    array.flags.writeable = False
    return array


def points(data: Any, name: str) -> Floats:
    """An (n, m) array of finite floats. A vector is n points on a line."""
    matrix = sample_matrix(data, name)
    require_finite(matrix, name)
    return matrix.astype(np.float64)


def distinct_centres(data: Any, name: str) -> Floats:
    centres = points(data, name)
    if len(centres) > MAX_CENTRES:
        raise ValueError(
            f"{name} has {len(centres)} rows, and the limit is {MAX_CENTRES}; "
            "give one centre for each mode, not a sample"
        )
    seen: dict[bytes, int] = {}
    for row, centre in enumerate(centres + 0.0):  # the sum turns -0.0 into 0.0
        if (first := seen.setdefault(centre.tobytes(), row)) != row:
            raise ValueError(
                f"{name} has duplicate centres in rows {first + 1} and {row + 1}; "
                "the modes must be distinct, so remove one"
            )
    return centres


def matching_start(data: Any, targets: Floats) -> Floats:
    start = points(data, "start")
    if start.shape != targets.shape:
        raise ValueError(
            f"start has shape {start.shape} and the targets have shape {targets.shape}; "
            "give one starting centre for each target, in the same dimension"
        )
    return start


def spacings(centres: Floats) -> Floats:
    """The distance between each pair of centres."""
    after = [np.linalg.norm(centres[i + 1 :] - centre, axis=1) for i, centre in enumerate(centres)]
    return np.concatenate(after)


def enclosing_radius(centres: Floats, ball: float | None) -> float:
    """R of the theorem's ball about the origin: as given, or the least that holds the centres."""
    least = float(np.linalg.norm(centres, axis=1).max())
    if ball is None:
        return least
    if positive(ball, "ball") < least * (1 - 1e-12):
        raise ValueError(
            f"a centre lies {least:.6g} from the origin, outside the ball of radius {ball:g} "
            "that Theorem 1 draws the starts from; enlarge the ball"
        )
    return float(ball)


def uniform_in_ball(shape: tuple[int, ...], rng: "np.random.Generator") -> Floats:
    """Points of the unit ball, with their coordinates along the last axis."""
    directions = rng.standard_normal(shape)
    lengths = rng.random((*shape[:-1], 1)) ** (1 / shape[-1])
    return directions * (lengths / np.linalg.norm(directions, axis=-1, keepdims=True))
