"""Runs of a sorted sample as the columns of one array, and what each adds to a reading."""

import numpy as np

from analytic.arrays import EPS, Floats, dot
from analytic.laws.sample import Sample
from analytic.laws.table import Table
from analytic.one_d.w1.reading import Reading

# e counts as zero when it is within this of zero, relative to the numbers that it is made from.
ROUNDING = 4 * EPS
# The first three rows are ∫1, ∫Q_h and ∫Q_X over the run.
MASS, AREA, MOMENT, X_LOW, X_HIGH, H_LOW, H_HIGH, LEVEL, INTEGRAL, RANK, LENGTH = range(11)


def run_rows(sample: Sample, law: Table, firsts: Floats, lengths: Floats, count: int) -> Floats:
    """The rows for `count` consecutive runs from each first rank, as far as the sample goes."""
    edges = firsts[:, None] + lengths[:, None] * np.arange(count + 1)
    ranks = np.minimum(edges, len(sample.values)).astype(np.intp)
    levels = sample.levels(ranks)
    quantile = law.quantile(levels.ravel()).reshape(levels.shape)
    integral = law.integral(levels.ravel()).reshape(levels.shape)
    rows = np.empty((LENGTH + 1, len(ranks), count))
    rows[MASS] = np.diff(levels)
    rows[AREA] = np.diff(integral) + law.mean * rows[MASS]
    rows[X_LOW] = sample.values.take(ranks[:, :-1], mode="clip")
    rows[X_HIGH] = sample.values[ranks[:, 1:] - 1]
    rows[MOMENT] = rows[MASS] * rows[X_LOW]
    if (longer := lengths > 1).any():
        rows[MOMENT, longer] = np.diff(sample.integral(ranks[longer]))
    blur = 2 * ROUNDING * (1 + np.abs(quantile))
    rows[H_LOW], rows[H_HIGH] = (quantile - blur)[:, :-1], (quantile + blur)[:, 1:]
    rows[LEVEL], rows[INTEGRAL] = levels[:, :-1], integral[:, :-1]
    rows[RANK], rows[LENGTH] = ranks[:, :-1], lengths[:, None]
    flat = rows.reshape(LENGTH + 1, -1)
    return flat if (flat[MASS] > 0).all() else flat.compress(flat[MASS] > 0, axis=1)


def guess_signs(rows: Floats, reading: Reading) -> None:
    """Add each run with its likelier sign, and bound what the wrong guesses cost."""
    a, b = reading.point
    highest, lowest = a + b * rows[H_HIGH] - rows[X_LOW], a + b * rows[H_LOW] - rows[X_HIGH]
    reading.totals += rows[:3] @ np.sign(highest + lowest)
    reading.slack = 2 * dot(rows[MASS], np.abs(np.minimum(highest, -lowest)))
    # The errors of many guesses mostly cancel, and leave about as much as a few of them.
    stakes = rows[MASS] * (highest - lowest)
    reading.likely_slack = 2 * dot(stakes, stakes / stakes.sum())


def cross(rows: Floats, law: Table, reading: Reading) -> None:
    """Add runs of one value x, on which e turns from negative to positive where Q_h = t."""
    a, b = reading.point
    mass, start, t = rows[MASS], rows[LEVEL], (rows[X_LOW] - a) / b
    blur = ROUNDING * (abs(a) / b + 1 + np.abs(t))
    levels, density = law.cdf(np.concatenate([t - blur, t + blur]))
    first, last = np.minimum(np.maximum(levels.reshape(2, -1) - start, 0), mass)
    negative = (first + last) / 2
    area = law.integral(start + negative) - rows[INTEGRAL] + law.mean * negative
    signed = mass - 2 * negative
    reading.totals += signed.sum(), (rows[AREA] - 2 * area).sum(), dot(signed, rows[X_LOW])
    clean = np.minimum(first, mass - last) > 1e-10
    reading.add_contacts(t, density[: len(t)] * clean, last - first)
