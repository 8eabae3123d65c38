"""A row of a report: one case's prediction, each seed's measurement, and their spread."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from analytic.arrays import Floats

Row = dict[str, Any]
Setting = dict[str, Any]
_LEVELS = {"min": 0, "lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75, "max": 1}


def make_row(
    case: Mapping[str, Any],
    prediction: Mapping[str, Any],
    by_seed: Sequence[Mapping[str, Any]],
    diverged: Sequence[bool],
    **more: Any,
) -> Row:
    """A seed that diverged has null for each measurement, and so supports no claim."""
    measurement = {name: np.array([one[name] for one in by_seed], float) for name in by_seed[0]}
    for values in measurement.values():
        values[list(diverged)] = np.nan
    spreads = {name: spread(values) for name, values in measurement.items()}
    figures = {"prediction": prediction, "measurement": measurement, "spread": spreads}
    return plain({**case, **figures, "diverged": diverged, **more})


def spread(values: Any) -> dict[str, Floats]:
    """Quantiles over the first axis, among the seeds whose values are all finite."""
    values = np.asarray(values, float)
    healthy = values[np.isfinite(values).reshape(len(values), -1).all(axis=1)]
    if not len(healthy):
        return dict.fromkeys(_LEVELS, np.full(values.shape[1:], np.nan))
    return dict(zip(_LEVELS, np.quantile(healthy, [*_LEVELS.values()], axis=0), strict=True))


def plain(value: Any, digits: int = 7) -> Any:
    """Python's own types, for strict JSON."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {name: plain(entry, digits) for name, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry, digits) for entry in value]
    if isinstance(value, float):
        return float(f"{value:.{digits}g}") if math.isfinite(value) else None
    return value


def measured(row: Row, name: str) -> Floats:
    """One entry for each seed, with NaN for those that diverged."""
    return np.array(row["measurement"][name], float)


def summary(row: Row, name: str, level: str = "median") -> Any:
    return np.array(row["spread"][name][level], float)[()]


def with_range(row: Row, name: str, form: str) -> str:
    """The median, and in brackets the least and the most."""
    median, low, high = (f"{summary(row, name, at):{form}}" for at in ("median", "min", "max"))
    return f"{median} ({low} to {high})"


def grouped(rows: Sequence[Row], key: str) -> dict[Any, list[Row]]:
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[key], []).append(row)
    return groups
