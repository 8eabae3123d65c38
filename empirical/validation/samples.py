"""The two samples, in the data's standard deviations, which is the unit of every check."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analytic.arrays import Floats, Numbers
from analytic.distances.cloud import Cloud
from analytic.text import printable

_FARTHEST = 1e60


@dataclass(frozen=True)
class Samples:
    real: Floats  # (n, d), with mean 0 and a mean variance of 1
    fake: Floats  # (m, d), only its finite rows
    centre: Floats
    scales: Floats
    # What a distance in these units is multiplied by for the report.
    unit: float
    names: Sequence[str] | None

    @classmethod
    def of(
        cls, data: Cloud, fake: Numbers, *, standardise: bool, names: Sequence[str] | None
    ) -> "Samples":
        squares = data.mean_squares()
        if not squares.any():
            raise ValueError(
                "the data is a single point, so it has no standard deviation to measure a gap in; "
                "pass data that varies"
            )
        sigma = data.unit * math.sqrt(squares.mean())
        scales = np.full(data.d, sigma)
        if standardise:
            scales[squares > 0] = data.unit * np.sqrt(squares[squares > 0])
        real, fake = (_scaled(rows, data.centre, scales) for rows in (data.values, fake))
        return cls(real, fake, data.centre, scales, 1.0 if standardise else sigma, names)

    @property
    def d(self) -> int:
        return len(self.centre)

    def scaled(self, rows: Numbers) -> Floats:
        return _scaled(rows, self.centre, self.scales)

    def restored(self, rows: Floats) -> Floats:
        return self.centre + self.scales * rows

    def column(self, index: int) -> str:
        return printable(self.names[index])[:60] if self.names else f"column {index + 1}"


def some_rows(rows: Floats, most: int, rng: np.random.Generator) -> Floats:
    return rows if len(rows) <= most else rows[rng.choice(len(rows), most, replace=False)]


def _scaled(rows: Numbers, centre: Floats, scales: Floats) -> Floats:
    with np.errstate(over="ignore"):
        scaled = np.subtract(rows, centre, dtype=np.float64)
        scaled /= scales
    # A diverged generator must fail, not overflow.
    return scaled.clip(-_FARTHEST, _FARTHEST, out=scaled)
