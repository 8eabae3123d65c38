"""The training loop: steps, records, checkpoints, and the exchange between processes."""

import time

import torch

from analytic.progress import progress_bar
from empirical.training.checkpoint import Checkpoint
from empirical.training.engine import Engine
from empirical.training.plan import Plan
from empirical.training.recorder import Callback, Recorder
from empirical.training.snapshot import Snapshot
from empirical.training.team import Team


def run_plan(
    plan: Plan,
    device: torch.device,
    callback: Callback | None,
    checkpoint: Checkpoint | None,
    save_every: float,
    progress: bool,
) -> Snapshot:
    """The final snapshot of all the seeds."""
    settings, team = plan.blueprint.settings, Team()
    everyone = checkpoint.resume() if checkpoint else None
    if everyone and everyone.step == settings.steps:
        return everyone
    share = team.share(len(plan.seeds))
    # A process with no seed of its own shadows the first, and so keeps in step with the others.
    places, each = share or range(1), len(plan.blueprint.signs)
    seeds = [plan.seeds[place] for place in places]
    engine = Engine(plan.data.to(device), plan.blueprint, seeds, plan.network)
    own = everyone and everyone.members(slice(each * places.start, each * places.stop))
    recorder = Recorder(engine, callback if share else None, own)
    if own:
        engine.restore(own.tensors, own.step)

    done, saved_at = max(recorder.latest.step, 0), -float("inf")
    shown = progress and team.rank == 0
    with engine.suitable_threads(), progress_bar(settings.steps, "training", shown=shown) as bar:
        bar.update(done)
        for stop in (step for step in settings.recorded_steps if step > recorder.latest.step):
            if not recorder.all_diverged:
                for step in range(done, stop):
                    engine.advance(step)
                    bar.update()
            recorder.record(done := stop)
            due = checkpoint and team.gather(time.monotonic() - saved_at >= save_every)[0]
            if due or stop == settings.steps:
                parts = team.gather(recorder.latest if share else None)
                everyone = Snapshot.joined([part for part in parts if part])
                if checkpoint and team.rank == 0:
                    checkpoint.write(everyone)
                saved_at = time.monotonic()
    # No process may go on to read the checkpoint before it is written.
    team.gather(None)
    assert everyone is not None
    return everyone
