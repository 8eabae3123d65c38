"""`train` at its defaults on mixed tables, beside CTGAN and a Gaussian copula.

    python benchmarks/tables.py FOLDER

FOLDER has what `table_peers.py fit` wrote. This adds our samples there, for `table_peers.py score`.
Gaps are against the held-out rows, and copies are looked for among the training rows.
"""

import json
import sys
import time
from pathlib import Path

import pandas as pd
import torch
from timing import duration

from empirical import train, validate

SEEDS = 2


def compare(folder: Path, name: str) -> None:
    def read(part: str) -> pd.DataFrame:
        return pd.read_csv(folder / f"{name}-{part}.csv")

    def show(label: str, samples: pd.DataFrame, seconds: float) -> None:
        report = validate(samples, held, rng=0)
        copies = "copies" in validate(samples, training, holdout=held, rng=0).causes
        cells = [name, len(training), label, f"{report.gap:.3f}", report.verdict, copies]
        print("|", " | ".join(map(str, [*cells, duration(seconds)])), "|", flush=True)

    training, held = read("train"), read("holdout")
    for peer, seconds in json.loads((folder / f"{name}-seconds.json").read_text()).items():
        show(peer, read(peer), seconds)
    for seed in range(SEEDS):
        start = time.process_time()
        (run,) = train(training, seeds=[seed], device="cpu", progress=False)
        seconds = time.process_time() - start
        samples = run.sample(max(len(held), 5000), rng=0)
        samples.to_csv(folder / f"{name}-ours-{seed}.csv", index=False)
        show(f"seed {seed}", samples, seconds)


if __name__ == "__main__":
    torch.set_num_threads(1)
    print("| table | rows | generator | gap | verdict | copies | CPU time |\n" + "|---" * 7 + "|")
    for path in sorted(Path(sys.argv[1]).glob("*-seconds.json"), reverse=True):
        compare(path.parent, path.name.removesuffix("-seconds.json"))
