"""The verdict on images, and the Fréchet distance beside its peers.

    python benchmarks/images.py [fashion] [scenes] [frechet] [time] [memory]

`fashion` needs Debian's dataset-fashion-mnist, and `frechet` needs torchmetrics and torch-fidelity.
SEEDS sets the seeds for each fault. Held-out images and a dropped class get ten times as many.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from image_faults import FAULTS, Draw, fashion, scenes
from timing import duration, race, ratio, run_sections

from analytic import frechet_distance
from empirical import read_images, validate
from empirical.images.pyramid import shrunk
from empirical.validation.validate import prepare

N, SEEDS, FIRST_SEED = 5000, int(os.environ.get("SEEDS", "1")), 100
HARDEST = "held-out images", "a class dropped"


def scored_pixels(images):
    """As a verdict's scores take them."""
    return shrunk(read_images(images), 16 if images.shape[3] == 3 else 32)


def verdicts(load):
    images, labels = load()
    reports, distances = defaultdict(list), {}
    for seed in range(10 * SEEDS):
        draw = Draw(images, labels, N, FIRST_SEED + seed)
        judge = prepare(draw.real, scores=False, rng=seed)
        for name, (cause, spoil) in FAULTS.items():
            if (seed < SEEDS or name in HARDEST) and (cause != "colour" or images.shape[3] == 3):
                fake = spoil(draw)
                reports[name].append(report := judge(fake))
                print(seed, name, report.verdict, report.causes, file=sys.stderr, flush=True)
                if not seed:
                    distances[name] = frechet_distance(*map(scored_pixels, (draw.real, fake)))
                    print(f"Fréchet distance {distances[name]:.4g}", file=sys.stderr)
    for name, own in reports.items():
        found = Counter(report.causes[0] if report.causes else report.verdict for report in own)
        yield [
            name,
            f"{sum(report.verdict == 'fail' for report in own)} of {len(own)}",
            ", ".join(f"{cause} {count}" for cause, count in found.most_common()),
            f"{distances[name] / distances[HARDEST[0]]:.2f}",
        ]


def frechet():
    import torch
    from torch_fidelity.metric_fid import fid_statistics_to_metric
    from torchmetrics.image.fid import _compute_fid

    rng, d = np.random.default_rng(0), 2048
    for decay in 0.5, 1.0:
        mixing = rng.normal(size=(d, d)) * np.arange(1, d + 1)[:, None] ** -decay
        sides = (np.maximum(rng.normal(size=(3 * d, d)) @ mixing + s, 0) for s in (0, 0.1))
        x, y = ((rows.mean(axis=0), np.cov(rows.T)) for rows in sides)
        stored = [{"mu": mu, "sigma": sigma} for mu, sigma in (x, y)]
        ours = partial(frechet_distance, x, y)
        metrics = partial(_compute_fid, *map(torch.from_numpy, (*x, *y)))
        fidelity = partial(fid_statistics_to_metric, *stored, False)
        times = race(ours, metrics, fidelity, rounds=1, clock=time.process_time)
        yield [
            f"{np.linalg.cond(x[1]):.0e}",
            *map(duration, times),
            ratio(min(times[1:]) / times[0]),
            f"{abs(ours() / float(metrics()) - 1):.0e}",
        ]


def whole_verdict():
    for name, load in ("Fashion-MNIST", fashion), ("scenes", partial(scenes, 3 * N)):
        draw = Draw(*load(), N, 0)
        for fault in HARDEST[0], "5% copied with a shift or flip":
            fake, start = FAULTS[fault][1](draw), time.process_time()
            validate(fake, draw.real, rng=0)
            yield [name, fault, duration(time.process_time() - start)]


def memory():
    """Writes 20 GB to the temporary folder."""
    n, side = 50_000, 256
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("real.npy", "fake.npy")]
        for seed, path in enumerate(paths):
            with path.open("wb") as file:
                header = {"descr": "|u1", "fortran_order": False, "shape": (n, side, side, 3)}
                np.lib.format.write_array_header_1_0(file, header)
                for image in scenes(n, seed=seed)[0]:
                    file.write(image.repeat(side // 32, axis=1).repeat(side // 32, axis=0).data)
        program = "import cli; cli.wgan()"
        words = "validate", "--data", paths[0], "--generated", paths[1]
        code = subprocess.run([sys.executable, "-c", program, *words], stdout=sys.stderr).returncode
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    yield [
        str(code),
        f"{usage.ru_maxrss / 2**20:.2f} GiB",
        duration(usage.ru_utime + usage.ru_stime),
    ]


if __name__ == "__main__":
    header = ["fault", "fails", "first cause", "Fréchet distance over held-out images'"]
    peers = ["condition", "ours", "torchmetrics", "torch-fidelity", "speed-up", "difference"]
    run_sections(
        {
            "fashion": (partial(verdicts, fashion), header),
            "scenes": (partial(verdicts, partial(scenes, 6 * N)), header),
            "frechet": (frechet, peers),
            "time": (whole_verdict, ["set", "generated", "CPU time"]),
            "memory": (memory, ["exit code", "peak memory", "CPU time"]),
        }
    )
