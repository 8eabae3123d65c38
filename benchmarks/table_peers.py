"""CTGAN and a Gaussian copula at SDV's defaults, and SDMetrics' quality score, for `tables.py`.

    python benchmarks/table_peers.py fit TABLE.csv ROWS FOLDER
    python benchmarks/table_peers.py score TABLE.csv FOLDER

Run it in an environment of its own, with `pip install sdv`. `fit` splits the table at random into
ROWS training rows and the rest, and writes both, each peer's samples and its CPU seconds to FOLDER.
"""

import json
import sys
import time
from pathlib import Path

import pandas as pd
import torch
from sdmetrics.reports.single_table import QualityReport
from sdv.metadata import Metadata
from sdv.single_table import CTGANSynthesizer, GaussianCopulaSynthesizer

PEERS = {"copula": GaussianCopulaSynthesizer, "ctgan": CTGANSynthesizer}


def read(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, skipinitialspace=True, na_values="?")
    if "date" in table:
        table["date"] = pd.to_datetime(table["date"])
    return table.drop(columns="rownames", errors="ignore")


def metadata(table: pd.DataFrame) -> dict:
    """From the columns' types, since SDV would take `lat` and `long` for personal details."""
    kinds = {"i": "numerical", "f": "numerical", "M": "datetime"}
    return {
        "columns": {c: {"sdtype": kinds.get(table[c].dtype.kind, "categorical")} for c in table}
    }


def fit(source: Path, rows: int, folder: Path) -> None:
    shuffled = read(source).sample(frac=1, random_state=0).reset_index(drop=True)
    training, held, seconds = shuffled[:rows], shuffled[rows:], {}
    training.to_csv(folder / f"{source.stem}-train.csv", index=False)
    held.to_csv(folder / f"{source.stem}-holdout.csv", index=False)
    for name, peer in PEERS.items():
        model, start = peer(Metadata.load_from_dict(metadata(training))), time.process_time()
        model.fit({"table": training})
        seconds[name] = time.process_time() - start
        samples = model.sample(max(len(held), 5000))["table"]
        samples.to_csv(folder / f"{source.stem}-{name}.csv", index=False)
    (folder / f"{source.stem}-seconds.json").write_text(json.dumps(seconds))


def score(source: Path, folder: Path) -> None:
    held = read(folder / f"{source.stem}-holdout.csv")
    for path in sorted(folder.glob(f"{source.stem}-*.csv")):
        if not path.stem.endswith("holdout"):
            report = QualityReport()
            report.generate(held, read(path), metadata(held), verbose=False)
            print(path.stem, f"{report.get_score():.3f}")


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(0)
    match sys.argv[1:]:
        case ["fit", source, rows, folder]:
            fit(Path(source), int(rows), Path(folder))
        case ["score", source, folder]:
            score(Path(source), Path(folder))
        case _:
            sys.exit(__doc__)
