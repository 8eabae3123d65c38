"""Both phases for one loss, and what is measured during and after them."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import nn

from analytic.arrays import Numbers
from analytic.mixtures.barrier import theorem2_constant
from empirical.experiments.design import Request, any_diverged, paper_optimiser, settings_of
from empirical.experiments.images.classifier import mode_ratio
from empirical.experiments.images.constructions import Modes, pooled
from empirical.experiments.images.tiles import COLUMNS, ROWS, encode_tiles
from empirical.experiments.rows import Row, Setting, make_row, plain, spread
from empirical.neighbours import density_coverage
from empirical.training import Run, Runs

_TRACKED, _RECORDS = 250, 20
# These runs are at most a tenth as long as the paper's, so their rates are higher.
_HASTE = 5


@dataclass(frozen=True, eq=False)
class Trial:
    """What the losses share."""

    request: Request
    seeds: tuple[int, ...]
    setting: Setting
    networks: dict[str, Any]
    modes: Modes
    classifier: nn.Module


def run_arm(trial: Trial, loss: str, options: dict[str, Any], later: dict[str, Any]) -> Row:
    request, setting, modes = trial.request, trial.setting, trial.modes
    classifier = copy.deepcopy(trial.classifier).to(request.device)
    real = pooled(modes.held_out)

    def sample(run: Run, count: int) -> Numbers:
        run.generator.to(request.device)
        return run.sample(count, request.rng(2)).clip(-1, 1)

    def phase(number: int, data: Numbers, steps: int, **more: Any) -> Runs:
        return request.train(
            f"images {loss} {number}",
            data,
            steps=steps,
            record_every=max(setting["second_steps"] // _RECORDS, 1),
            callback=lambda run: {"ratio": mode_ratio(classifier, sample(run, _TRACKED))},
            **paper_optimiser(_HASTE) | {"critic_steps": 1} | options | more,
        )

    fresh = {"seeds": trial.seeds, "units": "none", **trial.networks}
    first = phase(1, modes.train[0], setting["first_steps"], **fresh)
    second = phase(2, pooled(modes.train), setting["second_steps"], start=first, **later)

    def measure(run: Run) -> dict[str, float]:
        images = sample(run, len(real))
        ratio, slope = mode_ratio(classifier, images), run.history["slope"][-1]
        return {"ratio": ratio, **_scores(real, images, request), "slope": slope}

    return make_row(
        {"loss": loss},
        _prediction(loss),
        [measure(run) for run in second],
        any_diverged(first, second),
        history=[_history(first), _history(second)],
        samples=encode_tiles(sample(second[0], ROWS * COLUMNS)),
        training=settings_of(second),
    )


def real_scores(modes: Modes, request: Request) -> dict[str, dict[str, float]]:
    """What a flawless generator would score: of both modes, and of the first alone."""
    real, count = pooled(modes.held_out), modes.held_out.shape[1]
    return {
        "both modes": _scores(real, pooled(modes.train[:, :count]), request),
        "first mode": _scores(real, modes.train[0, : 2 * count], request),
    }


def _scores(real: Numbers, fake: Numbers, request: Request) -> dict[str, float]:
    scores = density_coverage(real, fake, device=request.device)
    return {"density": scores.density, "coverage": scores.coverage}


def _prediction(loss: str) -> dict[str, float | None]:
    """On one of two disjoint modes, JS is at least its value at the start of Theorem 2."""
    if loss == "JS":
        return {"ratio": 0.0, "divergence": theorem2_constant("js", 1, 2).start_bound}
    # Of hybrid H, the paper says only that its ratio is lower than L's.
    return {"ratio": None if loss == "hybrid H" else 0.5, "divergence": None}


def _history(runs: Runs) -> dict[str, Any]:
    series = {
        name: plain(spread(np.array([run.history[name] for run in runs])), 3)
        for name in ("ratio", "divergence")
    }
    return {"step": runs[0].history["step"], **series}
