"""`compare`: several generators, checkpoints or seeds ranked against one data set."""

import csv
import io
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from analytic.latex import escaped
from analytic.progress import progress_bar
from analytic.storage import JsonFormat
from analytic.text import printable, spreadsheet_text, table
from empirical.validation.report import Validation
from empirical.validation.validate import prepare

FORMAT = JsonFormat("wgan-theory/comparison", 1, "comparison")
# No gap makes up for these: a copy of the data has none at all.
_DISQUALIFYING = {"finite", "columns", "copies"}
_FOR_EACH_GENERATOR = "latent_dim", "n_samples", "generated_columns"
_NUMERIC = "gap", "low", "high", "distance"


@dataclass(frozen=True)
class Comparison:
    """The report on each generator, by name, best first.

    Passes come first, then inconclusive verdicts, then failures, and last of all those that copy
    the data or emit what it cannot hold. Within each group the order is by the gap's interval.
    """

    reports: Mapping[str, Validation]

    def __post_init__(self) -> None:
        ranked = sorted(self.reports.items(), key=lambda entry: _standing(entry[1]))
        object.__setattr__(self, "reports", MappingProxyType(dict(ranked)))

    @property
    def order(self) -> list[str]:
        return [*self.reports]

    @property
    def ties(self) -> dict[str, list[str]]:
        """For each generator, the others that differ from it only by noise."""
        return {
            name: [
                other
                for other, theirs in self.reports.items()
                if other != name and _is_tie(own, theirs)
            ]
            for name, own in self.reports.items()
        }

    @property
    def remarks(self) -> list[str]:
        """The columns that were set aside, and what the reports remark on."""
        reports = self.reports.values()
        aside = {
            f"set aside {printable(name)} ({why})": 0
            for r in reports
            for name, why in r.set_aside.items()
        }
        return [*aside, *dict.fromkeys(remark for report in reports for remark in report.remarks)]

    def rows(self) -> list[dict[str, Any]]:
        """The table, with numbers as numbers, and ties by their ranks."""
        ranks, ties = {name: rank for rank, name in enumerate(self.reports, 1)}, self.ties
        return [
            {
                "rank": ranks[name],
                "generator": name,
                "verdict": report.verdict,
                "gap": report.gap,
                "low": report.interval[0] if report.interval else None,
                "high": report.interval[1] if report.interval else None,
                "distance": report.distance,
                "worst column": _worst_column(report),
                "cause": next(iter(report.causes), ""),
                "tied with": " ".join(str(ranks[other]) for other in ties[name]),
            }
            for name, report in self.reports.items()
        ]

    def _cells(self) -> list[dict[str, str]]:
        def cell(key: str, value: Any) -> str:
            if key not in _NUMERIC:
                return str(value)
            return (
                "-"
                if value is None
                else f"{value:.4g}"
                if key == "distance" or value > 1e3
                else f"{value:.3f}"
            )

        return [{key: cell(key, value) for key, value in row.items()} for row in self.rows()]

    def __str__(self) -> str:
        note = "low and high bound the gap at 95%. Generators that are tied differ only by noise."
        return f"{table(self._cells())}\n{note}"

    def to_csv(self) -> str:
        """The table, with a name that begins as a formula does kept as text."""
        rows, text = self.rows(), io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(rows[0])
        for row in rows:
            writer.writerow(spreadsheet_text(v) if isinstance(v, str) else v for v in row.values())
        return text.getvalue()

    def to_latex(self) -> str:
        """The table as a `tabular`, which needs no package."""
        rows = self._cells()
        header, *body = (
            " & ".join(escaped(printable(cell)) for cell in cells) + r" \\"
            for cells in ([*rows[0]], *([*row.values()] for row in rows))
        )
        columns = "".join("r" if key in ("rank", *_NUMERIC) else "l" for key in rows[0])
        lines = rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *body, r"\hline"
        return "\n".join([*lines, r"\end{tabular}", ""])

    def to_dict(self) -> dict[str, Any]:
        reports = {name: report.to_dict() for name, report in self.reports.items()}
        return FORMAT.stamped({"order": self.order, "ties": self.ties, "reports": reports})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Comparison":
        """Read what `wgan compare --json` printed."""
        with FORMAT.decoding(stored := FORMAT.read(path)):
            return cls({name: Validation.from_dict(one) for name, one in stored["reports"].items()})

    def __reduce__(self) -> tuple[Any, ...]:
        return Comparison, (dict(self.reports),)


def compare(generators: Mapping[str, Any] | Sequence[Any], data: Any, **options: Any) -> Comparison:
    """Rank generators against one data set, which is read and summarised once.

    Args:
        generators: By name, anything that `validate` takes as a generator. In a list, files are
            named by their paths, runs by their seeds, and others by their number from 1.
        data: The real samples.
        options: Those of `validate`, but for `critic` and `generated_labels`. Density, coverage and
            the baseline are left out unless `scores` is true.

    Returns:
        A `Comparison`, whose `order` is the names, best first.

    Example:
        >>> import numpy as np
        >>> real, fake = np.random.default_rng(0).normal(size=(2, 3000))
        >>> compare({"far": fake + 1, "right": fake, "near": fake + 0.3}, real, rng=0).order
        ['right', 'near', 'far']
    """
    named = _named(generators)
    each = {name: options.pop(name) for name in _FOR_EACH_GENERATOR if name in options}
    validator, reports = prepare(data, **{"scores": False, **options}), {}
    with progress_bar(len(named), "generators", shown=validator.progress) as bar:
        for name, generator in named.items():
            try:
                reports[name] = validator(generator, **each)
            except (ValueError, TypeError) as error:
                raise ValueError(f"generator {name!r}: {error}") from error
            bar.update()
    return Comparison(reports)


def _named(generators: Mapping[str, Any] | Sequence[Any]) -> dict[str, Any]:
    def name(generator: Any, number: int) -> str:
        if isinstance(generator, str | os.PathLike):
            return os.fspath(generator)
        return f"seed {generator.seed}" if hasattr(generator, "history") else str(number)

    if isinstance(generators, Mapping):
        named = {str(key): generator for key, generator in generators.items()}
    elif isinstance(generators, Sequence) and not isinstance(generators, str):
        named = {name(generator, i): generator for i, generator in enumerate(generators, 1)}
    else:
        raise TypeError("generators must map names to generators, or be a list of them")
    if not named or len(named) < len(generators):
        raise ValueError("give at least one generator, and each under a name of its own")
    return named


def _group(report: Validation) -> int:
    return 2 if _DISQUALIFYING & {*report.causes} else int(report.verdict == "fail")


def _standing(report: Validation) -> tuple[int, bool, bool, float, float]:
    """The interval's upper end still tells passing generators apart, whose gaps may all be 0."""
    copied = report.copies["share"] if report.copies else 0.0
    return (
        _group(report),
        report.verdict != "pass",
        not report.interval,
        copied,
        sum(report.interval or ()),
    )


def _is_tie(first: Validation, second: Validation) -> bool:
    """Whether each interval reaches the middle of the other, or nearly: a test at about 5%."""
    if not (first.interval and second.interval) or _group(first) != _group(second):
        return False
    (a, b), (c, d) = first.interval, second.interval
    return abs(a + b - c - d) <= ((b - a) ** 2 + (d - c) ** 2) ** 0.5


def _worst_column(report: Validation) -> str:
    named = (name for finding in report.findings for name in finding.columns)
    worst = max(report.columns, key=lambda column: column.gap, default=None)
    return next(named, worst.name if worst and worst.gap else "")
