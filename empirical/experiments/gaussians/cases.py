"""The 2-D experiment of Li, Zhang and Farnia, and controls that each change one thing."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from analytic.arrays import Floats
from analytic.distances.sliced import sliced_wasserstein
from analytic.mixtures.barrier import theorem2_constant
from analytic.mixtures.centres import spacings
from analytic.mixtures.layouts import cross, sample_mixture
from empirical.experiments.design import (
    Design,
    Request,
    any_diverged,
    paper_optimiser,
    settings_of,
    several,
)
from empirical.experiments.rows import Row, Setting, make_row, plain, spread
from empirical.training import Run, Runs

_SIGMA, _WIDTHS = 0.05, (32, 32, 32)
_LOSSES: dict[str, dict[str, Any]] = {
    "JS": {"objective": "js"},
    "reverse KL": {"objective": "reverse-kl"},
    "Hellinger": {"objective": "hellinger"},
    "WGAN": {"objective": "wgan-gp", "penalty": "two-sided"},
    "hybrid": {"objective": "hybrid", "lipschitz": 5},
}
# The paper draws fresh samples at each step; this many stand in for that.
_SAMPLES = 200_000
_MEASURED, _TRACKED, _SHOWN, _RECORDS = 10_000, 2000, 300, 15


def design(request: Request, modes: Any = None, controls: bool = True) -> Design:
    counts = several(((2,) if request.quick else (5, 2)) if modes is None else modes, "modes")
    if not set(counts) <= {5, 2}:
        raise ValueError(f"modes must be 5, 2 or both, not {modes!r}")
    seeds = request.seeds_or(20, 2)
    setting: Setting = {
        "sigma": _SIGMA,
        "centres": {str(int(count)): cross()[: int(count)] for count in counts},
        # A mode is covered if this share of the samples lies within `reach` of its centre.
        "least_mass": 0.02,
        "reach": 3 * _SIGMA,
    }
    arms = [
        (variant, loss, options)
        for variant, loss, options in _arms()
        if variant == "main" or (controls and (loss == "JS" or not request.quick))
    ]
    cases = [
        partial(_case, request, seeds, setting, centres, *arm)
        for centres in setting["centres"].values()
        for arm in arms
    ]
    return Design(seeds, setting, [*cases])


def mode_masses(samples: Floats, centres: Floats, reach: float) -> Floats:
    return (np.linalg.norm(samples[:, None] - centres, axis=2) <= reach).mean(axis=0)


def _arms() -> Iterator[tuple[str, str, dict[str, Any]]]:
    for variant, change in ("main", {}), ("one critic step", {"critic_steps": 1}):
        yield from ((variant, loss, options | change) for loss, options in _LOSSES.items())
    for loss, options in _LOSSES.items():
        # The Wasserstein loss has no minimax form, but its penalty has two.
        if loss == "WGAN":
            yield "one-sided penalty", loss, options | {"penalty": "one-sided"}
        else:
            yield "minimax loss", loss, options | {"loss": "minimax"}
    yield from (("no first phase", loss, options) for loss, options in _LOSSES.items())


def _case(
    request: Request,
    seeds: tuple[int, ...],
    setting: Setting,
    centres: Floats,
    variant: str,
    loss: str,
    changes: dict[str, Any],
) -> Row:
    label = f"gaussians {len(centres)} {variant} {loss}"
    steps = request.steps_or(3000 * len(centres), 300 * len(centres))
    first_steps = max(steps // (3 if request.quick else 10), 1) * (variant != "no first phase")
    options = paper_optimiser(5 if request.quick else 1) | {"critic_steps": 5} | changes

    def masses(run: Run, count: int) -> Floats:
        return mode_masses(run.sample(count, request.rng(2)), centres, setting["reach"])

    origin: dict[str, Any] = {"seeds": seeds, "widths": _WIDTHS, "units": "none"}
    phases = []
    if first_steps:
        one_mode = sample_mixture(centres[:1], _SIGMA, _SAMPLES, request.rng(0))
        length = dict.fromkeys(("steps", "record_every"), first_steps)
        phases.append(request.train(f"{label} 1", one_mode, **length, **origin, **options))
        origin = {"start": phases[0]}
    data = sample_mixture(centres, _SIGMA, _SAMPLES, request.rng(1))
    runs = request.train(
        f"{label} 2",
        data,
        steps=steps,
        record_every=max(steps // _RECORDS, 1),
        callback=lambda run: {"mass": masses(run, _TRACKED)},
        **origin,
        **options,
    )

    def measure(run: Run) -> dict[str, Any]:
        samples = run.sample(_MEASURED, request.rng(2))
        gap = sliced_wasserstein(samples, data[:_MEASURED], 1, n_projections=32, rng=request.rng(3))
        mass = mode_masses(samples, centres, setting["reach"])
        return {"mass": mass, "stray": 1 - mass.sum(), "sliced_w1": gap.distance}

    return make_row(
        {"modes": len(centres), "variant": variant, "loss": loss, "first_steps": first_steps},
        _prediction(changes["objective"], centres),
        [measure(run) for run in runs],
        any_diverged(*phases, runs),
        history=_history(runs, setting["least_mass"]),
        samples=plain(runs[0].sample(_SHOWN, request.rng(2)), 3) if variant == "main" else None,
        training=settings_of(runs),
    )


def _prediction(objective: str, centres: Floats) -> dict[str, Any]:
    """Theorem 2 is about f-divergences. For the other losses it is the paper that predicts."""
    if objective in ("wgan-gp", "hybrid"):
        return {"outcome": "covers", "theorem2": None}
    needed = theorem2_constant(objective, 2, len(centres), sigma=_SIGMA)
    spacing = spacings(centres).min()
    return {
        "outcome": "trapped" if spacing > needed.separation else "covers",
        "theorem2": {
            "separation": needed.separation,
            "chebyshev": needed.chebyshev,
            "spacing": spacing,
        },
    }


def _history(runs: Runs, least_mass: float) -> dict[str, Any]:
    steps = runs[0].history["step"]
    healthy = [run.history["mass"] for run in runs if not run.diverged]
    masses = np.array(healthy or [runs[0].history["mass"] * np.nan])
    return {
        "step": steps,
        "seeds_covering": (masses >= least_mass).all(axis=2).sum(axis=0),
        "first_mode": plain(spread(masses[..., 0]), 3),
        "other_modes": plain(spread(masses[..., 1:].sum(axis=2)), 3),
    }
