"""Train on two narrow modes, freely and under spectral bounds, and measure distance and slope."""

from functools import partial
from typing import Any

import numpy as np
import torch
from scipy import special
from scipy.stats import qmc
from torch import nn
from torch.nn.utils.parametrizations import spectral_norm

from analytic import lipschitz_curve, solve_lipschitz, wasserstein1d
from analytic.arrays import Floats
from analytic.networks.arguments import positive_number
from empirical.experiments.design import Design, Request, any_diverged, settings_of, several
from empirical.experiments.rows import Row, make_row
from empirical.models import generator_slope
from empirical.models.norms import slope_bound
from empirical.training import Run

_SAMPLES, _WIDTH_OF_MODE = 20_000, 0.05
# Samples nearer to 0 than this lie between the modes.
_BETWEEN = 0.8
_LATENT, _WIDTH = 4, 32
_RECORDS = 4


def design(request: Request, bounds: Any = None) -> Design:
    usual = (2,) if request.quick else (2, 5, 10)
    limits = [
        positive_number(one, "a bound")
        for one in several(usual if bounds is None else bounds, "bounds")
    ]
    seeds, rng = request.seeds_or(20, 2), request.rng(0)
    data = rng.choice([-1, 1], _SAMPLES) + _WIDTH_OF_MODE * rng.standard_normal(_SAMPLES)
    setting = {"samples": _SAMPLES, "between": _BETWEEN, "curve": lipschitz_curve(data).to_dict()}
    return Design(
        seeds, setting, [partial(_case, request, seeds, data, one) for one in (None, *limits)]
    )


def _bounded_network(bound: float) -> nn.Sequential:
    """Three layers of spectral norm 1, and a fixed gain."""
    gain = nn.Linear(1, 1, bias=False).requires_grad_(False)
    nn.init.constant_(gain.weight, bound)
    first, second, third = (
        spectral_norm(nn.Linear(*shape))
        for shape in ((_LATENT, _WIDTH), (_WIDTH, _WIDTH), (_WIDTH, 1))
    )
    return nn.Sequential(first, nn.ReLU(), second, nn.ReLU(), third, gain)


def _case(request: Request, seeds: tuple[int, ...], data: Floats, bound: float | None) -> Row:
    # A run may end within 1% of its floor, which random latents would blur.
    levels = qmc.Sobol(_LATENT, rng=request.rng(1)).random_base2(14 if request.quick else 17)
    latents = torch.from_numpy(special.ndtri(levels + 2.0**-31))

    def measure(run: Run) -> dict[str, float]:
        with torch.no_grad():
            made = torch.cat([*map(run.generator, torch.split(latents, 2**13))]).numpy().ravel()
        slope = generator_slope(run.generator, rng=request.rng(2, run.seed))
        # The power iteration only tracks each norm, so the proof takes the exact ones.
        proven = None if bound is None else slope_bound(run.generator.net)
        return {
            "w2": wasserstein1d(data, made, 2) if np.isfinite(made).all() else np.nan,
            "between": float(np.mean(np.abs(made) < _BETWEEN)),
            "lipschitz": slope.lipschitz if slope else np.nan,
            "proven": proven or np.nan,
        }

    network: dict[str, Any] = {"widths": (_WIDTH,) * 3}
    steps = request.steps_or(4000 if bound is None else 1000, 100)
    if bound is not None:
        network = {"generator": partial(_bounded_network, bound), "generator_rate": 3e-3}
    runs = request.train(
        f"slope {bound or 'free'}",
        data,
        seeds=seeds,
        steps=steps,
        latent_dim=_LATENT,
        critic_widths=(_WIDTH,) * 3,
        record_every=-(-steps // (1 if request.quick else _RECORDS)),
        callback=measure,
        **network,
    )

    def judged(run: Run) -> dict[str, Any]:
        """Each record's figures, beside the optimum at the measured slope and at the proven one."""
        found = {name: run.history[name] for name in ("w2", "between", "lipschitz")}
        optima = [
            solve_lipschitz(data, slope) if slope > 0 else None for slope in found["lipschitz"]
        ]
        found["floor"] = np.array([best.distance if best else np.nan for best in optima])
        shares = [
            np.diff(best.cdf([-_BETWEEN, _BETWEEN]))[0] if best else np.nan for best in optima
        ]
        found["optimal_between"] = np.array(shares)
        if bound is not None:
            proofs = run.history["proven"]
            found["proven_floor"] = np.array(
                [solve_lipschitz(data, x).distance if x > 0 else np.nan for x in proofs]
            )
        return found

    return make_row(
        {"bound": bound, "steps": runs[0].history["step"]},
        {"floor": bound and solve_lipschitz(data, bound).distance},
        [judged(run) for run in runs],
        any_diverged(runs),
        training=settings_of(runs),
    )
