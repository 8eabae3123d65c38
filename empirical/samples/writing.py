"""`write_samples`: from any generator to a file of its samples."""

import math
import os
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from analytic.arrays import Seed
from analytic.inputs import whole_number
from analytic.progress import progress_bar
from analytic.storage import Location
from analytic.text import line, printable
from empirical.samples import formats
from empirical.samples.sources import Source, open_source

MAX_SAMPLES = 10**12


@dataclass(frozen=True)
class Written:
    path: str
    n: int
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"notes": [*self.notes]}

    def __str__(self) -> str:
        return line("samples", f"{self.n} in {printable(self.path)}")


def write_samples(
    model: Any,
    n: int,
    out: Location,
    *,
    rng: Seed = None,
    run: int | None = None,
    latent_dim: int | None = None,
    pixel_range: tuple[float, float] | None = None,
    progress: bool = False,
) -> Written:
    """Write n samples to a new file, in memory that does not grow with n.

    Args:
        model: A checkpoint, a saved fit or a `torch.export` file; or a run, a fit or a module.
        n: How many.
        out: A .csv, .parquet or .npy file, or with no suffix a folder of PNG images.
        rng: The seed. A run or a fit gives the samples of its `sample(n, rng)`.
        run: The seed of the run to take, from a checkpoint that holds several.
        latent_dim: The width of a module's noise, where the module does not show it.
        pixel_range: The values of black and white. By default, whichever of 0 to 1, -1 to 1 and
            0 to 255 the first samples suggest.

    Returns:
        The `path`, `n`, and `notes` on anything that was assumed.

    Example:
        >>> import tempfile
        >>> from analytic import solve1d
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     written = write_samples(solve1d([1, 3]), 5, f"{folder}/fake.npy", rng=0)
        ...     np.load(written.path).shape
        (5,)
    """
    n, path = whole_number(n, "n", 1, MAX_SAMPLES), Path(out)
    suffix = path.suffix.lower()
    is_folder = not suffix or path.is_dir() or os.fspath(out).endswith(("/", os.sep))
    if is_folder:
        formats.check_folder(path)
    else:
        formats.SAMPLE_FILE.check_target(path)
    if pixel_range is not None:
        if not is_folder:
            raise ValueError("pixel_range is for a folder of images; leave it out")
        if len(pixel_range) != 2 or not -math.inf < pixel_range[0] < pixel_range[1] < math.inf:
            raise ValueError(f"pixel_range must be two rising numbers, not {pixel_range!r}")
    source = open_source(model, run, latent_dim)
    notes = source.notes
    with closing(_counted(source, n, np.random.default_rng(rng), progress)) as batches:
        if is_folder:
            low, high = formats.write_images(path, batches, n, pixel_range)
            if pixel_range is None:
                notes += (f"took {low:g} for black and {high:g} for white",)
            return Written(os.fspath(out), n, notes)
        with formats.SAMPLE_FILE.writing(path) as file:
            if suffix == ".npy":
                formats.write_npy(file, source, batches, n)
            elif suffix == ".csv":
                formats.write_csv(file, source, batches)
            else:
                formats.write_parquet(file, source, batches)
    return Written(os.fspath(out), n, notes)


def _counted(source: Source, n: int, rng: np.random.Generator, progress: bool) -> Any:
    with progress_bar(n, "sampling", shown=progress) as bar:
        first = 0
        for batch in source.batches(n, rng):
            yield first, batch
            first += len(batch)
            bar.update(len(batch))
