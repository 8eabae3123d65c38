"""`reproduce`: design a cross-check, run its cases, and write the report."""

import inspect
import time
from collections.abc import Iterable
from typing import Any

import numpy as np

from analytic.arrays import Seed
from analytic.formulas.syntax import suggestion
from analytic.inputs import whole_number
from analytic.storage import Location
from empirical.devices import choose_device
from empirical.experiments.catalogue import part_of
from empirical.experiments.output import writable_folder
from empirical.experiments.report import Report


def reproduce(
    name: str,
    *,
    out: Location | None = None,
    quick: bool = False,
    seeds: int | Iterable[int] | None = None,
    steps: int | None = None,
    rng: Seed = 0,
    device: Any = "auto",
    jobs: int = 1,
    checkpoints: Location | None = None,
    progress: bool = True,
    **options: Any,
) -> Report:
    """Train GANs for one cross-check, and report each prediction beside what was measured.

    Args:
        name: "1d", "sliced", "gaussians", "images" or "slope".
        out: A folder for the JSON and the figure, which get names that no file there has.
        quick: Run the small form, which takes seconds.
        seeds: How many training seeds, counted from `rng`, or the seeds themselves.
        steps: Generator steps. With two phases they are the second's, and the first scales along.
        rng: Seeds the data and the measurements.
        device: "auto" (CUDA if present), "cpu", "cuda" or "cuda:1".
        jobs: How many cases run at once, each in a process with one thread. A script that asks
            for several needs `if __name__ == "__main__":`.
        checkpoints: A folder for the trained networks. The same call resumes from it.
        progress: Whether to show bars on standard error.

    Options of "1d":
        h: The activations, by name or as formulas in z.

    Options of "sliced":
        dimensions, rank: The values of d, and the rank of the generators.

    Options of "gaussians":
        modes: 5, 2 or both.
        controls: Whether to run the controls too.

    Options of "images":
        data, second: Each an array, an IDX or NumPy file, or a folder of images. The default is
            Fashion-MNIST, from Debian's dataset-fashion-mnist.
        construction: How the second mode is made: "invert", "grey", or with `second` "two-source".
        network: "mlp", or "conv" for the convolutional generator with an MLP-Mixer critic.
        size, limit: The side that images are resized to, and the most to take from a source.
        lipschitz: The scales of the hybrids L and H.

    Options of "slope":
        bounds: The spectral bounds on the generator.
    """
    design_of = part_of(name, "cases").design
    from empirical.experiments.design import Request
    from empirical.experiments.workers import run_cases
    from empirical.training.team import Team

    _, *known = inspect.signature(design_of).parameters
    options = {option: value for option, value in options.items() if value is not None}
    for option in options.keys() - set(known):
        raise TypeError(
            f"the {name} cross-check has no option {option!r}.{suggestion(option, known)} "
            f"Its own are: {', '.join(known)}"
        )
    chosen, team, jobs = choose_device(device), Team(), whole_number(jobs, "jobs", 1)
    if jobs > 1 and team.size > 1:
        raise ValueError("torchrun already shares the seeds among processes; leave jobs out")
    seed = int(rng.integers(2**31)) if isinstance(rng, np.random.Generator) else rng
    if seed is None:
        seed = team.gather(int(np.random.default_rng().integers(2**31)))[0]
    shown = progress and team.rank == 0
    request = Request(
        quick=bool(quick),
        seed=whole_number(seed, "rng", 0),
        seeds=tuple(seeds) if isinstance(seeds, Iterable) else seeds,
        steps=None if steps is None else whole_number(steps, "steps", 1),
        device=chosen,
        checkpoints=None if checkpoints is None else writable_folder(checkpoints),
        progress=shown and jobs == 1,
    )
    # A folder that cannot be written should not come to light after an hour's training.
    folder = None if out is None else writable_folder(out)
    began = time.monotonic()
    design = design_of(request, **options)
    rows = run_cases(design.cases, jobs, shown)
    run = {
        "rng": request.seed,
        **_machine(chosen),
        "jobs": jobs,
        "seconds": round(time.monotonic() - began, 1),
    }
    report = Report.of(name, request.quick, design.seeds, design.setting, rows, run)
    return report.save(folder) if folder and team.rank == 0 else report


def _machine(device: str) -> dict[str, str]:
    import torch

    name = device if device == "cpu" else torch.cuda.get_device_name(device)
    return {"device": name, "torch": str(torch.__version__)}
