"""Dependence that can be named: correlations, lags, and patterns in two or three columns.

All pairs are screened at once on the learning rows, and only the likeliest are measured.
"""

import math
from dataclasses import replace

import numpy as np

from analytic.arrays import Floats, Indices, Numbers
from empirical.validation.findings import COLUMN_CAUSES, MODE_CAUSES, Finding, Rank
from empirical.validation.samples import Part, Samples, Singles
from empirical.validation.variables import Category, Variable
from empirical.validation.views.view import View, cell_scores, joined, names_of

WIDEST = 2048  # columns screened; more would take gigabytes
_CANDIDATES = 3
# A lag is named if its pairs change alike: their mean change is this share of its root mean square.
_ALIKE, _LEAST_SERIES = 0.8, 4
# Bins on each axis of a grid, and the most columns for which all pairs are screened with so many.
_GRIDS = {12: 64, 5: 256, 3: WIDEST}
_MOST_LEVELS = 48  # of a category in a grid; rarer ones share a bin
_WIDEST_FOR_TRIPLES, _SCREENED_ROWS = 100, 4000
_EXPLAINED_BY = COLUMN_CAUSES | {"labels", "modes"}


def correlation_views(samples: Samples, rng: np.random.Generator) -> list[View]:
    """(x ± y)/√2 for the pairs whose correlation has changed most, and for a whole lag."""
    if len(samples.numbers) < 2:
        return []
    real, fake = (correlations(part.numbers[:, :WIDEST]) for part in samples.learn)
    changes = fake - real
    views = []
    for i, j in _largest_pairs(np.abs(changes)):
        views.append(_correlation_view(samples, i, j, -1 if real[i, j] + fake[i, j] > 0 else 1))
    if lagged := _lag_views(samples, real, changes):
        # One pair of a series is only an instance of its lag.
        views = [
            replace(v, findings=(_pattern(v.findings[0].message, v.variables),)) for v in views
        ]
    return lagged + views


def correlations(numbers: Numbers) -> Numbers:
    """A constant column is correlated with nothing."""
    centred = numbers - numbers.mean(axis=0)
    centred /= np.maximum(np.sqrt(np.einsum("ij,ij->j", centred, centred)), 1e-6)
    return centred.T @ centred


def _largest_pairs(scores: Numbers) -> list[tuple[int, int]]:
    scores = np.triu(scores, 1)
    partners, best = scores.argmax(axis=1), scores.max(axis=1)
    return [(int(i), int(partners[i])) for i in np.argsort(-best)[:_CANDIDATES] if best[i] > 0]


def _correlation_view(samples: Samples, i: int, j: int, sign: int) -> View:
    """The sign picks the narrow diagonal, where a change in correlation moves the spread most."""
    pair = tuple(sorted((samples.numbers[i], samples.numbers[j]), key=lambda v: v.position))
    x, y = ((p.numbers[:, i] + sign * p.numbers[:, j]) / math.sqrt(2) for p in samples.held)
    wanted, found = (correlations(s.numbers[:, [i, j]])[0, 1] for s in (samples.real, samples.fake))
    name = f"{pair[0].label} and {pair[1].label}"
    message = f"the correlation of {name} is {found:.2f} instead of {wanted:.2f}"
    finding = Finding("dependence", message, columns=names_of(pair), symptom_of=_EXPLAINED_BY)
    if abs(found - wanted) < samples.tolerance:
        message = f"the {'sum' if sign > 0 else 'difference'} of {name} is distributed wrongly"
        finding = _pattern(message, pair)
    return View("projection", name, pair, samples.transport(x, y), (finding,), (x, y))


def _lag_views(samples: Samples, real: Numbers, changes: Numbers) -> list[View]:
    order = np.argsort([number.position for number in samples.numbers[:WIDEST]])
    if len(order) < _LEAST_SERIES:
        return []
    real, changes = real[np.ix_(order, order)], changes[np.ix_(order, order)]
    means = np.array([changes.diagonal(lag).mean() for lag in range(1, len(order) // 2 + 1)])
    # A wrong short lag makes the longer ones wrong too.
    lag = int(np.argmax(np.abs(means) >= np.abs(means).max() / 2)) + 1
    change = float(means[lag - 1])
    noise = sum(1 / len(part) for part in samples.learn)
    typical = math.sqrt(max(np.square(changes.diagonal(lag)).mean() - noise, 0))
    # Columns that all move together are not a series.
    is_series = np.ptp(means) > abs(change) / 4
    if not is_series or abs(change) < max(_ALIKE * typical, samples.tolerance / 2):
        return []
    early, late = order[:-lag], order[lag:]
    sign = -1 if 2 * real.diagonal(lag).mean() + change > 0 else 1
    centre = samples.learn[0].numbers.mean(axis=0)
    held = [part.numbers - centre for part in samples.held]
    x, y = (np.sqrt(np.square(z[:, early] + sign * z[:, late]).mean(axis=1) / 2) for z in held)
    wanted = real.diagonal(lag).mean()
    message = f"the autocorrelation at lag {lag} is {wanted + change:.2f} instead of {wanted:.2f}"
    finding = Finding("dependence", message, symptom_of=_EXPLAINED_BY)
    name = f"the size of the {'sums' if sign > 0 else 'steps'} over lag {lag}"
    return [View("projection", name, (), samples.transport(x, y), (finding,), (x, y))]


def grid_views(samples: Samples, rng: np.random.Generator) -> list[View]:
    """Any other dependence between two or three variables of any type, on a coarse grid."""
    count = min(len(samples.ordered), WIDEST)
    if count < 2:
        return []
    grids = [bins for bins, widest in _GRIDS.items() if count <= widest][:2]
    views = [
        _grid_view(samples, pair, max(bins, 5))
        for bins in grids
        for pair in _largest_pairs(_changes_in_dependence(samples, count, bins))
    ]
    if 3 <= count <= _WIDEST_FOR_TRIPLES:
        views.append(_grid_view(samples, _likeliest_triple(samples), 4))
    return views


def _binned(
    samples: Samples, index: int, bins: int, levels: int, parts: list[Part]
) -> list[Indices]:
    """A variable's bin in each of these parts: pooled quantiles of a number, or a level."""
    if (code := index - len(samples.numbers)) >= 0:
        return [np.minimum(part.ranks[:, code], levels - 1) for part in parts]
    pooled = np.sort(np.concatenate([p.blurred[:_SCREENED_ROWS, index] for p in samples.learn]))
    edges = pooled[np.arange(1, bins) * len(pooled) // bins]
    return [(part.blurred[:, index] > edges[:, None]).sum(axis=0) for part in parts]


def _screened(samples: Samples) -> list[Part]:
    return [part.first(_SCREENED_ROWS) for part in samples.learn]


def _changes_in_dependence(samples: Samples, count: int, bins: int) -> Numbers:
    """For each pair of variables, the squared change in the covariances of their bins."""
    parts = _screened(samples)
    indicators: list[Numbers] = [
        np.empty((count, bins - 1, len(part)), np.float32) for part in parts
    ]
    # The middle bin follows from the others.
    kept = np.delete(np.arange(bins), bins // 2)[:, None]
    for index in range(count):
        for side, cells in zip(indicators, _binned(samples, index, bins, bins, parts), strict=True):
            side[index] = cells == kept
    real, fake = (side.reshape(-1, side.shape[-1]) for side in indicators)
    for side in real, fake:
        side -= side.mean(axis=1, keepdims=True)
        side /= math.sqrt(side.shape[1])
    changes = real @ real.T
    changes -= fake @ fake.T
    changes *= changes
    return changes.reshape(count, bins - 1, count, bins - 1).sum(axis=1).sum(axis=-1)


def _likeliest_triple(samples: Samples) -> tuple[int, ...]:
    """By the change in the mean product of three signs, which no pair can show."""
    parts, count = _screened(samples), len(samples.ordered)
    halves = [_binned(samples, index, 2, 2, parts) for index in range(count)]
    changes = np.zeros((count, count, count), np.float32)
    for side, sign in (0, -1), (1, 1):
        signs: Singles = np.array([pair[side] for pair in halves], np.float32)
        signs -= signs.mean(axis=1, keepdims=True)
        for i in range(count - 2):
            later = signs[i + 1 :]
            changes[i, i + 1 :, i + 1 :] += sign / signs.shape[1] * (later * signs[i]) @ later.T
    triple = np.unravel_index(np.abs(np.triu(changes, 1)).argmax(), changes.shape)
    return tuple(dict.fromkeys(map(int, triple)))


def _grid_view(samples: Samples, indices: tuple[int, ...], bins: int) -> View:
    parts, levels = [*samples.learn, *samples.held], _MOST_LEVELS if len(indices) == 2 else 12
    size = max(bins, levels)
    axes = [_binned(samples, index, bins, levels, parts) for index in indices]
    cells = [np.ravel_multi_index(place, (size,) * len(axes)) for place in zip(*axes, strict=True)]
    scores: Floats = cell_scores(cells[0], cells[1], size ** len(axes))
    x, y = scores[cells[2]], scores[cells[3]]
    ordered = samples.ordered
    variables = tuple(sorted((ordered[index] for index in indices), key=lambda v: v.position))
    name, difference = joined([*map(_label, variables)]), samples.separation(x, y)
    message = (
        f"{name} do not go together as in the data: {difference.observed[0]:.0%} of the rows "
        "would have to change"
    )
    return View("score", name, variables, difference, (_pattern(message, variables),), (x, y))


def _label(variable: Variable) -> str:
    is_gap = isinstance(variable, Category) and variable.aspect == "gap"
    return f"the gaps in {variable.label}" if is_gap else variable.label


def _pattern(message: str, variables: tuple[Variable, ...]) -> Finding:
    causes = _EXPLAINED_BY | MODE_CAUSES | {"dependence", "direction"}
    rank = Rank.PATTERN if len(variables) == 2 else Rank.TRIPLE
    return Finding("dependence", message, rank=rank, columns=names_of(variables), symptom_of=causes)
