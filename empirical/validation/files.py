"""`validate` on files: read each input, and line the generator's columns up with the data's."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from analytic import Fit
from analytic.files import FileMatrix, read_matrix
from analytic.files.names import find_columns, listed, quoted
from analytic.inputs import matched
from analytic.mixtures.sources import read_centre_file, read_centres
from analytic.one_d.storage import FORMAT as LINE_FORMAT
from analytic.sliced.fit import FORMAT as LINEAR_FORMAT
from analytic.sliced.fit import SlicedFit
from analytic.text import printable
from empirical.models import load_model, model_kind
from empirical.models.loading import load_run
from empirical.validation.problems import find_problem
from empirical.validation.report import Validation
from empirical.validation.validate import validate


def validate_files(
    generated: str,
    data: str | None = None,
    *,
    problem: str | None = None,
    columns: Sequence[str] = (),
    generated_columns: Sequence[str] = (),
    label_column: str | None = None,
    labels: str | None = None,
    modes: str | None = None,
    critic: str | None = None,
    run: int | None = None,
    layout: dict[str, Any] | None = None,
    **options: Any,
) -> tuple[Validation, list[str]]:
    """The report of `wgan validate`, and notes on how its inputs were read.

    `generated` holds samples, an exported model, a checkpoint or a saved fit. `layout` has the
    options of `read_matrix`. The other options are those of `validate`, with None for a default.
    """
    if (data is None) == (problem is None):
        raise ValueError("give either --data or --problem")
    if label_column and labels:
        raise ValueError("give either --labels or --label-column")
    if generated == data == "-":
        raise ValueError("only one of --generated and --data can come from standard input")
    options = {name: value for name, value in options.items() if value is not None}
    layout, notes, real = layout or {}, [], None
    if data is not None:
        real = read_matrix(data, columns=columns, label_column=label_column, **layout)
        values, notes = real.values, [*real.notes]
        options |= {"names": real.names if real.named else None, "labels": real.labels}
    else:
        known = find_problem(str(problem))
        values, options = known.data(), {**known.options, **options}
    if labels:
        options["labels"] = read_matrix(labels).values
    if modes:
        options["modes"], remarks = _centres(modes, real)
        notes += remarks
    if critic:
        options["critic"] = load_model(critic)

    kind = model_kind(generated)
    if run is not None and kind != "checkpoint":
        raise ValueError("--run chooses a seed from a checkpoint of wgan train; leave it out")
    if kind == "checkpoint":
        generator, options = _from_checkpoint(generated, run, options, notes)
    elif kind:
        generator = load_model(generated)
    elif (generator := _saved_fit(generated)) is None:
        fake = read_matrix(generated, columns=generated_columns, keep_invalid=True, **layout)
        notes += fake.notes
        if (fake.values != fake.values).all(axis=1).any():
            notes.append(
                "generated rows with only empty or missing cells count as NaN, since pandas writes "
                "NaN so; delete any that are just spacers"
            )
        if real:
            matched(fake.samples, real.samples)
        chosen = bool(generated_columns)
        generator = fake.values if chosen or not real else _aligned(fake, real, columns, notes)
    sources = {
        "generator": printable(generated),
        "data": _source(real) if real else f"the problem {problem}",
    }
    return replace(validate(generator, values, **options), sources=sources), [*dict.fromkeys(notes)]


def _source(real: FileMatrix) -> str:
    columns = f" ({listed([*map(quoted, real.names)], most=6)})" * real.named
    skipped = f", {real.skipped} rows skipped for a missing cell" * bool(real.skipped)
    return printable(real.source) + columns + skipped


def _aligned(fake: FileMatrix, real: FileMatrix, columns: Sequence[str], notes: list[str]) -> Any:
    """By name where both files have names, and otherwise by position."""
    same_width = len(fake.names) == len(real.names)
    if fake.named and real.named and fake.names != real.names:
        shared = {*fake.names} & {*real.names}
        if not shared and same_width:
            notes.append("the two files share no column names, so columns are matched in order")
            return fake.values
        if absent := [quoted(name) for name in real.names if name not in shared]:
            raise ValueError(
                f"{printable(fake.source)} has no numeric column {listed(absent)}; choose the "
                "data's columns with --column, or the generator's with --generated-column"
            )
        return fake.values[:, find_columns(fake.names, real.names)]
    if not same_width and not fake.named and not real.named and columns:
        return fake.values[:, find_columns([""] * len(fake.names), columns)]
    return fake.values


def _centres(source: str, real: FileMatrix | None) -> tuple[Any, Sequence[str]]:
    if not (real and os.path.isfile(source)):
        return read_centres(source)
    centres = read_centre_file(source)
    notes = [*centres.notes]
    return _aligned(centres, real, (), notes), notes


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
    elif settings.generator == "linear" and settings.q == 2:
        known = {"rank": settings.latent_dim}
    if known and not {"h", "rank"} & {*options}:
        options = known | options
        said = " and ".join(f"{name} = {options[name]}" for name in known)
        notes.append(f"validating for {said}, since the checkpoint names its family")
    return run.generator, options


def _saved_fit(path: str) -> Fit | SlicedFit | None:
    if not os.path.isfile(path):
        return None
    with Path(path).open("rb") as file:
        start = file.read(100)
    if LINE_FORMAT.name.encode() in start:
        return Fit.load(path)
    return SlicedFit.load(path) if LINEAR_FORMAT.name.encode() in start else None
