"""`validate` and `compare` as the commands run them: with problems, checkpoints and side files."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from analytic.files import read_matrix
from analytic.mixtures.sources import read_centre_file, read_centres
from analytic.text import printable
from empirical.models import load_model, model_kind
from empirical.models.loading import load_run
from empirical.validation.comparison import Comparison, compare
from empirical.validation.problems import find_problem
from empirical.validation.report import Validation
from empirical.validation.validate import validate

_FAMILIES = {"h", "rank", "lipschitz"}


def validate_files(
    generated: str, *, critic: str | None = None, run: int | None = None, **given: Any
) -> tuple[Validation, list[str]]:
    """The report of `wgan validate`, and notes on the files that are not samples.

    `generated` holds samples, an exported model, a checkpoint or a saved fit. The other options are
    the command's, with None for a default.
    """
    notes: list[str] = []
    source = printable(given["data"]) if given["data"] else f"the problem {given['problem']}"
    data, options = _data_and_options([generated], notes, **given)
    if critic:
        options["critic"] = load_model(critic)
    generator: Any = generated
    if model_kind(generated) == "checkpoint":
        generator, options = _from_checkpoint(generated, run, options, notes)
    elif run is not None:
        raise ValueError("--run chooses a seed from a checkpoint of wgan train; leave it out")
    sources = {"generator": printable(generated), "data": source}
    return replace(validate(generator, data, **options), sources=sources), notes


def compare_files(generated: Sequence[str], **given: Any) -> tuple[Comparison, list[str]]:
    """As `validate_files`, for `wgan compare`. Each seed in a checkpoint is a generator."""
    if len({*generated}) < len(generated):
        raise ValueError("a generator is given twice; name each file once")
    notes: list[str] = []
    data, options = _data_and_options(generated, notes, **given)
    generators: dict[str, Any] = {}
    for path in generated:
        if model_kind(path) != "checkpoint":
            generators[path] = path
            continue
        from empirical.training import load_runs

        for run in (runs := load_runs(path)):
            name = f"{path} seed {run.seed}" if len(runs) > 1 else path
            if run.diverged:
                notes.append(f"left out {printable(name)}, which diverged")
            else:
                generators[name] = run
    comparison = compare(generators, data, **options)
    return comparison, notes


def _data_and_options(
    generated: Sequence[str],
    notes: list[str],
    *,
    data: str | None,
    problem: str | None,
    label_column: str | None,
    labels: str | None,
    group_column: str | None,
    modes: str | None,
    generated_labels: str | None = None,
    **options: Any,
) -> tuple[Any, dict[str, Any]]:
    if (data is None) == (problem is None):
        raise ValueError("give either --data or --problem")
    if label_column and labels:
        raise ValueError("give either --labels or --label-column")
    if [*generated, data, options["holdout"]].count("-") > 1:
        raise ValueError("only one file can come from standard input")
    encoding = options["layout"]["encoding"]
    options |= {
        "labels": read_matrix(labels, encoding=encoding).values if labels else label_column,
        "generated_labels": read_matrix(generated_labels, encoding=encoding).values
        if generated_labels
        else None,
        "groups": group_column,
        "modes": _centres(modes, notes, encoding) if modes else None,
    }
    options = {name: value for name, value in options.items() if value is not None}
    if data is not None:
        return data, options
    known = find_problem(str(problem))
    return known.data(), {**known.options, **options}


def _centres(source: str, notes: list[str], encoding: str | None) -> Any:
    """A file with a header gives its columns by name."""
    if os.path.isfile(source):
        centres = read_centre_file(source, encoding=encoding)
        notes += centres.notes
        named = dict(zip(centres.names, centres.values.T, strict=True))
        return named if centres.named else centres.values
    return read_centres(source)[0]


def _from_checkpoint(
    path: str, seed: int | None, options: dict[str, Any], notes: list[str]
) -> tuple[Any, dict[str, Any]]:
    """A run knows its own family, and the order that its loss aims at."""
    run = load_run(path, seed)
    if run.diverged:
        raise ValueError(
            f"the run with seed {run.seed} diverged at step {run.diverged_at}; choose another "
            "with --run, or train again with lower rates"
        )
    settings, known = run.settings, {}
    if settings.h:
        known = {"h": settings.h, "q": settings.q or 1}
    elif settings.generator == "linear" and settings.q:
        known = {"rank": settings.latent_dim, "q": settings.q}
    if known and not _FAMILIES & {*options}:
        options = known | options
        said = " and ".join(f"{name} = {options[name]}" for name in known)
        notes.append(f"validating for {said}, since the checkpoint names its family")
    return run, options
