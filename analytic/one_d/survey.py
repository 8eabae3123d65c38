"""Everything that the solve1d command reports: fits of each source, with intervals and tests."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from analytic.files import FileSample
from analytic.formulas.laws import with_parameter_names
from analytic.laws.distributions import parse_distribution
from analytic.one_d import report
from analytic.one_d.fit import Fit
from analytic.one_d.inference.goodness import GoodnessOfFit
from analytic.one_d.ranking import means_all, rank_activations
from analytic.text import line, table

# A column of a file, or the text of a distribution.
Source = FileSample | str


@dataclass(frozen=True)
class Entry:
    source: Source
    fit: Fit
    interval: dict[str, Any] | None
    test: GoodnessOfFit | None
    adjusted: float  # as in a `Ranking`

    def to_dict(self) -> dict[str, Any]:
        extras = {
            "input": source_to_dict(self.source),
            "adjusted_distance": self.fit.free and self.adjusted,
            "interval": self.interval,
            "goodness_of_fit": self.test and self.test.to_dict(),
        }
        return self.fit.to_dict() | {key: value for key, value in extras.items() if value}

    def extras(self) -> dict[str, str]:
        cells = {}
        if self.interval:
            ends = zip(
                *(self.interval[key] for key in ("low", "high", "standard_errors")), strict=True
            )
            names = "theta1", "theta2", *self.fit.parameters
            for name, (low, high, error) in zip(names, ends, strict=True):
                cells[f"{name}, {self.interval['level'] * 100:g}%"] = report.interval(
                    low, high, error
                )
        if self.test:
            least = self.test.pvalue * (self.test.simulations + 1) < 1.5
            cells["family p-value"] = f"{'<= ' * least}{self.test.pvalue:.3g}"
        return cells


@dataclass(frozen=True)
class Survey:
    """For each source in turn, its fits from best to worst."""

    entries: tuple[Entry, ...]
    by_column: bool
    by_activation: bool
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        if self.by_column or self.by_activation:
            return {"fits": [entry.to_dict() for entry in self.entries], "notes": list(self.notes)}
        return self.entries[0].to_dict()

    def __str__(self) -> str:
        first = self.entries[0]
        heading = source_heading(first.source, self.by_column)
        if not (self.by_column or self.by_activation):
            return "\n".join([heading, str(first.fit), *(line(*x) for x in first.extras().items())])
        generator = report.generator(None if self.by_activation else first.fit.h, first.fit.latent)
        return f"{heading}\n{generator}\n\n{table([self._row(entry) for entry in self.entries])}"

    def _row(self, entry: Entry) -> dict[str, str]:
        fit = entry.fit
        row = source_cells(entry.source) if self.by_column else {}
        if self.by_activation:
            row["h"] = fit.h
        row |= report.cells(fit.optima()[0], fit.q)
        if any(other.fit.free for other in self.entries):
            row |= report.free_cells(fit, entry.adjusted)
        extras = {label: "-" for other in self.entries for label in other.extras()}
        return row | dict(
            sorted((extras | entry.extras()).items(), key=lambda x: "p-value" in x[0])
        )


def survey(
    sources: Sequence[Source],
    h: Sequence[str],
    *,
    by_column: bool,
    confidence: float | None,
    test: bool,
    counts: bool,
    rng: int,
    **options: Any,
) -> Survey:
    """Rank the activations on each source. `options` are those of `rank_activations`."""
    entries: list[Entry] = []
    notes: list[str] = []
    for source in sources:
        with reading(source, by_column) as data:
            ranking = rank_activations(data, h, **options)
            for fit, adjusted in zip(ranking, ranking.adjusted, strict=True):
                interval = None
                if confidence is not None:
                    interval = _interval(fit, confidence, counts, rng, notes)
                tested = fit.goodness_of_fit(counts=counts, rng=rng) if test else None
                entries.append(Entry(source, fit, interval, tested, adjusted))
        notes += () if isinstance(source, str) else source.notes
        notes += [f"skipped {name}: {why}" for name, why in ranking.skipped]
    by_activation = len(h) > 1 or means_all(h[0])
    return Survey(tuple(entries), by_column, by_activation, tuple(dict.fromkeys(notes)))


@contextmanager
def reading(source: Source, by_column: bool) -> Iterator[Any]:
    """The source as a solver's data. Among several columns, a refusal names the one at fault."""
    try:
        yield parse_distribution(source) if isinstance(source, str) else source
    except ValueError as error:
        if by_column and not isinstance(source, str):
            raise ValueError(f"in column {source.column!r}, {error}") from None
        raise


def source_to_dict(source: Source) -> dict[str, Any]:
    return {"distribution": source} if isinstance(source, str) else source.to_dict()


def source_heading(source: Source, by_column: bool) -> str:
    if isinstance(source, str):
        return line("distribution", with_parameter_names(source))
    return source.describe(column=not by_column)


def source_cells(source: Source) -> dict[str, str]:
    """The start of a column's row in a table of fits."""
    if isinstance(source, str):
        return {}
    used, missing = str(len(source.values)), str(source.skipped)
    return {"column": source.column or "1", "used": used, "missing": missing}


def _interval(
    fit: Fit, level: float, counts: bool, rng: int, notes: list[str]
) -> dict[str, Any] | None:
    if unsettled := fit.at_infinity + fit.redundant:
        notes.append(f"{fit.h} has no interval, since the data does not settle {unsettled[0]}")
        return None
    errors, low, high = fit.errors_and_interval(level, counts, rng)
    return {"level": level, "low": low, "high": high, "standard_errors": errors}
