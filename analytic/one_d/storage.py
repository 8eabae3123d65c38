"""The JSON form of a fit. Loading one parses its names and never executes anything."""

import math
from typing import Any

import numpy as np

from analytic.formulas.laws import as_scipy_reads
from analytic.formulas.parameters import free_parameters, with_values
from analytic.inputs import checked_order
from analytic.laws.cells import DEGREE, Cells
from analytic.laws.family import Family, resolve_family
from analytic.laws.table import Table
from analytic.one_d.free.family import FreeParameters, checked_bounds
from analytic.one_d.problem import CASES, Constraints, Optimum
from analytic.storage import JsonFormat

FORMAT = JsonFormat("wgan-theory/fit1d", 1, "fit")
_FINDINGS = ("at_bound", "at_infinity", "redundant")


def encode(
    results: dict[str, Any], family: Family, constraints: Constraints, free: FreeParameters | None
) -> dict[str, Any]:
    stored = {
        "h": family.h,
        "latent": family.latent,
        **results,
        "fixed_theta1": constraints.theta1,
        "fixed_sign": constraints.signs[0] if len(constraints.signs) == 1 else None,
    }
    if free:
        stored |= {
            "h": free.h,
            "formula": family.h,
            "parameters": dict(free.values),
            "bounds": {name: [*ends] for name, ends in free.bounds.items()},
            **{name: [*getattr(free, name)] for name in _FINDINGS},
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


def decode_free(stored: dict[str, Any]) -> FreeParameters | None:
    if "formula" not in stored:
        return None
    with FORMAT.decoding(stored):
        values = {
            name: finite_number(stored["parameters"][name]) for name in free_parameters(stored["h"])
        }
        if not values or with_values(stored["h"], values) != stored["formula"]:
            raise ValueError("its formula is not h with the parameters put in")
        findings = [tuple(stored[name]) for name in _FINDINGS]
        if not {name for names in findings for name in names} <= {"theta2", *values}:
            raise ValueError(f"{', '.join(_FINDINGS)} must list parameters of h")
        return FreeParameters(stored["h"], values, checked_bounds(stored["bounds"]), *findings)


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
    h, latent = stored.get("formula", stored["h"]), stored["latent"]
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
