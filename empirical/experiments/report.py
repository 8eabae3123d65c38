"""The result of a cross-check, as text, JSON and a figure. Reading one needs no PyTorch."""

import json
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analytic.figures import drawing
from analytic.storage import JsonFormat, Location
from analytic.text import printable, table
from empirical.experiments.catalogue import part_of
from empirical.experiments.claims import Claim
from empirical.experiments.output import reserved, writable_folder
from empirical.experiments.rows import Row, Setting, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMAT = JsonFormat("wgan-theory/reproduction", 1, "reproduction")


@dataclass(frozen=True)
class Report:
    """`rows` has an entry for each case, with its "prediction", "measurement" and "spread"."""

    name: str
    quick: bool
    seeds: tuple[int, ...]
    claims: tuple[Claim, ...]
    _details: str = field(repr=False)  # as JSON, so that no caller can change them
    files: tuple[Path, ...] = field(default=(), compare=False)

    @classmethod
    def of(
        cls, name: str, quick: bool, seeds: Any, setting: Setting, rows: list[Row], run: Any
    ) -> "Report":
        setting = plain(setting)
        claims = part_of(name, "findings").claims(setting, rows)
        details = json.dumps({"run": run, "setting": setting, "rows": rows}, allow_nan=False)
        return cls(name, quick, tuple(seeds), tuple(claims), details)

    @property
    def setting(self) -> Setting:
        return json.loads(self._details)["setting"]

    @property
    def rows(self) -> list[Row]:
        return json.loads(self._details)["rows"]

    def to_dict(self) -> dict[str, Any]:
        head = {"name": self.name, "quick": self.quick, "seeds": list(self.seeds)}
        claims = [asdict(claim) for claim in self.claims]
        return _FORMAT.stamped({**head, "claims": claims, **json.loads(self._details)})

    def plot(self, path: Location | None = None) -> "Figure":
        artist = part_of(self.name, "figure")
        with drawing(path, artist.size(self.setting)) as figure:
            artist.draw(figure, self.setting, self.rows)
            figure.suptitle(self._title(), parse_math=False)
        return figure

    def save(self, folder: Location) -> "Report":
        """Write the JSON and the figure under new names, and return the report with its `files`."""
        with self._reserved(folder, ".json", ".png") as (record, picture):
            _FORMAT.write(self.to_dict(), record)
            self.plot(picture)
        return replace(self, files=(record, picture))

    def __str__(self) -> str:
        rows = self.rows
        parts = [
            self._title(),
            table(part_of(self.name, "findings").table(self.setting, rows)),
            "\n".join(map(str, self.claims)),
        ]
        if diverged := sum(sum(row["diverged"]) for row in rows):
            parts.append(f"{diverged} runs diverged. They support no claim, and are in no spread.")
        if self.quick:
            parts.append("The quick form is too small to confirm or refute a claim.")
        return "\n\n".join(parts)

    def _title(self) -> str:
        title = part_of(self.name, "findings").title(self.setting)
        seeds = f"{len(self.seeds)} seed{'s' * (len(self.seeds) > 1)}"
        return printable(f"{title} ({seeds}{', quick form' * self.quick})")

    def _reserved(
        self, folder: Location, *suffixes: str
    ) -> AbstractContextManager[tuple[Path, ...]]:
        stem = f"reproduce-{self.name}{'-quick' * self.quick}"
        return reserved(writable_folder(folder), stem, suffixes)


def load_report(path: Location) -> Report:
    """Read a saved report. Its claims are judged afresh from its measurements."""
    stored = _FORMAT.read(path)
    with _FORMAT.decoding(stored):
        fields = (stored[name] for name in ("seeds", "setting", "rows", "run"))
        if not stored["rows"]:
            raise ValueError("it has no rows")
        report = Report.of(stored["name"], bool(stored["quick"]), *fields)
        str(report)  # reads every figure that the table needs
    return report


def redraw(path: Location, out: Location) -> Report:
    """Draw a saved report's figure again, under a new name in the folder `out`."""
    from matplotlib.figure import Figure

    report = load_report(path)
    with _FORMAT.decoding(report.to_dict()):
        part_of(report.name, "figure").draw(Figure(), report.setting, report.rows)
    with report._reserved(out, ".png") as (picture,):
        report.plot(picture)
    return replace(report, files=(picture,))
