"""The verdict beside other tools: `python benchmarks/verdict_peers.py [SECTION ...]`.

"tests" needs scikit-learn and pqm. "tables" and "speed" need sdmetrics and mostlyai-qa, and Adult
as `table_faults` looks for it.
"""

import os
import tempfile
import time
import warnings
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import table_faults
from planted import FAULTS, LAWS
from scipy import stats
from timing import Rows, duration, ratio, run_sections

import empirical

RUNS = int(os.environ.get("RUNS", "4"))
LEVEL = 0.05


def standardised(real: Any, fake: Any) -> tuple[Any, Any]:
    pooled = np.vstack([real, fake])
    rows = (pooled - pooled.mean(axis=0)) / np.maximum(pooled.std(axis=0), 1e-300)
    return rows.astype(np.float32), np.repeat([0, 1], [len(real), len(fake)])


def classifier_test(real: Any, fake: Any, seed: int) -> bool:
    """The cross-validated scores of boosted trees, under a one-sided Mann-Whitney test."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    rows, sides = standardised(real, fake)
    folds = StratifiedKFold(3, shuffle=True, random_state=seed)
    model = HistGradientBoostingClassifier(max_iter=60, random_state=seed)
    scores = cross_val_predict(model, rows, sides, cv=folds, method="decision_function")
    test = stats.mannwhitneyu(scores[sides == 1], scores[sides == 0], alternative="greater")
    return test.pvalue <= LEVEL


def pqmass_test(real: Any, fake: Any, seed: int) -> bool:
    from pqm import pqm_pvalue

    rows, sides = standardised(real, fake)
    np.random.seed(seed)  # noqa: NPY002 (pqm draws from the global stream)
    return pqm_pvalue(rows[sides == 0], rows[sides == 1]) <= LEVEL


def energy_test(real: Any, fake: Any, seed: int) -> bool:
    rows, sides = standardised(real, fake)
    signs = np.tile(np.where(sides, 1 / len(fake), -1 / len(real)), (100, 1)).astype(np.float32)
    np.random.default_rng(seed).permuted(signs[1:], axis=1, out=signs[1:])
    lengths, energies = np.square(rows).sum(axis=1), np.zeros(len(signs))
    for start in range(0, len(rows), 500):
        part = slice(start, start + 500)
        squares = lengths[part, None] + lengths - 2 * rows[part] @ rows.T
        energies -= np.sum((signs[:, part] @ np.sqrt(squares.clip(0))) * signs, axis=1)
    return np.mean(energies >= energies[0]) <= LEVEL


def verdict(real: Any, fake: Any, seed: int) -> bool:
    return empirical.validate(fake, real, rng=seed, scores=False, progress=False).verdict == "fail"


TESTS = {
    "wgan-theory": verdict,
    "classifier": classifier_test,
    "PQMass": pqmass_test,
    "energy": energy_test,
}


def tests() -> Rows:
    missed, alarms = Counter[str](), Counter[str]()
    for name, plant in FAULTS.items():
        own = Counter[str]()
        for seed in range(RUNS):
            fault = plant(np.random.default_rng(seed), 5000)
            own.update(
                tool for tool, test in TESTS.items() if not test(fault.real, fault.fake, seed)
            )
        missed += own
        yield [name, *(str(own[tool]) for tool in TESTS)]
    yield [f"missed, of {RUNS * len(FAULTS)}", *(str(missed[tool]) for tool in TESTS)]
    for law in LAWS.values():
        for seed in range(RUNS):
            real, fake = law(np.random.default_rng(seed), 10_000, 10).reshape(2, 5000, 10)
            alarms.update(tool for tool, test in TESTS.items() if test(real, fake, seed))
    yield [f"false alarms, of {RUNS * len(LAWS)}", *(str(alarms[tool]) for tool in TESTS)]


def sdmetrics_scores(real: Any, fake: Any, new_rows: int | None = None) -> list[float]:
    from sdmetrics.reports.single_table import DiagnosticReport, QualityReport
    from sdmetrics.single_table import LogisticDetection, NewRowSynthesis

    kinds = {"M": "datetime", "i": "numerical", "f": "numerical"}
    columns = {name: {"sdtype": kinds.get(real[name].dtype.kind, "categorical")} for name in real}
    metadata, scores = {"columns": columns}, []
    for report in QualityReport(), DiagnosticReport():
        report.generate(real, fake, metadata, verbose=False)
        scores.append(report.get_score())
    # Its detection raises an error at a level that the real rows lack, so those rows are left out.
    levels = [name for name, column in columns.items() if column["sdtype"] == "categorical"]
    is_known = np.all([fake[name].isin(real[name]) for name in levels], axis=0)
    scores.append(LogisticDetection.compute(real, fake[is_known], metadata))
    return [*scores, NewRowSynthesis.compute(real, fake, metadata, synthetic_sample_size=new_rows)]


def mostly_scores(real: Any, fake: Any) -> list[float]:
    from mostlyai import qa

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        metrics = qa.report(syn_tgt_data=fake, trn_tgt_data=real, report_path=path)[1]
    return [metrics.accuracy.overall, metrics.distances.ims_training]


def tables() -> Rows:
    """NewRowSynthesis takes milliseconds for each row, so here it gets a sample of 500."""
    real, held = table_faults.halves("Adult", 0)
    cases = [
        ("held-out rows", lambda: held),
        *((f[0], f[1]) for f in table_faults.planted("Adult", 0)),
    ]
    for name, make in cases:
        fake = make().reset_index(drop=True)
        report = empirical.validate(fake, real, rng=0, scores=False, progress=False)
        yield [
            name,
            report.verdict,
            *(f"{score:.3f}" for score in sdmetrics_scores(real, fake, 500)),
        ]


def speed() -> Rows:
    real, fake = (half.drop(columns="visit") for half in table_faults.halves("Adult", 0, 16_000))
    ours = partial(empirical.validate, fake, real, rng=0, progress=False)
    ours()  # Imports are not timed.
    tools = {"wgan-theory": ours, "SDMetrics": partial(sdmetrics_scores, real, fake)}
    times = {}
    for name, tool in (tools | {"mostlyai-qa": partial(mostly_scores, real, fake)}).items():
        start = time.process_time()
        try:
            tool()
        except OSError as error:  # mostlyai-qa downloads a model
            yield [name, f"did not run: {type(error).__name__}", ""]
            continue
        times[name] = time.process_time() - start
        yield [name, duration(times[name]), ratio(times[name] / times["wgan-theory"])]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    scores = ["quality", "diagnostic", "detection", "new rows"]
    run_sections(
        {
            "tests": (tests, ["misses", *TESTS]),
            "tables": (tables, ["Adult", "wgan-theory", *scores]),
            "speed": (speed, ["Adult, 16,000 a side", "CPU time", "ratio"]),
        }
    )
