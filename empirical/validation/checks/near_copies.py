"""Copies under slight noise: samples that are far nearer to one real row than to the next."""

import math

import numpy as np

from analytic.arrays import Floats, Indices, Numbers
from empirical.neighbours import nearest_neighbours
from empirical.validation.checks.copies import copy_finding
from empirical.validation.checks.evidence import Evidence, too_few
from empirical.validation.findings import Finding
from empirical.validation.samples import Samples

# A sample sits on a real row if it is within one of these shares of its distance to the next.
_CLOSENESS = np.array([1 / 2, 1 / 3, 1 / 6, 1 / 30, 1e-3])
# The share of the samples beyond chance that counts at each. The loosest can come from a law that
# is merely a little wrong.
_LEAST_EXCESS = np.array([0.025, 0.025, 0.01, 0.002, 0.002])
FALSE_ALARMS = 1e-4  # at each
_LEAST_ROWS = 20
# As many rows are examined as this many multiplications allow, within these limits.
_WORK, _EXAMINED = 4e9, (1000, 5000)
_LATTICE_PROBES = 200


def check_near_copies(evidence: Evidence, rng: np.random.Generator) -> list[Finding]:
    """Real rows sit on each other too, so only an excess counts. Equal rows are left out."""
    samples = evidence.samples
    distinct = np.sort(np.unique(samples.hashes[0][samples.real.rows], return_index=True)[1])
    if len(distinct) < _LEAST_ROWS or evidence.may_copy:
        return []
    real = samples.points(samples.real.numbers, samples.real.codes)
    real = real[distinct] if len(distinct) < len(real) else real
    most = int(np.clip(_WORK / real.size, *_EXAMINED))
    # With many more samples than real rows, each would be hit often and counted once.
    rows, fake = _novel_points(samples, min(most, len(real)))
    probes = real[:most]
    held = _novel_points(evidence.holdout, most)[1] if evidence.holdout else real[:0]
    if not len(fake):
        return []
    distances, hosts = nearest_neighbours(np.vstack([fake, held, probes]), real, 3, device="cpu")
    # A probe's nearest row is itself.
    distances[-len(probes) :, :2] = distances[-len(probes) :, 1:]
    sitting = distances[:, 0] <= _CLOSENESS[:, None] * distances[:, 1]
    on_real, by_holdout, by_data = np.split(sitting, np.cumsum([len(fake), len(held)]), axis=1)
    # A generator with an atom hits one real row many times, which is no memory of the data.
    copied = np.array([len(np.unique(hosts[: len(fake), 0][row])) for row in on_real])
    usual, size = _chance(by_data, by_holdout)
    if not (copied / len(fake) - usual > _LEAST_EXCESS).any():
        return []
    usual = np.maximum(usual, _on_a_lattice(real))
    excess = copied / len(fake) - usual
    # Real rows sit on each other in pairs, which halves the evidence.
    unlikely = too_few(np.ceil(usual * size / 2), size, copied // 2, len(fake)) <= FALSE_ALARMS
    guilty = unlikely & (excess > _LEAST_EXCESS)
    if not guilty.any():
        return []
    worst = int(np.argmax(excess * guilty))
    found = np.flatnonzero(on_real[worst])
    found = found[rows[found].argsort()]
    sources = samples.real.rows[distinct[hosts[found, 0]]]
    share = len(found) / len(fake)
    how = "are near copies of real rows"
    return [copy_finding(evidence, how, share, float(usual[worst]), rows[found], sources)]


def _novel_points(samples: Samples, most: int) -> tuple[Indices, Numbers]:
    """Some generated rows that equal no real one, and their points."""
    side = samples.fake
    shuffled = samples.stream("novel").permutation(len(side.rows))
    chosen = shuffled[~np.isin(samples.hashes[1][side.rows[shuffled]], samples.hashes[0])][:most]
    return side.rows[chosen], samples.points(side.numbers[chosen], side.codes[chosen])


def _chance(by_data: Numbers, by_holdout: Numbers) -> tuple[Floats, Indices]:
    """At each closeness, the share of real rows that sit on another, and out of how many.

    A holdout that disagrees with the data is believed. One that agrees is pooled with it.
    """
    (own, n), (held, h) = ((rows.sum(axis=1), rows.shape[1]) for rows in (by_data, by_holdout))
    differs = np.minimum(too_few(own / 2, n, held, h), too_few(held, h, own / 2, n / 2)) <= 0.01
    count, size = np.where(differs & (h > 0), [held, held * 0 + h], [own + held, own * 0 + n + h])
    return count / size, size


def _on_a_lattice(real: Numbers) -> Floats:
    """The share of space that is this close to evenly spaced points, in the data's dimension."""
    distances = nearest_neighbours(real[:_LATTICE_PROBES], real[:20_000], 17, device="cpu")[0]
    inner, outer = distances[:, [4, 16]].T
    growth = np.median(outer[inner > 0] / inner[inner > 0]) if inner.any() else math.inf
    # Four times as many points lie within 4^(1/dimension) times the distance. It is taken 10% low,
    # and the volume 15% high, for the error of that estimate.
    dimension = min(max(0.9 * math.log(4) / math.log(max(growth, 1.01)), 1), real.shape[1])
    ball = math.pi ** (dimension / 2) / math.gamma(dimension / 2 + 1)
    return np.minimum(1.15 * ball * _CLOSENESS**dimension, 1)
