"""A generator's Lipschitz constant: measured on chords, or bounded by its layers' norms.

Chords need no gradient, and unlike a gradient they see a jump, which voids every floor.
"""

import math
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from analytic.arrays import Floats, Seed
from analytic.inputs import real_array
from empirical.models.calling import borrowed
from empirical.models.lipschitz import rounding_unit
from empirical.models.sampling import noise_width

Model = Callable[[Floats], Floats]

# How many latents are evaluated in all, unless their outputs would hold too many numbers.
_EVALUATIONS, _NUMBERS = 2**17, 2**25
_STEP, _WALK_STEP, _WALK_LENGTH = 1e-3, 0.02, 64
# A chord counts if it rises by this many roundings.
_ROUNDINGS = 512
_HALVINGS, _HALVED_CHORDS = 14, 64
# A bound this close to the measurement replaces it.
_TIGHT = 1.01


@dataclass(frozen=True)
class Slope:
    """A generator's steepest slope, in its output's units for each unit of the latent.

    Attributes:
        lipschitz: The steepest chord that was found, which can miss a steep spot. If `proven`, the
            bound, which is then within 1% of that chord.
        bound: The product of the layers' norms, where the layers are all known. It is a proof.
    """

    lipschitz: float
    proven: bool
    bound: float | None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        if self.proven:
            return f"slope {self.lipschitz:.4g} (a proven bound)"
        bound = "" if self.bound is None else f"; the proven bound is {self.bound:.4g}"
        return f"slope {self.lipschitz:.4g} (measured{bound})"


def generator_slope(
    generator: Any,
    *,
    latent_dim: int | None = None,
    likely_dim: int | None = None,
    scales: Any = None,
    rng: Seed = None,
) -> Slope | None:
    """The L for `analytic.solve_lipschitz` and `analytic.lipschitz_floor`, from any model.

    Args:
        generator, latent_dim, likely_dim, rng: As for `draw`.
        scales: What each column of the output is divided by, if the data is standardised.

    Returns:
        None if no floor holds or none can be measured: the model has randomness of its own, mixes
        the rows of a batch, jumps, gives values that are not finite, or rounds them too coarsely.

    Example:
        >>> print(generator_slope(lambda z: np.tanh(3 * z), latent_dim=1, rng=0))
        slope 3 (measured)
    """
    source = np.random.default_rng(rng)
    divisors = real_array(1 if scales is None else scales, "scales").astype(np.float64).ravel()
    if not (np.isfinite(divisors).all() and divisors.min() > 0):
        raise ValueError("scales must be positive and finite")
    with borrowed(generator, "generator", int(source.integers(2**63))) as caller:
        width = noise_width(caller, latent_dim, likely_dim)
        hint = f"If its noise does not have {width} columns, pass the right latent_dim"

        def raw(z: Floats) -> Floats:
            def rows(start: int, size: int) -> Floats:
                return z.take(np.arange(start, start + size), axis=0, mode="wrap")

            return np.concatenate([*caller.batches(len(z), rows, hint)], dtype=np.float64)

        first = raw(latents := source.standard_normal((256, width)))
        if len(divisors) not in (1, first.shape[1]):
            raise ValueError(f"there are {len(divisors)} scales for {first.shape[1]} columns")
        # A few saturated values, such as ±1, say nothing of the precision.
        unit = (
            rounding_unit(first) if len(np.unique(first)) > 16 else float(np.finfo(np.float32).eps)
        )
        with np.errstate(all="ignore"):
            measured = _measured(lambda z: raw(z) / divisors, latents, unit, source)
        if measured is None:
            return None
        bound = _bound(caller.model, divisors)
    if bound is not None and bound <= _TIGHT * measured:
        return Slope(bound, True, bound)
    return Slope(measured, False, bound)


def _bound(model: Any, divisors: Floats) -> float | None:
    if not sys.modules.get("torch"):
        return None
    from empirical.models.norms import slope_bound

    bound = slope_bound(model)
    return None if bound is None else bound / float(divisors.min())


def _measured(model: Model, latents: Floats, unit: float, rng: np.random.Generator) -> float | None:
    outputs = model(latents)
    spread = float(_lengths(outputs - outputs.mean(axis=0)).mean())
    # Rounding inside the network, and that of the latent, count as much as the output's own.
    rounding = unit * (float(_lengths(outputs).mean()) + 4 * spread)
    # In another order, a row would meet other noise or other neighbours.
    drift = _lengths(np.roll(model(np.roll(latents, 1, axis=0)), -1, axis=0) - outputs).max()
    if not (drift <= 64 * rounding and _ROUNDINGS * rounding < spread / 4):
        return None
    budget = min(_EVALUATIONS, _NUMBERS // max(outputs.shape[1], latents.shape[1]))
    step = max(_STEP, _ROUNDINGS * rounding / spread)
    smooth = _steepest_jacobian(model, latents.shape[1], step, budget * 3 // 4, rng)
    sharp = _steepest_on_walks(model, latents.shape[1], rounding, budget // 4, rng)
    return None if not math.isfinite(smooth + sharp) else max(smooth, sharp)


def _lengths(rows: Floats) -> Floats:
    return np.linalg.norm(rows, axis=-1)


def _steepest_jacobian(
    model: Model, width: int, step: float, budget: int, rng: np.random.Generator
) -> float:
    """The steepest chord along a Jacobian's leading direction, at random and near the best."""

    def slopes(z: Floats) -> Floats:
        moved = z[:, None] + step * np.eye(width + 1, width)
        values = model(moved.reshape(-1, width)).reshape(len(z), width + 1, -1)
        if not np.isfinite(values).all():
            return np.full(len(z), np.inf)
        jacobians = values[:, :-1] - values[:, -1:]
        directions = np.linalg.eigh(jacobians @ jacobians.mT)[1][:, :, -1]
        return _lengths(model(z + step * directions) - values[:, -1]) / step

    count = max(budget // (2 * width + 4), 8)
    z = rng.standard_normal((count, width))
    found = slopes(z)
    for reach in 0.3, 0.1, 0.03, 0.01:
        best = np.argsort(found)[-max(count // 64, 1) :]
        # These moves keep a standard normal law, so they do not wander off into its tails.
        near = z[rng.choice(best, count // 4)] * math.sqrt(1 - reach**2)
        near += reach * rng.standard_normal(near.shape)
        z, found = np.r_[z[best], near], np.r_[found[best], slopes(near)]
    return float(found.max())


def _steepest_on_walks(
    model: Model, width: int, rounding: float, budget: int, rng: np.random.Generator
) -> float:
    """Short straight walks, on which the steps that stand out are halved. Infinite for a jump."""
    starts, directions = rng.standard_normal((2, max(budget // _WALK_LENGTH, 8), 1, width))
    directions *= _WALK_STEP / _lengths(directions)[..., None]
    z = starts + directions * (np.arange(_WALK_LENGTH) - _WALK_LENGTH / 2)[:, None]
    values = model(z.reshape(-1, width)).reshape(*z.shape[:2], -1)
    rises = _lengths(np.diff(values, axis=1))
    unusual = np.abs(np.diff(rises, 2, axis=1))
    walk, place = np.unravel_index(np.argsort(unusual, axis=None)[-_HALVED_CHORDS:], unusual.shape)
    ends, heights = (np.array([a[walk, place + 1], a[walk, place + 2]]) for a in (z, values))
    history, rows = [], np.arange(len(walk))
    for _ in range(_HALVINGS):
        middle = ends.mean(axis=0)
        height = model(middle)
        gentler = np.argmin(_lengths(heights - height), axis=0)
        ends[gentler, rows], heights[gentler, rows] = middle, height
        history.append(_lengths(heights[1] - heights[0]))
    halved = np.where(np.array(history) > _ROUNDINGS * rounding, history, 0)
    # The rise of a continuous function would have fallen to an eighth.
    if not np.isfinite(rises).all() or (halved[-1] > halved[-4] / 2).any():
        return math.inf
    return float(
        max(rises.max(), (halved.T * 2.0 ** np.arange(1, _HALVINGS + 1)).max()) / _WALK_STEP
    )
