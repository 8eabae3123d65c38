"""What the solve1d command reports of networks: one for each source."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from analytic.networks.generator import Generator
from analytic.networks.lipschitz.fit import LipschitzFit
from analytic.networks.lipschitz.optimum import LipschitzCurve
from analytic.one_d.survey import Source, reading, source_cells, source_heading, source_to_dict
from analytic.text import table


class NetworkEntry(NamedTuple):
    source: Source
    fit: Generator
    curve: LipschitzCurve | None

    def to_dict(self) -> dict[str, Any]:
        curve = {"curve": self.curve.to_dict()} if self.curve else {}
        return self.fit.to_dict() | {"input": source_to_dict(self.source)} | curve


@dataclass(frozen=True)
class NetworkSurvey:
    entries: tuple[NetworkEntry, ...]
    by_column: bool
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        if self.by_column:
            return {"fits": [entry.to_dict() for entry in self.entries], "notes": list(self.notes)}
        return self.entries[0].to_dict()

    def __str__(self) -> str:
        source, fit, curve = self.entries[0]
        heading = source_heading(source, self.by_column)
        if self.by_column:
            rows = [source_cells(entry.source) | entry.fit.cells() for entry in self.entries]
            return f"{heading}\n\n{table(rows)}"
        return f"{heading}\n{fit}\n\n{curve}" if curve else f"{heading}\n{fit}"


def survey_networks(
    sources: Sequence[Source], solve: Callable[[Any], Generator], *, by_column: bool, curve: bool
) -> NetworkSurvey:
    """Solve for each source's data. With `curve`, a floor comes with those at other slopes."""
    entries: list[NetworkEntry] = []
    notes: list[str] = []
    for source in sources:
        with reading(source, by_column) as data:
            fit = solve(data)
        floors = fit.curve() if curve and isinstance(fit, LipschitzFit) else None
        entries.append(NetworkEntry(source, fit, floors))
        notes += () if isinstance(source, str) else source.notes
    return NetworkSurvey(tuple(entries), by_column, tuple(dict.fromkeys(notes)))
