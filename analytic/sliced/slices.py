"""All that a linear generator's sliced cost needs from the data, one direction at a time.

Along ω the cost is v + s² − 2·c·s, where v is the data's variance, s = |Θᵀω|, and c is the
covariance of the data's quantiles with the standard normal's. For Gaussian data c = √v.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from analytic.arrays import THREADS, Floats, Indices
from analytic.distances.directions import (
    Average,
    draw_directions,
    mean_power_of_coordinate,
    rooted,
)
from analytic.sliced.frame import Frame
from analytic.sliced.gaussian import FINE, GaussianPart


class Slices(NamedTuple):
    directions: Floats  # (L, p), in the frame's coordinates
    groups: Indices
    spreads: Floats  # √v
    covariances: Floats  # c

    @classmethod
    def joined(cls, parts: list["Slices"]) -> "Slices":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Measures(NamedTuple):
    """In the data's units, or in standard deviations if it was standardised."""

    distances: list[tuple[float, float]]  # each with its standard error
    gap_bound: float


def draw_slices(
    frame: Frame, count: int, rng: np.random.Generator, advance: Callable[[int], object]
) -> Iterator[Slices]:
    for directions, groups in draw_directions(count, frame.p, rng, THREADS * frame.cloud.batch):
        covariances = frame.cloud.normal_covariances(directions @ frame.to_cloud)
        yield Slices(directions, groups, np.sqrt(directions**2 @ frame.variances), covariances)
        advance(len(groups))


def measure(frame: Frame, thetas: list[Floats], rounds: Iterator[Slices]) -> Measures:
    """Each generator's distance, with (√v − s)² averaged exactly and only 2(√v − c)·s sampled."""
    p, variance = frame.p, frame.variances.mean()
    gaussian = GaussianPart(frame.variances, FINE)
    means = [[variance, np.vdot(theta, theta) / p, gaussian(theta)[0]] for theta in thetas]
    length = math.sqrt(2 / math.pi) / mean_power_of_coordinate(p, 1)  # E χ_p
    spread = float(FINE.expect(frame.variances)[0]) / length
    averages, shortfall = [*map(Average, means)], Average([variance, spread])
    for directions, groups, spreads, covariances in rounds:
        shortfall.add(spreads - covariances, [spreads**2, spreads], groups)
        for theta, average in zip(thetas, averages, strict=True):
            s = np.linalg.norm(directions @ theta, axis=1)
            average.add(2 * (spreads - covariances) * s, [spreads**2, s**2, spreads * s], groups)
    # Of a direction in all d dimensions, the share p/d lies in the frame.
    unit, distances = frame.unit * math.sqrt(p / frame.d), []
    for (_, square, cross), average in zip(means, averages, strict=True):
        excess, error = average.estimate()
        distance, error = rooted(max(variance + square - 2 * cross, 0) + excess, error, 2)
        distances.append((unit * float(distance), unit * error))
    # The stand-in is defined over directions N(0, I/d), whose length varies.
    covariance = (spread - shortfall.estimate()[0]) * length / math.sqrt(p)
    return Measures(distances, unit * math.sqrt(max(2 * variance * (1 - covariance), 0)))
