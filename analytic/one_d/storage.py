"""The JSON form of a fit. Loading one parses its names and never executes anything."""

import math
from typing import Any

import numpy as np

from analytic.formulas.laws import as_scipy_reads
from analytic.inputs import checked_order
from analytic.laws.cells import DEGREE, Cells
from analytic.laws.family import Family, resolve_family
from analytic.laws.table import Table
from analytic.one_d.problem import CASES, Constraints, Optimum
from analytic.storage import JsonFormat

FORMAT = JsonFormat("wgan-theory/fit1d", 1, "fit")


def encode(results: dict[str, Any], family: Family, constraints: Constraints) -> dict[str, Any]:
    stored = {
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
    return FORMAT.stamped(stored)


def decode(stored: Any) -> tuple[list[Optimum], int | None, int, Family, Constraints, int | None]:
    """The arguments of `Fit.from_optima`."""
    with FORMAT.decoding(stored):
        axis = None if stored["axis"] is None else int(stored["axis"])
        columns = [[stored[name]] if axis is None else stored[name] for name in Optimum._fields]
        columns = [column or [None] * len(columns[0]) for column in columns]
        optima = [_optimum(*row) for row in zip(*columns, strict=True)]
        sign = stored["fixed_sign"]
        constraints = Constraints(_optional(stored["fixed_theta1"]), (sign,) if sign else (1, -1))
        family = _family(stored)
        n = None if stored["n"] is None else int(stored["n"])
        return optima, n, checked_order(stored["q"]), family, constraints, axis


def finite_number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"{value!r} stands where a finite number should")
    return float(value)


def _optional(value: Any) -> float | None:
    return None if value is None else finite_number(value)


def _optimum(*row: Any) -> Optimum:
    theta1, theta2, distance, case, unique, explained, residuals = row
    if case not in CASES.values() or not isinstance(unique, bool):
        raise ValueError("case must be 'I' or 'II', and unique must be true or false")
    if residuals is not None:
        first, second = residuals
        residuals = finite_number(first), finite_number(second)
    numbers = finite_number(theta1), finite_number(theta2), finite_number(distance)
    return Optimum(*numbers, case, unique, _optional(explained), residuals)


def _family(stored: dict[str, Any]) -> Family:
    h, latent = stored["h"], stored["latent"]
    if not (isinstance(h, str) and isinstance(latent, str)):
        raise ValueError("h and latent must be text")
    if "law" not in stored:
        return resolve_family(h, as_scipy_reads(latent))
    law = stored["law"]
    cells = Cells(**{name: np.array(rows, dtype=np.float64) for name, rows in law["cells"].items()})
    rows = np.vstack(list(vars(cells).values()))
    if len(rows) != DEGREE + 4 or not np.isfinite(rows).all() or abs(cells.mass.sum() - 1) > 1e-9:
        raise ValueError("its table is not that of a probability law")
    low, high = map(_optional, law["support"])
    support = -math.inf if low is None else low, math.inf if high is None else high
    return Family(h, latent, Table(cells, finite_variance=law["finite_variance"]), support, False)
