"""Telling keys and free text from features. A column that is set aside is not judged, so doubt
always leaves it a feature, and a name can only confirm what the cells allow."""

import re
from typing import TYPE_CHECKING, Literal

import numpy as np

from analytic.arrays import Floats

if TYPE_CHECKING:
    import polars as pl

_NAME = re.compile(
    r"(?i:(.*[ ._-])?(id|uuid|guid|key)|id[ ._-].*|index|idx|row|.*[ ._](no|nr)\.?)"
    r"|.*[a-z](Id|ID|Key)"
)
_LEAST_ROWS = 10  # Fewer cells than this are often distinct by chance.
_NEARLY_ALL = 0.95  # A table may hold a few rows twice.
# Independent draws tie about half as often as they differ by 1. With this many such neighbours,
# the chance of no tie is exp(-14), under one in a million.
_LEAST_NEIGHBOURS = 28
_DENSE = 0.25  # the share of its range that a counter fills, if it starts far from 0
_PROSE_WORDS = 5


def is_whole_key(name: str, values: Floats) -> bool:
    """Whether numbers were handed out to the rows, though the rows may be a shuffled subset."""
    top = values[:100][~np.isnan(values[:100])].tolist()
    if not all(value.is_integer() for value in top) or len({*top}) < _NEARLY_ALL * len(top):
        return False
    ordered = np.sort(values[~np.isnan(values)])
    n = len(ordered)
    if n < 2 or not np.isfinite(ordered[[0, -1]]).all() or np.any(ordered != np.floor(ordered)):
        return False
    steps, span = np.diff(ordered), ordered[-1] - ordered[0] + 1
    if _NAME.fullmatch(name):
        return bool(np.count_nonzero(steps) + 1 >= _NEARLY_ALL * n)
    if n < max(len(values), _LEAST_ROWS) or not steps.all():
        return False
    if span == n:
        return True
    # A random subset of a counter is spread evenly: this is the Kolmogorov-Smirnov distance, which
    # exceeds 2/√n once in 1,500 subsets. The constant allows for runs of deleted rows.
    distance = np.abs((ordered - ordered[0]) / span - np.arange(n) / n).max()
    is_even = distance < 2 / np.sqrt(n) + 0.02
    starts_at_zero = 0 <= ordered[0] <= 10 * span / n
    is_crowded = np.count_nonzero(steps == 1) >= _LEAST_NEIGHBOURS
    return bool(is_even and is_crowded and (starts_at_zero or n >= _DENSE * span))


def kind_of_words(name: str, texts: "pl.Series", rows: int) -> Literal["category", "key", "text"]:
    """The kind of a column in which so many rows hold these texts."""
    if 2 * len(texts) <= rows or rows < (2 if _NAME.fullmatch(name) else _LEAST_ROWS):
        return "category"
    distinct = texts.n_unique() / rows
    words = np.median([len(text.split()) for text in texts.head(100)])
    if distinct >= _NEARLY_ALL:
        return "text" if words > 1 else "key"
    return "text" if distinct > 0.5 and words >= _PROSE_WORDS else "category"
