"""Rows that are not independent: groups that the user names, repeats, and overlapping windows.

Such rows carry less evidence than their number suggests. They stay on one side of the split into
learning and held-out rows, and their design effect divides the size of the sample.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analytic.arrays import Floats, Indices, Numbers

Hashes = NDArray[np.uint64]

_MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, with evenly spread bits
# A row that fills more than this share of the data is a point mass, not a repeated record.
_LARGEST_REPEAT = 1 / 50
# Windows are cut into this many runs: long enough to outlast a series' memory, and enough of them
# to estimate a design effect.
_BLOCKS = 40
_LEAST_OVERLAP, _LEAST_WINDOWS, _PROBES = 2, 50, 8
# A random subset of windows has holes. They are bridged up to this many strides.
_LONGEST_HOLE = 8
_COMPARED_ROWS, _COMPARED_COLUMNS, _FIRST_CHANNEL = 2000, 128, 6
_SAME_SERIES = 0.05  # 1 − correlation, with room for the joins between several series
_WINDOWS = "overlapping windows of a series"


@dataclass(frozen=True)
class Groups:
    """The group of each row, numbered from 0, and why they are groups."""

    ids: Indices
    reason: str

    def design_effect(self, values: Floats, rows: Indices | slice = slice(None)) -> float:
        """How many times larger the variance of a mean is than for independent rows.

        It is the worse of that for the values and for their size, so it holds for spreads too.
        """
        present = ~np.isnan(values)
        ids, values = self.ids[rows][present], values[present].astype(np.float64)
        sizes = np.bincount(ids)
        count = int(np.count_nonzero(sizes))
        if count < 2:
            return max(len(values), 1)
        centred, effect = values - values.mean(), 1.0
        for feature in centred, np.abs(centred) - np.abs(centred).mean():
            if total := feature @ feature:
                sums = np.bincount(ids, feature)
                effect = max(effect, float(sums @ sums / total) * count / (count - 1))
        # The estimate rests on `count` sums, so it is raised by two of its standard errors.
        return min(
            effect * (1 + 3 / math.sqrt(count)), max(float(sizes @ sizes) / len(ids), effect)
        )


def row_hashes(columns: Iterable[Numbers]) -> Hashes:
    """Equal for equal rows, with −0 as 0 and all gaps alike."""
    hashes = np.zeros(1, np.uint64)
    for column in columns:
        values = np.add(column, 0.0, dtype=np.float64)
        values[np.isnan(values)] = np.inf
        hashes = hashes ^ values.view(np.uint64)
        hashes ^= hashes >> np.uint64(32)
        hashes *= _MIXER
    return hashes


def repeated_rows(own: Hashes, other: Hashes) -> Groups | None:
    """Equal rows are one record, unless the other side has that row too, as discrete data does."""
    ordered = np.sort(own)
    if (ordered[1:] != ordered[:-1]).all():
        return None
    distinct, ids, counts = np.unique(own, return_inverse=True, return_counts=True)
    is_record = (counts > 1) & (counts <= max(_LARGEST_REPEAT * len(own), 3))
    if np.gcd.reduce(counts) == 1:
        is_record &= ~np.isin(distinct, other)
    if not is_record.any():
        return None
    alone = len(counts) + np.arange(len(own))
    return Groups(np.where(is_record[ids], ids, alone), "repeated rows")


def overlapping_windows(columns: Sequence[Floats]) -> Groups | None:
    """Runs of consecutive windows, if each row repeats the end of another. Rows may be shuffled."""
    n, d = len(columns[0]), len(columns)
    if n < _LEAST_WINDOWS or d < 2:
        return None
    if _slides(np.array([column[:_COMPARED_ROWS] for column in columns[:_COMPARED_COLUMNS]])):
        return Groups(np.arange(n) * _BLOCKS // n, _WINDOWS)
    # With several channels, each after the other, only the first columns are one series.
    return _chained(columns) or (_chained(columns[:_FIRST_CHANNEL]) if d > _FIRST_CHANNEL else None)


def _slides(columns: Floats) -> bool:
    """Whether a column of each row is a later column of the row before, on whatever scale."""
    centred = np.nan_to_num(columns)
    centred /= np.maximum(np.abs(centred).max(axis=1, keepdims=True), 1e-300)
    after, before = (x - x.mean(axis=1, keepdims=True) for x in (centred[:, 1:], centred[:, :-1]))
    after, before = (
        x / np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1e-9) for x in (after, before)
    )
    apart = 1 - after @ before.T
    # Rows that are merely sorted or alike are no nearer to another column than to their own.
    usual = np.minimum(1 - before @ before.T, apart.diagonal()[:, None])
    is_shifted = np.triu((apart < _SAME_SERIES) & (apart < usual / 5 - 1e-12), 1).any(axis=1)
    return bool(is_shifted.sum() >= max(len(columns) / 4, 1))


def _chained(columns: Sequence[Floats]) -> Groups | None:
    """Rows in any order, by the values that they share exactly."""
    n, d = len(columns[0]), len(columns)
    probes = np.linspace(0, n - 1, _PROBES + 2).astype(np.intp)[1:-1]
    strides = (s for s in range(1, d - _LEAST_OVERLAP + 1) if _most_continue(columns, probes, s))
    stride = next(strides, None)
    if stride is None or np.mean((successors := _successors(columns, stride)) >= 0) < 0.25:
        return None
    for shift in range(2 * stride, min(_LONGEST_HOLE * stride, d - _LEAST_OVERLAP) + 1, stride):
        if np.mean(successors < 0) > 1 / n**0.5:
            successors = np.where(successors < 0, _successors(columns, shift), successors)
    return Groups(_runs(successors, math.ceil(n / _BLOCKS)), _WINDOWS)


def _most_continue(columns: Sequence[Floats], probes: Indices, stride: int) -> bool:
    def continues(row: int) -> bool:
        rows = np.flatnonzero(columns[0] == columns[stride][row])
        for early, late in zip(columns[1:], columns[stride + 1 :], strict=False):
            if not len(rows):
                break
            rows = rows[early[rows] == late[row]]
        return bool((rows != row).any())

    return sum(map(continues, probes.tolist())) >= len(probes) // 4


def _successors(columns: Sequence[Floats], stride: int) -> Indices:
    """The one row that starts as each row ends, or −1. Discrete rows match many, or by chance."""
    starts, ends = row_hashes(columns[:-stride]), row_hashes(columns[stride:])
    distinct, first = np.unique(starts, return_index=True)
    found = distinct.searchsorted(ends).clip(max=len(distinct) - 1)
    is_telling = len(distinct) > 0.9 * len(starts)
    return np.where(is_telling & (distinct[found] == ends), first[found], -1)


def _runs(successors: Indices, length: int) -> Indices:
    following, ids, count = successors.tolist(), [-1] * len(successors), 0
    heads = np.setdiff1d(np.arange(len(ids)), successors).tolist()
    for row in (*heads, *range(len(ids))):
        taken = 0
        while row >= 0 and ids[row] < 0:
            count += taken % length == 0
            ids[row], row, taken = count - 1, following[row], taken + 1
    return np.array(ids)
