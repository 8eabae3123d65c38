"""Runs as text."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from analytic.text import line, printable, table
from empirical.training.objectives import OBJECTIVES
from empirical.training.settings import Settings

if TYPE_CHECKING:
    from empirical.training.runs import Run


def describe_runs(runs: Sequence["Run"]) -> str:
    first, settings = runs[0], runs[0].settings
    unfinished = "" if first.step == settings.steps else f" of {settings.steps}"
    lines = [
        line("objective", describe_objective(settings)),
        line("generator", describe_generator(settings)),
        line("steps", f"{first.step}{unfinished}"),
    ]
    if failed := sum(run.diverged for run in runs):
        lines.append(line("diverged", f"{failed} of {len(runs)} seeds; try lower rates"))
    if moving := sum(run.still_moving for run in runs):
        advice = "give more steps or a higher generator rate"
        lines.append(
            line("still moving", f"{moving} of {len(runs)} seeds had not arrived; {advice}")
        )
    lines += ["", table([_row(run, failed > 0) for run in runs])]
    best = min(runs, key=lambda run: (run.diverged, run.distance))
    if not settings.h and not best.diverged:
        for name, values in best.parameters.items():
            text = np.array2string(values, precision=5, threshold=100)
            lines += ["", f"{name} of seed {best.seed}", text]
    return "\n".join(lines)


def describe_objective(settings: Settings) -> str:
    return ", ".join([settings.objective, *OBJECTIVES[settings.objective].details(settings)])


def describe_generator(settings: Settings) -> str:
    if settings.h:
        return f"theta1 + theta2*h(Z), h = {printable(settings.h)}"
    widths = f", widths {'-'.join(map(str, settings.widths))}" if settings.widths else ""
    components = f", components {settings.components}" if settings.components else ""
    return f"{settings.generator}{widths}{components}, latent_dim {settings.latent_dim}"


def distance_name(run: "Run") -> str:
    return f"{'' if len(run.blueprint.units.scale) == 1 else 'sliced '}W{run.settings.q or 1}"


def _row(run: "Run", with_status: bool) -> dict[str, str]:
    names = "theta1", "theta2", *run.blueprint.free_parameters
    values = {name: run.history[name][-1] for name in names if run.settings.h}
    row = {name: f"{value:.6g}" for name, value in values.items()}
    row[distance_name(run)] = f"{run.distance:.4g}"
    if run.settings.game:
        row["critic's estimate"] = f"{run.history['divergence'][-1]:.4g}"
    if run.diverged:
        row = dict.fromkeys(row, "-")
    if with_status:
        row["status"] = f"diverged by step {run.diverged_at}" if run.diverged else "ok"
    return {"seed": str(run.seed), **row}
