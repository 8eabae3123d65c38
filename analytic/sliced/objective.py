"""The determinant objective J and its gradient, from the squared singular values λ of Θ.

With Q = Σ λ_i g_i² for standard normal g, and w_i = E[g_i²/√Q],

    J = Σ λ_i/d − (2σ/√d) Σ λ_i w_i        ∇J = (2/d) Θ − (2σ/√d) Θ V diag(w) Vᵀ

where V holds the right singular vectors.
"""

import math
from typing import Any, NoReturn

import numpy as np

from analytic.arrays import Floats
from analytic.inputs import real_array
from analytic.sliced.gaussian import RootRule

# The trapezoid rule in log z converges like exp(−π²/step), and the integrand falls like √z on the
# left and 1/z on the right.
_STEP, _LEFT, _RIGHT = 0.25, -76.0, 38.0
_SMALLEST_SHARE = 1e-280


def sliced_objective(theta: Any, sigma: float) -> float:
    """J(Θ) = Tr(ΘΘᵀ)/d − 2σ·E|Θᵀω| for Θ of shape (d, r) and ω ~ N(0, I/d).

    σ² + J is the squared sliced distance from ΘZ to data whose projections are all N(0, σ²).
    """
    matrix, sigma = _checked_theta(theta), checked_sigma(sigma)
    _, gram, unit = _scaled_gram(matrix)
    if not gram.any():
        return 0.0
    squares = np.maximum(np.linalg.eigvalsh(gram), 0)
    size = math.sqrt(gram.trace() / len(matrix)) * unit
    shares = squares / squares.sum()
    value = 2 * (size * (size / 2 - sigma * float(shares @ _weights(shares))))
    _refuse_overflow(value)
    return value


def sliced_objective_gradient(theta: Any, sigma: float) -> Floats:
    """∂J/∂Θ, of shape (d, r). At Θ = 0, where J has the tip of a cone, it is taken as 0."""
    matrix, sigma = _checked_theta(theta), checked_sigma(sigma)
    tall, gram, unit = _scaled_gram(matrix)
    if not gram.any():
        return np.zeros(matrix.shape)
    squares, axes = _principal_axes(tall, gram)
    d, norm = len(matrix), math.sqrt(gram.trace())
    # Dividing by the larger of the two terms' scales keeps every product in range.
    largest = max(unit * (norm / d), sigma / math.sqrt(d), math.ulp(0))
    with np.errstate(all="ignore"):
        pull = sigma / math.sqrt(d) / largest * _weights(squares / squares.sum())
        factors = 2 * (unit * (norm / d) / largest - pull) / norm
        gradient = tall @ ((axes * factors) @ axes.T)
        gradient *= largest
    if not largest < 1e300:
        _refuse_overflow(np.abs(gradient).max())
    return gradient if tall.shape == matrix.shape else gradient.T


def checked_sigma(sigma: Any) -> float:
    array = real_array(sigma, "sigma")
    if array.size != 1:
        refuse_sigma(f"an array of shape {array.shape}")
    if not 0 <= array.item() < math.inf:
        refuse_sigma(array.item())
    return float(array.item())


def refuse_sigma(found: object) -> NoReturn:
    raise ValueError(f"sigma is a standard deviation: one finite number, 0 or more, not {found}")


def require_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or 0 in shape:
        raise ValueError(
            f"theta must have shape (d, r) with rows of equal length, not {shape}; write a single "
            "direction as one column"
        )


def refuse_entry(found: object, row: int, column: int) -> NoReturn:
    name = "NaN" if str(found) == "nan" else found
    raise ValueError(
        f"theta has {name} in row {row + 1}, column {column + 1}; every entry must be a finite "
        "real number"
    )


def _checked_theta(theta: Any) -> Floats:
    matrix = real_array(theta, "theta")
    require_shape(matrix.shape)
    return matrix.astype(np.float64, copy=False)


def _scaled_gram(matrix: Floats) -> tuple[Floats, Floats, float]:
    """Θ/unit or its transpose, whichever is tall; its Gram matrix; and the unit."""
    tall = matrix if len(matrix) >= matrix.shape[1] else matrix.T
    with np.errstate(all="ignore"):
        gram = tall.T @ tall
        if 1e-20 < gram.trace() < 1e100:  # The usual case needs no other pass over Θ.
            return tall, gram, 1.0
    unit = float(np.abs(matrix).max())
    if not math.isfinite(unit):
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        refuse_entry(matrix[row, column], row, column)
    tall = tall / (unit or 1)
    return tall, tall.T @ tall, unit


def _principal_axes(tall: Floats, gram: Floats) -> tuple[Floats, Floats]:
    """λ in rising order, and V."""
    squares, axes = np.linalg.eigh(gram)
    # Near rank one, w_i grows like log(1/λ_i), so λ_i is needed below the rounding error of the
    # largest. Without the leading axis, the others have a Gram matrix on their own scale.
    if len(squares) > 1 and squares[-2] < 1e-4 * squares[-1]:
        rest = tall @ axes[:, :-1]
        squares[:-1], turn = np.linalg.eigh(rest.T @ rest)
        axes[:, :-1] = axes[:, :-1] @ turn
    return np.maximum(squares, 0), axes


def _weights(shares: Floats) -> Floats:
    """w_i = (1/√π) ∫ z^(−1/2) (1 + 2zλ_i)^(−1) Π_j (1 + 2zλ_j)^(−1/2) dz, for λ that sum to 1."""
    smallest = shares[shares > _SMALLEST_SHARE].min()
    rule = RootRule.of(_STEP, _LEFT, _RIGHT - math.log(smallest))
    return 2 * rule.expect(shares)[1]


def _refuse_overflow(value: float) -> None:
    if not math.isfinite(value):
        raise ValueError(
            "the result is beyond the range of float64; divide theta and sigma by a common factor"
        )
