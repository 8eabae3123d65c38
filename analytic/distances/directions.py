"""Random directions that cover the sphere evenly, and means over them with standard errors."""

import math
from collections.abc import Iterator

import numpy as np

from analytic.arrays import Floats, Indices, chunks

# Errors are estimated from the spread between this many independent groups of directions.
GROUPS = 16
MAX_DIRECTIONS = 10**7
_LARGEST_BLOCK = 256
_LARGEST_DRAW = 2**20
# With fewer directions, fitting the controls adds more noise than it removes.
_CONTROLLED_FROM = 32


def draw_directions(
    count: int, d: int, rng: np.random.Generator, at_once: int
) -> Iterator[tuple[Floats, Indices]]:
    """`count` unit rows in independent even blocks, about `at_once` at a time, and their groups."""
    size = max(1, min(count // GROUPS, _LARGEST_BLOCK, _LARGEST_DRAW // d, d if d > 3 else count))
    step = size * max(1, min(at_once, _LARGEST_DRAW // d) // size)
    for part in chunks(count, step):
        blocks = np.arange(part.start, part.stop) // size
        yield even_blocks(blocks[-1] - blocks[0] + 1, size, d, rng)[: len(blocks)], blocks % GROUPS


def even_blocks(number: int, size: int, d: int, rng: np.random.Generator) -> Floats:
    """Blocks of unit rows, each row uniform on the sphere and each block spread evenly over it.

    A block is orthogonal, or up to three dimensions a turned lattice on half of the sphere.
    """
    turns, triangles = np.linalg.qr(rng.standard_normal((number, d, size if d > 3 else d)))
    turns *= np.sign(np.linalg.diagonal(triangles))[:, None]
    if d > 3:
        return turns.mT.reshape(-1, d)
    steps = (np.arange(size) + 0.5) / size
    if d == 3:
        angles, radii = np.pi * (3 - math.sqrt(5)) * np.arange(size), np.sqrt(1 - steps**2)
        lattice = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), steps])
    else:
        angles = np.pi * steps * (d - 1)
        lattice = np.column_stack([np.cos(angles), np.sin(angles)])[:, :d]
    return (lattice @ turns.mT).reshape(-1, d)


def mean_power_of_coordinate(d: int, q: float) -> float:
    """E|ω₁|^q for ω uniform on the unit sphere in d dimensions."""
    log_ratio = math.lgamma((q + 1) / 2) + math.lgamma(d / 2) - math.lgamma((d + q) / 2)
    return math.exp(log_ratio) / math.sqrt(math.pi)


class Average:
    """A mean over directions, less its regression on controls whose own means are known.

    It keeps only each group's cross products, so it does not grow with the directions.
    """

    def __init__(self, control_means: list[float]) -> None:
        self._means = np.array(control_means)[:, None]
        self._products = np.zeros((GROUPS, *[len(control_means) + 2] * 2))

    def add(self, values: Floats, controls: list[Floats], groups: Indices) -> None:
        rows = np.zeros((len(controls) + 2, len(values)))
        rows[0], rows[-1] = 1, values
        excess = np.reshape(controls, (-1, len(values))) - self._means
        np.divide(excess, self._means, out=rows[1:-1], where=self._means > 1e-200)
        for group in np.unique(groups):
            own = rows[:, groups == group]
            self._products[group] += own @ own.T

    def rescale(self, factor: float) -> None:
        """Multiply the values that were added so far."""
        self._products[:, -1] *= factor
        self._products[:, :, -1] *= factor

    def estimate(self) -> tuple[float, float]:
        """The mean and its jackknife standard error, which is infinite for one direction."""
        groups = self._products[self._products[:, 0, 0] > 0]
        whole, count = groups.sum(axis=0), len(groups)
        if count == 1:
            return whole[0, -1] / whole[0, 0], math.inf
        products = np.concatenate([whole[None], whole - groups])
        products /= products[:, :1, :1]
        means = products[:, 0]
        estimates = means[:, -1]
        if whole[0, 0] >= _CONTROLLED_FROM and len(self._means):
            spread = products - means[:, :, None] * means[:, None]
            # The ridge drops a control that is constant, or that repeats another.
            ridge = 1e-11 * np.eye(len(self._means))
            slopes = np.linalg.solve(spread[:, 1:-1, 1:-1] + ridge, spread[:, 1:-1, -1:])
            controlled = estimates - np.vecdot(slopes[..., 0], means[:, 1:-1])
            # The values are costs, so a mean far below the plain one is a failed regression.
            estimates = controlled if controlled[0] > estimates[0] / 4 else estimates
        return float(estimates[0]), float(estimates[1:].std() * math.sqrt(count - 1))


def rooted(cost: float, error: float, q: float) -> tuple[float, float]:
    """A distance and its standard error, from those of its q-th power."""
    if cost <= 0:
        return 0.0, error ** (1 / q)
    distance = cost ** (1 / q)
    return distance, distance * error / (q * cost)
