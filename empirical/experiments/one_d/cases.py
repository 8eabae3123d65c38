"""Train with the defaults, and measure each result's exact distance to the data."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from hashlib import sha256
from typing import Any

import numpy as np

from analytic import solve1d
from analytic.arrays import Floats
from analytic.formulas.activations import ACTIVATIONS
from analytic.laws.family import resolve_family
from empirical.experiments.design import Design, Request, any_diverged, settings_of, several
from empirical.experiments.rows import Row, make_row
from empirical.training import Run

_SAMPLES = 20_000
_LAWS: dict[str, Callable[[np.random.Generator], Floats]] = {
    "normal": lambda rng: rng.normal(3, 2, _SAMPLES),
    "lognormal": lambda rng: rng.lognormal(0, 0.5, _SAMPLES),
    "left-skewed": lambda rng: 10 - rng.gamma(3, size=_SAMPLES),
}
# A critic estimates W_1, so its result is set against the optimum for q = 1.
_ORDERS = {"wgan-gp": 1, "direct": 2}


def design(request: Request, h: Any = None) -> Design:
    usual = ("relu",) if request.quick else ("identity", "relu", "sigmoid", "softplus")
    activations = several(usual if h is None else h, "h")
    for each in activations:
        if not isinstance(each, str):
            raise TypeError(f"h must be names or formulas in z, not {type(each).__name__}")
        resolve_family(each, "normal").require_moment(2)
    seeds = request.seeds_or(20, 2)
    samples = {law: draw(request.rng(number)) for number, (law, draw) in enumerate(_LAWS.items())}
    cases = [
        partial(_case, request, seeds, objective, law, data, each)
        for objective in _ORDERS
        for law, data in samples.items()
        for each in activations
    ]
    return Design(seeds, {"samples": _SAMPLES}, [*cases])


def _case(
    request: Request, seeds: tuple[int, ...], objective: str, law: str, data: Floats, h: str
) -> Row:
    tag = h if h in ACTIVATIONS else sha256(h.encode()).hexdigest()[:8]
    label = f"1d {objective} {law} {tag}"
    runs = request.train(label, data, objective=objective, h=h, seeds=seeds, steps=request.steps)

    deviation, q = float(data.std()), _ORDERS[objective]
    best = solve1d(data, h, q)
    # With a symmetric h or symmetric data, the two signs of θ2 are equally good, or nearly so.
    branches = {sign: solve1d(data, h, q, sign=sign) for sign in (1, -1)}

    def measure(run: Run) -> dict[str, float]:
        theta1, theta2 = (float(run.parameters[name]) for name in ("theta1", "theta2"))
        distance = replace(best, theta1=theta1, theta2=theta2).score(data)
        branch = branches[1 if theta2 >= 0 else -1]
        error = max(abs(theta1 - branch.theta1), abs(theta2 - branch.theta2))
        return {
            "theta1": theta1,
            "theta2": theta2,
            "distance": distance,
            "excess": (distance - best.distance) / deviation,
            "theta_error": error / deviation,
        }

    return make_row(
        {"objective": objective, "q": q, "data": law, "h": h, "deviation": deviation},
        {"theta1": best.theta1, "theta2": best.theta2, "distance": best.distance},
        [measure(run) for run in runs],
        any_diverged(runs),
        training=settings_of(runs),
    )
