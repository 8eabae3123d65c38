"""`train`: the one entry point for every objective and generator."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import torch

from analytic.storage import Location
from empirical.devices import choose_device
from empirical.training.checkpoint import Checkpoint
from empirical.training.dataset import Types, dataset_of
from empirical.training.loop import run_plan
from empirical.training.plan import checked_starts, make_plan, should_encode
from empirical.training.recorder import Callback
from empirical.training.runs import Run, Runs


@torch.inference_mode(False)
def train(
    data: Any,
    *,
    objective: str = "wgan-gp",
    h: Any = None,
    seeds: Iterable[int] | None = None,
    steps: int | None = None,
    device: Any = "auto",
    start: Iterable[Run] | Run | Location | None = None,
    keep_critic: bool = True,
    units: Any = "auto",
    encode: bool | None = None,
    types: Types = None,
    reading: Mapping[str, Any] | None = None,
    callback: Callback | None = None,
    checkpoint: Location | None = None,
    save_every: float = 10.0,
    progress: bool = True,
    **options: Any,
) -> Runs:
    """Train one generator for each seed, all together, and return a tuple of runs.

    A run has `seed`, `generator`, `critic`, `history`, `distance`, `parameters`, `theta1` and
    `theta2` (with `h`), `diverged`, `still_moving`, `settings` and `sample(n, rng)`, all in the
    data's units. Under torchrun the seeds are shared among the processes, and each gets every run.

    Args:
        data: n samples, of shape (n,), (n, d), (n, height, width) or (n, channels, height, width).
            Or a table of mixed types: a pandas or polars frame, or a `Table`. Or a file of either.
        objective: "wgan-gp", "wgan-clip", "f-gan", "hybrid" (an f-GAN whose critic has spectral
            normalisation), or with no critic "sliced" and, in 1-D, "direct". The name of an
            f-divergence, such as "js", stands for "f-gan" with that `f`.
        h: Train θ1 + θ2·h(Z) on 1-D data. Both signs of θ2 are trained, and the one nearer to the
            data is kept; if h(Z) is symmetric, θ2 ≥ 0. It is a name, a formula in z, a SymPy
            expression or a callable. Free parameters theta3 to theta6 are trained too.
        seeds: By default (0,), or those of `start`. No seed's result depends on the others.
        steps: Generator steps.
        device: "auto" (CUDA if present), "cpu", "cuda" or "cuda:1".
        start: Earlier runs, or their checkpoint. Each seed continues from its generator and its
            critic, in the same units, with a fresh optimiser. Only the networks are inherited.
        keep_critic: With False, or with another shape of critic, a later phase gets a new one.
        units: What the networks see. "shared" centres the data and divides by one spread,
            "columns" by each column's, "range" maps it to [-1, 1], and "none" leaves it. "auto"
            picks by the generator. Pass an array to measure that in place of `data`.
        encode: Whether the data is a table, whose columns keep their own types, bounds, point
            masses and gaps. By default a frame is, and so is a file with names or text, unless the
            options ask for a generator of plain numbers. `sample` then gives a frame.
        types: The kind of any of a table's columns, by name, in place of the one recognised.
        reading: For a file, options of `analytic.files.read_table`, such as {"na": ["-99"]}.
        callback: Called at each record with every healthy seed's `Run` so far (with `h`, once for
            each sign). It may return a dict of numbers or arrays, which join the `history`.
        checkpoint: A .safetensors file. The same call resumes from it; another run is refused.
        save_every: Seconds between checkpoints, which are written at records.
        progress: Whether to show a bar on standard error.

    Options of the objective:
        penalty, penalty_weight: For wgan-gp, "one-sided" (weight 10) or "two-sided" (weight 0.1).
        clip: For wgan-clip, the bound on the entries of the critic's weight matrices.
        f, loss: For f-gan and hybrid, a divergence's name or a formula in t ("js"), and the
            generator's loss, "non-saturating" or "minimax".
        lipschitz: For hybrid, the critic's Lipschitz bound in working units (5). Several values
            are spread evenly over the steps and joined geometrically.
        q, projections: For sliced and direct, the order (2), and the directions in a step.

    Options of the networks:
        generator: "mlp", "linear", "mixture", "conv", your own module, or a function that builds
            one. A module is copied with its weights; a function is called under each seed.
        latent_dim: The length of the noise vector. For "linear" it is the rank.
        widths: The hidden layers of "mlp", or the channels of each block of "conv".
        components: For "mlp", a discrete part in the latent, so that no mass need lie between
            separated modes: a count, or "auto" to find it. Weights and places come from the data.
            It is "auto" for a table.
        centres, sigma: A mixture's number of centres or their (m, d) starting points, and its
            components' standard deviation, which is learned unless given.
        critic: "mlp", "mixer" (the default with "conv"), a module, or a function that builds one.
        critic_widths: The hidden layers of "mlp", or of each block of "mixer".

    Options of the optimiser, AdamW:
        batch_size, critic_steps, generator_rate, critic_rate, betas, weight_decay: As usual.
        decay: The final share of the steps, over which the rates fall linearly to 0.
        record_every: Steps between records.

    An option that would have no effect is refused. `run.settings` shows every value used.

    Example:
        >>> import numpy as np
        >>> data = np.random.default_rng(0).normal(50, 3, 10_000)
        >>> (run,) = train(data, h="identity", objective="direct", steps=300)
        >>> round(run.theta1), round(abs(run.theta2))
        (50, 3)
    """
    if callback is not None and not callable(callback):
        raise TypeError("callback must be a function that takes a run")
    if not (isinstance(save_every, Real) and float(save_every) >= 0):
        raise ValueError(f"save_every must be a number of seconds, not {save_every!r}")
    chosen = torch.device(choose_device(device))
    options |= {"objective": objective, "h": h, "steps": steps}
    # Training is in float32, whatever the caller's autocast.
    with torch.autocast("cpu", enabled=False), torch.autocast(chosen.type, enabled=False):
        starts = checked_starts(start, options)
        encode = should_encode(
            True if types and encode is None else encode, options, units, starts, checkpoint
        )
        dataset = dataset_of(data, encode, types, reading or {})
        plan = make_plan(dataset, options, seeds, starts, keep_critic, units)
        file = None
        if checkpoint is not None:
            file = Checkpoint(checkpoint, plan.blueprint, plan.seeds, plan.origin())
        snapshot = run_plan(plan, chosen, callback, file, save_every, progress)
    runs = snapshot.runs(plan.blueprint, plan.seeds)
    runs.summary, runs.notes = dataset.summary, dataset.notes
    return runs
