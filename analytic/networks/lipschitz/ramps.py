"""The exact optimum for a sample, whose T = Q∘Φ is a staircase.

Each jump of T is crossed by a ramp, which starts and ends inside the cells of the two values. The
cost is a sum over jumps of a convex function of that ramp's intercept, and the intercepts may not
increase. Jumps that share an intercept lie on one long ramp.
"""

from functools import partial

import numpy as np

from analytic.arrays import Floats, Indices, chunks
from analytic.laws.sample import Sample
from analytic.networks.lipschitz.pooling import pooled_by_bisection, pooled_means
from analytic.networks.spline import FARTHEST_Z, Spline, distinct_values, normal_density

# Intercepts are found to this share of the slope or of the data's spread, whichever is less. The
# cost is stationary in them, so its error is about the square of that.
_TOLERANCE = 1e-7
_MOST_NEWTON_STEPS = 30
# Below this half-width, in units of the density's own scale, a series is accurate to 1e-12.
_NARROW = 0.02


def staircase_optimum(sample: Sample, slope: float, q: int) -> tuple[float, Spline]:
    """The least cost and its generator, in the sample's units."""
    values, scores = distinct_values(sample)
    if len(values) == 1:
        return 0.0, Spline(np.zeros(1), values)
    jumps = _Jumps(values, scores, slope)
    tolerance = _TOLERANCE * min(slope, sample.mean_distance(sample.median))
    intercepts = jumps.pooled_by_newton(tolerance) if q == 2 else None
    if intercepts is None:
        derivatives = jumps.absolute_derivatives() if q == 1 else jumps.quadratic_derivatives
        ends = values[:-1] - slope * scores, values[1:] - slope * scores
        intercepts = pooled_by_bisection(derivatives, *ends, tolerance)
    parts = chunks(len(scores), 2**14)
    cost = sum(np.abs(jumps.moments(part, intercepts[part], q)[q]).sum() for part in parts)
    return float(cost), jumps.generator(intercepts)


class _Jumps:
    """Jump k is at the score `scores[k]`, from `values[k]` up to `values[k + 1]`."""

    def __init__(self, values: Floats, scores: Floats, slope: float) -> None:
        self.values, self.scores, self.slope = values, scores, slope
        self.edges = np.r_[-FARTHEST_Z, scores, FARTHEST_Z]

    def moments(self, k: slice | Indices, intercepts: Floats, order: int) -> list[Floats]:
        """∫(g − T)ʲ·φ for j up to `order`, in two rows: on the ramp before and after the jump."""
        z, slope = self.scores[k], self.slope
        residuals = intercepts + slope * z - np.array([self.values[:-1][k], self.values[1:][k]])
        with np.errstate(over="ignore"):
            offsets = residuals / -slope
        np.clip(offsets[0], self.edges[:-2][k] - z, 0, out=offsets[0])
        np.clip(offsets[1], 0, self.edges[2:][k] - z, out=offsets[1])
        mass, first, second = _central_moments(z + offsets / 2, np.abs(offsets) / 2)
        residuals += slope * offsets / 2
        moments = [mass, residuals * mass + slope * first]
        if order == 2:
            moments.append(residuals * (moments[1] + slope * first) + slope * (slope * second))
        return moments

    def quadratic_derivatives(self, k: Indices, intercepts: Floats) -> Floats:
        return self.moments(k, intercepts, 1)[1].sum(axis=0)

    def absolute_derivatives(self) -> "partial[Floats]":
        from scipy.special import ndtr

        return partial(self._excess_mass, ndtr(self.edges))

    def _excess_mass(self, levels: Floats, k: Indices, intercepts: Floats) -> Floats:
        """The mass of a jump's ramp that lies above T, less that which lies below."""
        from scipy.special import ndtr

        level = levels[1:][k]
        with np.errstate(over="ignore"):
            start = ndtr((self.values[k] - intercepts) / self.slope).clip(levels[k], level)
            end = ndtr((self.values[1:][k] - intercepts) / self.slope).clip(level, levels[2:][k])
        return (level - start) - (end - level)

    def pooled_by_newton(self, tolerance: float) -> Floats | None:
        """For q = 2, each step pools the mean of T − L·z over the ramps of the step before."""
        intercepts = (self.values[:-1] + self.values[1:]) / 2 - self.slope * self.scores
        masses, pulls = np.empty((2, len(intercepts)))
        for _ in range(_MOST_NEWTON_STEPS):
            for part in chunks(len(intercepts), 2**13):
                masses[part], pulls[part] = (
                    m[0] + m[1] for m in self.moments(part, intercepts[part], 1)
                )
            targets = intercepts - pulls / np.where(masses > 0, masses, 1)
            earlier, intercepts = intercepts, pooled_means(targets, masses)
            if np.allclose(intercepts, earlier, rtol=1e-13, atol=tolerance):
                return intercepts
        return None

    def generator(self, intercepts: Floats) -> Spline:
        changes = np.flatnonzero(np.diff(intercepts)) + 1
        firsts, lasts = np.r_[0, changes], np.r_[changes, len(intercepts)]
        values = self.values[np.column_stack([firsts, lasts])]
        own = intercepts[firsts, None]
        with np.errstate(over="ignore"):
            knots = np.clip((values - own) / self.slope, -FARTHEST_Z, FARTHEST_Z)
        values = np.where(np.abs(knots) < FARTHEST_Z, values, own + self.slope * knots)
        return Spline(np.maximum.accumulate(knots.ravel()), np.maximum.accumulate(values.ravel()))


def _central_moments(middle: Floats, half_width: Floats) -> tuple[Floats, Floats, Floats]:
    """∫(z − middle)ʲ·φ(z) dz over middle ± half_width, for j = 0, 1 and 2.

    Differences of Φ cancel on a narrow interval, so there φ is expanded in Hermite polynomials.
    """
    from scipy.special import ndtr

    m2, h2 = middle * middle, half_width * half_width
    second, fourth = (m2 - 1) * h2, ((m2 - 6) * m2 + 3) * (h2 * h2)
    box = 2 * half_width * normal_density(middle)
    mass = box * (1 + second / 6 + fourth / 120)
    box *= h2
    first = box * middle * ((3 - m2) * h2 / 30 - 1 / 3)
    spread = box * (1 / 3 + second / 10 + fourth / 168)
    wide = h2 * (1 + m2) > _NARROW**2
    m, h = middle[wide], half_width[wide]
    at_start, at_end = normal_density(m - h), normal_density(m + h)
    mass[wide] = whole = ndtr(h - np.abs(m)) - ndtr(-h - np.abs(m))
    first[wide] = tilt = at_start - at_end - m * whole
    spread[wide] = whole - h * (at_start + at_end) - m * tilt
    return mass, first, spread
