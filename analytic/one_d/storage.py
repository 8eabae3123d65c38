"""The JSON form of a fit. Loading one parses its names and never executes anything."""

import json
import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from analytic.inputs import checked_order
from analytic.laws.cells import DEGREE, Cells
from analytic.laws.family import Family, resolve_family
from analytic.laws.table import Table
from analytic.one_d.problem import CASES, Constraints, Optimum

FORMAT = "wgan-theory/fit1d"
VERSION = 1
MAX_BYTES = 2**28


def encode(results: dict[str, Any], family: Family, constraints: Constraints) -> dict[str, Any]:
    stored = {
        "format": FORMAT,
        "version": VERSION,
        "h": family.h,
        "latent": family.latent,
        **results,
        "fixed_theta1": constraints.theta1,
        "fixed_sign": constraints.signs[0] if len(constraints.signs) == 1 else None,
    }
    if not family.named:
        # Code cannot be stored, but the law of h(Z) is all that a fit needs from it.
        stored["law"] = {
            "cells": {name: array.tolist() for name, array in vars(family.table.cells).items()},
            "finite_variance": family.table.variance < math.inf,
            "support": [end if math.isfinite(end) else None for end in family.support],
        }
    return stored


def decode(stored: Any) -> tuple[list[Optimum], int | None, int, Family, Constraints, int | None]:
    """The arguments of `Fit.from_optima`."""
    if not _is_fit(stored):
        raise ValueError(f"this is not a saved fit: its format field should be {FORMAT!r}")
    if stored.get("version") != VERSION:
        raise ValueError(
            f"the fit has format version {stored.get('version')!r}, and this release reads "
            f"version {VERSION}; upgrade wgan-theory"
        )
    try:
        axis = None if stored["axis"] is None else int(stored["axis"])
        columns = [[stored[name]] if axis is None else stored[name] for name in Optimum._fields]
        columns = [column or [None] * len(columns[0]) for column in columns]
        optima = [_optimum(*row) for row in zip(*columns, strict=True)]
        sign = stored["fixed_sign"]
        constraints = Constraints(_optional(stored["fixed_theta1"]), (sign,) if sign else (1, -1))
        family = _family(stored)
        n = None if stored["n"] is None else int(stored["n"])
        return optima, n, checked_order(stored["q"]), family, constraints, axis
    except KeyError as error:
        raise ValueError(f"the saved fit is damaged: it lacks the field {error}") from None
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise ValueError(f"the saved fit is damaged: {error}") from None


def write(stored: dict[str, Any], path: str | os.PathLike[str]) -> None:
    import tempfile

    target = Path(path).resolve()
    text = json.dumps(stored, allow_nan=False) + "\n"
    try:
        if target.exists() and not _holds_nothing_else(target):
            raise ValueError(f"{str(path)!r} exists and is not a saved fit; choose another name")
        # An interrupted write must not destroy the earlier fit.
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, target.name)
            draft.write_text(text, encoding="utf-8")
            draft.replace(target)
    except OSError as error:
        raise ValueError(f"cannot write {str(path)!r}: {error.strerror}") from None


def read(path: str | os.PathLike[str]) -> Any:
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES >> 20} MiB")
        return json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise ValueError(f"cannot read {str(path)!r} as a saved fit: {error}") from None


def _is_fit(stored: Any) -> bool:
    return isinstance(stored, dict) and stored.get("format") == FORMAT


def _holds_nothing_else(target: Path) -> bool:
    try:
        return target.is_file() and (target.stat().st_size == 0 or _is_fit(read(target)))
    except ValueError:
        return False


def _number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"{value!r} stands where a finite number should")
    return float(value)


def _optional(value: Any) -> float | None:
    return None if value is None else _number(value)


def _optimum(*row: Any) -> Optimum:
    theta1, theta2, distance, case, unique, explained, residuals = row
    if case not in CASES.values() or not isinstance(unique, bool):
        raise ValueError("case must be 'I' or 'II', and unique must be true or false")
    if residuals is not None:
        first, second = residuals
        residuals = _number(first), _number(second)
    numbers = _number(theta1), _number(theta2), _number(distance)
    return Optimum(*numbers, case, unique, _optional(explained), residuals)


def _family(stored: dict[str, Any]) -> Family:
    h, latent = stored["h"], stored["latent"]
    if not (isinstance(h, str) and isinstance(latent, str)):
        raise ValueError("h and latent must be text")
    if "law" not in stored:
        return resolve_family(h, latent)
    law = stored["law"]
    cells = Cells(**{name: np.array(rows, dtype=np.float64) for name, rows in law["cells"].items()})
    rows = np.vstack(list(vars(cells).values()))
    if len(rows) != DEGREE + 4 or not np.isfinite(rows).all() or abs(cells.mass.sum() - 1) > 1e-9:
        raise ValueError("its table is not that of a probability law")
    low, high = map(_optional, law["support"])
    support = -math.inf if low is None else low, math.inf if high is None else high
    return Family(h, latent, Table(cells, finite_variance=law["finite_variance"]), support, False)
